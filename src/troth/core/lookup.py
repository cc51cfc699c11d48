"""From ids and rows to the values that a reader is shown."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from troth.model.claim import Claim
from troth.model.dates import from_micros
from troth.model.errors import NotFound
from troth.model.memory import Evidence, Memory, Page, Signal, State, Trigger, confidence
from troth.model.review import LASTING_ACTIONS, Action, Party
from troth.model.workarea import UNIVERSE
from troth.runtime.request import Request
from troth.store.view import NEVER, View

EVIDENCE = (
    "evidence v JOIN proposals p ON p.id = v.memory JOIN journal j ON j.seq = v.seq"
    " LEFT JOIN episodes e ON e.no = v.episode LEFT JOIN sessions s ON s.no = e.session"
)
# Said again in a workarea below the memory's. Nobody proposed those words to its readers.
REPEATED_ELSEWHERE = "(j.at > p.proposed_at AND COALESCE(s.workarea, p.workarea) <> p.workarea)"


class Record(NamedTuple):
    """A row of `proposals`."""

    id: str
    action: Action
    workarea: str
    state: State
    proposer: str
    person: str
    by_human: int
    memory: int | None
    proposed_at: int
    label: str | None
    note: str | None
    first_name: str | None
    second_name: str | None
    decider: str | None
    decided_at: int | None
    policy: str | None
    self_signed: int
    reason: str | None
    seconder: str | None
    shared_at: int | None
    ended_at: int | None
    patch: str | None

    @property
    def party(self) -> Party:
        return Party(self.proposer, self.person, bool(self.by_human))

    @property
    def was_approved(self) -> bool:
        return bool(self.shared_at or self.self_signed)

    def awaits_second(self, person: str) -> bool:
        """Whether it is self-signed, and so still needs review before it reaches `person`."""
        return (
            bool(self.self_signed)
            and self.state == "approved"
            and self.action in LASTING_ACTIONS
            and self.seconder is None
            and self.person != person
        )


def records(request: Request, where: str, *parameters: object) -> list[Record]:
    """Rows of `proposals p`, visible or not. `visible` decides which may be shown."""
    columns = ", ".join(f"p.{column}" for column in Record._fields)
    rows = request.db.rows(f"SELECT {columns} FROM proposals p WHERE {where}", *parameters)
    return [Record(*row) for row in rows]


def visible(request: Request, ids: Sequence[str], as_of: int | None = None) -> dict[str, Record]:
    """Those of the memories and proposals that the caller may read by id."""
    view, key = request.lookup_view(as_of), request.key
    found = records(request, "p.id IN (?*) AND p.proposed_at <= ?", list(ids), view.until)
    stood_in_view = set(
        request.db.column(
            "SELECT memory FROM standings WHERE memory IN (?*) AND +shelf IN (?*) AND since <= ?",
            *([record.memory for record in found if record.memory], list(view.shelves), view.until),
        )
    )

    def in_view(record: Record) -> bool:
        if record.memory:
            return record.memory in stood_in_view
        signed_here = record.self_signed and record.person == key.person
        return record.workarea in view.scope.workareas and bool(
            record.shared_at or signed_here or record.proposer == key.name
        )

    def to_review(record: Record) -> bool:
        if record.action == "status" and key.administers:
            return True
        unapproved = record.shared_at > view.until if record.shared_at else not record.self_signed
        return (
            unapproved or record.awaits_second(key.person)
        ) and record.workarea in request.reviewable()

    return {r.id: r for r in found if r.state != "erased" and (in_view(r) or to_review(r))}


def require(request: Request, ids: Sequence[str], as_of: int | None = None) -> list[Record]:
    ids = list(dict.fromkeys(id.strip().lower() for id in ids))
    found = visible(request, ids, as_of)
    for id in ids:
        if id not in found:
            raise not_found(id) if as_of is None else _not_yet(id)
    return [found[id] for id in ids]


def require_memory(request: Request, id: str, as_of: int | None = None) -> tuple[Record, int]:
    [record] = require(request, [id], as_of)
    if record.memory is None:
        raise NotFound(
            "memory.not_found",
            f"{record.id} is a proposed change, not a memory.",
            f"See it with `troth timeline --id {record.id}`, or end it with `troth retire`.",
        )
    return record, record.memory


def lingers(request: Request, record: Record) -> bool:
    """Whether a memory is superseded from a date to come, and so still holds."""
    sql = "SELECT 1 FROM memories WHERE id = ? AND shelf IS NOT NULL AND holds_until > ?"
    return record.state == "retired" and bool(request.db.value(sql, record.id, request.now))


def cut_short(request: Request, nos: Sequence[int]) -> dict[int, int]:
    """When each of those memories stops holding that was superseded only from a date."""
    sql = "SELECT no, holds_until FROM memories WHERE no IN (?*) AND state = 'retired'"
    return dict(request.db.rows(f"{sql} AND shelf IS NOT NULL", list(nos)))


def not_found(id: str) -> NotFound:
    return NotFound(
        "memory.not_found",
        f"There is no {id[:40]!r} here.",
        "Check the id. If it is in another project or an in-progress workarea, pass --workarea.",
    )


def _not_yet(id: str) -> NotFound:
    return NotFound(
        "memory.not_found",
        f"There was no {id[:40]!r} here at that time.",
        "Check the id, or ask --as-of a later time. A bare date is 00:00 UTC.",
    )


def targets(request: Request, ids: Sequence[str]) -> dict[str, list[str]]:
    aimed = defaultdict(list)
    for proposal, target in request.db.rows(
        "SELECT proposal, target FROM targets WHERE proposal IN (?*) ORDER BY position", list(ids)
    ):
        aimed[proposal].append(target)
    return aimed


def moment(micros: int | None) -> datetime | None:
    return None if micros is None else from_micros(micros)


def memories(view: View, nos: Sequence[int]) -> list[Memory]:
    """Memories already known to be visible, in the order given, as of the view's record time."""
    if not nos:
        return []
    db, until = view.db, view.until
    opponents = view.opponents(nos)
    rows = db.rows(
        "SELECT m.no, m.id, m.text, m.kind, m.layer, m.workarea, m.author, m.certainty, m.said_at,"
        " m.recorded_at, m.valid_from, m.valid_until, m.about, m.token, m.value, m.negated, m.tags,"
        " m.label, m.branch, m.state, p.decided_at, p.ended_at, p.self_signed, p.policy,"
        " m.triggers FROM memories m JOIN proposals p ON p.id = m.id WHERE m.no IN (?*)",
        list({*nos, *opponents}),
    )
    ids = {row[0]: row[1] for row in rows}
    signals: dict[str, list[Signal]] = defaultdict(list)
    for id, signal in db.rows(
        "SELECT memory, signal FROM signals WHERE memory IN (?*) AND at <= ? ORDER BY seq",
        *(list(ids.values()), until),
    ):
        signals[id].append(signal)

    shown = {}
    for row in rows:
        no, id, text, kind, layer, workarea, author, certainty, said_at, recorded_at = row[:10]
        valid_from, valid_until, about, token, value, negated, tags, label, branch = row[10:19]
        state, decided_at, ended_at, self_signed, policy, trigger = row[19:]
        decided = decided_at is not None and decided_at <= until
        if ended_at is None or ended_at > until:
            state = "approved" if decided else "held"
        marks = {
            "unreviewed": state == "held",
            "self_signed": decided and self_signed,
            "by_policy": decided and policy,
            "disputed": opponents.get(no),
        }
        attributed = workarea != UNIVERSE
        shown[no] = Memory(
            id=id,
            text=text,
            state=state,
            labels=[mark for mark, applies in marks.items() if applies],
            kind=kind,
            layer=layer,
            workarea=workarea,
            author=author if attributed else None,
            confidence=confidence(certainty, signals.get(id, ())),
            said_at=from_micros(said_at),
            recorded_at=from_micros(recorded_at),
            valid_from=moment(valid_from),
            valid_until=moment(valid_until),
            about=about,
            claim=about and Claim(about, token, value, bool(negated)).spelled,
            tags=msgspec.json.decode(tags),
            label=label if attributed else None,
            trigger=trigger and msgspec.json.decode(trigger, type=Trigger),
            branch=branch if attributed else None,
            conflicts=[ids[other] for other in opponents.get(no, ())],
        )
    return [shown[no] for no in nos]


