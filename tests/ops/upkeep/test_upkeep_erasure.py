import pytest

import troth


def stored(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


@pytest.mark.sqlite_only
@pytest.mark.parametrize("text", ["Use bluefinch", "Always run bluefinch before a release"])
def test_erasing_leaves_no_words_in_a_patch_a_pattern_or_the_history(memory, agent, home, text):
    id = agent.remember(text, tags=["tools"]).id
    [patch] = memory.curate()
    memory.apply_patch(patch.id)
    memory.remember("Keep functions small", tags=["tools"])
    memory.apply_patch(memory.meta().patch)
    memory.revert_patch(patch.id)
    assert "bluefinch" in memory.learnings(layer="L1")[0].text
    memory.erase(id)
    assert b"bluefinch" not in stored(home)
    assert all(memory.patch(each.id).changes == [] for each in memory.patches())
    assert "erased" in [entry.action for entry in memory.timeline(text=True)]


@pytest.mark.sqlite_only
def test_erasing_a_session_takes_the_patterns_that_quote_it(memory, home):
    memory.add_session("s", [troth.Turn("user", "We always use bluefinch for deploys")])
    memory.extract_sessions()
    memory.approve(memory.inbox()[0].id)
    memory.remember("Never run deploys by hand")
    memory.remember("Deploys must be announced")
    memory.apply_patch(memory.meta().patch)
    assert "bluefinch" in memory.learnings(layer="L1")[0].text
    memory.erase(session="s")
    assert b"bluefinch" not in stored(home)


def test_erased_words_are_a_tombstone_whatever_their_id(memory, agent, refused):
    id = agent.remember("The codename is bluefinch").id
    agent.remember("Lint with ruff")
    [patch] = memory.curate()
    memory.erase(id)
    assert refused(memory.apply_patch, patch.id) == "patch.stale"
    assert refused(agent.remember, "the codename is Bluefinch.") == "memory.erased"
    assert memory.maintain().tombstones == 1


def test_an_erased_note_is_gone_from_its_day_and_the_handoff(memory, refused):
    memory.erase(memory.note("The codename is bluefinch").id)
    memory.add_session("s", [troth.Turn("user", "Carry on")])
    assert not memory.notes() and "bluefinch" not in memory.handoff().text
    assert refused(memory.note, "The codename is bluefinch").endswith(".erased")
    assert memory.note("A later note").text == memory.notes()[0].text
