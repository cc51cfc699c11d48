"""From memories' numbers to the entries that an agent is shown."""

from collections.abc import Sequence

from troth.render.context import Context, Line, fit
from troth.store.queries import challenges, memories
from troth.store.view import View


def unseen(entries: list[list[Line]], shown: Sequence[str], max_chars: int) -> Context:
    known = set(shown)
    new = [sides for sides in entries if not known.issuperset(line.id for line in sides)]
    return fit(new, len({line.id for sides in new for line in sides}), max_chars, max_chars)


def entries_of(view: View, nos: list[int]) -> list[list[Line]]:
    if not nos:
        return []
    nos = view.once(nos)
    opponents = view.opponents(nos)
    rows, doubted = memories.lines(view, [*nos, *opponents]), challenges.challenged(view, nos)
    stale = challenges.outdated(view, nos)
    lines = {no: Line._make((*row, no in doubted, no in stale)) for no, row in rows.items()}
    return [[lines[side] for side in (no, *opponents.get(no, ()))] for no in nos if no in lines]
