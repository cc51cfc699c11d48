"""What each host's log yields."""

import hashlib
import json
import re
from datetime import UTC, datetime

import pytest
from capture.transcript_samples import (
    ASK,
    AT,
    CODEX_HEADER,
    EXCHANGE,
    GEMINI_MESSAGES,
    LOGS,
    LS,
    RECALL,
    REPLY,
    claude,
    claude_tool,
    codex,
    codex_done,
    codex_item,
    gemini,
    jsonl,
    pi,
    queued,
    said,
    session,
    step,
    write,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from troth.capture.injected import strip_blocks, strip_injected
from troth.capture.transcripts import SessionInfo, find, read
from troth.model.errors import Invalid
from troth.store.compression import zstd


@pytest.mark.parametrize("name", LOGS)
def test_a_log_yields_its_exchange_once_and_nothing_else(tmp_path, name):
    path = write(tmp_path / "any.name", LOGS[name])
    (batch,) = read(path)
    assert said(path) == EXCHANGE
    assert batch.session.host == name.split()[0]
    assert batch.problems == []
    if name not in ("gemini", "cursor", "windsurf"):
        assert batch.session.cwd == "/shop"
    if name not in ("generic", "cursor", "windsurf"):
        assert batch.session.name == "s1"
        assert batch.turns[0].at == datetime(2026, 3, 4, 9, 30, tzinfo=UTC)


def read_growing(path, data, cuts):
    """Every turn, when the file is read each time it has grown to one of these sizes."""
    turns, resume, last = [], None, None
    for cut in [*sorted(set(cuts) - {len(data)}), len(data)]:
        path.write_bytes(data[:cut])
        try:
            for batch in read(path, resume):
                assert batch.resumed == (resume is not None)
                turns += batch.turns
                last = batch
        except Invalid as error:
            assert error.code == "transcript.no_turns"
        resume = last and last.resume
    return turns, last.session


@pytest.mark.parametrize("name", LOGS)
@settings(max_examples=15)
@given(data=st.data())
def test_resuming_at_any_line_or_byte_equals_one_read(tmp_path, name, data):
    content = jsonl(LOGS[name])
    ends = [i + extra for i, byte in enumerate(content) if byte == 10 for extra in (0, 1)]
    cuts = data.draw(st.just(ends) | st.lists(st.sampled_from(ends) | st.integers(0, len(content))))
    path = tmp_path / "log.jsonl"
    assert read_growing(path, content, cuts) == read_growing(path, content, [])


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "\0", "\ud83d"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["type", "text", "role", "content"]), inner, max_size=2)
    ),
    max_leaves=4,
)


def damaged(value, random, junk):
    if random.random() < 0.04:
        return random.choice(junk)
    if isinstance(value, dict):
        kept = (item for item in value.items() if random.random() > 0.03)
        return {key: damaged(inner, random, junk) for key, inner in kept}
    return [damaged(inner, random, junk) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", LOGS)
@settings(max_examples=40)
@given(random=st.randoms(use_true_random=True), junk=st.lists(JUNK, min_size=1))
def test_fields_of_any_type_give_storable_turns_or_a_refusal(tmp_path, name, random, junk):
    path = tmp_path / "log.jsonl"
    path.write_text("\n".join(json.dumps(damaged(r, random, junk)) for r in LOGS[name]))
    try:
        batches = list(read(path))
    except Invalid as error:
        assert error.code == "transcript.no_turns"
        return
    for batch in batches:
        for words in (batch.session.name, *(turn.text for turn in batch.turns)):
            assert words and b"\0" not in words.encode()


@pytest.mark.parametrize("name", LOGS)
def test_troths_own_extraction_session_yields_nothing(tmp_path, name):
    path = tmp_path / "log.jsonl"
    path.write_bytes(jsonl(LOGS[name]).replace(b"Use pnpm", b"<troth-extraction> Use pnpm"))
    assert list(read(path)) == []


@pytest.mark.parametrize(
    ("name", "arguments", "kept"),
    [
        ("other_memory_write", {}, False),
        ("mcp", {"server": "troth", "tool": "why"}, False),
        ("Bash", {"command": "cd shop && TROTH_HOME=/h uv run troth search port | head"}, False),
        ("shell", {"command": ["bash", "-lc", "/usr/bin/troth inbox"]}, False),
        ("PowerShell", {"command": "& 'C:\\Program Files\\troth.EXE' search port"}, False),
        ("shell", {"command": ["powershell.exe", "-Command", "troth search port"]}, False),
        ("Bash", {"command": "grep troth README.md"}, True),
        ("Bash", {"command": "cd troth; trothful"}, True),
        ("Read", {"path": "troth"}, True),
    ],
)
def test_only_troths_own_tools_are_left_out(tmp_path, name, arguments, kept):
    path = write(tmp_path / "log", claude_tool(name, arguments, "port 8443", "1"))
    assert (("tool", "port 8443") in said(path)) == kept


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"a {RECALL} b {RECALL}", "a  b "),
        ("a\n  <troth-memory>\ncut short", "a\n  "),
        ("What is <troth-memory> for? Use pnpm", "What is <troth-memory> for? Use pnpm"),
        ("A <troth-memory> tag\n<troth-memory>\ncut short", "A <troth-memory> tag\n"),
        ("<troth-memory-x>a</troth-memory-x>", "<troth-memory-x>a</troth-memory-x>"),
    ],
)
def test_injected_text_is_cut_but_a_mention_is_not(before, after):
    assert strip_injected(before) == after


