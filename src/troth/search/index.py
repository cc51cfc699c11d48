"""The search index: it follows the store's tables."""

from collections.abc import Callable, Sequence

from troth.search import models
from troth.search.query import Filters, IndexStatus, Mode, Ranked, Scored
from troth.search.text import terms
from troth.store.database import Backend, Database, Row

NO_FILTERS = Filters()


class Index:
    def __init__(self, backend: Backend, model: str | None = None) -> None:
        self._backend = backend
        self._model = model or models.DEFAULT_MODEL

    def create(self, db: Database) -> None: ...
    def follow(self, db: Database) -> None: ...
    def reset(self, db: Database) -> None: ...
    def scrub(self, db: Database) -> None: ...

    def embed_pending(self, progress: Callable[[int, int], None] | None = None) -> int:
        return 0

    def status(self, db: Database) -> IndexStatus:
        return IndexStatus(self._model, 0, False, models.find(self._model) is not None)

    def memories(
        self,
        query: str,
        *,
        shelves: frozenset[int],
        valid_at: int,
        only: Sequence[int] | None = None,
        filters: Filters = NO_FILTERS,
        mode: Mode = "semantic",
        limit: int = 10,
        explain: bool = False,
    ) -> Ranked:
        select = "SELECT no, text, said_at, kind, layer FROM memories WHERE "
        with self._backend.reading() as db:
            if only is None:
                where = "shelf IN (?*) AND holds_from <= ? AND ? < holds_until"
                rows = db.rows(select + where, list(shelves), valid_at, valid_at)
            else:
                rows = db.rows(select + "no IN (?*)", list(only))
        return _rank(query, rows, filters, (filters.kind, filters.layer), limit)

    def episodes(
        self,
        query: str,
        *,
        shelves: frozenset[int],
        filters: Filters = NO_FILTERS,
        mode: Mode = "semantic",
        limit: int = 10,
        explain: bool = False,
    ) -> Ranked:
        with self._backend.reading() as db:
            rows = db.rows(
                "SELECT e.no, body, at, host, role FROM episodes e JOIN texts ON digest = text "
                "JOIN sessions s ON s.no = session WHERE shelf IN (?*)",
                list(shelves),
            )
        return _rank(query, rows, filters, (filters.host, filters.role), limit)

    def neighbours(self, text: str, *, shelves: frozenset[int], limit: int = 5) -> list[int]:
        with self._backend.reading() as db:
            rows = db.rows("SELECT no, text, 0 FROM memories WHERE shelf IN (?*)", list(shelves))
        return [hit.no for hit in _rank(text, rows, NO_FILTERS, (), limit).hits]


def _rank(
    query: str, rows: list[Row], filters: Filters, wanted: tuple[str | None, ...], limit: int
) -> Ranked:
    asked = set(terms(query))
    hits = [
        Scored(no, float(len(asked & set(terms(text)))), {})
        for no, text, at, *facets in rows
        if all(want in (None, facet) for want, facet in zip(wanted, facets, strict=True))
        and (filters.after is None or at >= filters.after)
        and (filters.before is None or at < filters.before)
    ]
    return Ranked(sorted((h for h in hits if h.score), key=lambda h: -h.score)[:limit])
