"""Read a transcript file from its start or from a bookmark."""

import codecs
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase, BufferedReader, FileIO
from pathlib import Path

import msgspec

from troth.capture.transcripts import formats
from troth.capture.transcripts.batches import Batch, Collector
from troth.capture.transcripts.records import (
    MAX_RECORD_BYTES,
    NOT_JSON,
    TOO_LARGE,
    Unreadable,
    decode,
    digest,
)
from troth.model.errors import Invalid

_SQLITE = b"SQLite format 3\0"
_ZSTD = b"\x28\xb5\x2f\xfd"
_WIDE_TEXT = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"{\0", b"[\0", b"\0{", b"\0[")
_SAMPLE = 1024
_CHUNK = 1 << 20


class Bookmark(msgspec.Struct, omit_defaults=True):
    stamp: str = ""  # the file's size and time, once it has been read to its end
    offset: int = 0
    lines: int = 0
    sample: str = ""  # tells a grown file from a rewritten one
    format: str = ""
    reader: msgspec.Raw = msgspec.Raw(b"{}")
    sessions: list[str] = []

    def text(self) -> str:
        return msgspec.json.encode(self).decode()


def read(path: Path, resume: str | None = None) -> Iterator[Batch]:
    """Yield the file's turns in bounded batches; with `resume`, only those that follow it."""
    try:
        mark = msgspec.json.decode(resume or "{}", type=Bookmark)
    except msgspec.DecodeError:
        mark = Bookmark()
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Invalid(
                "transcript.not_a_file",
                f"{path} is not a regular file.",
                "Save the transcript to a file and pass that.",
            )
        stamp = _stamp(path, status)
        if stamp != mark.stamp:
            if status.st_size == mark.offset:  # changed, yet no longer: edited in place
                mark = Bookmark()
            yield from _read_changed(Path(path), mark, stamp)
    except FileNotFoundError:
        raise Invalid("transcript.missing", f"{path} does not exist.", "Check the path.") from None
    except OSError as error:
        raise Invalid(
            "transcript.unreadable",
            f"{path} cannot be read: {error.strerror}.",
            "Check the path and its permissions.",
        ) from None


def _stamp(path: Path, status: os.stat_result) -> str:
    files = [status]
    with suppress(OSError):  # SQLite's newest rows are in its log
        files.append(os.stat(f"{os.path.realpath(path)}-wal"))
    return digest([(file.st_ino, file.st_size, file.st_mtime_ns) for file in files if file.st_size])


def _read_changed(path: Path, mark: Bookmark, stamp: str) -> Iterator[Batch]:
    with BufferedReader(FileIO(path), 1 << 16) as file:
        head = file.read(16)
        if head.startswith(_WIDE_TEXT):
            raise Invalid(
                "transcript.encoding",
                f"{path} is UTF-16 text.",
                "Save it as UTF-8 and try again.",
            )
        if head.startswith(_ZSTD):
            yield from _read_compressed(path, stamp)
        elif head != _SQLITE:
            yield from _read_text(path, file, mark, stamp)
    # Closing a file drops the process's locks on it, so SQLite opens it only afterwards.
    if head == _SQLITE:
        from troth.capture.transcripts import databases

        yield from databases.read(
            path, mark.sessions, lambda done: Bookmark(stamp, sessions=done).text()
        )


def _read_text(path: Path, file: BufferedIOBase, mark: Bookmark, stamp: str) -> Iterator[Batch]:
    collector = _resumed(path, file, mark)
    if collector is None:
        collector, mark = Collector(path), Bookmark()
        if _is_document(file):
            from troth.capture.transcripts import documents

            yield from _read_whole(collector, documents.records(file), stamp)
            return

    def bookmark(stamp: str = "") -> str:
        assert collector.reader
        return Bookmark(
            stamp,
            mark.offset,
            mark.lines,
            _sample(file, mark.offset),
            formats.format_name(collector.reader),
            msgspec.Raw(msgspec.json.encode(collector.reader)),
        ).text()

    file.seek(mark.offset)
    empty = True
    for line, record in _lines(file, mark):
        empty = False
        yield from collector.feed(record, line)
        if collector.is_full():
            yield collector.take(bookmark())
    if collector.has_session():
        yield collector.take(bookmark(stamp))
    elif not (empty and mark.offset == file.tell()):
        collector.require_turns()