def test_tags_that_never_close_start_no_search_to_the_end():
    class Watched(str):
        def find(self, *arguments):
            found = super().find(*arguments)
            assert found >= 0
            return found

    mentions = "See " + "".join(f"</t{n}> <t{n}> " for n in range(50))
    assert strip_blocks(Watched(f"{mentions}<t99>cut</t99>"), r"t\d+") == mentions


def test_recall_is_cut_from_every_role_and_citations_stay(tmp_path):
    cited = "<mem-citation>m1</mem-citation>"
    roles = ("user", "assistant", "tool")
    path = write(tmp_path / "log", [{"role": role, "content": RECALL + cited} for role in roles])
    assert said(path) == [(role, cited) for role in roles]


def test_a_long_tool_argument_is_cut_between_lines(tmp_path):
    path = write(
        tmp_path / "log", claude_tool("Write", {"content": "a whole line\n" * 999}, "", "1")
    )
    ((_, call),) = said(path)
    assert call.endswith("\na whole line …") and len(call) < 2100


def test_words_typed_mid_turn_and_after_a_slash_command_are_the_users(tmp_path):
    records = [
        queued("Use pnpm", commandMode="prompt"),
        claude("user", "<bash-input>ls</bash-input>"),
        claude("user", "<command-name>/model</command-name><command-args>big</command-args>"),
    ]
    path = write(tmp_path / "log", [claude("assistant", "Done"), *records])
    commands = [("tool", "shell\ncommand: ls"), ("tool", "/model"), ("user", "big")]
    assert said(path) == [REPLY, ASK, *commands]


@pytest.mark.parametrize(
    "records",
    [
        [claude("user", "Use pnpm", isSidechain=True, agentId="a1")],
        [
            codex(
                "session_meta", id="a1", source={"subagent": {}}, subagent_history_start_ordinal=2
            ),
            {**codex_done("UserMessage", "The parent's prompt"), "ordinal": 1},
            {**codex_done("UserMessage", "Use pnpm"), "ordinal": 2},
        ],
        [{"sessionId": "a1", "projectHash": "", "kind": "subagent"}, GEMINI_MESSAGES[0]],
        [{"type": "session", "id": "a1"}, pi("user", "Use pnpm", attribution="agent")],
    ],
)
def test_a_subagent_has_its_own_name_and_no_user(tmp_path, records):
    path = write(tmp_path / "log", records)
    assert said(path) == [("assistant", "Use pnpm")]
    assert session(path).name.endswith("a1")


def test_a_fork_names_its_parent(tmp_path):
    path = write(tmp_path / "log", [claude("user", "Hi", forkedFrom={"sessionId": "s0"})])
    assert session(path) == SessionInfo("s1", "claude-code", "/shop", "main", None, ("s0",))


