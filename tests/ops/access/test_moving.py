"""Moving memories and sessions, and joining and splitting projects."""

import json
from pathlib import Path

import pytest
from promises import git, now, refused, repository, texts
from systems import delete

import troth
from troth import Turn
from troth.model import events
from troth.ops.erasure.erasing import erase_stored
from troth.ops.sessions.storing import Origin
from troth.runtime.place import locate

FILES = ["src/cart/total.py", "src/cart/tax.py", "docs/prices.md"]


@pytest.fixture
def areas(memory):
    return [memory.create_workarea(name).path for name in ("shop", "blog")]


@pytest.fixture
def session(tmp_path):
    """Writes a Claude Code transcript that reads some files and runs some commands."""

    def write(name, cwd, *, branch="main", files=(), runs=(), said=None):
        calls = [("Read", {"file_path": f"{cwd}/{file}"}, "text") for file in files]
        calls += [("Bash", {"command": command}, output) for command, output in runs]
        messages = [("user", said or f"Carry on with {name}")]
        for id, (tool, given, output) in enumerate(calls):
            use = {"type": "tool_use", "id": f"t{id}", "name": tool, "input": given}
            result = {"type": "tool_result", "tool_use_id": f"t{id}", "content": output}
            messages += [("assistant", [use]), ("user", [result])]
        common = {"sessionId": name, "cwd": str(cwd), "gitBranch": branch}
        records = (
            common
            | {"type": role, "timestamp": now().isoformat()}
            | {"message": {"role": role, "content": content}}
            for role, content in messages
        )
        (file := tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
        return file

    return write


def pushed(name):
    return [("git push", f"To github.com:acme/{name}.git\n   1a2b3c4..5d6e7f8  main -> main")]


def test_a_memory_moves_with_its_id_its_versions_and_its_place_in_the_brief(memory, areas):
    shop, blog = areas
    first = memory.remember("Use npm", workarea=shop).id
    second = memory.edit(first, "Use pnpm").id
    memory.approve(memory.mark_brief(second).id)
    assert memory.move(second, "blog").memories == 1
    assert texts(memory.search("pnpm", mode="keyword", workarea=blog)) == ["Use pnpm"]
    assert texts(memory.brief(workarea=blog)) == ["Use pnpm"]
    assert memory.search("pnpm", mode="keyword", workarea=shop) == []
    assert memory.timeline(workarea=blog)[0].action == "workarea.moved"
    assert memory.read(first).workarea == blog and memory.verify().ok


@pytest.mark.parametrize("edited", [False, True])
def test_a_restored_memory_moves_with_the_one_that_it_brought_back(memory, agent, areas, edited):
    shop, blog = areas
    versions = [memory.remember("The staging host is bluefinch", workarea=shop).id]
    memory.reject(agent.edit(versions[0], "There is no staging host").id)
    if edited:
        versions.append(memory.edit(versions[0], "The wiki names the staging host").id)
    memory.retire(versions[-1])
    restored = memory.restore(versions[0]).id
    assert memory.move(restored, blog).memories == 1
    assert {memory.read(id).workarea for id in versions} == {blog}
    receipt = memory.erase(restored)
    assert {*versions} < {*receipt.memories} and receipt.remaining == []


def test_words_said_again_move_without_the_memory_that_replaced_them(memory, areas):
    shop, blog = areas
    first = memory.remember("CI is Jenkins", workarea=shop).id
    successor = memory.edit(first, "Releases are tagged by hand").id
    memory.move(memory.remember("CI is Jenkins", workarea=shop).id, blog)
    assert [memory.read(id).workarea for id in (first, successor)] == [shop, shop]


def test_erased_words_are_kept_out_of_where_a_session_goes_but_not_a_memory(memory, areas):
    shop, blog = areas
    said = "Deploys go out on Tuesdays", "Releases are tagged by hand"
    for text in said:
        memory.erase(memory.remember(text, workarea=shop).id)
    memory.move(memory.remember("Use pnpm", workarea=shop).id, blog)
    assert memory.remember(said[0], workarea=blog).state == "approved"
    memory.add_session("0a1b2c3d-4e5f", [Turn("user", "Carry on")], workarea=shop)
    memory.move("0a1b2c3d", blog)
    with refused("memory.erased"):
        memory.remember(said[1], workarea=blog)


def test_a_move_opens_and_closes_disputes(memory, areas):
    shop, blog = areas
    memory.remember(about="ana", claim="plan=gold", workarea=shop)
    silver = memory.remember(about="ana", claim="plan=silver", workarea=blog).id
    memory.move(silver, shop)
    assert len(memory.conflicts(workarea=shop)) == 1
    memory.move(silver, blog)
    assert len(memory.conflicts()) == 0 and memory.verify().ok


def test_a_move_to_more_readers_waits_for_one_of_them(memory, member, areas):
    shop, blog = areas
    id = memory.remember("Use pnpm", workarea=shop).id
    bob = member("bob", grants=[blog])
    [proposal] = memory.move(id, blog).proposed
    assert bob.search("pnpm", mode="keyword", workarea=blog) == []
    with refused("review.ratifier_is_proposer"):
        memory.approve(proposal)
    assert memory.read(id).state == "approved"
    bob.approve(proposal)
    assert texts(bob.search("pnpm", mode="keyword", workarea=blog)) == ["Use pnpm"]
    assert memory.search("pnpm", mode="keyword", workarea=shop) == []


def test_nobody_takes_a_memory_from_a_shared_workarea_alone(memory, member, areas):
    shop, blog = areas
    bob = member("bob", grants=[blog])
    bob.approve(id := memory.remember("Use pnpm", workarea=blog).id)
    copy, leaving = memory.move(id, shop).proposed
    memory.approve(copy)
    assert bob.read(id).state == "approved"
    bob.approve(leaving)
    assert [found.workarea for found in memory.search("pnpm", mode="keyword")] == [shop]


def test_an_agents_move_is_a_proposal(memory, agent, areas):
    id = memory.remember("Use pnpm", workarea=areas[0]).id
    assert agent.move(id, "blog").proposed and memory.read(id).workarea == areas[0]
    with refused("review.human_required"):
        agent.join_workareas(["shop"], "blog")


def test_a_session_moves_with_what_was_learned_from_it(memory, areas):
    shop, blog = areas
    memory.add_session("0a1b2c3d-4e5f", [Turn("user", "We always use pnpm here.")], workarea=shop)
    memory.extract_sessions()
    moved = memory.move("0a1b2c3d", blog)
    assert (moved.sessions, moved.memories) == (1, 1)
    assert [proposal.workarea for proposal in memory.inbox()] == [blog]
    assert memory.search_sessions("pnpm", mode="keyword", workarea=shop) == []
    assert len(memory.search_sessions("pnpm", mode="keyword", workarea=blog)) == 1


def test_words_that_are_erased_in_the_commit_of_a_move_leave_the_index(memory, areas, monkeypatch):
    # Clearing the file would wait for the commit.
    monkeypatch.setattr(memory.connection.home.backend, "purge", lambda: None)
    shop, blog = areas
    said = Turn("user", "We always use bluefinch here. When is the launch?")
    memory.add_session("0a1b2c3d-4e5f", [said], workarea=shop)
    memory.extract_sessions()
    [proposal] = memory.inbox()
    with memory.connection.writing():
        memory.move("0a1b2c3d", blog)
        memory.connection.call(erase_stored, proposal.id, workarea=blog)
    assert len(memory.search_sessions("launch", mode="keyword", workarea=blog)) == 1
    assert memory.search_sessions("bluefinch", mode="keyword", workarea=blog) == []


def test_a_session_moves_with_subagents_that_have_names_of_their_own(memory, areas):
    shop, blog = areas
    for name, parent in (("first", None), ("second", "first"), ("third", "second"), ("own", None)):
        origin = Origin(host="codex", path=f"/logs/{name}.jsonl", started_by=parent)
        memory.add_session(name, [Turn("user", f"Carry on, {name}")], origin=origin, workarea=shop)
    assert memory.move("first", blog).sessions == 3
    assert [each.session for each in memory.sessions(workarea=shop)] == ["own"]


def test_joining_takes_everything_and_the_repository_follows(cli, memory, open_troth, tmp_path):
    old, new = (open_troth(cwd=repository(tmp_path / name)) for name in ("old", "new"))
    for each, name in ((old, "pnpm"), (new, "ruff")):
        each.remember(f"Use {name}")
        each.edit_scratchpad("add", f"Update {name}")
    assert cli("workareas", "join", "old", "--into", "new").status == 1
    assert cli("workareas", "join", "old", "--into", "new", "--yes").status == 0
    assert texts(old.learnings()) == texts(new.learnings()) == ["Use ruff", "Use pnpm"]
    assert texts(old.scratchpad()) == ["Update ruff", "Update pnpm"]
    assert "universe.owner.old" not in [area.path for area in memory.workareas()]
    assert memory.verify().ok


def test_joining_never_lifts_a_denial(memory, areas):
    memory.issue_key("bot")
    memory.deny("bot", "shop")
    with refused("workarea.join_refused"):
        memory.join_workareas(["shop"], "blog")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"runs": pushed("shop")}, {"runs": pushed("shop")}),
        (
            {"runs": [("git commit -m Tax", "[main 9fe12ab] Tax")]},
            {"runs": [("git log --oneline", "9fe12ab Tax")]},
        ),
        ({"branch": "fix/tax-rounding", "files": FILES[:1]},) * 2,
    ],
)
def test_lost_folders_that_did_the_same_work_are_one_project(memory, session, one, other):
    synced = memory.sync_sessions(
        [session("s1", "/gone/oslo", **one), session("s2", "/gone/lima", **other)]
    )
    assert (len(synced.workareas), synced.alike, len(memory.workareas())) == (1, [], 3)
    assert memory.verify().ok


