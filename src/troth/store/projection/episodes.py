"""Entries about sessions and their turns."""

import msgspec

from troth.model import events
from troth.model.access import only_person
from troth.store.projection import work
from troth.store.projection.change import Change, handles


@handles
def _session_opened(change: Change, event: events.SessionOpened) -> None:
    change.insert(
        "sessions",
        **msgspec.structs.asdict(change.words(event.words, events.SessionWords)),
        no=event.no,
        person=event.person,
        workarea=event.workarea,
        details=event.words,
        started_at=event.at,
        last_at=event.at,
        turns=0,
        extracted=0,
        erased=0,
    )


@handles
def _turns_added(change: Change, event: events.TurnsAdded) -> None:
    person, workarea, last_at, host, name = change.db.rows(
        "SELECT person, workarea, last_at, host, name FROM sessions WHERE no = ?", event.session
    )[0]
    shelf = change.shelf(workarea, only_person(person))
    speakers: dict[int | None, str | None] = dict(enumerate(map(change.text, event.speakers)))
    # With no name, its details are erased further on in the journal, and that entry settles this.
    unchecked = (host is not None or not name) and not event.words_checked
    for digest in event.speakers:
        change.insert("asides", digest=digest, kind="speaker", session=event.session)
    change.db.run_many(
        "INSERT INTO episodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (
                *(no, shelf, event.session, turn.position, turn.role, turn.source),
                *(speakers.get(turn.speaker), turn.at, turn.text, turn.fingerprint, change.seq),
                *(turn.kind, turn.call, turn.utc_offset, int(unchecked)),
            )
            for no, turn in enumerate(event.turns, event.first)
        ],
    )
    change.db.run(
        "UPDATE sessions SET turns = ?, last_at = ? WHERE no = ?",
        event.turns[-1].position + 1,
        max(last_at, *(turn.at for turn in event.turns)),
        event.session,
    )
    if any(turn.role == "tool" and turn.kind for turn in event.turns):
        work.record(change, event.session, event.turns[0].position, event.turns[-1].position + 1)


@handles
def _calls_marked(change: Change, event: events.CallsMarked) -> None:
    change.db.run_many(
        "UPDATE episodes SET kind = ?, call = ?, changed = ? WHERE no = ?",
        [(mark.kind, mark.call, change.seq, mark.episode) for mark in event.marks],
    )
    work.record_again(change)


@handles
def _session_extracted(change: Change, event: events.SessionExtracted) -> None:
    if event.summary:
        change.insert("asides", digest=event.summary, kind="summary", session=event.session)
    change.db.run(
        "UPDATE sessions SET extracted = ?, summary = COALESCE(?, summary) WHERE no = ?",
        *(event.turns, event.summary, event.session),
    )
