"""The work record: the files that each call read or edited, or the command that it ran."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from troth.model import calls
from troth.model.failures import Error, error_of, hidden_error
from troth.model.patterns import EDITING
from troth.store.projection.change import Change

_LOOK_BACK = 200  # turns, for the call of a result that arrives in a later entry
_PAGE = 2000
_READS = ("read", "view", "open")
_NEVER_RAN = ("Sibling tool call errored", "Cancelled: parallel", "[Request interrupted")


class _Step(NamedTuple):
    no: int
    position: int
    kind: str
    call: int | None
    text: str  # empty once it is erased. A call whose error was erased has still failed.


def record(change: Change, session: int, start: int, end: int) -> None:
    """Add the calls and results at these positions of a session."""
    rows = change.db.rows(
        "SELECT no, position, kind, call, COALESCE(text, '') FROM episodes WHERE session = ?"
        " AND position >= ? AND position < ? AND role = 'tool' ORDER BY position",
        *(session, start - _LOOK_BACK, end),
    )
    pairs = [
        (call, result)
        for call, result in paired(map(_Step._make, rows))
        if call.text and (result or call).position >= start
    ]
    texts = change.texts([call.text for call, _ in pairs])
    parsed = {call.no: calls.parse(texts.get(call.text, "")) for call, _ in pairs}
    # Most of a session's bytes are results, so only those that may hold an error are read.
    outputs = change.texts(
        [result.text for call, result in pairs if result and _may_fail(parsed[call.no], result)]
    )
    new = []
    for call, result in pairs:
        action, subjects = _subjects(parsed[call.no])
        outcome, error = _outcome(result, outputs.get(result.text) if result else None)
        _, signature, cause = error or (None, None, None)
        ending = outcome, result.no if result else None, signature, cause
        for part, subject in enumerate(subjects):
            new.append((call.no, part, session, action, subject, *ending))
    change.db.run_many(
        "INSERT INTO work VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (episode, part) DO UPDATE"
        " SET outcome = excluded.outcome, result = excluded.result, error = excluded.error,"
        " cause = excluded.cause",
        new,
    )


def record_again(change: Change) -> None:
    """Make the record anew for each session whose tool turns this entry erased or changed."""
    for session, turns in change.db.rows(
        "SELECT no, turns FROM sessions WHERE no IN"
        " (SELECT session FROM episodes WHERE changed = ? AND role = 'tool')",
        change.seq,
    ):
        change.db.run("DELETE FROM work WHERE session = ?", session)
        for start in range(0, turns, _PAGE):
            record(change, session, start, start + _PAGE)


def paired(steps: Iterable[_Step]) -> Iterator[tuple[_Step, _Step | None]]:
    """Each call of a session, in order, with its result. A call that printed nothing has none."""
    found: list[_Step] = []
    results: dict[int, _Step] = {}
    waiting: dict[int | None, int] = {}
    for step in steps:
        if step.kind == "call":
            waiting[step.call] = len(found)
            found.append(step)
        elif step.kind in ("result", "failure", "declined") and step.call in waiting:
            results[waiting.pop(step.call)] = step
    return ((call, results.get(place)) for place, call in enumerate(found))


def _may_fail(call: calls.Call, result: _Step) -> bool:
    if not call.command:
        return False
    return result.kind == "failure" or "|" in call.command or ";" in call.command


def _subjects(call: calls.Call) -> tuple[str, tuple[str, ...]]:
    tool = call.tool.lower()
    if call.command:
        return "run", (call.command,)
    if any(word in tool for word in EDITING) or len(call.paths) > 1:
        return "edit", call.paths
    return "read", call.paths if any(word in tool for word in _READS) else ()


def _outcome(result: _Step | None, output: str | None) -> tuple[str, Error | None]:
    if result is None:
        return "ok", None
    if calls.STOPPED_BY_TROTH in (output or "")[:200]:
        return "stopped", None
    if result.kind == "result":
        hidden = hidden_error(output) if output else None
        return ("failed", hidden) if hidden else ("ok", None)
    if result.kind == "declined" or any(mark in (output or "")[:80] for mark in _NEVER_RAN):
        return "stopped", None
    return "failed", error_of(output) if output else None
