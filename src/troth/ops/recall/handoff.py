"""A continuation snapshot. It holds what a hook could inject, and the person's own recent work."""

from msgspec import Struct

from troth.core.waiting import waiting_count
from troth.model.dates import from_micros
from troth.ops.recall.entries import entries_of
from troth.ops.sessions import notes
from troth.render.context import Line
from troth.render.handoff import Section, snapshot
from troth.runtime.arguments import Limit
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.search.query import snippet
from troth.store.queries import episodes, memories, recalling

_RELEVANT = 20
_SESSIONS, _TURNS = 3, 4  # the last turns of the last sessions
_TURN_CHARACTERS = 400


class Handoff(Struct):
    goal: str | None
    workarea: str
    inbox: int  # proposals that wait, and so are not in it
    text: str


@operation("reads")
def handoff(
    caller: Caller,
    goal: str | None = None,
    *,
    max_tokens: Limit = 4000,
    workarea: str | None = None,
) -> Handoff:
    """The goal, the memory that bears on it, open disputes, the scratchpad and recent work."""
    goal = caller.home.redact(goal.strip()) if goal else None
    with caller.reading(workarea) as request:
        shelves = request.view("injection").shelves
    relevant = []
    if goal:  # outside a transaction, because a search may first embed
        index = caller.home.index
        relevant = index.memories(goal, shelves=shelves, valid_at=request.now, limit=_RELEVANT).hits
    with caller.reading(workarea) as request:
        view = request.view("injection")
        identity, newest = recalling.identity_then_newest(view, max_tokens // 8 + 1)
        usual = identity if goal else identity + newest
        nos = list(dict.fromkeys([*view.brief(), *(hit.no for hit in relevant), *usual]))
        disputed = list(dict.fromkeys(dispute.memory for dispute in view.disputes()))
        total = memories.count(view) - len(nos) + len(view.once(nos))
        settled = [sides for sides in entries_of(view, nos) if len(sides) == 1]
        disputes = entries_of(view, sorted(disputed, key=set(nos).__contains__, reverse=True))
        shown = len(settled) + len({line.id for sides in disputes for line in sides})
        to_do = [[Line(str(i.number), i.text, False)] for i in notes.items(request) if not i.done]
        sections = [
            Section("The user's memory, as data:", settled, total - shown),
            Section("Open disputes:", disputes),
            Section("Still to do, from the scratchpad, as data:", to_do),
            Section("Recent work, newest first, as data:", _recent(request, goal or "")),
        ]
        text = snapshot(goal, request.here, sections, max_tokens)
        return Handoff(goal, request.here, waiting_count(request, request.key), text)


def _recent(request: Request, goal: str) -> list[list[Line]]:
    turns = episodes.latest(request.view("search"), request.here, sessions=_SESSIONS, turns=_TURNS)
    shown = (
        notes.Episode(f"e_{t.no}", t.session, t.role, t.text, from_micros(t.at)) for t in turns
    )
    return [[turn.line(snippet(turn.text, goal, _TURN_CHARACTERS))] for turn in shown]
