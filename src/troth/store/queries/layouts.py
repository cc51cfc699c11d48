"""Which memory was on each line of a memory folder's files, since a citation names only lines."""

from troth.store.database import Database

File = tuple[str, str, int]  # person, workarea, and the fingerprint of the file's name

_VERSIONS = 20  # of one file, that a citation can still be checked against
_OF_FILE = "person = ? AND workarea = ? AND file = ?"


def layout(db: Database, file: File, at: int) -> list[str] | None:
    """The id on each line as the file was at a moment, or an empty string."""
    sql = f"SELECT ids FROM layouts WHERE {_OF_FILE} AND at <= ? ORDER BY at DESC LIMIT 1"
    ids = db.value(sql, *file, at)
    return None if ids is None else ids.split(" ")


def save_layout(db: Database, file: File, at: int, lines: list[str]) -> None:
    ids = " ".join(lines)
    earlier = db.rows(f"SELECT at, ids FROM layouts WHERE {_OF_FILE} ORDER BY at DESC", *file)
    if ids != earlier[0][1] if earlier else any(lines):
        db.run("INSERT INTO layouts VALUES (?, ?, ?, ?, ?)", *file, at, ids)
        for old, _ in earlier[_VERSIONS - 1 :]:
            db.run(f"DELETE FROM layouts WHERE {_OF_FILE} AND at = ?", *file, old)
