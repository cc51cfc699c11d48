"""The ranking: a weighted sum of signals, each a pure function of the rows that a reader sees."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from troth.search.corpus import Array
from troth.search.dates import DAY
from troth.search.tables import ASKS, BY_ASSISTANT, BY_TOOL, TELLS_TIME

# Rounded from benchmarks/tune_ranking.py. `all_words` is set higher than fitted, so that an exact
# match in a tool's output outranks the talk around it.
_KEYWORD = {
    "words": 2.6,
    "all_words": 2.5,
    "words_nearby": 2.8,
    "words_in_session": 2.3,
    "speaker": 2.3,
    "voice": 1.5,
    "date": 4.2,
    "tells_when": 1.2,
    "substance": 2.2,
    "opening": 0.7,
    "machine": -1.5,
}
_SEMANTIC = _KEYWORD | {
    "words": 2.0,
    "all_words": 3.5,
    "words_nearby": 1.1,
    "words_in_session": 1.4,
    "meaning": 0.3,
    "meaning_nearby": 0.35,
    "meaning_around": 0.1,
    "meaning_in_session": 0.2,
}
_DEEP = _SEMANTIC | {"words": 1.5, "words_nearby": 0.7, "substance": 1.7, "reading": 0.25}
TURN_WEIGHTS = {"keyword": _KEYWORD, "semantic": _SEMANTIC, "deep": _DEEP}
_MEMORY = {"words": 3.0, "all_words": 2.0, "topic": 2.0, "meaning": 1.0, "reading": 0.5}
MEMORY_WEIGHTS = dict.fromkeys(TURN_WEIGHTS, _MEMORY)

_SATURATION, _LENGTH_EFFECT = 0.9, 0.4  # BM25's k1 and b
_LONGEST = 400  # a longer text counts as this long, or nothing in a big log could be found
_NEARBY = {-2: 0.5, -1: 0.7, 1: 0.5, 2: 0.3}
_UNRELATED = 0.1  # a cosine below this finds nothing by itself
_WELL_MATCHED = 0.55  # lower is quicker on more queries, and finds less
_IRRELEVANT = -8.0
_CELLS = 1 << 18


class Occurrences(NamedTuple):
    """Where the query's terms occur, grouped by term."""

    terms: int
    term: Array
    row: Array
    times: Array


class Question(NamedTuple):
    occurrences: Occurrences
    speaker: int = 0
    spans: Sequence[tuple[int, int]] = ()
    one_word: bool = False  # a look-up, such as of an identifier
    asks_when: bool = False
    voice: Literal["person", "assistant"] | None = None


class Conversation:
    """What is known of turns before any question is asked, in session order."""

    def __init__(self, **columns: Array) -> None:
        session, position = columns["session"], columns["position"].astype(np.float32)
        flags, speaker, role = columns["flags"], columns["speaker"], columns["role"]
        self.speaker, self.at = speaker, columns["at"]
        opens = np.concatenate([[True], session[1:] != session[:-1]])
        self.starts = np.flatnonzero(opens)
        self.session = opens.cumsum() - 1
        links = {step: session[abs(step) :] == session[: -abs(step)] for step in _NEARBY}
        self._weights = {step: links[step] * np.float32(w) for step, w in _NEARBY.items()}
        self._barriers = {step: ~links[step] * np.float32(-1e9) for step in _NEARBY}
        other = (speaker[1:] != speaker[:-1]) | (role[1:] != role[:-1])
        self.answers = (links[-1] & other & (flags[:-1] & ASKS > 0)).astype(np.float32)
        length = np.minimum(columns["length"], _LONGEST).astype(np.float32)
        self.damping = _damping(length)
        self.window_damping = _damping(length + self.around(length))
        self.session_damping = _damping(np.add.reduceat(length, self.starts))
        self.tells_time = (flags & TELLS_TIME > 0).astype(np.float32)
        self.voices = {
            "person": (flags & (BY_ASSISTANT | BY_TOOL) == 0).astype(np.float32),
            "assistant": (flags & BY_ASSISTANT > 0).astype(np.float32),
        }
        self.priors = {
            "substance": np.log1p(np.minimum(columns["fresh"], 40), dtype=np.float32) / 3,
            "opening": 1 / (1 + position),
            "machine": (flags & BY_ASSISTANT > 0) + (flags & BY_TOOL > 0) * np.float32(1.5),
        }

    def around(self, values: Array) -> Array:
        """The weighted sum over each turn's neighbours in its session."""
        total = np.zeros_like(values)
        for step, weights in self._weights.items():
            here, there = _shifted(step)
            total[..., here] += weights * values[..., there]
        return total

    def best_nearby(self, values: Array) -> Array:
        best = values.copy()
        for step, barrier in self._barriers.items():
            here, there = _shifted(step)
            np.maximum(best[here], values[there] + barrier, out=best[here])
        return best


