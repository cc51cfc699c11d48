"""`deep` search: a cross-encoder reads the query together with each of the best candidates."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from troth.search.corpus import Array
from troth.search.neural import bert_graph
from troth.search.neural.embedder import Model, cores
from troth.search.neural.models import RERANKER, ModelFiles, fetch
from troth.search.query import snippet
from troth.search.tables import MEMORIES, Table
from troth.store.database import Database

_QUERY_PIECES = 64
_TEXT_CHARACTERS = 520
_CONTEXT_CHARACTERS = 160
_ENDINGS = {"I'm": " is", "I've": " has", "I": "", "my": "'s", "My": "'s"}
_FIRST_PERSON = re.compile(r"\b(?:I['’](?:m|ve)|I|[Mm]y)\b")


class Reranker(Model):
    def relevance(self, query: str, texts: Sequence[str]) -> Array:
        """Log-odds that each text answers the query, about -11 to 11."""
        *asked, separator = self.pieces(query)
        asked = [*asked[:_QUERY_PIECES], separator]

        def score(text: str) -> float:
            pieces = np.array([asked + self.pieces(text)[1:]], np.int64)
            position = np.arange(pieces.size, dtype=np.int64)[None]
            inputs = pieces, (position >= len(asked)).astype(np.int64), position
            feed = dict(zip(bert_graph.SCORER_INPUTS, inputs, strict=True))
            return float(self.session.run(None, feed)[0].item())

        with ThreadPoolExecutor(cores()) as pool:
            return np.array(list(pool.map(score, texts)), np.float32)


def load(name: str = RERANKER, *, download: bool = True) -> Reranker:
    return _open(fetch(name, download=download))


@cache
def _open(files: ModelFiles) -> Reranker:
    return Reranker(files)


def texts(db: Database, table: Table, nos: list[int], query: str) -> list[str]:
    """What the cross-encoder reads. A turn comes with its speaker and the end of the one before."""
    if table is MEMORIES:
        rows = db.rows("SELECT no, text, NULL, NULL FROM memories WHERE no IN (?*)", nos)
    else:
        rows = db.rows(
            "SELECT e.no, t.body, e.speaker, earlier.body FROM episodes e "
            "JOIN texts t ON t.digest = e.text "
            "LEFT JOIN episodes p ON p.session = e.session AND p.position = e.position - 1 "
            "AND p.shelf = e.shelf AND p.role <> 'tool' "
            "LEFT JOIN texts earlier ON earlier.digest = p.text WHERE e.no IN (?*)",
            nos,
        )
    found = {}
    for no, text, speaker, before in rows:
        context = f" {before or ''}"[-_CONTEXT_CHARACTERS:].partition(" ")[2]
        said = snippet(text, query, _TEXT_CHARACTERS)
        found[no] = f"{context} {_reported(said, speaker) if speaker else said}"
    return [found.get(no, "") for no in nos]


def _reported(said: str, speaker: str) -> str:
    """A question names the speaker where the turn says "I"."""
    named = _FIRST_PERSON.sub(lambda word: speaker + _ENDINGS[word[0].replace("’", "'")], said)
    return f"{speaker}: {named}"
