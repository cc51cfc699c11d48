"""The journal, as far as one reader may see it."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, Literal, TypedDict, Unpack

import msgspec
from msgspec import Struct

from troth.core import lookup
from troth.model.dates import from_micros
from troth.model.memory import Results
from troth.model.workarea import UNIVERSE, fold_name
from troth.ops.access.keys import knows
from troth.ops.review.inbox import present
from troth.runtime.arguments import Limit, When, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.store.queries import details, episodes, head, proposals
from troth.store.queries.proposals import Visible
from troth.store.view import ALWAYS, NEVER

# The fields of an entry that say what happened. None has anyone's words.
_DETAILS = ("kind", "label", "verdict", "signal", "role", "effect", "mode", "policy")


Doing = Literal[
    "proposed", "approved", "rejected", "withdrawn", "undone", "erased", "access", "sessions"
]
# What an entry of each action, or of each topic, counts as. A decision counts as its verdict.
_DOINGS: dict[str, Doing] = {
    "proposal.made": "proposed",
    "patch": "proposed",
    "proposal.undone": "undone",
    "erased": "erased",
    "key": "access",
    "workarea": "access",
    "session": "sessions",
}


class Happening(Struct, kw_only=True):
    """An entry. Its place in the journal is left out, since gaps would count hidden ones."""

    at: datetime
    actor: str | None  # hidden for what is written in `universe`
    action: str
    id: str | None  # of the memory, proposal or patch, or the name of the key
    workarea: str | None
    detail: str
    text: str | None = None
    doing: Doing | None = None
    targets: list[str] = []  # what a proposed change is about
    erased: bool = False  # what it concerns has been erased


class Timeline(Results[Happening]):
    before: datetime | None  # pass it back for the next page; None on the last


class WhichEntries(TypedDict, total=False):
    before: When | None
    after: When | None
    person: str | None  # with their agents
    action: Doing | None


@operation("reads")
def timeline(
    caller: Caller,
    *,
    id: str | None = None,
    limit: Limit = 30,
    text: bool = False,
    workarea: str | None = None,
    **which: Unpack[WhichEntries],
) -> Timeline:
    """What happened, newest first; with `id`, to one memory. Words come only with `text`."""
    with caller.reading(workarea) as request:
        about = []
        if id is not None:
            [asked] = lookup.require(request, [id])
            about = [each.id for each in (asked, *lookup.aiming_at(request, asked.id))]
        until, since = micros(which.get("before")), micros(which.get("after"))
        period = ALWAYS if since is None else since, NEVER if until is None else until
        seen = _seen(request, about, period)
        found = list(islice((e for e in seen if _matches(request, e[0], which)), limit + 1))
        page = [entry for entry, _ in found[:limit]]
        records = {record.id: record for _, record in found if record}
        aimed = lookup.targets(request, [id for id, each in records.items() if not each.memory])
        visible = lookup.visible(request, [id for ids in aimed.values() for id in ids])
        words = _words(request, records.values(), by_id=bool(about)) if text else {}
        for entry, record in found:
            if record:
                entry.targets = [id for id in aimed.get(record.id, ()) if id in visible]
                entry.text = words.get(record.id)
        return Timeline(page, page[-1].at if len(found) > limit else None)


def _words(request: Request, records: Iterable[Visible], *, by_id: bool) -> dict[str, str]:
    """A reviewer meets the words of others' unapproved memories in the inbox, or by id."""
    known = [r for r in records if by_id or r.was_approved or r.proposer == request.key.name]
    changes = present(request, [each for each in known if not each.memory])
    return details.texts(request.db, known) | {each.id: each.text for each in changes}


def _matches(request: Request, entry: Happening, which: WhichEntries) -> bool:
    if person := fold_name(which.get("person") or ""):
        name = (entry.actor or "").partition("+")[0]
        key = request.directory.keys.get(name)
        if person not in (entry.actor, name, key and key.person):
            return False
    return which.get("action") in (None, entry.doing)


def _seen(
    request: Request, about: list[str], period: tuple[int, int]
) -> Iterator[tuple[Happening, Visible | None]]:
    """Each entry, with the memory or proposal that it concerns."""
    view = request.lookup_view()
    for rows in head.entries_back_from(request.db, period[1], about):
        bodies: list[dict[str, Any]] = [msgspec.json.decode(row[3]) for row in rows]
        ids = [str(body["id"]) for body in bodies if "id" in body]
        records, erased = lookup.visible(request, ids), proposals.erased(view, ids)
        for (at, by, action, _), body in zip(rows, bodies, strict=True):
            if at < period[0]:
                return
            actor: str | None = by
            record = None
            topic, name, path = action.partition(".")[0], None, body.get("path")
            if topic in ("proposal", "memory"):
                name, record = body["id"], records.get(body["id"])
                path = record.workarea if record else erased.get(body["id"])
                shown = path is not None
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
                shown = knows(request, request.directory.keys[name])
            elif topic == "session":
                path = episodes.workarea_of(view, body.get("session", body.get("no", 0)))
                shown = path is not None
            else:
                # Those who read a memory learn that it was erased, and nothing of what else went.
                path, shown = None, request.key.name in (by, by.partition("+")[0])
                if not shown and (gone := proposals.erased(view, body.get("proposals", ()))):
                    path, shown, body = min(gone.values()), True, {"proposals": [*gone]}
                    actor = None if path == UNIVERSE else actor
            if shown:
                entry = Happening(
                    at=from_micros(at),
                    actor=actor,
                    action=action,
                    id=name,
                    workarea=path,
                    detail=_detail(body, record),
                    doing=_doing(action, body),
                    erased=name in erased,
                )
                yield entry, record


def _doing(action: str, body: dict[str, Any]) -> Doing | None:
    if action == "proposal.seconded":
        return "approved" if body["shared"] else "rejected"
    return body.get("verdict") or _DOINGS.get(action) or _DOINGS.get(action.partition(".")[0])


def _detail(body: dict[str, Any], record: Visible | None) -> str:
    parts = [body[name] for name in _DETAILS if isinstance(body.get(name), str)]
    if record and not record.memory and "kind" not in body:
        parts += filter(None, (record.action, record.label))
    if body.get("self_signed"):
        parts.append("self-signed")
    for name, noun in (("turns", "turn"), ("proposals", "proposal")):
        if isinstance(many := body.get(name), list):
            parts.append(f"{len(many)} {noun}{'' if len(many) == 1 else 's'}")
    for word in ("from", "until"):
        if (moment := body.get("memory", {}).get(f"valid_{word}")) is not None:
            parts.append(f"{word} {from_micros(moment):%Y-%m-%d}")
    return ", ".join(parts)
