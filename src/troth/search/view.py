"""What one reader sees of a corpus. Every ranking statistic is taken from here, and only here."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import simsimd

from troth.model import NamedTuple
from troth.search.conversation import Conversation, capped
from troth.search.corpus import Array, Columns, Corpus
from troth.search.neural.embedder import quantise
from troth.search.neural.models import int8_scale
from troth.search.query import Filters
from troth.search.tables import EPISODES, Table, facet

_FEW = 5_000  # rows: up to so many, every one is ranked
_SAMPLE = 400
_CENTRING = 0.5  # the share of the turns' mean vector that is taken from each
_CACHED_BYTES = 200_000_000


class Occurrences(NamedTuple):
    """Where some terms occur, grouped by term."""

    term: Array
    row: Array
    times: Array

    def moved(self, place: Array) -> "Occurrences":
        """With each row at its new place, and without those whose place is negative."""
        rows = place.take(self.row)
        kept = np.flatnonzero(rows >= 0)
        if len(kept) == len(rows):
            return self._replace(row=rows.astype(np.intp))
        return Occurrences(self.term[kept], rows[kept].astype(np.intp), self.times[kept])


class Rows:
    """Some of a reader's rows, in order: memories by number, turns by session and position."""

    centre: Array | None = None  # what all the turns have in common, which tells none of them apart

    def __init__(self, table: Table, columns: Columns, vectors: Array, rows: Array) -> None:
        self.table = table
        self.size = len(rows)
        self.rows = rows  # their places in the reader's view
        self._columns = columns
        self._all_vectors = vectors

    def __getitem__(self, column: str) -> Array:
        return self._columns[column]

    @cached_property
    def conversation(self) -> Conversation | None:
        return Conversation(self._columns, self.rows) if self.table is EPISODES else None

    @cached_property
    def vectors(self) -> Array:
        return self._all_vectors.take(self._passages[0], axis=0)

    def passing(self, filters: Filters) -> Array | bool:
        mask: Array | bool = True
        if filters.after is not None:
            mask &= self["at"] >= filters.after
        if filters.before is not None:
            mask &= self["at"] < filters.before
        for name in ("host", "role", "kind", "layer"):
            if (wanted := getattr(filters, name)) is not None and name in self.table.fields:
                mask &= self[name] == facet(wanted)
        return mask

    def cosines(self, query: Array) -> Array:
        """Each row's best passage against a vector; NaN for a row with none."""
        return self._best_passages(self._nearness(query[None])[0], np.nan)

    def cosines_by_term(self, parts: Array, found: Occurrences) -> tuple[Array, Array]:
        """The same for the sum of a query's parts, and then for only those whose term a row has."""
        nearness = self._nearness(parts)
        has = np.zeros((len(parts), self.size), np.float32)
        has[found.term, found.row] = 1
        matched = nearness * has.take(np.concatenate(self._passages[1:]), axis=1)
        return self._best_passages(nearness.sum(0), np.nan), self._best_passages(matched.sum(0), 0)

    def _nearness(self, vectors: Array) -> Array:
        """Of each vector to each passage, once the centre has been taken from the passage."""
        if self.centre is None:
            return self._dots(vectors)
        nearness: Array = (self._dots(vectors) - (vectors @ self.centre)[:, None]) / self._lengths
        return nearness

    @cached_property
    def _lengths(self) -> Array:
        assert self.centre is not None
        squared = 1 - 2 * self._dots(self.centre[None]) + self.centre @ self.centre
        lengths: Array = np.sqrt(np.maximum(squared, 0.1))
        return lengths

    def _dots(self, vectors: Array) -> Array:
        if not len(self.vectors):
            return np.zeros((len(vectors), 0), np.float32)
        # Never pass simsimd `out`: it then releases None once too often, until Python aborts.
        dots = simsimd.cdist(quantise(vectors), self.vectors, "dot", out_dtype="float32")
        scaled: Array = np.asarray(dots) / int8_scale(vectors.shape[1]) ** 2
        return scaled

    def _best_passages(self, values: Array, missing: float) -> Array:
        _, embedded, owners = self._passages
        best = values[: len(embedded)]
        if len(embedded) < self.size:
            best = np.full(self.size, missing, values.dtype)
            best[embedded] = values[: len(embedded)]
        np.maximum.at(best, owners, values[len(embedded) :])
        return best

    @cached_property
    def _passages(self) -> tuple[Array, Array, Array]:
        """The places of the vectors, first passages first; the rows of those; and of the rest."""
        first, count = self["first_vector"], self["passages"]
        embedded, long = np.flatnonzero(count > 0), np.flatnonzero(count > 1)
        extra = count[long] - 1
        later = (first[long] + 1 - (extra.cumsum() - extra)).repeat(extra) + np.arange(extra.sum())
        return np.concatenate([first[embedded], later]), embedded, long.repeat(extra)


