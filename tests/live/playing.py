"""A scripted model that speaks each agent's protocol, and keeps what it was sent."""

import json
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

# The answer to a request that no script is for, such as one for a title or a summary.
SUMMARY = "<state_snapshot>Here is where the work stands.</state_snapshot>"  # Gemini wants the tag


class Call(NamedTuple):
    name: str
    arguments: dict | str  # a text is for a tool that takes code
    namespace: str | None = None  # Codex's, for a group of tools


class Request(NamedTuple):
    body: dict
    prompt: str | None  # the one whose script answered it

    @property
    def tools(self):
        """Codex lists them among the messages for some models."""
        holders = (self.body, *self.body.get("input", ()))
        return [name for each in holders for name in _tool_names(each.get("tools") or ())]

    @property
    def text(self):
        """All that the model reads, apart from the tools' definitions."""
        return "\n".join(_strings({**self.body, "tools": None}, skipping=("parameters",)))


class Model(ThreadingHTTPServer):
    """`scripts` has the texts and calls that answer each prompt, since a subagent runs beside its
    parent. `asides` answer the other requests."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.scripts, self.asides = [], {}, []
        self.is_full = False  # whether its next answer to a prompt says that the context is
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def answer(self, body):
        messages = body.get("messages") or body.get("input") or body.get("contents") or []
        said = "\n".join(
            _strings(
                [
                    it
                    for it in messages
                    if it.get("role") == "user" or it.get("type") == "agent_message"
                ],
                _RESULTS,
            )
        )
        waiting = [prompt for prompt, steps in self.scripts.items() if steps and prompt in said]
        prompt = max(waiting, key=said.rfind) if waiting and Request(body, None).tools else None
        self.requests.append(Request(body, prompt))
        step = (self.scripts[prompt] if prompt else self.asides or [SUMMARY]).pop(0)
        tokens = 100
        if prompt and self.is_full:
            tokens, self.is_full = 198_000, False
        return step, tokens


_RESULTS = ("tool_use_id", "functionResponse")


def _strings(value, skipping=()):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, skipping)
    elif isinstance(value, dict) and not any(key in value for key in skipping):
        yield from _strings([*value.values()], skipping)


def _tool_names(tools):
    for tool in tools:
        if (inner := tool.get("functionDeclarations", tool.get("tools"))) is not None:
            yield from _tool_names(inner)
        else:
            yield tool.get("function", tool).get("name") or tool.get("type")


def _anthropic(step, id, tokens):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    usage = {"input_tokens": tokens, "output_tokens": 5}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted"}
    stop = "tool_use" if isinstance(step, Call) else "end_turn"
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(step, id, tokens):
    if isinstance(step, Call) and isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": f"call_{id}", "name": step.name}
        item["input"] = step.arguments
    elif isinstance(step, Call):
        item = {"type": "function_call", "call_id": f"call_{id}", **step._asdict()}
        item["arguments"] = json.dumps(step.arguments)
    else:
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
    usage = {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5}
    return [
        {"type": "response.created", "response": {"id": f"resp_{id}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}},
    ]


def _gemini(step, id, tokens):
    is_call = isinstance(step, Call)
    part = {"functionCall": {"name": step.name, "args": step.arguments}} if is_call else None
    content = {"role": "model", "parts": [part or {"text": step}]}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 5, "totalTokenCount": tokens + 5}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}]


def _chat(step, id, tokens):
    if isinstance(step, Call):
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{id}", "type": "function", "function": function}
        delta, reason = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    else:
        delta, reason = {"role": "assistant", "content": step}, "stop"
    chunk = {"id": id, "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 5, "total_tokens": tokens + 5}
    return [
        {**chunk, "choices": [{"index": 0, "delta": delta}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ]


_PROTOCOLS = {
    "/v1/messages": _anthropic,
    "/v1/responses": _responses,
    ":streamGenerateContent": _gemini,
    ":generateContent": _gemini,
    "/v1/chat/completions": _chat,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw, path = self.rfile.read(int(self.headers["Content-Length"])), self.path.split("?")[0]
        protocol = next((it for end, it in _PROTOCOLS.items() if path.endswith(end)), None)
        if protocol is None:
            self.send_error(404)
            return
        body = json.loads(raw)
        step, tokens = self.server.answer(body)
        events = protocol(step, os.urandom(6).hex(), tokens)
        if path.endswith(":generateContent"):
            kind, text = "application/json", json.dumps(events[0])
        else:
            kind, text = "text/event-stream", "".join(map(_server_sent, events))
        with suppress(OSError):  # the agent may have ended
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def _server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
