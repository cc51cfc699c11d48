"""Giving vectors to the rows that lack them."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from string import punctuation
from typing import NamedTuple

from troth.model.errors import Unavailable
from troth.search import tables
from troth.search.neural.embedder import Embedder, cores, quantise
from troth.search.tables import EPISODES, MEMORIES, TABLES, Table
from troth.search.text import STOP_WORDS
from troth.store.database import Backend, Database

_PAGE = 256
_BATCH_PIECES = 512
_PASSAGE_BYTES = 380
# The model's time goes to what people wrote. Every word of every turn is found by keyword.
_MAX_PASSAGES = {"user": 24, "assistant": 4}

_TEXTS = {
    MEMORIES.name: "SELECT i.no, i.shelf, i.checksum, 'user', m.text FROM search_memories i "
    "JOIN memories m ON m.no = i.no",
    EPISODES.name: "SELECT i.no, i.shelf, i.checksum, e.role, t.body FROM search_episodes i "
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


def passages(text: str, most: int) -> list[str]:
    """Even, slightly overlapping parts; of too many, a spread from the first to the last."""
    count = -(-len(text.encode(errors="replace")) // _PASSAGE_BYTES)
    if count <= 1:
        return [text]
    size = -(-len(text) // count)
    taken = min(count, most)
    starts = [part * (count - 1) // (taken - 1) * size for part in range(taken)]
    # Each begins where the word that it would have cut begins.
    return [
        text[text.rfind(" ", max(start - 40, 0), start) + 1 or start : start + size]
        for start in starts
    ]


def gist(passage: str) -> str:
    """Without its commonest words, a turn embeds in half the time and is found just as well."""
    bare = (part.strip(punctuation) for part in passage.replace("’", "'").split())
    kept = [word for word in bare if word.partition("'")[0].lower() not in STOP_WORDS]
    return " ".join(kept).strip() or passage


def jobs(db: Database, table: Table, nos: list[int]) -> list[Job]:
    rows = db.rows(f"{_TEXTS[table.name]} WHERE i.no IN (?*) ORDER BY i.no", nos)
    return [
        Job(no, shelf, checksum, passages(text, _MAX_PASSAGES.get(role, 2)))
        for no, shelf, checksum, role, text in rows
    ]


def embed(embedder: Embedder, table: Table, work: list[Job]) -> list[Done]:
    """Only turns of one shelf share a batch, so that no hidden text can nudge a reader's vectors.

    Memories move between shelves, and so each is embedded alone.
    """
    groups: dict[int, list[tuple[list[int], int, int]]] = {}
    for job in work:
        group = groups.setdefault(job.shelf if table is EPISODES else job.no, [])
        texts = map(gist, job.passages) if table is EPISODES else job.passages
        group += [(embedder.pieces(text), job.no, part) for part, text in enumerate(texts)]
    vectors: dict[tuple[int, int], bytes] = {}
    for group in groups.values():
        group.sort(key=lambda passage: len(passage[0]))
        while group:
            longest = len(group[-1][0])
            batch = [group.pop()]
            room = _BATCH_PIECES // longest
            while group and len(batch) < room and len(group[-1][0]) >= 0.88 * longest:
                batch.append(group.pop())
            found = quantise(embedder.embed_batch([pieces for pieces, _, _ in batch]))
            for (_, no, part), vector in zip(batch, found, strict=True):
                vectors[no, part] = vector.tobytes()
    return [
        Done(b"".join(vectors[no, part] for part in range(len(parts))), no, checksum)
        for no, _, checksum, parts in work
    ]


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


def drain(
    backend: Backend, embedder: Embedder, model: str, progress: Callable[[int, int], None] | None
) -> int:
    """Embed all that is pending now, on every core, committing a page at a time."""
    with backend.reading() as db:
        total = tables.count_pending(db)
    finished = 0
    workers = cores()
    running: deque[tuple[Table, Future[list[Done]]]] = deque()

    def finish_one() -> None:
        nonlocal finished
        table, future = running.popleft()
        done = future.result()
        with backend.writing() as db:
            save(db, table, done, model, embedder.fingerprint)
        finished += len(done)
        if progress:
            progress(finished, max(total, finished))

    pool = ThreadPoolExecutor(workers)
    try:
        for table, work in _pages(backend):
            running.append((table, pool.submit(embed, embedder, table, work)))
            if len(running) > 2 * workers:
                finish_one()
        while running:
            finish_one()
    finally:
        pool.shutdown(cancel_futures=True)
    return finished


def _pages(backend: Backend) -> Iterator[tuple[Table, list[Job]]]:
    for table in TABLES:
        pending = f"FROM {table.name} WHERE vectors IS NULL"
        with backend.reading() as db:
            shelves = db.column(f"SELECT DISTINCT shelf {pending}")
        for shelf in shelves:
            with backend.reading() as db:
                nos = db.column(f"SELECT no {pending} AND shelf = ? ORDER BY no", shelf)
            for start in range(0, len(nos), _PAGE):
                with backend.reading() as db:
                    work = jobs(db, table, nos[start : start + _PAGE])
                yield table, work
