"""The menu, the inbox and confirmations, in a real pseudo-terminal of 80 columns."""

import re
import subprocess
import sys

import pexpect
import pytest
from cli.test_cli import EXAMPLES
from rich.cells import cell_len
from systems import not_on_windows

from troth.cli.output import table

pytestmark = not_on_windows("has no pseudo-terminal that pexpect can use")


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


def test_ingest_names_each_step_up_to_the_last_and_then_erases_its_bar(terminal, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    bars, _, report = terminal("ingest", str(EXAMPLES)).read().partition("Read 4 files")
    steps = ["Reading transcripts", "Finding memories", "Tidying up", "Preparing search"]
    assert report and list(dict.fromkeys(re.findall("|".join(steps), bars))) == steps
    assert "100%" not in bars and bars.removesuffix("\x1b[0m").endswith("\x1b[1A\x1b[2K")


def test_a_tree_shows_markup_and_escapes_as_text_and_fits_the_screen(terminal, memory):
    text = "Use [bold]pnpm[/] :smile: \x1b]0;title\x07 " + "依存関係は必ず確認する" * 8
    printed = re.sub(r"\x1b\[[0-9;]*m", "", terminal("why", memory.remember(text).id).read())
    assert "Use [bold]pnpm[/] :smile: \\x1b]0;title\\x07" in printed and "\x1b" not in printed
    assert max(map(cell_len, printed.splitlines())) <= 80


@pytest.mark.parametrize("on_terminal", [True, False])
def test_a_table_aligns_wide_characters_and_reads_no_markup(on_terminal, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: on_terminal)
    table(("name", "| note"), [("日本語の名前", "| [red]a"), ("[/]", "| \x1b[2J")])
    lines = re.sub(r"\x1b\[[0-9;]*m", "", capsys.readouterr().out).splitlines()
    assert [cell_len(line.partition("|")[0]) for line in lines] == [14, 14, 14]
    assert [line.partition("| ")[2].strip() for line in lines] == ["note", "[red]a", "\\x1b[2J"]


def test_piped_output_and_json_do_not_import_rich(memory):
    id = memory.remember("Use pnpm").id
    lines = [["status"], ["keys"], ["why", id], ["verify"], ["status", "--json"], ["help"]]
    program = f"import sys, troth.cli.main as m; sys.exit(any(map(m.main, {lines})) or 'rich' in sys.modules)"  # noqa: E501
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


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


def test_the_inbox_undoes_and_approves_what_is_personal_everywhere(terminal, memory, agent):
    memory.create_workarea("shop")
    said = ("In all my projects, never commit to main", "Prices are in cents")
    ids = [agent.remember(text, workarea="shop").id for text in said]
    child = terminal("inbox")
    press(child, "[q] quit", "r")
    press(child, "[q] quit", "z")
    screen = press(child, "[q] quit", "a")
    assert "waits again" in screen and "[a] approve everywhere" in screen
    press(child, "[q] quit", "a")
    child.expect_exact("2 approved.")
    assert [memory.read(id).workarea for id in ids] == ["universe.owner", "universe.owner.shop"]
