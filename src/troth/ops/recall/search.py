"""Searching memories and sessions."""

import re
from datetime import datetime
from typing import Generic, TypedDict, Unpack

from msgspec import Struct, structs

from troth.core import lookup
from troth.model.dates import from_micros
from troth.model.episode import Role
from troth.model.memory import Kind, Layer, Memory, Results, T
from troth.model.workarea import UNIVERSE
from troth.runtime.arguments import Limit, When, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.search.query import Filters, Mode, Scored, snippet
from troth.search.text import are_foreign
from troth.store.queries import episodes, memories
from troth.store.view import View

_ID = re.compile(r"m_[0-9a-f]{12}")


class Found(Results[T], Generic[T]):
    workarea: str  # where the search was made from
    notice: str | None  # why it was less than was asked for, if it was
    corrected: str | None = None  # the query that was searched for, if a word was misspelt

    def remark(self) -> str | None:
        """What to tell the reader beside the results."""
        spelling = (
            self.corrected and f'Corrected the spelling, and searched for "{self.corrected}".'
        )
        return " ".join(filter(None, (spelling, self.notice))) or None


class Hit(Memory, kw_only=True):
    score: float
    snippet: str
    signals: dict[str, float]


class TurnHit(Struct, kw_only=True):
    id: str
    session: str
    index: int
    role: Role
    text: str
    snippet: str
    speaker: str | None
    at: datetime
    host: str | None
    workarea: str
    score: float
    signals: dict[str, float]
    reply_to: str | None = None  # the id of the result before it, if it is listed as its reply


class Period(TypedDict, total=False):
    """When it was said."""

    after: When | None
    before: When | None


class WhichMemories(Period, total=False):
    kind: Kind | None
    layer: Layer | None
    as_of: When | None
    valid_at: When | None


class WhichTurns(Period, total=False):
    host: str | None
    role: Role | None


class Indexed(Struct):
    embedded: int
    foreign: bool = False  # if any were embedded, whether the latest prompts are not English


def _period(which: Period) -> tuple[int | None, int | None]:
    return micros(which.get("after")), micros(which.get("before"))


@operation("reads")
def search(
    caller: Caller,
    query: str,
    *,
    mode: Mode = "semantic",
    limit: Limit = 10,
    explain: bool = False,
    workarea: str | None = None,
    **which: Unpack[WhichMemories],
) -> Found[Hit]:
    """The memories that best answer a query, or the one whose id it is.

    `explain` gives each signal's part of the score.
    """
    with caller.reading(workarea) as request:
        as_of = micros(which.get("as_of"))
        view = request.view("search", as_of=as_of, valid_at=micros(which.get("valid_at")))
        if _ID.fullmatch(id := query.strip().lower()):
            return Found(_with_id(view, id), request.here, None)
        only = None if as_of is None else memories.numbers(view)
    for wanted in (limit, 2 * limit):  # again only if promoted copies took some of the places
        # Outside any transaction, because a search first embeds what was written since the last.
        ranked = caller.home.index.memories(
            query,
            shelves=view.shelves,
            valid_at=view.valid[0],
            only=only,
            filters=Filters(*_period(which), kind=which.get("kind"), layer=which.get("layer")),
            mode=mode,
            limit=wanted,
            explain=explain,
        )
        with caller.home.backend.reading() as view.db:
            nos = [hit.no for hit in ranked.hits]
            still = memories.workareas(view, nos)
            kept = set(view.once(nos) if UNIVERSE in still.values() else nos)
            scored = [hit for hit in ranked.hits if hit.no in still and hit.no in kept][:limit]
            found = lookup.memories(view, [hit.no for hit in scored])
        if len(kept) == len(nos) or len(nos) < wanted:
            break
    hits = [
        Hit(
            **structs.asdict(m),
            score=hit.score,
            snippet=snippet(m.text, ranked.corrected or query),
            signals=hit.signals,
        )
        for m, hit in zip(found, scored, strict=True)
    ]
    return Found(hits, request.here, ranked.notice, ranked.corrected)


def _with_id(view: View, id: str) -> list[Hit]:
    found = lookup.memories(view, [no for no, *_ in memories.with_ids(view, [id])])
    return [
        Hit(**structs.asdict(m), score=1, snippet=snippet(m.text, id), signals={}) for m in found
    ]


@operation("reads")
def search_sessions(
    caller: Caller,
    query: str,
    *,
    mode: Mode = "semantic",
    limit: Limit = 10,
    explain: bool = False,
    replies: bool = False,
    workarea: str | None = None,
    **which: Unpack[WhichTurns],
) -> Found[TurnHit]:
    """The turns of the person's own sessions that best answer a query. None of it is reviewed.

    With `replies`, each prompt is followed by the agent's last word on it, beyond `limit`.
    """
    with caller.reading(workarea) as request:
        view = request.view("search")
    ranked = caller.home.index.episodes(
        query,
        shelves=view.shelves,
        filters=Filters(*_period(which), host=which.get("host"), role=which.get("role")),
        mode=mode,
        limit=limit,
        explain=explain,
    )
    with caller.home.backend.reading() as view.db:  # the index is not trusted with who sees what
        turns = episodes.by_number(view, [hit.no for hit in ranked.hits])
        prompts = [no for no, turn in turns.items() if turn.role == "user"]
        answers = episodes.replies(view, prompts) if replies else {}
    scored = {hit.no: hit for hit in ranked.hits if hit.no in turns}
    query = ranked.corrected or query
    hits: dict[int, TurnHit] = {}
    for no, hit in scored.items():
        hits.setdefault(no, _turn_hit(turns[no], hit, query))
        if (reply := answers.get(no)) and reply.no not in hits:
            own = scored.get(reply.no) or Scored(reply.no, hit.score, {})
            hits[reply.no] = _turn_hit(reply, own, query, reply_to=hits[no].id)
    return Found(list(hits.values()), request.here, ranked.notice, ranked.corrected)


def _turn_hit(
    turn: episodes.StoredTurn, hit: Scored, query: str, reply_to: str | None = None
) -> TurnHit:
    return TurnHit(
        id=f"e_{turn.no}",
        session=turn.session,
        index=turn.position,
        role=turn.role,
        text=turn.text,
        snippet=snippet(turn.text, query),
        speaker=turn.speaker,
        at=from_micros(turn.at),
        host=turn.host,
        workarea=turn.workarea,
        score=hit.score,
        signals=hit.signals,
        reply_to=reply_to,
    )


@operation("writes", stepwise=True)
def index(caller: Caller, *, check_model: bool = True) -> Indexed:
    """Embed whatever has no vector yet. Returns when nothing is pending.

    `check_model` reads the model's files for damage even when there is nothing to embed.
    """
    with caller.reading():
        pass  # only to know the key
    if not (embedded := caller.home.index.embed_pending(caller.progress, check_model=check_model)):
        return Indexed(0)
    with caller.reading() as request:
        return Indexed(embedded, are_foreign(episodes.prompts(request.view("search"), 200)))