def _resumed(path: Path, file: BufferedIOBase, mark: Bookmark) -> Collector | None:
    if not mark.offset or mark.sample != _sample(file, mark.offset):
        return None
    try:
        reader = msgspec.json.decode(mark.reader, type=formats.reader_type(mark.format))
    except (msgspec.DecodeError, ImportError):  # another version's bookmark
        return None
    return Collector(path, reader, resumed=True)


def _sample(file: BufferedIOBase, offset: int) -> str:
    position, size = file.tell(), min(offset, _SAMPLE)
    pieces = []
    for start in (0, (offset - size) // 2, offset - size):
        file.seek(start)
        pieces.append(file.read(size))
    file.seek(position)
    return digest(pieces)


def _lines(file: BufferedIOBase, mark: Bookmark) -> Iterator[tuple[int, object]]:
    """Each line's number and record. `mark` moves past all but a line still being written."""
    while data := file.readline(MAX_RECORD_BYTES + 1):
        size, ended = len(data), data.endswith(b"\n")
        record: object = None
        if size > MAX_RECORD_BYTES:
            record = Unreadable(TOO_LARGE)
            while not ended and (data := file.readline(_CHUNK)):
                size, ended = size + len(data), data.endswith(b"\n")
        elif data.isspace() or (size < 8 and not data.removeprefix(codecs.BOM_UTF8).strip()):
            mark.offset, mark.lines = mark.offset + size, mark.lines + ended
            continue
        else:
            try:
                record = decode(data)
            except Unreadable as error:
                if not ended and str(error) == NOT_JSON and b"{" in data[:8]:
                    return
                record = Unreadable(str(error))
        number = mark.lines + 1
        mark.offset, mark.lines = mark.offset + size, mark.lines + ended
        yield number, record


def _is_document(file: BufferedIOBase) -> bool:
    """Whether this is one JSON value over many lines or many messages, and not JSON Lines."""
    file.seek(0)
    head = file.read(1 << 16).removeprefix(codecs.BOM_UTF8).lstrip()
    file.seek(0)
    first, _, rest = head.partition(b"\n")
    if first.startswith(b"["):
        return head[1:].lstrip().startswith((b"{", b"]"))
    if not first.startswith(b"{"):
        return False
    if b"}\r{" in first:  # lines that end in a bare carriage return
        return True
    if first.rstrip().endswith((b"{", b"[", b",")) and rest.lstrip().startswith(b'"'):
        return True
    whole_line = bool(rest) and first.rstrip().endswith(b"]}")
    return not whole_line and re.match(rb'\{[^\[{]*"messages"\s*:\s*\[', first) is not None


def _read_whole(
    collector: Collector, records: Iterator[tuple[int, object]], stamp: str
) -> Iterator[Batch]:
    for line, record in records:
        yield from collector.feed(record, line)
    if collector.has_session():
        yield collector.take(Bookmark(stamp).text())
    else:
        collector.require_turns()


def _read_compressed(path: Path, stamp: str) -> Iterator[Batch]:
    from troth.capture.transcripts.compression import zstd

    collector = Collector(path)
    try:
        with zstd.open(path) as file:
            yield from _read_whole(collector, _lines(file, Bookmark()), stamp)
    except (zstd.ZstdError, EOFError):
        if collector.has_session():
            yield collector.take()
        raise Invalid(
            "transcript.damaged",
            f"{path} is a damaged or unfinished zstd file.",
            "Try again when it is complete, or restore it from a backup.",
        ) from None
