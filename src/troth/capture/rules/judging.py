"""What the two sentence models make of one sentence, out of its context."""

import math
import os
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from troth.capture.rules import classifier
from troth.capture.rules.labels import GROUP_OF, LABELS

if TYPE_CHECKING:
    from troth.capture.rules.encoder import Encoder, Reading

# The word model is enough to dismiss most sentences, and then the encoder is never loaded.
_PLAINLY_PASSING = 0.93
_ENCODER_SHARE = 0.6
_WAYS_OF_WORKING = ("habit", "convention", "preference")
_BATCH = 16  # sentences
_MOST_KEPT = 4096

_readings: dict[str, "Reading"] = {}


class Judgement(NamedTuple):
    lasting: float  # the log-odds that it will still matter
    habit: float  # the log-odds that it asks for a way of working
    chances: dict[str, float]  # of each label


@lru_cache(maxsize=_MOST_KEPT)
def judge(text: str) -> Judgement:
    quick = _quickly(text)
    if quick["passing"] > _PLAINLY_PASSING:
        return Judgement(_odds(quick["lasting"]), _odds(1 - quick["passing"]), {"task": 1.0})
    scores = _encoded(text).scores
    total = sum(map(math.exp, scores))
    chances = {label: math.exp(x) / total for label, x in zip(LABELS, scores, strict=True)}
    lasting = sum(chances[label] for label in LABELS if GROUP_OF[label] == "lasting")
    habit = sum(chances[label] for label in _WAYS_OF_WORKING)

    def both(close: float, rough: float) -> float:
        return _ENCODER_SHARE * _odds(close) + (1 - _ENCODER_SHARE) * _odds(rough)

    return Judgement(both(lasting, quick["lasting"]), both(habit, 1 - quick["passing"]), chances)


def likeness(one: str, other: str) -> float:
    """The cosine of two sentences' meanings."""
    return float(_encoded(one).meaning @ _encoded(other).meaning)


def prepare(texts: Iterable[str]) -> None:
    """Encode sentences that are about to be judged, together and on every core."""
    new = [text for text in dict.fromkeys(texts) if text not in _readings][:_MOST_KEPT]
    needed = [text for text in new if _quickly(text)["passing"] <= _PLAINLY_PASSING]
    if len(needed) < _BATCH:
        return
    from concurrent.futures import ThreadPoolExecutor

    batches = [needed[start : start + _BATCH] for start in range(0, len(needed), _BATCH)]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        _keep(needed, [each for batch in pool.map(_encoder().read, batches) for each in batch])


@lru_cache(maxsize=_MOST_KEPT)
def _quickly(text: str) -> dict[str, float]:
    return classifier.load().classify(text)


def _encoded(text: str) -> "Reading":
    if not (reading := _readings.get(text)):
        [reading] = _encoder().read([text])
        _keep([text], [reading])
    return reading


def _keep(texts: list[str], readings: list["Reading"]) -> None:
    if len(_readings) > _MOST_KEPT:
        _readings.clear()
    _readings.update(zip(texts, readings, strict=True))


def _encoder() -> "Encoder":
    from troth.capture.rules import encoder

    return encoder.load()


def _odds(chance: float) -> float:
    return math.log((chance + 1e-4) / (1 - chance + 1e-4))
