"""Searches that keep nothing loaded, for readers who are very many and each have little."""

import threading

from troth.search.corpus import Corpus
from troth.search.neural.embedder import Embedder
from troth.search.query import Filters, Mode, Ranked, Scope
from troth.search.searcher import Searcher
from troth.search.tables import State, Table
from troth.search.view import Views
from troth.store.database import Database


class PassingSearcher(Searcher):
    """Each search loads its reader's shelves alone, so it costs the same whoever came before."""

    _present = threading.local()

    def search(
        self, query: str, scope: Scope, filters: Filters, mode: Mode, limit: int, explain: bool
    ) -> Ranked:
        try:
            return super().search(query, scope, filters, mode, limit, explain)
        finally:
            vars(self._present).clear()

    def _corpus(
        self,
        db: Database,
        state: State,
        table: Table,
        shelves: frozenset[int],
        embedder: Embedder | None,
    ) -> Corpus:
        if not hasattr(self._present, "corpus"):
            self._present.corpus = Corpus(table, state, embedder)
        corpus: Corpus = self._present.corpus
        corpus.catch_up(db, state, shelves)
        self._views[table.name] = Views(corpus)
        return corpus
