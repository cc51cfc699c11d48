"""The signals for sessions in which an agent used tools.

There the turns beside a message are mostly calls and their output, and the agent's own words hold
most of the answers. So a message's context is its exchange: a prompt, and all that the agent said
until the next. Tools' turns have no context and no vectors, and are found by their words alone.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from troth.search import ranking
from troth.search.conversation import Conversation, capped
from troth.search.corpus import Array
from troth.search.lexicon import Lexicon
from troth.search.view import Occurrences, View

_KIN = 8  # words of like meaning that may stand in for each word of a query
_LEAST_LIKENESS = 0.35
_KIN_WORTH = 0.6
_TOOL_WORTH = 0.5  # of a match in a tool's turn that lacks some of the query
_WHOLE = 0.999
_USUAL = 0.8  # the share of a query's words that occur somewhere
_ENOUGH = 40  # terms: a message this long says something


def word_signals(
    question: ranking.Question,
    asked: Sequence[int],
    view: View,
    turns: Conversation,
    known: Lexicon | None,
) -> ranking.Signals:
    """With a lexicon, a word of like meaning counts as a part of the word that was asked."""
    said = turns.spoken
    rarity = _rarity(question.found, len(asked), said)
    found = question.found
    if known and not question.look_up:
        found = _with_kin(found, asked, rarity, view, said, known)
    question = question._replace(rarity=rarity, mean_length=turns.mean_spoken_length)
    words = ranking.own_words(question._replace(found=found), view)
    shares = ranking.covered(question, view)
    words[~said & (shares < _WHOLE)] *= _TOOL_WORTH
    in_exchange = ranking.group_matches(
        question.found.moved(np.where(said, turns.exchange, -1)), len(asked), turns.exchange_lengths
    )
    # Where few of the query's words occur at all, as in another language, those few say little.
    trust = min(np.count_nonzero(np.bincount(found.term)) / max(len(asked), 1) / _USUAL, 1)
    signals = {
        "words": trust**2 * ranking.relative(words),
        "all_words": ranking.all_words(question, shares),
        "words_in_exchange": trust**2 * said * in_exchange.take(turns.exchange),
        "length": np.log1p(np.minimum(capped(view["length"]), _ENOUGH)) / 3,
        **ranking.circumstances(question._replace(asks_when=False), view),
    }
    if len(asked) < 2:  # one word is a look-up, and the talk around a match is no answer to that
        return signals, signals["all_words"] > 0
    return signals, (words > 0) | (signals["words_in_exchange"] > 0) | (signals.get("date", 0) > 0)


def meaning_in_exchange(signals: Mapping[str, Array], turns: Conversation) -> Array:
    """That of the exchange's nearest message.

    A tool's turn has no vector. If it has all of the query's words, it counts as the nearest.
    """
    nearest = np.maximum.reduceat(signals["meaning"], turns.exchange_starts)
    by_words = nearest.max() * np.square(np.minimum(signals["all_words"], 1))
    return np.where(turns.spoken, nearest.take(turns.exchange), by_words)


def _rarity(found: Occurrences, terms: int, said: Array) -> Array:
    """Among messages, since a word that fills every listing can still tell them apart."""
    having = np.bincount(found.term[said.take(found.row)], minlength=terms)
    return ranking.rarity(having, int(said.sum()))


def _with_kin(
    found: Occurrences, asked: Sequence[int], rarity: Array, view: View, said: Array, known: Lexicon
) -> Occurrences:
    kin = [(place, *each) for place, term in enumerate(asked) for each in _kin(known, term)]
    if not kin:
        return found
    places, terms, likeness = map(np.array, zip(*kin, strict=True))
    near = view.occurrences(terms.tolist()).moved(np.where(said, view.rows, -1))
    # A common word is a poor stand-in for a rare one.
    share = np.minimum(_rarity(near, len(kin), said) / rarity[places], 1)
    times = near.times * (_KIN_WORTH * likeness**2 * share).take(near.term)
    cells = np.concatenate([found.term, places[near.term]]) * view.size
    cells, cell = np.unique(cells + np.concatenate([found.row, near.row]), return_inverse=True)
    summed = np.bincount(cell, np.concatenate([found.times, times])).astype(np.float32)
    return Occurrences(cells // view.size, cells % view.size, summed)


@lru_cache(maxsize=4096)
def _kin(known: Lexicon, term: int) -> list[tuple[int, float]]:
    """The terms nearest in meaning, with their cosines."""
    return [each for each in known.nearest(term, _KIN) if each[1] > _LEAST_LIKENESS]
