"""`/ok`, driven over its pipe as the extension drives it."""

import io
import json
import subprocess
import sys

import pytest
from hosts.sessions import PNPM

from troth.cli.main import main
from troth.cli.slash import HostDialogs


@pytest.fixture
def ok(home):
    """Gives each request that was made. An answer to a menu is the start of its line."""

    def run(line, *answers, ui=True):
        requests, left = [], list(answers)
        with subprocess.Popen(
            [sys.executable, "-m", "troth.cli.slash"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as child:
            print(json.dumps({"line": line, "ui": ui}), file=child.stdin, flush=True)
            for request in map(json.loads, child.stdout):
                requests.append(request)
                if request["kind"] not in ("info", "error"):
                    answer = left.pop(0) if left else None
                    if answer and request["options"]:
                        answer = next(o for o in request["options"] if o.startswith(answer))
                    print(json.dumps(answer), file=child.stdin, flush=True)
        assert (child.returncode, left) == (0, [])
        return requests

    return run


def kinds(requests):
    return [request["kind"] for request in requests]


def test_alone_it_shows_the_state_and_a_menu_that_reaches_a_command(ok, memory):
    memory.remember("Deploys go out on Tuesdays")
    first, *_, confirm, _ = ok("", "Remember", "remember", PNPM, True)
    assert "1 active" in first["title"]
    assert "Tuesdays" not in first["title"]
    assert PNPM in confirm["message"]
    assert memory.learnings().total == 2


def test_a_change_is_confirmed_once_and_decided_as_the_person(ok, memory, agent, monkeypatch):
    held = agent.remember(PNPM)
    memory.enrol_host("pi")
    monkeypatch.setenv("PI_CODING_AGENT", "true")
    line = f"review approve --ids {held.id}"
    assert kinds(ok(line, False)) == ["confirm", "error"]
    assert "confirm.required" in ok(line, ui=False)[0]["message"]
    assert memory.read(held.id).state == "held"
    assert kinds(ok(line, True)) == ["confirm", "info"]
    assert memory.why(held.id).approver == "owner"


@pytest.mark.parametrize("mark", ["PI_SESSION_ID", "OMPCODE"])
def test_in_a_host_that_an_agent_started_it_is_that_agent(ok, memory, agent, monkeypatch, mark):
    held = agent.remember(PNPM)
    memory.enrol_host("pi")
    monkeypatch.setenv(mark, "1")
    assert kinds(ok(f"review approve --ids {held.id} --yes", ui=False)) == ["error"]
    assert memory.read(held.id).state == "held"


def test_reading_asks_nothing_and_a_server_is_not_started(ok, memory):
    assert kinds(ok("procedures")) == ["info"]
    assert kinds(ok("procedures --propose", False)) == ["confirm", "error"]
    assert "in a terminal" in ok("mcp --yes")[0]["message"]


def test_curly_quotes_hold_words_together(ok):
    assert "Goal: fix the invoices" in ok("handoff --goal “fix the invoices” --yes")[-1]["message"]


def test_words_arrive_as_they_were_typed(ok, memory):
    ok('remember "Ana\'s builds go in C:\\out, #1 $HOME" --yes')
    assert memory.learnings()[0].text == "Ana's builds go in C:\\out, #1 $HOME"


@pytest.fixture
def without_dialogs(home):
    """Runs a line in this process, for a host that cannot ask. Gives the exit status."""
    return lambda line: main(line.split(), HostDialogs(io.StringIO(), io.StringIO(), False))


def test_what_only_reads_runs_without_a_question(without_dialogs, memory):
    id = memory.remember(PNPM).id
    lines = "status, inbox, review list, learnings, patches, policy, conflicts, brief, diagnostics"
    lines += f", graph, timeline, verify, keys, workareas, why {id}, search x --mode keyword"
    assert [line for line in lines.split(", ") if without_dialogs(line)] == []


@pytest.mark.parametrize(
    "line", ["note hello", "export out", "backup out", "init --root out", "ingest"]
)
def test_what_changes_the_store_or_writes_a_file_asks(without_dialogs, line, user_home, capsys):
    assert without_dialogs(line) == 1 and "confirm.required" in capsys.readouterr().err
    assert not (user_home / "out").exists()


def test_saving_a_proof_asks(without_dialogs, memory, user_home):
    line = f"why {memory.remember(PNPM).id} --proof out"
    assert without_dialogs(line) == 1 and not (user_home / "out").exists()
    assert without_dialogs(f"{line} --yes") == 0 and (user_home / "out").exists()