class View(Rows):
    """All of a reader's rows."""

    def __init__(self, corpus: Corpus, visible: Array) -> None:
        slots = np.flatnonzero(visible)
        order = corpus["no"][slots]
        if corpus.table is EPISODES:
            order = corpus["session"][slots] << 28 | corpus["position"][slots]
        if (order[1:] < order[:-1]).any():
            slots = slots[order.argsort(kind="stable")]
        columns = Columns({name: corpus[name] for name in corpus.table.fields}, slots)
        # The corpus fills these in as texts are embedded, and a view must not change.
        columns.update({name: corpus[name].take(slots) for name in ("first_vector", "passages")})
        super().__init__(corpus.table, columns, corpus.vectors, np.arange(len(slots)))
        self.few = self.size <= _FEW
        self._postings = corpus.postings
        self._all_signs = corpus.signs
        self._place = places(slots, len(visible))
        if corpus.table is EPISODES and corpus.fingerprint:
            vectors = self.sample.vectors  # of a few, little is taken to be common
            total = vectors.sum(axis=0, dtype=np.float32)
            self.centre = _CENTRING * total / (int8_scale(len(total)) * (len(vectors) + 50))
            self.sample.centre = self.centre

    def part(self, rows: Array) -> Rows:
        part = Rows(self.table, Columns(self._columns, rows), self._all_vectors, rows)
        part.centre = self.centre
        return part

    @property
    def sample(self) -> Rows:
        """Rows that stand for all, in statistics of meaning."""
        return self if self.few else self._spread_out

    @cached_property
    def _spread_out(self) -> Rows:
        # An odd step, since speakers take turns.
        return self.part(self.rows[:: self.size // _SAMPLE | 1])

    @cached_property
    def mean_length(self) -> float:
        return float(capped(self["length"]).mean(dtype=float)) or 1.0

    @cached_property
    def speakers(self) -> frozenset[int]:
        if not self.conversation:
            return frozenset()
        # Not `np.unique`, which imports all of `numpy.ma`.
        return frozenset(self["speaker"][self["speaker"] > 0].tolist())

    def occurrences(self, terms: Sequence[int]) -> Occurrences:
        return Occurrences(*self._postings.find(terms)).moved(self._place)

    def agreement(self, query: Array) -> Array:
        """In how many signs each row's best passage agrees with a vector; with none, in half."""
        if not len(own := self._passages[0]):
            return np.zeros(self.size, np.float32)
        # Each write makes a new view, so copying most of the signs would not pay.
        is_most = 2 * len(own) > len(self._all_signs)
        signs, wanted = self._all_signs if is_most else self._signs, np.packbits(query <= 0)
        agreeing = np.asarray(simsimd.hamming(signs, wanted, "bin8", out_dtype="float32")).ravel()
        return self._best_passages(agreeing.take(own) if is_most else agreeing, len(query) / 2)

    @cached_property
    def _signs(self) -> Array:
        return self._all_signs.take(self._passages[0], axis=0)


def places(rows: Array, among: int) -> Array:
    """For each of so many rows, its place in `rows`, or -1."""
    place = np.full(among, -1, np.int32)
    place[rows] = np.arange(len(rows), dtype=np.int32)
    return place


def on_shelves(shelf_column: Array, shelves: frozenset[int]) -> Array:
    """A mask. A lookup, so that a thousand shelves cost what one does."""
    # The last two places are those of the negative shelves, and the one before is for the rest.
    top = max(shelves, default=0) + 1
    wanted = np.zeros(top + 3, bool)
    wanted[list(shelves)] = True
    return wanted.take(np.minimum(shelf_column, top))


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
        since, until = -(1 << 63), (1 << 63) - 1  # the same memories are valid all this time
        if valid_at is not None:
            for name, must_have_passed in (("holds_from", True), ("holds_until", False)):
                passed = corpus[name] <= valid_at
                since = int(corpus[name][passed].max(initial=since))
                until = int(corpus[name][~passed].min(initial=until))
                visible &= passed == must_have_passed
        view = View(corpus, visible)
        self._kept[shelves] = view, range(since, until)
        self._bytes += 4 * len(visible) + 200 * view.size + 1000 * min(view.size, _FEW)
        return view
