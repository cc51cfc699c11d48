"""Secrets whose name stands apart from them: on another line, or at the head of a column."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate

from troth.capture.redact.assignments import is_placeholder
from troth.capture.redact.screen import Finder, Rule, Span, Text, compiled, matches, text_of

# The end of a secret's name. A plain `token` may be a parser's, and a plain `key` a table's.
NAME = (
    r"(?:pass(?:word|wd|phrase)|_pass|_pwd|secret|[_-]token"
    r"|(?:api|access|secret|private|signing|encryption|master)[ _-]?key|(?:access|auth|api) ?token)"
)
_VALUE = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'|>{\[]\S{0,199}+))"""
# What `cat -n`, agents' tools, `grep -n`, compilers and diffs print before each line of a file.
_MARGIN = (
    r"\n(?: {0,8}+(?:[lL]?\d{1,7}+(?:\t|\xe2\x86\x92|: |[:-](?!\d)| ?(?:\||\xe2\x94\x82) ?)"
    r"|[\w./-]{1,200}?[:-]\d{1,7}[:-])|[+>](?!\+\+))"
)
# Only these are known by their layout.
LAID_OUT = ("pass", "pwd", "secret", "token", "key", "auth ", "\\\n", "\\\r")
_NAMING = ("pass", "secret", "token", "key")
_NAME_ENDS = ("word", "wd", "phrase", "secret", "key", "token")
_APART = (
    (["value"],  # an entry of `env`, in YAML or JSON
     rf"""name"?: ["']?[\w.-]{{0,60}}?{NAME}["']?,?\s{{1,60}}+"?value"?: {_VALUE}"""),
    (["- value: "],
     rf"""- value: {_VALUE}\s{{1,60}}+name: ["']?[\w.-]{{0,60}}?{NAME}["']?(?![\w.-])"""),
    (['variable "'],  # Terraform
     rf'variable "[\w-]{{0,60}}?{NAME}" \{{[^{{}}]{{0,600}}?\bdefault'
     r' {0,20}= "([^"\n]{1,200})"'),
    ([": |", ": >"], rf"{NAME}: [|>][+-]?\r?\n {{1,40}}+([^\s:]{{6,200}}+)(?=\r?\n|$)"),
    (["</key>"], rf"{NAME}</key>\s{{0,60}}+<string>([^<\n]{{1,200}})<"),
    (["</name>"], rf"{NAME}</name>\s{{0,60}}+<value>([^<\n]{{1,200}})<"),
)  # fmt: skip
_NAMED_CELL = rf"""[\s"*`]{{0,40}}+(?:[\w .-]{{0,40}}?{NAME}|token)[\s"*`:]{{0,40}}+$"""
_JUMBLE = r"(?=\S{0,200}[A-Za-z])(?=\S{0,200}?(?:\d|[!@#$%^&*+]\w))(?!\w{1,20}\(\d)\S{6,200}$"
_LONGEST_HEADING = 2000


def _if_named(find: Finder, text: Text) -> Iterable[Span]:
    return () if text.clues.isdisjoint(_NAMING) else find(text)


def behind_margins(text: Text, find: Callable[[Text], list[Span]]) -> Iterator[Span]:
    """What `find` finds once line numbers are taken away, since they hide a file's layout."""
    if text.data.find(b"\n") < 0:
        return
    lines = b"\n" + text.data
    bare, count = compiled(_MARGIN).subn(b"\n", lines)
    if count < 2 or not (spans := find(text_of(bare[1:], text.clues))):
        return
    margins = [(found.start(), found.end() - 1) for found in compiled(_MARGIN).finditer(lines)]
    starts = [0, *(end for _, end in margins)]
    places = [0, *accumulate(end - start for start, (end, _) in zip(starts, margins, strict=False))]

    def original(place: int) -> int:
        piece = bisect_right(places, place) - 1
        return starts[piece] + place - places[piece]

    for start, end, kind in spans:
        yield original(start), original(end - 1) + 1, kind


def _in_tables(text: Text) -> Iterator[Span]:
    """The cells under a secret's name, and in a table of two columns the one beside it."""
    data, lower, position = text.data, text.lower, 0
    if data.find(b"\n") < 0 and data.find(b"|") < 0:
        return
    ending = r"""["*`: ]{0,40}+(?:[,;|\t\r\n]|$)"""
    patterns = [compiled(word + ending) for word in text.clues.intersection(_NAME_ENDS)]
    for named in sorted(found.start() for each in patterns for found in each.finditer(lower)):
        if named < position:
            continue
        start = lower.rfind(b"\n", position, named) + 1 or position
        end = _line_end(lower, named)
        position = end + 1
        heading = lower[start:end]
        mark = next((m for m in (b"|", b"\t", b",", b";") if m in heading.strip()), None)
        if mark is None or len(heading) > _LONGEST_HEADING:
            continue
        cells = heading.split(mark)
        columns = [n for n, cell in enumerate(cells) if compiled(_NAMED_CELL).match(cell)]
        if mark == b"|" and columns and len([cell for cell in cells if cell.strip()]) == 2:
            yield from _cells(data, start, end, mark, [columns[0] + 1])
        if not columns or not all(map(compiled(r"""[\w\s"*`.:()-]{0,80}$""").match, cells)):
            continue
        while position < len(lower):
            end = _line_end(lower, position)
            if lower.count(mark, position, end) < len(cells) - 1:
                break
            if compiled(r"(?:[^\n|]{0,80}\|){1,2}?" + NAME).match(lower, position, end):
                break  # a row that names a secret is read as a heading
            yield from _cells(data, position, end, mark, columns)
            position = end + 1


def _cells(data: bytes, start: int, end: int, mark: bytes, columns: list[int]) -> Iterator[Span]:
    for column, cell in enumerate(data[start:end].split(mark, columns[-1] + 1)):
        value = cell.strip(b' \r"`')
        if column in columns and compiled(_JUMBLE).match(value) and not is_placeholder(value):
            first = start + cell.find(value)
            yield first, first + len(value), "secret"
        start += len(cell) + 1


def _line_end(text: bytes, position: int) -> int:
    end = text.find(b"\n", position)
    return len(text) if end < 0 else end


APART: list[Rule] = [
    *((clues, partial(_if_named, matches(pattern, "secret"))) for clues, pattern in _APART),
    (_NAME_ENDS, partial(_if_named, _in_tables)),
]
