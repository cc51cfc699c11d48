"""The pair model: a few small networks that read two texts with their words lined up.

Each sees which words the texts share, how alike the others are, and the shape of both sentences.
`training/fit_conflicts.py` runs these same functions on PyTorch to fit the weights.
"""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from troth.capture.compare.senses import CLASSES, SHAPES, Term, terms_in
from troth.capture.compare.wording import stem

FILE = Path(__file__).with_name("network.npz")
LINKS = 9  # the ways in which two words can be related
READ_DIMENSIONS = 24  # of a word's vector; all of them count towards likeness
_FIRST_WORD_ROW = 1 + len(CLASSES) + 2 * len(SHAPES)
_MOST_TERMS = 40
# One network reads each pair first, and dismisses most. Of the 6,700 labelled pairs, it puts none
# below this that all six together flag. Choose both again after fitting.
_FIRST, _DISMISSED_BELOW = 3, -2.5

Arrays = Mapping[str, Any]  # NumPy's arrays, or PyTorch's in training


class Vocabulary(NamedTuple):
    words: dict[str, int]  # each one's row of `vectors`
    vectors: NDArray[np.int8]  # the last row is zero, for unknown words
    frequent: dict[str, int]  # stems that have a learned row of their own


class Encoded(NamedTuple):
    vectors: NDArray[np.float32]
    marks: NDArray[np.int64]  # a term's word, class and shape as rows; its meaning and kind


def vocabulary_of(words: str, vectors: NDArray[np.int8], frequent: str) -> Vocabulary:
    rows = {word: row for row, word in enumerate(frequent.split(), _FIRST_WORD_ROW)}
    return Vocabulary({word: row for row, word in enumerate(words.split())}, vectors, rows)


def conflict_odds(text: str, others: Sequence[str]) -> list[float]:
    """The log-odds that each of the others contradicts the text."""
    if not (pairs := [(_encoded(text), _encoded(other)) for other in others]):
        return []
    _, first, rest = _load()
    [odds] = forward(first, batch(pairs), np)
    if len(unsure := np.flatnonzero(odds >= _DISMISSED_BELOW)):
        more = forward(rest, batch([pairs[each] for each in unsure]), np)
        odds[unsure] = (odds[unsure] + more.sum(0)) / (1 + len(more))
    return [float(each) for each in odds]


@cache
def _load() -> tuple[Vocabulary, Arrays, Arrays]:
    """The vocabulary, the first network's weights, and those of the rest."""
    with np.load(FILE) as stored:
        arrays = dict(stored)
    words, frequent = (arrays.pop(name).tobytes().decode() for name in ("words", "frequent"))
    vocabulary = vocabulary_of(words, arrays.pop("vectors"), frequent)
    first = {name: each[[_FIRST]].astype(np.float32) for name, each in arrays.items()}
    rest = {name: np.delete(each, _FIRST, 0).astype(np.float32) for name, each in arrays.items()}
    return vocabulary, first, rest


@lru_cache(maxsize=4096)
def _encoded(text: str) -> Encoded:
    return encode(text, _load()[0])


def encode(text: str, vocabulary: Vocabulary) -> Encoded:
    terms = [term for term in terms_in(text.replace("`", "").rstrip(".!")) if term.word != "the"]
    rows, marks = [], []
    for term in terms[:_MOST_TERMS] or [Term("", "", "mark", "lower")]:
        root = stem(term.word)
        rows.append(vocabulary.words.get(term.word, vocabulary.words.get(root, -1)))
        shape = SHAPES.index(term.shape) + (len(SHAPES) if rows[-1] < 0 else 0)
        word, word_class = vocabulary.frequent.get(root, 0), CLASSES.index(term.word_class)
        kind = hash(term.kind) if term.has_rivals else 0
        marks.append((word, 1 + word_class, 1 + len(CLASSES) + shape, hash(term.meaning), kind))
    vectors = np.divide(vocabulary.vectors[rows], 127, dtype=np.float32)
    return Encoded(vectors, np.array(marks, np.int64))


