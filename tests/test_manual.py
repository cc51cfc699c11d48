"""The manual's examples run, its commands parse, and its links lead somewhere."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from troth.cli.main import troth

PROJECT = Path(__file__).resolve().parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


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


@pytest.mark.parametrize("transcript", blocks("console"))
def test_a_terminal_example_prints_what_it_shows(cli, transcript):
    latest = None
    for step in transcript.split("$ troth ")[1:]:
        line, *shown = step.splitlines()
        ran = cli(*(latest if word == "ID" else word for word in shlex.split(line, comments=True)))
        assert ran.status == 0, ran.err
        assert all(expected in ran.out for expected in shown), ran.out
        latest = [*re.findall(r"^Remembered as (\w+)", ran.out), latest][0]


@pytest.mark.parametrize("script", blocks("sh"))
def test_a_command_in_a_shell_example_parses(script):
    for line in re.findall(r"(?:^|\| )troth (.*?)(?: > .*)?$", script, re.M):
        command, words = troth, shlex.split(line, comments=True)
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
        command.make_context("troth", words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_is_current():
    script = runpy.run_path(str(PROJECT / "docs" / "reference.py"))
    written = "\n".join(script["page"]()) + "\n"
    assert script["PAGE"].read_text("utf-8") == written, "Run `make reference`."


def test_the_demo_prevents_one_sessions_mistakes_in_the_next():
    demo = [sys.executable, PROJECT / "examples" / "demo.py"]
    printed = subprocess.run(demo, capture_output=True, encoding="utf-8", check=True).stdout
    opening, _, stopped = printed.partition("<troth-memory>")[2].partition("Troth stopped this")
    assert "never deploy on Fridays" in opening
    assert "DATABASE_URL=sqlite" in opening
    assert "never npm" in stopped
