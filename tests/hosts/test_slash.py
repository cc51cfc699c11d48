"""`/ok`, driven over its pipe as the extension drives it."""

import json
import subprocess
import sys

import click
import pytest
from hosts.sessions import PNPM

from troth.cli.main import troth
from troth.cli.slash import ASK_NOTHING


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


@pytest.mark.parametrize("route", sorted(ASK_NOTHING))
def test_each_route_that_asks_nothing_exists(route):
    found = troth
    for name in route.split():
        found = found.get_command(click.Context(found), name)
    assert found
