"""The memories that bear on a prompt, or none.

The prompt hook runs this, so it loads no model and no numpy: meaning comes from the lexicon.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from math import log, sqrt
from typing import Any

import simsimd

from troth.search import lexicon, tables
from troth.search.lexicon import Lexicon
from troth.search.neural import models
from troth.search.text import SENTENCE_END, terms, words
from troth.search.vocabulary import COMMON, names_for
from troth.store.database import Database, Row

_EDGE = 1500  # characters read from each end of a prompt: what lies between is pasted
_SENTENCES = 3  # from each end
_WORDS = 60  # of a sentence
_FEW = 60  # memories whose meaning is weighed, for each sentence

# The log-odds that a memory is wanted, from a logistic fit to related and unrelated prompts.
_SHARED_WORDS, _TOPIC, _MEANING, _COVERED = 2.5, 3.8, 6.4, 2.7
_PROMPT_LENGTH, _MEMORY_COUNT, _BASE = -0.6, -0.2, -2.1
_COMMON_WEIGHT = 0.2
_USUAL_RARITY = 0.97
_CHANCE_COSINE, _CHANCE_BETWEEN_SUMS = 0.15, 0.3
_NEAR_THE_BEST = 3.0

_cosine_distance: Any = simsimd.cosine  # its stubs know only numpy's arrays

Sentence = dict[int, float]  # its terms, with their weights


def relevant(
    db: Database, prompt: str, *, shelves: frozenset[int], valid_at: int, limit: int = 5
) -> list[int]:
    """The numbers of the memories worth showing, best first."""
    sentences = _sentences(prompt)
    if not sentences:
        return []
    on_shelves = "FROM search_memories WHERE shelf IN (?*)"
    total = db.value(f"SELECT COUNT(*) {on_shelves}", list(shelves))
    if not total:
        return []
    # Among a few memories, even one that shares no word is weighed.
    few = db.column(f"SELECT no {on_shelves}", list(shelves)) if total <= _FEW else []
    known = _lexicon(db)
    topics = [names_for(sentence.keys()) for sentence in sentences]
    said = set[int]().union(*sentences)
    having = _having(db, shelves, said.union(*topics))
    count = total + 20  # among a handful of memories, no word is known to be common
    length = max(sum(sum(sentence.values()) for sentence in sentences), 1)
    bar = -(_BASE + _PROMPT_LENGTH * log(length) + _MEMORY_COUNT * log(count))
    found: dict[int, float] = {}
    for sentence, names in zip(sentences, topics, strict=True):
        shared: dict[int, float] = defaultdict(float, dict.fromkeys(few, 0.0))
        for term, weight in sentence.items():
            if holders := having[term]:
                rarity = known.rarity(term) if known else _USUAL_RARITY
                share = weight * rarity * log(count / len(holders)) / log(count)
                for no in holders:
                    shared[no] += share
        odds = defaultdict(float, {no: _SHARED_WORDS * sqrt(each) for no, each in shared.items()})
        for no in {no for name in names for no in having[name]}:
            odds[no] += _TOPIC
        candidates = _best_valid(db, odds, valid_at)
        sql = "SELECT no, terms, vectors FROM search_memories WHERE no IN (?*)"
        rows = db.rows(sql, list(candidates)) if candidates else []
        meanings = _meanings(known, sentence, rows) if known else {}
        for no, held, _ in rows:
            by_words = candidates[no] + _COVERED * _share_said(array("I", held), said)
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
        for sentence in re.split(rf"{SENTENCE_END}|\n", prompt)
    ]
    found = [each for each in found if 1 in each.values()] or list(filter(None, found))
    return found[:_SENTENCES] + found[_SENTENCES:][-_SENTENCES:]


def _share_said(held: Sequence[int], said: set[int]) -> float:
    """How much of a memory's words the prompt has."""

    def weight(some: set[int]) -> float:
        return len(some) - (1 - _COMMON_WEIGHT) * len(some & COMMON)

    return weight(said.intersection(held)) / max(weight(set(held)), 1)


def _having(db: Database, shelves: frozenset[int], wanted: set[int]) -> dict[int, list[int]]:
    """The memories that have each term."""
    nos = defaultdict(list)
    for term, no in db.rows(
        f"SELECT term, no FROM {tables.HOLDERS} WHERE term IN (?*) AND shelf IN (?*)",
        *(list(wanted), list(shelves)),
    ):
        nos[term].append(no)
    return nos


def _best_valid(db: Database, odds: dict[int, float], valid_at: int) -> dict[int, float]:
    """The odds, by number, of the likeliest memories that are valid now."""
    likeliest = sorted(sorted(odds), key=odds.__getitem__, reverse=True)
    valid: set[int] = set()
    for start in range(0, len(likeliest), _FEW):
        page = likeliest[start : start + _FEW]
        for head in db.column("SELECT head FROM search_memories WHERE no IN (?*)", page):
            no, since, until, *_ = tables.MEMORIES.head.unpack(head)
            if since <= valid_at < until:
                valid.add(no)
        if len(valid) >= _FEW:
            break
    return {no: odds[no] for no in [no for no in likeliest if no in valid][:_FEW]}


def _lexicon(db: Database) -> Lexicon | None:
    fingerprint = tables.state(db).fingerprint
    if fingerprint is None and (files := models.find(models.DEFAULT_MODEL)):
        fingerprint = files.fingerprint()  # there are no vectors yet, so any model's will do
    return lexicon.find(fingerprint) if fingerprint else None


def _meanings(known: Lexicon, sentence: Sentence, rows: list[Row]) -> dict[int, float]:
    """What each memory's nearness to the sum of the sentence's words adds to its odds."""
    meaning = known.meaning(sentence)
    if not (meaning and rows):
        return {}
    largest = max(map(abs, meaning)) or 1
    rounded = array("b", [round(127 * part / largest) for part in meaning])
    # The sum speaks only for the words that the lexicon knows.
    covered = sum(weight for term, weight in sentence.items() if term in known)
    weight = _MEANING * covered / sum(sentence.values())
    odds = {}
    for no, held, vectors in rows:
        if vectors:
            first = array("b", vectors[: known.width])
            odds[no] = 1 - _cosine_distance(rounded, first) - _CHANCE_COSINE
        elif stand_in := known.meaning(array("I", held[:256])):  # not embedded yet
            odds[no] = 1 - _cosine_distance(meaning, stand_in) - _CHANCE_BETWEEN_SUMS
    return {no: weight * excess for no, excess in odds.items() if excess > 0}
