"""The CPU time of hooks and commands, as whole processes, beside another version of Troth.

Each version has a home of its own with 100 memories and 1,000 turns, and they take turns.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.harness import REPOSITORY, print_table
from benchmarks.peers import datasets

_QUESTION = "When did Caroline go to the support group?"
_FILL = """import json, sys, troth
said = json.load(sys.stdin)
with troth.open() as memory:
    for text in said[:100]:
        memory.remember(text)
    for start in range(100, 1100, 50):
        memory.add_session(str(start), [troth.Turn("user", t) for t in said[start : start + 50]])
    memory.index()"""


class Version:
    def __init__(self, source: Path, user: Path, said: list[str]) -> None:
        self.project, self.numbers = user / "project", count()
        self.transcript = user / ".claude" / "projects" / "project" / "session.jsonl"
        self.transcript.parent.mkdir(parents=True)
        subprocess.run(["git", "init", "--quiet", self.project], check=True)
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(user),
            "HF_HOME": os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface"),
            "PYTHONPATH": str(source / "src"),
            "PYTHONPYCACHEPREFIX": str(user.parent / "bytecode"),
        }
        self.python("-c", _FILL, sent=said)

    def python(self, *arguments: str, sent: object = None) -> float:
        """Its milliseconds of CPU."""
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        where = {"env": self.variables, "cwd": self.project}
        subprocess.check_output(
            [sys.executable, *arguments], input=json.dumps(sent).encode(), **where
        )
        return 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)

    def command(self, *line: str) -> float:
        return self.python("-m", "troth", *line, "--json")

    def hook(self, name: str, **fields: str) -> float:
        event = {"hook_event_name": name, "session_id": f"s{next(self.numbers)}", **fields}
        sent = event | {"cwd": str(self.project)}
        return self.python("-m", "troth", "hook", "claude-code", sent=sent)

    def start_anew(self) -> float:
        """As after a change to the store, when the last opening and triggers cannot be reused."""
        shutil.rmtree(Path(self.variables["HOME"], ".troth", "sheets"), ignore_errors=True)
        return self.hook("SessionStart", source="startup")

    def capture(self, text: str) -> float:
        number = next(self.numbers)
        message = {"role": "user", "content": text.format(number)}
        record = {"type": "user", "uuid": f"u{number}", "sessionId": "s", "message": message}
        with self.transcript.open("a", encoding="utf-8") as file:
            print(json.dumps(record | {"cwd": str(self.project)}), file=file)
        return self.hook("Stop", transcript_path=str(self.transcript))


JOBS = {
    "Hook: start a session": lambda v: v.hook("SessionStart", source="startup"),
    "Hook: the same, after a change": Version.start_anew,
    "Hook: a first prompt": lambda v: v.hook("UserPromptSubmit", prompt=_QUESTION),
    "Hook: capture a question": lambda v: v.capture("Why does the test fail on line {}?"),
    "Hook: capture a rule": lambda v: v.capture("Never use npm, always use pnpm for app{}."),
    "`search`": lambda v: v.command("search", _QUESTION),
    "`session-search`": lambda v: v.command("session-search", _QUESTION),
    "`believes`": lambda v: v.command("believes", "--about", "ana", "--claim", "plan=gold"),
    "`inbox`": lambda v: v.command("inbox"),
    "`remember`": lambda v: v.command("remember", f"Caroline went {next(v.numbers)} times"),
}


def arguments(add) -> None:
    add("checkout", type=Path, help="of the other version")
    add("--rounds", type=int, default=7)


def main(options) -> None:
    said = [
        turn[1] for each in datasets.locomo(options.data)[:3] for s in each.sessions for turn in s
    ]
    sources = options.checkout.resolve(), REPOSITORY
    versions = [Version(each, options.scratch / str(n), said) for n, each in enumerate(sources)]
    rows = []
    for name, job in JOBS.items():
        times = [[job(version) for version in versions] for _ in range(1 + options.rounds)]
        other, this = map(median, zip(*times[1:], strict=True))
        rows.append([name, f"{other:.0f}", f"{this:.0f}", f"{this / other:.2f}"])
    print_table(["CPU, ms", "The other version", "This one", "Ratio"], rows)
