"""A command asks before every operation that is declared to govern, and no model tool has one."""

import ast
import inspect
from pathlib import Path

import pytest

import troth
from troth.cli.main import main
from troth.cli.main import troth as commands
from troth.cli.questions import WORDINGS, question
from troth.cli.run import command
from troth.client import operations
from troth.runtime.arguments import Arguments
from troth.runtime.operation import Operation
from troth.runtime.remote import Remote
from troth.workflows.effects import EFFECTS

SOURCE = Path(troth.__file__).parent
GOVERNING = {name: op for name, op in operations().items() if op.effect == "governs"}
GOVERNING.pop("preview_erasure", None)
METHODS = {name: getattr(troth.Troth, name) for name in list(vars(troth.Troth)) if name[0] != "_"}
WORKFLOWS = {name: EFFECTS[method] for name, method in METHODS.items() if method in EFFECTS}


def trees(package):
    for file in (SOURCE / package).rglob("*.py"):
        yield file.relative_to(SOURCE / package).as_posix(), ast.parse(file.read_text("utf-8"))


@pytest.mark.parametrize("name", GOVERNING)
def test_a_command_that_asks_nothing_itself_cannot_run_it_unasked(name, home, monkeypatch, capsys):
    ran, operation = [], GOVERNING[name]
    given = dict.fromkeys(operation.arguments.shape.__struct_fields__, "x")

    @command()
    def careless(run):
        run.memory.connection.call(operation)

    monkeypatch.setattr(commands, "get_command", lambda *_: careless)
    monkeypatch.setattr(Arguments, "decode", lambda *_: given)
    monkeypatch.setattr(Operation, "__call__", lambda self, *_, **__: ran.append(self.name))
    assert (main(["careless"]), ran) == (1, [])
    assert "confirm.required" in capsys.readouterr().err
    assert (main(["careless", "--yes"]), ran) == (0, [name])


def test_commands_reach_the_store_only_through_the_client_that_asks():
    """`mcp` runs only the model's tools, and `serve` makes its own first key for an agent."""
    opening = {
        file
        for file, tree in trees("cli")
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) in ("troth.open", "Troth", "troth.Troth", "Caller", "connect")
    }
    assert opening == {"run.py", "agents/mcp.py", "admin/serve.py"}


def test_no_model_tool_names_a_governing_operation():
    named = {
        node.attr if isinstance(node, ast.Attribute) else node.name
        for _, tree in trees("mcp")
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute | ast.alias)
    }
    workflows = {"erase", "finish_erasure", "import_", "rebuild"}
    assert "remember" in named
    assert not named & {*GOVERNING, *workflows, "feedback", "login_link"}


@pytest.mark.parametrize(
    ("line", "asked"),
    [
        ("keys issue ci --role reader", "Issue the reader key ci to yourself, held by an agent?"),
        ("keys revoke bot", "Revoke the key bot for good?"),
        ("workareas mode shop in_progress", "Set shop to in_progress?"),
        ("keys deny bot owner", "Keep the key bot out of owner?"),
        ("policy set high-only", "Set the policy to high-only for all your projects?"),
    ],
)
def test_with_no_terminal_it_refuses_and_says_what_it_would_have_done(cli, memory, line, asked):
    memory.issue_key("bot")
    memory.create_workarea("shop")
    before = memory.verify().entries
    error = cli(*line.split(), "--json").json["error"]
    assert (error["code"], error["message"].endswith(asked)) == ("confirm.required", True)
    assert memory.verify().entries == before
    assert cli(*line.split(), "--yes").status == 0
    assert memory.verify().entries > before


def test_it_asks_before_anything_is_sent_to_a_server(cli, monkeypatch):
    sent = []
    monkeypatch.setenv("TROTH_URL", "http://server.invalid")
    monkeypatch.setattr(Remote, "_await", lambda *request: sent.append(request))
    error = cli("keys", "revoke", "bot", "--json", key="troth_sk_x").json["error"]
    assert (error["code"], sent) == ("confirm.required", [])


def test_every_wording_belongs_to_a_governing_operation_or_workflow():
    assert WORDINGS.keys() <= {*GOVERNING, *(n for n in WORKFLOWS if WORKFLOWS[n] == "governs")}


def test_no_command_calls_a_declared_workflow_but_through_the_method_that_asks():
    named = {
        node.attr
        for _, tree in trees("cli")
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and ast.unparse(node.value).endswith("memory")
    }
    assert "remember" in named and "rebuild" in WORKFLOWS
    assert not named & WORKFLOWS.keys()


@pytest.mark.parametrize(
    ("line", "asked"),
    [
        ("rebuild", "Back up the store, then remake its tables and search index?"),
        ("rebuild --new-key", "Back up the store, sign its history with a new key, then remake"),
        ("import rules.md", "Import rules.md? A fresh home takes an export whole"),
        ("sync cloud", "with your other machines in cloud?"),
    ],
)
def test_a_governing_workflow_is_asked_about_before_the_home_is_opened(cli, home, line, asked):
    error = cli(*line.split(), "--json").json["error"]
    assert (error["code"], home.exists()) == ("confirm.required", False)
    assert asked in error["message"]


def test_a_question_with_no_wording_has_the_docstring_and_the_arguments():
    operation = GOVERNING["enrol_host"]
    asked = question(operation.function, {"host": "pi\x1b[2J", "secret": False}, None)
    assert asked.startswith(inspect.cleandoc(operation.__doc__).splitlines()[0])
    assert asked.endswith("(host: pi\\x1b[2J) Go ahead?")
