"""The ranking: a weighted sum of signals, each a pure function of the rows that a reader sees."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np

from troth.model import NamedTuple
from troth.search.conversation import NEARBY, capped
from troth.search.corpus import Array
from troth.search.dates import DAY
from troth.search.view import Occurrences, Rows, View

# Rounded from benchmarks/tune_ranking.py. `all_words` is set higher than fitted, so that an exact
# match in a tool's output outranks the talk around it.
_KEYWORD = {
    "words": 2.6,
    "all_words": 2.0,
    "words_nearby": 2.8,
    "words_in_session": 2.3,
    "speaker": 2.3,
    "voice": 2.0,
    "date": 4.2,
    "tells_when": 1.2,
    "substance": 2.0,
    "opening": 0.6,
    "machine": -1.2,
}
_SEMANTIC = _KEYWORD | {
    "words": 2.6,
    "all_words": 2.0,
    "words_nearby": 1.2,
    "words_in_session": 1.1,
    "opening": 0.45,
    "machine": -0.8,
    "meaning": 0.48,
    "meaning_nearby": 0.33,
    "meaning_in_session": 0.42,
    "counted_twice": -0.41,
    "passages": -0.5,
}
_DEEP = _SEMANTIC | {
    "words": 1.7,
    "all_words": 1.6,
    "words_nearby": 0.1,
    "words_in_session": 0.9,
    "speaker": 1.3,
    "date": 3.2,
    "substance": 1.3,
    "opening": 0.3,
    "machine": -0.4,
    "meaning": 0.31,
    "meaning_nearby": 0.09,
    "meaning_in_session": 0.26,
    "counted_twice": -0.28,
    "reading": 0.17,
    "reading_nearby": 0.2,
}
TURN_WEIGHTS = {"keyword": _KEYWORD, "semantic": _SEMANTIC, "deep": _DEEP}
# For sessions in which an agent used tools. Fitted to the tuning projects' questions in
# benchmarks/recall, together with look-ups of their errors and of a few words from their prompts.
_CODING = {
    "words": 5.6,
    "all_words": 6.5,
    "words_in_exchange": 2.4,
    "length": 4.5,
    "speaker": 2.3,
    "voice": 4.0,
    "date": 5.0,
    "meaning": 0.95,
    "meaning_in_exchange": 1.0,
    "counted_twice": -0.72,
    "passages": -0.45,
}
CODING_WEIGHTS = dict.fromkeys(TURN_WEIGHTS, _CODING | {"reading": 0.4})
_MEMORY = {"words": 3.0, "all_words": 2.0, "topic": 2.0, "meaning": 1.0, "reading": 0.5}
MEMORY_WEIGHTS = dict.fromkeys(TURN_WEIGHTS, _MEMORY)

_SATURATION, _LENGTH_EFFECT = 0.9, 0.4  # BM25's k1 and b
_UNRELATED = 0.1  # a cosine below this finds nothing by itself
_UNRELATED_TO_NONSENSE = 0.4  # made-up words come this near to anything
# Chosen on benchmarks/recall/memories.py. Half of a query's words are enough by themselves.
_BY_CHANCE, _SHARE_WORTH = 0.25, 0.5
_IRRELEVANT = -11.5  # the least that the cross-encoder says
_WINDOW = 1 + sum(NEARBY.values())
_CELLS = 1 << 18

Signals = tuple[dict[str, Array], Array]  # by name, and whether each row is a result at all


class Question(NamedTuple):
    """A query, and what is true of it over all that the reader sees."""

    found: Occurrences  # among the rows being weighed
    rarity: Array  # of each term
    mean_length: float
    on_topic: Array | None = None  # for each memory
    sessions: Array | None = None  # how well each one matches
    speaker: int = 0
    spans: Sequence[tuple[int, int]] = ()
    look_up: bool = False  # of one word, or of an identifier
    asks_when: bool = False
    voice: Literal["person", "assistant"] | None = None


def rarity_of(found: Occurrences, terms: int, size: int) -> Array:
    having = np.diff(found.term.searchsorted(np.arange(terms + 1)))
    return rarity(having, size)


def group_matches(found: Occurrences, terms: int, lengths: Array) -> Array:
    """BM25 of whole sessions or exchanges. The rows of `found` are those groups' numbers."""
    count = len(lengths)
    damping = _damping(lengths, float(lengths.mean(dtype=float)) or 1.0)
    scores = np.zeros(count, np.float32)
    for _, times in _dense(found, terms, count):
        scores += _bm25(rarity((times > 0).sum(1), count), times, damping)
    return relative(scores)


