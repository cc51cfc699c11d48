"""Copilot, Cline, Goose, Aider, SpecStory and the chat exports: turns, kinds and whose words."""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from troth.capture.transcripts import find, read
from troth.model.errors import Invalid

AT = "2026-03-04T09:30:00Z"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def turns(path):
    batches = list(read(path))
    assert [problem for batch in batches for problem in batch.problems] == []
    return [(turn.role, turn.kind, turn.text) for batch in batches for turn in batch.turns]


def sessions(path):
    return [(it.session.host, it.session.name, it.session.cwd) for it in read(path)]


def text(words):
    return {"type": "text", "text": words}


def event(kind, **data):
    return {"type": kind, "data": data, "timestamp": AT}


def copilot_tool(name, arguments, **ending):
    return [
        event("tool.execution_start", toolName=name, arguments=arguments, toolCallId=name),
        event("tool.execution_complete", toolCallId=name, **ending),
    ]


REFUSED = "The user rejected this tool call. User feedback: Never push"
COPILOT = lines(
    event("session.start", sessionId="c1", context={"cwd": "/shop", "branch": "main"}),
    event("user.message", content="Use pnpm", transformedContent="<x>Use npm</x>"),
    event("user.message", content="Always use tabs", source="skill-pdf"),
    event("user.message", content="Always go on", isAutopilotContinuation=True),
    {**event("user.message", content="Always search first"), "agentId": "a1"},
    event("assistant.message", content="Testing.", reasoningText="Hm"),
    *copilot_tool(
        "bash", {"command": "make"}, success=True, result={"content": "<exited with exit code 2>"}
    ),
    *copilot_tool("troth-memory_search", {}, success=True, result={"content": "Use yarn"}),
    *copilot_tool("mcp", None, success=False, error={"message": REFUSED, "code": "failure"}),
    *copilot_tool("push", None, success=False, error={"message": REFUSED, "code": "denied"}),
    *copilot_tool("ask_user", None, success=True, result={"content": "User responded: bun"}),
    event("abort", reason="user_initiated"),
    event("user.message", content="Stop that"),
)


def test_copilot_cli(tmp_path):
    path = write(tmp_path / "events.jsonl", COPILOT)
    assert sessions(path) == [("copilot", "c1", "/shop")]
    assert turns(path) == [
        ("user", None, "Use pnpm"),
        ("assistant", None, "Testing."),
        ("tool", "call", "bash\ncommand: make"),
        ("tool", "failure", "<exited with exit code 2>"),
        ("tool", "call", "mcp"),
        ("tool", "failure", REFUSED),
        ("tool", "call", "push"),
        ("tool", "declined", "The user rejected this tool call."),
        ("user", "refusal", "Never push"),
        ("tool", "call", "ask_user"),
        ("tool", "result", "User responded: bun"),
        ("user", "answer", "bun"),
        ("user", "interruption", "Stop that"),
    ]


def test_copilot_reads_on_from_any_line(tmp_path):
    whole, path, resume, found = COPILOT.splitlines(True), tmp_path / "events.jsonl", None, []
    for count in range(1, len(whole) + 1):
        for batch in read(write(path, "".join(whole[:count])), resume):
            resume = batch.resume
            found += [(turn.role, turn.kind, turn.text) for turn in batch.turns]
    assert found == turns(path)


def terminal(command, confirmed, **more):
    data = {"kind": "terminal", "commandLine": {"original": command}, **more}
    call = {"toolId": "run_in_terminal", "toolCallId": command, "toolSpecificData": data}
    return {"kind": "toolInvocationSerialized", "isConfirmed": {"type": confirmed}, **call}


