"""OMEM's routes that change something."""

import os
import re
import time

from msgspec import structs

from troth.client import Plumbing, Troth
from troth.model.errors import Conflict, Invalid
from troth.ops.memories.changes import Proposed
from troth.web.omem import items, requests, scopes, shapes
from troth.web.omem.reads import as_assertions
from troth.web.omem.routing import route
from troth.web.omem.shapes import EVENT, Json, moment, subject

_MEMORY_ID = re.compile(r"m_[0-9a-f]{12}")
# What `omem.wrap` shows an agent. If the agent repeats it, that is no evidence.
_ENVELOPE = re.compile(r"\[OMEM MEMORY\b.*?(?:\[END OMEM MEMORY\]|\Z)", re.DOTALL)


@route("POST", "/assertions", writes=True)
def remember(memory: Troth, asked: requests.Asserted, replacing: str | None = None) -> Json:
    scopes.check_shared(asked.scope)
    scoped = scopes.tags_of(memory.read(replacing)) if replacing else []
    made = memory.remember(
        about=subject(asked.subjects),
        claim=asked.proposition,
        note=asked.label,
        tags=[*shapes.spellings(asked.subjects), *scoped],
        because=[id for id in asked.because if _MEMORY_ID.fullmatch(id)],
        quoting=[(EVENT + id, 0) for id in asked.because if not _MEMORY_ID.fullmatch(id)],
        supersedes=replacing,
        valid_from=moment(asked.valid_from),
        valid_until=moment(asked.valid_until),
        confidence=asked.confidence,
        label=asked.agent,
    )
    if made.state == "rejected":
        raise Conflict("memory.rejected", "A reviewer turned this down.", "Leave it out.")
    stored = memory.read(made.id)
    if made.duplicate_of and shapes.is_another_item(stored, asked.subjects):
        raise Conflict(
            "subject.too_alike",
            "Another item's key differs from this one only in case, spacing or hyphens.",
            "Choose a key that differs in more than that.",
        )
    if made.duplicate_of and not replacing:
        if stored.claim == shapes.STORED_VALUE:  # an item's value is its note, so this is no repeat
            return remember(memory, asked, stored.id)
        stored = scopes.widen(memory, stored, [], asked.label)
    if not (made.duplicate_of or asked.label or asked.because):  # its only quote is itself
        return shapes.assertion(stored, [])
    return as_assertions(memory, [stored])[0]


@route("POST", "/assertions/{id}/supersede", writes=True)
def supersede(memory: Troth, asked: requests.Replacement) -> Json:
    return remember(memory, asked.new, asked.id)


def _proposal(made: Proposed, kind: str = "assertion", **fields: str) -> Json:
    """`review` is `held` while it waits for a person."""
    return {"id": made.id, **fields, "review": made.state, "object": kind}


@route("POST", "/assertions/{id}/retract", writes=True)
def retract(memory: Troth, asked: requests.Target) -> Json:
    made = memory.retire(asked.id)
    if made.id == asked.id and asked.id.startswith("m_"):  # it was held, and is withdrawn
        for earlier in items.versions(memory, memory.read(asked.id)):
            memory.retire(earlier.id)
    return _proposal(made, retracted=asked.id)


@route("POST", "/contradictions", writes=True)
def contradict(memory: Troth, asked: requests.Opposition) -> Json:
    made = memory.oppose(asked.token_a, asked.token_b)
    return _proposal(made, "contradiction", token_a=asked.token_a, token_b=asked.token_b)


@route("POST", "/coreference", writes=True)
def corefer(memory: Troth, asked: requests.Coreference) -> Json:
    return _proposal(memory.merge_subjects(asked.entity_a, asked.entity_b))


@route("POST", "/coreference/split", writes=True)
def split(memory: Troth, asked: requests.Split) -> Json:
    return _proposal(memory.retire(asked.coreference_id), split=asked.coreference_id)


@route("POST", "/observe", writes=True)
def observe(memory: Troth, asked: requests.Observation) -> Json:
    said, tags = asked.interaction, scopes.as_tags(asked.scope)
    text = _ENVELOPE.sub("", said.text)
    if said.text and not text.strip():
        return {"stored": False, "observed": True, "memories": [], "source": asked.source}
    learned = memory.observe(text, speaker=said.speaker or None, label=asked.agent, tags=tags)
    found = [scopes.widen(memory, each, tags, each.quote) for each in learned]
    return {"observed": True, "memories": [*map(shapes.learned, found)], "source": asked.source}


@route("POST", "/learn", writes=True)
def learn(memory: Troth, asked: requests.Lesson) -> Json:
    learned = memory.learn(asked.text, about=asked.about, label=asked.agent)
    found = [scopes.widen(memory, each, [], each.quote) for each in learned]
    return {"learned": [*map(shapes.learned, found)], "source": asked.source}


@route("POST", "/events", writes=True)
def event(memory: Troth, asked: requests.Event) -> Json:
    id = asked.id or f"ev_{os.urandom(6).hex()}"
    Plumbing(memory).keep_source(EVENT + id, asked.label or asked.kind, speaker=asked.kind)
    return {**structs.asdict(asked), "id": id, "recorded_at": time.time(), "object": "event"}


@route("POST", "/entities/{id:path}/forget", writes=True, erases=True)
def forget(memory: Troth, asked: requests.Forgetting) -> Json:
    if asked.confirm != asked.id:
        raise Invalid("confirm.required", "Erasing is for good.", "Repeat the id as `confirm`.")
    receipt = Plumbing(memory).erase_stored(about=asked.id)
    return {"forgotten": asked.id, "removed": len(receipt.memories), "receipt": receipt}


def _undeclared(asked: requests.Named, what: str, **fields: str) -> Json:
    """The SDK declares an agent and each subject before every write."""
    note = f"Troth needs no {what} declared, and keeps no label or type for one."
    return {
        "stored": False,
        "id": asked.id,
        **fields,
        "label": asked.label,
        "object": what,
        "note": note,
    }


@route("POST", "/agents", writes=True)
def agent(memory: Troth, asked: requests.Named) -> Json:
    return _undeclared(asked, "agent", kind=asked.kind)


@route("POST", "/entities", writes=True)
def entity(memory: Troth, asked: requests.Named) -> Json:
    return _undeclared(asked, "entity", type=asked.type)
