import json
import shutil

import pytest
from promises import git, now, refused, repository, texts
from systems import delete

from troth.ops.access.workareas import bound_projects
from troth.runtime.place import locate


@pytest.mark.parametrize("twins", [("a/app", "b/app"), ("x-y", "x/y"), ("前端", "后端")])
@pytest.mark.parametrize("as_repository", [True, False])
def test_a_fact_never_appears_in_a_lookalike_project(open_troth, tmp_path, twins, as_repository):
    here, there = (tmp_path / name for name in twins)
    for folder in (here, there):
        repository(folder) if as_repository else folder.mkdir(parents=True)
    id = open_troth(cwd=here, agent="codex").remember("The relay is postfix").id
    open_troth().approve(id)
    assert open_troth(cwd=here, agent="gemini").prompt_context("postfix relay").ids == [id]
    twin = open_troth(cwd=there, agent="codex")
    for _ in ("before it has a workarea", "and after"):
        assert "The relay is postfix" not in texts(twin.search("postfix"))
        assert id not in twin.opening_context().context.ids + twin.prompt_context("postfix").ids
        with refused("memory.not_found"):
            twin.read(id)
        twin.remember("Lint with ruff")


def test_a_worktree_shares_its_repositorys_memory_and_records_its_branch(open_troth, tmp_path):
    main = repository(tmp_path / "shop")
    git(main, "worktree", "add", "-b", "fix", tmp_path / "linked")
    open_troth(cwd=tmp_path / "linked").remember("Use pnpm")
    git(main, "worktree", "remove", tmp_path / "linked")
    (main / "src").mkdir()
    [found] = open_troth(cwd=main / "src").learnings()
    assert (found.branch, found.workarea) == ("fix", "universe.owner.shop")


def test_a_project_keeps_its_memory_as_it_gains_git_and_a_remote(open_troth, tmp_path):
    folder = tmp_path / "shop"
    (folder / "docs").mkdir(parents=True)
    open_troth(cwd=folder).init_project()
    open_troth(cwd=folder / "docs").remember("Use pnpm")
    repository(folder, "https://ana:hunter2@example.com/Acme/shop.git")
    open_troth(cwd=folder).remember("Lint with ruff")
    delete(folder)
    clone = open_troth(cwd=repository(tmp_path / "other", "git@example.com:acme/shop"))
    assert texts(clone.learnings()) == ["Lint with ruff", "Use pnpm"]
    with clone.connection.home.backend.reading() as db:
        assert "hunter2" not in str(db.rows("SELECT * FROM journal"))


def test_a_session_in_a_folder_does_not_claim_the_folders_below_it(open_troth, tmp_path):
    (tmp_path / "code" / "app").mkdir(parents=True)
    paths = [
        open_troth(cwd=tmp_path / folder, agent="codex").remember("Use pnpm").workarea
        for folder in ("code", "code/app")
    ]
    assert paths == ["universe.owner.code", "universe.owner.app"]


def test_reading_makes_no_workarea_and_outside_a_project_is_the_root(memory, open_troth, tmp_path):
    open_troth(cwd=repository(tmp_path / "shop")).search("anything")
    assert len(memory.workareas()) == 2
    assert memory.remember("Use pnpm").workarea == "universe.owner"


def test_an_admins_binding_applies_to_those_who_reach_the_workarea(memory, open_troth, tmp_path):
    memory.create_workarea("team", parent="universe")
    remote = "https://example.com/acme/shop"
    open_troth(cwd=repository(tmp_path / "mine", remote)).bind("team")
    keys = {name: memory.issue_key(name, person=name).key for name in ("bob", "eve")}
    memory.grant("bob", "team")
    clone = repository(tmp_path / "clone", remote)
    paths = [open_troth(key, cwd=clone).remember("Use pnpm").workarea for key in keys.values()]
    assert paths == ["universe.team", "universe.eve.clone"]


@pytest.mark.parametrize(
    "remote",
    [
        "https://example.com/acme/shop.git?private_token=hunter2",
        "https://example.com:8443/acme/shop#hunter2",
        "https://ana:hun/ter2@example.com/acme/shop",
        "https://ana:hun?t@er2@example.com/acme/shop",
        "https://hunter2@example.com/acme/shop?by=ana@example.com",
        "ssh://git@example.com:2222/acme/shop",
    ],
)
def test_a_remote_is_known_without_its_credentials(tmp_path, remote):
    place = locate(str(repository(tmp_path / "shop", remote)))
    assert place.aliases[0] == "remote:example.com/acme/shop"


def test_a_secret_in_a_branchs_name_is_not_stored(open_troth, tmp_path):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    git(repository(tmp_path / "shop"), "checkout", "-b", f"fix/{token}")
    memory = open_troth(cwd=tmp_path / "shop")
    branch = memory.read(memory.remember("Use pnpm").id).branch
    assert branch.startswith("fix/")
    assert token not in branch


def said(memory):
    return texts(memory.learnings())


def transcript(file, cwd, *lines, at="2026-03-10T10:00:00Z"):
    turns = ({"role": "user", "content": line, "cwd": str(cwd), "timestamp": at} for line in lines)
    file.write_text("\n".join(map(json.dumps, turns)))
    return file


@pytest.mark.parametrize(
    "remotes", [("git@h:acme/billing", "git@h:globex/store"), (None, None), ("git@h:a/b", None)]
)
def test_another_repository_at_a_used_path_starts_empty(open_troth, tmp_path, remotes):
    app = repository(tmp_path / "app", remotes[0])
    open_troth(cwd=app).remember("The database is db7")
    delete(app)
    second = open_troth(cwd=repository(app, remotes[1]))
    assert said(second) == []
    assert second.remember("Use pnpm").workarea == "universe.owner.app-2"


