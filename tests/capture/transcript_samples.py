"""One short exchange, as each host would write it."""

import json

from troth.capture.transcripts import read

AT = "2026-03-04T09:30:00Z"
RECALL = '<troth-memory project="shop">\nStaging uses port 8443\n</troth-memory>'


def text(words, kind="text"):
    return {"type": kind, "text": words}


def claude(kind, content, **more):
    message = {"role": kind, "content": content}
    envelope = {"sessionId": "s1", "cwd": "/shop", "gitBranch": "main", "timestamp": AT}
    return {"type": kind, "message": message, **envelope, **more}


def claude_tool(name, arguments, output, call_id):
    return [
        claude(
            "assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}]
        ),
        claude("user", [{"type": "tool_result", "tool_use_id": call_id, "content": output}]),
    ]


def queued(prompt, **more):
    attachment = {"type": "queued_command", "prompt": prompt, **more}
    return {"type": "attachment", "attachment": attachment}


def codex(record_type, **payload):
    return {"timestamp": AT, "type": record_type, "payload": payload}


def codex_item(role, *texts):
    content = [text(words, "input_text") for words in texts]
    return codex("response_item", type="message", role=role, content=content)


def codex_done(kind, words):
    return codex("event_msg", type="item_completed", item={"type": kind, "content": [text(words)]})


def pi(role, content, **more):
    return {
        "type": "message",
        "timestamp": AT,
        "message": {"role": role, "content": content, **more},
    }


def gemini(name, kind, content, **more):
    return {"id": name, "timestamp": AT, "type": kind, "content": content, **more}


def step(kind, **fields):
    return {"type": kind, "status": "done", kind: fields}


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(records))
    return path


def said(path, resume=None):
    return [(turn.role, turn.text) for batch in read(path, resume) for turn in batch.turns]


def session(path):
    return list(read(path))[-1].session


