"""Counting the memories that an agent's replies cite."""

from msgspec import Struct

from troth.capture.citations import Lines, citations
from troth.model import events
from troth.model.workarea import lineage
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.writing import Writing

_VERSIONS = 20  # of one file, that a citation can still be checked against


class Layout(Struct):
    name: str  # of a file in a memory folder
    ids: list[str]  # the memory on each line, or an empty string


@operation("writes")
def record_layouts(caller: Caller, layouts: list[Layout], *, workarea: str | None = None) -> None:
    """Note which memory is on each line of a folder's files, since a citation names only lines."""
    with caller.writing(workarea) as writing:
        writing.check_writer()
        same = "person = ? AND workarea = ? AND file = ?"
        for layout in layouts:
            file = writing.key.person, writing.here, writing.journal.fingerprint(layout.name)
            ids = " ".join(layout.ids)
            earlier = writing.db.rows(
                f"SELECT at, ids FROM layouts WHERE {same} ORDER BY at DESC", *file
            )
            if ids != earlier[0][1] if earlier else any(layout.ids):
                writing.db.run(
                    "INSERT INTO layouts VALUES (?, ?, ?, ?, ?)", *file, writing.now, ids
                )
                for at, _ in earlier[_VERSIONS - 1 :]:
                    writing.db.run(f"DELETE FROM layouts WHERE {same} AND at = ?", *file, at)


def count_citations(writing: Writing, session: int, path: str, start: int, end: int) -> int:
    """Signal what these turns cite, once a reply, if it is approved and in view."""
    replies = writing.db.rows(
        "SELECT t.body, e.at FROM episodes e JOIN texts t ON t.digest = e.text"
        " WHERE e.session = ? AND e.position >= ? AND e.position < ? AND e.role = 'assistant'"
        " AND t.body LIKE ? ORDER BY e.position",
        *(session, start, end, "%mem-citation>%"),
    )
    extractor, counted = writing.key.service("extractor"), 0
    for reply, at in replies:
        named = [
            id
            for cited in citations(reply)
            for id in (_on_lines(writing, cited, path, at) if isinstance(cited, Lines) else [cited])
        ]
        for id, workarea in writing.view("search", at=path).select(
            "m.id, m.workarea", "m.id IN (?*) AND m.state = 'approved'", named, rest="ORDER BY m.no"
        ):
            if writing.directory.nodes[workarea].status != "validated":
                writing.append(events.Signalled(id, "cited"), extractor)
                counted += 1
    return counted


def _on_lines(writing: Writing, cited: Lines, path: str, at: int) -> list[str]:
    """As the file stood when the reply was written, in the folder nearest to the session."""
    for workarea in (*lineage(path), writing.root):
        layout = writing.db.value(
            "SELECT ids FROM layouts WHERE person = ? AND workarea = ? AND file = ? AND at <= ?"
            " ORDER BY at DESC LIMIT 1",
            *(writing.key.person, workarea, writing.journal.fingerprint(cited.file), at),
        )
        if layout is not None:
            ids = layout.split(" ")
            return ids[cited.first - 1 : cited.last] if cited.last <= len(ids) else []
    return []
