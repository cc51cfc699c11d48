"""Whether memory works, from the log of what was given and from what sessions then did.

Every figure is a count of something that happened. Nothing here estimates a saving.
"""

from collections import Counter, defaultdict
from datetime import date, datetime
from functools import cached_property
from typing import Annotated

from msgspec import Meta, Struct

from troth.core import lookup
from troth.model.dates import from_micros
from troth.model.workarea import within
from troth.ops.past.sessions import Listed
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.store.queries import details, past, upkeep
from troth.store.queries.past import Cited
from troth.store.queries.upkeep import Approved
from troth.store.view import ALWAYS
from troth.store.working import deliveries
from troth.store.working.deliveries import Delivery

Days = Annotated[int, Meta(ge=1, le=3660)]
_DAY = 86_400_000_000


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
    sessions: int = 0  # that began then
    commands: int = 0
    failed: int = 0
    known_mistakes: int = 0  # the failures that a lesson counts
    repeats: int = 0
    deliveries: int = 0
    tokens: int = 0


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


class _Facts:
    """What the report is counted from, at and below one workarea."""

    def __init__(self, request: Request, since: int = ALWAYS) -> None:
        self.request, self.since = request, since
        self.view = request.view("search")
        self.listed = Listed(self.view)
        self.sessions = {
            no: each for no, each in self.listed.all.items() if within(each.workarea, request.here)
        }

    def conversation(self, no: int) -> str:
        return self.listed.conversation(self.sessions[no]).name

    def cited(self, ids: list[str], source: str) -> list[Cited]:
        found = past.cited(self.view, ids, source)
        return [each for each in found if each.session in self.sessions and each.at >= self.since]

    @cached_property
    def approved(self) -> dict[str, Approved]:
        return {memory.id: memory for memory in upkeep.approved(self.view)}

    @cached_property
    def waiting_lessons(self) -> list[str]:
        """Only a reviewer learns that they exist."""
        ids = past.lesson_ids(self.request.review_view()) if self.request.key.human else []
        return [id for id, r in lookup.visible(self.request, ids).items() if r.state == "held"]

    @cached_property
    def failures(self) -> list[Cited]:
        lessons = [id for id, memory in self.approved.items() if memory.kind == "lesson"]
        return self.cited([*lessons, *self.waiting_lessons], "tool")

    @cached_property
    def given(self) -> list[Delivery]:
        found = deliveries.given(self.view, self.since)
        return [each for each in found if within(each.workarea, self.request.here)]

    @cached_property
    def given_of(self) -> dict[str, list[Delivery]]:
        grouped = defaultdict(list)
        for each in self.given:
            if each.memory:
                grouped[each.memory].append(each)
        return grouped

    @cached_property
    def outcomes(self) -> list[tuple[int, int, str]]:
        return [
            row for row in past.outcomes(self.view, list(self.sessions)) if row[1] >= self.since
        ]


@operation("reads")
def mistakes(caller: Caller, *, workarea: str | None = None) -> Mistakes:
    """How many failed commands came from the mistakes that were made in more than one session."""
    with caller.reading(workarea) as request:
        return _mistakes(_Facts(request))


def _mistakes(facts: _Facts) -> Mistakes:
    # Two versions of a lesson cite the same failures, and are one mistake.
    first_of: dict[tuple[int, int], str] = {}
    for each in sorted(facts.failures, key=lambda each: each.memory not in facts.approved):
        first_of.setdefault((each.session, each.position), each.memory)
    repeats = {
        each.memory
        for each in facts.failures
        if first_of[each.session, each.position] in facts.approved
    } - facts.approved.keys()
    lessons = set(first_of.values()) - repeats
    sessions = {facts.conversation(session) for session, _ in first_of}
    return Mistakes(
        len(lessons), len(first_of), len(sessions), len(lessons - facts.approved.keys())
    )


@operation("reads")
def report(
    caller: Caller, *, days: Days | None = None, text: bool = False, workarea: str | None = None
) -> Report:
    """Whether memory works: what hooks gave, what it cost, and what happened before and after.

    `days` keeps to so many of the latest, and lists each even if nothing happened on it.
    Memories' words are included only with `text`.
    """
    with caller.reading(workarea) as request:
        today = request.now // _DAY
        facts = _Facts(request, ALWAYS if days is None else (today + 1 - days) * _DAY)
        repeated = _repeated(facts)
        series = _series(facts, repeated, range(today + 1 - (days or 0), today + 1))
        uses = _uses(facts, text)
        spent: Counter[str] = Counter()
        for each in facts.given:
            spent[each.moment] += each.tokens
        answers = {(each.at, each.session): each.effect for each in facts.given}
        return Report(
            workarea=request.here,
            sessions=sum(day.sessions for day in series),
            commands=sum(day.commands for day in series),
            failed=sum(day.failed for day in series),
            mistakes=_mistakes(facts),
            sessions_given=len({(each.host, each.session) for each in facts.given}),
            deliveries=sum(day.deliveries for day in series),
            tokens=spent.total(),
            tokens_by_moment=dict(spent.most_common()),
            stopped=dict(Counter(effect for effect in answers.values() if effect != "told")),
            memories=uses,
            never_given=len(facts.approved) - len(uses),
            lessons=_lessons(facts, text),
            repeats=_repeats(facts, repeated, text),
            days=series,
        )