def evidence(request: Request, view: View, of: Sequence[Record]) -> dict[str, list[Evidence]]:
    """Quotes go with their memory. Where they were said is only for the person who said them."""
    rows = request.db.rows(
        "SELECT v.memory, v.quote, v.source, v.given_by, v.said_at, v.premise,"
        f" {REPEATED_ELSEWHERE}, e.no, e.shelf, e.position, s.name, s.host, s.path FROM {EVIDENCE}"
        " WHERE v.memory IN (?*) AND j.at <= ? ORDER BY v.seq, v.position",
        *([record.id for record in of if record.workarea != UNIVERSE], view.until),
    )
    cited = [row[5] for row in rows if row[5]]
    premises = visible(request, cited, view.as_of) if cited else {}
    found = defaultdict(list)
    for id, quote, source, given_by, said_at, premise, elsewhere, no, shelf, *where in rows:
        item = Evidence(quote=quote, source=source, given_by=given_by, said_at=from_micros(said_at))
        if shelf and view.scope.admits(*request.directory.shelves[shelf]):
            item.episode = f"e_{no}"
            item.index, item.session, item.host, item.path = where
        elif elsewhere:
            continue
        item.premise = premise
        if premise in premises or (quote and not premise):
            found[id].append(item)
    return found


def page(
    view: View, where: str, *parameters: object, limit: int | None, offset: int
) -> Page[Memory]:
    """The visible memories that satisfy `where`, newest first."""
    rest = f"ORDER BY m.no DESC LIMIT {limit or NEVER} OFFSET {offset}"
    nos = [no for (no,) in view.select("m.no", where, *parameters, rest=rest)]
    total = len(nos)
    if offset or total == limit:
        [(total,)] = view.select("COUNT(*)", where, *parameters)
    return Page(memories(view, nos), total)
