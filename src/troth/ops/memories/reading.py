"""Reading memories without a query: one by id, all of them, or the brief."""

from typing import TypedDict, Unpack

from troth.core import lookup
from troth.model.claim import parse_subject
from troth.model.memory import Kind, Layer, Memory, Page
from troth.runtime.arguments import Limit, Offset, When, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.store.queries import memories


class Which(TypedDict, total=False):
    about: str | None
    kind: Kind | None
    layer: Layer | None
    as_of: When | None
    valid_at: When | None


@operation("reads")
def read(caller: Caller, id: str, *, workarea: str | None = None) -> Memory:
    """One memory, by id."""
    with caller.reading(workarea) as request:
        record, _ = lookup.require_memory(request, id)
        return lookup.memories(request.lookup_view(), [record])[0]


@operation("reads")
def learnings(
    caller: Caller,
    *,
    limit: Limit | None = None,
    offset: Offset = 0,
    workarea: str | None = None,
    **which: Unpack[Which],
) -> Page[Memory]:
    """The memories that a search from here covers, newest first. `about` keeps one subject's."""
    about, kind, layer = which.get("about"), which.get("kind"), which.get("layer")
    as_of, valid_at = micros(which.get("as_of")), micros(which.get("valid_at"))
    subjects = None if about is None else [parse_subject(caller.home.redact(about))]
    with caller.reading(workarea) as request:
        view = request.view("search", as_of=as_of, valid_at=valid_at)
        nos, total = memories.page(view, limit, offset, subjects=subjects, kind=kind, layer=layer)
        return Page(lookup.memories(view, nos), total)


@operation("reads")
def brief(caller: Caller, *, workarea: str | None = None) -> Page[Memory]:
    """The brief of a workarea, with those of its ancestors."""
    with caller.reading(workarea) as request:
        view = request.view("injection")
        nos = view.brief()
        return Page(lookup.memories(view, nos), len(nos))
