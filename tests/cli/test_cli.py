import io
import json
import re
import sys
from importlib import import_module
from pathlib import Path

import click
import pytest

from troth import Turn
from troth.cli.catalogue import EVERYDAY, MODULES
from troth.cli.main import main, troth

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "sessions"


def ids(ran):
    return [item["id"] for item in ran.json["results"]]


def test_the_main_job(cli):
    assert cli("ingest", EXAMPLES, "--json").json["extracted"]["proposed"] == 4
    inbox = cli("inbox", "--json")
    assert all(item["evidence"][0]["quote"] for item in inbox.json["results"])
    assert cli("review", "approve", "--ids", ",".join(ids(inbox)), "--yes").status == 0
    found = cli("search", "which package manager?", "--json").json["results"][0]
    assert (found["state"], "pnpm" in found["text"]) == ("approved", True)
    chain = cli("why", "--id", found["id"]).out
    assert all(
        s in chain for s in ("never npm", "checkout-bug", "owner+extractor", "Approved by owner")
    )
    turn = cli("session-search", "rounds badly", "--limit", "1", "--json").json["results"][0]
    assert (turn["session"], turn["role"]) == ("checkout-bug", "assistant")


def test_without_a_terminal_a_decision_needs_yes(cli, agent):
    id = agent.remember("Use pnpm").id
    refusal = cli("review", "approve", "--ids", id, "--json")
    assert (refusal.status, refusal.json["error"]["code"]) == (1, "confirm.required")
    assert agent.read(id).state == "held"


@pytest.mark.parametrize(
    "layout",
    [
        lambda cli, ids: "\ufeff" + "\r\n\r\n".join(ids).upper() + "\r\n",
        lambda cli, ids: json.dumps(ids),
        lambda cli, ids: cli("review", "list", "--json").out,
        lambda cli, ids: cli("review", "list").out,
    ],
)
def test_ids_are_read_from_standard_input_in_any_layout(cli, agent, memory, layout):
    other = memory.remember("Timeout is 30 s").id
    held = [
        agent.remember(t).id for t in ("Timeout is 90 s", f"Quoting\n{other} · changes nothing")
    ]
    assert (
        ids(cli("review", "reject", "--ids", "-", "-y", "--json", stdin=layout(cli, held))) == held
    )


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["serch", "x"], 1, "usage"),
        (["search"], 2, "usage"),
        (["search", "x", "--limit", "0"], 2, "usage"),
        (["search", "x", "--as-of", "01/02/2024"], 1, "date.ambiguous"),
        (["search", "x", "--workarea", "nowhere"], 1, "workarea.not_found"),
        (["why", "--id", "m_1"], 1, "memory.not_found"),
        (["ingest", "nowhere.jsonl"], 1, "transcript.missing"),
        (["help", "review", "aprove"], 2, "usage"),
        (["erase", "m_1", "--id", "m_2", "-y"], 2, "usage"),
        (["erase", "m_1", "--finish", "-y"], 2, "usage"),
        (["erase", "--preview", "--finish", "-y"], 2, "usage"),
        (["review", "approve", "--ids", "m_1", "--edit", "x", "--reason", "y", "-y"], 2, "usage"),
    ],
)
def test_a_failure_has_a_code_a_cause_and_a_next_step(cli, arguments, status, code):
    ran = cli(*arguments, "--json")
    error = ran.json["error"]
    assert (ran.status, error["code"], ran.err) == (status, code, "")
    plain = cli(*arguments)
    assert (plain.out, error["message"] in plain.err, error["hint"] in plain.err) == (
        "",
        True,
        True,
    )


def test_an_empty_inbox_piped_to_approve_approves_nothing(cli):
    listed = cli("review", "list").out
    assert ids(cli("review", "approve", "--ids", "-", "-y", "--json", stdin=listed)) == []


def test_reindexing_embeds_only_what_waits_and_says_so(cli, memory):
    cli("session-sync", EXAMPLES)
    memory.add_session("chat", [Turn("user", "The staging database is reset every Monday")])
    assert "Embedded 1 text." in cli("session-reindex", EXAMPLES, "-y").out
    again = cli("session-reindex", EXAMPLES, "-y", "--json").json
    assert (again["files"], again["turns"], again["embedded"]) == (4, 0, 0)


