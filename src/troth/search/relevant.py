"""The memories that bear on a prompt, or none.

The prompt hook runs this, so it loads no model and no numpy: meaning comes from the lexicon.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from math import hypot, log
from typing import Any

import simsimd

from troth.search import lexicon, models, tables
from troth.search.lexicon import Lexicon
from troth.search.text import terms, words
from troth.search.vocabulary import COMMON, names_for
from troth.store.database import Database, Row

_EDGE = 1500  # characters read from each end of a prompt: what lies between is pasted
_SENTENCES = 3  # from each end
_UNEMBEDDED = 200  # the newest memories with no vector yet get one from the lexicon

# The log-odds that a memory is wanted, from a logistic fit to related and unrelated prompts.
_SHARED_WORD, _TOPIC, _MEANING = 3.8, 4.3, 7.3
_PROMPT_LENGTH, _MEMORY_COUNT, _BASE = -1.1, -0.2, -2.3
_COMMON_WEIGHT = 0.2
_USUAL_RARITY = 0.97
_CHANCE_COSINE, _CHANCE_BETWEEN_SUMS = 0.15, 0.3
_NEAR_THE_BEST = 3.0

_kernels: Any = simsimd  # its stubs know only numpy's arrays

Sentence = dict[int, float]  # its terms, with their weights


def relevant(
    db: Database, prompt: str, *, shelves: frozenset[int], valid_at: int, limit: int = 5
) -> list[int]:
    """The numbers of the memories worth showing, best first."""
    sentences = _sentences(prompt)
    if not sentences:
        return []
    known = _lexicon(db)
    rows = _holding(db, shelves, valid_at, with_vectors=bool(known))
    if not rows:
        return []
    nos, _, held, vectors = zip(*rows, strict=True)
    topics = [names_for(sentence.keys()) for sentence in sentences]
    having = _having(held, set().union(*sentences, *topics))
    meanings = _Meanings(known, nos, held, vectors) if known else None
    count = len(rows) + 20  # among a handful of memories, no word is known to be common
    length = max(sum(sum(sentence.values()) for sentence in sentences), 1)
    bar = -(_BASE + _PROMPT_LENGTH * log(length) + _MEMORY_COUNT * log(count))
    found: dict[int, float] = {}
    for sentence, names in zip(sentences, topics, strict=True):
        odds = defaultdict(float, meanings.odds(sentence) if meanings else {})
        for term, weight in sentence.items():
            if holders := having[term]:
                rarity = known.rarity(term) if known else _USUAL_RARITY
                share = _SHARED_WORD * weight * rarity * log(count / len(holders)) / log(count)
                for row in holders:
                    odds[row] += share
        for row in {row for name in names for row in having[name]}:
            odds[row] += _TOPIC
        found |= {row: x for row, x in odds.items() if x > bar and x > found.get(row, 0)}
    best = nlargest(limit, ((odds, nos[row]) for row, odds in found.items()))
    return [no for odds, no in best if odds >= best[0][0] - _NEAR_THE_BEST]


def _sentences(prompt: str) -> list[Sentence]:
    if len(prompt) > 2 * _EDGE:
        prompt = f"{prompt[:_EDGE]}\n{prompt[-_EDGE:]}"
    found = [
        {
            # A lone letter or digit says little, and so does one character of Chinese.
            term: _COMMON_WEIGHT if term in COMMON or len(word) == 1 or word.isdigit() else 1
            for word in words(sentence)
            for term in terms(word)
        }
        for sentence in re.split(r"[.?!]\s|[\n。？！]", prompt)
    ]
    found = [each for each in found if 1 in each.values()] or list(filter(None, found))
    return found[:_SENTENCES] + found[_SENTENCES:][-_SENTENCES:]


def _holding(db: Database, shelves: frozenset[int], valid_at: int, with_vectors: bool) -> list[Row]:
    vectors = "vectors" if with_vectors else "NULL"
    sql = f"SELECT no, head, terms, {vectors} FROM search_memories WHERE shelf IN (?*)"
    unpack = tables.MEMORIES.head.unpack
    return [
        row
        for row in db.rows(sql, list(shelves))
        if (head := unpack(row[1]))[1] <= valid_at < head[2]
    ]


def _having(held: Sequence[bytes], wanted: set[int]) -> dict[int, list[int]]:
    rows = defaultdict(list)
    for row, packed in enumerate(held):
        for term in wanted.intersection(array("I", packed)):
            rows[term].append(row)
    return rows


def _lexicon(db: Database) -> Lexicon | None:
    fingerprint = tables.state(db).fingerprint
    if fingerprint is None and (files := models.find(models.DEFAULT_MODEL)):
        fingerprint = files.fingerprint()  # there are no vectors yet, so any model's will do
    return lexicon.find(fingerprint) if fingerprint else None


class _Meanings:
    """The memories' vectors, to compare with the sum of a sentence's words."""

    def __init__(
        self,
        known: Lexicon,
        nos: Sequence[int],
        held: Sequence[bytes],
        vectors: Sequence[bytes | None],
    ) -> None:
        self._known = known
        width = known.width
        blank = bytes(width)
        joined = b"".join([vector[:width] if vector else blank for vector in vectors])
        self._matrix = memoryview(joined).cast("b", (len(vectors), width))
        waiting = [row for row, vector in enumerate(vectors) if vector is None]
        self._stand_ins = {
            row: meaning
            for row in sorted(waiting, key=nos.__getitem__)[-_UNEMBEDDED:]
            if (meaning := known.meaning(array("I", held[row][:256])))
        }

    def odds(self, sentence: Sentence) -> dict[int, float]:
        meaning = self._known.meaning(sentence)
        if not meaning:
            return {}
        scale = models.int8_scale(len(meaning))
        factor = scale / hypot(*meaning)
        query = array("b", [max(-127, min(127, round(part * factor))) for part in meaning])
        dots = memoryview(_kernels.dot(self._matrix, query)).cast("B").cast("d")
        chance = _CHANCE_COSINE * scale**2
        above = {row: (dot - chance) / scale**2 for row, dot in enumerate(dots) if dot > chance}
        for row, vector in self._stand_ins.items():
            above[row] = max(1 - _kernels.cosine(meaning, vector) - _CHANCE_BETWEEN_SUMS, 0)
        # The sum speaks only for the words that the lexicon knows.
        covered = sum(weight for term, weight in sentence.items() if term in self._known)
        weight = _MEANING * covered / sum(sentence.values())
        return {row: weight * excess for row, excess in above.items()}
