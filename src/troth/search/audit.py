"""Whether the index says what the tables do. Vectors need the model, so they are not redone."""

from troth.search import tables
from troth.search.tables import EPISODES, MEMORIES, Table
from troth.store import schema
from troth.store.audit import Broken, pages
from troth.store.database import Database, Row


def check_index(db: Database) -> None:
    for name in tables.NAMES:
        if not schema.exists(db, name):
            raise Broken("index", f"The search index has lost its table {name}.")
    changed = 0
    for table, source in ((MEMORIES, "memories"), (EPISODES, "episodes")):
        rows, latest = db.rows(f"SELECT COUNT(*), MAX(changed) FROM {source}")[0]
        changed = max(changed, latest or 0)
        for page in pages(db, table.name, ["no"]):
            fresh = {row[0]: row for row in tables.rows_for(db, table, [row[0] for row in page])}
            for row in page:
                if row[0] not in fresh or _checked(table, row) != _checked(table, fresh[row[0]]):
                    raise Broken("index", f"The search index is wrong on row {row[0]} of {source}.")
            rows -= len(page)
        if rows:
            raise Broken("index", f"The search index lacks {rows} of the {source}.")
    _check_holders(db)
    if db.column("SELECT followed FROM search_state") != [changed or -1]:
        raise Broken("index", "The search index has lost its place in the journal.")


def _check_holders(db: Database) -> None:
    """The two sides are in different orders, so they are compared by a sum of hashes."""
    difference = 0
    for page in pages(db, MEMORIES.name, ["no"]):
        difference += sum(map(hash, tables.holders((row[0], row[1], row[5]) for row in page)))
    for page in pages(db, tables.HOLDERS, ["term", "shelf", "no"]):
        difference -= sum(map(hash, page))
    if difference:
        raise Broken("index", "The search index is wrong about which memories have which words.")


def _checked(table: Table, row: Row) -> object:
    _, shelf, _, checksum, head, terms, counts, vectors = row
    if not isinstance(head, bytes) or len(head) != table.head.size:
        return None
    if table is EPISODES:
        head = dict(zip(table.fields, table.head.unpack(head), strict=True))
        del head["fresh"]  # counted against the turns before, which may since be erased
    return shelf, checksum, head, terms, counts, not checksum and vectors
