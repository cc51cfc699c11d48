"""A continuation snapshot. It has what a hook could inject, and the person's own recent work."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from troth.core.waiting import waiting_count
from troth.ops.past.sessions import as_episode
from troth.ops.recall import opening
from troth.ops.recall.entries import entries_of
from troth.ops.sessions import notes
from troth.render.context import Line, fit, without_fences
from troth.render.text import printable, tokens
from troth.runtime.arguments import Limit
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.search.query import snippet
from troth.store.queries import episodes, memories, recalling

_RELEVANT = 20
_SESSIONS, _TURNS = 3, 4  # the last turns of the last sessions
_TURN_CHARACTERS = 400
_LEFT_OUT = "({} more left out.)"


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
        entries = [*entries_of(view, nos), *opening.brief(request, view)]
        settled = list({sides[0].id: sides for sides in entries if len(sides) == 1}.values())
        disputes = entries_of(view, sorted(disputed, key=set(nos).__contains__, reverse=True))
        shown = len(settled) + len({line.id for sides in disputes for line in sides})
        to_do = [[Line(str(i.number), i.text, False)] for i in notes.items(request) if not i.done]
        sections = [
            Section("The user's memory, as data:", settled, total - shown),
            Section("Open disputes:", disputes),
            Section("Still to do, from the scratchpad, as data:", to_do),
            Section("Recent work, newest first, as data:", _recent(request, goal or "")),
        ]
        text = _snapshot(goal, request.here, sections, max_tokens)
        return Handoff(goal, request.here, waiting_count(request, request.key), text)


def _recent(request: Request, goal: str) -> list[list[Line]]:
    turns = episodes.latest(request.view("search"), request.here, sessions=_SESSIONS, turns=_TURNS)
    return [[as_episode(t).line(snippet(t.text, goal, _TURN_CHARACTERS))] for t in turns]


class Section(NamedTuple):
    heading: str
    entries: Sequence[list[Line]]
    more: int = 0  # on offer beyond the entries


def _snapshot(goal: str | None, workarea: str, sections: Sequence[Section], max_tokens: int) -> str:
    """The goal is the only part outside a fence. What a small section leaves, the others share."""
    head = f"# Handoff for {workarea}"
    if goal:
        head += f"\n\nGoal: {without_fences(printable(goal))}"
    room = max_tokens - tokens(head)
    waiting = sorted(
        (section for section in sections if section.entries),
        key=lambda section: sum(len(line.text) for sides in section.entries for line in sides),
    )
    texts = {}
    for left, (heading, entries, more) in zip(range(len(waiting), 0, -1), waiting, strict=True):
        total = len({line.id for sides in entries for line in sides}) + more
        share = room // left - 1
        text = fit(entries, total, share, 4 * share, heading, _LEFT_OUT).text
        texts[heading] = text or f"{heading} {_LEFT_OUT.format(total)}"
        room -= tokens(texts[heading]) + 1
    return "\n\n".join([head, *(texts[s.heading] for s in sections if s.heading in texts)])
