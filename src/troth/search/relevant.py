"""The memories that bear on a prompt, or none.

The prompt hook runs this, so it loads no model and no numpy: meaning comes from the lexicon.
"""

import re
from array import array
from bisect import bisect
from collections import defaultdict
from heapq import nlargest
from itertools import accumulate
from math import log
from typing import Any

import simsimd

from troth.search import lexicon, models, tables
from troth.search.lexicon import Lexicon
from troth.search.text import terms, words
from troth.search.vocabulary import COMMON, names_for
from troth.store.database import Database, Row

_EDGE = 1500  # characters read from each end of a prompt: what lies between is pasted
_SENTENCES = 3  # from each end
_WORDS = 60  # of a sentence
_FEW = 60  # memories whose meaning is weighed, for each sentence

# The log-odds that a memory is wanted, from a logistic fit to related and unrelated prompts.
_SHARED_WORD, _TOPIC, _MEANING = 3.8, 4.3, 7.3
_PROMPT_LENGTH, _MEMORY_COUNT, _BASE = -1.1, -0.2, -2.3
_COMMON_WEIGHT = 0.2
_USUAL_RARITY = 0.97
_CHANCE_COSINE, _CHANCE_BETWEEN_SUMS = 0.15, 0.3
_NEAR_THE_BEST = 5.0

_cosine_distance: Any = simsimd.cosine  # its stubs know only numpy's arrays

Sentence = dict[int, float]  # its terms, with their weights


def relevant(
    db: Database, prompt: str, *, shelves: frozenset[int], valid_at: int, limit: int = 5
) -> list[int]:
    """The numbers of the memories worth showing, best first."""
    sentences = _sentences(prompt)
    if not sentences:
        return []
    rows = db.rows(
        "SELECT head, terms FROM search_memories WHERE shelf IN (?*) ORDER BY shelf, no",
        list(shelves),
    )
    if not rows:
        return []
    known = _lexicon(db)
    topics = [names_for(sentence.keys()) for sentence in sentences]
    having = _having([held for _, held in rows], set().union(*sentences, *topics))
    count = len(rows) + 20  # among a handful of memories, no word is known to be common
    length = max(sum(sum(sentence.values()) for sentence in sentences), 1)
    bar = -(_BASE + _PROMPT_LENGTH * log(length) + _MEMORY_COUNT * log(count))
    found: dict[int, float] = {}
    for sentence, names in zip(sentences, topics, strict=True):
        odds: dict[int, float] = defaultdict(float)
        if len(rows) <= _FEW:  # then even one that shares no word is weighed
            odds.update(dict.fromkeys(range(len(rows)), 0.0))
        for term, weight in sentence.items():
            if holders := having[term]:
                rarity = known.rarity(term) if known else _USUAL_RARITY
                share = _SHARED_WORD * weight * rarity * log(count / len(holders)) / log(count)
                for row in holders:
                    odds[row] += share
        for row in {row for name in names for row in having[name]}:
            odds[row] += _TOPIC
        candidates = _best_holding(odds, rows, valid_at)
        meanings = _meanings(db, known, sentence, list(candidates)) if known else {}
        for no, by_words in candidates.items():
            found[no] = max(by_words + meanings.get(no, 0), found.get(no, 0))
    best = nlargest(limit, ((each, no) for no, each in found.items() if each > bar))
    return [no for each, no in best if each >= best[0][0] - _NEAR_THE_BEST]


def _sentences(prompt: str) -> list[Sentence]:
    if len(prompt) > 2 * _EDGE:
        prompt = f"{prompt[:_EDGE]}\n{prompt[-_EDGE:]}"
    found = [
        {
            # A lone letter or digit says little, and so does one character of Chinese.
            term: _COMMON_WEIGHT if term in COMMON or len(word) == 1 or word.isdigit() else 1
            for word in words(sentence)[:_WORDS]
            for term in terms(word)
        }
        for sentence in re.split(r"[.?!]\s|[\n。？！]", prompt)
    ]
    found = [each for each in found if 1 in each.values()] or list(filter(None, found))
    return found[:_SENTENCES] + found[_SENTENCES:][-_SENTENCES:]


def _having(held: list[bytes], wanted: set[int]) -> dict[int, list[int]]:
    """The rows that have each term. Searching bytes is much faster than unpacking them."""
    everything = b"".join(held)
    ends = list(accumulate(map(len, held)))
    rows = defaultdict(list)
    for term in wanted:
        packed, at = array("I", [term]).tobytes(), -1
        while (at := everything.find(packed, at + 1)) >= 0:
            if at % 4 == 0:
                rows[term].append(bisect(ends, at))
    return rows


def _best_holding(odds: dict[int, float], rows: list[Row], valid_at: int) -> dict[int, float]:
    """The odds, by number, of the likeliest memories that hold now."""
    best: dict[int, float] = {}
    for row in sorted(odds, key=odds.__getitem__, reverse=True):
        no, since, until, *_ = tables.MEMORIES.head.unpack(rows[row][0])
        if since <= valid_at < until:
            best[no] = odds[row]
        if len(best) == _FEW:
            break
    return best


def _lexicon(db: Database) -> Lexicon | None:
    fingerprint = tables.state(db).fingerprint
    if fingerprint is None and (files := models.find(models.DEFAULT_MODEL)):
        fingerprint = files.fingerprint()  # there are no vectors yet, so any model's will do
    return lexicon.find(fingerprint) if fingerprint else None


def _meanings(db: Database, known: Lexicon, sentence: Sentence, nos: list[int]) -> dict[int, float]:
    """What each memory's nearness to the sum of the sentence's words adds to its odds."""
    meaning = known.meaning(sentence)
    if not (meaning and nos):
        return {}
    largest = max(map(abs, meaning)) or 1
    rounded = array("b", [round(127 * part / largest) for part in meaning])
    # The sum speaks only for the words that the lexicon knows.
    covered = sum(weight for term, weight in sentence.items() if term in known)
    weight = _MEANING * covered / sum(sentence.values())
    odds = {}
    for no, held, vectors in db.rows(
        "SELECT no, terms, vectors FROM search_memories WHERE no IN (?*)", nos
    ):
        if vectors:
            first = array("b", vectors[: known.width])
            odds[no] = 1 - _cosine_distance(rounded, first) - _CHANCE_COSINE
        elif stand_in := known.meaning(array("I", held[:256])):  # not embedded yet
            odds[no] = 1 - _cosine_distance(meaning, stand_in) - _CHANCE_BETWEEN_SUMS
    return {no: weight * excess for no, excess in odds.items() if excess > 0}
