"""Format 1 did not note which tool turns are calls, results or failures. Its transcripts do, so
reading them once more gives those sessions a work record. It adds no turn."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from troth.model import events
from troth.model.episode import Turn
from troth.ops.sessions.storing import clean
from troth.runtime.arguments import Offset, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.writing import Writing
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
        found = [OldSession(*row[:3]) for row in stored.old_sessions(request.db, request.key)]
        names = [str(each.no) for each in found]
        done = cursors.named(request.db, request.key.person, f"client:{TOPIC}", names)
        return [each for each in found if str(each.no) not in done]


@operation("writes")
def mark_calls(caller: Caller, no: Offset, turns: Sequence[Turn]) -> None:
    """Give a session's stored tool turns the kind and call that these copies of them have."""
    cleaned = clean(caller, [turn for turn in turns if turn.role == "tool"])
    with caller.writing() as writing:
        for _, name, _, workarea in stored.old_sessions(writing.db, writing.key, no):
            writing.check_writer(workarea)
            if marks := _marks(writing, no, name, cleaned):
                writing.append(events.CallsMarked(no, marks))


def _marks(writing: Writing, no: int, name: str, turns: list[Turn]) -> list[events.CallMark]:
    old = stored.old_tool_turns(writing.db, no)
    by_time, by_words, given = defaultdict(list), defaultdict(list), defaultdict(list)
    for each in old:
        by_time[each.at].append(each)
    for each in reversed(old):
        if not each.kind:
            by_words[each.fingerprint].append(each)
    for turn in turns:
        given[micros(turn.at)].append(turn)
    pairs: list[tuple[stored.OldTurn, Turn]] = []
    for at, together in given.items():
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
