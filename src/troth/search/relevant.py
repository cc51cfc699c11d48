"""The memories that bear on a prompt, or none.

The prompt hook runs this, so it loads no model and no numpy: meaning comes from the word table.
"""

from array import array
from collections import defaultdict
from collections.abc import Collection
from itertools import repeat
from math import log, sqrt
from typing import Any

import simsimd

from troth.model.patterns import sentence_spans
from troth.search import tables
from troth.search.neural import word_table
from troth.search.text import terms, words
from troth.search.vocabulary import COMMON, names_for
from troth.store.database import Database, Row

_EDGE = 1500  # characters read from each end of a prompt: what lies between is pasted
_SENTENCES = 3  # from each end
_WORDS = 60  # of a sentence
_FEW = 120  # memories whose meaning is weighed
_FEW_WITHOUT_VECTORS = 20  # of those, since each takes as long as fifty that have one

# The log-odds that a memory is wanted, from a logistic fit to related and unrelated prompts.
_SHARED_WORDS, _TOPIC, _MEANING, _COVERED = 1.4, 4.0, 4.8, 2.6
_PROMPT_LENGTH, _MEMORY_COUNT, _BASE = -0.6, -0.2, -1.9
# The table has no meaning for a word of another script, so sharing such a word counts for both.
_OTHER_SCRIPT = 5.0
_COMMON_WEIGHT = 0.2
_CHANCE_COSINE = 0.1
_NEAR_THE_BEST = 3.0

_cosine_distance: Any = simsimd.cosine  # its stubs know only numpy's arrays

_ON_SHELVES = "FROM search_memories WHERE shelf IN (?*)"
_last_count: tuple[object, int] = (None, 0)

Weights = dict[int, float]  # of a sentence's terms


def relevant(
    db: Database, prompt: str, *, shelves: frozenset[int], valid_at: int, limit: int = 5
) -> list[int]:
    """The numbers of the memories worth showing, best first."""
    sentences = _sentences(prompt)
    state = tables.state(db)
    if not (sentences and (total := _count(db, state, shelves))):
        return []
    count = total + 20  # among a handful of memories, no word is known to be common
    odds = _by_words(db, shelves, sentences, count)
    likeliest = sorted(sorted(odds), key=odds.__getitem__, reverse=True)
    if total <= _FEW:  # then even one that shares no word is weighed
        likeliest += sorted({*db.column(f"SELECT no {_ON_SHELVES}", list(shelves))} - odds.keys())
    rows = _first_valid(db, likeliest, valid_at)
    nearness = _nearness(db, sentences, rows, state)
    length = max(sum(sum(weights.values()) for weights in sentences.values()), 1)
    bar = -(_BASE + _PROMPT_LENGTH * log(length) + _MEMORY_COUNT * log(count))
    said, found = set[int]().union(*sentences.values()), {}
    for no, _, packed, _ in rows:
        words_add, meaning_adds = odds.get(no, 0), _MEANING * nearness.get(no, 0)
        if words_add + _COVERED + meaning_adds > bar:
            found[no] = words_add + _COVERED * _share_said(packed, said) + meaning_adds
    best = sorted(((each, no) for no, each in found.items() if each > bar), reverse=True)
    return [no for each, no in best[:limit] if each >= best[0][0] - _NEAR_THE_BEST]


def _count(db: Database, state: tables.State, shelves: frozenset[int]) -> int:
    """Counting takes a third of a call in a large workarea, so the last answer is kept."""
    global _last_count
    if (last := _last_count)[0] != (db, state, shelves):
        total = db.value(f"SELECT COUNT(*) {_ON_SHELVES}", list(shelves))
        last = _last_count = (db, state, shelves), total
    return last[1]


def _sentences(prompt: str) -> dict[str, Weights]:
    if len(prompt) > 2 * _EDGE:
        prompt = f"{prompt[:_EDGE]}\n{prompt[-_EDGE:]}"
    prompt = prompt.replace("’", "'")  # or the word that has it would count as another script's
    found = []
    for start, end in sentence_spans(prompt):
        # Japanese writes its grammar in hiragana, and every polite request ends in the same five.
        read = [word for word in words(prompt[start:end]) if not "ぁ" <= min(word) <= "ゖ"][:_WORDS]
        weights = {
            # A lone letter or digit says little, and so does one character of Chinese.
            term: _COMMON_WEIGHT if term in COMMON or len(word) == 1 or word.isdigit() else 1
            for word in read
            for term in terms(word)
        }
        if weights:
            found.append((" ".join(read), weights))
    found = [each for each in found if 1 in each[1].values()] or found
    return dict(found[:_SENTENCES] + found[_SENTENCES:][-_SENTENCES:])


