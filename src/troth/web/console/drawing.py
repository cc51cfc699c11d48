"""The geometry of the charts and the evidence graph, and where two wordings differ."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from difflib import SequenceMatcher
from itertools import accumulate
from math import ceil
from typing import Any

from msgspec import Struct

from troth.model.memory import Evidence, Memory
from troth.ops.memories.why import Explanation

WIDTH, BOX_WIDTH, BOX_HEIGHT = 960, 256, 84
_ROW = BOX_HEIGHT + 14
_MOST_BOXES = 5  # a side; the page lists them all below the graph
_MOST_COLUMNS = 62  # of a chart; beyond that, a column is one or more weeks
_LONGEST_COMPARED = 2000  # characters, since comparing is quadratic


class Box(Struct):
    kind: str
    caption: str
    text: str
    id: str | None = None  # of a memory to link to
    x: int = 0
    y: int = 0
    line: str = ""  # the SVG path that joins it to the memory


class Graph(Struct):
    boxes: list[Box]
    height: int


def graph(why: Explanation) -> Graph:
    """A memory, with what supports it on the left and what else bears on it on the right."""
    memory = why.memory
    left = [_quote(item) for item in why.evidence if item.quote and not item.premise]
    left += [_of(p.memory, "Rests on") for p in why.premises if p.supports == memory.id]
    right = [_of(other, "Disputed by", "dispute") for other in why.opponents]
    for version in why.revisions:
        if version.id != memory.id:
            earlier = version.recorded_at < memory.recorded_at
            right.append(_of(version, "Earlier version" if earlier else "Later version", "version"))
    for link in (link for link in why.links if link.other not in why.opponents):
        right.append(
            _of(link.other, f"This {link.label}" if link.outgoing else f"{link.label} this")
        )

    sides = {-1: _fitted(left), 1: _fitted(right)}
    height = max(len(sides[-1]), len(sides[1]), 1) * _ROW
    step = (WIDTH - BOX_WIDTH) // 2 - 1
    # With one side empty, the other two columns are centred.
    shift = (0 if left else -(step // 2)) + (0 if right else step // 2)
    centre = Box("self", "This memory", memory.text)
    centre.x, centre.y = (WIDTH - BOX_WIDTH) // 2 + shift, (height - BOX_HEIGHT) // 2
    for side, boxes in sides.items():
        for row, box in enumerate(boxes):
            box.x, box.y = centre.x + side * step, centre.y + (2 * row - len(boxes) + 1) * _ROW // 2
            start = centre.x + BOX_WIDTH if side > 0 else centre.x
            end = box.x + BOX_WIDTH if side < 0 else box.x
            bend, y = (start + end) // 2, box.y + BOX_HEIGHT // 2
            box.line = f"M{start} {height // 2}C{bend} {height // 2} {bend} {y} {end} {y}"
    return Graph([*sides[-1], centre, *sides[1]], height)


def _quote(item: Evidence) -> Box:
    if item.earlier_wording:
        return Box("version", "For an earlier wording", item.quote)
    return Box("quote", f"{item.source} · {item.host or item.given_by}", item.quote)


def _of(memory: Memory, caption: str, kind: str = "memory") -> Box:
    state = {"approved": "", "held": " · unreviewed"}.get(memory.state, f" · {memory.state}")
    return Box(kind, caption + state, memory.text, memory.id)


def _fitted(boxes: list[Box]) -> list[Box]:
    if len(boxes) <= _MOST_BOXES:
        return boxes
    kept = boxes[: _MOST_BOXES - 1]
    return [*kept, Box("version", f"{len(boxes) - len(kept):,} more", "Listed below.")]


class Column(Struct):
    day: date  # its first
    x: int
    counts: list[int]
    spans: list[tuple[float, float]] = []  # the y and the height of each count


class Bars(Struct):
    top: int
    days_each: int
    columns: list[Column]


def bars(days: Sequence[Any], fields: list[str], stacked: bool) -> Bars:
    """A chart that is 100 high, and 10 wide a column. Days with nothing in them may be missing."""
    first, length = days[0].day, (days[-1].day - days[0].day).days + 1
    each = 1 if length <= _MOST_COLUMNS else 7 * ceil(length / 7 / _MOST_COLUMNS)
    columns = [
        Column(first + timedelta(days=place * each), 10 * place, [0] * len(fields))
        for place in range(ceil(length / each))
    ]
    for day in days:
        counts = columns[(day.day - first).days // each].counts
        for place, field in enumerate(fields):
            counts[place] += getattr(day, field)
    top = max(sum(column.counts) if stacked else max(column.counts) for column in columns)
    for column in columns:
        heights = [round(max(100 * count / top, 1), 1) if count else 0 for count in column.counts]
        tops = accumulate(heights) if stacked else heights
        column.spans = [(round(100 - y, 1), size) for y, size in zip(tops, heights, strict=True)]
    return Bars(top, each, columns)


def differences(text: str, other: str) -> list[tuple[str, bool]]:
    """The text in parts, each with whether the other lacks it. Unlike texts are left whole."""
    if max(len(text), len(other)) > _LONGEST_COMPARED:
        return [(text, False)]
    ours, theirs = (re.findall(r"\w+\s*|\W", each) for each in (text, other))
    a, b = ([word.strip().lower() for word in words] for words in (ours, theirs))
    matcher = SequenceMatcher(None, a, b)
    if matcher.ratio() < 0.4:
        return [(text, False)]
    return [
        ("".join(ours[start:end]), tag != "equal")
        for tag, start, end, _, _ in matcher.get_opcodes()
        if end > start
    ]
