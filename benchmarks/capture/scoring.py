"""An inbox against the labels."""

from collections import Counter
from collections.abc import Sequence

from benchmarks.capture.history import KINDS, History, Span

HEADING = (
    "| Project | Precision | Points found | `keep` only | First quote only | First ten "
    "| Stated | Implied | Habits | Labellers agree |\n" + "|---" * 10 + "|"
)
_COLUMNS = ("good", "found", "keep", "first", "top", *KINDS, "agreed")

# For each column, how many were right, under its name, and of how many, under "of " and its name.
Score = Counter[str]


def score(history: History, inbox: Sequence[list[list[Span]]]) -> Score:
    """`inbox` has, for each proposal in order, the places of each of its quotes."""
    result: Score = Counter()

    def count(column: str, right: object) -> None:
        result[column] += bool(right)
        result[f"of {column}"] += 1

    quoted = set()
    for rank, quotes in enumerate(inbox):
        labels = history.labels_on([span for spans in quotes for span in spans])
        quoted.update(labels)
        count("good", labels)
        count("keep", any(label.keep for label in labels))
        count("first", quotes and history.labels_on(quotes[0]))
        if rank < 10:
            count("top", labels)
    for point in history.points:
        count("found", quoted.intersection(point.labels))
        count(point.kind, quoted.intersection(point.labels))
    result["agreed"], result["of agreed"] = history.agreement()
    return result


def row(name: str, result: Score) -> str:
    def cell(column: str) -> str:
        right, of = result[column], result[f"of {column}"]
        return f"{right / max(of, 1):.2f} ({right}/{of})"

    return f"| {name} | {' | '.join(map(cell, _COLUMNS))} |"
