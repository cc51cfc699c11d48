"""What happened on each day, and whether memory works: what was given, and what followed.

Every figure is a count of something that happened. Nothing here estimates a saving.
"""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from typing import Annotated

from msgspec import Meta, Struct

from troth.core import lookup
from troth.core.waiting import inbox_of
from troth.model.dates import from_micros
from troth.model.workarea import within
from troth.ops.past.sessions import Listed
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.store.pairs import grouped
from troth.store.queries import details, episodes, memories, reading, upkeep, work
from troth.store.queries.reading import Cited
from troth.store.view import ALWAYS
from troth.store.working import deliveries

Days = Annotated[int, Meta(ge=1, le=3660)]
DAY = 86_400_000_000


class Mistakes(Struct):
    """What the lessons here were learned from, whether they are approved yet or not."""

    lessons: int = 0
    failures: int = 0
    sessions: int = 0
    waiting: int = 0  # lessons that wait for review


class MemoryUse(Struct, kw_only=True):
    id: str
    text: str | None
    deliveries: int
    sessions: int
    tokens: int
    moments: dict[str, int]  # how often at each: start, prompt, file and so on
    last_at: datetime


class Tally(Struct):
    failures: int
    sessions_that_failed: int
    sessions: int  # that ran any command in the lesson's workarea


class LessonEffect(Struct, kw_only=True):
    id: str
    text: str | None
    approved_at: datetime  # of its first version
    before: Tally
    after: Tally
    deliveries: int
    turned_back: int


class Repeat(Struct, kw_only=True):
    """A rule that its person said again after it was approved."""

    id: str
    text: str | None
    despite_being_given: int  # the agent had been given it earlier in that session
    not_given: int
    session: str  # where it was last said again
    index: int


class Day(Struct):
    day: date  # in UTC
    sessions: int  # that began then
    commands: int
    failed: int
    known_mistakes: int  # the failures that a lesson counts
    repeats: int
    deliveries: int
    tokens: int


class Report(Struct, kw_only=True):
    workarea: str
    sessions: int
    commands: int
    failed: int
    mistakes: Mistakes
    sessions_given: int  # those that a hook gave anything
    deliveries: int
    tokens: int
    tokens_by_moment: dict[str, int]
    stopped: dict[str, int]  # calls, by what a hook did: turned_back, ask or deny
    memories: list[MemoryUse]  # the most given first
    never_given: int
    lessons: list[LessonEffect]
    repeats: list[Repeat]
    days: list[Day]


class Activity(Struct):
    day: date  # in UTC
    memories: int  # recorded that day, and approved now
    waiting: int  # proposed that day, and in the inbox now
    turns: int  # of the person's own sessions


class _Failures:
    """The failed commands that lessons quote, at and below one workarea."""

    def __init__(self, request: Request, since: int = ALWAYS) -> None:
        self.request, self.since = request, since
        self.view = request.view("search")
        self.listed = Listed(self.view)
        self.sessions = {
            no: each for no, each in self.listed.all.items() if within(each.workarea, request.here)
        }
        self.approved = {memory.id: memory for memory in upkeep.approved(self.view)}
        lessons = [id for id, memory in self.approved.items() if memory.kind == "lesson"]
        if request.key.human:  # only a reviewer learns of those that wait
            seen = lookup.visible(request, reading.lesson_ids(request.review_view()))
            lessons += [id for id, record in seen.items() if record.state == "held"]
        found = reading.cited(self.view, lessons, "tool")
        for id in sorted((self.approved.keys() & lessons) - {each.memory for each in found}):
            found += self._with_errors_of(self.approved[id])
        self.failures = self.counted(found)

    def _with_errors_of(self, lesson: upkeep.Approved) -> list[Cited]:
        """A lesson that was learned elsewhere cites no failure here, so its errors stand in."""
        errors = json.loads(lesson.triggers or "{}").get("errors", [])
        among = [no for no, each in self.sessions.items() if within(each.workarea, lesson.workarea)]
        runs = work.failures(self.view, among, errors)
        return [Cited(lesson.id, run.session, run.position, run.at, None) for run in runs]

    def conversation(self, no: int) -> str:
        return self.listed.conversation(self.sessions[no]).name

    def counted(self, found: list[Cited]) -> list[Cited]:
        return [each for each in found if each.session in self.sessions and each.at >= self.since]

    def mistakes(self) -> Mistakes:
        # Two versions of a lesson cite the same failures, and are one mistake.
        citing = grouped(((each.session, each.position), each.memory) for each in self.failures)
        approved, waiting, known = set(), set(), set()
        for ids in citing.values():
            if first := next((id for id in ids if id in self.approved), None):
                approved.add(first)
                known.update(ids)
            else:
                waiting.add(ids[0])
        sessions = {self.conversation(session) for session, _ in citing}
        waiting -= known
        return Mistakes(len(approved | waiting), len(citing), len(sessions), len(waiting))