def word_signals(question: Question, rows: Rows, view: View) -> Signals:
    """The signals that need no model, for some or all of a view's rows."""
    turns, terms = rows.conversation, len(question.rarity)
    signals = {"all_words": all_words(question, covered(question, rows))}
    signals |= circumstances(question, rows)
    if turns is None or view.conversation is None or question.sessions is None:
        signals["words"] = relative(own_words(question, rows))
        return signals, (signals["words"] > 0) | (signals.get("topic", 0) > 0)
    damping = _damping(turns.lengths, question.mean_length)
    window = _damping(turns.window_lengths, question.mean_length * _WINDOW)
    own, nearby = np.zeros((2, rows.size), np.float32)
    for some, times in _dense(question.found, terms, rows.size):
        nearby += _bm25(question.rarity[some], times + turns.around(times), window)
        times[:, 1:] += turns.answers * times[:, :-1]  # an answer is about what was asked
        own += _bm25(question.rarity[some], times, damping)
    signals |= {
        "words": relative(own),
        "words_nearby": relative(nearby),
        "words_in_session": question.sessions.take(view.conversation.session.take(rows.rows)),
        **turns.priors,
    }
    # One word is a look-up, and the turns beside a match are no answer to that.
    if terms < 2:
        return signals, signals["all_words"] > 0
    return signals, (nearby > 0) | (signals.get("date", 0) > 0)


def circumstances(question: Question, rows: Rows) -> dict[str, Array]:
    """The signals that only some questions have."""
    signals = {}
    if question.on_topic is not None:
        signals["topic"] = question.on_topic.take(rows.rows)
    if question.speaker:
        signals["speaker"] = (rows["speaker"] == question.speaker).astype(np.float32)
    if question.spans:
        signals["date"] = _dated(rows["at"], question.spans)
    if turns := rows.conversation:
        if question.voice:
            signals["voice"] = turns.by_person if question.voice == "person" else turns.by_assistant
        if question.asks_when:
            signals["tells_when"] = turns.tells_time
    return signals


def own_words(question: Question, rows: Rows) -> Array:
    """BM25 of each row by itself."""
    found = question.found
    length = capped(rows["length"].take(found.row))
    parts = _saturated(found.times, _damping(length, question.mean_length))
    return _summed(found.row, question.rarity.take(found.term) * parts, rows.size)


def covered(question: Question, rows: Rows) -> Array:
    """The share of the query that each row has."""
    share = question.rarity / (question.rarity.sum() or 1)
    return _summed(question.found.row, share.take(question.found.term), rows.size)


def all_words(question: Question, shares: Array) -> Array:
    """Near zero until a row has nearly all of the query, so that an exact match leads."""
    return np.square(np.square(shares)) * (2 if question.look_up else 1)


def meaning_signals(
    cosines: Array, matched: Array | None, usual: Array, rows: Rows
) -> dict[str, Array]:
    """From each row's nearness to the query, beside that of rows that stand for all.

    `matched` is the part of a turn's nearness that comes from the query's own words.
    """
    usual = usual[~np.isnan(usual)]
    mean = usual.sum() / max(len(usual), 1)
    # Of a few rows, a usual spread is assumed.
    spread = ((float(np.square(usual - mean).sum()) + 20 * 0.1**2) / (len(usual) + 20)) ** 0.5
    meaning = (cosines - mean) / spread
    meaning[np.isnan(meaning)] = 0  # a row with no vector counts as average
    signals = {"meaning": meaning}
    if matched is not None:
        signals["counted_twice"] = matched / spread
        signals["passages"] = np.log(np.maximum(rows["passages"], 1), dtype=np.float32)
    if (turns := rows.conversation) and not turns.has_tools:
        signals["meaning_nearby"] = turns.best_nearby(meaning)
        signals["meaning_in_session"] = np.maximum.reduceat(meaning, turns.starts)[turns.session]
    return signals


