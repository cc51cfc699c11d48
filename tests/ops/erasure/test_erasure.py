import json
import subprocess
import sys
import zlib
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth import Troth, Turn
from troth.capture.phrases import GAP, Phrases, secrets_in
from troth.client import Plumbing
from troth.model import events
from troth.runtime.caller import Caller, Standpoint
from troth.workflows.erasing import serve_erasures

SECRET = "We always call the project bluefinch"


def turns_of(client, workarea=None):
    with client.connection.reading(workarea) as request:
        return request.db.column(
            "SELECT t.body FROM episodes e JOIN texts t ON t.digest = e.text"
            " JOIN sessions s ON s.no = e.session WHERE s.person = ? ORDER BY e.no",
            request.key.person,
        )


@pytest.fixture
def transcript(tmp_path):
    path = tmp_path / "talk.jsonl"
    said = [
        ("user", f"Morning. {SECRET}. The login page is slow."),
        ("assistant", "Noted: we always call the project\n**Bluefinch**."),
        ("user", "ok"),
    ]
    path.write_text("".join(json.dumps({"role": r, "content": c}) + "\n" for r, c in said))
    return path


@pytest.fixture
def learned(memory, transcript):
    memory.ingest([transcript])
    [proposal] = [p for p in memory.inbox() if "bluefinch" in p.text]
    memory.approve(proposal.id, reason="bluefinch it is")
    return proposal.id


@pytest.fixture
def team(memory, member):
    path = memory.create_workarea("team", parent="universe").path
    ana, ben = (member(name, grants=[path]) for name in ("ana", "ben"))
    memory.grant("ben", "universe", only=True)
    return path, ana, ben


def test_an_erased_memory_is_in_no_byte_and_its_transcript_does_not_bring_it_back(
    memory, learned, transcript, holding, tmp_path, home, code_of
):
    memory.edit_scratchpad("add", f"Tell Ben that {SECRET.lower()}")
    memory.render(tmp_path / "folder")
    memory.backup()
    before = datetime.now(UTC)
    assert holding("bluefinch", but=[transcript])

    receipt = memory.erase(learned)

    assert (receipt.memories, receipt.rewritten) == ([learned], ["e_1", "e_2"])
    assert receipt.unfinished == [] and f"the transcript {transcript}" in receipt.beyond_reach
    assert turns_of(memory)[0] == f"Morning. {GAP}. The login page is slow."
    assert memory.scratchpad()[0].text == f"Tell Ben that {GAP}"
    renamed = transcript.rename(tmp_path / "again.jsonl")
    memory.ingest([renamed])
    memory.add_session("later", [Turn("user", f"As I said, {SECRET.upper()}!")])
    memory.extract_sessions()
    assert code_of(memory.remember, SECRET) == "memory.erased"
    assert code_of(memory.note, SECRET) == "memory.erased"
    memory.export(tmp_path / "export.jsonl")
    assert holding("bluefinch", but=[renamed]) == []
    for packed in (tmp_path / "folder").rglob("objects/??/*"):
        assert b"bluefinch" not in zlib.decompress(packed.read_bytes())
    assert memory.search("bluefinch", mode="keyword", as_of=before) == []
    assert memory.search_sessions("bluefinch", mode="keyword") == []
    assert code_of(memory.why, learned, as_of=before) == "memory.not_found"
    assert memory.verify().erasures == 1
    assert len(list((home / "backups").iterdir())) == 1


def test_the_vectors_of_erased_and_cut_texts_go(memory, learned, sql):
    sql("UPDATE search_memories SET vectors = ?", b"v" * 384)
    sql("UPDATE search_episodes SET vectors = ?", b"v" * 384)
    memory.erase(learned)
    assert sql("SELECT terms, vectors FROM search_memories WHERE no = 1") == [(b"", b"")]
    assert sql("SELECT term FROM search_holders WHERE no = 1") == []
    assert sql("SELECT no FROM search_episodes WHERE vectors IS NOT NULL") == [(3,)]


def test_a_preview_says_what_would_go_and_changes_nothing(memory, learned, dump):
    before = dump(memory)
    preview = memory.preview_erasure(learned)
    assert dump(memory) == before and "bluefinch" in preview.texts[learned]
    receipt = memory.erase(learned)
    assert (receipt.memories, receipt.rewritten) == (preview.memories, preview.rewritten)


