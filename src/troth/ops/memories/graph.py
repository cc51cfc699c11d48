"""The relations among the memories that a search covers."""

from collections.abc import Iterator

from troth.core import lookup
from troth.model.dates import from_micros
from troth.model.workarea import UNIVERSE
from troth.render.graph import Edge, Graph, Node
from troth.runtime.arguments import Limit
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.store.view import View


@operation("reads")
def graph(
    caller: Caller, *, limit: Limit | None = None, text: bool = False, workarea: str | None = None
) -> Graph:
    """Memories with their sessions, premises, earlier versions, links and disputes.

    `limit` starts from the newest. Memories' words are included only with `text`.
    """
    with caller.reading(workarea) as request:
        view = request.view("search")
        covered = sorted(view.select("m.no, m.id", "TRUE"), reverse=True)
        ids = [id for _, id in covered[:limit]]
        edges = list(dict.fromkeys(_relations(request, view, dict(covered), ids)))
        outside = {edge.target for edge in edges} - set(ids)
        ids += lookup.visible(request, list(outside))
        known = set(ids)
        edges = [edge for edge in edges if edge.target in known]
        nodes = [
            Node(id, "memory", f"{layer} {kind}, {state}", path, words)
            for id, layer, kind, state, path, words in request.db.rows(
                "SELECT id, layer, kind, CASE state WHEN 'held' THEN 'unreviewed' ELSE state END,"
                f" workarea, {'text' if text else 'NULL'} FROM memories WHERE id IN (?*)"
                " ORDER BY no DESC",
                ids,
            )
        ]
        sessions = {}
        for id, no, host, at, path in request.db.rows(
            "SELECT DISTINCT v.memory, s.no, s.host, s.started_at, s.workarea FROM evidence v"
            " JOIN episodes e ON e.no = v.episode JOIN sessions s ON s.no = e.session"
            " WHERE v.episode IS NOT NULL AND +e.shelf IN (?*) ORDER BY s.no",
            list(view.shelves),
        ):
            if id in known:
                label = f"{host or 'session'} of {from_micros(at):%Y-%m-%d}"
                sessions[no] = Node(f"s_{no}", "session", label, path)
                edges.append(Edge(id, "said_in", f"s_{no}"))
        omitted = sum(id not in known for _, id in covered)
        return Graph([*nodes, *sessions.values()], edges, omitted)


def _relations(
    request: Request, view: View, covered: dict[int, str], ids: list[str]
) -> Iterator[Edge]:
    in_force, bound = view.in_force()
    rows = request.db.rows(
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
    rows += [(covered[d.memory], "disputes", covered[d.other]) for d in view.disputes()]
    wanted = set(ids)
    return (Edge(*row) for row in sorted(rows) if row[0] in wanted)
