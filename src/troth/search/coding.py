"""The signals for sessions in which an agent used tools.

There the turns beside a message are mostly calls and their output, and the agent's own words hold
most of the answers. So a message's context is its exchange: a prompt, and all that the agent said
until the next. Tools' turns have no context and no vectors, and are found by their words alone.
"""

from collections.abc import Mapping

import numpy as np

from troth.search import ranking
from troth.search.conversation import Conversation
from troth.search.corpus import Array
from troth.search.view import Occurrences, View

_TOOL_WORTH = 0.5  # of a match in a tool's turn that lacks some of the query
_WHOLE = 0.999
_USUAL = 0.8  # the share of a query's words that occur somewhere
_ENOUGH = 40  # terms: a message this long says something


def word_signals(question: ranking.Question, view: View, turns: Conversation) -> ranking.Signals:
    said, found, terms = turns.spoken, question.found, len(question.rarity)
    words = ranking.own_words(question, view)
    shares = ranking.covered(question, view)
    words[~said & (shares < _WHOLE)] *= _TOOL_WORTH
    in_exchange = ranking.group_matches(
        found.moved(np.where(said, turns.exchange, -1)), terms, turns.exchange_lengths
    )
    # Where few of the query's words occur at all, as in another language, those few say little.
    trust = min(np.count_nonzero(np.bincount(found.term)) / max(terms, 1) / _USUAL, 1)
    all_words = ranking.all_words(question, shares)
    length = np.log1p(np.minimum(view["length"], _ENOUGH), dtype=np.float32) / 3
    signals = {
        "words": trust**2 * ranking.relative(words),
        "all_words": all_words,
        "words_in_exchange": trust**2 * said * in_exchange.take(turns.exchange),
        "length": length * (1 - np.minimum(all_words, 1)),  # an exact match may be short
        **ranking.circumstances(question._replace(asks_when=False), view),
    }
    if terms < 2:  # one word is a look-up, and the talk around a match is no answer to that
        return signals, signals["all_words"] > 0
    return signals, (words > 0) | (signals["words_in_exchange"] > 0) | (signals.get("date", 0) > 0)


def meaning_in_exchange(signals: Mapping[str, Array], turns: Conversation) -> Array:
    """That of the exchange's nearest message.

    A tool's turn has no vector. If it has all of the query's words, it counts as the nearest.
    """
    nearest = np.maximum.reduceat(signals["meaning"], turns.exchange_starts)
    by_words = nearest.max() * np.square(np.minimum(signals["all_words"], 1))
    return np.where(turns.spoken, nearest.take(turns.exchange), by_words)


def rarity(found: Occurrences, terms: int, said: Array) -> Array:
    """Among messages, since a word that fills every listing can still tell them apart."""
    having = np.bincount(found.term[said.take(found.row)], minlength=terms)
    return ranking.rarity(having, int(said.sum()))
