"""Stream the messages of a JSON array, or of an object's `messages`, without loading it whole."""

import codecs
import json
import re
from collections.abc import Iterator
from io import BufferedIOBase
from typing import IO

from troth.capture.transcripts.records import (
    MAX_RECORD_BYTES,
    MAX_RECORD_VALUES,
    NOT_JSON,
    NOT_UTF8,
    TOO_DEEP,
    TOO_LARGE,
    Record,
    Unreadable,
)

_CHUNK = 1 << 18
_DECODER = json.JSONDecoder(strict=False)
_TOKEN = re.compile(r"[^\s,:]")


def records(file: BufferedIOBase | IO[bytes]) -> Iterator[tuple[int, object]]:
    """Each record with its line: an object's other fields, then its messages."""
    scanner = _Scanner(file)
    try:
        while first := scanner.peek():
            yield from scanner.fields() if first == "{" else scanner.items()
    except Unreadable as error:
        yield scanner.line, Unreadable(f"{error}, so the rest of the file was not read")


class _Scanner:
    def __init__(self, file: BufferedIOBase | IO[bytes]) -> None:
        self.line = 1
        self._file = file
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")()
        self._text = ""
        self._at = 0

    def peek(self) -> str:
        """The next character that is not a separator, or "" at the end."""
        while not (found := _TOKEN.search(self._text, self._at)):
            self._advance(len(self._text))
            if not self._fill():
                return ""
        self._advance(found.start())
        return found[0]

    def items(self) -> Iterator[tuple[int, object]]:
        if not self._skip("["):
            raise Unreadable(NOT_JSON)
        while not self._skip("]"):
            yield self.line, self._value()

    def fields(self) -> Iterator[tuple[int, object]]:
        self._skip("{")
        line = self.line
        fields: Record = {}
        while not self._skip("}"):
            key = str(self._value())
            if key == "messages" and self.peek() == "[":
                yield line, {**fields, "messages": []}
                yield from self.items()
                fields = {}
            elif len(fields) < 1000:  # no transcript has more, and a data file may have millions
                self.peek()
                fields[key] = self._value()
            else:
                raise Unreadable(TOO_LARGE)
        if fields:
            yield line, fields

    def _skip(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def _value(self) -> object:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except ValueError:
                if not self._fill():
                    raise Unreadable(NOT_JSON) from None
            except RecursionError:
                raise Unreadable(TOO_DEEP) from None
            else:
                # A number at the end of what has been read may have more digits.
                if end + 2 < len(self._text) or not self._fill():
                    self._advance(end)
                    return value

    def _advance(self, end: int) -> None:
        self.line += self._text.count("\n", self._at, end)
        self._at = end

    def _fill(self) -> bool:
        held = len(self._text) - self._at
        if not (data := self._file.read(max(_CHUNK, min(held, MAX_RECORD_BYTES - held)))):
            return False
        if held >= MAX_RECORD_BYTES:
            raise Unreadable(TOO_LARGE)
        try:
            self._text, self._at = self._text[self._at :] + self._decoder.decode(data), 0
        except UnicodeDecodeError as error:
            self.line += self._text.count("\n", self._at) + data.count(b"\n", 0, error.start)
            raise Unreadable(NOT_UTF8) from None
        if held > _CHUNK and sum(map(self._text.count, ",[{")) > MAX_RECORD_VALUES:
            raise Unreadable(TOO_LARGE)
        return True
