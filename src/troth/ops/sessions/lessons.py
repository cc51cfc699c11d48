"""Proposes a lesson when a failure recurs, and keeps its count and its trigger up to date.

A lesson is known again by the failures that it cites, so new wording never makes a twin. One that
came from another machine cites none yet, and is known by its trigger.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from troth.capture.phrases import GAP
from troth.core.deciding import withdraw
from troth.core.evidence import Quote, add_evidence, uncited
from troth.core.proposing import Draft, ErasedBefore, Likeness, hold
from troth.model.memory import Trigger
from troth.runtime.caller import Caller
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import unfiltered, work
from troth.store.queries.proposals import Record
from troth.store.working import cursors

if TYPE_CHECKING:  # most calls find no new failure, and need not load these
    from troth.capture.lessons import Lesson
    from troth.capture.lessons.attempts import Attempt

_TOPIC = "lessons"


def learn_lessons(caller: Caller, workareas: Iterable[str]) -> tuple[int, int]:
    """Learn from new failures. Says how many lessons were proposed, and how many reinforced."""
    total = Counter[str]()
    for path in sorted(set(workareas)):
        with caller.reading() as request:
            seen = cursors.named(request.db, request.key.person, _TOPIC, [path]).get(path, "0")
            after, _, counted = seen.partition(" ")
            failures = work.failure_results(request.view("belief", at=path), path)
            # Failures that were moved, marked or erased change what the earlier ones teach.
            if bisect_right(failures, int(after)) != int(counted or 0):
                after = "0"
            if (reached := f"{max(failures, default=0)} {len(failures)}") == seen or not failures:
                continue
            history = history_of(request, path)
        from troth.capture.lessons import lessons_in

        for lesson in lessons_in(history, after=int(after)):
            with suppress(ErasedBefore), caller.writing() as writing:
                _keep(writing, path, lesson, total)
        with caller.writing() as writing:
            writing.keep(_TOPIC, path, reached)
    return total["proposed"], total["reinforced"]


def history_of(request: Request, path: str) -> list["Attempt"]:
    """The commands of the person's sessions in a workarea, in order."""
    from troth.capture.lessons.attempts import attempts_of

    view = request.view("belief", at=path)
    sessions = work.sessions(view, [path])
    edits = work.edit_positions(view, list(sessions))
    history = attempts_of(sessions, work.runs(view, list(sessions)), edits)
    failures = {each.run.result or 0: each for each in history if each.may_teach()}
    for no, output in work.outputs(view, list(failures)).items():
        failures[no].output = output
    return history


def _keep(writing: Writing, path: str, lesson: "Lesson", total: Counter[str]) -> None:
    extractor = writing.key.service("extractor")
    quotes = [
        Quote(each.quote, "tool", writing.key.person, each.run.at, each.run.result)
        for each in lesson.failures
    ]
    draft = Draft(
        text=lesson.text,
        evidence=quotes,
        said_at=min(quotes[-1].said_at, writing.now),
        kind="lesson",
        certainty=0.9,  # nearly all are real, so the inbox orders them by their sessions
        trigger=lesson.trigger,
    )
    results = [each.run.result or 0 for each in lesson.failures]
    view = writing.view("belief", at=path)
    if work.count_unerased(view, results) < len(results):
        return  # an erasure came between the reading and now
    known = work.lessons_citing(view, results) or _from_elsewhere(writing, path, lesson)
    records = unfiltered.records(writing.db, list(known))
    if not records:
        if all(GAP in each.output for each in lesson.failures):
            return  # erasing a lesson cuts its error, and the next line must not make another
        held = hold(writing, draft, path, Likeness(), by=extractor)
        total["proposed"] += held.duplicate_of is None
        return
    live = [each for each in records if each.state in ("held", "approved")]
    live = [each for each in live if each.workarea == path]
    if not live:
        return  # rejected, retired, or moved to where other people read it
    for record in live:
        if fresh := uncited(writing, record.id, quotes):
            add_evidence(writing, record.id, fresh, extractor)
            total["reinforced"] += record is live[0]
    text, stored = known[live[-1].id]
    trigger = msgspec.json.decode(stored, type=Trigger)
    refused = any(each.state == "rejected" for each in records)
    if not refused and live[-1].proposer == extractor.name and lesson.improves_on(text, trigger):
        _revise(writing, draft, live, total)


def _from_elsewhere(writing: Writing, path: str, lesson: "Lesson") -> dict[str, tuple[str, str]]:
    found = unfiltered.lessons_from_elsewhere(writing.db, writing.key.person, path)
    return {
        id: (text, trigger)
        for id, (text, trigger) in found.items()
        if lesson.is_about(msgspec.json.decode(trigger, type=Trigger))
    }


def _revise(writing: Writing, draft: Draft, live: list[Record], total: Counter[str]) -> None:
    """What still waits is replaced. What was approved stays until its successor is approved."""
    extractor, path = writing.key.service("extractor"), live[-1].workarea
    if live[-1].state == "held":
        withdraw(writing, live[-1].id, "Later failures showed more about this mistake.", extractor)
    else:
        total["proposed"] += 1
    if approved := [each for each in live if each.state == "approved"]:
        draft.said_at = writing.now
        hold(writing, draft, path, Likeness(), by=extractor, action="supersede", targets=approved)
    else:
        hold(writing, draft, path, Likeness(), by=extractor)
