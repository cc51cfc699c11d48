"""One table of the index in a process's memory, loaded shelf by shelf as readers ask.

Rows are only appended: a changed row's old slot is marked dead. So arrays that a search is
reading stay valid while another thread catches up with the store.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from troth.model.errors import Unavailable
from troth.search.neural.embedder import Embedder
from troth.search.tables import MAX_COUNT, State, Table
from troth.store.database import Database, Row

DEAD = -2
PENDING = -1  # as a number of passages
SPARE_BYTES = 256_000_000  # that a process keeps of shelves which the present search does not need
_ROW_BYTES = 70
_PAGE = 2048
_COLUMNS = "no, shelf, head, terms, counts, vectors"

Array = NDArray[Any]


class Growing:
    """An array that can be appended to in constant time."""

    def __init__(self, empty: Array) -> None:
        self._room = self.values = empty

    def reserve(self, more: int) -> None:
        """Room that is not filled takes no memory, so it is made generously."""
        size = len(self.values)
        if size + more > len(self._room):
            self._room = np.empty((2 * (size + more), *self._room.shape[1:]), self._room.dtype)
            self._room[:size] = self.values
            self.values = self._room[:size]

    def extend(self, more: Array) -> None:
        self.reserve(len(more))
        start = len(self.values)
        self._room[start : start + len(more)] = more
        self.values = self._room[: start + len(more)]


class Columns(dict[str, Array]):
    """Some rows of other columns, each copied when it is first read."""

    def __init__(self, source: Mapping[str, Array], rows: Array) -> None:
        self._source, self._rows = source, rows

    def __missing__(self, name: str) -> Array:
        return self.setdefault(name, self._source[name].take(self._rows))


class Postings:
    """Sorted runs of `term << 32 | slot << 4 | count`, each far shorter than the one before."""

    def __init__(self, runs: Sequence[Array] = ()) -> None:
        self._runs = runs
        self.size = sum(map(len, runs))

    def joined(self, parts: list[Array]) -> "Postings":
        runs = list(self._runs)
        while runs and len(runs[-1]) < max(8 * sum(map(len, parts)), 4096):
            parts.append(runs.pop())
        run = np.empty(sum(map(len, parts)), np.uint64)
        end = len(run)
        while parts:  # frees each part once copied
            part = parts.pop()
            run[end - len(part) : end] = part
            end -= len(part)
        run.sort()
        return Postings([*runs, run])

    def find(self, terms: Sequence[int]) -> tuple[Array, Array, Array]:
        """For each occurrence: which of the terms, in which slot, how many times."""
        bounds = np.array([(term << 32, term << 32 | 0xFFFFFFFF) for term in terms], np.uint64)
        ranges = [run.searchsorted(bounds.reshape(-1, 2)).tolist() for run in self._runs]
        parts = [np.empty(0, np.uint64)]
        sizes = [0] * len(terms)
        for which in range(len(terms)):
            for run, found in zip(self._runs, ranges, strict=True):
                start, end = found[which]
                parts.append(run[start:end])
                sizes[which] += end - start
        low = np.concatenate(parts).astype(np.uint32)
        times = (low & MAX_COUNT).astype(np.float32)
        return np.arange(len(terms)).repeat(sizes), (low >> 4).astype(np.intp), times


class Corpus:
    """Not thread-safe: the index holds a lock while it calls this."""

    def __init__(self, table: Table, state: State, embedder: Embedder | None) -> None:
        """With no embedder, vectors are left in the store."""
        self.table = table
        self.epoch = state.epoch
        self.fingerprint = embedder.fingerprint if embedder else None
        self.version = 0
        self.postings = Postings()
        self._stamp = state.stamp
        self._shelves: set[int] = set()
        self._last_no = -1
        self._dead = 0
        self._head = np.dtype([(name, "<" + code) for name, code in table.fields.items()])
        codes = table.fields | {"shelf": "i", "first_vector": "i", "passages": "i"}
        self._columns = {name: Growing(np.empty(0, code)) for name, code in codes.items()}
        self._vectors = Growing(np.empty((0, embedder.width if embedder else 1), np.int8))
        self._signs = Growing(np.packbits(self.vectors, axis=1))
        columns = _COLUMNS if embedder else _COLUMNS.replace("vectors", "NULL")
        self._select = f"SELECT {columns} FROM {table.name}"

    def __getitem__(self, column: str) -> Array:
        return self._columns[column].values

    @property
    def vectors(self) -> Array:
        return self._vectors.values

    @property
    def signs(self) -> Array:
        """A bit for each part of each vector: an eighth as much to scan."""
        return self._signs.values

    @property
    def mostly_dead(self) -> bool:
        return self._dead > 1000 + 0.6 * len(self["no"])

    def has_no_room_for(self, shelves: frozenset[int]) -> bool:
        """Whether to start afresh before loading more. One reader's shelves are always loaded."""
        if shelves <= self._shelves:
            return False
        others = ~np.isin(self["shelf"], list(shelves))
        vectors = np.maximum(self["passages"][others], 0).sum() * self.vectors.shape[1]
        postings = 8 * self.postings.size * others.mean() if len(others) else 0
        return bool(vectors + postings + _ROW_BYTES * others.sum() > SPARE_BYTES)

    def catch_up(self, db: Database, state: State, shelves: frozenset[int]) -> None:
        parts: list[Array] = []
        if state.stamp > self._stamp and self._shelves:
            changed = db.rows(
                f"SELECT no, shelf FROM {self.table.name} WHERE stamp > ?", self._stamp
            )
            self._kill([no for no, _ in changed])
            parts += self._load(db, [no for no, shelf in changed if shelf in self._shelves])
        self._stamp = max(self._stamp, state.stamp)
        if not shelves <= self._shelves:
            # In a view's order, so that the view made after each write has little to sort.
            on_them = f"SELECT no FROM {self.table.name} WHERE shelf IN (?*)"
            nos = sorted(db.column(on_them, list(shelves - self._shelves)))
            self._kill(nos)
            parts += self._load(db, nos)
            self._shelves |= shelves
            # This snapshot may be older than another thread's: fetch the difference again.
            self._stamp = state.stamp
        if parts:
            self.postings = self.postings.joined(parts)

    def attach(self, slots: list[int], vectors: list[bytes]) -> None:
        """Use these vectors at once, whether or not the store has taken them yet."""
        first, passages = self._add_vectors(vectors)
        self["first_vector"][slots] = first
        self["passages"][slots] = passages
        self.version += 1

    def _kill(self, nos: list[int]) -> None:
        if known := [no for no in nos if no <= self._last_no]:
            slots = np.flatnonzero(np.isin(self["no"], known) & (self["shelf"] != DEAD))
            self["shelf"][slots] = DEAD
            self._dead += len(slots)
            self.version += bool(len(slots))

    def _load(self, db: Database, nos: list[int]) -> Iterable[Array]:
        self._vectors.reserve(len(nos))
        for start in range(0, len(nos), _PAGE):
            page = nos[start : start + _PAGE]
            try:
                yield self._append(db.rows(f"{self._select} WHERE no IN (?*)", page))
            except (ValueError, TypeError) as error:
                raise Unavailable(
                    "store.corrupt", "The search index is damaged.", "Run `troth rebuild`."
                ) from error

    def _append(self, rows: list[Row]) -> Array:
        """Returns the rows' postings, unsorted."""
        nos, shelves, heads, terms, counts, vectors = zip(*rows, strict=True)
        slots = np.arange(len(self["no"]), len(self["no"]) + len(rows), dtype=np.uint64)
        head = np.frombuffer(b"".join(heads), self._head)
        first, passages = self._add_vectors(vectors)
        added = {"shelf": np.array(shelves), "first_vector": first, "passages": passages}
        for name, column in self._columns.items():
            column.extend(added[name] if name in added else head[name])
        self._last_no = max(self._last_no, *nos)
        self.version += 1
        postings: Array = np.frombuffer(b"".join(terms), np.uint32).astype(np.uint64) << 32
        postings |= (slots << 4).repeat([len(each) // 4 for each in terms])
        runs = np.frombuffer(b"".join(counts), np.uint8)
        postings |= runs[::2].repeat(runs[1::2])
        return postings

    def _add_vectors(self, blobs: Sequence[bytes | None]) -> tuple[Array, Array]:
        width = self.vectors.shape[1]
        passages = np.array(
            [PENDING if blob is None else len(blob) // width for blob in blobs], int
        )
        held = np.maximum(passages, 0)
        first = len(self.vectors) + held.cumsum() - held
        if joined := b"".join(filter(None, blobs)):
            vectors = np.frombuffer(joined, np.int8).reshape(-1, width)
            self._vectors.extend(vectors)
            self._signs.extend(np.packbits(vectors > 0, axis=1))
        return first, passages
