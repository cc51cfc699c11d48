"""What joins memories to each other and to sessions. The caller keeps those with both ends seen."""

from collections.abc import Sequence

from troth.model.workarea import UNIVERSE
from troth.store.queries.proposals import Visible
from troth.store.view import View


def nodes(
    view: View, nos: list[int], records: Sequence[Visible], *, text: bool
) -> list[tuple[str, str, str, str, str, str | None]]:
    """Each memory's id, layer, kind, state and workarea, and its text if asked. Newest first."""
    visible, bound = view.visible()
    opened = [record.memory for record in records if record.memory]
    return view.db.rows(
        "SELECT id, layer, kind, CASE state WHEN 'held' THEN 'unreviewed' ELSE state END,"
        f" workarea, {'text' if text else 'NULL'} FROM memories m"
        f" WHERE no IN (?*) AND ({visible} OR no + 0 IN (?*)) ORDER BY no DESC",
        *([*nos, *opened], *bound, opened),
    )


def edges(view: View) -> list[tuple[str, str, str]]:
    """Pairs of ids with their relation between them: earlier versions, premises and links."""
    in_force, bound = view.in_force()
    return view.db.rows(
        "SELECT p.id, 'supersedes', t.target FROM proposals p JOIN targets t ON t.proposal = p.id"
        " WHERE p.action <> 'add' AND p.action IN ('supersede', 'merge')"
        " UNION ALL SELECT v.memory, 'rests_on', v.premise FROM evidence v"
        " JOIN proposals p ON p.id = v.memory WHERE v.premise IS NOT NULL AND p.workarea <> ?"
        " UNION ALL SELECT a.target, p.label, b.target FROM proposals p"
        " JOIN targets a ON a.proposal = p.id AND a.position = 0"
        " JOIN targets b ON b.proposal = p.id AND b.position = 1"
        f" WHERE p.action = 'link' AND {in_force}",
        *(UNIVERSE, *bound),
    )


def sessions(view: View) -> list[tuple[str, int, str | None, int, str]]:
    """Each memory's id with a session that it quotes: its number, host, start and workarea."""
    own, bound = view.own_turns()
    return view.db.rows(
        "SELECT DISTINCT v.memory, s.no, s.host, s.started_at, s.workarea FROM evidence v"
        " JOIN episodes e ON e.no = v.episode JOIN sessions s ON s.no = e.session"
        f" WHERE v.episode IS NOT NULL AND {own} ORDER BY s.no",
        *bound,
    )
