"""What hooks put before an agent. Nothing here imports the model, numpy or msgspec."""

from collections.abc import Sequence
from typing import NamedTuple

from troth.core.waiting import waiting_count
from troth.model.workarea import BRIEF_MAX_TOKENS, lineage
from troth.render.context import Context, Line, fit
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.store.queries import challenges, memories
from troth.store.view import View

HOST_LIMIT = 10_000  # characters: what Claude Code and Codex pass on whole
_SMALLEST_ENTRY = 6  # tokens


class Opening(NamedTuple):
    context: Context
    waiting: int  # proposals in the person's inbox, to tell the person and not the model


@operation("reads")
def opening_context(
    caller: Caller,
    *,
    shown: Sequence[str] = (),
    max_tokens: int | None = None,
    max_chars: int = HOST_LIMIT,
    workarea: str | None = None,
) -> Opening:
    """What a session starts with: the brief, apart from what was already `shown`.

    Where there is none and nobody else reads, it is the identity facts, then the newest memories.
    """
    with caller.reading(workarea) as request:
        view, nodes = request.view("injection"), request.directory.nodes
        limits = (nodes[path].brief_max_tokens for path in lineage(request.here) if path in nodes)
        budget = max_tokens or next(filter(None, limits), BRIEF_MAX_TOKENS)
        nos = view.brief()
        total = len(nos)
        if not nos and request.directory.private_to(request.key.person, request.here):
            most = min(max(budget, 0), 2**31) // _SMALLEST_ENTRY
            nos, total = [*memories.identity_then_newest(view, most)], memories.count(view)
        entries = entries_of(view, nos)
        context = fit(entries, total - len(nos) + len(entries), budget, max_chars)
        if shown:
            fitting = [sides for sides in entries if sides[0].id in context.ids]
            context = _unseen(fitting, shown, max_chars)
        person = request.directory.keys[request.presented.follows or request.presented.name]
        decides = person.reviews or person.administers  # anyone else's inbox waits for others
        return Opening(context, waiting_count(request, person) if decides else 0)


@operation("reads")
def prompt_context(
    caller: Caller,
    prompt: str,
    *,
    shown: Sequence[str] = (),
    max_chars: int = HOST_LIMIT,
    workarea: str | None = None,
) -> Context:
    """The memories relevant to a prompt, if any are, apart from those already `shown`."""
    from troth.search.relevant import relevant

    with caller.reading(workarea) as request:
        view = request.view("injection")
        nos = relevant(request.db, prompt, shelves=view.shelves, valid_at=request.now)
        return _unseen(entries_of(view, nos), shown, max_chars)


def _unseen(entries: list[list[Line]], shown: Sequence[str], max_chars: int) -> Context:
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
    lines = {no: Line(*row, no in doubted, no in stale) for no, row in rows.items()}
    return [[lines[side] for side in (no, *opponents.get(no, ()))] for no in nos if no in lines]
