"""What a search is asked and what it answers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Literal, NamedTuple

from troth.search.tables import Table
from troth.search.text import count_terms, terms, words

Mode = Literal["keyword", "semantic", "deep"]

_CHUNK = re.compile(r"[^\s,;，。、]{1,120}")
_SCANNED_CHUNKS = 200_000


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


class IndexStatus(NamedTuple):
    model: str
    pending: int  # texts that have no vector yet
    needs_reindex: bool
    model_available: bool


def snippet(text: str, query: str, width: int = 240) -> str:
    """One line of at most `width` characters, from where the query's words are thickest."""
    if len(text) > width:
        text = _best_part(text, set(count_terms(query[:4000])), width)
    return " ".join(text.split())[:width]


def _best_part(text: str, asked: set[int], width: int) -> str:
    hits = [
        (match.start(), found)
        for match in islice(_CHUNK.finditer(text), _SCANNED_CHUNKS if asked else 0)
        if (found := _among(match[0], asked))
    ]
    start, most, last = 0, 0, 0
    inside: Counter[int] = Counter()
    for position, found in hits:
        while last < len(hits) and hits[last][0] <= position + width * 3 // 4:
            inside.update(hits[last][1])
            last += 1
        if len(inside) > most:
            start, most = position, len(inside)
        inside -= Counter(found)
    lead = max(min(start - width // 6, len(text) - width + 1), 0)
    start = lead and (text.find(" ", lead, start) + 1 or start)
    part = "…" * bool(start) + text[start : start + width + 1]
    return part if len(part) <= width else part[: max(width - 1, 0)] + "…"


def _among(chunk: str, asked: set[int]) -> list[int]:
    return [term for word in words(chunk) for term in terms(word) if term in asked]
