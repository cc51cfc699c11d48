"""What a search is asked and what it answers."""

import re
from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from troth.model import NamedTuple
from troth.search.tables import Table
from troth.search.text import terms, words

Mode = Literal["keyword", "semantic", "deep"]

_OCCURRENCES = 40  # of each word, that a snippet chooses among


class Filters(NamedTuple):
    """`after` and `before` are microseconds, half-open, on when a thing was said."""

    after: int | None = None
    before: int | None = None
    host: str | None = None
    role: str | None = None
    kind: str | None = None
    layer: str | None = None


class Scope(NamedTuple):
    table: Table
    shelves: frozenset[int]
    valid_at: int | None = None
    only: Sequence[int] | None = None


class Scored(NamedTuple):
    no: int
    score: float
    signals: dict[str, float]  # each signal's part of the score, when asked to explain


class Ranked(NamedTuple):
    hits: list[Scored]
    notice: str | None = None
    corrected: str | None = None  # the query that was searched for, if a word was misspelt


class IndexStatus(NamedTuple):
    model: str
    pending: int  # texts that have no vector yet
    needs_reindex: bool
    model_available: bool


def snippet(text: str, query: str, width: int = 240) -> str:
    """One line of at most `width` characters, from where most of the query's words meet."""
    if len(text) > width:
        first = _thickest(text, _beginnings(query[:1000]), width * 3 // 4)
        lead = max(min(first - width // 6, len(text) - width + 1), 0)
        start = lead and (text.find(" ", lead, first) + 1 or lead)
        text = ("…" if start else "") + text[start : start + width + 1]
        if len(text) > width:
            text = text[: max(width - 1, 0)] + "…"
    return " ".join(text.split())


@lru_cache(maxsize=16)
def _beginnings(query: str) -> list[str]:
    """Each word as typed and without accents, less what is likely to be an ending."""
    whole = [word.lower() for word in words(query) + re.findall(r"\w+", query) if terms(word)]
    return list(dict.fromkeys(word[: max(len(word) - 3, 4)] for word in whole))[:32]


def _thickest(text: str, beginnings: list[str], span: int) -> int:
    lowered = text.replace("İ", "I").lower()  # the one letter that grows when lowered
    hits = []
    for word in beginnings:
        at = -1
        for _ in range(_OCCURRENCES):
            if (at := lowered.find(word, at + 1)) < 0:
                break
            if not (at and text[at - 1].isalpha() and text[at].islower()):
                hits.append((at, word))
    hits.sort()

    def words_from(first: int) -> int:
        return len({word for _, word in hits[first : bisect(hits, (hits[first][0] + span, ""))]})

    return hits[max(range(len(hits)), key=words_from)][0] if hits else 0
