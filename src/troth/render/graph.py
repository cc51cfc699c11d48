"""How memories relate, as values and as a Mermaid flowchart."""

from typing import Literal

from msgspec import Struct

from troth.render.text import one_line


class Node(Struct):
    id: str
    type: Literal["memory", "session"]
    label: str  # a memory's layer, kind and state, or a session's host and day
    workarea: str
    text: str | None = None


class Edge(Struct, frozen=True):
    source: str
    relation: str
    target: str


class Graph(Struct):
    nodes: list[Node]
    edges: list[Edge]
    omitted: int  # older memories that the limit left out


def mermaid(graph: Graph) -> str:
    lines = ["flowchart LR"]
    for node in graph.nodes:
        words = f"{node.id}<br>{_escaped(node.label if node.text is None else node.text)}"
        shape = f'["{words}"]' if node.type == "memory" else f'(["{words}"])'
        lines.append(f"  {node.id}{shape}")
    for edge in graph.edges:
        arrow = "-.-" if edge.relation == "disputes" else "-->"
        lines.append(f"  {edge.source} {arrow}|{edge.relation}| {edge.target}")
    if graph.omitted:
        lines.append(f"  %% {graph.omitted} older memories left out")
    return "\n".join(lines)


def _escaped(text: str) -> str:
    """Any mark could be Mermaid's, Markdown's or HTML's, so each is written as a number."""
    return "".join(c if c.isalnum() or c in " .," else f"#{ord(c)};" for c in one_line(text))
