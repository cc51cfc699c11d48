"""The relations among the memories that a search covers."""

from troth.core import lookup
from troth.model.dates import from_micros
from troth.render.graph import Edge, Graph, Node
from troth.runtime.arguments import Limit
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.store.queries import details, memories


@operation("reads")
def graph(
    caller: Caller, *, limit: Limit | None = None, text: bool = False, workarea: str | None = None
) -> Graph:
    """Memories with their sessions, premises, earlier versions, links and disputes.

    `limit` starts from the newest. Memories' words are included only with `text`.
    """
    with caller.reading(workarea) as request:
        view = request.view("search")
        covered = memories.ids(view)
        nos = sorted(covered, reverse=True)[:limit]
        known = {covered[no] for no in nos}
        disputes = [(covered[d.memory], "disputes", covered[d.other]) for d in view.disputes()]
        edges = [
            Edge(*row) for row in sorted({*details.graph_edges(view), *disputes}) if row[0] in known
        ]
        outside = lookup.visible(request, list({edge.target for edge in edges} - known))
        known.update(outside)
        edges = [edge for edge in edges if edge.target in known]
        rows = details.graph_nodes(view, nos, [*outside.values()], text=text)
        nodes = [
            Node(id, "memory", f"{layer} {kind}, {state}", path, words)
            for id, layer, kind, state, path, words in rows
        ]
        sessions = {}
        for id, no, host, at, path in details.graph_sessions(view):
            if id in known:
                label = f"{host or 'session'} of {from_micros(at):%Y-%m-%d}"
                sessions[no] = Node(f"s_{no}", "session", label, path)
                edges.append(Edge(id, "said_in", f"s_{no}"))
        omitted = sum(id not in known for id in covered.values())
        return Graph([*nodes, *sessions.values()], edges, omitted)
