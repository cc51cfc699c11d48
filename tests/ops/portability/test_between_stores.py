"""Sharing and syncing between the store under test and another, so on PostgreSQL too."""

import subprocess

import pytest

import troth
from troth import Turn


@pytest.fixture
def repository(tmp_path):
    subprocess.run(["git", "init", "-q", "-b", "main", tmp_path / "shop"], check=True)
    return tmp_path / "shop"


def test_a_trusted_file_is_approved_and_an_own_memory_is_written(open_troth, repository):
    memory = open_troth(cwd=repository)
    id = memory.remember("Deploys go out\non Tuesdays").id
    memory.share(block="AGENTS.md")
    (repository / ".troth" / "memory" / "pnpm.md").write_text("Install packages with pnpm")
    who = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
    for step in (["add", "-A"], ["commit", "-qm", "Share"]):
        subprocess.run(["git", "-C", repository, *who, *step], check=True)
    memory.trust_branch()
    assert memory.share().approved == 1
    assert troth.client.Plumbing(memory).already_told(["Deploys go out on Tuesdays"]) == [id]
    memory.erase(id)
    assert "Tuesdays" not in (repository / "AGENTS.md").read_text()
    assert memory.verify().ok


def test_memories_sessions_and_erasures_cross_both_ways(memory, open_other, tmp_path):
    homes, folder = (memory, open_other()), tmp_path / "folder"
    code = memory.sync(folder, sessions=True).code
    homes[1].sync(folder, pair=code, sessions=True)
    for each, name, rule in zip(homes, "ab", ("Indent", "Never indent"), strict=True):
        each.approve(each.mark_brief(each.remember(f"{rule} with tabs").id).id)
        each.add_session(name, [Turn("user", f"The code word is {name}luefinch")])
    for each in homes * 2:
        each.sync(folder)
    assert [(len(each.conflicts()), len(each.brief())) for each in homes] == [(1, 2)] * 2
    found = homes[1].search_sessions("code word", mode="keyword")
    assert sorted(hit.session for hit in found) == ["a", "b"]
    for hit in found:
        homes[1].erase(hit.id)
    memory.sync(folder)
    assert memory.search_sessions("code word", mode="keyword") == []
    assert memory.verify().ok