def test_every_version_goes_with_its_notes_links_and_disputes(memory, member, holding):
    owner, memory = memory, member("ana")
    owner.grant("ana", "universe", only=True)
    first = memory.remember(about="db", claim="host=bluefinch1", note="per bluefinch2").id
    rival = memory.remember(about="db", claim="host=other").id
    second = memory.edit(first, "The database is on bluefinch3").id
    copy = memory.promote(second).id
    member("ben").approve(copy, reason="bluefinch4")
    memory.link(second, "amends", rival, note="bluefinch5")
    built = memory.remember("Backups run nightly", because=[second]).id

    assert memory.erase(second).memories == sorted([first, second, copy])

    assert holding("bluefinch") == [] and memory.verify().ok
    assert memory.believes(about="db", claim="host=other").state == "BELIEVED_TRUE"
    assert memory.why(rival).links == [] and memory.why(built).premises == []


def test_a_session_goes_with_its_details_and_what_was_learned_but_ok_stays_sayable(
    memory, learned, transcript, holding, tmp_path
):
    memory.add_session("other", [Turn("user", "ok"), Turn("user", "Run the tests again")])
    with memory.connection.writing() as writing:
        for summary in ("On a finch of blue", "Still on a finch of blue"):
            writing.append(events.SessionExtracted(1, 3, writing.seal(summary)))
    receipt = memory.erase(session=str(transcript))
    assert (receipt.turns, receipt.sessions) == (3, 1) and learned in receipt.memories
    assert holding("finch", but=[transcript]) == holding("talk.jsonl") == []
    assert memory.sync_sessions([transcript]).turns == 0
    memory.erase("other")
    memory.add_session("next", [Turn("user", "ok"), Turn("user", "Run the tests again")])
    assert turns_of(memory) == ["ok", "Run the tests again"] and memory.verify().ok


def test_one_turn_goes_with_its_speaker_and_leaves_its_neighbours(memory, holding, code_of):
    turns = [Turn("user", "My badge is 99812", "Quillon"), Turn("user", "Lunch at noon", "Ana")]
    memory.add_session("s", turns)
    assert memory.erase("e_1").turns == 1
    assert holding("quillon") == holding("badge is") == []
    assert memory.search_sessions("lunch", mode="keyword")[0].speaker == "Ana"
    assert memory.add_session("s", turns).added == 0
    assert code_of(memory.erase, "e_1") == "episode.not_found" and memory.verify().ok


def test_a_memory_that_a_session_only_reinforced_stays_without_its_quote(memory):
    kept = memory.remember("We always use pnpm here").id
    memory.add_session("s", [Turn("user", "We always use pnpm here")])
    assert memory.extract_sessions().reinforced == 1
    assert memory.erase(session="s").memories == []
    assert [item.quote for item in memory.why(kept).evidence] == ["We always use pnpm here"]


def test_a_subject_goes_under_all_its_names(memory, holding):
    memory.remember(about="customer:quillon", claim="plan=gold")
    memory.remember(about="qvx", claim="likes_tea")
    memory.merge_subjects("customer:quillon", "qvx")
    memory.observe("I prefer email.", speaker="Quillon")
    memory.remember("Invoice customer:quillon monthly")
    kept = memory.remember(about="customer:bob", claim="plan=gold").id
    memory.erase(about="Customer:Quillon")
    assert holding("quillon") == holding("qvx") == holding("prefer email") == []
    assert [m.id for m in memory.learnings()] == [kept] and memory.verify().ok


def test_a_workarea_goes_even_once_validated_and_its_sibling_stays(memory, holding):
    shop, blog = (memory.create_workarea(name).path for name in ("shop", "blog"))
    memory.remember("The bluefinch queue is full", workarea=shop)
    memory.add_session("s", [Turn("user", "bluefinch")], workarea=shop)
    memory.edit_scratchpad("add", "bluefinch", workarea=shop)
    memory.set_crew(shop, {"lead": "bluefinch one"})
    memory.set_crew(shop, {"lead": "bluefinch two"})
    twins = [memory.remember("Prices are in Danish kroner", workarea=w).id for w in (shop, blog)]
    for status in ("committed", "validated"):
        memory.approve(memory.propose_status(shop, status).id)
    assert memory.erase(everything_in="shop").remaining == twins[1:]
    assert holding("bluefinch") == [] and memory.verify().ok
    assert memory.why(twins[1]).evidence[0].quote == "Prices are in Danish kroner"