def memory_signals(
    question: Question, length: Array, on_topic: Array | None
) -> tuple[dict[str, Array], Array]:
    """The signals of each memory, and whether it is a result at all."""
    found, size = question.occurrences, len(length)
    rarity = _rarity(np.bincount(found.term, minlength=found.terms), size)
    damping = _damping(np.minimum(length, _LONGEST).astype(np.float32))
    parts = rarity[found.term] * _saturated(found.times, damping[found.row])
    signals = {
        "words": _relative(np.bincount(found.row, parts, size).astype(np.float32)),
        "all_words": _all_words(found, rarity, size),
    }
    related = signals["words"] > 0
    if on_topic is not None:
        signals["topic"] = np.zeros(size, np.float32)
        signals["topic"][on_topic] = related[on_topic] = True
    return signals, related


def turn_signals(question: Question, turns: Conversation) -> tuple[dict[str, Array], Array]:
    """The signals of each turn, and whether it is a result at all."""
    found, size = question.occurrences, len(turns.session)
    rarity = _rarity(np.bincount(found.term, minlength=found.terms), size)
    own, nearby = np.zeros((2, size), np.float32)
    whole = np.zeros(len(turns.starts), np.float32)
    for terms, times in _dense(found, size):
        weights = rarity[terms, None]
        nearby += (weights * _saturated(times + turns.around(times), turns.window_damping)).sum(0)
        in_session = np.add.reduceat(times, turns.starts, axis=1)
        rare_session = _rarity((in_session > 0).sum(1), len(whole))[:, None]
        whole += (rare_session * _saturated(in_session, turns.session_damping)).sum(0)
        times[:, 1:] += turns.answers * times[:, :-1]  # an answer is about what was asked
        own += (weights * _saturated(times, turns.damping)).sum(0)
    signals = {
        "words": _relative(own),
        "all_words": _all_words(found, rarity, size) * (2 if question.one_word else 1),
        "words_nearby": _relative(nearby),
        "words_in_session": _relative(whole)[turns.session],
        **turns.priors,
    }
    # One word is a look-up, and the turns beside a match are no answer to that.
    related = (nearby if found.terms > 1 else signals["all_words"]) > 0
    if question.speaker:
        signals["speaker"] = (turns.speaker == question.speaker).astype(np.float32)
    if question.voice:
        signals["voice"] = turns.voices[question.voice]
    if question.spans:
        signals["date"] = _dated(turns.at, question.spans)
    if question.asks_when:
        signals["tells_when"] = turns.tells_time
    if found.terms > 1:
        related |= signals.get("date", 0) > 0
    return signals, related


def meaning_signals(cosines: Array, turns: Conversation | None) -> tuple[dict[str, Array], Array]:
    """The same, from each row's nearness to the query."""
    meaning = _standardised(cosines)
    signals = {"meaning": meaning}
    if turns:
        signals["meaning_nearby"] = turns.best_nearby(meaning)
        signals["meaning_around"] = turns.around(meaning)
        signals["meaning_in_session"] = np.maximum.reduceat(meaning, turns.starts)[turns.session]
    return signals, cosines >= _UNRELATED


def well_matched(found: Occurrences, size: int) -> bool:
    """Whether some row has much of the query in its own words, so that meaning matters little."""
    rarity = _rarity(np.bincount(found.term, minlength=found.terms), size)
    return bool(_covered(found, rarity, size).max() >= _WELL_MATCHED)


def reading(size: int, rows: Array, relevance: Array) -> Array:
    """What the cross-encoder made of some rows. Among those it rejects, its order is noise."""
    signal = np.zeros(size, np.float32)
    signal[rows] = np.maximum(relevance - _IRRELEVANT, 0)
    return signal


