"""One project's sessions, with the spans that two labellers marked in them."""

import csv
import json
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

KINDS = ("stated", "implied", "habit")

_LABELS = Path(__file__).with_name("labels")
_NOT_TYPED = ("isMeta", "isSidechain", "isCompactSummary")
_SESSIONS_OF_A_HABIT = 4


class Span(NamedTuple):
    record: str
    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        """Whether they share at least half of the shorter one."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        shorter = min(self.end - self.start, other.end - other.start)
        return self.record == other.record and 2 * shared >= shorter


class Label(NamedTuple):
    labeller: str
    span: Span
    keep: bool
    kind: str
    topic: int


class Point(NamedTuple):
    """A topic that both labellers would keep, or that came up in four sessions."""

    kind: str
    labels: list[Label]


class Record(NamedTuple):
    session: str
    at: str  # to the second, in UTC
    text: str
    is_prompt: bool  # and not a tool's result, or what the host added


class History:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with open(_LABELS / f"{folder.name}.tsv", encoding="utf-8", newline="") as file:
            self.labels = [*map(_label, csv.DictReader(file, delimiter="\t"))]

    @cached_property
    def records(self) -> dict[str, Record]:
        """The records in the user's role. One that a resumed session repeats counts once."""
        found: dict[str, Record] = {}
        for path in sorted(self.folder.glob("*.jsonl")):
            for record in map(json.loads, path.read_bytes().splitlines()):
                if record.get("type") == "user":
                    text = _text(content := record["message"]["content"])
                    at = record.get("timestamp", "")[:19]
                    added = any(map(record.get, _NOT_TYPED)) or "tool_use_id" in str(content)
                    found.setdefault(record["uuid"], Record(path.stem, at, text, not added))
        return found

    @cached_property
    def _by_time(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for uuid, record in self.records.items():
            found[record.at].append(uuid)
        return found

    def locate(self, quote: str, at: str) -> list[Span]:
        """Where a quote is in the records of that second. Redaction may have changed part of it."""
        spans = []
        for uuid in self._by_time.get(at[:19], ()):
            for part in (quote, quote[:30], quote[-30:]):
                if (found := self.records[uuid].text.find(part)) >= 0:
                    start = max(found - quote.find(part), 0)
                    spans.append(Span(uuid, start, start + len(quote)))
                    break
        return spans

    def labels_on(self, spans: list[Span]) -> list[Label]:
        return [label for label in self.labels if any(map(label.span.overlaps, spans))]

    @cached_property
    def points(self) -> list[Point]:
        points = []
        for labels in self.topics():
            keepers = {label.labeller for label in labels if label.keep}
            sessions = {self.records[label.span.record].session for label in labels}
            if len(keepers) == 2:
                kinds = Counter(label.kind for label in labels if label.keep)
                points.append(Point(max(KINDS, key=kinds.__getitem__), labels))
            elif len(sessions) >= _SESSIONS_OF_A_HABIT:
                points.append(Point("habit", labels))
        return points

    def topics(self) -> list[list[Label]]:
        """Each topic is joined to the other labeller's topic that it overlaps most often."""
        shared: dict[int, Counter[int]] = defaultdict(Counter)
        for label in self.labels:
            others = (x for x in self.labels_on([label.span]) if x.labeller != label.labeller)
            shared[label.topic].update(other.topic for other in others)
        group = {topic: topic for topic in shared}
        for topic, counts in shared.items():
            for partner, _ in counts.most_common(1):
                old, new = group[topic], group[partner]
                group = {each: new if was == old else was for each, was in group.items()}
        grouped = defaultdict(list)
        for label in self.labels:
            grouped[group[label.topic]].append(label)
        return list(grouped.values())

    def agreement(self) -> tuple[int, int]:
        """How many messages both labellers would keep, and how many either would."""
        a, b = (
            {label.span.record for label in self.labels if label.keep and label.labeller == who}
            for who in "ab"
        )
        return len(a & b), len(a | b)


def _label(row: dict[str, str]) -> Label:
    span = Span(row["record"], int(row["start"]), int(row["end"]))
    return Label(row["labeller"], span, row["label"] == "keep", row["kind"], int(row["topic"]))


def _text(content: str | list[dict[str, Any]]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(
        block["text"] if block["type"] == "text" else _text(block.get("content") or "")
        for block in content
        if block["type"] in ("text", "tool_result")
    )
