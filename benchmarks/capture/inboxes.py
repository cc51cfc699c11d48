"""Runs `troth ingest` on real projects' histories, and scores each inbox.

`--histories` holds a folder of Claude Code sessions for each project in labels/README.md.
A language model's settings reach `ingest` by `--keep-env`. A proposal is good if either labeller
marked one of its quotes, and a point is found if any proposal quotes it. Lessons from failed
commands quote no person and are not scored.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.capture.history import History, Span
from benchmarks.capture.scoring import HEADING, row, score
from benchmarks.harness import Options
from troth.workflows.settings import AGENT_INPUT_TOKENS


def replaying(answers: Path) -> dict[str, str]:
    """The settings that send what an agent would be asked to a folder of recorded answers."""
    answers.mkdir(exist_ok=True)
    command = [sys.executable, Path(__file__).with_name("replay.py"), answers.resolve()]
    return {
        "LLM_COMMAND": shlex.join(map(str, command)),
        "LLM_INPUT_TOKENS": str(AGENT_INPUT_TOKENS),
    }


def inbox_after_ingest(history: History, home: Path) -> list[dict[str, Any]]:
    # Inside an agent's shell Troth would act as that agent, and not as the person.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("CLAUDE", "CODEX"))}

    def troth(*arguments: str) -> Any:
        command = [sys.executable, "-m", "troth", *arguments, "--home", str(home), "--json"]
        done = subprocess.run(command, env=environment, cwd=home.parent, stdout=subprocess.PIPE)
        if done.returncode:
            sys.exit(f"troth {arguments[0]} failed: {done.stdout.decode()}")
        return json.loads(done.stdout)

    ingested = troth("ingest", str(history.folder), "--yes", "--workarea", _one_workarea(troth))
    if (read := ingested["extracted"])["calls"]:
        each = read["tokens"] // read["sessions"]
        print(f"{history.folder.name}: {read['calls']} calls, and {each} tokens a session")
    return [
        proposal
        for proposal in troth("inbox", "--limit", "100000")["results"]
        if proposal["memory"] and proposal["memory"]["kind"] != "lesson" and proposal["evidence"]
    ]


def _one_workarea(troth: Any) -> str:
    """The sessions ran in clones that are not on this machine, so nothing else would join them."""
    return str(troth("workareas", "create", "project")["path"])


def places(history: History, proposal: dict[str, Any]) -> list[list[Span]]:
    return [history.locate(each["quote"], each["said_at"]) for each in proposal["evidence"]]


def show(history: History, inbox: list[dict[str, Any]]) -> None:
    quoted = set()
    for proposal in inbox:
        labels = history.labels_on([span for each in places(history, proposal) for span in each])
        quoted.update(labels)
        verdict = "keep" if any(x.keep for x in labels) else "optional" if labels else "junk"
        print(f"{verdict:8} {len(proposal['evidence']):2} {proposal['text']}")
    for point in history.points:
        if not quoted.intersection(point.labels):
            record, start, end = point.labels[0].span
            print(f"missed {point.kind}: {history.records[record].text[start:end]!r}")


def arguments(add) -> None:
    add("--show", action="store_true", help="list the proposals and the misses")
    add("--homes", type=Path, help="keep each project's home in this folder")
    add("--answers", type=Path, help="replay a model's answers from this folder")


def main(options: Options) -> None:
    if options.answers:
        os.environ.update(replaying(options.answers))

    rows, total = [], Counter[str]()
    for folder in options.project_folders():
        name = folder.name
        history = History(folder)
        with TemporaryDirectory() as scratch:
            homes = (options.homes or Path(scratch)).resolve()
            homes.mkdir(exist_ok=True)
            inbox = inbox_after_ingest(history, homes / name)
        if options.show:
            show(history, inbox)
        result = score(history, [places(history, proposal) for proposal in inbox])
        rows.append(row(name, result))
        total.update(result)
    print(HEADING, *rows, row("Together", total), sep="\n")
