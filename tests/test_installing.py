"""Troth installs and works where the libraries that run models have no build."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.tags import cpython_tags

PROJECT = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize(
    ("python", "platform", "expected"),
    [
        ((3, 11), "manylinux_2_28_x86_64", True),
        ((3, 14), "win_amd64", True),
        ((3, 13), "macosx_13_0_x86_64", True),
        ((3, 14), "macosx_13_0_x86_64", False),
        ((3, 15), "manylinux_2_28_x86_64", False),
        ((3, 13), "musllinux_1_2_x86_64", False),
    ],
)
def test_the_runtime_is_required_only_where_it_has_a_wheel(python, platform, expected):
    pytest.importorskip("hatchling")
    has_runtime = runpy.run_path(str(PROJECT / "hatch_build.py"))["has_runtime"]
    assert has_runtime(cpython_tags(python, [f"cp3{python[1]}"], [platform])) is expected


def test_without_the_runtime_only_memories_go_by_keyword(cli, home, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    cli("remember", "We deploy on Tuesdays")
    for mode in ("semantic", "deep"):
        found = cli("search", "deploy", "--mode", mode)
        assert "Tuesdays" in found.out and "onnxruntime" in found.out + found.err
    cli("note", "The dog is called Biscuit")
    found = cli("session-search", "pet", "--json").json
    assert (len(found["results"]), found["notice"]) == (1, None)
    for command in (["connect", "codex", "--yes"], ["ingest"], ["doctor"]):
        ran = cli(*command)
        assert ran.status == 0 and "onnxruntime" in ran.out + ran.err


def test_the_completion_script_completes_a_host_in_bash(cli, troth_command):
    script = cli("completion", "bash").out
    asking = "COMP_WORDS=(troth connect cop) COMP_CWORD=2; _troth_completion $1; echo $COMPREPLY"
    command = ["bash", "-c", f"{script}\n{asking}", "bash", troth_command]
    assert subprocess.check_output(command, text=True) == "copilot\n"


def test_the_plugins_hold_what_connect_writes():
    for name, text in runpy.run_path(str(PROJECT / "plugins/build.py"))["files"]().items():
        assert (PROJECT / name).read_text("utf-8") == text, "Run `python plugins/build.py`."
