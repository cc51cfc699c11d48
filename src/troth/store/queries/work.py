"""The work record of a person's own sessions, in the workareas of a view.

A call holds a path as its host gave it. Here it becomes relative to the project's top, so that
clones and worktrees agree, and a file outside the project is left out.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from troth.model.failures import EDGE
from troth.model.shell import within
from troth.model.subagents import possible_parents
from troth.store.view import View

Outcome = Literal["ok", "failed", "stopped"]  # "stopped" is refused, cancelled or interrupted


class Session(NamedTuple):
    no: int
    name: str
    workarea: str
    host: str | None
    branch: str | None
    started_at: int
    last_at: int
    top: str | None  # the checkout that it ran in, or else the folder where it began
    folder: str | None  # where it began, from `top`
    parent: str | None = None  # the name of the session that a subagent worked for


class Touch(NamedTuple):
    session: int
    path: str
    edited: bool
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


def sessions(view: View, workareas: Sequence[str]) -> dict[int, Session]:
    """By number, the latest first."""
    rows = view.db.rows(
        "SELECT no, name, workarea, host, branch, started_at, last_at, path, started_by, cwd"
        " FROM sessions WHERE person = ? AND workarea IN (?*) AND erased = 0"
        " ORDER BY last_at DESC, no DESC",
        *(view.person, list(view.scope.workareas.intersection(workareas))),
    )
    tops = view.db.column(
        "SELECT path FROM checkouts WHERE person = ? AND workarea IN (?*)",
        *(view.person, list(workareas)),
    )
    places = {}
    for cwd in {row[-1] for row in rows}:
        around = [top for top in tops if cwd and within(cwd, top) is not None]
        top = max(around, key=len, default=cwd)
        places[cwd] = top, within(cwd, top) if cwd else ""
    found, names = {}, {row[1] for row in rows}
    for no, name, workarea, host, *rest, path, started_by, cwd in rows:
        parent = min(possible_parents(name, host, path, started_by) & names, default=None)
        found[no] = Session._make((no, name, workarea, host, *rest, *places[cwd], parent))
    return found


def files(
    view: View, among: dict[int, Session], *, path: str | None = None, edited: bool = False
) -> list[Touch]:
    """The reads and edits that succeeded, in order. `path` and `edited` narrow them."""
    own, bound = view.own_turns()
    name = (path or "").rpartition("/")[2]
    rows = view.db.rows(
        "SELECT w.session, w.subject, w.action, e.position, e.at FROM work w"
        " JOIN episodes e ON e.no = w.episode WHERE w.session IN (?*) AND w.action IN (?*)"
        f" AND w.outcome = 'ok' AND SUBSTR(w.subject, LENGTH(w.subject) + 1 - {len(name)}) = ?"
        f" AND {own} ORDER BY e.at, w.episode, w.part",
        *(list(among), ["edit"] if edited else ["edit", "read"], name, *bound),
    )
    touches = []
    for session, given, action, position, at in rows:
        relative = within(given, among[session].top, among[session].folder)
        if relative and path in (None, relative):
            touches.append(Touch(session, relative, action == "edit", position, at))
    return touches


def _runs(view: View, among: Sequence[int], where: str, *parameters: object) -> list[Run]:
    own, bound = view.own_turns()
    rows = view.db.rows(
        "SELECT w.episode, w.session, e.position, e.at, w.subject, w.outcome, w.result, w.error,"
        " w.cause FROM work w JOIN episodes e ON e.no = w.episode WHERE w.session IN (?*)"
        f" AND w.action = 'run' AND {where} AND {own} ORDER BY e.at, w.episode",
        *(list(among), *parameters, *bound),
    )
    return list(map(Run._make, rows))


def runs(view: View, among: Sequence[int], containing: str = "") -> list[Run]:
    """The commands of some sessions, in order. `containing` is plain text, in its own case."""
    if not containing:
        return _runs(view, among, "TRUE")
    return _runs(view, among, "REPLACE(w.subject, ?, '') <> w.subject", containing)


def failures(view: View, among: Sequence[int], errors: Sequence[str] | None = None) -> list[Run]:
    """The commands that failed, in order: all of them, or those with one of these signatures."""
    if errors is None:
        return _runs(view, among, "w.error IS NOT NULL")
    return _runs(view, among, "w.error IS NOT NULL AND w.error IN (?*)", list(errors))


def edit_positions(view: View, among: Sequence[int]) -> dict[int, list[int]]:
    """For each session, where in it a file was edited, in order."""
    own, bound = view.own_turns()
    positions: dict[int, list[int]] = {}
    for session, position in view.db.rows(
        "SELECT w.session, e.position FROM work w JOIN episodes e ON e.no = w.episode"
        f" WHERE w.session IN (?*) AND w.action = 'edit' AND w.outcome = 'ok' AND {own} ORDER BY 2",
        *(list(among), *bound),
    ):
        positions.setdefault(session, []).append(position)
    return positions


def outputs(view: View, results: list[int]) -> dict[int, str]:
    """What some commands printed, without the middle of a long output."""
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