def _uses(facts: _Facts, text: bool) -> list[MemoryUse]:
    uses = [
        MemoryUse(
            id=id,
            text=facts.approved[id].text if text else None,
            deliveries=len(given),
            sessions=len({each.session for each in given}),
            tokens=sum(each.tokens for each in given),
            moments=dict(Counter(each.moment for each in given).most_common()),
            last_at=from_micros(given[-1].at),
        )
        for id, given in facts.given_of.items()
        if id in facts.approved
    ]
    return sorted(uses, key=lambda use: -use.deliveries)


def _lessons(facts: _Facts, text: bool) -> list[LessonEffect]:
    failures = defaultdict(list)
    for each in facts.failures:
        if each.memory in facts.approved:
            failures[each.memory].append(each)
    effects = []
    for id, record in lookup.visible(facts.request, list(failures)).items():
        memory = facts.approved[id]
        versions = lookup.visible(facts.request, list(details.versions(facts.view, record)))
        since = min(r.decided_at or 0 for r in versions.values() if r.was_approved)
        given = [each for version in versions for each in facts.given_of.get(version, ())]
        ran = {
            (at >= since, facts.conversation(no))
            for no, at, _ in facts.outcomes
            if within(facts.sessions[no].workarea, memory.workarea)
        }
        failed = [(each.at >= since, facts.conversation(each.session)) for each in failures[id]]
        before, after = (
            Tally(*(sum(late == side for late, _ in group) for group in (failed, set(failed), ran)))
            for side in (False, True)
        )
        effects.append(
            LessonEffect(
                id=id,
                text=memory.text if text else None,
                approved_at=from_micros(since),
                before=before,
                after=after,
                deliveries=len(given),
                turned_back=sum(each.effect == "turned_back" for each in given),
            )
        )
    return sorted(effects, key=lambda each: (-each.after.failures, -each.before.failures, each.id))


def _repeated(facts: _Facts) -> list[Cited]:
    said = facts.cited(list(facts.approved), "user")
    return [each for each in said if each.at > facts.approved[each.memory].approved_at]


def _repeats(facts: _Facts, repeated: list[Cited], text: bool) -> list[Repeat]:
    grouped = defaultdict(list)
    for each in repeated:
        grouped[each.memory].append(each)
    repeats = []
    for id, turns in grouped.items():
        despite = sum(_was_given_before(facts, turn) for turn in turns)
        repeats.append(
            Repeat(
                id=id,
                text=facts.approved[id].text if text else None,
                despite_being_given=despite,
                not_given=len(turns) - despite,
                session=facts.listed.short(facts.sessions[turns[-1].session]),
                index=turns[-1].position,
            )
        )
    return sorted(repeats, key=lambda each: (-each.despite_being_given, -each.not_given))


def _was_given_before(facts: _Facts, turn: Cited) -> bool:
    """Saying a rule again brings it up on that very prompt, which is too late to count."""
    name = facts.sessions[turn.session].name
    return any(
        each.at <= ((turn.after or ALWAYS) if each.moment == "prompt" else turn.at)
        for each in facts.given_of.get(turn.memory, ())
        if each.session == name
    )


def _series(facts: _Facts, repeated: list[Cited], always: range) -> list[Day]:
    found: dict[int, Day] = {}

    def on(at: int) -> Day:
        if at // _DAY not in found:
            found[at // _DAY] = Day(from_micros(at).date())
        return found[at // _DAY]

    for number in always:
        on(number * _DAY)
    for session in facts.sessions.values():
        if not session.parent and session.started_at >= facts.since:
            on(session.started_at).sessions += 1
    for _, at, outcome in facts.outcomes:
        on(at).commands += 1
        on(at).failed += outcome == "failed"
    for at in {(each.session, each.position): each.at for each in facts.failures}.values():
        on(at).known_mistakes += 1
    for turn in repeated:
        on(turn.at).repeats += 1
    for given in facts.given:
        on(given.at).deliveries += given.memory is not None
        on(given.at).tokens += given.tokens
    return [found[number] for number in sorted(found)]