class _Facts(_Failures):
    """All that a report is counted from."""

    def __init__(self, request: Request, since: int, *, text: bool) -> None:
        super().__init__(request, since)
        self.texts = {id: memory.text for id, memory in self.approved.items() if text}
        self.outcomes = work.outcomes(self.view, self.sessions, since)
        given = deliveries.given(self.view, since)
        self.given = [each for each in given if within(each.workarea, request.here)]
        self.given_of = grouped((each.memory, each) for each in self.given)
        said = self.counted(reading.cited(self.view, list(self.approved), "user"))
        self.repeated = [each for each in said if each.at > self.approved[each.memory].decided_at]


@operation("reads")
def mistakes(caller: Caller, *, workarea: str | None = None) -> Mistakes:
    """How many failed commands came from the mistakes that were made in more than one session."""
    with caller.reading(workarea) as request:
        return _Failures(request).mistakes()


@operation("reads")
def report(
    caller: Caller, *, days: Days | None = None, text: bool = False, workarea: str | None = None
) -> Report:
    """Whether memory works: what hooks gave, what it cost, and what happened before and after.

    `days` keeps to so many of the latest, and lists each even if nothing happened on it.
    Memories' words are included only with `text`.
    """
    caller.home.store_deliveries()
    with caller.reading(workarea) as request:
        today = request.now // DAY
        listed = range(today + 1 - (days or 0), today + 1)
        facts = _Facts(request, listed[0] * DAY if days else ALWAYS, text=text)
        series, uses = _series(facts, listed), [*_uses(facts)]
        spent = Counter[str]()
        for each in facts.given:
            spent[each.moment] += each.tokens
        answers = {(each.at, each.session): each.effect for each in facts.given}
        return Report(
            workarea=request.here,
            sessions=sum(day.sessions for day in series),
            commands=sum(day.commands for day in series),
            failed=sum(day.failed for day in series),
            mistakes=facts.mistakes(),
            sessions_given=len({(each.host, each.session) for each in facts.given}),
            deliveries=sum(day.deliveries for day in series),
            tokens=spent.total(),
            tokens_by_moment=dict(spent.most_common()),
            stopped=dict(Counter(effect for effect in answers.values() if effect != "told")),
            memories=sorted(uses, key=lambda use: -use.deliveries),
            never_given=len(facts.approved) - len(uses),
            lessons=sorted(
                _lessons(facts), key=lambda e: (-e.after.failures, -e.before.failures, e.id)
            ),
            repeats=sorted(_repeats(facts), key=lambda r: (-r.despite_being_given, -r.not_given)),
            days=series,
        )


def _uses(facts: _Facts) -> Iterator[MemoryUse]:
    for id, given in facts.given_of.items():
        if id in facts.approved:
            yield MemoryUse(
                id=id,
                text=facts.texts.get(id),
                deliveries=len(given),
                sessions=len({each.session for each in given}),
                tokens=sum(each.tokens for each in given),
                moments=dict(Counter(each.moment for each in given).most_common()),
                last_at=from_micros(given[-1].at),
            )