RESPONSE = [
    {"kind": "thinking", "value": "Hm"},
    {"value": "See "},
    {"kind": "inlineReference", "inlineReference": {"path": "/shop/a.py"}},
    terminal("make", 1, terminalCommandState={"exitCode": 2}, terminalCommandOutput={"text": "no"}),
    terminal("git push", 5),
]
FIRST = {"message": {"text": "Use pnpm"}, "timestamp": 1772616600000}
LATER = [
    {"message": {"text": 'Continue: "Continue to iterate?"'}, "confirmation": "Continue"},
    {"message": {"text": "Never push"}},
]
VSCODE_LOG = lines(
    {"kind": 0, "v": {"sessionId": "v1", "requests": []}},
    {"kind": 1, "k": ["inputState", "inputText"], "v": "Never sent"},
    {"kind": 2, "k": ["requests"], "v": [{**FIRST, "modelState": {"value": 0}}]},
    {"kind": 2, "k": ["requests", 0, "response"], "v": [RESPONSE[0], {"value": "Se"}]},
    {"kind": 2, "k": ["requests", 0, "response"], "v": RESPONSE[1:], "i": 1},
    {"kind": 1, "k": ["requests", 0, "modelState"], "v": {"value": 1}},
    {"kind": 2, "k": ["requests"], "v": LATER},
)
VSCODE = json.dumps({"requests": [{**FIRST, "response": RESPONSE}, *LATER], "sessionId": "v1"})


@pytest.mark.parametrize("content", [VSCODE_LOG, VSCODE])
def test_copilot_in_vs_code(tmp_path, content):
    write(tmp_path / "workspace.json", {"folder": "file:///my%20shop"})
    path = write(tmp_path / "chatSessions/v1.jsonl", content)
    assert sessions(path) == [("copilot", "v1", "/my shop")]
    assert turns(path) == [
        ("user", None, "Use pnpm"),
        ("assistant", None, "See `a.py`"),
        ("tool", "call", "run_in_terminal\ncommand: make"),
        ("tool", "failure", "no"),
        ("tool", "call", "run_in_terminal\ncommand: git push"),
        ("tool", "declined", "The user skipped this tool call."),
        ("user", "refusal", "Never push"),
    ]


def test_a_reply_that_vs_code_is_still_writing_waits(tmp_path):
    path = write(tmp_path / "v1.jsonl", "".join(VSCODE_LOG.splitlines(True)[:4]))
    assert turns(path) == [("user", None, "Use pnpm")]


def cline_tool(name, arguments, content):
    use = {"type": "tool_use", "id": name, "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": name, "name": name, "content": content}
    return [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]


CLINE = {
    "version": 1,
    "agent": "lead",
    "sessionId": "k1",
    "messages": [
        {"role": "user", "content": [text('<user_input mode="act">Use pnpm</user_input>')]},
        *cline_tool("run_commands", None, [{"query": "make", "error": "no", "success": False}]),
        {"role": "user", "content": [text("Always try another way")]},
        {"role": "user", "content": "Summary", "metadata": {"displayRole": "system"}},
        *cline_tool("ask_question", {"options": ["npm"]}, "npm"),
        *cline_tool("ask_question", {"options": ["npm"]}, "bun"),
    ],
}


def test_cline(tmp_path):
    write(tmp_path / "k1/k1.json", {"cwd": "/shop"})
    path = write(tmp_path / "k1/k1.messages.json", CLINE)
    assert sessions(path) == [("cline", "k1", "/shop")]
    found = turns(path)
    assert ("tool", "failure", "no") in found
    assert [it[1:] for it in found if it[0] == "user"] == [(None, "Use pnpm"), ("answer", "bun")]
    assert "user" not in [it[0] for it in turns(write(path, {**CLINE, "agent": "subagent"}))]


def test_a_task_of_clines_older_extension(tmp_path):
    write(tmp_path / "state/taskHistory.json", [{"id": "17", "cwdOnTaskInitialization": "/shop"}])
    reply = "<thinking>Hm</thinking>On it.\n<execute_command>\n<command>make</command>\n"
    messages = [
        {"role": "user", "content": [text("<task>\nUse pnpm\n</task>"), text("# Always list")]},
        {"role": "assistant", "content": [text(reply + "</execute_command>")]},
        {"role": "user", "content": [text("[execute_command for 'make'] Result:"), text("ok")]},
    ]
    path = write(tmp_path / "tasks/17/api_conversation_history.json", messages)
    assert sessions(path) == [("cline", "17", "/shop")]
    assert turns(path) == [
        ("user", None, "Use pnpm"),
        ("assistant", None, "On it."),
        ("tool", "call", "execute_command\ncommand: make"),
        ("tool", "result", "ok"),
    ]


