"""Readers of what other memory systems keep, one module a system."""

from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from troth.model.memory import Kind

MAX_BYTES = 500_000_000  # of one text file, which is read whole


class Item(NamedTuple):
    """One memory of another system."""

    text: str
    quote: str  # where it was found, with whatever else was written there
    kind: Kind = "fact"
    tags: tuple[str, ...] = ()
    said_at: datetime | None = None
    valid_until: datetime | None = None
    project: str | None = None  # by name
    user: str | None = None  # of an application. It is empty if the record does not say which.
    metadata: dict[str, Any] | None = None


def opening(path: Path) -> str:
    """Enough of a file to tell its format by."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(65536).lstrip()


def name_of(path: Path) -> str:
    return path.name.encode(errors="replace").decode()
