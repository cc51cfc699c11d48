"""Gather one session's turns into batches of bounded size."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from troth.capture.transcripts import formats
from troth.capture.transcripts.reader import Reader
from troth.capture.transcripts.records import TOO_DEEP, Record, Unreadable, digest, string
from troth.model.dates import in_zone, parse_local_time
from troth.model.episode import Turn
from troth.model.errors import Invalid

BATCH_TURNS = 2000
BATCH_CHARACTERS = 4 << 20
_STRAY_RECORDS = 1000  # this many with no known format is some other kind of file


class SessionInfo(Struct, frozen=True):
    name: str
    host: str
    cwd: str | None = None
    branch: str | None = None
    remote: str | None = None
    parents: tuple[str, ...] = ()
    started_by: str | None = None


class Problem(Struct, frozen=True):
    """A line that was skipped or read in part. It holds none of the line's text."""

    path: str
    line: int
    message: str


class Batch(Struct):
    session: SessionInfo
    turns: list[Turn]
    problems: list[Problem]
    resume: str | None = None
    """Where to go on once this batch is stored. None leaves the last bookmark in force."""
    resumed: bool = False
    """Whether this read began at a bookmark, and not at the session's first turn."""


class Collector:
    def __init__(self, path: Path, reader: Reader | None = None, *, resumed: bool = False) -> None:
        self.path = path
        self.reader = reader
        self.problems: list[Problem] = []
        self._resumed = resumed
        self._turns: list[Turn] = []
        self._characters = 0
        self._strays = 0
        self._had_session = False

    def feed(self, record: object, line: int) -> Iterator[Batch]:
        """Take one record, or the reason it is unreadable. Only a huge one yields batches."""
        try:
            if isinstance(record, Unreadable):
                raise record
            if not isinstance(record, dict):
                raise Unreadable("is not a JSON object")
            if self.reader and self.reader.is_past_end(record):
                if self.has_session():
                    yield self.take()
                self._had_session |= self.reader.recognised
                self.reader, self._turns, self._characters = None, [], 0
            self.reader = self.reader or formats.reader_for(record, self.path)
            for entry in self.reader.entries(record) if self.reader else ():
                assert self.reader
                if self.is_full():
                    yield self.take()
                self._read(self.reader, entry, line)
        except Unreadable as error:
            self.report(line, f"This line {error}.")
        except RecursionError:
            self.report(line, f"This line {TOO_DEEP}.")
        self._strays += self.reader is None
        if self._strays > _STRAY_RECORDS:
            self.require_turns()

    def report(self, line: int, message: str) -> None:
        if len(self.problems) < BATCH_TURNS:  # reached only while no turn has been found
            self.problems.append(Problem(str(self.path), line, message))

    def has_session(self) -> bool:
        reader = self.reader
        return bool(reader and reader.name and reader.recognised and not reader.extraction)

    def is_full(self) -> bool:
        return (
            len(self._turns) + len(self.problems) >= BATCH_TURNS
            or self._characters >= BATCH_CHARACTERS
        ) and self.has_session()

    def take(self, resume: str | None = None) -> Batch:
        it = self.reader
        assert it and it.name
        session = SessionInfo(
            it.name, it.host, it.cwd, it.branch, it.remote, (*it.parents,), it.started_by
        )
        batch = Batch(session, self._turns, self.problems, resume, self._resumed)
        self._turns, self.problems, self._characters = [], [], 0
        return batch

    def whole(self, records: Iterable[tuple[int, object]], resume: str | None) -> Iterator[Batch]:
        """Take all of a session's records, each with its line."""
        for line, record in records:
            yield from self.feed(record, line)
        if self.has_session():
            yield self.take(resume)

    def require_turns(self) -> None:
        """Refuse a file with no turn, unless its turns were left out on purpose."""
        if self._had_session or (self.reader and self.reader.recognised):
            return
        cause = "".join(f" Line {p.line}: {p.message}" for p in self.problems[:1])
        raise Invalid(
            "transcript.no_turns",
            f"{self.path} has no turn in a format that Troth knows.{cause}",
            'Pass an agent\'s transcript, or UTF-8 JSON Lines of {"role": ..., "content": ...}.',
        )

    def _read(self, reader: Reader, entry: Record, line: int) -> None:
        reader.turns.clear()
        reader.read(entry)
        at = self._time(reader.time(entry), line) if reader.turns else None
        for turn in reader.turns:
            if text := string(turn.text):
                reader.name = reader.name or f"{reader.host}-{digest(text, str(at), reader.cwd)}"
                self._turns.append(Turn(turn.role, text, turn.speaker, at, turn.kind, turn.call))
                self._characters += len(text)

    def _time(self, value: object, line: int) -> datetime | None:
        if value is None or value == "":
            return None
        with suppress(ValueError):  # the usual spelling, which this reads quickest
            if isinstance(value, str) and value[10:11] == "T" and value.endswith("Z"):
                return in_zone(datetime.fromisoformat(value))
        with suppress(Invalid):
            if isinstance(value, str | int | float) and not isinstance(value, bool):
                return parse_local_time(value)
        self.report(
            line,
            "This line's time is ambiguous or unreadable, so its turn is kept without one."
            " Write it like 2026-03-04T09:30:00Z.",
        )
        return None
