"""A vector for each word piece, whose sum comes close to the default model's vector of a text.

Adding is hundreds of times quicker than running the model, and needs no download. The table is
distilled from all-MiniLM-L6-v2 (Apache-2.0) by `training/word_table.py`. Its file has a count,
the CRC-32 of each piece in order, and then each piece's int8 vector. Hooks use this module, so it
imports no numpy.
"""

import mmap
import os
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from zlib import crc32

from troth.search.text import PART, words

PATH = os.path.join(os.path.dirname(__file__), "word_table.bin")
FINGERPRINT = "15e87d2-09261a1c"  # of the model that it stands in for
WIDTH = 384
_LONGEST_WORD = 24  # letters: anything longer is a key or a hash


def plain_words(text: str) -> list[str]:
    """The English letters of a text, as lower-case words. An identifier gives its parts."""
    parts = PART.findall(text if text.isascii() else " ".join(words(text)))
    return [part.lower() for part in parts if part.isalpha() and len(part) <= _LONGEST_WORD]


def word_pieces(word: str, number: Callable[[str], int | None]) -> Iterator[int | None]:
    """The numbers of the longest known pieces, from the left, and None for an unknown rest."""
    mark = ""
    while word:
        end = len(word)
        while (found := number(mark + word[:end])) is None and end > 1:
            end -= 1
        yield found
        word, mark = "" if found is None else word[end:], "##"


def rows(text: str) -> list[int]:
    """The rows to add up for a text. A word that it repeats counts once."""
    return [row for each in dict.fromkeys(map(_rows_of_run, text.split())) for row in each]


def total(text: str) -> list[int]:
    """The text's vector, or nothing if it has no English letters. Its length means nothing."""
    table = vectors()
    added = [table[row * WIDTH : (row + 1) * WIDTH] for row in rows(text)]
    return list(map(sum, zip(*added, strict=True)))


def knows(word: str) -> bool:
    """Whether the table has this word whole. It spells out any other in several pieces."""
    return _row(word) is not None


def vectors() -> memoryview:
    return _mapped()[1]


@lru_cache(maxsize=1 << 15)
def _rows_of_run(run: str) -> tuple[int, ...]:
    return tuple([row for word in plain_words(run[:200]) for row in _rows_of_word(word)])


@lru_cache(maxsize=1 << 15)
def _rows_of_word(word: str) -> list[int]:
    return [row for row in word_pieces(word, _row) if row is not None]


def _row(piece: str) -> int | None:
    keys, key = _mapped()[0], crc32(piece.encode())
    row = bisect_left(keys, key)
    return row if row < len(keys) and keys[row] == key else None


@cache
def _mapped() -> tuple[memoryview, memoryview]:
    with open(PATH, "rb") as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    start = 4 + 4 * int.from_bytes(content[:4], "little")
    return content[4:start].cast("I"), content[start:].cast("b")
