import itertools

import pytest

from troth.search.index import Index
from troth.store import schema
from troth.store.sqlite import SqliteBackend
from troth.store.texts import add_plain

FOREVER = 1 << 62


class Shelves:
    """A real store whose tables are written directly, as the write path leaves them."""

    def __init__(self, path, model=None):
        self.backend = SqliteBackend(str(path))
        self.index = Index(self.backend, model)
        with self.backend.writing() as db:
            if not schema.exists(db, "memories"):
                schema.create(db, f"{schema.JOURNAL};{schema.DERIVED}")
                self.index.reset(db)

    def remember(self, *texts, shelf=1, **columns):
        defaults = {"kind": "fact", "layer": "L2", "holds_from": 0, "holds_until": FOREVER}
        with self.backend.writing() as db:
            seq = self._next_seq(db)
            nos = [
                self._insert(
                    db, "memories", text=text, shelf=shelf, changed=seq, **defaults | columns
                )
                for text in texts
            ]
            self.index.follow(db)
        return nos

    def session(self, *turns, shelf=1, host=None, at=0):
        """A turn is a user's text, or (role, text), or (role, text, speaker)."""
        with self.backend.writing() as db:
            seq, session = self._next_seq(db), self._insert(db, "sessions", host=host)
            nos = []
            for position, turn in enumerate(turns):
                role, text, speaker, *_ = (
                    ("user", turn, None) if type(turn) is str else (*turn, None)
                )
                digest = f"{session}.{position}"
                add_plain(db, [(digest, "", text)])
                place = {"shelf": shelf, "session": session, "position": position, "at": at}
                said = {"role": role, "speaker": speaker, "text": digest}
                nos.append(self._insert(db, "episodes", changed=seq, **place, **said))
            self.index.follow(db)
        return nos

    def change(self, table, no, **columns):
        with self.backend.writing() as db:
            columns["changed"] = self._next_seq(db)
            assignments = ", ".join(f"{name} = ?" for name in columns)
            db.run(f"UPDATE {table} SET {assignments} WHERE no = ?", *columns.values(), no)
            self.index.follow(db)

    def memories(self, query, shelves=(1,), valid_at=1, **options):
        return self.index.memories(query, shelves=frozenset(shelves), valid_at=valid_at, **options)

    def episodes(self, query, shelves=(1,), **options):
        return self.index.episodes(query, shelves=frozenset(shelves), **options)

    def status(self):
        with self.backend.reading() as db:
            return self.index.status(db)

    def _next_seq(self, db):
        last = [db.value(f"SELECT max(changed) FROM {name}") for name in ("memories", "episodes")]
        return 1 + max(seq or 0 for seq in last)

    def _insert(self, db, table, **given):
        no = db.value(f"SELECT coalesce(max(no), 0) + 1 FROM {table}")
        required = db.column('SELECT name FROM pragma_table_info(?) WHERE "notnull"', table)
        row = dict.fromkeys(required, no) | given | {"no": no}
        db.run(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
            *row.values(),
        )
        return no


@pytest.fixture
def open_shelves(tmp_path):
    """Opens a store; opening one name twice is what two processes do."""
    opened, names = [], itertools.count()

    def open_one(name=None, model=None):
        opened.append(Shelves(tmp_path / f"{name or next(names)}.db", model))
        return opened[-1]

    yield open_one
    for each in opened:
        each.backend.close()


@pytest.fixture
def store(open_shelves):
    return open_shelves("store")
