"""What upkeep notices in approved memories. Nothing here writes, or compares all pairs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from troth.capture.compare import compare, repeat_key
from troth.model.access import EVERYONE
from troth.model.memory import Kind, Layer, Signal, confidence
from troth.model.workarea import within
from troth.runtime.request import Request

DAY = 86_400_000_000
REVIEW_DAYS = 30
STABLE_REVIEW_DAYS = 180  # once a person has reaffirmed it
DECAY_FLOOR = 0.3  # disuse says little, so it takes confidence no lower than about this

Rule = Literal["deprecation", "duplicate", "reinforcement", "decay"]


class Standing(NamedTuple):
    """An approved memory that holds now."""

    no: int
    id: str
    text: str
    kind: Kind
    layer: Layer
    workarea: str
    about: str | None
    tags: str
    certainty: float
    fingerprint: int
    valid_from: int | None
    valid_until: int | None
    approved_at: int
    shared: bool  # false while only its self-signer sees it


class Suggestion(Struct):
    id: str  # the memory's
    workarea: str
    rule: Rule
    action: Literal["retire", "reaffirm", "decay"]
    reason: str
    text: str | None = None


class Review(NamedTuple):
    overdue: list[str]
    suggestions: list[Suggestion]


def standing(request: Request) -> list[Standing]:
    """What the caller sees at and below their workarea, oldest first."""
    shelves, here = request.directory.shelves, request.here
    view = request.view("search")
    view.shelves = frozenset(no for no in view.shelves if within(shelves[no][0], here))
    columns = ", ".join(f"m.{name}" for name in Standing._fields[:-2])
    approved_at = "(SELECT decided_at FROM proposals WHERE id = m.id)"
    rows = view.select(f"{columns}, {approved_at}, m.shelf, m.state", "TRUE")
    return sorted(
        Standing._make((*row[:-2], shelves[row[-2]][1] == EVERYONE))
        for row in rows
        if row[-1] == "approved"
    )


def repeats(memories: Iterable[Standing]) -> list[list[Standing]]:
    """The groups that say one thing of one period, in whichever workareas."""
    blocks = defaultdict(list)
    for memory in memories:
        said = memory.fingerprint if memory.about else repeat_key(memory.text)
        blocks[said, memory.valid_from, memory.valid_until].append(memory)
    groups = []
    for first, *others in (block for block in blocks.values() if len(block) > 1):
        verdicts = compare(first.text, [other.text for other in others])
        same = [m for m, v in zip(others, verdicts, strict=True) if m.about or v == "duplicate"]
        groups += [[first, *same]] * bool(same)
    return groups


def duplicates(request: Request, memories: Sequence[Standing]) -> Iterator[Suggestion]:
    """Retire each repeat within a workarea. No text is rewritten, so none reaches a new reader."""
    briefed = set(request.view("search").brief())
    for group in repeats(memories):
        kept: dict[str, Standing] = {}
        for m in sorted(group, key=lambda m: (not m.shared, m.no not in briefed, m.layer, m.no)):
            keeper = kept.setdefault(m.workarea, m)
            if keeper is not m and m.no not in briefed and m.layer >= keeper.layer:
                yield Suggestion(m.id, m.workarea, "duplicate", "retire", f"Repeats {keeper.id}.")


def unfounded(request: Request, memories: Sequence[Standing]) -> Iterator[Suggestion]:
    fallen = set(
        request.db.column(
            "SELECT v.memory FROM evidence v JOIN proposals p ON p.id = v.premise"
            " WHERE v.premise IS NOT NULL AND p.workarea IN (?*) GROUP BY v.memory"
            " HAVING SUM(CASE WHEN p.state IN ('held', 'approved') THEN 1 ELSE 0 END) = 0",
            list(request.lookup_view().scope.workareas),
        )
    )
    for m in memories:
        if m.id in fallen:
            yield Suggestion(m.id, m.workarea, "deprecation", "retire", "All its premises ended.")


def review(request: Request, memories: Sequence[Standing]) -> Review:
    """What each memory's signals call for. A decay is itself a review, so it cannot compound."""
    history: dict[str, list[tuple[Signal, int]]] = defaultdict(list)
    for id, signal, at in request.db.rows("SELECT memory, signal, at FROM signals ORDER BY seq"):
        history[id].append((signal, at))
    found = Review([], [])
    for memory in memories:
        signals = history.get(memory.id, [])
        late = _overdue(memory, signals, request.now)
        if late:
            found.overdue.append(memory.id)
        if signals or late:
            found.suggestions.extend(_called_for(memory, [signal for signal, _ in signals], late))
    return found


def _overdue(memory: Standing, signals: list[tuple[Signal, int]], now: int) -> bool:
    if memory.layer == "L1":
        return False  # who someone is does not fade with disuse
    reviewed, days = memory.approved_at, REVIEW_DAYS
    for signal, at in signals:
        if signal in ("reaffirm", "decay", "reinforced"):
            reviewed = max(reviewed, at)
        if signal in ("reaffirm", "decay", "corrected"):
            days = STABLE_REVIEW_DAYS if signal == "reaffirm" else REVIEW_DAYS
    return now - reviewed >= days * DAY


def _called_for(memory: Standing, signals: list[Signal], late: bool) -> Iterator[Suggestion]:
    def since(*last: Signal) -> list[Signal]:
        return signals[max((i + 1 for i, s in enumerate(signals) if s in last), default=0) :]

    where = memory.id, memory.workarea
    corrections = since("reinforced", "reaffirm").count("corrected")
    fresh = since("reaffirm", "decay", "corrected")
    if corrections >= 2:
        yield Suggestion(*where, "deprecation", "retire", f"Corrected {corrections} times.")
    elif (times := fresh.count("reinforced")) >= 2:
        yield Suggestion(*where, "reinforcement", "reaffirm", f"Reinforced {times} times.")
    elif late and "cited" in fresh:
        yield Suggestion(*where, "reinforcement", "reaffirm", "Due for review, and in use.")
    elif late and confidence(memory.certainty, signals) > DECAY_FLOOR:
        yield Suggestion(*where, "decay", "decay", "Due for review, and not cited.")
