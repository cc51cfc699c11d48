"""Each surface's hints ask only for what its reader can give."""

import json

import pytest

from troth.mcp import tools
from troth.model.errors import TrothError
from troth.web.console.rendering import advice

ABSENT = "m_0123456789ab"


@pytest.mark.parametrize(
    ("name", "given", "hint"),
    [
        ("memory_read", {"id": ABSENT}, "Check the id."),
        ("why", {"id": ABSENT}, "Check the id."),
        ("retract", {"id": ABSENT}, "Check the id."),
        ("remember", {"about": "a", "claim": "b", "supersedes": ABSENT}, "Check the id."),
        ("session_read", {"session": "x"}, "Call session_read with no session to list them."),
        ("observe", {"text": " "}, "Give the message as `text`."),
    ],
)
def test_a_tool_asks_only_for_its_own_arguments(
    agent, served, owners_key, reach, name, given, hint
):
    for memory in (agent, reach(served.url, owners_key)):
        with pytest.raises(TrothError) as caught:
            tools.call(memory, name, json.dumps(given).encode())
        assert caught.value.hint == hint


@pytest.mark.parametrize(
    ("path", "given", "ending"),
    [
        ("/api/why", {"id": ABSENT}, "pass `workarea`."),
        (
            "/api/remember",
            {"text": "Use pnpm", "valid_from": "2030-01-01", "valid_until": "2020-01-01"},
            "Make `valid_until` later than `valid_from`.",
        ),
        (
            "/api/remember",
            {"text": "Be careful", "enforce": "deny"},
            '`commands` "git push --force" or `paths` "migrations/".',
        ),
        (f"/v1/assertions/{ABSENT}/retract", {}, "pass `project`."),
    ],
)
def test_http_names_arguments(http, path, given, ending):
    assert http.post(path, json=given).json()["error"]["hint"].endswith(ending)


@pytest.mark.parametrize(
    "line", [("why", ABSENT), ("remember", "Be careful", "--enforce", "deny")], ids=" ".join
)
def test_a_command_names_its_options_through_a_server_too(
    cli, served, owners_key, monkeypatch, line
):
    here = cli(*line)
    monkeypatch.setenv("TROTH_URL", served.url)
    assert " --" in here.err
    assert cli(*line, key=owners_key) == here


def test_the_console_keeps_the_part_of_a_hint_that_needs_no_terminal():
    assert advice("Give more of the id, or pass --workarea.") == "Give more of the id."
    example = 'Give a program with its flags, such as "git push --force".'
    assert advice(f"{example} Run `troth doctor`.") == example
