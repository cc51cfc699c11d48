"""The one write path: append an entry and update the tables, in one transaction."""

import hashlib
import os
import time
from collections.abc import Callable, Container, Iterator
from functools import cached_property
from itertools import count

import msgspec
from msgspec import structs

from troth.model.errors import Conflict
from troth.model.events import ClockCorrected, Digest, Erased, Event, HomeCreated, Proposed
from troth.store import entries as stored
from troth.store import schema, texts
from troth.store.chain import GENESIS, Entry, Signer, digest
from troth.store.database import Database, Row
from troth.store.projection import Change
from troth.store.queries import head

decode_event = msgspec.json.Decoder(Event).decode


class Journal:
    """Appends inside one write transaction. `finish` signs the new head."""

    _last_key: tuple[str | None, bytes] = None, b""

    def __init__(self, db: Database, signer: Signer) -> None:
        self.db = db
        self._signer = signer
        self.change = Change(db)
        self.seq, self.at, self.hash, signature, self.directory_stamp = head.read(db)
        self._signed = self.seq
        self._savepoints = count()
        # Signing on top of a forged head would make the forgery verify.
        if self.seq and signature != signer.sign(self.seq, self.hash):
            raise Conflict(
                "journal.bad_signature",
                "The journal's head was not signed with this home's key.",
                "Run `troth verify`, then restore the store and its signing key from one backup.",
            )

    def seal(self, text: str | msgspec.Struct) -> Digest:
        """Keep words beside the journal, and return the digest that stands for them in it."""
        body = text if isinstance(text, str) else msgspec.json.encode(text).decode()
        [name] = self.seal_all([body])
        self.change.at_hand[name] = body
        return name

    def seal_all(self, bodies: list[str], of_tools: Container[int] = ()) -> list[Digest]:
        """`of_tools` has the places of the texts that are tools' turns, which are compressed."""
        salted = [(os.urandom(12).hex(), body) for body in bodies]
        rows = [(digest(salt, body), salt, body) for salt, body in salted]
        texts.add(self.db, rows, of_tools)
        return [row[0] for row in rows]

    def append(self, actor: str, event: Event) -> None:
        self.seq += 1
        now = time.time_ns() // 1000
        # A clock that is set back cannot backdate, unless the owner says that it is right.
        self.at = now if isinstance(event, ClockCorrected) else max(now, self.at + 1)
        action = str(event.__struct_config__.tag)
        entry = Entry(self.seq, self.at, actor, action, msgspec.json.encode(event).decode())
        self.hash = entry.hashed(self.hash)
        entry = entry._replace(hash=self.hash)
        stored.add(self.db, [entry])
        if self.change.apply(entry, event):
            self.directory_stamp = self.hash

    def savepoint(self) -> Callable[[], bool]:
        """A function that takes back all that is written from now, and says whether it could."""
        name = f"point_{next(self._savepoints)}"
        self.db.savepoint(name)
        before = self.seq, self.at, self.hash, self._signed, self.directory_stamp

        def undo() -> bool:
            self.seq, self.at, self.hash, self._signed, self.directory_stamp = before
            self.change = Change(self.db)
            return self.db.undo_to(name)

        return undo

    def finish(self) -> bool:
        """Sign the head, and say whether anything was appended."""
        if self.seq == self._signed:
            return False
        signature = self._signer.sign(self.seq, self.hash)
        signed = head.Head(self.seq, self.at, self.hash, signature, self.directory_stamp)
        head.write(self.db, signed)
        self._signed = self.seq
        return True

    def fingerprint(self, *parts: object) -> int:
        """A keyed digest, by which words are recognised again without being stored."""
        text = "\0".join(map(str, parts)).encode()
        keyed = hashlib.blake2b(text, key=self._fingerprint_key, digest_size=8)
        return int.from_bytes(keyed.digest(), signed=True)

    @cached_property
    def _fingerprint_key(self) -> bytes:
        """Read once for each directory stamp, which no two histories share."""
        stamp, key = Journal._last_key
        if stamp != self.directory_stamp:
            body = self.db.value("SELECT body FROM journal WHERE seq = 1")
            name = msgspec.json.decode(body, type=HomeCreated).fingerprint_key
            key = bytes.fromhex(self.db.value("SELECT body FROM texts WHERE digest = ?", name))
            Journal._last_key = self.directory_stamp, key
        return key


def create_tables(db: Database) -> None:
    for script in (schema.JOURNAL, schema.DERIVED, schema.WORKING):
        schema.create(db, script)
    db.run("INSERT INTO head VALUES (?, 0, 0, ?, '', '')", schema.VERSION, GENESIS)


def entries(db: Database, after: int = 0) -> Iterator[Entry]:
    while page := stored.select(db, "seq > ? ORDER BY seq LIMIT 200", after):
        yield from page
        after = page[-1].seq


def replay(
    source: Database, target: Database, applied: Callable[[int], None] = lambda seq: None
) -> None:
    """Make `target`'s derived tables anew from `source`'s journal and texts."""
    for table in schema.DERIVED_TABLES:
        target.run(f"DROP TABLE IF EXISTS {table}")
    schema.create(target, schema.DERIVED)
    left: dict[Digest, Digest] = {}
    for body in source.column("SELECT body FROM journal WHERE action = 'erased' ORDER BY seq DESC"):
        cut = msgspec.json.decode(body, type=Erased).texts
        left |= {old: left.get(new, new) for old, new in cut.items() if new}
    change = Change(target, source, left)
    corrections = source.rows("SELECT seq, at FROM journal WHERE action = 'home.clock_corrected'")
    for entry in entries(source):
        change.apply(*_dated_right(entry, decode_event(entry.body), corrections))
        applied(entry.seq)


def _dated_right(entry: Entry, event: Event, corrections: list[Row]) -> tuple[Entry, Event]:
    """An entry dated after a later clock correction moves to just before it, in the same order."""
    limits = [at - (seq - entry.seq) for seq, at in corrections if seq > entry.seq]
    if not limits or entry.at <= (at := min(limits)):
        return entry, event
    if isinstance(event, Proposed) and event.memory and event.memory.said_at > at:
        event = structs.replace(event, memory=structs.replace(event.memory, said_at=at))
    return entry._replace(at=at), event
