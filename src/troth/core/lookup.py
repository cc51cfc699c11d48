"""From ids and rows to the values that a reader is shown."""

import time
from collections.abc import Sequence
from datetime import datetime

import msgspec

from troth.model.dates import from_micros
from troth.model.errors import NotFound
from troth.model.memory import Evidence, Memory, Signal, Trigger, confidence
from troth.model.workarea import UNIVERSE
from troth.runtime.request import Request
from troth.store.pairs import grouped
from troth.store.queries import challenges, details, proposals, unfiltered, users
from troth.store.queries.proposals import Record, Visible
from troth.store.view import View


def visible(request: Request, ids: Sequence[str], as_of: int | None = None) -> dict[str, Visible]:
    """Those of the memories and proposals that the caller may read by id."""
    if not ids:
        return {}
    if request.key.reviews:
        request.meet_users(users.user_workareas(request.db, list(ids)))
    return proposals.by_id(request.lookup_view(as_of), request.key, request.reviewable, ids)


def require(request: Request, ids: Sequence[str], as_of: int | None = None) -> list[Visible]:
    ids = list(dict.fromkeys(id.strip().lower() for id in ids))
    found = visible(request, ids, as_of)
    for id in ids:
        if id not in found:
            raise not_found(id, as_of)
    return [found[id] for id in ids]


def require_memory(request: Request, id: str, as_of: int | None = None) -> tuple[Visible, int]:
    [record] = require(request, [id], as_of)
    if record.memory is None:
        raise NotFound(
            "memory.not_found",
            f"{record.id} is a proposed change, not a memory.",
            f"See it with `troth timeline --id {record.id}`, or end it with `troth retire`.",
        )
    return record, record.memory


def still_valid(request: Request, record: Record) -> bool:
    """Whether a memory is superseded from a date that is still to come."""
    nos = [record.memory] if record.memory and record.state == "retired" else []
    return any(end > request.now for end in unfiltered.end_dates(request.db, nos).values())


def not_found(id: str, as_of: int | None = None) -> NotFound:
    if as_of is not None:
        hint = "Check the id, or ask --as-of a later time. A bare date is 00:00 UTC."
        return NotFound("memory.not_found", f"There was no {id[:40]!r} here at that time.", hint)
    return NotFound(
        "memory.not_found",
        f"There is no {id[:40]!r} here.",
        "Check the id. If it is in another project or an in-progress workarea, pass --workarea.",
    )


def targets(request: Request, ids: Sequence[str]) -> dict[str, list[str]]:
    return proposals.targets(request.db, ids)


def aiming_at(request: Request, id: str, as_of: int | None = None) -> list[Visible]:
    """The proposals that have this one as a target, of those that the caller may read."""
    return [*visible(request, proposals.aiming_at(request.db, id), as_of).values()]


def moment(micros: int | None) -> datetime | None:
    return None if micros is None else from_micros(micros)


def memories(view: View, wanted: Sequence[int | Visible]) -> list[Memory]:
    """Memories in the order given, as of the view's record time. A number must be in view."""
    nos = [each if isinstance(each, int) else each.memory or 0 for each in wanted]
    if not nos:
        return []
    rows = {row.no: row for row in details.stored(view, wanted)}
    mentioned = [no for no, row in rows.items() if row.mentioned]
    doubtful = nos if view.declarations else mentioned
    opponents = view.opponents(doubtful) if doubtful else {}
    if others := [no for no in opponents if no not in rows]:
        rows |= {row.no: row for row in details.stored(view, others)}
    signals = details.signals(view, [rows[no] for no in mentioned]) if mentioned else {}
    shown = [
        _memory(
            rows[no],
            view.until,
            signals.get(rows[no].id, ()),
            [rows[other].id for other in opponents[no]] if no in opponents else [],
        )
        for no in nos
    ]
    for no in challenges.outdated(view, mentioned) if mentioned else ():
        shown[nos.index(no)].labels.append(challenges.OUTDATED)
    return shown


def _memory(
    row: details.Stored, until: int, signals: Sequence[Signal], conflicts: list[str]
) -> Memory:
    decided, state = row.decided_at is not None and row.decided_at <= until, row.state
    valid_until = row.valid_until
    if row.ended_at is None or row.ended_at > until:
        state = "approved" if decided else "held"
    elif row.shelf is not None and row.holds_until > min(until, time.time_ns() // 1000):
        state, valid_until = "approved", row.holds_until  # its successor has not begun yet
    labels = ["unreviewed"] if state == "held" else []
    if decided and row.self_signed:
        labels.append("self_signed")
    if decided and row.policy:
        labels.append("by_policy")
    if conflicts:
        labels.append("disputed")
    attributed, claim = row.workarea != UNIVERSE, row.claim
    return Memory(
        id=row.id,
        text=row.text,
        state=state,
        labels=labels,
        kind=row.kind,
        layer=row.layer,
        workarea=row.workarea,
        author=row.author if attributed else None,
        confidence=confidence(row.certainty, signals),
        said_at=from_micros(row.said_at),
        recorded_at=from_micros(row.recorded_at),
        valid_from=None if row.valid_from is None else from_micros(row.valid_from),
        valid_until=None if valid_until is None else from_micros(valid_until),
        about=row.about,
        claim=claim.spelled if claim else None,
        tags=msgspec.json.decode(row.tags),
        label=row.label if attributed else None,
        trigger=msgspec.json.decode(row.triggers, type=Trigger) if row.triggers else None,
        branch=row.branch if attributed else None,
        conflicts=conflicts,
    )


def evidence(request: Request, view: View, of: Sequence[Visible]) -> dict[str, list[Evidence]]:
    """By the id of each memory. A premise is named only if the caller may read it."""
    quotes = [*details.quotes(view, of)]
    premises = visible(request, [item.premise for _, item in quotes if item.premise], view.as_of)
    return grouped((id, e) for id, e in quotes if (e.premise in premises if e.premise else e.quote))
