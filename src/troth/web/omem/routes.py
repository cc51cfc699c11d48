"""OMEM's routes. `?project=` names the workarea, and a body's `agent` is only a label."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, TypeVar, get_type_hints

import msgspec
from msgspec import structs
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from troth.client import Plumbing, Troth
from troth.model.errors import Conflict, Invalid
from troth.model.memory import Evidence, Memory
from troth.ops.memories.changes import Proposed
from troth.runtime.arguments import micros
from troth.runtime.caller import Caller
from troth.web import health
from troth.web.calls import answer, caller_of, check_query, json_response
from troth.web.omem import PREFIX, requests, shapes
from troth.web.omem.shapes import EVENT, Json, moment, subject

Handler = TypeVar("Handler", bound=Callable[[Troth, Any], Json])

ROUTES = [Route(f"{PREFIX}/health", health.ready)]
# In OMEM these say who is looking, to choose among scopes. Here the key says that.
_IDENTITIES = ("agent", "viewer", "user")
_MEMORY_ID = re.compile(r"m_[0-9a-f]{12}")


def route(
    method: str, path: str, *, writes: bool = False, erases: bool = False, brief: bool = False
) -> Callable[[Handler], Handler]:
    """The handler's second argument is made from the path, the query and the body."""

    def declare(handler: Handler) -> Handler:
        shape = get_type_hints(handler)["asked"]
        known = dict.fromkeys((*shape.__struct_fields__, "project", "scope", *_IDENTITIES))

        def work(request: Request, caller: Caller, body: bytes) -> Json:
            try:
                given = msgspec.json.decode(body, type=dict[str, Any])
                given = {**request.query_params, **given, **request.path_params}
                given = {name: value for name, value in given.items() if value is not None}
                asked = msgspec.convert(given, shape, strict=False)
            except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
                message = f"The request is wrong: {str(error)[:200]}."
                raise Invalid("request.invalid", message, "Correct that and try again.") from error
            check_query(request, *known)
            shapes.check_scope(given.get("scope"))
            project = request.query_params.get("project")
            if "workarea" in given or given.get("project") != project:
                hint = "Name the workarea in the address, as ?project=NAME."
                raise Invalid("request.invalid", "The body cannot choose a workarea.", hint)
            if (unknown := given.keys() - known.keys()) and (erases or not writes):
                message = f"This route takes no {min(unknown)[:80]!r}."
                raise Invalid("request.invalid", message, f"It takes {', '.join(known)}.")
            return handler(Troth(caller), asked)

        async def endpoint(request: Request) -> Response:
            caller = caller_of(request, workarea=request.query_params.get("project"))
            task = partial(work, request)
            body = await answer(
                request, caller, task, writes=writes, stepwise=erases, erases=erases, brief=brief
            )
            return json_response(body, 201 if writes and not erases else 200)

        ROUTES.append(Route(PREFIX + path, endpoint, methods=[method], name=handler.__name__))
        return handler

    return declare


def _clock(as_of: str | None) -> int:
    return micros(as_of) or time.time_ns() // 1000


def _evidence(
    memory: Troth, of: Sequence[Memory], as_of: str | None = None
) -> dict[str, list[Evidence]]:
    return defaultdict(list, memory.evidence([m.id for m in of], as_of=as_of) if of else {})


def _listed(asked: requests.Listing) -> dict[str, Any]:
    times = {"as_of": moment(asked.as_of), "valid_at": moment(asked.valid_at)}
    return {**times, "limit": asked.limit, "offset": asked.offset}


def _fitting(found: Sequence[Memory], max_chars: int | None) -> Sequence[Memory]:
    sizes = accumulate(len(m.text) for m in found)
    return found if max_chars is None else found[: sum(size <= max_chars for size in sizes)]


def _assertions(memory: Troth, found: Sequence[Memory], as_of: str | None = None) -> list[Json]:
    evidence = _evidence(memory, found, as_of)
    return [shapes.assertion(m, evidence[m.id]) for m in found]


@route("POST", "/queries/proposition-state", brief=True)
def believes(memory: Troth, asked: requests.Question) -> Json:
    as_of, valid_at = moment(asked.as_of), moment(asked.valid_at)
    belief = memory.believes(
        subject(asked.subjects), asked.proposition, as_of=as_of, valid_at=valid_at
    )
    return {"state": belief.state, "as_of": _clock(as_of), "labels": belief.labels}


@route("POST", "/recall")
def recall(memory: Troth, asked: requests.Recall) -> Json:
    as_of = moment(asked.as_of)
    about = subject([asked.about] if isinstance(asked.about, str) else asked.about or [])
    if (asked.context, asked.task, asked.entities) != (None, None, None):
        return _pack(memory, asked, about, as_of)
    page = memory.recall(about, **_listed(asked))
    kept = _fitting(page.results, asked.max_chars)
    evidence = _evidence(memory, kept, as_of)
    rows = [shapes.row(m, evidence[m.id]) for m in kept]
    return {
        "about": asked.about,
        "memories": rows,
        "count": len(rows),
        "total": page.total,
        "note": None,
    }


