"""What the sentence models learn from: invented sentences, and real ones with their labels."""

import math
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.capture.history import History, Label, Span
from troth.capture import transcripts
from troth.capture.rules import prose, wording
from troth.capture.rules.labels import GROUP_OF, GROUPS
from troth.model.episode import Turn

EXAMPLES = Path(__file__).with_name("examples")
_PLAIN_WEIGHT = 0.8  # tidy sentences are easier than what people type
_LONGEST_MESSAGE = 3000
_EXPLANATIONS = 350  # from each project


class Example(NamedTuple):
    text: str
    label: str | None  # a real sentence has only its group
    groups: tuple[float, ...]  # its share in each of `GROUPS`
    weight: float
    source: str

    @property
    def is_scarce(self) -> bool:
        """Hard examples of which there are few count twice."""
        return self.source == "typed" or (not self.label and self.groups[-1] < 0.5)


def invented() -> list[Example]:
    """The name of a file is the label of its lines."""
    return [
        Example(text, file.stem, _only(GROUP_OF[file.stem]), weight, style)
        for style, weight in (("plain", _PLAIN_WEIGHT), ("typed", 1.0))
        for file in sorted((EXAMPLES / style).glob("*.txt"))
        for line in file.read_text("utf-8").splitlines()
        if (text := wording.core(line))
    ]


def real(folder: Path) -> list[Example]:
    """Each sentence that a person typed, and some of its clauses. A text counts once."""
    history, chance = History(folder), random.Random(0)
    repeats = Counter(label.topic for label in history.labels)
    found: dict[str, Example] = {}
    for turn in turns_of(folder):
        if turn.role != "user" or not turn.at or len(turn.text) > _LONGEST_MESSAGE:
            continue
        for said, is_clause in _parts(turn.text):
            places = history.locate(said, turn.at.isoformat())
            touching = history.labels_on(places)
            labels = [label for label in touching if any(_holds(p, label) for p in places)]
            if touching and not labels:
                continue  # a scrap of a labelled span is neither right nor wrong
            if is_clause and not labels and chance.random() < 0.6:
                continue
            weight = min(1, math.sqrt(4 / min(repeats[x.topic] for x in labels))) if labels else 1
            text = wording.core(said)
            if wording.is_long_enough(text) and (labels or text.lower() not in found):
                found[text.lower()] = Example(text, None, _shares(labels), weight, folder.name)
    return list(found.values())


def explanations(folder: Path) -> list[Example]:
    """Some of the agents' sentences. They describe code as pasted reviews do, and are no rules."""
    said = {
        text
        for turn in turns_of(folder)
        if turn.role == "assistant" and not turn.kind
        for sentence in prose.sentences(turn.text)
        if 30 < len(text := re.sub("[*`]", "", sentence.text)) < 160
        and not re.search(r"(?i)^(?:let me|now|i)\b|\b(?:always|never|convention)\b", text)
    }
    chosen = random.Random(0).sample(sorted(said), min(len(said), _EXPLANATIONS))
    return [Example(text, None, _only("passing"), 0.5, "agent") for text in chosen]


def turns_of(folder: Path) -> Iterator[Turn]:
    for path in sorted(folder.glob("*.jsonl")):
        for batch in transcripts.read(path):
            yield from batch.turns


def _parts(message: str) -> Iterator[tuple[str, bool]]:
    for sentence in prose.sentences(message):
        text = sentence.text
        yield text, False
        for start, end in wording.steps(text):
            if end - start < len(text):
                yield text[start:end], True


def _holds(place: Span, label: Label) -> bool:
    shared = min(place.end, label.span.end) - max(place.start, label.span.start)
    return shared >= min(0.6 * (label.span.end - label.span.start), 30)


def _shares(labels: list[Label]) -> tuple[float, ...]:
    if not labels:
        return _only("passing")
    sure = 1.0 if any(x.keep for x in labels) else 0.85 if len(labels) > 1 else 0.6
    habit = sum(label.kind == "habit" for label in labels) / len(labels)
    shares = {"lasting": sure * (1 - habit), "habit": sure * habit, "passing": 1 - sure}
    return tuple(shares[group] for group in GROUPS)


def _only(group: str) -> tuple[float, ...]:
    return tuple(float(each == group) for each in GROUPS)


def mistyped(text: str, chance: random.Random) -> str:
    """The text as someone in a hurry might type it."""
    if chance.random() < 0.5:
        for short in ("dont", "didnt", "doesnt", "cant", "shouldnt", "isnt", "wont", "arent"):
            text = text.replace(short, f"{short[:-1]}'t")
    elif chance.random() < 0.5:
        text = text.replace("'", "")
    if chance.random() < 0.2 and len(text) > 20:
        at = chance.randrange(5, len(text) - 2)
        text = text[:at] + chance.choice([text[at + 1] + text[at], text[at + 1]]) + text[at + 2 :]
    return text
