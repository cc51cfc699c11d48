"""Whether a new text repeats, contradicts or simply sits beside the ones already kept."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Literal

from troth.capture.compare.repeats import repeat_key, repeats
from troth.capture.compare.wording import rough_words, same_words
from troth.model.patterns import lazy

__all__ = ["Verdict", "compare", "conflict_odds", "point", "repeat_key", "same_words", "sieve"]

Verdict = Literal["duplicate", "conflict", "compatible"]

FLAG_FROM = 0.0  # log-odds
# Longer texts are documents: they make many statements, and can only be exact repeats.
_LONGEST_STATEMENT = 600
_SPARE_WORDS = 7  # close texts differ in at most this many more words than they share
_HEADINGS = lazy(r"^(?:In \S*[*/]\S*(?:, \S+)*: |[^\n]* > (?=[^>\n]*: ))")
_OPENER = lazy(
    r"(?i)^(?:(?:actually|btw|fyi|ok(?:ay)?|so|oh)\b[,:]? |"
    r"(?:no|note|update|correction|scratch that|i(?:'ve)? changed my mind)[,:] )+"
)
_REASON = lazy(
    r"(?i)(?<=\S),? \(?(?:because|since (?!\d|last)|so that|due to|as (?:it|they|we) |given that)"
    r"(?:[^.]|\.(?=\S))*|, (?:so|which) (?:[^.]|\.(?=\S))*|\sWhy: (?s:.*)"
)
# What follows the news of a change is its consequence, a request, or when it happened.
_AFTER_NEWS = lazy(
    r"(?i)((?:\S++ ){3}(?:now|these days|any ?more)(?=,| so | and )"
    r"|\b(?:switch|mov|migrat|chang|bump|rais|upgrad|renam)ed\b[^,.]{0,60} to \S[^,]{0,40}?"
    r"(?=, (?!not )| so | last | yesterday| in the week of | on \d{4}-))(?:[^.]|\.(?=\S))*"
)


def compare(new: str, others: Sequence[str]) -> list[Verdict]:
    """One verdict for each of the others. A conflict is a suspicion, for a person to settle."""
    return [
        "duplicate" if _repeats(new, other) else "conflict" if odds > FLAG_FROM else "compatible"
        for other, odds in zip(others, conflict_odds(new, others), strict=True)
    ]


def conflict_odds(new: str, others: Sequence[str]) -> list[float]:
    """The log-odds that each of the others contradicts the new text."""
    odds = dict.fromkeys(others, float("-inf"))
    if close := [other for other in odds if _may_conflict(new, other)]:
        from troth.capture.compare import network, swaps

        plain = [other for other in close if swaps.is_plain_swap(point(new), point(other))]
        rest = [other for other in close if other not in plain]
        odds.update(zip(rest, network.conflict_odds(point(new), [*map(point, rest)]), strict=True))
        odds.update(dict.fromkeys(plain, float("inf")))
    return [odds[other] for other in others]


@lru_cache(maxsize=4096)
def point(text: str) -> str:
    """What a text asserts, without its outer headings, its opening word and its reason."""
    said = _REASON.sub("", _OPENER.sub("", _HEADINGS.sub("", text)))
    return _AFTER_NEWS.sub(r"\1", said) or text


def sieve(others: Iterable[str]) -> Callable[[str], bool]:
    """A quick test for many new texts. One that fails it can conflict with none of the others."""
    words = [rough_words(point(other)) for other in others]
    having, fewest = defaultdict(list), min(map(len, words), default=0)
    for place, each in enumerate(words):
        for word in each:
            having[word].append(place)

    def passes(new: str) -> bool:
        own = rough_words(point(new))
        shared = Counter(place for word in own for place in having.get(word, ()))
        # What `_is_close` asks, from the sizes alone.
        sizes = (len(words[place]) - 3 * count for place, count in shared.items())
        return len(own) + min(fewest, min(sizes, default=fewest)) <= _SPARE_WORDS

    return passes


def _may_conflict(one: str, other: str) -> bool:
    """Most neighbours are about something else, which shows without reading them."""
    if max(len(one), len(other)) > _LONGEST_STATEMENT:
        return False
    return _is_close(point(one), point(other)) and not repeats(point(one), point(other))


def _is_close(one: str, other: str) -> bool:
    a, b = rough_words(one), rough_words(other)
    return len(a) + len(b) <= 3 * len(a & b) + _SPARE_WORDS


def _repeats(one: str, other: str) -> bool:
    if max(len(one), len(other)) > _LONGEST_STATEMENT:
        return same_words(one) == same_words(other)
    return _is_close(one, other) and repeats(one, other)
