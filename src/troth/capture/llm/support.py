"""Whether the source supports what a model says that it found there."""

import re
from datetime import datetime
from itertools import islice, pairwise
from typing import NamedTuple

from troth.capture.compare import compare, lexicon
from troth.capture.compare.wording import fold_word, stem, words
from troth.capture.llm.answers import Finding
from troth.capture.rules import dates, prose, wording
from troth.model.dates import local_time
from troth.store.queries.extracting import Said

LONGEST = 2000  # characters of a quote, and of a statement

# What a model adds to turn speech into a statement.
_FRAMING = """user prefer want like use project team decide never not no should must i my is are was
be has have do does"""
_EMPTY = frozenset(map(stem, re.findall(r"\w+", f"{_FRAMING} {lexicon.FILLER}")))
_NAME = re.compile(r"(?<![\w./-])(?:--\w[\w-]+|[\w-]{2,}(?:(?:://|[._/])[\w-]{2,})+)")
_STRAIGHT = str.maketrans("’‘“”", "''\"\"")


class Supported(NamedTuple):
    text: str
    quote: str
    own_words: bool  # whether `text` is the speaker's sentence, and not the model's
    valid_from: datetime | None = None


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Where the quote stands, whatever its spacing and the curl of its quotation marks."""
    wanted = " ".join(quote.translate(_STRAIGHT).split())
    plain = text.translate(_STRAIGHT)
    squeezed = " ".join(plain.split())
    if not 0 < len(wanted) <= LONGEST or (at := squeezed.find(wanted)) < 0:
        return None
    # Spacing aside, the two texts have the same characters in the same order.
    start, end = (place - squeezed.count(" ", 0, place) for place in (at, at + len(wanted)))
    quoted = list(islice(re.finditer(r"\S", plain), start, end))
    return quoted[0].start(), quoted[-1].end()


def share(text: str, source: str) -> float:
    """How much of what the text says is in the source: none if it brings a number of its own."""
    said, there = _content(text), _content(source)
    if not said or any(char.isdigit() for word in said - there for char in word):
        return 0
    return len(said & there) / len(said)


def _content(text: str) -> set[str]:
    found = (fold_word(word) for word in words(text) if any(map(str.isalnum, word)))
    return {stem(word) for word in found} - _EMPTY


def check(finding: Finding, turn: Said, span: tuple[int, int], context: str) -> Supported | None:
    """What may be proposed for a finding whose quote stands at `span` of a turn.

    A policy trusts a person's words. So where the model says no more than their sentence does, that
    sentence is the memory. Other wording has to come from the turn or from its `context`.
    """
    quote, by_user = turn.text[slice(*span)], turn.role == "user"
    text = finding.text.strip() or quote
    own = _own_words(turn.text, span, local_time(turn.at, turn.utc_offset)) if by_user else None
    if own and text == quote:
        return own
    if own and finding.also:  # a habit, which no single request states as a rule
        own = own._replace(own_words=False)
    elif own and min(share(text, own.quote), share(own.text, text)) >= 0.9:
        return own
    nearby = f"{context}\n{turn.text[max(span[0] - 500, 0) : span[1] + 500]}"
    # Paths, addresses, flags and identifiers, which a model must never make up.
    names = [name.strip("./-") for name in _NAME.findall(text)]
    if (
        len(text) <= LONGEST
        and share(text, nearby) > (1 / 2 if by_user else 2 / 3)
        and (by_user or _content(text) & _content(quote))
        and all(name.casefold() in nearby.casefold() for name in names)
        and not (own and own.own_words and compare(text, [own.text]) == ["conflict"])
    ):
        return Supported(text, quote, False)
    return own if own and share(text, own.quote) >= 1 / 4 else None


def _own_words(turn: str, span: tuple[int, int], said: datetime) -> Supported | None:
    """The whole sentences that a quote touches, since a part can say the opposite."""
    start, end = span
    sentences = list(prose.sentences(turn))  # pasted and quoted text is not among them
    touched = [i for i, s in enumerate(sentences) if s.start < end and start < s.end]
    if not touched:
        return None
    first, last = sentences[touched[0]], sentences[touched[-1]]
    beside = [s.text for s in sentences[max(touched[0] - 1, 0) : touched[-1] + 2]]
    gaps = (turn[sentences[a].end : sentences[b].start] for a, b in pairwise(touched))
    quote = turn[first.start : last.end]
    heading = "" if wording.is_question(first.heading) else first.heading
    text = wording.under(heading, wording.core(quote))
    if (
        len(quote) > LONGEST
        or any(len(gap.strip()) > 4 for gap in gaps)
        or not wording.is_long_enough(text)
        or wording.is_doubtful(text)
        or any(wording.takes_back(b) or wording.disowns(a, b) for a, b in pairwise(beside))
    ):
        return None
    text, valid_from = dates.resolve(wording.tidy(text), said)
    return Supported(text, quote, True, valid_from)
