"""Troth's values as OMEM spells them, and OMEM's subjects and times as Troth does."""

from collections.abc import Sequence

from troth.model.claim import JOINT, normalise, parse_subject
from troth.model.dates import from_micros, parse_time, to_micros
from troth.model.memory import Evidence, Memory
from troth.ops.memories.beliefs import Dispute
from troth.ops.memories.why import Explanation, Premise
from troth.ops.sessions.extraction import Learned
from troth.web.omem.scopes import scope_of

Json = dict[str, object]
Moment = str | int | float | None

EVENT = "event/"  # an event is a session of one turn, named with this before its id
STORED_VALUE = "stored_value"  # the claim of an item in OMEM's LangGraph store
_MICROSECONDS = range(10**14, 10**17)


def subject(names: Sequence[str]) -> str:
    """Several subjects are one, in whatever order they come."""
    return JOINT.join(sorted(set(map(parse_subject, names))))


def spellings(names: Sequence[str]) -> list[str]:
    """Kept as tags, because OMEM's clients compare subjects with what they sent."""
    return [name for name in names if name != normalise(name)]


def moment(given: Moment) -> str | None:
    """OMEM's clock is an integer. Ours is the record time in microseconds, and any date will do."""
    if isinstance(given, str) and given.isascii() and given.isdigit() and 8 < len(given) < 20:
        given = int(given)
    if isinstance(given, int) and given in _MICROSECONDS:
        return from_micros(given).isoformat()
    return None if given is None or given in ("", "now") else parse_time(given).isoformat()


def subjects_of(memory: Memory) -> list[str]:
    names = memory.about.split(JOINT) if memory.about else []
    if not memory.tags:
        return names
    spelled = {normalise(tag): tag for tag in memory.tags}
    return [spelled.get(name, name) for name in names]


def is_another_item(memory: Memory, names: Sequence[str]) -> bool:
    """Troth forgives case in a subject, but in a store `Pref` and `pref` are two keys."""
    return memory.claim == STORED_VALUE and set(subjects_of(memory)) != set(names)


def author_of(memory: Memory) -> str | None:
    return memory.label or memory.author


def grounds_of(memory: Memory, evidence: Sequence[Evidence]) -> list[Evidence]:
    """A bare statement is its own quote, which grounds nothing."""
    return [e for e in evidence if e.premise or e.episode or e.quote != memory.text]


def _note(grounds: Sequence[Evidence]) -> str | None:
    return next((e.quote for e in grounds if not (e.premise or e.episode)), None)


def proposition(memory: Memory) -> str:
    return memory.claim or memory.text


def _statement(memory: Memory) -> Json:
    return {
        "subjects": subjects_of(memory),
        "proposition": proposition(memory),
        "review": memory.state,
    }


def assertion(memory: Memory, evidence: Sequence[Evidence], end: int | None = None) -> Json:
    grounds, at = grounds_of(memory, evidence), to_micros(memory.recorded_at)
    return {
        "id": memory.id,
        **_statement(memory),
        "label": _note(grounds),
        "agent": author_of(memory),
        "author": memory.author,
        "assertion_time": at,
        "event_time": None,
        "confidence": memory.confidence,
        "belief_interval": {"start": at, "end": end},
        "open": memory.state in ("held", "approved"),
        "grounded": "GROUNDED" if grounds else "UNGROUNDED",
        "provenance_count": len(grounds),
        "is_retraction": False,
        "recorded_at": at / 1e6,
        "object": "assertion",
    }


def row(memory: Memory, evidence: Sequence[Evidence]) -> Json:
    """For a memory that has not ended."""
    grounds = grounds_of(memory, evidence)
    return {
        "assertion": memory.id,
        **_statement(memory),
        "state": "CONTRADICTED" if memory.conflicts else "BELIEVED_TRUE",
        "assertion_time": to_micros(memory.recorded_at),
        "label": _note(grounds),
        "grounded": bool(grounds),
        "provenance_count": len(grounds),
        "source": grounds[0].source if grounds else None,
    }


def item(
    memory: Memory, evidence: Sequence[Evidence], why_included: str, rivals: list[Memory]
) -> Json:
    shown = row(memory, evidence)
    return shown | {
        "id": memory.id,
        "kind": memory.kind,
        "content": memory.text,
        "status": shown["state"],
        "confidence": memory.confidence,
        "since": shown["assertion_time"],
        "learned_by": author_of(memory),
        "learned_at": memory.recorded_at.timestamp(),
        "event_time": None,
        "scope": scope_of(memory),
        "why_included": why_included,
        "conflicts": [
            {"assertion": m.id, "proposition": proposition(m), "agent": author_of(m)}
            for m in rivals
        ],
        "inspect": f"/v1/assertions/{memory.id}/why",
    }


def conflict(dispute: Dispute) -> Json:
    sides = [
        {
            "assertion": side.id,
            **_statement(side),
            "content": side.text,
            "learned_by": author_of(side),
            "asserted_at": to_micros(side.recorded_at),
            "inspect": f"/v1/assertions/{side.id}/why",
        }
        for side in dispute.sides
    ]
    return {"sides": sides, "recommendation": None, "note": "A person decides."}


def learned(found: Learned) -> Json:
    return {
        "assertion": found.id,
        "subject": found.about,
        **_statement(found),
        "state": found.belief,
        "evidence": found.quote,
        "superseded": [],
        "scope": scope_of(found),
        "duplicate": found.duplicate_of is not None,
    }


def why(told: Explanation, others: dict[str, list[Evidence]], as_of: int) -> Json:
    """`others` is the evidence of its other versions and of its opponents."""
    memory, grounds = told.memory, grounds_of(told.memory, told.evidence)
    itself = assertion(memory, told.evidence, to_micros(told.ending.at) if told.ending else None)

    def each(memories: list[Memory]) -> list[Json]:
        return [
            itself if m.id == memory.id else assertion(m, others.get(m.id, ())) for m in memories
        ]

    quoted = next((e for e in grounds if not e.premise), None)
    return {
        "assertion": itself,
        "as_of": as_of,
        "state": told.belief,
        "confidence": {"score": memory.confidence, "because": memory.labels},
        "grounded": bool(grounds),
        "provenance": _provenance(told),
        "revision_chain": each(told.revisions),
        "evidence": quoted and {"assertion_id": memory.id, "evidence": quoted.quote},
        "source": quoted and quoted.source,
        "contradictions": each(told.opponents),
        "subjects": [{"id": s, "type": "thing", "object": "entity"} for s in subjects_of(memory)],
        "agent": {"id": author_of(memory), "kind": "system", "object": "agent"},
        "visibility": {"scope": memory.workarea, "visible": True},
        "approver": told.approver,
        "warnings": told.warnings,
    }


def _provenance(told: Explanation) -> Json:
    nodes = {p.memory.id: ("assertion", p.memory.text) for p in told.premises}
    edges = []
    parts: list[Explanation | Premise] = [told, *told.premises]
    for part in parts:
        for number, cited in enumerate(grounds_of(part.memory, part.evidence)):
            id = cited.premise or cited.episode or f"{part.memory.id}#{number}"
            if cited.session and cited.session.startswith(EVENT):
                id = cited.session.removeprefix(EVENT)
            nodes.setdefault(id, ("event" if cited.episode else "note", cited.quote))
            edges.append({"from": part.memory.id, "to": id, "kind": "because"})
    return {
        "nodes": [{"id": id, "kind": kind, "label": text} for id, (kind, text) in nodes.items()],
        "edges": edges,
    }
