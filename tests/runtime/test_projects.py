import shutil

import pytest
from promises import git, refused, repository, texts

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
    shutil.rmtree(folder)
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