def test_a_transcript_goes_to_the_repository_that_had_the_path_then(open_troth, tmp_path):
    app = repository(tmp_path / "app", "git@h:acme/billing")
    first = open_troth(cwd=app).remember("The database is db7").workarea
    file = transcript(tmp_path / "s.jsonl", app, "Hello", at=now().isoformat())
    delete(app)
    second = open_troth(cwd=repository(app, "git@h:globex/store"))
    second.remember("Use pnpm")
    assert second.sync_sessions(file).workareas == [first]


def test_a_reused_path_is_not_uploaded_to_the_team(memory, open_troth, tmp_path):
    memory.create_workarea("team", parent="universe")
    app = repository(tmp_path / "app", "git@h:acme/billing")
    open_troth(cwd=app).bind("team")
    bob = memory.issue_key("bob", person="bob", held_by="human").key
    memory.grant("bob", "team")
    open_troth(bob, cwd=app).remember("Use pnpm")
    bound = set(open_troth(bob).connection.call(bound_projects))
    assert bound & set(locate(str(app)).aliases)
    git(app, "remote", "set-url", "origin", "git@h:bob/diary")
    assert open_troth(bob, cwd=app).current_workarea().startswith("universe.bob.")
    delete(app)
    assert not bound & set(locate(str(repository(app))).aliases)


@pytest.mark.parametrize("order", ["one two", "two one"])
@pytest.mark.parametrize("cloned_first", [True, False])
def test_clones_of_a_starter_part_as_their_remotes_do(open_troth, tmp_path, order, cloned_first):
    def clone(name):
        folder = repository(tmp_path / name, "https://h/x/starter.git")
        file = transcript(tmp_path / f"{name}.jsonl", folder, f"Rename the app to {name}")
        open_troth().sync_sessions(file)

    for name in ("one", "two") if cloned_first else ():
        clone(name)
    for name in order.split():
        if not cloned_first:
            clone(name)
        git(tmp_path / name, "remote", "set-url", "origin", f"git@h:client-{name}/site.git")
        open_troth(cwd=tmp_path / name).remember(f"Client {name} pays by the hour")
    for name in ("one", "two"):
        assert said(open_troth(cwd=tmp_path / name)) == [f"Client {name} pays by the hour"]
        found = open_troth(cwd=tmp_path / name).search_sessions("rename", mode="keyword")
        assert texts(found) == [f"Rename the app to {name}"]
    assert said(open_troth(cwd=repository(tmp_path / "three", "https://h/x/starter.git"))) == []


@pytest.mark.parametrize("order", ["shop shop-review", "shop-review shop"])
def test_two_clones_stay_together_through_a_rename(open_troth, tmp_path, order):
    for name in ("shop", "shop-review"):
        open_troth(cwd=repository(tmp_path / name, "git@h:acme/shop")).remember("Use pnpm")
    for name in order.split():
        git(tmp_path / name, "remote", "set-url", "origin", "git@h:acme/store")
        for each in order.split():
            assert open_troth(cwd=tmp_path / each).remember("Use pnpm").duplicate_of


@pytest.mark.parametrize("across_disks", [False, True])
def test_a_moved_repository_keeps_its_memory_and_its_path_does_not(
    open_troth, tmp_path, across_disks
):
    old, new = repository(tmp_path / "tool"), tmp_path / "moved"
    open_troth(cwd=old).remember("We build with meson")
    if across_disks and not open_troth().connection.local:
        pytest.skip("a server cannot see that the first folder is gone")
    if across_disks:
        shutil.copytree(old, new)
        assert said(open_troth(cwd=new)) == []  # a copy, for as long as the first is there
        delete(old)
    else:
        old.rename(new)
    assert said(open_troth(cwd=new)) == ["We build with meson"]
    assert said(open_troth(cwd=repository(old))) == []


def test_a_submodule_and_a_local_clone_are_the_project(open_troth, tmp_path):
    shop, lib = repository(tmp_path / "shop"), repository(tmp_path / "lib")
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", lib, "vendor/my lib")
    git(tmp_path, "clone", shop, "second")
    open_troth(cwd=shop).remember("Use pnpm")
    for folder in (shop / "vendor/my lib", tmp_path / "second"):
        assert said(open_troth(cwd=folder)) == ["Use pnpm"]
    assert said(open_troth(cwd=repository(shop / "unrelated"))) == []


@pytest.mark.parametrize(
    "pattern",
    [
        "git@h:me/my {}.git",
        "git@h:me/c#{}",
        "git@h:me/a?{}",
        "git@h:{}@x/app",
        "git@h:me/a;{}",
        'git@h:me/"{}',
        "ssh://git@[::1]:22/me/[{}]",
        "https://h/me/c#{}.git",
        "https://h/gitweb?p={}.git&token=hunter2",
        "/srv/git/my {}.git",
        "git@h:" + "x" * 3000 + "{}",
    ],
    ids=lambda pattern: pattern[:30],
)
def test_remotes_that_differ_after_an_odd_character_are_two(tmp_path, pattern):
    one, two = (
        locate(str(repository(tmp_path / name, pattern.format(name)))).aliases[0]
        for name in ("one", "two")
    )
    assert one != two and "hunter2" not in one and one.startswith(("remote:", "clone:"))


@pytest.mark.parametrize(
    "layout",
    ["conductor/workspaces/shop/{}", "code/shop/.claude/worktrees/{}", "shop.worktrees/{}"],
)
def test_deleted_worktrees_are_one_project(memory, tmp_path, layout):
    files = [
        transcript(tmp_path / f"{name}.jsonl", tmp_path / layout.format(name), f"Hello {name}")
        for name in ("oslo", "lima")
    ]
    assert memory.sync_sessions(files).workareas == ["universe.owner.shop"]
