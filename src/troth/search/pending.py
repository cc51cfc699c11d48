"""Giving vectors to the rows that lack them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from troth.model.errors import Unavailable
from troth.search import tables
from troth.search.neural.embedder import (
    Embedder,
    TableEmbedder,
    cores,
    load,
    load_for_turns,
    quantise,
)
from troth.search.tables import EPISODES, MEMORIES, Table
from troth.store.database import Backend, Database

_PAGE = 256
_PASSAGE_BYTES = 380
_MOST_PASSAGES = 24

# Memories are few, and are what agents act on, so they always get the model itself. Turns come
# first, since by default they need no download.
LOADERS: dict[str, Callable[..., Embedder]] = {EPISODES.name: load_for_turns, MEMORIES.name: load}

_TEXTS = {
    MEMORIES.name: "SELECT i.no, i.shelf, i.checksum, m.text FROM search_memories i "
    "JOIN memories m ON m.no = i.no",
    EPISODES.name: "SELECT i.no, i.shelf, i.checksum, t.body FROM search_episodes i "
    "JOIN episodes e ON e.no = i.no JOIN texts t ON t.digest = e.text",
}


class Job(NamedTuple):
    no: int
    shelf: int
    checksum: int
    passages: list[str]


class Done(NamedTuple):
    vectors: bytes
    no: int
    checksum: int


def passages(text: str) -> list[str]:
    """Even, slightly overlapping parts; of too many, a spread from the first to the last."""
    count = -(-len(text.encode(errors="replace")) // _PASSAGE_BYTES)
    if count <= 1:
        return [text]
    size = -(-len(text) // count)
    taken = min(count, _MOST_PASSAGES)
    starts = [part * (count - 1) // (taken - 1) * size for part in range(taken)]
    # Each begins where the word that it would have cut begins.
    return [
        text[text.rfind(" ", max(start - 40, 0), start) + 1 or start : start + size]
        for start in starts
    ]


def jobs(db: Database, table: Table, nos: list[int]) -> list[Job]:
    rows = db.rows(f"{_TEXTS[table.name]} WHERE i.no IN (?*) ORDER BY i.no", nos)
    return [Job(no, shelf, checksum, passages(text)) for no, shelf, checksum, text in rows]


def embed(embedder: Embedder, table: Table, work: list[Job]) -> list[Done]:
    """Only turns of one shelf share a batch, so that no hidden text can nudge a reader's vectors.

    Memories move between shelves, and so each is embedded alone.
    """
    groups: dict[int, list[Job]] = {}
    for job in work:
        groups.setdefault(job.shelf if table is EPISODES else job.no, []).append(job)
    done = {}
    for group in groups.values():
        vectors = iter(quantise(embedder.embed([part for job in group for part in job.passages])))
        for no, _, checksum, parts in group:
            done[no] = Done(b"".join(next(vectors).tobytes() for _ in parts), no, checksum)
    return [done[job.no] for job in work]


def save(db: Database, table: Table, done: list[Done], model: str, fingerprint: str) -> None:
    """Keeps nothing made from a text since erased, or beside another model's vectors."""
    state = tables.state(db)
    if state.fingerprint not in (None, fingerprint):
        return
    db.run(
        "UPDATE search_state SET stamp = ?, model = ?, fingerprint = ?",
        *(state.stamp + 1, model, fingerprint),
    )
    db.run_many(
        f"UPDATE {table.name} SET stamp = ?, vectors = ? "
        "WHERE no = ? AND checksum = ? AND vectors IS NULL",
        [(state.stamp + 1, *each) for each in done],
    )


class Saver:
    """Saves what searches embedded. On a thread, so that no search waits on a locked store."""

    def __init__(self, backend: Backend, model: str) -> None:
        self._backend = backend
        self._model = model
        self._lock = threading.Lock()
        self._waiting: list[tuple[Table, list[Done], str]] = []
        self._running = False

    def add(self, table: Table, done: list[Done], fingerprint: str) -> threading.Thread | None:
        with self._lock:
            self._waiting.append((table, done, fingerprint))
            if self._running:
                return None
            self._running = True
        thread = threading.Thread(target=self._save_all, daemon=True)
        thread.start()
        return thread

    def _save_all(self) -> None:
        while True:
            with self._lock:
                taken, self._waiting = self._waiting, []
                self._running = bool(taken)
            if not taken:
                return
            # What cannot be saved stays pending, and is only embedded again.
            with suppress(Unavailable), self._backend.writing() as db:
                for table, done, fingerprint in taken:
                    save(db, table, done, self._model, fingerprint)


def drain(backend: Backend, model: str, progress: Callable[[int, int], None] | None) -> int:
    """Embed all that is pending now, committing a page at a time."""
    with backend.reading() as db:
        total = tables.count_pending(db)
    finished = 0
    for table in (EPISODES, MEMORIES):
        if pages := _pages(backend, table):
            embedder = LOADERS[table.name](model)
            for done in _embedded(backend, embedder, table, pages):
                with backend.writing() as db:
                    save(db, table, done, model, embedder.fingerprint)
                finished += len(done)
                if progress:
                    progress(finished, max(total, finished))
    return finished


def _pages(backend: Backend, table: Table) -> list[list[int]]:
    with backend.reading() as db:
        nos = db.column(f"SELECT no FROM {table.name} WHERE vectors IS NULL ORDER BY shelf, no")
    return [nos[start : start + _PAGE] for start in range(0, len(nos), _PAGE)]


def _embedded(
    backend: Backend, embedder: Embedder, table: Table, pages: list[list[int]]
) -> Iterator[list[Done]]:
    """A page at a time. A model runs on every core, since it releases the interpreter."""

    def work(page: list[int]) -> list[Job]:
        with backend.reading() as db:
            return jobs(db, table, page)

    if len(pages) == 1 or isinstance(embedder, TableEmbedder):
        yield from (embed(embedder, table, work(page)) for page in pages)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(cores()) as pool:
        for start in range(0, len(pages), cores()):
            some = map(work, pages[start : start + cores()])
            yield from pool.map(partial(embed, embedder, table), some)