def test_an_agent_erases_nothing(memory, agent, code_of):
    own = agent.remember(SECRET).id
    for attempt in (agent.erase, agent.preview_erasure):
        assert code_of(attempt, own) == "erase.human_required"
    assert code_of(agent.finish_erasure) == "erase.human_required"
    assert memory.erase(own).memories == [own]


def test_erasing_is_no_way_round_review(memory, team, member, code_of):
    path, ana, ben = team
    hers = ana.remember(SECRET, workarea=path).id
    ben.approve(hers)
    copy = ben.promote(hers).id
    member("cy", grants=[path]).approve(copy)
    his = ben.remember(SECRET + " now", supersedes=hers).id
    for id in (hers, copy):
        assert code_of(ben.erase, id) == "erase.not_yours"
    assert code_of(member("dee").erase, hers) == "memory.not_found"
    assert ben.erase(everything_in=path).memories == [his]
    assert ana.read(hers).state == ana.read(copy).state == "approved"
    assert ana.why(hers).evidence[0].quote == SECRET
    ana.approve(ben.retire(hers).id)
    assert code_of(member("eve", role="writer", grants=[path]).erase, hers) == "erase.not_yours"
    receipt = ben.erase(hers)
    assert (receipt.memories, receipt.remaining) == ([hers], [copy]) and memory.verify().ok


def test_a_person_erases_their_own_words_wherever_they_went(memory, member, team, holding):
    path, ana, ben = team
    hers = ana.remember(SECRET, note="bluefinch, says the brief", workarea=path).id
    ben.approve(hers)
    member("cy").approve(ben.promote(hers).id)
    built = ben.remember("Logos are blue", note=f"Ana: {SECRET}", because=[hers], workarea=path).id
    reworded = ben.edit(hers, "The project has a code name").id
    memory.deny("ana", path)
    ana.erase(hers)
    assert holding("bluefinch") == [] and memory.verify().ok
    assert ben.why(built).evidence[0].quote == f"Ana: {GAP}"
    assert ben.read(reworded).text == "The project has a code name"


def test_one_persons_erasure_neither_tells_nor_touches_another(team, code_of):
    _, ana, ben = team
    ben.add_session("s", [Turn("user", SECRET)])
    his = ben.remember(SECRET).id
    receipt = ana.erase(ana.remember(SECRET).id)
    assert (receipt.remaining, receipt.rewritten, receipt.quotes) == ([], [], 0)
    assert code_of(ana.erase, "e_1") == "episode.not_found"
    assert code_of(ana.erase, session="s") == "session.not_found"
    assert ben.remember(SECRET).duplicate_of == his
    ben.add_session("t", [Turn("user", SECRET)])
    assert turns_of(ben) == [SECRET, SECRET] and ben.why(his).evidence[0].quote == SECRET


@pytest.mark.sqlite_only
def test_no_copy_stays_in_a_busy_file_that_another_process_has_open(memory, home, holding):
    script = "import sys, troth; m = troth.open(); m.learnings(); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as other:
        other.stdout.readline()
        for batch in range(12):
            for name in ("bluefinch", "kept"):
                turns = [Turn("tool", f"{name} {batch} {n} " + "x" * n * 7) for n in range(40)]
                memory.add_session(name, turns, start=40 * batch)
        memory.erase(session="bluefinch")
        assert holding("bluefinch") == []
        other.communicate(b"\n")


@pytest.mark.sqlite_only
def test_a_log_that_a_reader_pins_is_reported_and_cleared_later(memory, home, holding):
    from troth.client import Troth
    from troth.runtime.connecting import connect

    id = memory.remember(SECRET).id
    with Troth(connect(home, patience=0.05)) as hasty:
        with memory.connection.reading():
            assert "locked" in hasty.erase(id).unfinished[0]
        assert holding("bluefinch")
        assert hasty.finish_erasure() == holding("bluefinch") == []


def test_the_command_previews_asks_and_gives_a_receipt_without_the_text(cli, learned):
    assert "bluefinch" in cli("erase", learned, "--preview").out
    assert cli("erase", learned, "--json").json["error"]["code"] == "confirm.required"
    assert cli("erase", "--yes", "--json").json["error"]["code"] == "erase.one_target"
    done = cli("erase", learned, "--yes")
    assert done.status == 0 and "Erased 1 memory" in done.out and "bluefinch" not in done.out
    assert cli("erase", learned, "--yes", "--json").json["error"]["code"] == "memory.not_found"