def total(signals: Mapping[str, Array], weights: Mapping[str, float]) -> Array:
    scores = np.zeros_like(signals["words"])
    for name, values in signals.items():
        scores += weights[name] * values
    return scores


def best(scores: Array, allowed: Array, limit: int) -> Array:
    """The best allowed rows, best first; of equals, the later."""
    rows = np.flatnonzero(allowed)
    kept = scores[rows]
    if len(rows) > limit > 0:
        cut = kept >= np.partition(kept, -limit)[-limit]
        rows, kept = rows[cut], kept[cut]
    top: Array = rows[kept.argsort(kind="stable")[::-1][: max(limit, 0)]]
    return top


def most_alike(
    terms: int, term: Array, row: Array, lengths: Array, nos: Array, limit: int
) -> list[int]:
    """The numbers of the texts that share the most of a text's rare terms, and have least else."""
    rarity = 1 / np.log(2 + np.bincount(term, minlength=terms))
    shared = np.bincount(row, rarity[term])
    rows = np.flatnonzero(shared > 0.5 * shared.max(initial=0))
    scores = shared[rows] / np.sqrt(terms + lengths[rows])
    if len(rows) > limit > 0:
        cut = scores >= np.partition(scores, -limit)[-limit]
        rows, scores = rows[cut], scores[cut]
    alike: list[int] = nos[rows][np.lexsort((nos[rows], scores))[::-1][:limit]].tolist()
    return alike


def _dense(found: Occurrences, size: int) -> Iterator[tuple[slice, Array]]:
    """Term by row counts, a few terms at a time so that they stay in the processor's cache."""
    step = max(_CELLS // size, 1)
    for first in range(0, found.terms, step):
        terms = slice(first, min(first + step, found.terms))
        some = slice(*found.term.searchsorted([terms.start, terms.stop]))
        times = np.zeros((terms.stop - first, size), np.float32)
        times[found.term[some] - first, found.row[some]] = found.times[some]
        yield terms, times


def _rarity(having: Array, of: int) -> Array:
    rarity: Array = np.log((of + 1) / (having + 0.5)).astype(np.float32)
    return rarity


def _damping(length: Array) -> Array:
    mean = float(length.mean()) or 1.0
    return _SATURATION * (1 - _LENGTH_EFFECT) + length * (_SATURATION * _LENGTH_EFFECT / mean)


def _saturated(times: Array, damping: Array) -> Array:
    saturated: Array = times / (times + damping)
    return saturated


def _all_words(found: Occurrences, rarity: Array, size: int) -> Array:
    """Near zero until a row has nearly all of the query, so that an exact match leads."""
    return np.square(np.square(_covered(found, rarity, size)))


def _covered(found: Occurrences, rarity: Array, size: int) -> Array:
    share = rarity / (rarity.sum() or 1)
    return np.bincount(found.row, share[found.term], size).astype(np.float32)


def _relative(scores: Array) -> Array:
    return scores / (float(scores.max()) or 1.0)


def _standardised(cosines: Array) -> Array:
    """Standard scores, with a usual spread assumed of a few rows. No vector counts as average."""
    missing = np.isnan(cosines)
    known = len(cosines) - np.count_nonzero(missing)
    centred = np.where(missing, np.float32(0), cosines)
    centred -= centred.sum() / max(known, 1)
    centred[missing] = 0
    spread = ((float(np.square(centred).sum()) + 20 * 0.1**2) / (known + 20)) ** 0.5
    standard: Array = centred / np.float32(spread)
    return standard


def _dated(at: Array, spans: Sequence[tuple[int, int]]) -> Array:
    """1 on the days named, and a half in the week after, when people tell of them."""
    dated = np.zeros(len(at), np.float32)
    for start, end in spans:
        dated += (at >= start) & (at < end + DAY)
        dated += (at >= start - DAY) & (at < end + 7 * DAY)
    return np.minimum(dated, 2) / 2


def _shifted(step: int) -> tuple[slice, slice]:
    """The rows that have a row `step` away, and those rows."""
    if step > 0:
        return slice(None, -step), slice(step, None)
    return slice(-step, None), slice(None, step)
