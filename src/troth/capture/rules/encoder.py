"""A small fine-tuned encoder that says what kind of sentence this is, and what it is about.

It is the lower layers of all-MiniLM-L6-v2 (Apache-2.0) with a shorter vocabulary, trained by
`training/train.py`. It ships with Troth and runs on numpy, so it needs no download.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from troth.search.neural.word_table import word_pieces

WEIGHTS = Path(__file__).with_name("encoder.msgpack")
HEADS = 12
MOST_PIECES = 48

Floats = NDArray[np.float32]

_WORD = re.compile(r"[a-z0-9]{1,30}|\S")


def pieces(text: str, vocabulary: Mapping[str, int]) -> list[int]:
    """WordPiece: each word as the longest known pieces, from the left."""
    plain = unicodedata.normalize("NFKD", text.lower().replace("’", "'").rstrip(".! "))
    found = [vocabulary["[CLS]"]]
    for word in _WORD.findall(re.sub("[\u0300-\u036f]", "", plain)):
        numbers = word_pieces(word, vocabulary.get)
        found += (vocabulary["[UNK]"] if number is None else number for number in numbers)
    return [*found[: MOST_PIECES - 1], vocabulary["[SEP]"]]


class Reading(NamedTuple):
    scores: list[float]  # of each label
    meaning: Floats  # a unit vector


class Encoder:
    """Each matrix is stored as small whole numbers, with one scale a row."""

    def __init__(self, stored: Mapping[str, NDArray[Any]]) -> None:
        self._weights: dict[str, Floats] = dict(stored)
        words = self._weights["vocabulary"].tobytes().decode().split("\n")
        self._vocabulary = {piece: number for number, piece in enumerate(words)}
        self._layers = sum(name.endswith(".attend") for name in stored)
        dense = [name for name in stored if f"{name}.bias" in stored and f"{name}.scale" in stored]
        # One block, because the system hands out a large one several times faster than its parts.
        room = np.empty(sum(stored[name].size for name in dense), np.float32)
        for name in dense:
            rows, room = np.split(room, [stored[name].size])
            rows = self._weights[name] = rows.reshape(stored[name].shape)
            rows[:] = stored[name]
            rows *= stored[f"{name}.scale"]

    def read(self, texts: Sequence[str]) -> list[Reading]:
        """Texts that are read together share each pass over the weights, which saves a third."""
        ids = [pieces(text, self._vocabulary) for text in texts]
        ends = [*accumulate(map(len, ids))][:-1]
        places = [place for each in ids for place in range(len(each))]
        x = self._norm(self._rows("words", [*chain(*ids)]) + self._rows("places", places), "norm")
        for layer in range(self._layers):
            parts = np.split(self._dense(x, f"{layer}.attend"), ends)
            x += self._dense(np.concatenate([*map(_attention, parts)]), f"{layer}.mix")
            x = self._norm(x, f"{layer}.mixed")
            wide = self._dense(x, f"{layer}.widen")
            wide *= 0.5 + 0.5 * np.tanh(0.851 * wide)  # close to GELU, and much quicker
            x = self._norm(x + self._dense(wide, f"{layer}.narrow"), f"{layer}.done")
        pooled = np.stack([each.mean(axis=0) for each in np.split(x, ends)])
        meanings = self._dense(pooled, "meaning")
        meanings /= np.linalg.norm(meanings, axis=1, keepdims=True)
        return [*map(Reading, self._dense(pooled, "label").tolist(), meanings)]

    def _rows(self, name: str, rows: list[int]) -> Floats:
        return self._weights[name][rows] * self._weights[f"{name}.scale"][rows]

    def _dense(self, x: Floats, name: str) -> Floats:
        result: Floats = x @ self._weights[name].T
        result += self._weights[f"{name}.bias"]
        return result

    def _norm(self, x: Floats, name: str) -> Floats:
        x = x - x.mean(axis=-1, keepdims=True)
        x /= np.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-12)
        result: Floats = x * self._weights[name] + self._weights[f"{name}.bias"]
        return result


def _attention(parts: Floats) -> Floats:
    """Over one text, from each piece's query, key and value."""
    query, key, value = parts.reshape(len(parts), 3, HEADS, -1).transpose(1, 2, 0, 3)
    scores = query @ key.swapaxes(1, 2) / key.shape[-1] ** 0.5
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    mixed: Floats = shares / shares.sum(axis=-1, keepdims=True) @ value
    return mixed.swapaxes(0, 1).reshape(len(parts), -1)


@cache
def load() -> Encoder:
    stored = msgpack.decode(WEIGHTS.read_bytes(), type=dict[str, tuple[str, list[int], memoryview]])
    arrays = {}
    for name, (kind, shape, data) in stored.items():
        arrays[name] = np.require(np.ndarray(shape, kind, data), requirements=["ALIGNED"])
    return Encoder(arrays)


def save(arrays: Mapping[str, NDArray[Any]], path: Path) -> None:
    """Not as `.npz`, which a hook would take three times as long to load."""
    stored = {name: (each.dtype.str, each.shape, each.tobytes()) for name, each in arrays.items()}
    path.write_bytes(msgpack.encode(stored))