def test_codex_keeps_a_real_repeat_and_a_citation(tmp_path):
    cited = "<oai-mem-citation>m1</oai-mem-citation>"
    ask = [codex_item("user", "Use pnpm"), codex_done("UserMessage", "Use pnpm")]
    reply = [codex_done("AgentMessage", "Done"), codex_item("assistant", "Done\n" + cited)]
    path = write(tmp_path / "log", [CODEX_HEADER, *ask, *ask, *reply])
    assert said(path) == [ASK, ASK, REPLY, ("assistant", cited)]


def test_codex_gives_the_tools_that_a_script_called_and_no_summary(tmp_path):
    def script(id, command):
        ran = {"type": "CommandExecution", "id": f"exec-{id}", "command": ["sh", "-c", command]}
        ran |= {"status": "failed", "aggregated_output": f"{command} says no"}
        return [
            codex("response_item", type="custom_tool_call", name="exec", call_id=id, input="go()"),
            codex("event_msg", type="item_completed", item=ran),
            codex("response_item", type="custom_tool_call_output", call_id=id, output="says no"),
        ]

    summary = {**codex_item("assistant", "So far"), "metadata": {"compaction_output": True}}
    records = [CODEX_HEADER, *script("a", "make"), *script("b", "troth search x"), summary]
    turns = [turn for batch in read(write(tmp_path / "log", records)) for turn in batch.turns]
    assert [(turn.kind, turn.text) for turn in turns if "go()" not in turn.text] == [
        ("call", "exec_command\ncmd: make"),
        ("failure", "make says no"),
    ]


@pytest.mark.parametrize("name", LOGS)
def test_a_bookmark_holds_no_text_and_no_password(tmp_path, name):
    (batch,) = read(write(tmp_path / "log", LOGS[name]))
    assert not any(word in batch.resume for word in ("pnpm", "Done", "hunter2"))


@pytest.mark.parametrize(
    ("remote", "kept"),
    [
        ("https://ana:hun/ter@2@example.com/shop.git", "https://example.com/shop.git"),
        ("ssh://ana:hunter@example.com/shop.git", "ssh://example.com/shop.git"),
        ("HTTPS://hunter@example.com/shop.git", "HTTPS://example.com/shop.git"),
        ("https://example.com/shop.git?private_token=hunter", "https://example.com/shop.git"),
        ("ana:hunter@example.com:shop.git", "example.com:shop.git"),
        ("git@example.com:shop.git", "git@example.com:shop.git"),
    ],
)
def test_a_remote_and_a_branch_keep_no_credential(tmp_path, remote, kept):
    git = {"repository_url": remote, "branch": "fix/ghp_" + "hunter" * 6}
    prompt = {"type": "user_message", "message": "Hello"}
    log = [
        {"type": "session_meta", "payload": {"id": "s1", "git": git}},
        {"type": "event_msg", "payload": prompt},
    ]
    (batch,) = read(write(tmp_path / "log", log))
    assert (batch.session.remote, batch.session.branch) == (kept, "fix/[redacted:github-token]")
    assert "hunter" not in batch.resume


def test_a_compressed_log_reads_like_the_plain_one(tmp_path):
    path = tmp_path / "log"
    path.write_bytes(zstd.compress(jsonl(LOGS["codex legacy"])))
    assert said(path) == EXCHANGE
    assert session(path).remote == "https://example.com/shop.git"
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(Invalid, match="zstd"):
        said(path)


def test_a_gemini_snapshot_repeats_nothing_of_a_long_history(tmp_path):
    messages = [
        {**gemini(str(n), "user", f"Step {n}"), "timestamp": f"{2000 + n}{AT[4:]}"}
        for n in range(700)
    ]
    path = write(tmp_path / "log", [*messages[:-1], {"$set": {"messages": messages}}])
    assert said(path) == [("user", f"Step {n}") for n in range(700)]


