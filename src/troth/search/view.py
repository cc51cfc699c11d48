"""What one reader sees of a corpus. Every ranking statistic is taken from here, and only here."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import simsimd

from troth.search.corpus import PENDING, Array, Corpus
from troth.search.models import int8_scale
from troth.search.query import Filters
from troth.search.ranking import Conversation, Occurrences
from troth.search.tables import EPISODES, facet

_CACHED_BYTES = 200_000_000


def on_shelves(shelf_column: Array, shelves: frozenset[int]) -> Array:
    """A mask. A lookup, so that a thousand shelves cost what one does."""
    # The last two places are those of the negative shelves, and the one before is for the rest.
    top = max(shelves, default=0) + 1
    wanted = np.zeros(top + 3, bool)
    wanted[list(shelves)] = True
    return wanted.take(np.minimum(shelf_column, top))


class View:
    """Rows in a fixed order: memories by number, turns by session and position."""

    def __init__(self, corpus: Corpus, visible: Array) -> None:
        slots = np.flatnonzero(visible)
        self._is_episodes = corpus.table is EPISODES
        order = corpus["no"][slots]
        if self._is_episodes:
            order = corpus["session"][slots] << 28 | corpus["position"][slots]
        if (order[1:] < order[:-1]).any():
            slots = slots[order.argsort(kind="stable")]
        self.size = len(slots)
        self.slots = slots
        self._columns = {name: corpus[name] for name in corpus.table.fields}
        self._taken: dict[str, Array] = {}
        self._postings = corpus.postings
        self._vectors = corpus.vectors
        self._first_vector = corpus["first_vector"][slots]
        self._passages = corpus["passages"][slots]
        self._place = np.full(len(visible), -1, np.int32)
        self._place[slots] = np.arange(self.size, dtype=np.int32)

    def __getitem__(self, column: str) -> Array:
        if column not in self._taken:
            self._taken[column] = self._columns[column][self.slots]
        return self._taken[column]

    @cached_property
    def pending(self) -> Array:
        """The rows that have no vector yet."""
        return np.flatnonzero(self._passages == PENDING)

    @cached_property
    def conversation(self) -> Conversation | None:
        if not self._is_episodes:
            return None
        names = ("session", "position", "length", "fresh", "flags", "speaker", "role", "at")
        return Conversation(**{name: self._columns[name][self.slots] for name in names})

    @cached_property
    def speakers(self) -> frozenset[int]:
        if not self._is_episodes:
            return frozenset()
        return frozenset(self["speaker"].tolist()) - {0}

    def passing(self, filters: Filters) -> Array | bool:
        mask: Array | bool = True
        if filters.after is not None:
            mask &= self["at"] >= filters.after
        if filters.before is not None:
            mask &= self["at"] < filters.before
        for name in ("host", "role", "kind", "layer"):
            if (wanted := getattr(filters, name)) is not None and name in self._columns:
                mask &= self[name] == facet(wanted)
        return mask

    def occurrences(self, terms: Sequence[int]) -> Occurrences:
        which, slots, counts = self._postings.find(terms)
        rows = self._place.take(slots).astype(np.intp)
        seen = rows >= 0
        if not seen.all():
            which, rows, counts = which[seen], rows[seen], counts[seen]
        return Occurrences(len(terms), which, rows, counts.astype(np.float32))

    def cosines(self, query: Array) -> Array:
        """Each row's best passage against an int8 vector; NaN for a row with none."""
        rows, vectors, firsts, later = self._scan_plan
        best = np.full(self.size, np.nan, np.float32)
        if len(vectors):
            # Never pass simsimd `out`: it then releases None once too often, until Python aborts.
            dots = np.asarray(simsimd.cdist(query[None], vectors, "dot", out_dtype="float32"))
            best[rows] = dots[0].take(firsts)
            np.maximum.at(best, later[0], dots[0].take(later[1]))
        return best * np.float32(int8_scale(len(query)) ** -2)

    @cached_property
    def _scan_plan(self) -> tuple[Array | slice, Array, Array, tuple[Array, Array]]:
        """The embedded rows, the vectors to scan, each row's first, and the later passages."""
        embedded = self._passages > 0
        rows = slice(None) if embedded.all() else np.flatnonzero(embedded)
        firsts = self._first_vector[rows].astype(np.intp)
        long = np.flatnonzero(self._passages > 1)
        extra = self._passages[long] - 1
        offsets = self._first_vector[long] + 1 - (extra.cumsum() - extra)
        owners, later = long.repeat(extra), offsets.repeat(extra) + np.arange(extra.sum())
        count = len(firsts) + len(later)
        if count:
            start, end = firsts.min(), max(firsts.max(), later.max(initial=0)) + 1
            if end - start <= 4 * count:  # scanning others' rows too is cheaper than a copy
                return rows, self._vectors[start:end], firsts - start, (owners, later - start)
        vectors = self._vectors[np.concatenate([firsts, later])]
        return rows, vectors, np.arange(len(firsts)), (owners, np.arange(len(firsts), count))


class Views:
    """The views of a corpus that were asked for since it last changed."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._version = corpus.version
        self._kept: dict[frozenset[int], tuple[View, range]] = {}
        self._bytes = 0

    def get(self, shelves: frozenset[int], valid_at: int | None) -> View:
        corpus = self._corpus
        kept = self._kept.get(shelves)
        if kept and self._version == corpus.version and (valid_at or 0) in kept[1]:
            return kept[0]
        if self._version != corpus.version or self._bytes > _CACHED_BYTES:
            self._version, self._kept, self._bytes = corpus.version, {}, 0
        visible = on_shelves(corpus["shelf"], shelves)
        since, until = -(1 << 63), (1 << 63) - 1  # the same memories hold all through this time
        if valid_at is not None:
            for name, must_have_passed in (("holds_from", True), ("holds_until", False)):
                passed = corpus[name] <= valid_at
                since = int(corpus[name][passed].max(initial=since))
                until = int(corpus[name][~passed].min(initial=until))
                visible &= passed == must_have_passed
        view = View(corpus, visible)
        self._kept[shelves] = view, range(since, until)
        self._bytes += 4 * len(visible) + 150 * view.size
        return view