def is_near(cosines: Array, *, nonsense: bool) -> Array:
    """Which rows their meaning alone makes results."""
    return cosines >= (_UNRELATED_TO_NONSENSE if nonsense else _UNRELATED)


def bears_on(signals: Mapping[str, Array], cosines: Array) -> Array:
    """Which memories are nearer to the query than chance would bring them."""
    share = np.sqrt(np.sqrt(signals["all_words"]))
    nearness = np.maximum(cosines, 0) + _SHARE_WORTH * share + signals.get("topic", 0)
    return np.where(np.isnan(cosines), signals["words"] > 0, nearness >= _BY_CHANCE)


def reading_signals(rows: Rows, read: Array, relevance: Array) -> dict[str, Array]:
    """What the cross-encoder made of the rows that it read."""
    reading = np.zeros(rows.size, np.float32)
    reading[read] = np.maximum(relevance - _IRRELEVANT, 0)
    if (turns := rows.conversation) and not turns.has_tools:
        return {"reading": reading, "reading_nearby": turns.best_nearby(reading)}
    return {"reading": reading}


def total(signals: Mapping[str, Array], weights: Mapping[str, float]) -> Array:
    first, *rest = signals
    scores = weights[first] * signals[first]
    for name in rest:
        scores += weights[name] * signals[name]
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
    rows = np.flatnonzero(shared > 0.25 * shared.max(initial=0))
    scores = shared[rows] / np.sqrt(terms + lengths[rows])
    if len(rows) > limit > 0:
        cut = scores >= np.partition(scores, -limit)[-limit]
        rows, scores = rows[cut], scores[cut]
    alike: list[int] = nos[rows][np.lexsort((nos[rows], scores))[::-1][:limit]].tolist()
    return alike


def _dense(found: Occurrences, terms: int, size: int) -> Iterator[tuple[slice, Array]]:
    """Term by row counts, of no more terms at a time than stay in the processor's cache."""
    step = max(_CELLS // size, 1)
    for first in range(0, terms, step):
        count = min(step, terms - first)
        some = slice(*found.term.searchsorted([first, first + count]))
        cells = (found.term[some] - first) * size + found.row[some]
        times = _summed(cells, found.times[some], count * size)
        yield slice(first, first + count), times.reshape(count, size)


def _summed(places: Array, values: Array, size: int) -> Array:
    sums = np.zeros(size, np.float32)
    np.add.at(sums, places, values)
    return sums


def rarity(having: Array, of: int) -> Array:
    rare: Array = np.log((of + 1) / (having + 0.5)).astype(np.float32)
    return rare


def _damping(length: Array, mean: float) -> Array:
    return _SATURATION * (1 - _LENGTH_EFFECT) + length * (_SATURATION * _LENGTH_EFFECT / mean)


def _bm25(rarity: Array, times: Array, damping: Array) -> Array:
    scores: Array = (rarity[:, None] * _saturated(times, damping)).sum(0)
    return scores


def _saturated(times: Array, damping: Array) -> Array:
    saturated: Array = times / (times + damping)
    return saturated


def relative(scores: Array) -> Array:
    return scores / (float(scores.max()) or 1.0)


def _dated(at: Array, spans: Sequence[tuple[int, int]]) -> Array:
    """1 on the days named, and a half in the week after, when people tell of them."""
    dated = np.zeros(len(at), np.float32)
    for start, end in spans:
        dated += (at >= start) & (at < end + DAY)
        dated += (at >= start - DAY) & (at < end + 7 * DAY)
    return np.minimum(dated, 2) / 2
