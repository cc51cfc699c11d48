"""From a query's text to the signals of every row that a reader sees."""

import re
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from typing import TypeVar

import numpy as np

from troth.search import coding, lexicon, ranking
from troth.search.corpus import Array
from troth.search.dates import named_spans
from troth.search.neural.embedder import Embedder
from troth.search.shortlist import Shortlist, Wanted
from troth.search.text import count_terms, terms, words
from troth.search.view import Rows, View
from troth.search.vocabulary import names_for

MOST_TERMS = 64
_CENTRING = 0.5
_IDENTIFIER = re.compile(r"\w[_/]\w|\w\w\.\w\w|[a-z]{2}[A-Z]|[A-Za-z]\d")
_ASKS_WHEN = re.compile(r"\s*(?:when|how long|(?:what|which) (?:year|month|day|date))\b", re.I)
# In the past tense only: "how do I run it?" asks for what the assistant said.
_PAST = r"(?:(?!need)\w{1,20}ed|said|told|gave|wrote|went|bought)"
_OF_ME = re.compile(rf"\b(?:(?:did|have|had|was|am) i|i {_PAST})\b", re.I)
_OF_YOU = re.compile(rf"\b(?:did you|you {_PAST})\b", re.I)

_T = TypeVar("_T")


def weigh(
    query: str, view: View, embedder: Embedder | None, wanted: Wanted, beside: Executor
) -> tuple[Rows, dict[str, Array], Array]:
    """The rows that were weighed, their signals by name, and which of them may be results."""
    asked = list(count_terms(query))[:MOST_TERMS]
    speaker = next((term for term in asked if term in view.speakers), 0)
    if speaker and len(asked) > 1:  # people do not say their own names
        asked.remove(speaker)
        query = " ".join(part for part in query.split() if not _names(part, speaker)) or query
    question = partial(_question, query, view, asked, speaker)
    rows: Rows = view

    def meanwhile(work: Callable[[], _T]) -> tuple[_T, Array | None]:
        """Its result, and the query's vector. The model releases the interpreter as it runs."""
        if embedder is None:
            return work(), None
        started = beside.submit(work)
        vector = embedder.embed([query])[0]
        if view.conversation:  # what all the turns have in common tells none of them apart
            vector -= _CENTRING * view.centre
        return started.result(), vector

    turns = view.conversation
    if turns and turns.has_tools:
        known = lexicon.find(embedder.fingerprint) if embedder else None
        (signals, related), vector = meanwhile(
            lambda: coding.word_signals(question(), asked, view, turns, known)
        )
    elif view.few:
        (signals, related), vector = meanwhile(lambda: ranking.word_signals(question(), view, view))
    else:
        rough, vector = meanwhile(lambda: Shortlist(question(), view, wanted))
        rows, about_them = rough.chosen(vector)
        signals, related = ranking.word_signals(about_them, rows, view)
    if embedder and vector is not None:
        nonsense = not related.any() and _has_no_known_word(query, embedder)
        cosines = rows.cosines(vector)
        usual = cosines if rows is view else view.sample.cosines(vector)
        meaning, near = ranking.meaning_signals(
            cosines, usual, rows.conversation, nonsense=nonsense
        )
        signals, related = signals | meaning, related | near
        if turns and turns.has_tools:
            signals["meaning_in_exchange"] = coding.meaning_in_exchange(signals, turns)
        if turns is None:  # the nearest of some unrelated memories is no answer
            related &= (ranking.bears_on(signals, cosines) & rows.passing(wanted.filters)).any()
    return rows, signals, related & rows.passing(wanted.filters)


def _has_no_known_word(query: str, embedder: Embedder) -> bool:
    """The model spells out, in several pieces, each word that it does not know."""
    whole = len(embedder.pieces("a"))
    asked = re.findall(r"[a-z]{3,}", query.lower())[:MOST_TERMS]
    return query.isascii() and all(len(embedder.pieces(word)) > whole for word in asked)


def _question(query: str, view: View, asked: list[int], speaker: int) -> ranking.Question:
    found = view.occurrences(asked)
    rarity = ranking.rarity_of(found, len(asked), view.size)
    question = ranking.Question(found, rarity, view.mean_length)
    if (turns := view.conversation) is None:
        if not (names := names_for(set(asked))):
            return question
        on_topic = np.zeros(view.size, np.float32)
        on_topic[view.occurrences(names).row] = 1
        return question._replace(on_topic=on_topic)
    if not turns.has_tools:
        by_session = found._replace(row=turns.session.take(found.row))
        sessions = ranking.group_matches(by_session, len(asked), turns.session_lengths)
        question = question._replace(sessions=sessions)
    return question._replace(
        speaker=speaker,
        spans=named_spans(query),
        look_up=len(query.split()) == 1 or bool(_IDENTIFIER.search(query)),
        asks_when=bool(_ASKS_WHEN.match(query)),
        voice="assistant" if _OF_YOU.search(query) else "person" if _OF_ME.search(query) else None,
    )


def _names(part: str, speaker: int) -> bool:
    return any(terms(word)[:1] == (speaker,) for word in words(part))
