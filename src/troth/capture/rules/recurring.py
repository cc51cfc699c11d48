"""What a person has said before in other words, and what saying it again adds up to."""

import math
import re
from collections import deque
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import accumulate
from typing import Generic, TypeVar

from msgspec import Struct

from troth.capture.compare import compare
from troth.capture.rules import wording
from troth.capture.rules.judging import judge, likeness
from troth.capture.rules.remarks import PROPOSE_FROM, Message, Remark, remarks
from troth.model import NamedTuple
from troth.model.worth import leaning
from troth.search.text import count_terms, terms, words

T = TypeVar("T")

LOOK_BACK = 2000  # messages
LONGEST_MESSAGE = 2000
_CLOSEST_MESSAGES = 30  # by their words. Only these are read again.
_MOST_READ = 5000  # characters of them, so that a hook ends in time

_ALIKE = 0.76
_NOT_ADRIFT = 0.6
_SESSIONS_OF_A_HABIT = 3
_HABIT_FROM = 2.0
_LIKE_A_REJECTED_ONE = -1.5
_FOR_EACH_DOUBLING = 1.0  # of the sessions that it came up in, in log-odds

# Words that a rewording may add or swap without becoming another rule.
_INTERCHANGEABLE = count_terms(
    "always never ever dont shouldnt must need please stop avoid make sure remember again"
    " use modify edit change touch file code thing stuff anything"
)


class Echo(NamedTuple, Generic[T]):
    """A remark, and where it was made."""

    turn: T
    session: Hashable
    remark: Remark


class Verdict(NamedTuple):
    """How the person decided an earlier proposal."""

    quote: str
    group: Hashable  # as in `model/worth.py`
    approved: bool


class _Heard(Struct, Generic[T], eq=False):
    turn: T
    session: Hashable
    message: Message
    lowered: str
    remarks: list[Remark] | None  # None until it is read


class Earlier(Generic[T]):
    """A person's latest messages in one project. Each is read only if a later one resembles it."""

    def __init__(self) -> None:
        self._heard: deque[_Heard[T]] = deque(maxlen=LOOK_BACK)

    def add(
        self, turn: T, session: Hashable, message: Message, found: list[Remark] | None = None
    ) -> None:
        if len(message.text) <= LONGEST_MESSAGE:
            self._heard.append(_Heard(turn, session, message, message.text.lower(), found))

    def echoes(self, remark: Remark) -> list[Echo[T]]:
        """The earlier remarks that make the same point, one for each message, the closest first."""
        found = []
        for heard in self._sharing_words(remark.gist):
            if heard.remarks is None:
                if not _has_its_subject(remark, count_terms(heard.message.text)):
                    continue  # which spares the encoder
                heard.remarks = remarks(heard.message)
            same = [
                (likeness(remark.gist, other.gist), other)
                for other in heard.remarks
                if _same_point(remark, other)
            ]
            if same:
                closeness, other = max(same, key=lambda each: (each[1].is_enough, each[0]))
                found.append((closeness, Echo(heard.turn, heard.session, other)))
        return [echo for _, echo in sorted(found, key=lambda each: -each[0])]

    def _sharing_words(self, text: str) -> list[_Heard[T]]:
        scores: dict[_Heard[T], float] = {}
        for start in sorted({word[:5].lower() for word in words(text) if terms(word)}):
            holding = [heard for heard in reversed(self._heard) if start in heard.lowered]
            for heard in holding:
                scores[heard] = scores.get(heard, 0) + math.log(LOOK_BACK / len(holding))
        closest = nlargest(_CLOSEST_MESSAGES, scores, lambda h: scores[h] - len(h.lowered) / 400)
        totals = accumulate(len(heard.lowered) for heard in closest)
        return [heard for heard, total in zip(closest, totals, strict=True) if total <= _MOST_READ]


def _same_point(new: Remark, old: Remark) -> bool:
    """Taking a new rule for an old one would lose it, so rules must agree in all but wording."""
    mine, theirs = _subject(new.gist), _subject(old.gist)
    if not _has_its_subject(new, theirs) or _forbids(new) != _forbids(old):
        return False
    if _states(new) and old.form == "habit":
        return False
    if _states(old) and (mine != theirs if _states(new) else _swaps(mine, theirs)):
        return False
    if _closeness(new.gist, old.gist) < _ALIKE:
        return False
    if old.form != "stated":
        return True
    same_figures = re.findall(r"\d+", new.gist) == re.findall(r"\d+", old.gist)
    return same_figures and (new.form == "implied" or compare(new.gist, [old.gist]) != ["conflict"])


