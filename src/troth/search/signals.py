"""From a query's text to the signals of every row that a reader sees."""

import re
from concurrent.futures import Executor
from functools import partial

import numpy as np

from troth.search import lexicon, ranking
from troth.search.corpus import Array
from troth.search.dates import named_spans
from troth.search.embedder import Embedder, quantise, unit
from troth.search.text import count_terms, terms, words
from troth.search.view import View
from troth.search.vocabulary import names_for

MOST_TERMS = 64
_WORTH_A_THREAD = 10_000  # rows
_ASKS_WHEN = re.compile(r"\s*(?:when|how long|(?:what|which) (?:year|month|day|date))\b", re.I)
# In the past tense only: "how do I run it?" asks for what the assistant said.
_PAST = r"(?:(?!need)\w{1,20}ed|said|told|gave|wrote|went|bought)"
_OF_ME = re.compile(rf"\b(?:(?:did|have|had|was|am) i|i {_PAST})\b", re.I)
_OF_YOU = re.compile(rf"\b(?:did you|you {_PAST})\b", re.I)

Signals = tuple[dict[str, Array], Array]  # by name, and whether each row is a result at all


def weigh(
    query: str, view: View, embedder: Embedder | None, beside: Executor, *, hurry: bool
) -> Signals:
    """With `hurry`, a query that some turn matches well takes its meaning from its words alone."""
    asked = list(count_terms(query))[:MOST_TERMS]
    speaker = next((term for term in asked if term in view.speakers), 0)
    if speaker and len(asked) > 1:  # people do not say their own names
        asked.remove(speaker)
        query = " ".join(part for part in query.split() if not _names(part, speaker)) or query
    question, turns = ranking.Question(view.occurrences(asked), speaker), view.conversation
    by_words = partial(_word_signals, query, view, asked, question)
    if embedder is None:
        return by_words()
    vector = None
    if hurry and turns and ranking.well_matched(question.occurrences, view.size):
        vector = _sum_of_words(embedder, asked)
    # The model and the scan release the interpreter, so the words can be weighed meanwhile.
    started = beside.submit(by_words) if vector is None or view.size > _WORTH_A_THREAD else None
    if vector is None:
        vector = embedder.embed([query])[0]
    meaning, near = ranking.meaning_signals(view.cosines(quantise(vector)), turns)
    signals, related = started.result() if started else by_words()
    return signals | meaning, related | near


def _sum_of_words(embedder: Embedder, asked: list[int]) -> Array | None:
    """Nothing if the lexicon knows under half of them, as in another language."""
    known = lexicon.find(embedder.fingerprint)
    if not known or 2 * sum(term in known for term in asked) < max(len(asked), 1):
        return None
    return unit(np.array(known.meaning(asked), np.float32))


def _word_signals(query: str, view: View, asked: list[int], question: ranking.Question) -> Signals:
    if view.conversation is None:
        names = names_for(set(asked))
        on_topic = view.occurrences(names).row if names else None
        return ranking.memory_signals(question, view["length"], on_topic)
    question = question._replace(
        spans=named_spans(query),
        one_word=len(query.split()) == 1,
        asks_when=bool(_ASKS_WHEN.match(query)),
        voice="assistant" if _OF_YOU.search(query) else "person" if _OF_ME.search(query) else None,
    )
    return ranking.turn_signals(question, view.conversation)


def _names(part: str, speaker: int) -> bool:
    return any(terms(word)[:1] == (speaker,) for word in words(part))
