"""Extraction with no language model: the durable statements in a person's messages."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from troth.capture.rules import classifier, dates, prose, wording

Kind = Literal["convention", "preference", "decision", "correction", "fact"]

_KINDS: dict[str, Kind] = {
    "convention": "convention",
    "preference": "preference",
    "decision": "decision",
    "correction": "correction",
    "fact": "fact",
    "identity": "fact",
}
_SPACES = dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f"), " ")  # as copied from a page
_PROPOSE_FROM = 0.7
_SOUND = math.log(_PROPOSE_FROM / (1 - _PROPOSE_FROM))
_NEVER = -20.0
# The classifier sees one sentence. These are what its surroundings add, in log-odds.
_ASKED_TO_REMEMBER = 2.0
_IN_OTHER_LIST = -2.5
_AMID_OTHER_TALK = -0.7


class Statement(Struct, frozen=True):
    """Something worth remembering. `quote` is an exact part of the message; `text` stands alone."""

    text: str
    quote: str
    kind: Kind
    layer: Literal["L1", "L2"]
    certainty: float
    valid_from: datetime | None = None


class _Reading(Struct, frozen=True):
    """One way to take a span of the message, with the log-odds that it is durable."""

    start: int
    end: int
    text: str
    label: str
    odds: float


def extract(messages: Sequence[tuple[str, datetime]]) -> list[list[Statement]]:
    """The statements in each of a person's messages, given with the time it was said."""
    return [_statements(message, said) for message, said in messages]


def _statements(message: str, said: datetime) -> list[Statement]:
    readings = list(_readings(message.translate(_SPACES)))
    # What is said in passing inside a long request is mostly about that request.
    other_talk = sum(len(reading.text.split()) for reading in readings if reading.odds < _SOUND)
    discount = _AMID_OTHER_TALK * math.log(max(other_talk / 8, 1))
    found: dict[str, Statement] = {}
    for reading in readings:
        certainty = 1 / (1 + math.exp(-reading.odds - discount))
        if reading.label in _KINDS and certainty >= _PROPOSE_FROM:
            text, valid_from = dates.resolve(wording.tidy(reading.text), said)
            layer: Literal["L1", "L2"] = "L1" if reading.label == "identity" else "L2"
            quote, kind = message[reading.start : reading.end], _KINDS[reading.label]
            found.setdefault(
                text, Statement(text, quote, kind, layer, round(certainty, 3), valid_from)
            )
    return list(found.values())


def _readings(message: str) -> Iterator[_Reading]:
    last = None
    for sentence in prose.sentences(message):
        if last and (longer := _continued(message, last, sentence)):
            last = longer
            continue
        if last:
            yield last
        last = _best_part(message, sentence)
    if last:
        yield last


def _continued(message: str, last: _Reading, sentence: prose.Sentence) -> _Reading | None:
    """The last reading with this sentence added, if the two can only be understood together."""
    if message[last.end : sentence.start] not in (" ", "  "):
        return None
    text = message[sentence.start : sentence.end]
    both = f"{last.text} {text}"
    if wording.takes_back(text) or (last.odds < 0 and wording.disowns(last.text, text)):
        return _Reading(last.start, sentence.end, both, "musing", _NEVER)
    if last.odds < -2 or not wording.continues(text) or len(both) > prose.LONGEST_SENTENCE:
        return None
    if last.odds > _SOUND:
        return _Reading(last.start, sentence.end, both, last.label, last.odds)
    return _read(message, last.start, sentence.end, sentence.heading)


def _best_part(message: str, sentence: prose.Sentence) -> _Reading:
    """The whole sentence, or the clause that is left beside a request or a question."""
    start, end = sentence.start, sentence.end
    whole = _read(message, start, end, sentence.heading)
    parts = []
    for before, after in wording.joints(message[start:end]):
        left = _read(message, start, start + before, sentence.heading)
        right = _read(message, start + after, end, sentence.heading)
        # "Never use floats, convert to cents" ends like a request, but that is half of the rule.
        is_rest_of_rule = whole.odds > _SOUND and (right.odds > -3 or wording.prohibits(left.text))
        if _is_aside(right) and not is_rest_of_rule:
            parts.append(left)
        if _is_aside(left) and wording.opens_statement(message[right.start : end]):
            parts.append(right)
    sound = (part for part in parts if part.odds > _SOUND and wording.stands_alone(part.text))
    return max(sound, key=lambda part: part.odds, default=whole)


def _is_aside(clause: _Reading) -> bool:
    is_request = clause.label == "task" and clause.odds < -1 and wording.stands_alone(clause.text)
    return is_request or (clause.label == "question" and clause.text.count(" ") > 2)


def _read(message: str, start: int, end: int, heading: str) -> _Reading:
    said = message[start:end]
    signals = wording.lead_in(said)[1]
    text = wording.under(heading, wording.core(said))
    if wording.is_question(text):
        return _Reading(start, end, text, "question", _NEVER)
    if not wording.is_long_enough(text):
        return _Reading(start, end, text, "status", _NEVER)
    chances = classifier.load().classify(text)
    durable = sum(chances[label] for label in _KINDS)
    odds = math.log((durable + 1e-4) / (1 - durable + 1e-4))
    if "remember" in signals or wording.heads_rules(heading) or wording.is_standing(text):
        odds += _ASKED_TO_REMEMBER
    elif heading:
        odds += _IN_OTHER_LIST
    if wording.is_passing(f"{heading} {text}") or wording.is_unsure(text) or wording.dangles(text):
        odds = _NEVER
    if not wording.contrasts(text):
        del chances["correction"]
    fitting = (label for label in chances if (label in _KINDS) == (odds > 0))
    label = max(fitting, key=chances.__getitem__)
    if odds > 0 and "objection" in signals and label != "identity":
        label = "correction"
    return _Reading(start, end, text, label, odds)
