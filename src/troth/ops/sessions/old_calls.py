"""Format 1 did not note which tool turns are calls, results or failures. Its transcripts do, so
reading them once more gives those sessions a work record. It adds no turn."""

from collections.abc import Sequence

from msgspec import Struct

from troth.model import events
from troth.model.episode import Turn
from troth.ops.sessions.storing import clean
from troth.runtime.arguments import Offset, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.writing import Writing
from troth.store.pairs import grouped
from troth.store.queries import storing as stored
from troth.store.working import cursors

TOPIC = "old calls"  # of the bookmarks, by session number, that say which are done


class OldSession(Struct):
    no: int
    name: str
    path: str


@operation("reads")
def old_sessions(caller: Caller) -> list[OldSession]:
    """The person's sessions that format 1 stored, and whose calls have not been marked."""
    with caller.reading() as request:
        db, key = request.db, request.key
        found = [OldSession(s.no, s.name, str(s.path)) for s in stored.old_sessions(db, key)]
        names = [str(each.no) for each in found]
        done = cursors.named(db, key.person, f"client:{TOPIC}", names)
        return [each for each in found if str(each.no) not in done]


@operation("writes")
def mark_calls(caller: Caller, no: Offset, turns: Sequence[Turn]) -> None:
    """Give a session's stored tool turns the kind and call that these copies of them have."""
    cleaned = clean(caller, [turn for turn in turns if turn.role == "tool"])
    with caller.writing() as writing:
        for session in stored.old_sessions(writing.db, writing.key, no):
            writing.check_writer(session.workarea)
            if marks := _marks(writing, no, session.name, cleaned):
                writing.append(events.CallsMarked(no, marks))


def _marks(writing: Writing, no: int, name: str, turns: list[Turn]) -> list[events.CallMark]:
    old = [each for each in stored.old_turns(writing.db, no) if each.role == "tool"]
    by_time = grouped((each.at, each) for each in old)
    by_words = grouped((each.fingerprint, each) for each in reversed(old) if not each.kind)
    pairs: list[tuple[stored.OldTurn, Turn]] = []
    for at, together in grouped((micros(turn.at), turn) for turn in turns).items():
        # Today's redaction may word a turn otherwise, so its time is tried first.
        if at is not None and len(by_time[at]) == len(together):
            pairs += zip(by_time[at], together, strict=True)
            continue
        for turn in together:
            said = "tool", name if at is None else at, turn.text
            same = by_words[writing.journal.fingerprint(writing.key.person, *said)]
            pairs += [(same.pop(), turn)] if same else []
    return [
        events.CallMark(each.no, turn.kind, turn.call)
        for each, turn in pairs
        if turn.kind and not each.kind
    ]
