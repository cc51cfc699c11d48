"""Printing. Everything passes through here, so no control character reaches a terminal raw."""

import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import click
import msgspec

from troth.model import NamedTuple
from troth.model.memory import Evidence, Memory, Page, Trigger
from troth.model.patterns import lazy
from troth.render.text import one_line, printable

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.tree import Tree

_UNESCAPED = lazy("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LACKING = lazy(r" !(\S+)")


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
    if not text.isprintable():
        text = _UNESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    click.echo(text)


def _columns() -> int:
    import shutil  # here, since it loads three compression libraries

    return min(shutil.get_terminal_size().columns, 110)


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
        import textwrap

        room = max(_columns() - len(indent), 20)
        lines = [
            part
            for line in lines
            for part in textwrap.wrap(line, room, break_on_hyphens=False, break_long_words=False)
            or [""]
        ]
    style: dict[str, Any] = {colour: True} if colour in ("dim", "bold") else {"fg": colour}
    for number, line in enumerate(lines):
        click.echo(printable(indent if number else first) + click.style(line, **style), err=err)


def _on_terminal(drawing: "RenderableType", indent: str = "") -> None:
    """Users' text arrives inside `Text` objects, which rich never reads as markup."""
    from rich.console import Console
    from rich.padding import Padding

    Console(width=_columns()).print(Padding(drawing, (0, 0, 0, len(indent)), expand=False))


def _width(text: str) -> int:
    """In a terminal's columns, of which a Chinese character takes two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Aligned columns. They wrap on a terminal, and in a pipe each row is one line."""
    cells = [[one_line("" if cell is None else str(cell)) for cell in row] for row in rows]
    if cells and sys.stdout.isatty():
        from rich.table import Column, Table
        from rich.text import Text

        columns = (Column(Text(name), overflow="fold") for name in headers or max(cells, key=len))
        drawn = Table(*columns, box=None, show_header=bool(headers), pad_edge=False)
        for row in cells:
            drawn.add_row(*map(Text, row))
        _on_terminal(drawn, indent)
        return
    lines = [headers, *cells] if headers else cells
    widths = [max(map(_width, column)) + 2 for column in zip_longest(*lines, fillvalue="")]
    for line in lines:
        padded = (cell + " " * (w - _width(cell)) for cell, w in zip(line, widths, strict=False))
        click.echo(indent + "".join(padded).rstrip())


def tree(branch: Branch, first: str = "", indent: str = "") -> None:
    """A tree. It wraps on a terminal, and in a pipe each branch is one line."""
    if sys.stdout.isatty():
        _on_terminal(_drawn(branch))
        return
    say(branch.text, first=first, indent=indent)
    for number, child in enumerate(branch.children, 1):
        last = number == len(branch.children)
        tree(child, indent + ("└─ " if last else "├─ "), indent + ("   " if last else "│  "))


def _drawn(branch: Branch) -> "Tree":
    from rich.text import Text
    from rich.tree import Tree

    drawn = Tree(Text(printable(branch.text), branch.colour or ""), guide_style="dim")
    drawn.children = [*map(_drawn, branch.children)]
    return drawn


def count(number: int, noun: str, plural: str | None = None) -> str:
    plural = plural or re.sub("(?<=[^aeiou])y$", "ie", noun) + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def joined(*parts: object, by: str = " · ") -> str:
    """The parts that are not empty, zero or false."""
    return by.join(str(part) for part in parts if part)


def day(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d}"


def short(workarea: str) -> str:
    return workarea.removeprefix("universe.")


def facts(memory: Memory) -> str:
    """One line on a memory's id, kind, workarea and state."""
    start, end = memory.valid_from, memory.valid_until
    valid = joined(start and f"from {day(start)}", end and f"until {day(end)}", by=" ")
    state = memory.state if memory.state not in ("held", "approved") else ""
    kind = f"{memory.layer} {memory.kind}" if memory.layer == "L1" else memory.kind
    where = short(memory.workarea)
    return joined(memory.id, memory.claim or kind, where, valid, state, *memory.labels)


def show_memory(memory: Memory, first: str = "") -> None:
    say(memory.text, "yellow" if "disputed" in memory.labels else None, first=first)
    say(facts(memory), "dim", first=" " * (len(first) + 2))
    if memory.trigger:
        say(trigger_words(memory.trigger), "dim", first=" " * (len(first) + 2))


def trigger_words(trigger: Trigger) -> str:
    """When a memory is given, and what it then does."""
    things = reach(trigger)
    does = {"deny": "Blocks", "ask": "Asks you before", None: "Given before"}[trigger.enforce]
    if trigger.sure and trigger.commands and not trigger.enforce:
        does, things = "Stops", f"{things} once a session"
    return joined(things and f"{does} {things}", bool(trigger.errors) and "given after its error")


def reach(trigger: Trigger) -> str:
    """Its commands and paths. A pattern's `!WORD` is spelled out."""
    things = []
    for command in trigger.commands:
        rest, lacks = _LACKING.sub("", command), "` or `".join(_LACKING.findall(command))
        things.append(f"`{rest}` (without `{lacks}`)" if lacks else f"`{command}`")
    return ", ".join([*things, *trigger.paths])


def source(evidence: Evidence) -> str:
    """Who said a quote, when, and where."""
    said = f"{evidence.source} ({evidence.given_by}), {day(evidence.said_at)}"
    if evidence.earlier_wording:
        said = f"for an earlier wording: {said}"
    if evidence.session is None:
        return said
    host = f"{evidence.host} " if evidence.host else ""
    return f"{said}, {host}session {evidence.session}, turn {evidence.index}"


def show_evidence(evidence: Iterable[Evidence]) -> None:
    for item in evidence:
        said = f"“{item.quote}”" if item.quote else f"rests on {item.premise}"
        say(said, "cyan", first="  │ ", indent="  │ ")
        say(source(item), "dim", first="  │ ", indent="  │ ")


def warn(*notices: str | None) -> None:
    for notice in filter(None, notices):
        say(notice, "yellow", err=True)


def show_rest(page: Page[Any], offset: int = 0) -> None:
    if (left := page.total - offset - len(page)) > 0:
        say(f"{left:,} more: pass --offset {offset + len(page)}.", "dim")
    elif page.total and not page:
        say(f"The list ends before that offset. It has {page.total:,}.", "dim")
