"""A small fine-tuned encoder that says what kind of sentence this is, and what it is about.

It is the lower layers of all-MiniLM-L6-v2 (Apache-2.0) with a shorter vocabulary, trained by
`training/train.py`. It ships with Troth and runs on numpy, so it needs no download.
"""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("encoder.npz")
HEADS = 12
MOST_PIECES = 48

Floats = NDArray[np.float32]

_WORD = re.compile(r"[a-z0-9]{1,30}|\S")


def pieces(text: str, vocabulary: Mapping[str, int]) -> list[int]:
    """WordPiece: each word as the longest known pieces, from the left."""
    plain = unicodedata.normalize("NFKD", text.lower().replace("’", "'").rstrip(".! "))
    found = [vocabulary["[CLS]"]]
    for word in _WORD.findall(re.sub("[\u0300-\u036f]", "", plain)):
        mark = ""
        while word:
            ends = range(len(word), 0, -1)
            end = next((end for end in ends if mark + word[:end] in vocabulary), len(word))
            found.append(vocabulary.get(mark + word[:end], vocabulary["[UNK]"]))
            word, mark = word[end:], "##"
    return [*found[: MOST_PIECES - 1], vocabulary["[SEP]"]]


class Encoder:
    """Each matrix is stored as small whole numbers, with one scale a row."""

    def __init__(self, stored: Mapping[str, NDArray[Any]]) -> None:
        self._weights = dict(stored)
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

    def read(self, text: str) -> tuple[list[float], Floats]:
        """A score for each label, and a unit vector of the text's meaning."""
        ids = pieces(text, self._vocabulary)
        x = self._norm(self._rows("words", ids) + self._rows("places", slice(len(ids))), "norm")
        for layer in range(self._layers):
            parts = self._dense(x, f"{layer}.attend").reshape(len(ids), 3, HEADS, -1)
            query, key, value = parts.transpose(1, 2, 0, 3)
            scores = query @ key.swapaxes(1, 2) / key.shape[-1] ** 0.5
            shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
            mixed = (shares / shares.sum(axis=-1, keepdims=True) @ value).swapaxes(0, 1)
            x = self._norm(
                x + self._dense(mixed.reshape(x.shape), f"{layer}.mix"), f"{layer}.mixed"
            )
            wide = self._dense(x, f"{layer}.widen")
            wide *= 0.5 + 0.5 * np.tanh(0.851 * wide)  # close to GELU, and much quicker
            x = self._norm(x + self._dense(wide, f"{layer}.narrow"), f"{layer}.done")
        pooled = x.mean(axis=0)
        meaning = self._dense(pooled, "meaning")
        return self._dense(pooled, "label").tolist(), meaning / np.linalg.norm(meaning)

    def _rows(self, name: str, rows: slice | list[int]) -> Floats:
        scaled: Floats = self._weights[name][rows] * self._weights[f"{name}.scale"][rows]
        return scaled

    def _dense(self, x: Floats, name: str) -> Floats:
        result: Floats = (self._weights[name] @ x.T).T + self._weights[f"{name}.bias"]
        return result

    def _norm(self, x: Floats, name: str) -> Floats:
        x = x - x.mean(axis=-1, keepdims=True)
        x /= np.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-12)
        result: Floats = x * self._weights[name] + self._weights[f"{name}.bias"]
        return result


@cache
def load() -> Encoder:
    with np.load(WEIGHTS) as stored:
        return Encoder(dict(stored))
