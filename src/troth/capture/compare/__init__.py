"""Whether a new text repeats, contradicts or simply sits beside the ones already kept."""

from collections.abc import Sequence
from typing import Literal

from troth.capture.compare.alignment import opposed
from troth.capture.compare.repeats import repeat_key, repeats
from troth.capture.compare.statement import read
from troth.capture.compare.wording import rough_words, same_words

__all__ = ["Verdict", "compare", "repeat_key", "same_words"]

Verdict = Literal["duplicate", "conflict", "compatible"]

# Longer texts are documents: they hold many statements, and can only be exact repeats.
_LONGEST_STATEMENT = 600
_SPARE_WORDS = 7  # under one in a thousand of the conflicts that aligning finds has more


def compare(new: str, others: Sequence[str]) -> list[Verdict]:
    """One verdict for each of the others. A conflict is a suspicion, for a person to settle."""
    return [_verdict(new, other) for other in others]


def _verdict(new: str, other: str) -> Verdict:
    if max(len(new), len(other)) > _LONGEST_STATEMENT:
        return "duplicate" if same_words(new) == same_words(other) else "compatible"
    # Most neighbours are about something else, which shows without reading them.
    a, b = rough_words(new), rough_words(other)
    if len(a ^ b) > len(a & b) + _SPARE_WORDS:
        return "compatible"
    if repeats(new, other):
        return "duplicate"
    return "conflict" if opposed(read(new), read(other)) else "compatible"