def test_a_clone_finds_the_project_that_a_lost_folder_pushed_to(open_troth, session, tmp_path):
    [path] = open_troth().sync_sessions(session("s1", "/gone/x", runs=pushed("shop"))).workareas
    clone = repository(tmp_path / "shop", "https://github.com/acme/shop")
    assert open_troth(cwd=clone).current_workarea() == path


def test_two_remotes_stay_apart_whatever_resembles_both(memory, session):
    files = [
        session(name, f"/gone/{name}/storefront", files=FILES, runs=runs)
        for name, runs in (("a", pushed("one")), ("b", pushed("two")), ("c", ()))
    ]
    synced = memory.sync_sessions(files)
    assert len(synced.workareas) == 2
    assert [alike.reasons for alike in synced.alike] == [
        ["a remote that may have been renamed", "the same name and files"]
    ]


def test_what_the_transcripts_cannot_settle_is_joined_in_one_step(cli, memory, session):
    files = [session(name, f"/gone/{name}/site", files=FILES) for name in "abc"]
    assert "run `troth workareas join`" in cli("session-sync", *files).out
    assert len(memory.workareas()) == 5
    assert "2 sessions" in cli("workareas", "join", "--yes").out
    assert len(memory.workareas()) == 3


def bind_as_format_1(memory, folder):
    aliases = [alias for alias in locate(str(folder)).aliases if not alias.startswith("checkout:")]
    with memory.connection.writing() as writing:
        writing.append(events.ProjectBound("universe.owner.shop", "owner", aliases))


