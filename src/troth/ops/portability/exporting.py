"""What a key sees, a part at a time, for an export."""

from msgspec import Struct

from troth.core import lookup
from troth.model.dates import from_micros
from troth.model.memory import Evidence
from troth.model.workarea import UNIVERSE
from troth.ops.past.sessions import Episode
from troth.ops.portability.export_file import Bookmark, SeenMemory, SeenTurn
from troth.runtime.arguments import Offset
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.store.pairs import grouped
from troth.store.queries import episodes, memories, portability, projects, proposals
from troth.store.working import bookmarks, scratchpad

_PAGE = 200


class Exported(Struct):
    path: str
    whole: bool  # with the journal, and so with everyone's content and all history
    entries: int
    memories: int
    turns: int = 0


class Part(Struct):
    lines: list[SeenMemory | SeenTurn | Bookmark]
    next: tuple[int, int] | None


@operation("reads")
def export_part(
    caller: Caller,
    memory: Offset = 0,
    turn: Offset = 0,
    *,
    private: bool = True,
    workarea: str | None = None,
) -> Part:
    """Part of what the caller sees. Call it again with `next`, until there is none.

    Without `private`, it has no turn or scratchpad, and does not say where a quote was said.
    """
    if memories := memories_after(caller, memory, workarea):
        for line in () if private else memories[1]:
            line.evidence = [
                Evidence(quote=e.quote, source=e.source, given_by=e.given_by, said_at=e.said_at)
                for e in line.evidence
            ]
        return Part([*memories[1]], (memories[0], turn))
    if not private:
        return Part([], None)
    with caller.reading(workarea) as request:
        view = request.lookup_view()
        if turns := episodes.after(view, turn, _PAGE):
            said = (
                Episode(f"e_{t.no}", t.session, t.role, t.text, from_micros(t.at)) for t in turns
            )
            return Part([*map(SeenTurn, said)], (memory, turns[-1].no))
        pads = [
            bookmarks.of_scratchpad(request.db, person, path)
            for person, path in scratchpad.owners(request.db)
            if person == request.key.person and path in view.scope.workareas
        ]
        return Part([Bookmark(*row) for row in pads], None)


def memories_after(
    caller: Caller, after: int, workarea: str | None
) -> tuple[int, list[SeenMemory]] | None:
    """The next memories in view, with the person's own that await review, and the last's number."""
    with caller.reading(workarea) as request:
        view = request.lookup_view()
        awaiting = [path for path in request.reviewable() if path != UNIVERSE]
        ids = portability.memories_after(view, after, awaiting, _PAGE)
        if not ids:
            return None
        records = [
            *proposals.by_id(view, request.key, request.reviewable, [*ids.values()]).values()
        ]
        evidence = lookup.evidence(request, view, records)
        retired = [record.memory or 0 for record in records if record.state == "retired"]
        ends = memories.end_dates(view, retired) if retired else {}
        records.sort(key=lambda record: record.memory or 0)
        known = projects.aliases(request.db, request.key.person)
        aliases = grouped((path, alias) for alias, path in known)
        lines = []
        for record, memory in zip(records, lookup.memories(view, records), strict=True):
            memory.valid_until = lookup.moment(ends.get(record.memory or 0)) or memory.valid_until
            lines.append(SeenMemory(memory, evidence.get(memory.id, []), aliases[memory.workarea]))
        return max(ids), lines
