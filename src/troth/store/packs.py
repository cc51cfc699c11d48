"""What a SQLite store compresses: packs of texts (see `texts.py`), and long lists of turns."""

import sys
from types import ModuleType
from typing import Any

import apsw

_AT_HAND = 16


class Garbled(apsw.CorruptError):
    """Compressed bytes that cannot be unpacked."""


def _zstd() -> ModuleType:
    """Imported late, since a hook that only reads never needs it."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def compress(data: bytes | bytearray, level: int = 6) -> bytes:
    return bytes(_zstd().compress(data, level=level))


def decompress(data: bytes) -> bytes:
    try:
        return bytes(_zstd().decompress(data))
    except (_zstd().ZstdError, TypeError) as error:
        raise Garbled from error


class Packs(dict[int, bytes]):
    """The packs that a transaction unpacked last, by number."""

    def text(self, *arguments: Any) -> str | None:
        """The SQL function `unpacked`. Without the pack's data, it tries only those at hand."""
        pack, start, size, *data = arguments
        if data:
            if len(self) >= _AT_HAND:
                self.clear()
            self[pack] = decompress(*data)
        try:
            return self[pack][start : start + size].decode() if pack in self else None
        except (UnicodeDecodeError, TypeError) as error:
            raise Garbled from error