def test_an_empty_search_names_where_it_looked_and_how_to_look_everywhere(
    cli, memory, monkeypatch, tmp_path
):
    memory.create_workarea("shop", parent="universe")
    memory.create_workarea("api", parent="shop")
    key = memory.issue_key("ana", person="ana", role="reviewer", held_by="human").key
    memory.grant("ana", "shop")
    named = cli("search", "pnpm", "--workarea", "api", key=key)
    assert named.out == "Nothing found from shop.api.\n"
    monkeypatch.chdir(tmp_path)
    cli("workareas", "bind", "api", "--yes", key=key)
    assert "add --workarea universe." in cli("search", "pnpm", key=key).out
    listed = cli("sessions", "--branch", "next", key=key).out
    assert "from this project with --branch next." in listed and "--workarea universe" in listed
    cli("remember", "Use pnpm", "--workarea", "shop", key=key)
    assert "Use pnpm" in cli("search", "pnpm", "--workarea", "universe", key=key).out


def test_no_control_character_reaches_a_terminal(cli, agent):
    text = "Use \x1b]0;title\x07pnpm\x9b2J\rnow \u202edesrever"
    id = agent.remember(text, note=text).id
    outputs = [cli("inbox"), cli("inbox", "--json"), cli("review", "approve", "--ids", id, "-y")]
    outputs += [cli("search", "use"), cli("why", id), cli("learnings"), cli("why", "\x1b[2J")]
    assert not re.search("[\x1b\x07\x9b\r\u202e]", "".join(ran.out + ran.err for ran in outputs))
    assert outputs[1].json["results"][0]["text"] == text


def test_the_overview_gives_counts_and_next_steps_and_no_memory_text(cli, memory, agent):
    memory.remember("Codename is bluefinch")
    agent.remember("The bluefinch launch is in May")
    status = cli("--json").json
    assert (status["memories"], status["inbox"], status["next"][0]["command"]) == (
        1,
        1,
        "troth inbox",
    )
    assert "bluefinch" not in cli().out + cli("status").out + cli("status", "--json").out


def test_the_workarea_commands_run_as_a_team_would_type_them(cli):
    def run(key, line, **more):
        ran = cli(*line.split(), "--json", "--yes", key=key, **more)
        assert ran.status == 0, ran.out
        return ran.json

    alice, bob = (
        run(None, f"keys issue {name} --person {name} --role dreamer --held-by human")["key"]
        for name in ("alice", "bob")
    )
    bot = run(None, "keys issue bot --person alice --role writer --held-by agent")["key"]
    assert run(alice, "workareas create alice project")["path"] == "universe.alice.project"
    run(None, "keys grant bob project")
    assert run(alice, "workareas mode project in_progress")["mode"] == "in_progress"
    run(bot, "remember pnpm --workarea project")
    refusal = cli("workareas", "mode", "project", "standard", "--json", "--yes", key=alice)
    assert refusal.json["error"]["code"] == "workarea.held_remaining"
    waiting = json.dumps(run(alice, "review list --workarea project"))
    run(alice, "review approve --ids -", stdin=waiting)
    run(alice, "workareas mode project standard")
    step = run(alice, "workareas status propose project --to committed")["id"]
    assert run(bob, f"workareas status ratify project {step}")["status"] == "committed"
    assert "project  (committed)" in cli("workareas", key=bob).out


def test_the_belief_commands_run_as_an_agent_would_type_them(cli):
    claim = ("--about", "customer:alice", "--claim")
    first = cli(
        "remember", *claim, "prefers_annual_billing", "--note", "In the call", "--json"
    ).json
    second = cli("remember", *claim, "not:prefers_annual_billing", "--json").json
    assert (second["conflicts"], second["duplicate_of"]) == ([first["id"]], None)
    assert cli("believes", *claim, "prefers_annual_billing").out.startswith("CONTRADICTED")
    assert ids(cli("recall", *claim[:2], "--limit", "1", "--json")) == [second["id"]]
    assert ids(cli("recall", *claim[:2], "--as-of", "2026-08-25T14:00:00Z", "--json")) == []
    assert first["id"] in cli("conflicts").out
    assert "In the call" in cli("why", "--id", first["id"]).out
    assert ids(cli("observe", "--text", "Alice mentioned she prefers email over calls.", "--json"))
    text = "The customer wants to upgrade to enterprise."
    assert "intends_to_upgrade" in cli("learn", "--text", text, *claim[:2]).out