def _lessons(facts: _Facts) -> Iterator[LessonEffect]:
    failures = grouped((f.memory, f) for f in facts.failures if f.memory in facts.approved)
    for id, record in lookup.visible(facts.request, list(failures)).items():
        versions = lookup.visible(facts.request, list(details.versions(facts.view, record)))
        since = min(r.decided_at or 0 for r in versions.values() if r.was_approved)
        given = [each for version in versions for each in facts.given_of.get(version, ())]
        # The sessions, by whether it was after the approval.
        failed = grouped((f.at >= since, facts.conversation(f.session)) for f in failures[id])
        ran = grouped(
            (at >= since, facts.conversation(no))
            for no, at, _ in facts.outcomes
            if within(facts.sessions[no].workarea, record.workarea)
        )
        yield LessonEffect(
            id=id,
            text=facts.texts.get(id),
            approved_at=from_micros(since),
            before=Tally(len(failed[False]), len(set(failed[False])), len(set(ran[False]))),
            after=Tally(len(failed[True]), len(set(failed[True])), len(set(ran[True]))),
            deliveries=len(given),
            turned_back=sum(each.effect == "turned_back" for each in given),
        )


def _repeats(facts: _Facts) -> Iterator[Repeat]:
    for id, turns in grouped((each.memory, each) for each in facts.repeated).items():
        despite = sum(_was_given_before(facts, turn) for turn in turns)
        yield Repeat(
            id=id,
            text=facts.texts.get(id),
            despite_being_given=despite,
            not_given=len(turns) - despite,
            session=facts.listed.short(facts.sessions[turns[-1].session]),
            index=turns[-1].position,
        )


def _was_given_before(facts: _Facts, turn: Cited) -> bool:
    """Saying a rule again brings it up on that very prompt, which is too late to count."""
    name = facts.sessions[turn.session].name
    return any(
        each.at <= ((turn.after or ALWAYS) if each.moment == "prompt" else turn.at)
        for each in facts.given_of.get(turn.memory, ())
        if each.session == name
    )


def _series(facts: _Facts, listed: range) -> list[Day]:
    """The days that are `listed`, and any other on which something happened."""
    began = (each.started_at for each in facts.sessions.values() if not each.parent)
    times = {
        "sessions": [at for at in began if at >= facts.since],
        "commands": [at for _, at, _ in facts.outcomes],
        "failed": [at for _, at, outcome in facts.outcomes if outcome == "failed"],
        "known_mistakes": [*{(f.session, f.position): f.at for f in facts.failures}.values()],
        "repeats": [turn.at for turn in facts.repeated],
        "deliveries": [each.at for each in facts.given if each.memory],
    }
    counts = {name: Counter(at // DAY for at in ats) for name, ats in times.items()}
    counts["tokens"] = Counter()
    for each in facts.given:
        counts["tokens"][each.at // DAY] += each.tokens
    return [
        Day(from_micros(day * DAY).date(), **{name: counts[name][day] for name in counts})
        for day in sorted(set(listed).union(*counts.values()))
    ]


@operation("reads")
def activity(caller: Caller, *, days: Days = 30, workarea: str | None = None) -> list[Activity]:
    """Counts for each of the last days, oldest first, of what a search or the inbox covers."""
    with caller.reading(workarea) as request:
        view, today = request.view("search"), request.now // DAY
        first = today - days + 1
        series = (
            memories.approved_per_period(view, DAY, first * DAY),
            inbox_of(request, request.key).per_period(DAY),
            episodes.per_period(view, DAY, first * DAY),
        )
        return [
            Activity(from_micros(day * DAY).date(), *(counts.get(day, 0) for counts in series))
            for day in range(first, today + 1)
        ]
