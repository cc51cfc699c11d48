"""Counting the memories that an agent's replies cite."""

from msgspec import Struct

from troth.capture.citations import Lines, citations
from troth.model import events
from troth.model.workarea import lineage
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.writing import Writing
from troth.store.queries import extracting, folders, memories
from troth.store.queries.extracting import Pending


class Layout(Struct):
    name: str  # of a file in a memory folder
    ids: list[str]  # the memory on each line, or an empty string


@operation("writes")
def record_layouts(caller: Caller, layouts: list[Layout], *, workarea: str | None = None) -> None:
    """Note which memory is on each line of a folder's files, since a citation names only lines."""
    with caller.writing(workarea) as writing:
        writing.check_writer()
        for layout in layouts:
            file = writing.key.person, writing.here, writing.journal.fingerprint(layout.name)
            folders.save_layout(writing.db, file, writing.now, layout.ids)


def count_citations(writing: Writing, session: Pending, start: int, end: int) -> int:
    """Signal what these turns cite, once a reply, if it is approved and in view."""
    extractor, path, counted = writing.key.service("extractor"), session.workarea, 0
    for reply, at in extracting.citing_replies(writing.db, session, start, end):
        named = [
            id
            for cited in citations(reply)
            for id in (_on_lines(writing, cited, path, at) if isinstance(cited, Lines) else [cited])
        ]
        for _, id, workarea, state in memories.with_ids(writing.view("search", at=path), named):
            if state == "approved" and writing.directory.nodes[workarea].status != "validated":
                writing.append(events.Signalled(id, "cited"), extractor)
                counted += 1
    return counted


def _on_lines(writing: Writing, cited: Lines, path: str, at: int) -> list[str]:
    """As the file was when the reply was written, in the folder nearest to the session."""
    for workarea in (*lineage(path), writing.root):
        file = writing.key.person, workarea, writing.journal.fingerprint(cited.file)
        if (ids := folders.layout(writing.db, file, at)) is not None:
            return ids[cited.first - 1 : cited.last] if cited.last <= len(ids) else []
    return []