def _pack(memory: Troth, asked: requests.Recall, about: str, as_of: str | None) -> Json:
    began, limit = time.perf_counter(), asked.limit or 10
    first: dict[str, Any] = {
        "as_of": as_of,
        "valid_at": moment(asked.valid_at),
        "limit": min(asked.offset + limit, 2**31),
    }
    entities = [*filter(None, [about]), *(asked.entities or [])]
    query = " ".join(filter(None, (asked.task, asked.context)))
    hits = memory.search(query, **first).results if query else []
    named = {m.id: m for e in entities for m in memory.recall(e, **first)}
    # What is both named and relevant, then the rest of what is named, then what is only relevant.
    ranked = [*(hit for hit in hits if hit.id in named), *named.values(), *hits]
    candidates = list({m.id: m for m in ranked}.values())[asked.offset :]
    kept = _fitting(candidates[:limit], asked.max_chars)
    evidence = _evidence(memory, kept, as_of)
    return {
        "memories": [
            shapes.item(m, evidence[m.id], "named" if m.id in named else "relevant") for m in kept
        ],
        "context": {
            "agent": asked.agent,
            "entities": entities,
            "as_of": _clock(as_of),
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


@route("GET", "/assertions/{id}/why", brief=True)
def why(memory: Troth, asked: requests.Target) -> Json:
    as_of = moment(asked.as_of)
    told = memory.why(asked.id, as_of=as_of)
    others = [m for m in (*told.revisions, *told.opponents) if m.id != told.memory.id]
    return shapes.why(told, _evidence(memory, others, as_of), _clock(as_of))


@route("GET", "/memory/conflicts")
def conflicts(memory: Troth, asked: requests.Listing) -> Json:
    page = memory.conflicts(**_listed(asked))
    return {"data": [shapes.conflict(dispute) for dispute in page], "count": page.total}


@route("GET", "/conflicts")
def conflict_pairs(memory: Troth, asked: requests.Listing) -> Json:
    as_of = moment(asked.as_of)
    page = memory.conflicts(**_listed(asked))
    sides = _assertions(memory, [side for dispute in page for side in dispute.sides], as_of)
    pairs = [{"pair": sides[first : first + 2]} for first in range(0, len(sides), 2)]
    return {"as_of": _clock(as_of), "conflicts": pairs, "count": page.total}


@route("GET", "/assertions")
def assertions(memory: Troth, asked: requests.Assertions) -> Json:
    listed = _listed(asked)
    if asked.subject is None and asked.agent is None:
        page = memory.learnings(**listed)
        found, total = page.results, page.total
    else:
        listed.update(limit=None, offset=0)
        every = memory.learnings(about=asked.subject, **listed)
        matching = [
            m
            for m in every
            if asked.agent in (None, shapes.author_of(m))
            and not (asked.subject and shapes.is_another_item(m, [asked.subject]))
        ]
        found, total = matching[asked.offset :][: asked.limit], len(matching)
    shown = _assertions(memory, found, listed["as_of"])
    return {"as_of": _clock(listed["as_of"]), "data": shown, "count": total}


@route("POST", "/assertions", writes=True)
def remember(memory: Troth, asked: requests.Asserted, replacing: str | None = None) -> Json:
    shapes.check_scope(asked.scope)
    made = memory.remember(
        about=subject(asked.subjects),
        claim=asked.proposition,
        note=asked.label,
        tags=shapes.spellings(asked.subjects),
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
    if not (made.duplicate_of or asked.label or asked.because):  # its only quote is itself
        return shapes.assertion(stored, [])
    return _assertions(memory, [stored])[0]


@route("POST", "/assertions/{id}/supersede", writes=True)
def supersede(memory: Troth, asked: requests.Replacement) -> Json:
    return remember(memory, asked.new, asked.id)


def _proposal(made: Proposed, kind: str = "assertion", **fields: str) -> Json:
    """`review` is `held` while it waits for a person."""
    return {"id": made.id, **fields, "review": made.state, "object": kind}


@route("POST", "/assertions/{id}/retract", writes=True)
def retract(memory: Troth, asked: requests.Target) -> Json:
    return _proposal(memory.retire(asked.id), retracted=asked.id)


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
    said = asked.interaction
    found = memory.observe(said.text, speaker=said.speaker, label=asked.agent)
    return {"observed": True, "memories": [*map(shapes.learned, found)], "source": asked.source}


@route("POST", "/learn", writes=True)
def learn(memory: Troth, asked: requests.Lesson) -> Json:
    found = memory.learn(asked.text, about=asked.about, label=asked.agent)
    return {"learned": [*map(shapes.learned, found)], "source": asked.source}


@route("POST", "/events", writes=True)
def event(memory: Troth, asked: requests.Event) -> Json:
    id = asked.id or f"ev_{os.urandom(6).hex()}"
    Plumbing(memory).keep_source(EVENT + id, asked.label or asked.kind)
    return {**structs.asdict(asked), "id": id, "recorded_at": time.time(), "object": "event"}


@route("POST", "/entities/{id:path}/forget", writes=True, erases=True)
def forget(memory: Troth, asked: requests.Forgetting) -> Json:
    if asked.confirm != asked.id:
        raise Invalid("confirm.required", "Erasing is for good.", "Repeat the id as `confirm`.")
    receipt = Plumbing(memory).erase_stored(about=asked.id)
    return {"forgotten": asked.id, "removed": len(receipt.memories), "receipt": receipt}


# Troth needs neither declared first, so these two store nothing.
@route("POST", "/agents", writes=True)
def agent(memory: Troth, asked: requests.Named) -> Json:
    return {"id": asked.id, "kind": asked.kind, "label": asked.label, "object": "agent"}


@route("POST", "/entities", writes=True)
def entity(memory: Troth, asked: requests.Named) -> Json:
    return {"id": asked.id, "type": asked.type, "label": asked.label, "object": "entity"}