def _has_its_subject(remark: Remark, terms_of_other: Iterable[int]) -> bool:
    """All of a rule's words, or one of a weaker remark's."""
    mine = set(_subject(remark.gist))
    shared = mine.intersection(terms_of_other)
    return bool(shared) and (shared == mine or not _states(remark))


def _states(remark: Remark) -> bool:
    return remark.is_enough and remark.form != "implied"


def _swaps(mine: list[int], theirs: list[int]) -> bool:
    """Whether each has a word that the other lacks, as "on Monday" and "on Friday" do."""
    return not (set(mine) <= set(theirs) or set(theirs) <= set(mine))


@lru_cache(maxsize=4096)
def _subject(text: str) -> list[int]:
    return [term for term in count_terms(text) if term not in _INTERCHANGEABLE]


def _closeness(one: str, other: str) -> float:
    mine, theirs = set(_subject(one)), set(_subject(other))
    return likeness(one, other) + len(mine & theirs) / max(len(mine | theirs), 1) / 4


def belongs_with(remark: Remark, first_quote: str) -> bool:
    """Whether a remark is near the words that a memory was made from.

    Otherwise a chain of echoes, each like the one before, would lead to another subject.
    """
    return _closeness(remark.gist, wording.core(first_quote)) >= _NOT_ADRIFT


def _forbids(remark: Remark) -> bool:
    """A complaint that "you pushed" forbids it, and one that "you didn't push" demands it."""
    if remark.form == "implied":
        return not wording.prohibits(re.split(r",| not the ", remark.gist)[0])
    return wording.prohibits(remark.gist)


def worth_proposing(new: Echo[T], echoes: Sequence[Echo[T]]) -> list[Echo[T]]:
    """All the quotes of a proposal, led by the one that words it best. Empty if it is too soon."""
    every = [new, *echoes]
    sessions = len({each.session for each in every})
    gain = _FOR_EACH_DOUBLING * math.log2(sessions)
    if new.remark.is_enough:
        return every
    said = [each for each in every if each.remark.form != "habit"]
    if new.remark.form != "habit":
        # A doubtful statement becomes sure enough by being made again in another session.
        gain = _FOR_EACH_DOUBLING * math.log2(len({each.session for each in said}))
        lead = max(said, key=lambda each: each.remark.odds)
        odds = _mean(each.remark.odds for each in said) + gain
        return _led_by(lead, every, odds) if gain and odds >= PROPOSE_FROM else []
    odds = _mean(each.remark.odds for each in every) + gain
    if sessions < _SESSIONS_OF_A_HABIT or odds < _HABIT_FROM:
        return []

    def typical(echo: Echo[T]) -> float:
        gist = echo.remark.gist
        central = _mean(likeness(gist, each.remark.gist) for each in every)
        return central + judge(gist).chances.get("habit", 0) / 5 - len(gist) / 500

    lead = max((each for each in every if each.remark.form == "habit"), key=typical)
    return _led_by(lead, every, PROPOSE_FROM + min(odds - _HABIT_FROM, 1))


def _led_by(lead: Echo[T], every: list[Echo[T]], odds: float) -> list[Echo[T]]:
    surer = lead._replace(remark=lead.remark._replace(odds=max(odds, PROPOSE_FROM)))
    return [surer, *(each for each in every if each is not lead)]


def still_welcome(remark: Remark, group: Hashable, verdicts: Sequence[Verdict]) -> bool:
    """Whether it is sure enough, given what was rejected of its group and on its subject."""
    of_group = [each.approved for each in verdicts if each.group == group]
    doubt = min(leaning(sum(of_group), len(of_group) - sum(of_group)), 0)
    mine = set(_subject(remark.gist))
    near = [each for each in verdicts if len(mine.intersection(_subject(each.quote))) > 1]
    near = [x for x in near[:_CLOSEST_MESSAGES] if belongs_with(remark, x.quote)]
    if near and not any(each.approved for each in near):
        doubt += _LIKE_A_REJECTED_ONE
    return remark.odds + doubt >= PROPOSE_FROM


def _mean(values: Iterable[float]) -> float:
    """Importing `statistics` takes a hook longer than all its uses of this."""
    listed = list(values)
    return math.fsum(listed) / len(listed)
