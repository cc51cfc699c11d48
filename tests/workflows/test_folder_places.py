"""Which folder shows which project, and that none shows another's."""

import json
import re
from pathlib import Path

import pytest
from workflows.on_disk import git, snapshot, transcript

import troth
from troth.client import Plumbing


def test_a_prompt_never_holds_another_projects_memory(memory, root, tmp_path):
    memory.set_policy("all-eligible")
    memory.remember("Answer in British English")
    for name, tool in (("a", "pnpm"), ("b", "poetry")):
        (tmp_path / name / "app" / "src").mkdir(parents=True)
        said = f"We always use {tool} here."
        memory.extract(transcript(tmp_path / f"{name}.jsonl", said, tmp_path / name / "app"))
    git(tmp_path, "init", "unknown")
    memory.render(root)
    summary = troth.read_memory_summary(root)

    def shown(cwd):
        prompt = troth.inject_memory_prompt(summary, cwd=tmp_path / cwd)
        assert "<mem-citation>" in prompt
        return re.findall("British|pnpm|poetry|[0-9] left out", prompt)

    assert shown("a/app/src") == ["British", "pnpm", "1 left out"]
    assert shown("b/app") == ["British", "poetry", "1 left out"]
    assert shown("unknown") == shown("no repository") == ["British", "2 left out"]


@pytest.fixture
def projects(memory, open_troth, tmp_path):
    """Two repositories, each opened as from inside it, with a memory and a skill."""
    memory.remember("Answer in British English")
    opened = []
    for name, tool in (("a", "pnpm"), ("b", "poetry")):
        git(tmp_path, "init", name)
        opened.append(open_troth(cwd=tmp_path / name))
        opened[-1].remember(f"Release:\n1. Run {tool}", kind="procedure")
    return opened


def tools_in(folder):
    return set(re.findall("British|pnpm|poetry", repr(snapshot(Path(folder)))))


def test_no_default_folder_holds_another_projects_memory(memory, projects, user_home):
    a, b = (project.consolidate().folders[0].root for project in projects)
    assert memory.render().root == str(user_home / ".agent/memory")
    assert tools_in(user_home / ".agent/memory") == {"British"}
    assert (tools_in(a), tools_in(b)) == ({"British", "pnpm"}, {"British", "poetry"})
    assert projects[0].folder_status().skills == 1


def test_the_default_path_gives_a_project_its_own_summary(memory, projects, tmp_path):
    def read(folder):
        summary = troth.read_memory_summary("~/.agent/memory", cwd=tmp_path / folder)
        return re.findall("British|pnpm|poetry", summary)

    for project in projects:
        project.consolidate()
    assert (read("a/src"), read("b"), read("c")) == (["British", "pnpm"], ["British", "poetry"], [])
    memory.render()
    assert (read("a"), read("c")) == (["British", "pnpm"], ["British"])


@pytest.mark.parametrize("made_in_project", [True, False])
def test_the_default_path_stays_the_default_once_it_is_chosen(memory, projects, made_in_project):
    root = (projects[0] if made_in_project else memory).render("~/.agent/memory").root
    assert projects[0].consolidate().folders[0].root == memory.render().root == root
    assert (projects[1].render().root != root) == made_in_project
    assert memory.render(workarea="b").root != root


def test_a_folder_says_that_it_leaves_projects_out(cli, projects):
    assert "leaves out 2 memories of your projects" in cli("consolidate", "--force").out


def test_a_folder_made_in_a_project_is_that_projects(projects, root, tmp_path):
    for project in projects:
        assert project.render(root).workarea == "universe.owner.a"
    assert tools_in(root) == {"British", "pnpm"}
    summary = troth.read_memory_summary(root)
    assert "pnpm" in troth.inject_memory_prompt(summary, cwd=tmp_path / "a")
    assert "pnpm" not in troth.inject_memory_prompt(summary, cwd=tmp_path / "b")


def test_a_project_with_no_memory_yet_gets_a_folder_of_its_own(projects, open_troth, tmp_path):
    git(tmp_path, "init", "c")
    made = open_troth(cwd=tmp_path / "c").render()
    assert made.root.replace("\\", "/").endswith("projects/owner.c/memory")
    assert tools_in(made.root) == {"British"}


@pytest.mark.parametrize("cwd", [None, "."])
def test_transcripts_that_open_alike_stay_in_their_own_projects(projects, tmp_path, cwd):
    rules = ["We never deploy on Fridays.", "We always sign commits."]
    for project, rule in zip(projects, rules, strict=True):
        turns = [{"role": "user", "content": text, "cwd": cwd} for text in ("hi", rule)]
        (file := tmp_path / "conversation.jsonl").write_text("\n".join(map(json.dumps, turns)))
        project.extract(file)
    found = {p.workarea[-1]: p.text for p in projects[0].inbox()}
    assert found == dict(zip("ab", rules, strict=True))


def test_a_transcripts_folder_may_start_with_a_tilde(open_troth, user_home, tmp_path):
    git(user_home, "init", "shop")
    memory = open_troth(cwd=user_home / "shop")
    said = transcript(tmp_path / "a.jsonl", "Hello", "~/shop")
    assert [memory.init_project().path] == memory.sync_sessions(said).workareas


def test_a_new_folder_for_a_transcript_is_its_projects(projects, root, tmp_path):
    said = transcript(tmp_path / "b.jsonl", "We never deploy on Fridays.", tmp_path / "b")
    assert projects[0].extract(said, output=root).folder.workarea == "universe.owner.b"


def test_a_workarea_with_no_directory_stays_out_of_a_projects_prompt(memory, root, tmp_path):
    memory.remember("Use pnpm", workarea=memory.create_workarea("shop").path)
    memory.render(root)
    assert "pnpm" not in troth.inject_memory_prompt(troth.read_memory_summary(root), cwd=tmp_path)


def test_an_edit_sent_from_a_new_project_makes_its_workarea(open_troth, tmp_path):
    git(tmp_path, "init", "app")
    memory = open_troth(cwd=tmp_path / "app")
    [id] = Plumbing(memory).propose_edits([{"text": "Use pnpm"}])
    assert memory.read(id).workarea == "universe.owner.app"


def test_a_reader_in_an_unknown_project_is_shown_what_applies_everywhere(
    memory, open_troth, projects, root, tmp_path
):
    git(tmp_path, "init", "c")
    open_troth(memory.issue_key("bot", role="reader").key, cwd=tmp_path / "c").render(root)
    assert tools_in(root) == {"British"}
