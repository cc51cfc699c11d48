"""The work record of a person's own sessions, in the workareas of a view.

A call has a path as its host gave it. Here it becomes relative to the project's top, so that
clones and worktrees agree, and a file outside the project is left out.
"""

from collections.abc import Collection, Sequence
from typing import Literal

from troth.model import NamedTuple
from troth.model.spelling import within
from troth.model.subagents import possible_parents
from troth.store.database import Row
from troth.store.pairs import grouped
from troth.store.view import ALWAYS, View

Outcome = Literal["ok", "failed", "stopped"]  # "stopped" is refused, cancelled or interrupted

_EDITED = "w.action = 'edit' AND w.outcome = 'ok'"


class Session(NamedTuple):
    no: int
    name: str
    workarea: str
    host: str | None
    branch: str | None
    started_at: int
    last_at: int
    turns: int
    top: str | None  # the checkout that it ran in, or else the folder where it began
    folder: str | None  # where it began, from `top`
    parent: str | None  # the name of the session that a subagent worked for


class Edit(NamedTuple):
    session: int
    path: str
    position: int  # of the call, in its session
    at: int


class Run(NamedTuple):
    episode: int  # the call
    session: int
    position: int
    at: int
    command: str
    outcome: Outcome
    result: int | None  # the episode with its output
    error: str | None  # a signature, from `model.failures`
    cause: str | None  # a `Cause` from there


def sessions(view: View, workareas: Sequence[str], since: int = ALWAYS) -> dict[int, Session]:
    """Those that were active at or after `since`, by number, the latest first."""
    paths = view.scope.workareas.intersection(workareas)
    rows = view.db.rows(
        "SELECT no, name, workarea, host, branch, started_at, last_at, turns, path, started_by, cwd"
        " FROM sessions WHERE person = ? AND workarea IN (?*) AND erased = 0 AND last_at >= ?"
        " ORDER BY last_at DESC, no DESC",
        *(view.person, list(paths), since),
    )
    tops = checkouts(view, workareas)
    places = {}
    for cwd in {row[-1] for row in rows}:
        around = [top for top in tops if cwd and within(cwd, top) is not None]
        top = max(around, key=len, default=cwd)
        places[cwd] = top, within(cwd, top) if cwd else ""
    parents = [possible_parents(row[1], row[3], *row[-3:-1]) for row in rows]
    named = list(set[str]().union(*parents))
    sql = "SELECT name, workarea FROM sessions WHERE person = ? AND name IN (?*) AND erased = 0"
    names = {name for name, path in view.db.rows(sql, view.person, named) if path in paths}
    found = {}
    for row, possible in zip(rows, parents, strict=True):
        parent = None if names.isdisjoint(possible) else min(possible & names)
        found[row[0]] = Session._make((*row[:-3], *places[row[-1]], parent))
    return found


def checkouts(view: View, workareas: Sequence[str]) -> list[str]:
    """The folders where the person has had these projects."""
    sql = "SELECT DISTINCT path FROM checkouts WHERE person = ? AND workarea IN (?*) ORDER BY 1"
    return view.db.column(sql, view.person, list(workareas))


def _calls(
    view: View, among: Collection[int], columns: str, where: str, *parameters: object
) -> list[Row]:
    """Columns of `work w` and of each call's `episodes e`, in order, for some sessions."""
    own, bound = view.own_turns()
    return view.db.rows(
        f"SELECT {columns} FROM work w JOIN episodes e ON e.no = w.episode"
        f" WHERE w.session IN (?*) AND {where} AND {own} ORDER BY e.at, w.episode, w.part",
        *(list(among), *parameters, *bound),
    )


def edits(view: View, among: dict[int, Session]) -> list[Edit]:
    """The edits that succeeded, in order."""
    rows = _calls(view, among, "w.session, w.subject, e.position, e.at", _EDITED)
    return [
        Edit(session, path, position, at)
        for session, given, position, at in rows
        if (path := within(given, among[session].top, among[session].folder))
    ]


def edit_positions(view: View, among: Collection[int]) -> dict[int, list[int]]:
    """For each session, where in it a file was edited, in order."""
    return grouped(sorted(_calls(view, among, "w.session, e.position", _EDITED)))


def outcomes(view: View, among: Collection[int], since: int) -> list[tuple[int, int, Outcome]]:
    """The session, time and outcome of each command that ran."""
    where = "w.action = 'run' AND w.outcome <> 'stopped' AND e.at >= ?"
    return _calls(view, among, "w.session, e.at, w.outcome", where, since)


def _runs(view: View, among: Collection[int], where: str, *parameters: object) -> list[Run]:
    columns = "e.no, w.session, e.position, e.at, w.subject, w.outcome, w.result, w.error, w.cause"
    rows = _calls(view, among, columns, f"w.action = 'run' AND {where}", *parameters)
    return list(map(Run._make, rows))


def runs(view: View, among: Collection[int], containing: str = "") -> list[Run]:
    """The commands of some sessions, in order. `containing` is plain text, in its own case."""
    if not containing:
        return _runs(view, among, "TRUE")
    return _runs(view, among, "REPLACE(w.subject, ?, '') <> w.subject", containing)


def failures(view: View, among: Collection[int], errors: Sequence[str] | None = None) -> list[Run]:
    """The commands that failed, in order: all of them, or those with one of these signatures."""
    if errors is None:
        return _runs(view, among, "w.error IS NOT NULL")
    return _runs(view, among, "w.error IS NOT NULL AND w.error IN (?*)", list(errors))


def outputs(view: View, results: list[int]) -> dict[int, str]:
    """What some commands printed, without the middle of a long output."""
    from troth.model.failures import EDGE  # here, since hooks import this module

    own, bound = view.own_turns()
    rows = view.db.rows(
        f"SELECT e.no, CASE WHEN LENGTH(t.body) > {2 * EDGE} THEN SUBSTR(t.body, 1, {EDGE}) || ?"
        f" || SUBSTR(t.body, LENGTH(t.body) + 1 - {EDGE}) ELSE t.body END FROM episodes e"
        f" JOIN texts t ON t.digest = e.text WHERE e.no IN (?*) AND {own}",
        *("\n", results, *bound),
    )
    return dict(rows)


def count_unerased(view: View, results: list[int]) -> int:
    own, bound = view.own_turns()
    sql = f"SELECT COUNT(*) FROM episodes e WHERE e.no IN (?*) AND {own}"
    return int(view.db.value(sql, results, *bound))


def lessons_citing(view: View, results: list[int]) -> dict[str, tuple[str, str]]:
    """By id, the text and trigger (JSON) of each lesson that cites one of the person's failures.

    Rejected and retired ones count too, so this is for the write path and is never shown.
    """
    own, bound = view.own_turns()
    rows = view.db.rows(
        "SELECT DISTINCT m.id, m.text, m.triggers FROM episodes e"
        " JOIN evidence v ON v.episode = e.no JOIN memories m ON m.id = v.memory"
        f" WHERE e.no IN (?*) AND {own} AND m.kind = 'lesson' AND m.triggers IS NOT NULL",
        *(results, *bound),
    )
    return {id: (text, trigger) for id, text, trigger in rows}


def failure_results(view: View, path: str) -> list[int]:
    """The numbers of the episodes with a failed command's output in a workarea, in order."""
    return view.db.column(
        "SELECT w.result FROM sessions s JOIN work w ON w.session = s.no"
        " WHERE s.person = ? AND s.workarea IN (?*) AND w.error IS NOT NULL ORDER BY 1",
        *(view.person, list(view.scope.workareas.intersection([path]))),
    )
