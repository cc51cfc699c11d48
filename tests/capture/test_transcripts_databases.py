"""What each host's database yields."""

import json

import apsw
from capture.transcript_samples import (
    ASK,
    AT,
    EXCHANGE,
    LOGS,
    LS,
    PI,
    REPLY,
    jsonl,
    pi,
    said,
    session,
    text,
    write,
)

from troth.capture.transcripts import SessionInfo, find, read
from troth.store.compression import zstd


def fill(path, **tables):
    db = apsw.Connection(str(path))
    db.pragma("journal_mode", "wal")
    for table, (columns, *rows) in tables.items():
        db.execute(f"CREATE TABLE {table} ({columns})")
        for row in rows:
            cells = [json.dumps(cell) if isinstance(cell, dict) else cell for cell in row]
            db.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", cells)
    return db


OPENCODE = [
    ({"role": "user"}, [text("Use pnpm"), {**text("Read a file"), "synthetic": True}]),
    ({"role": "assistant", "summary": True}, [text("The user likes npm")]),
    (
        {"role": "assistant"},
        [
            text("Hmm", "reasoning"),
            {
                "type": "tool",
                "tool": "sh",
                "state": {"status": "completed", "input": LS, "output": "a.txt"},
            },
        ],
    ),
    ({"role": "assistant"}, [text("Done"), {**text("And al"), "time": {"start": 1}}]),
]


def test_opencode_reads_the_same_from_its_files_and_both_schemas(tmp_path):
    header = {"id": "ses_1", "title": "", "directory": "/shop", "time": {}}
    write(tmp_path / "storage/session/project/ses_1.json", [header])
    messages, parts = [], []
    for n, (message, its_parts) in enumerate(OPENCODE):
        name = f"m{9 - n}"
        messages.append((name, "ses_1", {**message, "id": name, "time": {"created": n + 1}}))
        write(tmp_path / f"storage/message/ses_1/{name}.json", [messages[-1][2]])
        for number, part in enumerate(its_parts):
            parts.append((number, name, part))
            write(tmp_path / f"storage/part/{name}/{number}.json", [part])
    sessions = ["id, parent_id, directory", ("ses_1", None, "/shop")]
    fill(
        tmp_path / "opencode.db",
        session=sessions,
        message=["id, session_id, data", *messages],
        part=["id, message_id, data", *parts],
    ).close()
    state = {"status": "completed", "input": LS, "content": [text("a.txt")]}
    rows = [
        ("user", {"text": "Use pnpm"}),
        ("synthetic", {"text": "Read a file"}),
        ("assistant", {"content": [{"type": "tool", "name": "sh", "state": state}]}),
        ("assistant", {"content": [text("Done")]}),
    ]
    fill(
        tmp_path / "opencode-2.db",
        session_v2=sessions,
        session_message=[
            "session_id, seq, type, data",
            *(("ses_1", n, *r) for n, r in enumerate(rows)),
        ],
    ).close()
    found = [(said(path), session(path)) for path in find([tmp_path])]
    assert found == [(EXCHANGE, SessionInfo("ses_1", "opencode", "/shop"))] * 3


def test_cursors_database_is_read_in_conversation_order(tmp_path, user_home):
    bubbles = {
        "z": {"type": 1, "text": "Use pnpm", "createdAt": AT},
        "y": {
            "type": 2,
            "toolFormerData": {"name": "sh", "rawArgs": json.dumps(LS), "result": "a.txt"},
        },
        "x": {"type": 2, "text": "Done"},
    }
    chat = {
        "fullConversationHeadersOnly": [{"bubbleId": name} for name in bubbles],
        "workspaceIdentifier": {"uri": {"fsPath": "/shop"}},
    }
    rows = [(f"bubbleId:c1:{name}", bubble) for name, bubble in bubbles.items()]
    rows += [("composerData:c1", chat), ("composerData:draft", None), ("composerData:c2", chat)]
    rows += [("bubbleId:c2:z", bubbles["z"])]
    path = tmp_path / "state.vscdb"
    fill(path, cursorDiskKV=["key UNIQUE, value", *rows]).close()
    assert said(path) == [*EXCHANGE, ASK]
    write(user_home / ".cursor/projects/p/agent-transcripts/c2/c2.jsonl", LOGS["cursor"])
    assert (said(path), session(path)) == (EXCHANGE, SessionInfo("c1", "cursor", "/shop"))


def test_a_live_database_yields_only_the_sessions_that_changed(tmp_path):
    rows = [("s1", n, record, None) for n, record in enumerate(PI)]
    rows += [("s2", 0, None, zstd.compress(jsonl([pi("user", "Hi")]))), ("s2", 1, None, b"bad")]
    path = tmp_path / "openclaw-agent.sqlite"
    db = fill(
        path,
        transcript_events=["session_id, seq, event_json, event_zstd", *rows],
        auth=["data", (pi("user", "A credential"),)],
    )
    before = path.read_bytes()
    first, second = read(path)
    assert said(path) == [*EXCHANGE, ("user", "Hi")]
    assert first.session == SessionInfo("s1", "openclaw", "/shop")
    assert [problem.line for problem in second.problems] == [2]
    assert said(path, second.resume) == []
    db.execute("INSERT INTO transcript_events VALUES ('s2', 2, ?, NULL)", [json.dumps(PI[-1])])
    assert said(path, second.resume) == [("user", "Hi"), REPLY]
    assert path.read_bytes() == before
    db.close()


def test_one_session_can_be_read_with_its_subagents_and_the_rest_later(tmp_path):
    names = [("ses_1", None, "/shop"), ("ses_2", "ses_1", "/shop"), ("ses_3", None, "/diary")]
    fill(
        path := tmp_path / "opencode.db",
        session=["id, parent_id, directory", *names],
        session_message=[
            "session_id, seq, type, data",
            *((name, 0, "user", {"text": "Use pnpm"}) for name, *_ in names),
        ],
    ).close()
    first = list(read(path, only="ses_1"))
    assert [batch.session.name for batch in first] == ["ses_1", "ses_2"]
    assert [batch.session.name for batch in read(path, first[-1].resume)] == ["ses_3"]