@pytest.mark.parametrize(
    ("phrase", "text", "left"),
    [
        ("Café Müller", "at CAFE\u0301  muller!", f"at {GAP}!"),
        ("代号是蓝雀", "他说代号是蓝雀。", f"他说{GAP}。"),
        ("codename bluefinch", r'"a\nCodename: bluefinch"', rf'"a\n{GAP}"'),
        ("port 80", "port 8080 or support 80", "port 8080 or support 80"),
    ],
)
def test_a_phrase_is_found_however_it_is_typed(phrase, text, left):
    assert Phrases.of(names=[phrase]).cut(text) == left


WORDS = st.lists(st.sampled_from(["a", "b", "cd"]), min_size=1, max_size=5).map(" ".join)


@given(st.lists(WORDS, min_size=1, max_size=4), st.lists(WORDS).map(" ".join))
def test_cutting_agrees_with_a_plain_search(phrases, text):
    found = Phrases.of(names=phrases)
    assert found.occur_in(text) == any(f" {phrase} " in f" {text} " for phrase in phrases)
    assert not found.occur_in(found.cut(text))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Noted: deploy on **Fridays**.", f"Noted: {GAP}**."),
        ("You said that deploy on fridays! Why?", f"You said that {GAP}! Why?"),
        ('troth remember "Deploy on Fridays" --json', f'troth remember "{GAP}" --json'),
        ("- Lint\n- Deploy on Fridays\n- Tag", f"- Lint\n- {GAP}\n- Tag"),
        ("Never deploy on Fridays.", None),
        ("Do **not** deploy on Fridays", None),
        ("Deploy on Fridays only in summer", None),
        ("If Ana is in, deploy on Fridays", None),
        ("Auto-deploy on Fridays", None),
    ],
)
def test_a_statement_is_cut_only_where_it_is_said_whole(text, left):
    assert Phrases.of(["Deploy on Fridays"]).cut(text) == (left or text)


@pytest.mark.parametrize(
    ("text", "secrets"),
    [
        ("Use Zx9kQ2mPv7Lw on staging", {"Zx9kQ2mPv7Lw"}),
        ("Log in as admin / Summer2024!", {"Summer2024"}),
        ("The password for staging was hunter2.", {"hunter2"}),
        ("Sign the token with sha256 under oauth2 on linux-x64", set()),
        ("Revert 60b5e12d and read 2026-03-06T13_40Z-debug.log", set()),
        ("Use python3.12, k8s and Base64Encoder on x86_64", set()),
    ],
)
def test_a_secret_is_told_from_a_name_with_a_digit(text, secrets):
    assert secrets_in(text) == secrets


def test_erasing_through_a_server_rewrites_the_folders_on_it(memory, home, holding):
    shop = memory.create_workarea("shop").path
    key = memory.issue_key("bob", person="bob", role="writer", held_by="human").key
    memory.grant("bob", shop)
    serve_erasures(memory.connection.home)
    bob = Troth(Caller(memory.connection.home, key, Standpoint(), local=False))
    memory.approve(id := bob.remember("Logs go to bluefinch", workarea=shop).id)
    memory.remember("Anna signs invoices")
    memory.render(root := home / "memory", workarea=shop)
    assert str(root / "MEMORY.md") in holding("bluefinch")
    assert Plumbing(bob).erase_stored(id).unfinished == []
    assert holding("bluefinch") == [] and "Anna" in (root / "MEMORY.md").read_text()


def test_a_transcript_does_not_bring_an_erased_subject_to_another_workarea(
    memory, learned, transcript, holding
):
    memory.erase(about="bluefinch")
    memory.ingest([transcript], workarea=memory.create_workarea("other").path)
    assert holding("bluefinch", but=[transcript]) == []


def test_a_restored_memory_goes_with_the_versions_from_before_it_was_retired(memory):
    versions = [memory.remember("The staging host is bluefinch").id]
    for text in ("The vault names the staging host", "The wiki names the staging host"):
        versions.append(memory.edit(versions[-1], text).id)
        memory.retire(versions[-1])
        versions.append(memory.restore(versions[-1]).id)
    assert memory.erase(versions[-1]).memories == sorted(versions)


def test_erasing_words_said_again_spares_the_memory_that_once_replaced_them(memory):
    successor = memory.edit(memory.remember("CI is Jenkins").id, "Releases are tagged by hand").id
    memory.erase(memory.remember("CI is Jenkins").id)
    assert memory.read(successor).state == "approved"
