"""Read the sessions in a host's SQLite file: read-only, and only its transcript tables."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from troth.capture.transcripts.batches import Batch, Collector
from troth.capture.transcripts.reader import Stored
from troth.capture.transcripts.readers import cursor, goose, openclaw, opencode
from troth.capture.transcripts.records import digest
from troth.model.errors import Invalid

_SESSIONS: dict[str, Callable[[apsw.Connection], Iterable[Stored]]] = {
    "transcript_events": openclaw.sessions,
    "cursorDiskKV": cursor.sessions,
    "part": opencode.sessions,
    "session_message": opencode.sessions,
    "messages": goose.sessions,
}


@contextmanager
def _opened(path: Path) -> Iterator[Iterable[Stored]]:
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as db:
            db.set_busy_timeout(2000)
            found = (find(db) for table, find in _SESSIONS.items() if db.table_exists(None, table))
            yield next(found, ())
    except (apsw.Error, UnicodeDecodeError) as error:
        raise Invalid(
            "transcript.database",
            f"The database {path} is locked, damaged or of an unknown layout"
            f" ({type(error).__name__}).",
            "Close the program that writes it and try again.",
        ) from None


def read(
    path: Path, known: list[str], bookmark: Callable[[list[str]], str], only: str = ""
) -> Iterator[Batch]:
    """Each session whose version is not in `known`, from its start; or `only` one's family."""
    versions, unchanged = [], set(known)
    last: Batch | None = None  # kept back, because only the final batch can carry the bookmark
    recognised = bool(known)
    with _opened(path) as sessions:
        for session in sessions:
            reader, version = session.reader, digest(session.reader.name, session.version)
            if version in unchanged:
                versions.append(version)
            elif not only or only in (reader.name, reader.started_by):
                versions.append(version)
                for batch in Collector(path, reader).whole(enumerate(session.records, 1), None):
                    if last:
                        yield last
                    last = batch
                recognised |= reader.recognised
    if last:
        last.resume = bookmark(versions)
        yield last
    elif not recognised:
        Collector(path).require_turns()
