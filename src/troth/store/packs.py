"""What a SQLite store compresses: packs of texts (see `texts.py`), and long lists of turns."""

import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import apsw

from troth.store.database import Row

_AT_HAND = 16
_LONG_ENTRY = 2000


class Garbled(apsw.CorruptError):
    """Compressed bytes that cannot be unpacked."""


def _zstd() -> ModuleType:
    """Imported late, since a hook that only reads never needs it."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def compress(data: bytes | bytearray) -> bytes:
    return bytes(_zstd().compress(data, level=6))


def decompress(data: bytes) -> bytes:
    try:
        return bytes(_zstd().decompress(data))
    except (_zstd().ZstdError, TypeError) as error:
        raise Garbled from error


def pack_entry(entry: Sequence[Any]) -> Sequence[Any]:
    """Only lists of turns are compressed. They are most of a journal, and no query looks inside."""
    seq, at, actor, action, body, entry_hash = entry
    if action == "session.turns_added" and len(body) >= _LONG_ENTRY:
        return seq, at, actor, action, compress(body.encode()), entry_hash
    return entry


def unpack_entry(columns: Row) -> Row:
    return tuple([decompress(c).decode() if isinstance(c, bytes) else c for c in columns])


class Packs(dict[int, bytes]):
    """The packs that a transaction unpacked last, by number."""

    def text(self, *arguments: Any) -> str | None:
        """The SQL function `unpacked`. Without the pack's data, it tries only those at hand."""
        pack, start, size, *data = arguments
        if data:
            if len(self) >= _AT_HAND:
                self.clear()
            self[pack] = decompress(*data)
        return self[pack][start : start + size].decode() if pack in self else None