def every_command(group=troth, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from every_command(command, (*path, name))


def test_every_command_takes_the_common_options_and_is_in_the_reference(cli):
    reference = cli("help", "--all").out
    assert max(map(len, reference.splitlines())) <= 80
    for path, command in every_command():
        options = {option for parameter in command.params for option in parameter.opts}
        assert {"--home", "--workarea", "--json", "--yes"} <= options, path
        assert command.help, path
        assert re.search(rf"^  {path[0]} .*(\n {{10}}.*)*", reference, re.MULTILINE), path
        assert len(path) > 2 or path[-1] in reference


def test_help_shows_a_dozen_commands_and_says_where_the_rest_are(cli):
    shown = cli("help").out
    assert re.findall(r"^  (\S+)", shown, re.MULTILINE) == [*EVERYDAY] and len(EVERYDAY) == 12
    assert "troth help --all" in shown and cli("--help").out == shown
    assert len(cli("help", "--json").json["results"]) == len(MODULES)


def test_no_declared_command_is_missing_from_the_catalogue():
    listed = {command for _, command in every_command()}
    for module in (EXAMPLES.parents[1] / "src/troth/cli").rglob("*.py"):
        name = ".".join(module.relative_to(EXAMPLES.parents[1] / "src").with_suffix("").parts)
        for value in vars(import_module(name)).values():
            if isinstance(value, click.Command) and value.name != "troth":
                assert value in listed, value.name
    assert len(listed) > len(MODULES)


@pytest.mark.parametrize(
    "line",
    [
        ("remember", "Use pnpm", "--workarea", ""),
        ("remember", "Use pnpm", "--home", ""),
        ("--workarea", " ", "remember", "Use pnpm"),
        ("render", "--memory-root", ""),
    ],
)
def test_an_unset_variable_is_not_taken_for_the_default(cli, home, line):
    ran = cli(*line)
    assert ran.status == 2 and "is empty" in ran.err
    assert not home.exists()


@pytest.mark.parametrize("options", [[], ["--json"]])
@pytest.mark.parametrize("encoding", ["utf-8:strict", "utf-8:surrogateescape", "cp1252"])
@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
def test_a_path_that_is_not_utf8_is_printed_as_escapes(
    encoding, options, memory, tmp_path, monkeypatch
):
    name, _, errors = encoding.partition(":")
    out = io.TextIOWrapper(io.BytesIO(), name, errors or None)
    monkeypatch.setattr("sys.stdout", out)
    assert main(["export", str(tmp_path / "中\udc9b2J"), "--yes", *options]) == 0
    assert "中\\udc9b2J" in out.buffer.getvalue().decode()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
def test_a_name_that_is_not_utf_8_is_read_as_a_transcript_and_refused_as_a_home(cli, tmp_path):
    (folder := tmp_path / "sessions").mkdir()
    said = {"role": "user", "content": "We always use pnpm here, never npm."}
    (folder / "caf\udce9.jsonl").write_text(json.dumps(said))
    assert cli("ingest", str(folder)).status == 0
    assert len(cli("inbox", "--json").json["results"]) == 1
    refusal = cli("status", "--json", "--home", str(tmp_path / "caf\udce9")).json
    assert refusal["error"]["code"] == "home.invalid"


def test_retiring_names_the_memory_and_the_way_back(cli, memory):
    id = memory.remember("Use pnpm").id
    assert cli("retire", id).out == f"Retired {id}. `troth undo` brings it back.\n"
    assert cli("undo", "--yes").status == 0
    assert [each.text for each in memory.learnings()] == ["Use pnpm"]


def test_a_changed_trigger_is_spelled_out_and_said_to_be_a_new_version(cli, memory):
    id = memory.remember("Tests need a database").id
    lines = cli("trigger", id, "--command", "go test !-tags !DB_URL=").out.splitlines()
    assert lines[1:] == [
        "Given before `go test` (without `-tags` or `DB_URL=`)",
        f"This is a new version of {id}, so use the new id from now on.",
    ]
