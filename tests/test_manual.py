"""The manual's examples run, its commands parse, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from troth.cli.main import troth

PROJECT = Path(__file__).resolve().parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
MEMORY_ID = "m_[0-9a-f]{12}"


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
        )
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs(home, code):
    exec(code, {})


def sessions():
    """Each terminal example starts in a new home, but the tutorial's steps follow one another."""
    found = blocks("console")
    steps = [each for each in found if each.id.startswith("tutorial-")]
    tutorial = pytest.param("".join(each.values[0] for each in steps), id="tutorial")
    return [tutorial, *(each for each in found if each not in steps)]


@pytest.mark.parametrize("transcript", sessions())
def test_a_terminal_example_prints_what_it_shows(cli, transcript, user_home):
    shutil.copytree(PROJECT / "examples", user_home / "examples")
    real = {}  # for each id that the page shows, the one of this run. `ID` is the latest memory.

    def with_real_ids(text):
        return re.sub(rf"{MEMORY_ID}|\bID\b", lambda id: real.get(id[0], id[0]), text)

    def run(line):
        match shlex.split(line, comments=True):
            case [*words, "<<<", event]:  # a hook needs a process of its own
                hook = [sys.executable, "-m", "troth", *words]
                return subprocess.check_output(hook, input=event, encoding="utf-8")
            case words:
                ran = cli(*words)
                assert ran.status == 0, ran.err
                return ran.out

    for step in transcript.split("$ troth ")[1:]:
        line, *shown = step.splitlines()
        printed = rest = run(with_real_ids(line))
        for expected in shown:
            pattern = re.sub(r"(?<=on\\ )\d{4}\\-\d\d\\-\d\d$", ".{10}", re.escape(expected))
            found = re.search(re.sub(MEMORY_ID, f"({MEMORY_ID})", pattern), rest)
            assert found, f"{expected!r} is not in:\n{printed}"
            for id, actual in zip(re.findall(MEMORY_ID, expected), found.groups(), strict=True):
                assert real.setdefault(id, actual) == actual, printed
            rest = rest[found.end() :]
        if remembered := re.search(r"^Remembered as (\w+)", printed):
            real["ID"] = remembered[1]


@pytest.mark.parametrize("script", blocks("sh"))
def test_a_command_in_a_shell_example_parses(script):
    for line in re.findall(r"(?:^|\| )troth (.*?)(?: > .*)?$", script, re.M):
        command, words = troth, shlex.split(line, comments=True)
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
        command.make_context("troth", words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_command_that_a_sentence_names_exists_with_its_options(page):
    for line in re.findall(r"`troth\s+([a-z][^`]*)`", page.read_text("utf-8")):
        command, words = troth, line.split()
        while isinstance(command, click.Group) and words and re.fullmatch(r"\w[a-z-]+", words[0]):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        options = {name for each in command.params for name in each.opts + each.secondary_opts}
        assert {word for word in words if re.fullmatch("--[a-z-]+", word)} <= options, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    table = PAGES[0].read_text("utf-8").partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name})" not in table] == []


def test_the_reference_is_current():
    script = runpy.run_path(str(PROJECT / "docs" / "tools" / "reference.py"))
    written = "\n".join(script["page"]()) + "\n"
    assert script["PAGE"].read_text("utf-8") == written, "Run `make reference`."


def test_the_demo_prevents_one_sessions_mistakes_in_the_next():
    demo = [sys.executable, PROJECT / "examples" / "demo.py"]
    printed = subprocess.run(demo, capture_output=True, encoding="utf-8", check=True).stdout
    opening, _, stopped = printed.partition("<troth-memory>")[2].partition("Troth stopped this")
    assert "never deploy on Fridays" in opening
    assert "DATABASE_URL=sqlite" in opening
    assert "never npm" in stopped
