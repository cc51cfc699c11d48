"""Whether a sentence will last, judged quickly: a linear model over words and classes of words.

The classes (hedges, words of trouble, tool names, ...) let a few thousand examples speak for
sentences that share none of their nouns. `training/train.py` fits the weights.
"""

import math
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

from msgspec import Raw, Struct, msgpack

from troth.model.patterns import lazy
from troth.search.text import STOP_WORDS, stems
from troth.search.vocabulary import COMMON

WEIGHTS = Path(__file__).with_name("classifier.msgpack")
SCALE = 100

_WORD = lazy(r"[\u3040-\u9fff]|\w+(?:[./-]\w+)*|[,:;]")


class Model(Struct, frozen=True):
    """For each feature, one whole number a group: its weight times `SCALE`."""

    groups: list[str]
    weights: dict[str, Raw]  # each a list, decoded only if a sentence has the feature

    def classify(self, sentence: str) -> dict[str, float]:
        """The probability of each group."""
        present = features(sentence)
        rows = [msgpack.decode(self.weights[name]) for name in present if name in self.weights]
        scale = strength(present) / SCALE
        scores = [sum(column) * scale for column in zip(*rows, strict=True)]
        top = max(scores)
        odds = [math.exp(score - top) for score in scores]
        total = sum(odds)
        return {group: each / total for group, each in zip(self.groups, odds, strict=True)}


@cache
def load() -> Model:
    return msgpack.decode(WEIGHTS.read_bytes(), type=Model)


def features(sentence: str) -> set[str]:
    """Words and pairs of words, then the same over word classes. `^` serves as the intercept."""
    words = ["^", *_WORD.findall(re.sub("['’]", "", sentence.lower())), "$"]
    classes = [["^"], *map(_classes_of, words[1:-1]), ["$"]]
    shape = [each[0] for each in classes]
    return {
        *words,
        *(f"{word[:4]}*" for word in words if len(word) > 4),
        *(f"{a} {b}" for a, b in pairwise(words)),
        *(f"={name}" for each in classes for name in each),
        *(f"={a} {b}" for left, right in pairwise(classes) for a in left for b in right),
        *(f"={a} {b} {c}" for a, b, c in zip(shape, shape[1:], shape[2:], strict=False)),
        *(f"={shape[1]} .. {name}" for each in classes[2:] for name in each),
        f"length={min(len(words) // 2, 8)}",
    }


def strength(present: set[str]) -> float:
    """What each feature counts for, so that a sentence gains no certainty by being long."""
    return math.sqrt(50 / len(present))


def is_ordinary(word: str) -> bool:
    """Whether it is a common English word, and not the name of a tool."""
    if word in STOP_WORDS or stems([word])[0] in COMMON:
        return True
    return "TOOL" not in _word_classes().get(word, ["TOOL"])


def _classes_of(word: str) -> list[str]:
    if known := _word_classes().get(word):
        return known
    if not word.isalpha():
        return ["NUMBER" if word[0].isdigit() else "PATH"]
    return [next((f"-{end}" for end in ("ing", "ed", "ly", "s") if word.endswith(end)), "-")]


@cache
def _word_classes() -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    for line in WEIGHTS.with_name("word-classes.txt").read_text("utf-8").splitlines():
        name, *words = line.split()
        for word in words:
            classes.setdefault(word, []).append(word if name == "GRAMMAR" else name)
    return classes
