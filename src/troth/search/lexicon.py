"""A vector for each common word, made once a model, to weigh meaning without running it.

The file holds a count and a width, and then the words' terms in order, their ranks by
frequency, and their float32 vectors.
"""

import mmap
import os
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import simsimd

from troth.search.neural.models import derived, derived_path
from troth.search.text import STOP_WORDS, stems
from troth.search.vocabulary import COMMON, topic_words

if TYPE_CHECKING:
    from troth.search.neural.embedder import Embedder

_FOLDER, _FILE = "lexicon-1", "words"
_MOST_WORDS = 24_000
_RARE_RANK, _STEEPNESS = 8_000, 0.2
_SHARED_PART = 0.7  # how much of what all lone words have in common is taken away
_COMMON_WEIGHT = 0.5

_add: Any = simsimd.wsum  # its stubs know only numpy's arrays


class Lexicon:
    def __init__(self, content: memoryview) -> None:
        count, self.width = content[:8].cast("I")
        self._terms = content[8 : 8 + 4 * count].cast("I")
        self._ranks = content[8 + 4 * count : 8 + 8 * count].cast("I")
        self._vectors = content[8 + 8 * count :].cast("f")

    def __contains__(self, term: int) -> bool:
        return self._row(term) is not None

    def rarity(self, term: int) -> float:
        """About 0.5 for an everyday word, 1 for a rare one, and more for an unknown one."""
        row = self._row(term)
        return (
            1.2 if row is None else min(((self._ranks[row] + 50) / _RARE_RANK) ** _STEEPNESS, 1.0)
        )

    def meaning(self, terms: Iterable[int]) -> "memoryview[float] | None":
        """The sum of the known words' vectors, if any is known."""
        total: Any = None
        for row in map(self._row, terms):
            if row is not None:
                vector = self._vectors[row * self.width : (row + 1) * self.width]
                total = vector if total is None else _add(total, vector, alpha=1, beta=1)
        return None if total is None else memoryview(total)

    def nearest(self, term: int, count: int) -> list[tuple[int, float]]:
        """The other terms that are closest in meaning, with their cosines."""
        import numpy as np

        if (row := self._row(term)) is None:
            return []
        vectors = np.asarray(self._vectors).reshape(-1, self.width)
        cosines = 1 - np.asarray(simsimd.cdist(vectors[row : row + 1], vectors, "cosine"))[0]
        cosines[row] = -1
        rows = cosines.argpartition(-count)[-count:].tolist()
        return [(self._terms[each], float(cosines[each])) for each in rows]

    def _row(self, term: int) -> int | None:
        row = bisect_left(self._terms, term)
        return row if row < len(self._terms) and self._terms[row] == term else None


def find(fingerprint: str) -> Lexicon | None:
    try:
        return _mapped(derived_path(fingerprint, _FOLDER, _FILE))
    except (OSError, ValueError):
        return None


@lru_cache(maxsize=4)
def _mapped(path: str) -> Lexicon:
    with open(path, "rb") as file:
        return Lexicon(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))


def ensure(embedder: "Embedder") -> None:
    """Takes a few seconds the first time. Where it cannot be kept, hooks go by keyword."""

    def fill(folder: str) -> None:
        with open(os.path.join(folder, _FILE), "wb") as file:
            file.write(_content(embedder))

    derived(embedder.fingerprint, _FOLDER, fill)


def _content(embedder: "Embedder") -> bytes:
    from concurrent.futures import ThreadPoolExecutor

    import numpy as np

    from troth.search.neural.embedder import cores

    vocabulary = embedder.tokenizer.get_vocab()
    pieces = [piece.lstrip("▁Ġ") for piece in sorted(vocabulary, key=vocabulary.__getitem__)]
    plain = [word for word in pieces if len(word) > 2 and word.isalpha() and word.islower()]
    # A tokenizer lists its words from the commonest down.
    first: dict[int, str] = {}
    chosen = [word for word in plain[:_MOST_WORDS] + topic_words() if word not in STOP_WORDS]
    for term, word in zip(stems(chosen), chosen, strict=True):
        first.setdefault(term, word)
    terms = list(first)
    ids = [embedder.pieces(first[term]) for term in terms]
    with ThreadPoolExecutor(cores()) as pool:
        batches = [ids[start : start + 128] for start in range(0, len(ids), 128)]
        vectors = np.concatenate(list(pool.map(embedder.embed_batch, batches)))
    vectors -= _SHARED_PART * vectors.mean(axis=0)
    vectors[[term in COMMON for term in terms]] *= _COMMON_WEIGHT
    order = np.argsort(terms)
    return (
        np.array([*vectors.shape, *sorted(terms), *order], np.uint32).tobytes()
        + vectors[order].tobytes()
    )
