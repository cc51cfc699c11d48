"""The search index of one home. It follows the store's tables, and can be rebuilt from them.

Writing to it is light. numpy and the model are imported by the first search that needs them.
"""

import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

from troth.search import tables
from troth.search.neural import models
from troth.search.query import Filters, IndexStatus, Mode, Ranked, Scope
from troth.search.tables import EPISODES, MEMORIES
from troth.store.database import Backend, Database

if TYPE_CHECKING:
    from troth.search.searcher import Searcher

_NO_FILTERS = Filters()


class Index:
    """Safe to share between threads."""

    def __init__(self, backend: Backend, model: str | None = None) -> None:
        """`model` is a hub name or a folder."""
        # A short process waits a moment for what a search embedded to be saved. A server need not.
        self.waits_for_saves = True
        self._backend = backend
        self._model = model or models.DEFAULT_MODEL
        self._starting = threading.Lock()
        self._searcher: Searcher | None = None

    def afresh(self) -> "Index":
        """The same index with no rows loaded, for one search by one of very many readers.

        That search costs the same whoever came before, and leaves nothing in memory.
        """
        other = Index(self._backend, self._model)
        other._searcher = self._started().afresh()
        return other

    def follow(self, db: Database) -> None:
        """Call at the end of every write: what it wrote is then found by keyword."""
        tables.follow(db)

    def reset(self, db: Database, *, keep_vectors: bool = False) -> None:
        """Make it anew. With `keep_vectors`, no model has to run again on an unchanged text."""
        with tables.vectors_kept(db) if keep_vectors else nullcontext():
            tables.drop(db)
            tables.create(db)
            tables.follow(db)

    def embed_pending(
        self, progress: Callable[[int, int], None] | None = None, *, check_model: bool = True
    ) -> int:
        """Embed what has no vector, or one from another model. Returns how many texts that was.

        Without `check_model`, the model's files are read for damage only if they are to be used.
        """
        with self._backend.reading() as db:
            state = tables.state(db)
            has_work = self._is_outdated(state) or tables.count_pending(db)
            uses_model = db.value(f"SELECT 1 FROM {MEMORIES.name} WHERE vectors IS NULL LIMIT 1")
        if models.damaged(self._model, read_all=check_model or bool(uses_model)):
            models.discard_damaged(self._model)
            models.fetch(self._model, download=True)
        if not has_work:
            return 0
        from troth.search import pending
        from troth.search.neural.embedder import load_for_turns

        if self._is_outdated(state):
            fingerprint = load_for_turns(self._model).fingerprint
            with self._backend.writing() as db:
                if tables.state(db).fingerprint not in (None, fingerprint):
                    tables.forget_vectors(db)
        return pending.drain(self._backend, self._model, progress)

    def status(self, db: Database) -> IndexStatus:
        outdated, is_here = self._is_outdated(tables.state(db)), bool(models.find(self._model))
        return IndexStatus(self._model, tables.count_pending(db), outdated, is_here)

    def _is_outdated(self, state: tables.State) -> bool:
        """Whether the vectors were made by another model."""
        fingerprint = models.fingerprint(self._model)
        same = state.fingerprint == fingerprint if fingerprint else state.model == self._model
        return state.fingerprint is not None and not same

    def memories(
        self,
        query: str,
        *,
        shelves: frozenset[int],
        valid_at: int,
        only: Sequence[int] | None = None,
        filters: Filters = _NO_FILTERS,
        mode: Mode = "semantic",
        limit: int = 10,
        explain: bool = False,
    ) -> Ranked:
        """Searches what is on `shelves` and valid at `valid_at`, or else exactly `only`."""
        scope = Scope(MEMORIES, shelves, valid_at, only)
        return self._started().search(query, scope, filters, mode, limit, explain)

    def episodes(
        self,
        query: str,
        *,
        shelves: frozenset[int],
        filters: Filters = _NO_FILTERS,
        mode: Mode = "semantic",
        limit: int = 10,
        explain: bool = False,
    ) -> Ranked:
        scope = Scope(EPISODES, shelves)
        return self._started().search(query, scope, filters, mode, limit, explain)

    def neighbours(
        self, text: str, *, shelves: frozenset[int], hidden: Collection[int] = (), limit: int = 12
    ) -> list[int]:
        """The memories that a new statement might repeat or contradict. Needs no model.

        As many again come from the `hidden` shelves, which have no effect on the others.
        """
        groups = [shelves, frozenset(hidden)] if hidden else [shelves]
        return self._started().neighbours(text, groups, limit)

    def _started(self) -> "Searcher":
        with self._starting:
            if self._searcher is None:
                from troth.search.searcher import Searcher

                self._searcher = Searcher(self._backend, self._model, self.waits_for_saves)
            return self._searcher
