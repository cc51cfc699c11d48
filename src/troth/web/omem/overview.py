"""OMEM's routes that sum up a project: what changed, what happened, and how subjects relate."""

from collections import defaultdict
from typing import TypeVar

from troth.client import Plumbing, Troth
from troth.model.claim import JOINT, normalise, parse_subject
from troth.model.dates import to_micros
from troth.model.memory import Memory
from troth.runtime.arguments import Limit
from troth.web.omem import scopes, shapes
from troth.web.omem.reads import Listing, as_assertions, clock, disputes, evidence_of
from troth.web.omem.routing import route
from troth.web.omem.shapes import EVENT, Json, moment

T = TypeVar("T")


@route("GET", "/contradictions")
def contradictions(memory: Troth, as_of: str | None = None) -> Json:
    pairs = [
        {"id": d.id, "token_a": d.names[0], "token_b": d.names[1], "review": d.state}
        for d in Plumbing(memory).declarations(as_of=as_of)
        if d.action == "oppose"
    ]
    return {"data": pairs, "count": len(pairs)}


@route("GET", "/timeline")
def timeline(memory: Troth, as_of: str | None = None) -> Json:
    until = clock(as_of)
    events = [
        {
            "id": turn.session.removeprefix(EVENT) if turn.role == "tool" else turn.id,
            "kind": (turn.speaker or "event") if turn.role == "tool" else "observation",
            "label": turn.text,
            "event_time": to_micros(turn.at),
            "recorded_at": turn.at.timestamp(),
            "object": "event",
        }
        for turn in Plumbing(memory).turns_of([EVENT, "observed/"])
        if to_micros(turn.at) <= until
    ]
    return {"as_of": until, "events": events}


@route("GET", "/intelligence")
def intelligence(memory: Troth, as_of: str | None = None) -> Json:
    found = memory.learnings(as_of=as_of).results
    evidence = evidence_of(memory, found, as_of)
    grounded = sum(bool(shapes.grounds_of(m, evidence[m.id])) for m in found)
    coverage = round(grounded / len(found), 3) if found else 0
    return {
        "memory_health": {
            "total_assertions": len(found),
            "grounding_coverage": coverage,
            "provenance_coverage": coverage,
            "unresolved_conflicts": memory.conflicts(as_of=as_of, limit=1).total,
            "unreviewed": sum(m.state == "held" for m in found),
        }
    }


@route("GET", "/memory/graph")
def graph(
    memory: Troth,
    entity: str,
    depth: Limit = 1,
    as_of: str | None = None,
    viewer: str | None = None,
) -> Json:
    """An edge is a positive claim about two subjects."""
    start = parse_subject(entity)
    spelled: dict[str, str] = {}
    neighbours = defaultdict(set)
    relations = []
    for m in memory.learnings(as_of=as_of):
        ends = (m.about or "").split(JOINT)
        if len(ends) == 2 and not str(m.claim).startswith("not:") and scopes.admits(m, viewer):
            spelled.update(zip(ends, shapes.subjects_of(m), strict=True))
            neighbours[ends[0]].add(ends[1])
            neighbours[ends[1]].add(ends[0])
            relations.append((m, ends))
    spelled[start], hops, reached = entity, {start: 0}, [start]
    for name in reached:
        if hops[name] < depth:
            new = sorted(other for other in neighbours[name] if other not in hops)
            hops.update(dict.fromkeys(new, hops[name] + 1))
            reached += new
    return {
        "entity": entity,
        "as_of": clock(as_of),
        "depth": depth,
        "nodes": [
            {"id": spelled[name], "label": spelled[name].split(":", 1)[-1], "hops": hops[name]}
            for name in reached
        ],
        "edges": [
            _edge(m, [spelled[end] for end in ends])
            for m, ends in reversed(relations)
            if all(end in hops for end in ends)
        ],
    }


def _edge(memory: Memory, ends: list[str]) -> Json:
    """Subjects have no order, so only a claim such as `works_at_acme` says which way it points."""
    relation = str(memory.claim).removeprefix("rel_")
    tails = {end: "_" + normalise(end.split(":", 1)[-1]) for end in ends}
    named = [end for end in ends if relation.endswith(tails[end])]
    if directed := len(named) == 1:
        relation = relation.removesuffix(tails[named[0]])
        ends = sorted(ends, key=lambda end: end in named)
    return {
        "assertion": memory.id,
        "src": ends[0],
        "relation": relation,
        "dst": ends[1],
        "directed": directed,
        "review": memory.state,
    }


@route("GET", "/memory/diff")
def changes(memory: Troth, since: str | int | float, viewer: str | None = None) -> Json:
    until = clock(None)
    then, now = moment("1970-01-01" if since in (0, "0") else since), moment(until)

    def active(as_of: str | None) -> dict[str, Memory]:
        return {m.id: m for m in memory.learnings(as_of=as_of) if scopes.admits(m, viewer)}

    def disputed(as_of: str | None) -> dict[str, Json]:
        found = disputes(memory, Listing(as_of=as_of, viewer=viewer))
        return {
            "".join(side.id for side in each.sides): {
                "pair": [side.id for side in each.sides],
                "propositions": [shapes.proposition(side) for side in each.sides],
            }
            for each in found
        }

    def merged(as_of: str | None) -> dict[str, list[str]]:
        declared = Plumbing(memory).declarations(as_of=as_of)
        return {d.id: sorted(d.names) for d in declared if d.action == "alias"}

    closed, appeared = _difference(active(then), active(now))
    resolved, opened = _difference(disputed(then), disputed(now))
    split, joined = _difference(merged(then), merged(now))
    return {
        "since": clock(then),
        "as_of": until,
        "appeared": as_assertions(memory, appeared),
        "closed": [_closed(memory, each, viewer) for each in closed],
        "new_conflicts": opened,
        "resolved_conflicts": resolved,
        "identity": {"merged": joined, "split": split},
        "quiet": not any((appeared, closed, opened, resolved, joined, split)),
    }


def _difference(before: dict[str, T], after: dict[str, T]) -> tuple[list[T], list[T]]:
    """What went, and what came."""
    went = [each for id, each in before.items() if id not in after]
    return went, [each for id, each in after.items() if id not in before]


def _closed(memory: Troth, gone: Memory, viewer: str | None) -> Json:
    told = memory.why(gone.id)
    ending = to_micros(told.ending.at) if told.ending else None
    shown = shapes.assertion(told.memory, told.evidence, ending)
    later = (m for m in told.revisions if m.recorded_at > gone.recorded_at)
    if successor := next((m for m in later if scopes.admits(m, viewer)), None):
        replaced = {"id": successor.id, "proposition": shapes.proposition(successor)}
        by = shapes.author_of(successor)
        return shown | {"how": "superseded", "by": by, "superseded_by": replaced}
    return shown | {"how": "withdrawn" if told.memory.state == "retired" else "closed", "by": None}
