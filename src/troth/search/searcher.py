"""Answers searches from the index, keeping what it has loaded for the next one."""

import threading
import time
from collections.abc import Callable
from copy import copy
from typing import TypeVar
from unicodedata import normalize

import numpy as np

from troth.model.errors import Unavailable
from troth.search import pending, ranking, spelling, tables
from troth.search.corpus import PENDING, Array, Corpus
from troth.search.neural import word_table
from troth.search.neural.embedder import Embedder
from troth.search.neural.models import RERANKER
from troth.search.query import Filters, Mode, Ranked, Scope, Scored
from troth.search.shortlist import Wanted
from troth.search.signals import MOST_TERMS, weigh
from troth.search.tables import MEMORIES, State, Table
from troth.search.text import count_terms
from troth.search.view import Rows, View, Views, on_shelves
from troth.store.database import Backend, Database

_QUERY_CHARACTERS = 4000
_CATCH_UP = 1.0  # seconds that a search may spend on embedding
_NEWEST = 32
_CANDIDATES = 50  # that a deep search reads
_SAVE_PATIENCE = 0.25
_RETRY_DOWNLOAD = 300.0
_ALL = slice(None)

_Model = TypeVar("_Model")


class Searcher:
    def __init__(self, backend: Backend, model: str, waits_for_saves: bool) -> None:
        self._backend = backend
        self._model = model
        self._lock = threading.RLock()
        self._corpora: dict[str, Corpus] = {}
        self._views: dict[str, Views] = {}
        self._loading = threading.Lock()
        self._embedders: dict[str, Embedder] = {}
        self._retry_at: dict[str, float] = {}
        self._embedding = threading.Lock()
        self._saver = pending.Saver(backend, model)
        self._waits_for_saves = waits_for_saves

    def afresh(self) -> "Searcher":
        """One that shares this one's models, and none of its rows."""
        other = copy(self)
        other._lock, other._corpora, other._views = threading.RLock(), {}, {}
        other._embedding = threading.Lock()
        return other

    def search(
        self, query: str, scope: Scope, filters: Filters, mode: Mode, limit: int, explain: bool
    ) -> Ranked:
        # The models know no full-width letters, which a Japanese or Chinese keyboard types.
        query = normalize("NFKC", query[:_QUERY_CHARACTERS])
        with self._backend.reading() as db:
            view, embedder, notice = self._prepare(db, scope, mode)
        if not view.size or not query.strip():
            return Ranked([], notice)
        corrected = None
        is_english = embedder and embedder.fingerprint == word_table.FINGERPRINT
        if is_english and (spellings := spelling.corrections(query, view)):
            query = corrected = spelling.corrected(query, spellings)
        by_mode = ranking.MEMORY_WEIGHTS
        if turns := view.conversation:
            by_mode = ranking.CODING_WEIGHTS if turns.has_tools else ranking.TURN_WEIGHTS
        weights = by_mode["semantic" if embedder else "keyword"]
        wanted = Wanted(filters, weights, limit)
        rows, signals, allowed = weigh(query, view, embedder, wanted)
        if mode == "deep" and embedder:
            candidates = ranking.best(ranking.total(signals, weights), allowed, _CANDIDATES)
            try:
                signals |= self._read(query, rows, candidates)
                weights = by_mode["deep"]
            except Unavailable as error:
                notice = f"Searched in semantic mode. {error}"
        scores = ranking.total(signals, weights)
        best = ranking.best(scores, allowed, limit)
        parts = [
            {name: weights[name] * float(values[row]) for name, values in signals.items()}
            if explain
            else {}
            for row in best
        ]
        hits = map(Scored, rows["no"][best].tolist(), scores[best].tolist(), parts)
        return Ranked(list(hits), notice, corrected)

    def neighbours(self, text: str, groups: list[frozenset[int]], limit: int) -> list[int]:
        """By shared rare words. It builds no view, since each `remember` would outdate it."""
        asked = list(count_terms(text[:_QUERY_CHARACTERS]))[:MOST_TERMS]
        with self._backend.reading() as db, self._lock:
            corpus = self._corpus(db, tables.state(db), MEMORIES, frozenset().union(*groups), None)
            term, slots, _ = corpus.postings.find(asked)
            shelf, nos, lengths = corpus["shelf"].take(slots), corpus["no"], corpus["length"]
        alike = []
        for shelves in groups:
            seen = on_shelves(shelf, shelves)
            alike += ranking.most_alike(len(asked), term[seen], slots[seen], lengths, nos, limit)
        return alike

    def _read(self, query: str, rows: Rows, candidates: Array) -> dict[str, Array]:
        from troth.search.neural import reranker

        model = self._loaded(reranker.load, RERANKER)
        with self._backend.reading() as db:
            texts = reranker.texts(db, rows.table, rows["no"][candidates].tolist(), query)
        return ranking.reading_signals(rows, candidates, model.relevance(query, texts))

    def _prepare(
        self, db: Database, scope: Scope, mode: Mode
    ) -> tuple[View, Embedder | None, str | None]:
        """The reader's rows, with the vectors that can be had now, and what is lacking."""
        state = tables.state(db)
        embedder = notice = None
        if mode != "keyword" and (scope.table.name in self._embedders or _has_rows(db, scope)):
            embedder, notice = self._usable_embedder(state, scope.table.name)
        if scope.only is not None:
            now_on = "SELECT DISTINCT shelf FROM search_memories WHERE no IN (?*)"
            scope = scope._replace(shelves=frozenset(db.column(now_on, list(scope.only))))
        if embedder:
            notice = self._catch_up(db, state, scope, embedder)
        table, shelves, valid_at, only = scope
        with self._lock:
            corpus = self._corpus(db, state, table, shelves, embedder)
            if only is None:
                return self._views[table.name].get(shelves, valid_at), embedder, notice
            return View(corpus, _within(scope, corpus)), embedder, notice

    def _catch_up(self, db: Database, state: State, scope: Scope, embedder: Embedder) -> str | None:
        """Embed what is waiting in the scope, and return a notice if that is too much."""
        table, shelves, *_ = scope
        with self._lock:
            if not len(_waiting(scope, self._corpus(db, state, table, shelves, embedder))):
                return None
        with self._embedding:
            with self._lock:  # look again, since another thread may have done the work
                corpus = self._corpus(db, state, table, shelves, embedder)
                waiting = _waiting(scope, corpus)
                slots = _worth_embedding(scope, corpus, waiting, embedder)
                slot_of = dict(zip(corpus["no"][slots].tolist(), slots.tolist(), strict=True))
            done = pending.embed(embedder, table, pending.jobs(db, table, list(slot_of)))
            if done:
                with self._lock:
                    corpus.attach([slot_of[each.no] for each in done], [x.vectors for x in done])
        saver = done and self._saver.add(table, done, embedder.fingerprint)
        if saver and self._waits_for_saves:
            saver.join(_SAVE_PATIENCE)
        if not (left := len(waiting) - len(slots)):
            return None
        return (
            f"{left:,} texts are not embedded yet and were matched by keyword only. "
            "Run `troth session-reindex`."
        )

    def _usable_embedder(self, state: State, table: str) -> tuple[Embedder | None, str | None]:
        try:
            if table not in self._embedders:
                self._embedders[table] = self._loaded(pending.LOADERS[table], self._model)
        except Unavailable as error:
            return None, f"Searched by keyword only. {error}"
        if state.fingerprint not in (None, self._embedders[table].fingerprint):
            return None, (
                f"Searched by keyword only. The index was made with another model, {state.model}. "
                f"Run `troth session-reindex` to reindex with {self._model}."
            )
        return self._embedders[table], None

    def _loaded(self, loader: Callable[..., _Model], name: str) -> _Model:
        """After a failed download, searches for a while do not wait for another."""
        with self._loading:
            retry = time.monotonic() >= self._retry_at.get(name, 0)
            try:
                return loader(name, download=retry)
            except Unavailable:
                if retry:
                    self._retry_at[name] = time.monotonic() + _RETRY_DOWNLOAD
                raise

    def _corpus(
        self,
        db: Database,
        state: State,
        table: Table,
        shelves: frozenset[int],
        embedder: Embedder | None,
    ) -> Corpus:
        corpus = self._corpora.get(table.name)
        if (
            corpus is None
            or corpus.epoch != state.epoch
            or corpus.mostly_dead
            or corpus.has_no_room_for(shelves)
            or (embedder and not corpus.fingerprint)
            or (corpus.fingerprint and state.fingerprint not in (None, corpus.fingerprint))
        ):
            corpus = Corpus(table, state, embedder)
            self._views[table.name] = Views(corpus)
        self._corpora.pop(table.name, None)  # if loading is cut short, start afresh next time
        corpus.catch_up(db, state, shelves)
        self._corpora[table.name] = corpus
        return corpus


