"""The export format: JSON Lines, from a `Header` to an `End`."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from troth.model.errors import Invalid
from troth.model.memory import Evidence, Memory
from troth.ops.past.sessions import Episode
from troth.store import schema

MAX_LINE = 512 * 2**20  # bytes
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class Tagged(Struct, tag_field="type"):
    pass


class _Versioned(Struct):
    format: int = schema.VERSION


class Head(Struct):
    seq: int
    at: int
    hash: str
    signature: str
    public_key: str


class Header(Tagged, tag="troth.export"):
    format: int
    person: str
    head: Head | None = None  # None in an export of what one key sees


class Entry(Tagged, tag="entry"):
    seq: int
    at: int
    actor: str
    action: str
    body: str
    hash: str


class Text(Tagged, tag="text"):
    digest: str
    salt: str
    body: str


class Bookmark(Tagged, tag="bookmark"):
    person: str
    topic: str
    name: str
    body: str


class SeenMemory(Tagged, tag="memory"):
    memory: Memory
    evidence: list[Evidence]
    aliases: list[str] = []  # of the project that uses its workarea


class SeenTurn(Tagged, tag="turn"):
    turn: Episode


class End(Tagged, tag="end"):
    lines: int  # before this one


Line = Header | Entry | Text | Bookmark | SeenMemory | SeenTurn | End


def is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return b'"troth.export"' in file.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n").split(b"\n")[0]


def read(path: Path) -> Iterator[Line]:
    """The header first. It fails at the last if any line is missing."""
    decode = msgspec.json.Decoder(Line).decode
    count = number = 0
    line = None
    with path.open("rb") as file:
        while raw := file.readline(MAX_LINE):
            number += 1
            if not (raw := raw.removeprefix(b"\xef\xbb\xbf").strip()):
                continue
            if isinstance(line, End):
                raise damaged(path, f"line {number} comes after its end")
            try:
                if not count:
                    _check_format(raw)
                line = decode(raw)
            except _UNREADABLE as error:
                raise damaged(path, f"line {number} cannot be read") from error
            if isinstance(line, Header) != (count == 0):
                raise damaged(path, f"line {number} is out of place")
            count += 1
            yield line
    if not isinstance(line, End) or line.lines != count - 1:
        raise damaged(path, "it was cut short, or has lost or gained lines")


def _check_format(header: bytes) -> None:
    if (found := msgspec.json.decode(header, type=_Versioned).format) > schema.VERSION:
        raise Invalid(
            "import.newer_format",
            f"This export has format {found}, and this Troth reads format {schema.VERSION}.",
            "Upgrade Troth. Nothing was imported.",
        )


def damaged(path: Path, cause: str) -> Invalid:
    return Invalid(
        "import.damaged",
        f"{path} is damaged: {cause.rstrip('.')}.",
        "Export it again. Nothing was imported.",
    )
