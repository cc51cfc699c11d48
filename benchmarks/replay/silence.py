"""What a tool hook with nothing to say costs, beside starting Python."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import troth
from benchmarks.harness import Options, print_table

_ROUNDS, _RULES = 40, 100


def cpu_milliseconds(command: list[str], sent: str, environment: dict[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input=sent.encode(), env=environment, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert (b"deny" in done.stdout) == ("job1" in sent), done
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def main(options: Options) -> None:
    hook = [str(Path(sys.executable).with_name("troth")), "hook", "claude-code"]
    with TemporaryDirectory() as scratch:
        environment = {"HOME": f"{scratch}/user", "PATH": os.environ["PATH"]}
        with troth.open(f"{scratch}/user/.troth", cwd=scratch) as memory:
            for n in range(_RULES // 2):
                memory.remember(f"Rule {n} for git", commands=[f"git job{n} -f"], enforce="deny")
                memory.remember(f"Rule {n} for files", paths=[f"app/part{n}/**"])

        def event(name: str, **given: str) -> str:
            sent = {"hook_event_name": name, "session_id": "s", "cwd": scratch}
            return json.dumps({**sent, "tool_input": given})

        cpu_milliseconds(hook, event("SessionStart"), environment)
        cases = {
            "Starting Python": ([sys.executable, "-c", "pass"], ""),
            "Before a command": (hook, event("PreToolUse", command="git status && make test")),
            "Before a file": (hook, event("PreToolUse", file_path=f"{scratch}/app/other/a.py")),
            "Denying a command": (hook, event("PreToolUse", command="git job1 -f")),
        }
        times: dict[str, list[float]] = {name: [] for name in cases}
        for _ in range(_ROUNDS):
            for name, (command, sent) in cases.items():
                times[name].append(cpu_milliseconds(command, sent, environment))
    print_table(["Process", "CPU, ms"], ([n, f"{median(t):.1f}"] for n, t in times.items()))