def _within(scope: Scope, corpus: Corpus, slots: Array | slice = _ALL) -> Array:
    """Which of the slots the reader may search. With `only`, the shelves have others' rows too."""
    mask = on_shelves(corpus["shelf"][slots], scope.shelves)
    return mask if scope.only is None else mask & np.isin(corpus["no"][slots], scope.only)


def _waiting(scope: Scope, corpus: Corpus) -> Array:
    """The slots in the scope that have no vector yet."""
    slots = np.flatnonzero(corpus["passages"] == PENDING)
    return slots[_within(scope, corpus, slots)] if len(slots) else slots


def _worth_embedding(scope: Scope, corpus: Corpus, waiting: Array, embedder: Embedder) -> Array:
    """All that are waiting, or of a backlog only those among the newest rows."""
    words = (np.minimum(corpus["length"][waiting], 200) + 10).sum()
    if words <= _CATCH_UP * embedder.words_a_second:
        return waiting
    nos = np.sort(corpus["no"][_within(scope, corpus)])
    newest: Array = waiting[corpus["no"][waiting] >= nos[-_NEWEST:][0]]
    return newest


def _has_rows(db: Database, scope: Scope) -> bool:
    """Searching nothing is no reason to load a model, still less to download one."""
    if scope.only is not None:
        return bool(scope.only)
    sql = f"SELECT 1 FROM {scope.table.name} WHERE shelf IN (?*) LIMIT 1"
    return bool(db.value(sql, list(scope.shelves)))
