import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth.hosts import jsonc
from troth.hosts.settings import Settings

SERVER = {"command": "/opt/my tools/troth", "args": ["mcp"]}
HOOK = {"hooks": [{"command": "'/opt/my tools/troth' hook codex"}]}
JSON = Settings(
    Path("a.json"),
    {("mcpServers", "troth"): SERVER},
    {("hooks", "Stop"): HOOK},
    listed={("permissions", "allow"): ["mcp__troth__why", "mcp__troth__past"]},
)
TOML = Settings(Path("a.toml"), {("mcp_servers", "troth"): SERVER}, empty="")

awkward = st.text("a/*\"'\\,:{}[]é \n", max_size=6)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | awkward,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward, inner, max_size=3),
    max_leaves=6,
)
blanks = st.sampled_from(["", " ", "\n", "\n\t", ' // c}"\n', "/* c, */", "\n  // c\n  "])


@st.composite
def documents(draw):
    """Some settings, and one way for a person to have written them."""

    def write(value):
        if isinstance(value, dict):
            parts = [
                f"{json.dumps(k)}{draw(blanks)}:{draw(blanks)}{write(v)}" for k, v in value.items()
            ]
        elif isinstance(value, list):
            parts = list(map(write, value))
        else:
            return json.dumps(value)
        inner = ",".join(draw(blanks) + part + draw(blanks) for part in parts)
        inner += draw(st.sampled_from(["", ","])) if parts else ""
        return ("{%s}" if isinstance(value, dict) else "[%s]") % (inner + draw(blanks))

    optional = {
        "other": values,
        "permissions": st.fixed_dictionaries({}, optional={"allow": st.lists(values, max_size=2)}),
        "mcpServers": st.dictionaries(awkward, values, max_size=2),
        "hooks": st.fixed_dictionaries({}, optional={"Stop": st.lists(values, max_size=2)}),
    }
    data = draw(st.fixed_dictionaries({}, optional=optional))
    return data, draw(blanks) + write(data) + draw(blanks)


@given(documents())
def test_adding_and_removing_keep_every_other_value_and_comment(document):
    data, text = document
    assert jsonc.loads(text) == data
    added = JSON.add(text)
    assert jsonc.loads(added)["hooks"]["Stop"] == [*data.get("hooks", {}).get("Stop", []), HOOK]
    removed = JSON.remove(added, JSON.containers(text))
    assert jsonc.loads(removed) == data
    assert "".join(removed.split()) == "".join(text.split())


@given(st.text('{}[],:"/*a1 \n', max_size=12))
def test_any_text_is_read_or_refused(text):
    try:
        assert jsonc.loads(text) == json.loads(text)
    except ValueError as error:
        assert isinstance(error, json.JSONDecodeError) or "is not valid JSON" in str(error)
        with pytest.raises(ValueError):
            json.loads(text)


@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_an_entry_is_laid_out_like_its_neighbours(indent):
    data = {"hooks": {"Stop": [{"hooks": [{"command": "other"}]}]}, "model": "x"}
    added = JSON.add(json.dumps(data, indent=indent))
    assert added == json.dumps(json.loads(added), indent=indent)


def test_a_handler_that_the_user_put_beside_troths_stays():
    data = json.loads(JSON.add(""))
    data["hooks"]["Stop"][0]["hooks"].insert(0, {"command": "theirs"})
    assert JSON.holds(json.dumps(data))
    left = json.loads(JSON.remove(json.dumps(data), ()))
    assert left == {"hooks": {"Stop": [{"hooks": [{"command": "theirs"}]}]}}


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x"  # no line end',
        '[mcp_servers.a]\ncommand = "a"\n\n# about the next table\n[tui]\nx = 1\n',
        'mcp_servers = { a = { command = "a" } }  # inline\n',
        'mcp_servers.a.command = "a"\nmodel = "x"\n',
        "[mcp_servers]\n",
        '[mcp_servers.troth]\ncommand = "old"\n\n# about the next table\n[tui]\nx = 1\n',
    ],
)
def test_toml_in_any_layout_keeps_its_values_and_comments(text):
    added = TOML.add(text)
    expected = tomllib.loads(text)
    expected.setdefault("mcp_servers", {})["troth"] = SERVER
    assert tomllib.loads(added) == expected
    assert added.count("#") == TOML.remove(added, ()).count("#") == text.count("#")
    assert ("table\n[tui]" in added) == ("[tui]" in text)
