"""The items of OMEM's LangGraph store. A key reads its own writes, even before review."""

from collections.abc import Sequence

from troth.client import Plumbing, Troth
from troth.model.memory import Memory
from troth.web.omem.shapes import STORED_VALUE


def versions(memory: Troth, value: Memory) -> list[Memory]:
    """An item's active values. An approved value stays until its successor is reviewed."""
    if value.claim != STORED_VALUE or not value.about:
        return []
    found = memory.recall(value.about)
    return [m for m in found if (m.claim, m.workarea) == (value.claim, value.workarea)]


def current(memory: Troth, found: Sequence[Memory], as_of: str | None) -> list[Memory]:
    """Without the values that have a newer one, or that this key has asked to delete."""
    values = [m for m in found if m.claim == STORED_VALUE]
    newest = {m.about: m for m in reversed(values)}
    gone = {m.id for m in values if newest[m.about] is not m}
    if as_of is None and (approved := [m.id for m in newest.values() if m.state == "approved"]):
        gone.update(Plumbing(memory).retiring(approved))
    return [m for m in found if m.id not in gone]
