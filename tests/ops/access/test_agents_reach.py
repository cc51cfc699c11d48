"""An agent stays in its project unless its person widened that."""

from pathlib import Path

import pytest
from promises import refused, repository, texts


@pytest.fixture
def secret(memory, open_troth, tmp_path, monkeypatch):
    """The id of another project's memory. Commands then run in an agent's shell, in `a`."""
    other = open_troth(cwd=repository(tmp_path / "b"))
    id = other.remember("The tax id is in vault 7").id
    other.remember(about="vault", claim="open")
    other.note("Looked in vault 7")
    other.edit_scratchpad("add", "Empty vault 7")
    open_troth(cwd=repository(tmp_path / "a")).remember("Use pnpm")
    monkeypatch.chdir(tmp_path / "a")
    monkeypatch.setenv("CLAUDECODE", "1")
    return id


@pytest.mark.parametrize("at_home", [False, True])
def test_no_command_in_its_shell_reads_another_project(
    cli, secret, at_home, user_home, monkeypatch
):
    if at_home:
        monkeypatch.chdir(user_home)
    searches = [(name, "vault", "--mode", "keyword") for name in ("search", "session-search")]
    plain = ["learnings", "timeline", "graph", "handoff", "diagnostics", "inbox", "scratchpad"]
    for where in ([], *(["--workarea", name] for name in ("universe", "owner", "b"))):
        for command in (*searches, ("why", secret), *zip(plain), ("export", "out.jsonl")):
            ran = cli(*command, *where, "--json", "--yes")
            assert "vault 7" not in ran.out and "usage" not in ran.out, (command, where)
        query = '{"query": "vault", "mode": "keyword"}'
        assert "vault 7" not in cli("mcp", "--call", "memory_search", *where, stdin=query).out
    assert "vault 7" not in Path("out.jsonl").read_text()
    assert "owner.b" not in cli("workareas", "--json").out


def test_its_person_widens_its_reach_and_takes_that_back(memory, open_troth, secret):
    shell = open_troth()
    with refused("workarea.not_found") as caught:
        shell.read(secret, workarea="b")
    assert "troth keys grant owner+claude-code" in caught.value.hint
    with refused("access.admin_required"):
        shell.grant("owner+claude-code", "b")
    memory.grant("owner+claude-code", "b")
    assert texts(shell.search("tax", mode="keyword", workarea="universe")) == [
        "The tax id is in vault 7"
    ]
    assert shell.search("tax", mode="keyword") == []
    memory.clear_grant("owner+claude-code", "b")
    assert shell.search("tax", mode="keyword", workarea="universe") == []


def test_a_member_widens_their_agent_only_within_their_own_root(memory, member):
    memory.create_workarea("team", parent="universe")
    bob = member("bob", grants=["team"])
    assert bob.grant("bob+codex", "universe.bob").grants == ["universe.bob", "universe.team"]
    with refused("access.admin_required"):
        bob.grant("bob+codex", "team")
    memory.deny("bob+codex", "universe.bob")
    with refused("access.admin_required"):
        bob.clear_grant("bob+codex", "universe.bob")
