"""Chooses what a session starts with."""

from collections.abc import Sequence

from troth.core.waiting import waiting_count
from troth.model.workarea import BRIEF_MAX_TOKENS, lineage
from troth.ops.recall.earlier import Earlier, fitting
from troth.ops.recall.entries import entries_of, unseen
from troth.render.context import HOST_LIMIT, Context, Line, fit, with_history
from troth.runtime.request import Request
from troth.search.worth import by_worth
from troth.store.queries import memories, recalling
from troth.store.view import View

_SMALLEST_ENTRY = 6  # tokens
_OPENING_TOKENS = 750  # where no budget is set: the brief's usual 400, and lessons and history
_OPENED = "opened"  # the mark of a session that has had its opening


def choose(
    request: Request,
    session: str,
    history: bool,
    shown: Sequence[str],
    max_tokens: int | None,
    max_chars: int,
) -> tuple[Context, int]:
    """The text, and how many proposals wait for the person."""
    view, limit = request.view("injection"), max_tokens or _limit(request)
    budget = min(limit or _OPENING_TOKENS, max_chars)
    wanted = history and _OPENED not in shown
    pointers = Earlier(request, view, session).last_work() if wanted else []
    told, room = fitting(pointers, min(budget // 3, max_chars // 8))
    entries, total = _worthiest(request, view, budget - room, limit)
    context = fit(entries, total, budget - room, max_chars - 4 * room)
    if not set(shown).isdisjoint(context.ids):
        taken = [sides for sides in entries if sides[0].id in context.ids]
        context = unseen(taken, shown, max_chars - 4 * room)
    context = with_history(context, [each.line for each in told], [_OPENED])
    person = request.directory.keys[request.presented.follows or request.presented.name]
    decides = person.reviews or person.administers  # anyone else's inbox waits for others
    return context, waiting_count(request, person) if decides else 0


def brief(request: Request, view: View) -> list[list[Line]]:
    """The memories that a session here starts with, if it is told of no earlier session."""
    limit = _limit(request)
    return _worthiest(request, view, limit or _OPENING_TOKENS, limit)[0]


def _limit(request: Request) -> int | None:
    nodes = request.directory.nodes
    limits = (nodes[path].brief_max_tokens for path in lineage(request.here) if path in nodes)
    return next(filter(None, limits), None)


def _worthiest(
    request: Request, view: View, budget: int, limit: int | None
) -> tuple[list[list[Line]], int]:
    """The entries to open with, and how many memories were on offer."""
    marked = view.brief()
    nos, lessons, total = marked, list[int](), len(marked)
    if request.directory.private_to(request.key.person, request.here):
        most = max(budget, 0) // _SMALLEST_ENTRY
        others, lessons = by_worth(recalling.candidates(view, most))
        nos, total = list(dict.fromkeys([*marked, *others])), memories.count(view)
        lessons = [no for no in lessons if no not in marked]
    statements, learned = entries_of(view, nos), entries_of(view, lessons)
    total -= len(nos) + len(lessons) - len(statements) - len(learned)  # twins count once
    # Lessons have a share of their own, so that neither they nor the rules keep the other out.
    kept = fit(learned, len(learned), budget * 2 // 5, HOST_LIMIT).sizes if learned else {}
    room = min(budget - sum(kept.values()), limit or BRIEF_MAX_TOKENS)
    kept = fit(statements, total, room, 4 * room).sizes | kept
    return [sides for sides in (*statements, *learned) if sides[0].id in kept], total
