"""The menu, the inbox and confirmations, in a real pseudo-terminal of 80 columns."""

import re

import pexpect
import pytest
from cli.test_cli import EXAMPLES


@pytest.fixture
def terminal(home, troth_command):
    started = []

    def start(*arguments, program=troth_command):
        child = pexpect.spawn(program, list(arguments), dimensions=(40, 80), encoding="utf-8")
        child.timeout, child.delaybeforesend = 60, None
        started.append(child)
        return child

    yield start
    for child in started:
        child.close(force=True)


def press(child, after, key):
    """Wait for a prompt, and for the program to be listening for one key."""
    child.expect_exact(after)
    screen = child.before
    child.waitnoecho()
    child.send(key)
    return re.sub(r"\x1b\[[0-9;]*m", "", screen)


def test_the_inbox_takes_one_key_a_decision(terminal, memory, agent):
    old = memory.remember("Timeout is 30 s").id
    said = (
        "Use pnpm, " + "and only pnpm " * 12,
        "Use yarn",
        "Lint",
        "Timeout is 90 s",
        "we use ruf",
    )
    ids = [agent.remember(text).id for text in said]
    child = terminal("inbox")
    screen = press(child, "[q] quit", "a")
    assert "1 of 5" in screen
    assert max(map(len, screen.splitlines())) <= 80
    press(child, "[q] quit", "r")
    press(child, "[q] quit", "s")
    assert "conflicts with: Timeout is 30 s" in press(child, "[q] quit", "u")
    press(child, "[q] quit", "e")
    child.expect_exact("New wording")
    child.sendline("We use ruff")
    child.expect_exact("1 still waiting")
    states = [memory.read(id).state for id in (*ids, old)]
    assert states == ["approved", "rejected", "held", "approved", "retired", "retired"]
    assert memory.learnings()[0].text == "We use ruff"


def test_an_edit_that_makes_a_dispute_says_so(terminal, memory, agent):
    old = memory.remember("Timeout is 30 s").id
    agent.remember("The wait is longer now")
    child = terminal("inbox")
    press(child, "[q] quit", "e")
    child.expect_exact("New wording")
    child.sendline("Timeout is 90 s")
    child.expect_exact(f"It conflicts with {old}")


def test_rewording_ones_own_proposal_passes_over_no_other(terminal, memory, member):
    shop = memory.create_workarea("shop").path
    member("ana", grants=[shop])
    for text in ("we use ruf", "Deploys go out on Tuesdays"):
        memory.remember(text, workarea=shop)
    child = terminal("inbox")
    press(child, "[q] quit", "e")
    child.expect_exact("New wording")
    child.sendline("We use ruff")
    assert "Deploys go out on Tuesdays" in press(child, "[q] quit", "q")


def test_each_progress_bar_is_erased_when_its_step_ends(terminal):
    printed = terminal("ingest", str(EXAMPLES)).read()
    bars, _, report = printed.partition("Read 2 files")
    assert report and bars.count("\n") == bars.count("\n\x1b[A\x1b[K") > 0


def test_bare_troth_shows_the_overview_then_a_menu_by_intent(terminal, memory):
    memory.remember("Codename is bluefinch")
    child = terminal()
    overview = press(child, "Quit", "2")
    assert ("1 active" in overview, "bluefinch" in overview) == (True, False)
    assert "search" in press(child, "  back", "2")
    child.expect_exact("Query")
    child.sendline("codename")
    child.expect_exact("Codename is bluefinch")


def test_an_arrow_key_leaves_the_menu_open_and_a_paste_decides_nothing(terminal, agent):
    id = agent.remember("Use pnpm").id
    for arguments, prompt, stray in (((), "Quit", "\x1b[B"), (("inbox",), "[q] quit", "a paste")):
        child = terminal(*arguments)
        press(child, prompt, stray)
        assert child.expect([pexpect.TIMEOUT, pexpect.EOF], timeout=1) == 0
    assert agent.read(id).state == "held"


def test_the_menu_shows_the_scratchpad_without_a_question(terminal, memory):
    memory.edit_scratchpad("add", "Rotate the keys")
    child = terminal()
    press(child, "Quit", "2")
    child.expect(r"(\w)\s+scratchpad")
    press(child, "  back", child.match[1])
    child.expect_exact("Rotate the keys")


@pytest.mark.parametrize(("answer", "state"), [("y", "approved"), ("n", "held")])
def test_piped_ids_are_confirmed_at_the_terminal(terminal, agent, troth_command, answer, state):
    id = agent.remember("Use pnpm").id
    pipeline = f'echo {id} | "$0" review approve --ids -'
    child = terminal("-c", pipeline, troth_command, program="sh")
    press(child, "Approve 1 proposal? [y/N]", answer)
    child.expect(pexpect.EOF)
    assert agent.read(id).state == state
