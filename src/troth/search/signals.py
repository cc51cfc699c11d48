"""From a query's text to the signals of every row that a reader sees."""

import re

import numpy as np

from troth.search import coding, ranking
from troth.search.corpus import Array
from troth.search.dates import named_spans
from troth.search.neural import word_table
from troth.search.neural.embedder import Embedder
from troth.search.shortlist import Wanted, shortlist
from troth.search.text import STOP_WORDS, count_terms, terms, words
from troth.search.view import Rows, View
from troth.search.vocabulary import names_for

MOST_TERMS = 64
_IDENTIFIER = re.compile(r"\w[_/]\w|\w\w\.\w\w|[a-z]{2}[A-Z]|[A-Za-z]\d")
# Anything but Latin letters with their accents, punctuation and the signs of currencies.
_OTHER_SCRIPT = re.compile(r"[^\0-\u036f\u1e00-\u1eff\u2000-\u20cf]+")
_ASKS_WHEN = re.compile(r"\s*(?:when|how long|(?:what|which) (?:year|month|day|date))\b", re.I)
# In the past tense only: "how do I run it?" asks for what the assistant said.
_PAST = r"(?:(?!need)\w{1,20}ed|said|told|gave|wrote|went|bought)"
_OF_ME = re.compile(rf"\b(?:(?:did|have|had|was|am) i|i {_PAST})\b", re.I)
_OF_YOU = re.compile(rf"\b(?:did you|you {_PAST})\b", re.I)


def weigh(
    query: str, view: View, embedder: Embedder | None, wanted: Wanted
) -> tuple[Rows, dict[str, Array], Array]:
    """The rows that were weighed, their signals by name, and which of them may be results."""
    asked = list(count_terms(query))[:MOST_TERMS]
    speaker = next((term for term in asked if term in view.speakers), 0)
    if speaker and len(asked) > 1:  # people do not say their own names
        asked.remove(speaker)
        query = " ".join(part for part in query.split() if not _names(part, speaker)) or query
    question, turns = _question(query, view, asked, speaker), view.conversation
    rows: Rows = view
    parts = vector = None
    if embedder and not turns and embedder.fingerprint == word_table.FINGERPRINT:
        query = _without_other_scripts(query)
        embedder = embedder if query else None
    if embedder:
        parts = embedder.parts(query, asked, question.rarity) if turns else embedder.embed([query])
        vector = parts.sum(axis=0)
    if turns and turns.has_tools:
        signals, related = coding.word_signals(question, view, turns)
    else:
        if not view.few:
            rows, question = shortlist(question, view, wanted, vector)
        signals, related = ranking.word_signals(question, rows, view)
    if embedder and parts is not None:
        nonsense = not related.any() and _has_no_known_word(query, embedder)
        matched = None
        if turns:
            cosines, matched = rows.cosines_by_term(parts, question.found)
        else:
            cosines = rows.cosines(parts[0])
        usual = cosines if rows is view else view.sample.cosines(parts.sum(axis=0))
        signals |= ranking.meaning_signals(cosines, matched, usual, rows)
        related = related | ranking.is_near(cosines, nonsense=nonsense)
        if turns and turns.has_tools:
            signals["meaning_in_exchange"] = coding.meaning_in_exchange(signals, turns)
        if turns is None:  # the nearest of some unrelated memories is no answer
            related &= (ranking.bears_on(signals, cosines) & rows.passing(wanted.filters)).any()
    return rows, signals, related & rows.passing(wanted.filters)


def _without_other_scripts(query: str) -> str:
    """For the English model, to which any two texts in another script seem alike."""
    latin = _OTHER_SCRIPT.sub(" ", query)
    return latin if latin == query or words(latin) else ""


def _has_no_known_word(query: str, embedder: Embedder) -> bool:
    asked = [word for word in re.findall(r"[a-z]{3,}", query.lower()) if word not in STOP_WORDS]
    return query.isascii() and not any(map(embedder.knows, asked[:MOST_TERMS]))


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
    if turns.has_tools:
        rarity = coding.rarity(found, len(asked), turns.spoken)
        question = ranking.Question(found, rarity, turns.mean_spoken_length)
    else:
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
