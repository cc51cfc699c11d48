"""What hooks put before an agent. Nothing here imports the model, numpy or msgspec."""

from collections.abc import Sequence
from typing import NamedTuple

from troth.core.waiting import waiting_count
from troth.model.workarea import BRIEF_MAX_TOKENS, lineage
from troth.ops.recall.earlier import PROMPTED, Earlier, Pointer
from troth.render.context import Context, Line, fence, fit, with_history
from troth.render.history import HEADING
from troth.render.text import one_line, tokens
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.search.worth import by_worth
from troth.store.queries import challenges, memories, recalling
from troth.store.view import View

HOST_LIMIT = 10_000  # characters: what Claude Code and Codex pass on whole
_SMALLEST_ENTRY = 6  # tokens
_OPENING_TOKENS = 750  # where no budget is set: the brief's usual 400, and lessons and history
_OPENED = "opened"  # the mark of a session that has had its opening
_GREETING = 25  # characters, up to which a prompt that finds nothing is not counted as the first


class Opening(NamedTuple):
    context: Context
    waiting: int  # proposals in the person's inbox, to tell the person and not the model


@operation("reads")
def opening_context(
    caller: Caller,
    *,
    session: str = "",
    history: bool = True,
    shown: Sequence[str] = (),
    max_tokens: int | None = None,
    max_chars: int = HOST_LIMIT,
    workarea: str | None = None,
) -> Opening:
    """What a session starts with, apart from what it was already `shown`.

    The brief comes first. Where nobody else reads, the other memories follow by worth, and then
    lessons. With `history`, a few lines on the last work here, outside this `session`, end it.
    """
    with caller.reading(workarea) as request:
        view, nodes = request.view("injection"), request.directory.nodes
        limits = (nodes[path].brief_max_tokens for path in lineage(request.here) if path in nodes)
        limit = max_tokens or next(filter(None, limits), None)
        budget = min(limit or _OPENING_TOKENS, max_chars)
        wanted = history and _OPENED not in shown
        pointers = Earlier(request, view, session).last_work() if wanted else []
        told, room = _fitting(pointers, min(budget // 3, max_chars // 8))
        entries, total = _worthiest(request, view, budget - room, limit)
        context = fit(entries, total, budget - room, max_chars - 4 * room)
        if not set(shown).isdisjoint(context.ids):
            fitting = [sides for sides in entries if sides[0].id in context.ids]
            context = _unseen(fitting, shown, max_chars - 4 * room)
        context = with_history(context, [each.line for each in told], [_OPENED])
        person = request.directory.keys[request.presented.follows or request.presented.name]
        decides = person.reviews or person.administers  # anyone else's inbox waits for others
        return Opening(context, waiting_count(request, person) if decides else 0)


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


@operation("reads")
def prompt_context(
    caller: Caller,
    prompt: str,
    *,
    session: str | None = None,
    shown: Sequence[str] = (),
    max_chars: int = HOST_LIMIT,
    workarea: str | None = None,
) -> Context:
    """The memories relevant to a prompt, if any are, apart from those already `shown`.

    Given the name of its `session`, it also points at earlier sessions on the same thing.
    """
    from troth.search.relevant import relevant

    with caller.reading(workarea) as request:
        view = request.view("injection")
        nos = relevant(request.db, prompt, shelves=view.shelves, valid_at=request.now)
        if session is None or not prompt:
            return _unseen(entries_of(view, nos), shown, max_chars)
        pointers = Earlier(request, view, session).for_prompt(prompt, set(shown))
        told, room = _fitting(pointers, max_chars // 8)
        context = _unseen(entries_of(view, nos), shown, max_chars - 4 * room)
        marks = [each.mark for each in told]
        if PROMPTED not in shown and (told or len(prompt) > _GREETING):
            marks.append(PROMPTED)
        return with_history(context, [each.line for each in told], marks)


@operation("reads")
def already_told(
    caller: Caller, statements: Sequence[str] = (), *, workarea: str | None = None
) -> list[str]:
    """The ids of the memories among some statements that an agent has from its rule file."""
    with caller.reading(workarea) as request:
        told = set(statements)
        found = memories.saying(request.view("injection"), [*told])
        return [id for id, text in found if text in told or one_line(text) in told]


def _fitting(pointers: list[Pointer], budget: int) -> tuple[list[Pointer], int]:
    """Those that fit, and the tokens that they take with their heading."""
    kept, used = [], tokens(fence("", HEADING))
    for each in pointers:
        if used + (size := tokens(each.line) + 1) <= budget:
            kept.append(each)
            used += size
    return kept, used if kept else 0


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