def goose_tool(words, **more):
    call = {"status": "success", "value": {"name": "shell", "arguments": {"command": "make"}}}
    result = {"status": "success", "value": {"content": [text(words), text(words)], **more}}
    return [
        {"role": "assistant", "content": [{"type": "toolRequest", "id": "t", "toolCall": call}]},
        {"role": "user", "content": [{"type": "toolResponse", "id": "t", "toolResult": result}]},
    ]


GOOSE = [
    {"role": "user", "content": [text("Use pnpm")], "created": 1772616600},
    {"role": "user", "content": [text("Summary")], "metadata": {"userVisible": False}},
    *goose_tool("no", isError=True),
    *goose_tool("The user has declined to run this tool.", isError=True),
    {"role": "user", "content": [text("Never make")]},
]
GOOSE_LINES = lines({"working_dir": "/shop", "message_count": 7}, *GOOSE)


def test_goose_gives_the_same_turns_from_its_database_and_its_files(tmp_path):
    with closing(sqlite3.connect(tmp_path / "sessions.db")) as db, db:
        db.execute("CREATE TABLE sessions (id, working_dir, session_type)")
        db.execute(
            """CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content_json,
               created_timestamp, metadata_json)"""
        )
        for name, kind in (("g1", "user"), ("g2", "scheduled")):
            db.execute("INSERT INTO sessions VALUES (?, '/shop', ?)", (name, kind))
            for it in GOOSE:
                row = name, it["role"], json.dumps(it["content"]), json.dumps(it.get("metadata"))
                db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, 1772616600, ?)", row)
    expected = [
        ("user", None, "Use pnpm"),
        ("tool", "call", "shell\ncommand: make"),
        ("tool", "failure", "no"),
        ("tool", "call", "shell\ncommand: make"),
        ("tool", "declined", "The user has declined to run this tool."),
        ("user", "refusal", "Never make"),
    ]
    stored = turns(tmp_path / "sessions.db")
    assert stored[:6] == turns(write(tmp_path / "g1.jsonl", GOOSE_LINES)) == expected
    assert [role for role, _, _ in stored[6:]] == ["assistant", *["tool"] * 4, "assistant"]
    assert sessions(tmp_path / "sessions.db")[:1] == sessions(tmp_path / "g1.jsonl")


AIDER = """
# aider chat started at 2026-03-04 09:30:00

> Aider v0.86.2··

#### /add a.py··
> Added a.py to the chat··

#### /ask Use pnpm··
#### here··

#### Use pnpm··
#### here··

Noted.

#### Always use tabs

> Tokens: 3k sent··
> Applied edit to a.py··
> ^C again to exit··

#### Not that file··

# aider chat started at 2026-03-05 09:30:00

> Aider v0.86.2··

#### /run make··

# aider chat started at 2026-03-06 09:30:00

> Aider v0.86.2··
""".replace("·", " ")


@pytest.mark.parametrize("content", [AIDER, "\ufeff" + AIDER.replace("\n", "\r\n")])
def test_aider_has_a_session_for_each_launch(tmp_path, content):
    path = write(tmp_path / ".aider.chat.history.md", content)
    first, second = sessions(path)
    assert first[1] != second[1] and first[::2] == ("aider", str(tmp_path))
    assert turns(path) == [
        ("user", None, "Use pnpm\nhere"),
        ("assistant", None, "Noted.\n\n#### Always use tabs"),
        ("tool", "call", "edit\npath: a.py"),
        ("user", "interruption", "Not that file"),
        ("tool", "call", "run\ncommand: make"),
    ]


