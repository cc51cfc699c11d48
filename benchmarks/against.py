"""The CPU time of hooks and commands, as whole processes, beside an earlier version of Troth.

Each version has a home of its own with 100 memories and 1,000 turns, and they take turns. With
--warm it is the time of library calls, on copies of a home that the earlier version filled.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks import warm_calls
from benchmarks.harness import REPOSITORY, Failed, print_table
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


def variables(source: Path, user: Path) -> dict[str, str]:
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(user),
        "TMPDIR": str(user),
        "HF_HOME": os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface"),
        "PYTHONPATH": str(source / "src"),
        "PYTHONPYCACHEPREFIX": str(user.parent / "bytecode"),
    }


class Version:
    def __init__(self, source: Path, user: Path, said: list[str]) -> None:
        self.project, self.numbers = user / "project", count()
        self.transcript = user / ".claude" / "projects" / "project" / "session.jsonl"
        self.transcript.parent.mkdir(parents=True)
        subprocess.run(["git", "init", "--quiet", self.project], check=True)
        self.variables = variables(source, user)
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
        used = self.python("-m", "troth", "hook", "claude-code", sent=sent)
        if (log := Path(self.variables["HOME"], ".troth", "hooks.log")).exists():
            raise Failed(f"A hook failed, which is quick and silent: {log.read_text()}")
        return used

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


def whole_processes(options, sources: list[Path], said: list[str]):
    versions = [Version(each, options.scratch / str(n), said) for n, each in enumerate(sources)]
    for name, job in JOBS.items():
        times = [[job(version) for version in versions] for _ in range(1 + options.rounds)]
        yield name, times[1:]


def warm(options, sources: list[Path], said: list[str]):
    command, new = [sys.executable, "-P", warm_calls.__file__], len(said) // 2
    if not (project := options.cache / "against-project").exists():
        subprocess.run(["git", "init", "--quiet", project], check=True)

    def fill(user: Path) -> None:
        where = {"env": variables(sources[0], user), "cwd": project}
        sent = json.dumps(said[:new]).encode()
        subprocess.run([*command, str(options.warm)], input=sent, check=True, **where)

    def ask(process: subprocess.Popen, name: str) -> float:
        print(name, file=process.stdin, flush=True)
        return float(process.stdout.readline())

    filled = options.cached(f"against-{sources[0].name}-{options.warm}", fill)
    with ExitStack() as stack:
        processes = []
        for number, source in enumerate(sources):
            user = shutil.copytree(filled, options.scratch / str(number))
            where = {"env": variables(source, user), "cwd": project, "text": True}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            processes.append(stack.enter_context(subprocess.Popen(command, **where, **pipes)))
            print(json.dumps(said[new:]), file=processes[-1].stdin)
        for name in options.calls:
            is_long = name in warm_calls.WHOLE_STORE and options.warm > 1000
            rounds = 3 if is_long else 1 + options.rounds
            times = [[ask(process, name) for process in processes] for _ in range(rounds)]
            yield name.replace("_", " ").strip(), times[-options.rounds :]


def arguments(add) -> None:
    add("checkout", type=Path, help="of the earlier version")
    add("--rounds", type=int, default=7)
    add("--warm", type=int, metavar="MEMORIES", help="time library calls, with so many memories")
    add("--calls", nargs="+", choices=warm_calls.NAMES, default=warm_calls.NAMES)


def main(options) -> None:
    chats = datasets.locomo(options.data)[: None if options.warm else 3]
    said = [turn[1] for each in chats for session in each.sessions for turn in session]
    measure, places = (warm, 2) if options.warm else (whole_processes, 0)
    rows = []
    for name, times in measure(options, [options.checkout.resolve(), REPOSITORY], said):
        other, this = map(median, zip(*times, strict=True))
        ratio = median(ours / theirs for theirs, ours in times)
        rows.append([name, f"{other:.{places}f}", f"{this:.{places}f}", f"{ratio:.2f}"])
    print_table(["CPU, ms", "The other version", "This one", "Ratio"], rows)