def _by_words(
    db: Database, shelves: frozenset[int], sentences: dict[str, Weights], count: int
) -> dict[int, float]:
    """What its words add to each memory's odds, with the sentence that suits it best."""
    topics = [names_for(sentence.keys()) for sentence in sentences.values()]
    wanted, having = list(set[int]().union(*sentences.values(), *topics)), defaultdict(list)
    foreign = {t for word in " ".join(sentences).split() if not word.isascii() for t in terms(word)}
    for shelf in shelves:  # asked for several at once, PostgreSQL reads every shelf's
        sql = f"SELECT term, no FROM {tables.HOLDERS} WHERE term IN (?*) AND shelf = ?"
        for term, no in db.rows(sql, wanted, shelf):
            having[term].append(no)
    best: dict[int, float] = {}
    for sentence, names in zip(sentences.values(), topics, strict=True):
        shared: dict[int, float] = defaultdict(float)
        for term, weight in sentence.items():
            if holders := having[term]:
                share = weight * log(count / len(holders)) / log(count)
                if term in foreign:
                    share *= _OTHER_SCRIPT
                for no in holders:
                    shared[no] += share
        odds = {no: _SHARED_WORDS * sqrt(each) for no, each in shared.items()}
        for no in {no for name in names for no in having[name]}:
            odds[no] = odds.get(no, 0) + _TOPIC
        best = odds | {no: each for no, each in best.items() if each > odds.get(no, 0)}
    return best


def _first_valid(db: Database, nos: list[int], valid_at: int) -> list[Row]:
    """The number, head, terms and vectors of the first of these memories that are valid now."""
    valid: dict[int, Row] = {}
    unpack = tables.MEMORIES.head.unpack
    for start in range(0, len(nos), _FEW):
        sql = "SELECT no, head, terms, vectors FROM search_memories WHERE no IN (?*)"
        for row in db.rows(sql, nos[start : start + _FEW]):
            no, since, until = unpack(row[1])[:3]
            if since <= valid_at < until:
                valid[no] = row
        if len(valid) >= _FEW:
            break
    return [valid[no] for no in nos[: start + _FEW] if no in valid][:_FEW] if valid else []


def _share_said(packed: bytes, said: set[int]) -> float:
    """How much of a memory's words the prompt has."""

    def weight(some: Collection[int]) -> float:
        return len(some) - (1 - _COMMON_WEIGHT) * len(COMMON.intersection(some))

    own = array("I", packed)
    shared = said.intersection(own)
    return weight(shared) / max(weight(own), 1) if shared else 0


def _nearness(
    db: Database, sentences: Collection[str], rows: list[Row], state: tables.State
) -> dict[int, float]:
    """How far each memory's cosine with its nearest sentence is above chance."""
    if not (rows and (asked := [*filter(None, map(_vector, sentences))])):
        return {}
    usable = state.fingerprint == word_table.FINGERPRINT
    found = {no: array("b", each[: word_table.WIDTH]) for no, _, _, each in rows if each and usable}
    # The table makes the vectors that are not stored yet, or were stored by another model.
    if lacking := [row[0] for row in rows if row[0] not in found][:_FEW_WITHOUT_VECTORS]:
        texts = db.rows("SELECT no, text FROM memories WHERE no IN (?*)", lacking)
        found |= {no: v for no, text in texts if (v := _vector(" ".join(text.split()[:_WORDS])))}
    distances = [map(_cosine_distance, repeat(each), found.values()) for each in asked]
    nearest = map(min, zip(*distances, strict=True))
    return {no: max(1 - far - _CHANCE_COSINE, 0) for no, far in zip(found, nearest, strict=True)}


def _vector(text: str) -> "array[int]":
    """Empty for a text with no English letters."""
    total = word_table.total(text)
    scale = 127 / (max(map(abs, total), default=0) or 1)
    return array("b", [round(scale * part) for part in total])
