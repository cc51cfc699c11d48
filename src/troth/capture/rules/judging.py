"""What the two sentence models make of one sentence, out of its context."""

import math
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from troth.capture.rules import classifier
from troth.capture.rules.labels import GROUP_OF, LABELS

if TYPE_CHECKING:
    from troth.capture.rules.encoder import Floats

# The word model is enough to dismiss most sentences, and then the encoder is never loaded.
_PLAINLY_PASSING = 0.93
_ENCODER_SHARE = 0.6
_WAYS_OF_WORKING = ("habit", "convention", "preference")


class Judgement(NamedTuple):
    lasting: float  # the log-odds that it will still matter
    habit: float  # the log-odds that it asks for a way of working
    chances: dict[str, float]  # of each label


@lru_cache(maxsize=4096)
def judge(text: str) -> Judgement:
    quick = classifier.load().classify(text)
    if quick["passing"] > _PLAINLY_PASSING:
        return Judgement(_odds(quick["lasting"]), _odds(1 - quick["passing"]), {"task": 1.0})
    scores = _encoded(text)[0]
    total = sum(map(math.exp, scores))
    chances = {label: math.exp(x) / total for label, x in zip(LABELS, scores, strict=True)}
    lasting = sum(chances[label] for label in LABELS if GROUP_OF[label] == "lasting")
    habit = sum(chances[label] for label in _WAYS_OF_WORKING)

    def both(close: float, rough: float) -> float:
        return _ENCODER_SHARE * _odds(close) + (1 - _ENCODER_SHARE) * _odds(rough)

    return Judgement(both(lasting, quick["lasting"]), both(habit, 1 - quick["passing"]), chances)


def likeness(one: str, other: str) -> float:
    """The cosine of two sentences' meanings."""
    return float(_encoded(one)[1] @ _encoded(other)[1])


@lru_cache(maxsize=4096)
def _encoded(text: str) -> tuple[list[float], "Floats"]:
    from troth.capture.rules import encoder

    return encoder.load().read(text)


def probability(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


def _odds(chance: float) -> float:
    return math.log((chance + 1e-4) / (1 - chance + 1e-4))
