"""OMEM's routes that change something."""

import os
import re
import time
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from troth.client import Plumbing, Troth
from troth.model.errors import Conflict, Invalid
from troth.ops.memories.changes import Proposed
from troth.web.omem import scopes, shapes
from troth.web.omem.reads import as_assertions
from troth.web.omem.routing import route
from troth.web.omem.shapes import EVENT, Json, Moment, moment, subject

_ProposalId = Annotated[str, Meta(pattern="^p_")]  # an assertion's id would retract it
_MEMORY_ID = re.compile(r"m_[0-9a-f]{12}")
# What `omem.wrap` shows an agent. If the agent repeats it, that is no evidence.
_ENVELOPE = re.compile(r"\[OMEM MEMORY\b.*?(?:\[END OMEM MEMORY\]|\Z)", re.DOTALL)


class Asserted(Struct):
    subjects: list[str]
    proposition: str
    agent: str | None = None
    label: str | None = None  # the note
    because: list[str] = []
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    scope: str | None = None
    assertion_time: Literal["now"] = "now"  # the record cannot be backdated
    valid_from: Moment = None
    valid_until: Moment = None
    id: None = None  # Troth chooses it


@route("POST", "/assertions", writes=True)
def remember(memory: Troth, asked: Asserted, replacing: str | None = None) -> Json:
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
def supersede(memory: Troth, id: str, new: Asserted) -> Json:
    return remember(memory, new, id)


def _proposal(made: Proposed, kind: str = "assertion", **fields: str) -> Json:
    """`review` is `held` while it waits for a person."""
    return {"id": made.id, **fields, "review": made.state, "object": kind}


@route("POST", "/assertions/{id}/retract", writes=True)
def retract(memory: Troth, id: str) -> Json:
    made = memory.retire(id)
    if made.id == id and id.startswith("m_"):  # it was held, and is withdrawn
        value = memory.read(id)
        # Deleting a LangGraph item also ends the approved value that this one was to replace.
        if value.claim == shapes.STORED_VALUE and value.about:
            for earlier in memory.recall(value.about):
                if (earlier.claim, earlier.workarea) == (value.claim, value.workarea):
                    memory.retire(earlier.id)
    return _proposal(made, retracted=id)


@route("POST", "/contradictions", writes=True)
def contradict(memory: Troth, token_a: str, token_b: str) -> Json:
    made = memory.oppose(token_a, token_b)
    return _proposal(made, "contradiction", token_a=token_a, token_b=token_b)


@route("POST", "/coreference", writes=True)
def corefer(memory: Troth, entity_a: str, entity_b: str) -> Json:
    return _proposal(memory.merge_subjects(entity_a, entity_b))


@route("POST", "/coreference/split", writes=True)
def split(memory: Troth, coreference_id: _ProposalId) -> Json:
    return _proposal(memory.retire(coreference_id), split=coreference_id)


class Interaction(Struct):
    text: str
    speaker: str | None = None


@route("POST", "/observe", writes=True)
def observe(
    memory: Troth,
    interaction: Interaction,
    agent: str | None = None,
    source: Any = None,
    scope: str | None = None,
) -> Json:
    said, tags = interaction.text, scopes.as_tags(scope)
    text = _ENVELOPE.sub("", said)
    if said and not text.strip():
        return {"stored": False, "observed": True, "memories": [], "source": source}
    learned = memory.observe(text, speaker=interaction.speaker or None, label=agent, tags=tags)
    found = [scopes.widen(memory, each, tags, each.quote) for each in learned]
    return {"observed": True, "memories": [*map(shapes.learned, found)], "source": source}


@route("POST", "/learn", writes=True)
def learn(
    memory: Troth, text: str, about: str | None = None, agent: str | None = None, source: Any = None
) -> Json:
    learned = memory.learn(text, about=about, label=agent)
    found = [scopes.widen(memory, each, [], each.quote) for each in learned]
    return {"learned": [*map(shapes.learned, found)], "source": source}


@route("POST", "/events", writes=True)
def event(
    memory: Troth,
    kind: str,
    id: str | None = None,
    label: str | None = None,
    event_time: Moment = None,
) -> Json:
    id = id or f"ev_{os.urandom(6).hex()}"
    Plumbing(memory).keep_source(EVENT + id, label or kind, speaker=kind)
    given = {"kind": kind, "id": id, "label": label, "event_time": event_time}
    return {**given, "recorded_at": time.time(), "object": "event"}


@route("POST", "/entities/{id:path}/forget", writes=True, erases=True)
def forget(memory: Troth, id: str, confirm: str) -> Json:
    if confirm != id:
        raise Invalid("confirm.required", "Erasing is for good.", "Repeat the id as `confirm`.")
    receipt = Plumbing(memory).erase_stored(about=id)
    return {"forgotten": id, "removed": len(receipt.memories), "receipt": receipt}


def _undeclared(what: str, **fields: str | None) -> Json:
    """The SDK declares an agent and each subject before every write."""
    note = f"Troth needs no {what} declared, and keeps no label or type for one."
    return {"stored": False, **fields, "object": what, "note": note}


@route("POST", "/agents", writes=True)
def agent(memory: Troth, id: str, kind: str = "system", label: str | None = None) -> Json:
    return _undeclared("agent", id=id, kind=kind, label=label)


@route("POST", "/entities", writes=True)
def entity(memory: Troth, id: str, type: str = "thing", label: str | None = None) -> Json:
    return _undeclared("entity", id=id, type=type, label=label)
