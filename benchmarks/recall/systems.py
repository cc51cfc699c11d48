"""The systems compared. Each is given a folder of sessions, and answers a question with text."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import Stemmer

import troth
from troth.mcp import tools
from troth.search.text import STOP_WORDS

WORKAREA = "project"  # the sessions ran in clones that are not here, so nothing else joins them
_PASSAGE, _CONTEXT = 800, 200


class Troth:
    def __init__(self, sessions: Path, home: Path, mode: str = "semantic") -> None:
        is_new = not home.exists()
        with troth.open(home) as memory:
            if is_new:
                memory.create_workarea(WORKAREA)
            memory.sync_sessions(sessions, workarea=WORKAREA)
            memory.index()
        self._memory, self._mode = troth.open(home, workarea=WORKAREA), mode

    def answer(self, question: str) -> str:
        arguments = json.dumps({"query": question, "mode": self._mode}).encode()
        return tools.call(self._memory, "session_search", arguments)


class Bm25:
    """Passages of some texts, each indexed with the start of the prompt before it."""

    def __init__(self, texts: Iterable[tuple[str, str]]) -> None:
        self._stem = Stemmer.Stemmer("english").stemWords
        self._passages = [
            (passage, Counter(self._terms(f"{prompt[:_CONTEXT]} {passage}")))
            for text, prompt in texts
            for start in range(0, len(text), _PASSAGE)
            for passage in [text[start : start + _PASSAGE]]
        ]
        self._having = Counter(term for _, counts in self._passages for term in counts)
        self._mean = sum(counts.total() for _, counts in self._passages) / len(self._passages)

    def _terms(self, text: str) -> list[str]:
        return self._stem([w for w in re.findall(r"[^\W_]+", text.lower()) if w not in STOP_WORDS])

    def answer(self, question: str) -> str:
        return "\n".join(self.best(question))

    def best(self, question: str) -> list[str]:
        size, having = len(self._passages), self._having
        rarity = {t: math.log((size + 1) / (having[t] + 0.5)) for t in self._terms(question)}

        def score(counts: Counter[str]) -> float:
            damping = 1.2 * (0.25 + 0.75 * counts.total() / self._mean)
            return sum(r * counts[t] / (counts[t] + damping) for t, r in rarity.items())

        best = sorted(self._passages, key=lambda passage: -score(passage[1]))
        return [text for text, counts in best[:100] if score(counts)]


def scratch_user(sessions: Path, home: Path) -> dict[str, str]:
    """The environment of a user whose only files are these Claude Code sessions."""
    shutil.copytree(sessions, home / ".claude" / "projects" / "project", dirs_exist_ok=True)
    models = os.environ.get("HF_HOME") or os.path.expanduser("~/.cache/huggingface")
    return {"HOME": str(home), "PATH": os.defpath, "HF_HOME": models}


def offline(*command: str | Path) -> list[str]:
    """With no network: deja-vu otherwise looks for an embedding server on local ports."""
    return ["unshare", "--net", "--map-root-user", *map(str, command)]


def troth_command(*arguments: str) -> list[str]:
    return offline(Path(sys.executable).with_name("troth"), *arguments)


class Deja:
    """deja-vu's `recall` tool, which is what it gives an agent."""

    def __init__(self, sessions: Path, home: Path, binary: Path) -> None:
        self._binary, self._home = binary, home
        self._environment = scratch_user(sessions, home)
        self._run("index", "")

    def _run(self, command: str, given: str) -> str:
        return subprocess.run(
            offline(self._binary, command),
            input=given,
            env=self._environment,
            cwd=self._home,
            capture_output=True,
            text=True,
            check=True,
        ).stdout

    def answer(self, question: str) -> str:
        call = {"name": "recall", "arguments": {"query": question, "limit": 10}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        reply = json.loads(self._run("mcp", json.dumps(request) + "\n"))
        return "\n".join(part["text"] for part in reply["result"]["content"])
