"""Goes through real projects' sessions in order, and scores the lessons learned from failures.

Before a session is ingested, its commands are tried against the triggers of the lessons that wait
in the inbox. A lesson is real if most of the failures that it cites are labelled. A repeat is a
labelled failure whose topic had failed in two earlier sessions. It is matched only by a lesson
that cites that topic. A lesson is given once a session.
"""

import csv
import json
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import troth
from benchmarks.harness import Options
from troth.model import shell
from troth.model.memory import Proposal, Trigger
from troth.model.spelling import within
from troth.model.triggers import any_matches
from troth.ops.sessions.lessons import learn_lessons
from troth.runtime.caller import Caller
from troth.workflows.syncing import sync_sessions

_LABELS = Path(__file__).with_name("labels") / "lessons.tsv"
_COLUMNS = {
    "Real lessons": ("real", "lessons"),
    "Mistakes found": ("found", "topics"),
    "Repeats matched beforehand": ("warned", "repeats"),
    "Successes with a message": ("bothered", "successes"),
    "Successes turned back": ("turned back", "successes"),
}


class Run(NamedTuple):
    record: str  # of its result
    at: str  # of its call, to the second
    command: str
    folder: str | None
    top: str
    failed: bool


def runs_of(path: Path) -> list[Run]:
    calls, runs, top = {}, [], ""
    for record in map(json.loads, path.read_bytes().splitlines()):
        top = top or record.get("cwd", "")
        content = record.get("message", {}).get("content")
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_use" and block["name"] == "Bash":
                folder = within(record.get("cwd", top), top)
                calls[block["id"]] = record["timestamp"][:19], block["input"]["command"], folder
            elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
                at, command, folder = calls[block["tool_use_id"]]
                failed = bool(block.get("is_error"))
                runs.append(Run(record["uuid"], at, command, folder, top, failed))
    return runs


def labels_of(project: str) -> dict[str, str]:
    with open(_LABELS, encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["record"]: row["topic"] for row in rows if row["project"] == project}


def try_triggers(
    run: Run,
    triggers: dict[Trigger, set[str | None]],
    given: set[Trigger],
    *,
    repeated: str,
    is_success: bool,
) -> list[str]:
    """What one command adds to the score. `given` has those that matched earlier in its session.

    `triggers` has the topics that each one's lesson cites, and `repeated` the one that it repeats.
    """
    ran = shell.commands(run.command, run.folder, run.top)
    hit = {t for t in triggers if any_matches(t.commands, ran)}
    new = hit - given
    given |= hit
    counts = {
        "repeats": repeated,
        "warned": any(repeated in triggers[trigger] for trigger in hit),
        "successes": is_success,
        "bothered": is_success and new,
        "turned back": is_success and any(trigger.sure for trigger in new),
    }
    return [name for name, holds in counts.items() if holds]


def replay(folder: Path, home: Path, show: bool) -> Counter[str]:
    labels, score = labels_of(folder.name), Counter[str]()
    sessions = {path: runs for path in folder.glob("*.jsonl") if (runs := runs_of(path))}
    labelled = [run for each in sessions.values() for run in each if run.record in labels]
    topics = {run.at: labels[run.record] for run in labelled}
    failed_in: dict[str, set[Path]] = defaultdict(set)
    seen: set[str] = set()  # a resumed session repeats records
    lessons: list[Proposal] = []
    with troth.open(home) as memory:
        assert isinstance(memory.connection, Caller)
        workarea = memory.create_workarea("project").path
        for path in sorted(sessions, key=lambda each: (sessions[each][0].at, each)):
            triggers = {
                each.memory.trigger: set(cited_by(each, topics))
                for each in lessons
                if each.memory and each.memory.trigger
            }
            given: set[Trigger] = set()
            for run in (each for each in sessions[path] if each.record not in seen):
                seen.add(run.record)
                topic = labels.get(run.record, "")
                repeated = topic if len(failed_in[topic] - {path}) >= 2 else ""
                is_success = not (topic or run.failed)
                added = try_triggers(run, triggers, given, repeated=repeated, is_success=is_success)
                score.update(added)
                failed_in[topic].add(path)
                if show and added == ["repeats"]:
                    print(f"not matched, topic {topic}: {run.command[:100]!r}")
            sync_sessions(memory, [path], workarea=workarea)
            learn_lessons(memory.connection, [workarea])
            lessons = list(memory.inbox(limit=1000))
    return score + judged(lessons, topics, show)


def cited_by(lesson: Proposal, topics: dict[str, str]) -> list[str | None]:
    return [topics.get(each.said_at.isoformat()[:19]) for each in lesson.evidence]


def judged(lessons: list[Proposal], topics: dict[str, str], show: bool) -> Counter[str]:
    """`topics` are by the time of the call that failed."""
    real, found = 0, set()
    for lesson in lessons:
        cited = cited_by(lesson, topics)
        labelled = Counter(filter(None, cited))
        if is_real := 2 * labelled.total() > len(cited):
            real += 1
            found.add(labelled.most_common(1)[0][0])
        if show and lesson.memory:
            print("real" if is_real else "junk", len(cited), lesson.text)
            print("    ", lesson.memory.trigger)
    return Counter(
        lessons=len(lessons), real=real, found=len(found), topics=len({*topics.values()})
    )


def row(name: str, score: Counter[str]) -> str:
    cells = (f"{score[part]:,} of {score[whole]:,}" for part, whole in _COLUMNS.values())
    return f"| {name} | {' | '.join(cells)} |"


def arguments(add) -> None:
    add("--show", action="store_true", help="list the lessons and the misses")


def main(options: Options) -> None:
    rows, total = [], Counter[str]()
    for folder in options.project_folders():
        name = folder.name
        with TemporaryDirectory() as home:
            score = replay(folder, Path(home), options.show)
        rows.append(row(name, score))
        total.update(score)
    heading = f"| Project | {' | '.join(_COLUMNS)} |\n{'|---' * (len(_COLUMNS) + 1)}|"
    print(heading, *rows, row("Together", total), sep="\n")
