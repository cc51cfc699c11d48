"""Printing. Everything passes through here, so no control character reaches a terminal raw."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import click
import msgspec

from troth.model.memory import Evidence, Memory, Page
from troth.render.text import one_line, printable

_UNESCAPED = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Branch(NamedTuple):
    text: str
    children: Sequence["Branch"] = ()
    colour: str | None = None


def print_json(value: object) -> None:
    try:
        text = msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # a path that is not UTF-8
        import json

        text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
    click.echo(_UNESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def say(
    text: str = "",
    colour: str | None = None,
    *,
    first: str = "",
    indent: str | None = None,
    err: bool = False,
) -> None:
    """Print text, wrapped on a terminal. `colour` is one of click's, or `dim` or `bold`.

    `first` leads the first line, and `indent` (as wide, unless given) the others.
    """
    indent = " " * len(first) if indent is None else indent
    lines = printable(text).split("\n")
    if (sys.stderr if err else sys.stdout).isatty():
        room = max(min(shutil.get_terminal_size().columns, 110) - len(indent), 20)
        lines = [
            part
            for line in lines
            for part in textwrap.wrap(line, room, break_on_hyphens=False, break_long_words=False)
            or [""]
        ]
    weight = colour in ("dim", "bold")
    for number, line in enumerate(lines):
        styled = click.style(
            line,
            None if weight else colour,
            bold=colour == "bold" or None,
            dim=colour == "dim" or None,
        )
        click.echo(printable(indent if number else first) + styled, err=err)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Aligned columns. The last one wraps; nothing is cut."""
    cells = [[one_line("" if cell is None else str(cell)) for cell in row] for row in rows]
    lines = [list(headers), *cells] if headers else cells
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for number, (*leading, last) in enumerate(lines):
        first = indent + "".join(
            cell.ljust(width + 2) for cell, width in zip(leading, widths, strict=False)
        )
        if headers and not number:
            click.secho((first + last).rstrip(), dim=True)
        else:
            say(last, first=first)


def tree(branch: Branch, first: str = "", indent: str = "") -> None:
    say(branch.text, branch.colour, first=first, indent=indent)
    for number, child in enumerate(branch.children, 1):
        last = number == len(branch.children)
        tree(child, indent + ("└─ " if last else "├─ "), indent + ("   " if last else "│  "))


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def day(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d}"


def short(workarea: str) -> str:
    return workarea.removeprefix("universe.")


def facts(memory: Memory) -> str:
    """One line on a memory's id, kind, place and standing."""
    held = " ".join(
        f"{word} {day(moment)}"
        for word, moment in (("from", memory.valid_from), ("until", memory.valid_until))
        if moment
    )
    state = memory.state if memory.state not in ("held", "approved") else ""
    kind = f"{memory.layer} {memory.kind}" if memory.layer == "L1" else memory.kind
    parts = (memory.id, memory.claim or kind, short(memory.workarea), held, state, *memory.labels)
    return " · ".join(filter(None, parts))


def show_memory(memory: Memory, first: str = "") -> None:
    say(memory.text, "yellow" if "disputed" in memory.labels else None, first=first)
    say(facts(memory), "dim", first=" " * (len(first) + 2))


def source(evidence: Evidence) -> str:
    """Who said a quote, when, and where."""
    said = f"{evidence.source} ({evidence.given_by}), {day(evidence.said_at)}"
    if evidence.session is None:
        return said
    host = f"{evidence.host} " if evidence.host else ""
    return f"{said}, {host}session {evidence.session}, turn {evidence.index}"


def show_evidence(evidence: Iterable[Evidence]) -> None:
    for item in evidence:
        said = f"“{item.quote}”" if item.quote else f"rests on {item.premise}"
        say(said, "cyan", first="  │ ", indent="  │ ")
        say(source(item), "dim", first="  │ ", indent="  │ ")


def show_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(warning, "yellow", err=True)


def show_rest(page: Page[Any], offset: int = 0) -> None:
    if (left := page.total - offset - len(page)) > 0:
        say(f"{left:,} more: pass --offset {offset + len(page)}.", "dim")
