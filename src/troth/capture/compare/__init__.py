"""Whether a new text repeats, contradicts or simply sits beside the ones already kept."""

from collections.abc import Sequence
from typing import Literal

from troth.capture.compare.alignment import opposed
from troth.capture.compare.statement import read
from troth.capture.compare.wording import repeat_key, repeats, same_words

__all__ = ["Verdict", "compare", "repeat_key", "same_words"]

Verdict = Literal["duplicate", "conflict", "compatible"]

# Longer texts are documents: they hold many statements, and can only be exact repeats.
_LONGEST_STATEMENT = 600


def compare(new: str, others: Sequence[str]) -> list[Verdict]:
    """One verdict for each of the others. A conflict is a suspicion, for a person to settle."""
    return [_verdict(new, other) for other in others]


def _verdict(new: str, other: str) -> Verdict:
    if max(len(new), len(other)) > _LONGEST_STATEMENT:
        return "duplicate" if same_words(new) == same_words(other) else "compatible"
    if repeats(new, other):
        return "duplicate"
    return "conflict" if opposed(read(new), read(other)) else "compatible"
