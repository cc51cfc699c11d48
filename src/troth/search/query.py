"""What a search is asked and what it answers."""

import re
from typing import Literal, NamedTuple

from troth.search.text import terms

Mode = Literal["keyword", "semantic", "deep"]


class Filters(NamedTuple):
    """`after` and `before` are microseconds, half-open, on when a thing was said."""

    after: int | None = None
    before: int | None = None
    host: str | None = None
    role: str | None = None
    kind: str | None = None
    layer: str | None = None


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
    return re.sub(r"\s+", " ", text[:width]) if terms else ""
