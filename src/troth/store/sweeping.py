"""Zeroing the bytes of a SQLite file that belong to no row, without rewriting the file.

`secure_delete` zeroes a row where it is when it is deleted. It misses two kinds of copy, which
no statement but VACUUM reaches:
- When older versions split or merge pages, rows that moved stay in the unused middle of a page.
  This zeroes those in place. A power cut meanwhile loses nothing, since no row is written over.
- A free page that was used after a savepoint keeps those bytes when the savepoint is rolled back,
  even once it is used again in part. Such a rollback marks the file, and this leaves it to VACUUM.
  So it does with any other free page that is not blank, since that could be a page in use.

The layout is that of https://www.sqlite.org/fileformat2.html.
"""

import struct
from collections.abc import Iterator
from contextlib import closing

import apsw

from troth.store.database import Database

_HEADER_SIZES = {2: 12, 5: 12, 10: 8, 13: 8}  # of each kind of page that has rows
# Any other page begins with a page's number. From here on, its first byte could be one of those.
_MOST_PAGES = 2 << 24
_PAGES_AT_ONCE = 16
_OPEN = apsw.SQLITE_OPEN_MAIN_DB | apsw.SQLITE_OPEN_READWRITE

Span = tuple[int, int]  # where it starts in the file, and its length


class CannotSweep(Exception):
    """The file must be rewritten instead. Nothing was written to it."""


class _File(apsw.VFSFile):
    """Opened through SQLite, because closing a plain file would drop this process's locks on it."""

    def __init__(self, path: str) -> None:
        super().__init__("", path, [_OPEN, 0])

    def close(self) -> None:
        self.xClose()


def mark_for_rewriting(db: Database) -> None:
    """Make the next purge rewrite the file, because it may have bytes that a sweep misses."""
    db.run("PRAGMA user_version=1")


def sweep(path: str) -> None:
    """Nobody else may be writing, and the file must have all that its log has."""
    with closing(_File(path)) as file:
        for start, length in list(_leftovers(file)):
            file.xWrite(bytes(length), start)
        file.xSync(apsw.SQLITE_SYNC_FULL)


def _leftovers(file: _File) -> Iterator[Span]:
    header = file.xRead(100, 0)
    size, reserved, trunk, auto_vacuum, marked = struct.unpack_from(">16xH2xB11xI16xI4xI", header)
    length = file.xFileSize()
    if marked or reserved or auto_vacuum or size < 512 or length >= _MOST_PAGES * size:
        raise CannotSweep
    free = _free_pages(file, size, trunk)
    zeros = bytes(size)
    # The first page has only the tables' definitions.
    for offset in range(size, length, _PAGES_AT_ONCE * size):
        data = file.xRead(min(_PAGES_AT_ONCE * size, length - offset), offset)
        for at in range(0, len(data) - size + 1, size):
            if offset + at in free and not data.startswith(zeros, at):
                raise CannotSweep
            if data[at] in _HEADER_SIZES:
                cells, end = struct.unpack_from(">HH", data, at + 3)
                start = _HEADER_SIZES[data[at]] + 2 * cells
                if not zeros.startswith(data[at + start : at + end]):
                    _check_unused(data[at : at + size], start, end)
                    yield offset + at + start, end - start


def _free_pages(file: _File, size: int, trunk: int) -> set[int]:
    """Where each starts in the file, apart from the trunks, which only list the others."""
    trunks, free = set(), set[int]()
    while trunk:
        page = file.xRead(size, (trunk - 1) * size)
        if trunk in trunks or len(page) < size:
            raise CannotSweep
        trunks.add(trunk)
        trunk, count, *leaves = struct.unpack(f">{size // 4}I", page)
        free.update((leaf - 1) * size for leaf in leaves[:count])
    return free


def _check_unused(page: bytes, start: int, end: int) -> None:
    """A damaged header must not make rows look like unused bytes."""
    first = _HEADER_SIZES[page[0]]
    if end > len(page):
        raise CannotSweep
    if min(struct.unpack_from(f">{(start - first) // 2}H", page, first), default=end) < end:
        raise CannotSweep