def test_gemini_finds_its_project_by_marker_or_by_hash(user_home):
    header = {"sessionId": "s1", "projectHash": hashlib.sha256(b"/shop").hexdigest()}
    path = write(user_home / ".gemini/tmp/p/chats/session-1.json", [])
    path.write_text(json.dumps({**header, "messages": GEMINI_MESSAGES}, indent=2))
    assert said(path) == EXCHANGE
    assert session(path) == SessionInfo("s1", "gemini")
    write(user_home / ".gemini/projects.json", [{"projects": {"/other": "o", "/shop": "shop"}}])
    assert session(path).cwd == "/shop"
    (path.parents[1] / ".project_root").write_text("/moved\n")
    assert session(path).cwd == "/moved"


def test_cursor_takes_a_project_only_when_one_folder_fits(user_home):
    project = user_home.resolve() / "x-y"
    project.mkdir()
    slug = "".join(c if c.isalnum() else "-" for c in str(project)).strip("-")
    path = write(
        user_home / ".cursor/projects" / slug / "agent-transcripts/c1.jsonl", LOGS["cursor"]
    )
    assert session(path) == SessionInfo("c1", "cursor", str(project))
    (user_home / "x/y").mkdir(parents=True)
    assert session(path).cwd is None


def test_cursor_finds_a_project_below_a_folder_named_in_another_script(user_home):
    project = user_home.resolve() / "项目/shop"
    project.mkdir(parents=True)
    slug = re.sub("[^A-Za-z0-9]+", "-", str(project)).strip("-")
    path = user_home / ".cursor/projects" / slug / "agent-transcripts/c1.jsonl"
    assert session(write(path, LOGS["cursor"])).cwd == str(project)
    (user_home / "shop").mkdir()  # Cursor would give this one the same name
    assert session(path).cwd is None


@pytest.mark.parametrize(("cwd", "expected"), [("/my shop", "/my shop"), ("/my", None)])
def test_windsurf_takes_a_folder_only_when_its_files_agree(tmp_path, cwd, expected):
    steps = [step("view_file", path="file:///my%20shop/a.txt"), step("run_command", cwd=cwd)]
    assert session(write(tmp_path / "log", LOGS["windsurf"] + steps)).cwd == expected


def test_agent_zero_reads_the_first_agents_history(tmp_path):
    def ai(tool, arguments):
        return {"ai": True, "content": json.dumps({"tool_name": tool, "tool_args": arguments})}

    ask = {"ai": False, "content": {"user_message": "Use pnpm"}}
    result = {"ai": False, "content": {"tool_name": "sh", "tool_result": "a.txt"}}
    history = {
        "bulks": [{"summary": "Earlier", "records": [{"messages": [ask]}]}],
        "topics": [{"messages": [ai("sh", LS), result, {"ai": False, "content": "A warning"}]}],
        "current": {"messages": [ai("response", {"text": "Done"})]},
    }
    agents = [{"number": n, "history": json.dumps(history)} for n in (0, 1)]
    path = write(tmp_path / "chat.json", [{"id": "s1", "agents": agents}])
    assert (said(path), session(path)) == (EXCHANGE, SessionInfo("s1", "agent-zero"))


REAL_PROMPTS = {
    "claude-code/real-git-ai.jsonl": 1,
    "claude-code/real-long.jsonl": 15,
    "claude-code/real-pomodoro.jsonl": 3,
    "codex/real-pomodoro.jsonl": 3,
    "cursor/real-simple.jsonl": 1,
    "gemini/real-pomodoro.json": 5,
    "pi/real-large-v1.jsonl": 88,
    "windsurf/real-simple.jsonl": 4,
}


@pytest.mark.parametrize("name", REAL_PROMPTS)
def test_a_real_session_has_just_its_humans_prompts(shared_data, name):
    prompts = [words for role, words in said(shared_data / "transcripts" / name) if role == "user"]
    assert len(prompts) == REAL_PROMPTS[name]
    assert not any(words.startswith(("<", "[Request", "Caveat")) for words in prompts)


def test_every_sample_is_read_the_same_in_pieces(shared_data, tmp_path):
    paths = list(find([shared_data / "transcripts"]))
    assert len(paths) >= 22
    for path in paths:
        data = path.read_bytes()
        cuts = range(0, len(data), len(data) // 20) if path.suffix == ".jsonl" else []
        whole = [turn for batch in read(path) for turn in batch.turns]
        assert whole and read_growing(tmp_path / path.name, data, cuts)[0] == whole, path