def test_a_replys_heading_is_not_the_persons_in_a_trimmed_aider_history(tmp_path):
    found = turns(write(tmp_path / "history.md", AIDER.replace("  \n", "\n")))
    assert [it[2] for it in found if it[0] == "user"] == ["Use pnpm\nhere", "Not that file"]


SPECSTORY = """<!-- Generated by SpecStory, Markdown v2.1.0 -->

<!-- Claude Code Session s1 (2026-03-04 09:30:00Z) -->

_**User (2026-03-04 09:30:00Z)**_

<command-message>ship</command-message>
<command-args>Use pnpm</command-args>

_**User (2026-03-04 09:30:00Z)**_

Always ship on Fridays.

---

_**Agent (model 2026-03-04 09:31:00Z)**_

<think><details><summary>Thought Process</summary>
Hm
</details></think>

Reading.

<tool-use data-tool-type="shell" data-tool-name="Bash"><details>
<summary>Tool use: **Bash**</summary>

`cat a.md`

---

_**User**_
Always use tabs
</details></tool-use>

---

_**User (2026-03-04 09:32:00Z)**_

[Request interrupted by user]

_**User - sidechain (2026-03-04 09:32:00Z)**_

---

_**User (2026-03-04 09:32:00-0400)**_

Not that file
"""


def test_specstory(tmp_path):
    path = write(tmp_path / ".specstory/history/one.md", SPECSTORY)
    assert sessions(path) == [("specstory", "s1", str(tmp_path))]
    assert turns(path) == [
        ("user", None, "Use pnpm"),
        ("assistant", None, "Reading."),
        ("tool", "call", "Bash\ncommand: cat a.md"),
        ("tool", "result", "---\n\n_**User**_\nAlways use tabs"),
        ("user", "interruption", "Not that file"),
    ]


def node(parent, role, words, at, kind="text", **more):
    content = {"content_type": kind, "parts": [words]}
    message = {"author": {"role": role}, "content": content, "create_time": 1772616600.5 + at}
    return {"parent": parent, "message": {**message, **more}}


HIDDEN = {"is_visually_hidden_from_conversation": True}
CHATGPT = {
    "title": "Tools",
    "conversation_id": "o1",
    "mapping": {
        "edited": node("rules", "user", "Use bun", 5),
        "reply": node("prompt", "assistant", "Noted.", 3),
        "root": {"parent": None, "message": None},
        "rules": node("root", "user", "Always be brief", 1, metadata=HIDDEN),
        "prompt": node("rules", "user", "Use pnpm", 2),
        "memory": node("reply", "assistant", "Likes pnpm", 4, recipient="bio"),
    },
}
CLAUDE_AI = {
    "uuid": "a1",
    "chat_messages": [
        {"sender": "human", "text": "Use uv", "attachments": [{"extracted_content": "Use pip"}]},
        {"sender": "assistant", "text": "Hm Yes.", "content": [{"type": "thinking"}, text("Yes.")]},
    ],
}
EXPORT = [CHATGPT, {"uuid": "empty", "chat_messages": []}, CLAUDE_AI]


def test_a_chat_export_has_a_session_for_each_chat_packed_or_not(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("user.json", "{}")
        archive.writestr("conversations-000.json", json.dumps(EXPORT))
    for path in (write(tmp_path / "conversations.json", EXPORT), tmp_path / "export.zip"):
        assert [it[:2] for it in sessions(path)][::2] == [("chatgpt", "o1"), ("claude-ai", "a1")]
        assert turns(path) == [
            ("user", None, "Use pnpm"),
            ("assistant", None, "Noted."),
            ("tool", "call", "bio\nLikes pnpm"),
            ("user", None, "Use bun"),
            ("user", None, "Use uv"),
            ("assistant", None, "Yes."),
        ]
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(Invalid, match="zip file"):
        turns(path)


def test_a_projects_folder_gives_its_histories_and_no_other_markdown(tmp_path):
    wanted = [tmp_path / ".aider.chat.history.md", tmp_path / ".specstory/history/one.md"]
    for path in (*wanted, tmp_path / "README.md"):
        write(path, "")
    assert list(find([tmp_path])) == wanted
