"""Which memories a session should open with, when not all of them fit."""

from collections.abc import Iterable
from json import loads

from troth.model.prohibitions import is_prohibition
from troth.store.queries.recalling import Candidate

_HALF_LIFE = 14 * 86400 * 10**6  # of a lesson's worth, from its last failure to the latest of any


def by_worth(candidates: Iterable[Candidate]) -> tuple[list[int], list[int]]:
    """The statements and the lessons, each with the most worth first."""
    lessons, statements = list[Candidate](), list[Candidate]()
    for each in candidates:
        (lessons if each.kind == "lesson" else statements).append(each)
    latest = max((each.last_at for each in lessons), default=0)
    statements.sort(key=_of_statement, reverse=True)
    lessons.sort(key=lambda each: _of_lesson(each, latest), reverse=True)
    return [each.no for each in statements], [each.no for each in lessons]


def _of_statement(memory: Candidate) -> tuple[int, ...]:
    """Identity facts, prohibitions, what had to be repeated, and then the newest.

    A memory for some files comes last, since it is given when one of them is used.
    """
    trigger = loads(memory.trigger) if memory.trigger else {}
    is_rule = "enforce" in trigger
    forbids = is_rule or is_prohibition(memory.text)
    return (
        is_rule or "paths" not in trigger,
        memory.layer == "L1",
        forbids or memory.repeats > 1,
        memory.repeats,
        is_rule,
        memory.no,
    )


def _of_lesson(lesson: Candidate, latest: int) -> tuple[bool, float]:
    """One that is sure comes last, since it turns its command back in time anyway."""
    is_sure = loads(lesson.trigger or "{}").get("sure", False)
    sessions = max(lesson.repeats, 1) * 0.5 ** ((latest - lesson.last_at) / _HALF_LIFE)
    return not is_sure, sessions / (len(lesson.text) + 100)