def test_clones_that_format_1_merged_can_be_split(memory, open_troth, session, areas, tmp_path):
    for name in ("one", "two"):
        folder = repository(tmp_path / name, "git@h:x/starter")
        bind_as_format_1(memory, folder)
        git(folder, "remote", "set-url", "origin", f"git@h:{name}/site")
        bind_as_format_1(memory, folder)
        memory.extract(session(name, folder, said=f"We always bill client {name} monthly."))
    memory.approve([proposal.id for proposal in memory.inbox()])
    assert len(open_troth(cwd=tmp_path / "two").learnings()) == 2
    open_troth(cwd=tmp_path / "two").split_project()
    for name in ("one", "two"):
        [kept] = texts(open_troth(cwd=tmp_path / name).learnings())
        assert f"client {name}" in kept
    assert memory.verify().ok


def test_a_path_that_format_1_merged_is_split_by_date(memory, open_troth, areas, tmp_path):
    for name in ("acme", "globex"):
        if (tmp_path / "app").exists():
            delete(tmp_path / "app")
        app = repository(tmp_path / "app", f"git@h:{name}/app")
        bind_as_format_1(memory, app)
        memory.remember(f"The client is {name}", workarea="shop")
    open_troth(cwd=app).init_project()
    open_troth(cwd=app).split_project()
    assert texts(open_troth(cwd=app).learnings()) == ["The client is globex"]
    again = repository(tmp_path / "again", "git@h:acme/app")
    assert texts(open_troth(cwd=again).learnings()) == ["The client is acme"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("remote", ["git@h:acme/shop", None])
@pytest.mark.parametrize("inside", [True, False])
@pytest.mark.parametrize("mine", [True, False])
def test_an_export_lands_where_its_repository_works(open_troth, tmp_path, remote, inside, mine):
    shop = repository(tmp_path / "shop", remote)
    open_troth(cwd=shop).remember("Use pnpm")
    open_troth(cwd=shop).export(file := tmp_path / "export.jsonl", mine=mine)
    namesake = repository(tmp_path / "other" / "shop", "git@h:globex/shop")
    with troth.open(tmp_path / "second", cwd=namesake) as other:
        other.remember("Use poetry")
    with troth.open(tmp_path / "second", cwd=shop if inside else None) as second:
        second.import_(file)
        second.approve([proposal.id for proposal in second.inbox()])
    with troth.open(tmp_path / "second", cwd=shop) as second:
        second.remember("Lint with ruff")
        assert texts(second.learnings()) == ["Lint with ruff", "Use pnpm"]


def test_a_session_under_way_follows_its_clone_out_of_the_starter(memory, session, tmp_path):
    for name in ("one", "two"):
        folder = repository(tmp_path / name, "git@h:x/starter")
        memory.sync_sessions(file := session(name, folder))
    git(folder, "remote", "set-url", "origin", "git@h:client/site")
    session("two", folder, said="The client pays by the hour")
    assert memory.sync_sessions(file, reread=True).workareas == ["universe.owner.two"]
    assert memory.search_sessions("client", mode="keyword", workarea="one") == []


def test_memory_folders_follow_a_move(memory, open_troth, tmp_path):
    old, new = (open_troth(cwd=repository(tmp_path / name)) for name in ("old", "new"))
    id = old.remember("Use pnpm").id
    new.remember("Use ruff")
    files = [Path(each.render().root, "MEMORY.md") for each in (old, new)]
    memory.move(id, "new")
    memory.close()  # which waits for the folders
    assert ["Use pnpm" in file.read_text() for file in files] == [False, True]
