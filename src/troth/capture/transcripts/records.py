"""JSON from a file that anything may have written: bounded decoding and tolerant access."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

if TYPE_CHECKING:
    from apsw import Cursor

Record = dict[str, Any]

MAX_RECORD_BYTES = 64 << 20
# A small value costs up to thirty times its bytes once decoded, so their number is bounded too.
MAX_RECORD_VALUES = 2_000_000

NOT_JSON = "is not valid JSON"
NOT_UTF8 = "is not UTF-8 text"
TOO_DEEP = "is nested too deeply"
TOO_LARGE = "is over the limit of 64 MiB or two million values for one record"


class Unreadable(Exception):
    """One record cannot be used. The message completes "This line ..." and never quotes it."""


def decode(data: bytes) -> object:
    if len(data) > MAX_RECORD_VALUES and (
        len(data) > MAX_RECORD_BYTES or sum(map(data.count, b",[{")) > MAX_RECORD_VALUES
    ):
        raise Unreadable(TOO_LARGE)
    try:
        try:
            return msgspec.json.decode(data)
        except msgspec.DecodeError:
            # JavaScript hosts write half a surrogate pair when they cut a string; msgspec refuses.
            return json.loads(data.decode("utf-8-sig"), strict=False)
    except UnicodeDecodeError as error:
        torn = error.reason == "unexpected end of data"
        raise Unreadable(NOT_JSON if torn else NOT_UTF8) from None
    except ValueError:
        raise Unreadable(NOT_JSON) from None
    except RecursionError:
        raise Unreadable(TOO_DEEP) from None


def embedded(value: object) -> object:
    """The JSON held in a string or a database cell; any other value as it is."""
    if isinstance(value, str):
        value = value.encode("utf-8", "replace")
    return decode(value) if isinstance(value, bytes) else value


def records_in(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def dig(value: object, *keys: str) -> Any:
    """The value under these keys, or None where the record has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def string(value: object) -> str | None:
    """The value if it is a string with something in it, made fit for a database."""
    if not isinstance(value, str):
        return None
    text = value if value.isascii() else value.encode("utf-8", "replace").decode()
    return text.replace("\0", "") or None


def digest(*values: object) -> str:
    return hashlib.blake2b(ascii(values).encode(), digest_size=8).hexdigest()


def cell(value: object) -> object:
    """As `embedded`, but one bad row gives its reason and so does not end a session."""
    try:
        return embedded(value)
    except Unreadable as error:
        return error


def by_column(rows: "Cursor") -> Iterator[Record]:
    """Each row by its columns' names, since a program's later versions add columns."""
    for row in rows:
        yield {column[0]: it for column, it in zip(rows.get_description(), row, strict=True)}


def number(value: object) -> float:
    return value if isinstance(value, int | float) else 0


def side_file(path: Path) -> object:
    """The JSON in a file that a host keeps beside its transcripts, or None if there is none."""
    try:
        return cell(path.read_bytes())
    except OSError:
        return None
