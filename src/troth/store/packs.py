"""What a SQLite store compresses: packs of texts (see `texts.py`), and long lists of turns."""

from typing import Any

import apsw

_AT_HAND = 16


class Garbled(apsw.CorruptError):
    """Compressed bytes that cannot be unpacked."""


def compress(data: bytes | bytearray, level: int = 6) -> bytes:
    from troth.store.compression import zstd  # here, since a hook that only reads never needs it

    return zstd.compress(data, level=level)


def decompress(data: bytes) -> bytes:
    from troth.store.compression import zstd

    try:
        return zstd.decompress(data)
    except (zstd.ZstdError, TypeError) as error:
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
