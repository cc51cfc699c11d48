"""A command's options are those of its operation, and its result is what its renderer takes."""

import inspect
import re
import subprocess
import sys

import click
import pytest

import troth
from troth.cli.catalogue import MODULES, find
from troth.cli.declaring import Declared
from troth.cli.run import COMMON
from troth.runtime.arguments import parameters_of


def below(command, path):
    yield path, command
    for name, each in getattr(command, "commands", {}).items():
        yield from below(each, f"{path} {name}")


def renderer(command):
    """The function that was declared, unless it takes a `Run` and makes the call itself."""
    function = inspect.unwrap(command.callback)
    return None if "run" in inspect.signature(function).parameters else function


COMMANDS = dict(each for name in MODULES for each in below(find(name), name))
DIRECT = [p for p, each in COMMANDS.items() if isinstance(each, Declared) and renderer(each)]


@pytest.mark.parametrize("path", DIRECT)
def test_a_direct_command_fits_its_operation_and_its_renderer(path):
    command = COMMANDS[path]
    method = getattr(troth.Troth, command.via)
    operation = getattr(method, "function", method)  # a workflow is a plain function
    result, *shown = inspect.signature(renderer(command)).parameters.values()
    returned = inspect.signature(operation).return_annotation
    quoted = re.sub(r"[\w.]+\.", "", inspect.formatannotation(returned))  # without modules
    assert result.annotation in (returned, quoted)

    values = {each.name for each in command.params} - {*COMMON, "given"}
    values = {"workarea" if name == "area" else name for name in values}
    takes = {each.name: each for each in parameters_of(operation)}
    needed = {name for name, each in takes.items() if each.default is each.empty}
    assert needed | {each.name for each in shown} <= values
    assert values <= takes.keys() | {each.name for each in shown}


def test_an_option_has_the_type_and_default_of_its_parameter():
    issue, report, remember, move = (
        {each.opts[0]: each for each in COMMANDS[path].params}
        for path in ("keys issue", "report", "remember", "move")
    )
    assert (issue["--held-by"].type.choices, issue["--held-by"].default) == (
        ("human", "agent"),
        "agent",
    )
    assert isinstance(report["--days"].type, click.IntRange) and report["--days"].type.max == 3660
    assert report["--text"].is_flag
    assert (remember["--tag"].name, remember["--tag"].multiple) == ("tags", True)
    assert move["--to"].required and not remember["--about"].required


def test_declaring_a_command_does_not_import_its_operation():
    program = "import sys, troth.cli.admin.moving, troth.cli.memories.stating; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "troth.cli.declaring" in imported.stdout.split()
    assert "troth.ops.memories.stating" not in imported.stdout.split()