ASK, REPLY = ("user", "Use pnpm"), ("assistant", "Done")
CALL, RESULT = ("tool", "sh\ncommand: ls"), ("tool", "a.txt")
EXCHANGE = [ASK, CALL, RESULT, REPLY]
LS = {"command": "ls"}
CODEX_HEADER = codex(
    "session_meta",
    id="s1",
    cwd="/shop",
    git={"branch": "main", "repository_url": "https://ana:hunter2@example.com/shop.git"},
)
CODEX_TOOLS = [
    codex("response_item", type="function_call", name="sh", arguments=json.dumps(LS), call_id="1"),
    codex("response_item", type="function_call", name="why", namespace="mcp__troth__", call_id="2"),
    codex("response_item", type="function_call_output", call_id="2", output="port 8443"),
    codex(
        "response_item",
        type="function_call_output",
        call_id="1",
        output=json.dumps({"output": "a.txt", "metadata": {}}),
    ),
]
GEMINI_CALL = {"id": "c1", "name": "sh", "args": LS}
GEMINI_RESULT = [{"functionResponse": {"response": {"output": "a.txt"}}}]
GEMINI_MESSAGES = [
    gemini("1", "user", [{"text": "Use pnpm"}, {"text": "<hook_context>x</hook_context>"}]),
    gemini("2", "gemini", "", toolCalls=[{**GEMINI_CALL, "result": GEMINI_RESULT}]),
    gemini("3", "user", GEMINI_RESULT),
    gemini("4", "gemini", [{"text": "Hmm", "thought": True}, {"text": "Done"}]),
]
PI = [
    {"type": "session", "id": "s1", "cwd": "/shop"},
    pi("user", [text('<skill name="x">\nNever test\n</skill>\n\nUse pnpm')]),
    pi("user", "From another session", provenance={"kind": "inter_session"}),
    pi("user", "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>x<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"),
    {"type": "custom_message", "content": "Injected"},
    pi("assistant", [{"type": "toolCall", "id": "1", "name": "sh", "arguments": LS}]),
    pi("toolResult", [text("a.txt")], toolCallId="1", toolName="sh"),
    pi("toolResult", [text("port 8443")], toolCallId="2", toolName="memory_search"),
    pi("bashExecution", None, command="troth search port", output="port 8443"),
    {"type": "compaction", "summary": "The user likes npm"},
    pi("assistant", [{"type": "thinking", "thinking": "Hmm"}, text("Done")]),
]
# Each holds the same exchange, among all that its host writes around one.
LOGS = {
    "claude-code": [
        {"type": "file-history-snapshot", "snapshot": {}},
        claude("user", "Caveat", isMeta=True),
        claude("user", "<command-name>/clear</command-name><command-args></command-args>"),
        claude("user", "<local-command-stdout>ok</local-command-stdout>"),
        claude("user", "The user likes npm", isCompactSummary=True),
        claude("user", "Build finished", origin={"kind": "task-notification"}),
        {"type": "queue-operation", "content": "Use pnpm"},
        claude("user", [text("<system-reminder>x</system-reminder>"), text(f"Use pnpm\n{RECALL}")]),
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": "x"}},
        queued("Build finished", commandMode="task-notification"),
        claude("assistant", [{"type": "thinking", "thinking": "Hmm"}], cwd="/elsewhere"),
        *claude_tool("sh", LS, [text("a.txt\n<system-reminder>x</system-reminder>")], "1"),
        *claude_tool("mcp__troth__believes", {}, "port 8443", "2"),
        claude("user", "<bash-input>troth search port</bash-input>"),
        claude("user", "<bash-stdout>port 8443</bash-stdout><bash-stderr></bash-stderr>"),
        claude("user", [text("[Request interrupted by user]")]),
        claude("assistant", [text("Overloaded")], isApiErrorMessage=True),
        claude("assistant", [text("Done")]),
    ],
    "codex 2025": [
        {"id": "s1", "timestamp": AT, "instructions": None},
        {"record_type": "state"},
        codex_item("user", "<environment_context><cwd>/shop</cwd></environment_context>")[
            "payload"
        ],
        codex_item("user", "Use pnpm")["payload"],
        *(record["payload"] for record in CODEX_TOOLS),
        codex_item("assistant", "Done")["payload"],
    ],
    "codex legacy": [
        CODEX_HEADER,
        codex_item("developer", "Be brief"),
        codex_item("user", "# AGENTS.md instructions\nNever test", "<new_thing>x</new_thing>"),
        codex_item("user", "Open tabs: a.txt\n## My request for Codex:\nUse pnpm"),
        codex("event_msg", type="user_message", message="## My request for Codex:\nUse pnpm\n"),
        *CODEX_TOOLS,
        codex_item("user", "Context with no marker"),
        codex("event_msg", type="agent_message", message="Done"),
        codex_item("assistant", "Done"),
        codex("compacted", replacement_history=[codex_item("user", "Use pnpm")["payload"]]),
    ],
    "codex paginated": [
        CODEX_HEADER,
        codex_done("UserMessage", "Use pnpm"),
        codex_item("user", "Use pnpm"),
        *CODEX_TOOLS,
        codex_item("assistant", "Done"),
        codex_done("AgentMessage", "Done"),
    ],
    "pi": PI,
    "omp": [{"type": "title", "title": "", "pad": " "}, *PI],
    "gemini": [
        {"sessionId": "s1", "projectHash": "abc", "kind": "main"},
        gemini("0", "user", [{"text": "<session_context>x</session_context>"}]),
        GEMINI_MESSAGES[0],
        gemini("2", "gemini", ""),
        gemini("2", "gemini", "", toolCalls=[GEMINI_CALL]),
        *GEMINI_MESSAGES[1:],
        {**GEMINI_MESSAGES[3], "tokens": {"total": 9}},
        {"$set": {"messages": GEMINI_MESSAGES}},
        {"$set": {"messages": [gemini("5", "user", "<state_snapshot>x</state_snapshot>")]}},
        gemini("6", "info", "Request cancelled."),
    ],
    "cursor": [
        {
            "role": "user",
            "message": {"content": [text("Files\n<user_query>Use pnpm</user_query>")]},
        },
        *(
            {"role": r["type"], "message": r["message"]}
            for r in claude_tool("sh", LS, "a.txt", "1")
        ),
        {"role": "assistant", "message": {"content": [text("Done\n\n[REDACTED]")]}},
        {"type": "turn_ended"},
    ],
    "windsurf": [
        step("user_input", user_response="Use pnpm"),
        step("sh", command="ls", output="a.txt"),
        step("run_command", command="troth search port", output="port 8443"),
        step("planner_response", response="Done"),
    ],
    "generic": [
        {"role": "system", "content": "Be brief"},
        {"role": "Human", "content": [text("Use pnpm"), {"type": "image"}], "cwd": "/shop"},
        {"role": "ai", "tool_calls": [{"function": {"name": "sh", "arguments": json.dumps(LS)}}]},
        {"role": "tool", "content": "a.txt"},
        {"role": "ASSISTANT", "content": "Done"},
    ],
}
