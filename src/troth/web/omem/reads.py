"""OMEM's routes that read beliefs."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Annotated, Any, TypeVar

from msgspec import Meta, Struct

from troth.client import Plumbing, Troth
from troth.model.errors import NotFound
from troth.model.memory import Evidence, Memory, Page
from troth.ops.memories.beliefs import Dispute
from troth.runtime.arguments import Limit, Offset, micros
from troth.web.omem import scopes, shapes
from troth.web.omem.routing import route
from troth.web.omem.shapes import Json, subject

T = TypeVar("T")


class Listing(Struct):
    viewer: str | None = None
    as_of: str | None = None
    valid_at: str | None = None
    limit: Limit | None = None
    offset: Offset = 0


class Assertions(Listing):
    subject: str | None = None
    agent: str | None = None  # only those that it made
    open: bool = True  # nothing else is ever listed


class Recall(Listing):
    about: str | list[str] | None = None
    context: str | None = None
    task: str | None = None
    entities: list[str] | None = None
    max_chars: Annotated[int, Meta(ge=0)] | None = None
    agent: str | None = None
    user: str | None = None


def clock(as_of: str | None) -> int:
    return time.time_ns() // 1000 if (then := micros(as_of)) is None else then


def evidence_of(
    memory: Troth, of: Sequence[Memory], as_of: str | None = None
) -> dict[str, list[Evidence]]:
    return defaultdict(list, memory.evidence([m.id for m in of], as_of=as_of) if of else {})


def _times(asked: Listing) -> dict[str, Any]:
    return {"as_of": asked.as_of, "valid_at": asked.valid_at}


def _listed(asked: Listing) -> dict[str, Any]:
    return {**_times(asked), "limit": asked.limit, "offset": asked.offset}


def _paged(found: list[T], asked: Listing) -> Page[T]:
    return Page(found[asked.offset :][: asked.limit], len(found))


def _fitting(found: Sequence[Memory], max_chars: int | None) -> Sequence[Memory]:
    sizes = accumulate(len(m.text) for m in found)
    return found if max_chars is None else found[: sum(size <= max_chars for size in sizes)]


def as_assertions(memory: Troth, found: Sequence[Memory], as_of: str | None = None) -> list[Json]:
    evidence = evidence_of(memory, found, as_of)
    return [shapes.assertion(m, evidence[m.id]) for m in found]


@route("POST", "/queries/proposition-state", brief=True)
def believes(
    memory: Troth,
    subjects: list[str],
    proposition: str,
    as_of: str | None = None,
    valid_at: str | None = None,
) -> Json:
    belief = memory.believes(subject(subjects), proposition, as_of=as_of, valid_at=valid_at)
    return {"state": belief.state, "as_of": clock(as_of), "labels": belief.labels}


@route("POST", "/recall")
def recall(memory: Troth, asked: Recall) -> Json:
    about, viewer = _about(asked), asked.viewer or asked.agent
    if (asked.context, asked.task, asked.entities) != (None, None, None):
        return _pack(memory, asked, 10)
    if viewer:
        page = _paged(scopes.shown(memory, memory.recall(about, **_times(asked)), viewer), asked)
    else:
        page = memory.recall(about, **_listed(asked))
    kept = _fitting(page.results, asked.max_chars)
    evidence = evidence_of(memory, kept, asked.as_of)
    rows = [shapes.row(m, evidence[m.id]) for m in kept]
    return {
        "about": asked.about,
        "memories": rows,
        "count": len(rows),
        "total": page.total,
        "note": None,
    }


def _about(asked: Recall) -> str:
    return subject([asked.about] if isinstance(asked.about, str) else asked.about or [])


def _first(
    read: Callable[..., Iterable[Memory]], what: str, asked: Recall, most: int
) -> list[Memory]:
    """The first results in the agent's scope, however many of others' come before them."""
    limit = most
    while True:
        found = [*read(what, limit=min(limit, 2**31), **_times(asked))]
        kept = [m for m in found if scopes.admits(m, asked.viewer or asked.agent)]
        if len(kept) >= most or len(found) < limit:
            return kept[:most]
        limit *= 4


def _pack(memory: Troth, asked: Recall, default_limit: int) -> dict[str, Any]:
    began, limit = time.perf_counter(), asked.limit or default_limit
    most = asked.offset + limit
    entities = [*filter(None, [_about(asked)]), *(asked.entities or [])]
    query = " ".join(filter(None, (asked.task, asked.context)))
    hits = _first(memory.search, query, asked, most) if query.strip() else []
    named = {m.id: m for e in entities for m in _first(memory.recall, e, asked, most)}
    # What is both named and relevant, then the rest of what is named, then what is only relevant.
    ranked = [*(hit for hit in hits if hit.id in named), *named.values(), *hits]
    candidates = list({m.id: m for m in ranked}.values())[asked.offset :]
    fitting = _fitting(candidates[:limit], asked.max_chars)
    kept = scopes.shown(memory, fitting, asked.viewer or asked.agent)
    rivals = {id: memory.read(id) for id in {id for m in kept for id in m.conflicts}}
    evidence = evidence_of(memory, kept, asked.as_of)
    return {
        "memories": [
            shapes.item(
                m,
                evidence[m.id],
                "named" if m.id in named else "relevant",
                [rivals[id] for id in m.conflicts],
            )
            for m in kept
        ],
        "context": {
            "agent": asked.agent,
            "entities": entities,
            "as_of": clock(asked.as_of),
            "task": asked.task,
            "user": asked.user,
        },
        "excluded": [{"id": m.id, "reason": "no room"} for m in candidates[len(kept) :]],
        "stats": {
            "candidates": len(candidates),
            "included": len(kept),
            "excluded": len(candidates) - len(kept),
            "latency_ms": round(1000 * (time.perf_counter() - began), 2),
        },
    }


@route("POST", "/brief")
def brief(memory: Troth, asked: Recall) -> Json:
    """A pack in sections. Troth generalises nothing, so it has no patterns."""
    pack = _pack(memory, asked, 12)
    kept = pack.pop("memories")
    agreed = [each for each in kept if not each["conflicts"]]
    sections = {
        "current_facts": [each for each in agreed if len(each["subjects"]) < 2],
        "relationships": [each for each in agreed if len(each["subjects"]) > 1],
        "conflicts": [each for each in kept if each["conflicts"]],
        "patterns": [],
    }
    for rank, each in enumerate(kept):
        each.update(priority=len(kept) - rank, priority_reasons=[each["why_included"]])
    summary = {name: len(part) for name, part in sections.items()} | {"total_included": len(kept)}
    return pack | {
        "about": asked.about,
        "task": asked.task,
        "summary": summary,
        "sections": sections,
    }


@route("GET", "/assertions/{id}/why", brief=True)
def why(memory: Troth, id: str, as_of: str | None = None, viewer: str | None = None) -> Json:
    told = memory.why(id, as_of=as_of)
    if not scopes.admits(told.memory, viewer):
        raise NotFound("memory.not_found", f"There is no {id[:40]!r} here.", "Check the id.")
    told.opponents = [m for m in told.opponents if scopes.admits(m, viewer)]
    others = [m for m in (*told.revisions, *told.opponents) if m.id != told.memory.id]
    return shapes.why(told, evidence_of(memory, others, as_of), clock(as_of))


def disputes(memory: Troth, asked: Listing) -> Page[Dispute]:
    if not asked.viewer:
        return memory.conflicts(**_listed(asked))
    every = memory.conflicts(**_times(asked))
    return _paged([d for d in every if all(scopes.admits(m, asked.viewer) for m in d.sides)], asked)


@route("GET", "/memory/conflicts")
def conflicts(memory: Troth, asked: Listing) -> Json:
    page = disputes(memory, asked)
    return {"data": [shapes.conflict(dispute) for dispute in page], "count": page.total}


@route("GET", "/conflicts")
def conflict_pairs(memory: Troth, asked: Listing) -> Json:
    page, as_of = disputes(memory, asked), asked.as_of
    sides = as_assertions(memory, [side for dispute in page for side in dispute.sides], as_of)
    pairs = [{"pair": sides[first : first + 2]} for first in range(0, len(sides), 2)]
    return {"as_of": clock(as_of), "conflicts": pairs, "count": page.total}


@route("GET", "/assertions")
def assertions(memory: Troth, asked: Assertions) -> Json:
    if asked.subject is None and asked.agent is None and not asked.viewer:
        page = memory.learnings(**_listed(asked))
    else:
        matching = [
            m
            for m in memory.learnings(about=asked.subject, **_times(asked))
            if asked.agent in (None, shapes.author_of(m))
            and scopes.admits(m, asked.viewer)
            and not (asked.subject and shapes.is_another_item(m, [asked.subject]))
        ]
        page = _paged(matching, asked)
    as_of = asked.as_of
    found = _current_items(memory, page.results, as_of)
    total = page.total - len(page) + len(found)
    return {"as_of": clock(as_of), "data": as_assertions(memory, found, as_of), "count": total}


def _current_items(memory: Troth, found: Sequence[Memory], as_of: str | None) -> list[Memory]:
    """Without the LangGraph values that have a newer one, or that this key asked to delete."""
    values = [m for m in found if m.claim == shapes.STORED_VALUE]
    newest = {m.about: m for m in reversed(values)}
    gone = {m.id for m in values if newest[m.about] is not m}
    if as_of is None and (approved := [m.id for m in newest.values() if m.state == "approved"]):
        gone.update(Plumbing(memory).retiring(approved))
    return [m for m in found if m.id not in gone]
