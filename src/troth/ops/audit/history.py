"""The journal, as far as one reader may see it."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct

from troth.core import lookup
from troth.model.dates import from_micros
from troth.model.memory import Results
from troth.model.workarea import UNIVERSE
from troth.runtime.arguments import Limit, When, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.store.queries import details, episodes, head, proposals
from troth.store.queries.proposals import Visible
from troth.store.view import NEVER

# The fields of an entry that say what happened. None holds anyone's words.
_DETAILS = ("kind", "label", "verdict", "signal", "role", "effect", "mode", "policy")


class Happening(Struct, kw_only=True):
    """An entry. Its place in the journal is left out, since gaps would count hidden ones."""

    at: datetime
    actor: str | None  # hidden for what is written in `universe`
    action: str
    id: str | None  # of the memory, proposal or patch, or the name of the key
    workarea: str | None
    detail: str
    text: str | None = None


class Timeline(Results[Happening]):
    before: datetime | None  # pass it back for the next page; None on the last


@operation("reads")
def timeline(
    caller: Caller,
    *,
    id: str | None = None,
    before: When | None = None,
    limit: Limit = 30,
    text: bool = False,
    workarea: str | None = None,
) -> Timeline:
    """What happened, newest first; with `id`, to one memory. Words come only with `text`."""
    with caller.reading(workarea) as request:
        about = []
        if id is not None:
            [asked] = lookup.require(request, [id])
            aimed = proposals.aiming_at(request.db, asked.id)
            about = [asked.id, *lookup.visible(request, aimed)]
        until = micros(before)
        found = list(islice(_seen(request, about, NEVER if until is None else until), limit + 1))
        page = [entry for entry, _ in found[:limit]]
        if text:
            # A reviewer meets the words of others' unapproved memories in the inbox, or by id.
            known = [
                record
                for _, record in found
                if record and (about or record.was_approved or record.proposer == request.key.name)
            ]
            words = details.texts(request.db, known)
            for entry, record in found:
                entry.text = words.get(record.id) if record else None
        return Timeline(page, page[-1].at if len(found) > limit else None)


def _seen(
    request: Request, about: list[str], until: int
) -> Iterator[tuple[Happening, Visible | None]]:
    """Each entry, with the memory or proposal that it concerns."""
    view = request.lookup_view()
    for rows in head.entries_back_from(request.db, until, about):
        bodies: list[dict[str, Any]] = [msgspec.json.decode(row[3]) for row in rows]
        records = lookup.visible(request, [str(body["id"]) for body in bodies if "id" in body])
        for (at, by, action, _), body in zip(rows, bodies, strict=True):
            actor: str | None = by
            record = None
            topic, name, path = action.partition(".")[0], None, body.get("path")
            if action.startswith("proposal.") or action == "memory.signalled":
                if not (record := records.get(body["id"])):
                    continue
                name, path, shown = record.id, record.workarea, True
                if path == UNIVERSE and body.get("verdict") not in ("approved", "rejected"):
                    actor = None
            elif topic == "patch":
                name, path = body["id"], body["workarea"]
                shown = path in request.reviewable()
            elif topic == "workarea":
                # Where a person's folders lead, and what they move, is that person's to see.
                path = path or body.get("target") or body.get("workarea")
                whose = "" if action == "workarea.created" else body.get("person", "")
                shown = path in view.scope.workareas and whose in ("", request.key.person)
            elif topic == "key":
                name, path = body["name"], body.get("workarea")
                key = request.directory.keys[name]
                shown = request.key.administers or key.person == request.key.person
            elif topic == "session":
                path = episodes.workarea_of(view, body.get("session", body.get("no", 0)))
                shown = path is not None
            else:
                path, shown = None, request.key.name in (by, by.partition("+")[0])
            if shown:
                entry = Happening(
                    at=from_micros(at),
                    actor=actor,
                    action=action,
                    id=name,
                    workarea=path,
                    detail=_detail(body),
                )
                yield entry, record


def _detail(body: dict[str, Any]) -> str:
    parts = [body[name] for name in _DETAILS if isinstance(body.get(name), str)]
    if body.get("self_signed"):
        parts.append("self-signed")
    for name, noun in (("turns", "turn"), ("proposals", "proposal")):
        if isinstance(many := body.get(name), list):
            parts.append(f"{len(many)} {noun}{'' if len(many) == 1 else 's'}")
    for word in ("from", "until"):
        if (moment := body.get("memory", {}).get(f"valid_{word}")) is not None:
            parts.append(f"{word} {from_micros(moment):%Y-%m-%d}")
    return ", ".join(parts)
