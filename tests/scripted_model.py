"""An OpenAI-compatible endpoint that answers from a script: for faults and control flow only."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Http(NamedTuple):
    status: int
    body: str = "{}"
    headers: tuple = ()


class Request(NamedTuple):
    at: float
    path: str
    authorization: str
    raw: str

    @property
    def json(self):
        return json.loads(self.raw)

    @property
    def records(self):
        return [json.loads(line) for line in self.json["messages"][-1]["content"].split("\n")]

    @property
    def turns(self):
        return [record for record in self.records if "turn" in record and "earlier" not in record]

    @property
    def known(self):
        return {record["text"]: record for record in self.records if "id" in record}


def reading(*memories):
    recap = {"session": 0, "summary": "They set some rules.", "slug": "some-rules"}
    return {"memories": [*memories], "sessions": [recap]}


def completion(content, *, read=700, refusal=None, **choice):
    """A chat completion. `read` is the count of prompt tokens that it reports."""
    content = content if isinstance(content, str | None) else json.dumps(content)
    choice["message"] = {"content": content, "refusal": refusal}
    usage = {"prompt_tokens": read, "completion_tokens": 50}
    return Http(200, json.dumps({"choices": [choice], "usage": usage}))


def quoting(request):
    """Each user turn that starts with "We" is a memory, and there is nothing to tidy."""
    if not request.turns:
        return {"merges": []}
    said = (t for t in request.turns if t["role"] == "user" and t["text"].startswith("We "))
    return reading(*({"turn": t["turn"], "quote": t["text"], "text": t["text"]} for t in said))


class ScriptedModel(ThreadingHTTPServer):
    """Answers with each of `script` once, and then with `answer`. Any may be a function."""

    request_queue_size = 64

    def __init__(self, latency=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.script, self.answer, self.latency = [], [], quoting, latency

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"])).decode()
        request = Request(time.time(), self.path, self.headers["Authorization"], raw)
        self.server.requests.append(request)
        answer = self.server.script.pop(0) if self.server.script else self.server.answer
        answer = answer(request) if callable(answer) else answer
        if not isinstance(answer, Http):
            answer = completion(answer)
        time.sleep(self.server.latency)
        with suppress(OSError):  # the client may have given up
            self.send_response(answer.status)
            for header in (*answer.headers, ("Content-Length", len(answer.body.encode()))):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.body.encode())

    def log_message(self, *arguments):
        pass