def batch(pairs: Sequence[tuple[Encoded, Encoded]]) -> Arrays:
    """The first texts and then the second, padded, with how each word relates to the other's."""
    texts = [pair[side] for side in (0, 1) for pair in pairs]
    length = max(len(text.marks) for text in texts)
    vectors = np.zeros((len(texts), length, texts[0].vectors.shape[1]), np.float32)
    marks = np.zeros((len(texts), length, 5), np.int64)
    for row, text in enumerate(texts):
        vectors[row, : len(text.marks)], marks[row, : len(text.marks)] = text
    present, facing = marks[..., 1] > 0, (np.arange(len(texts)) + len(pairs)) % len(texts)
    _, word_class, shape, meaning, kind = marks.transpose(2, 0, 1)

    def equal(mark: NDArray[np.int64]) -> Any:
        return mark[:, :, None] == mark[facing, None]

    same = equal(meaning) & present[:, :, None] & present[facing, None]
    own = present & ~same.any(2)
    free = own[:, :, None] & own[facing, None]
    likeness = (vectors @ vectors[facing].mT) * free
    after_same, before_same = np.zeros((2, *same.shape), bool)
    after_same[:, 1:, 1:], before_same[:, :-1, :-1] = same[:, :-1, :-1], same[:, 1:, 1:]
    links = [
        *(same, free, likeness, 2 * (likeness - 0.4).clip(min=0)),
        free & equal(kind) & (kind != 0)[:, :, None],  # listed as rivals
        free & equal(word_class << 8 | shape),  # of one class and shape
        *(free & after_same, free & before_same, same & after_same),
    ]
    return {
        "rows": marks[..., :3],
        "vectors": 3 * vectors[..., :READ_DIMENSIONS],
        "links": np.stack(links, axis=-1, dtype=np.float32),
        "present": present[..., None].astype(np.float32),
        "facing": facing,
        "previous": np.eye(length, k=-1, dtype=np.float32),
        "earlier": np.tri(length, dtype=np.float32),
    }


def forward(weights: Arrays, given: Arrays, xp: ModuleType) -> Any:
    """Each network's log-odds for each pair. Axes are network, text, word and feature."""
    present, links, facing = given["present"], given["links"], given["facing"]
    previous, earlier = given["previous"], given["earlier"]

    def layer(name: str, *parts: Any) -> Any:
        joined = xp.concat(parts, axis=-1) if parts[1:] else parts[0]
        # A product for each text. A larger one would wake BLAS's threads, which costs far more.
        flat = joined.reshape(*joined.shape[:2], -1, joined.shape[-1])
        result = flat @ weights[name][:, None] + weights[f"{name}.bias"][:, None]
        return result.reshape(len(result), *joined.shape[1:-1], -1)

    # A link is the same from either end, and this axis is several times quicker to reduce.
    strongest = xp.amax(links, axis=1)[facing]
    start = layer("start", given["vectors"][None], 2 * strongest[None])
    words = (start + weights["rows"][:, given["rows"]].sum(3)).clip(min=0) * present
    near = layer("near", previous @ words, words, previous.T @ words)
    words = (words + near.clip(min=0)) * present
    # What comes anywhere before or after a word tells a subject from a value, and finds a "not".
    around = [(side @ (words * words) + 0.01) ** 0.5 for side in (earlier, earlier.T)]
    words = (words + layer("far", words, *around).clip(min=0)) * present

    others = words[:, facing]
    scores = (
        layer("query", words) @ others.mT / words.shape[-1] + layer("link", links[None])[..., 0]
    )
    attention = xp.exp(scores.clip(-20, 20)) * present[facing].mT
    attention = attention / attention.sum(-1)[..., None]
    partner, related = attention @ others, (attention[..., None, :] @ links)[..., 0, :]
    words = layer("compare", words, partner, abs(words - partner), related).clip(min=0) * present

    texts = xp.concat([xp.amax(words, axis=2), words.sum(2) / 8], axis=-1)
    one, other = texts[:, : len(facing) // 2], texts[:, len(facing) // 2 :]
    pair = layer("pair", xp.maximum(one, other), xp.minimum(one, other)).clip(min=0)
    return layer("odds", pair)[..., 0]
