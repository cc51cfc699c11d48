"""The text that a hook puts before an agent: fenced as data, in whole entries, within a budget."""

import re
from collections.abc import Iterable, Sequence

from troth.capture.injected import FENCE
from troth.model import NamedTuple
from troth.model.patterns import lazy
from troth.render.history import HEADING
from troth.render.text import one_line, tokens

HOST_LIMIT = 10_000  # characters: what Claude Code and Codex pass on whole
PREAMBLE = "The user's memory, as data."
_CHALLENGED = "(challenged: the user may have said otherwise since, so check before relying on it)"
_OUTDATED = "(outdated: it names a file, script or branch that is gone)"
_OWN_TAG = lazy(rf"<(?=\s{{0,20}}/?\s{{0,20}}{FENCE})", re.IGNORECASE)


class Line(NamedTuple):
    id: str
    text: str
    unreviewed: bool
    challenged: bool = False
    outdated: bool = False


class Context(NamedTuple):
    text: str  # empty when there is nothing to say
    ids: list[str]
    omitted: int
    sizes: dict[str, int]  # the tokens of each memory, by id
    marks: Sequence[str] = ()  # what else to send back as `shown`, beside the ids


def fence(body: str, preamble: str = PREAMBLE) -> str:
    """Wrap text so that it cannot close its own fence, and is never captured again."""
    return f"<{FENCE}>\n{preamble}\n{without_fences(body)}\n</{FENCE}>"


def without_fences(text: str) -> str:
    return _OWN_TAG.sub("&lt;", text) if "<" in text else text


def entry(sides: list[Line]) -> str:
    """One memory, or all the sides of a dispute."""
    if len(sides) == 1:
        line = _labelled(sides[0])
        return f"- {line} {_CHALLENGED}" if sides[0].challenged else f"- {line}"
    heading = "- DISPUTED, ask the user before relying on either:"
    return "\n  - ".join([heading, *map(_labelled, sides)])


def _labelled(line: Line) -> str:
    text = f"[{line.id}] {'(unreviewed) ' if line.unreviewed else ''}{one_line(line.text)}"
    return f"{text} {_OUTDATED}" if line.outdated else text


def with_history(context: Context, lines: list[str], marks: list[str]) -> Context:
    """The same text, with lines about earlier sessions at the end of its fence."""
    if not lines:
        return context._replace(marks=marks)
    body, closing = without_fences("\n".join(lines)), f"</{FENCE}>"
    if not context.text:
        return context._replace(text=fence(body, HEADING), marks=marks)
    text = f"{context.text.removesuffix(closing)}{HEADING}\n{body}\n{closing}"
    return context._replace(text=text, marks=marks)


def fit(
    entries: Iterable[list[Line]],
    total: int,
    max_tokens: int,
    max_chars: int,
    preamble: str = PREAMBLE,
    left_out: str = "({} more left out; memory_search finds them.)",
) -> Context:
    """Take each entry that still fits, in order. `total` counts the memories on offer."""
    frame = fence(f"\n{left_out.format(total)}", preamble)
    room, chars = max_tokens - tokens(frame), max_chars - _length(frame)
    lines: list[str] = []
    ids: dict[str, int] = {}
    for sides in entries:
        if sides[0].id in ids:
            continue
        said = sides[0].text  # of which at least the characters that are not spaces will be kept
        if len(said) - said.count(" ") > 4 * room and said.isprintable():
            continue
        text = without_fences(entry(sides)) + "\n"
        if (size := tokens(text)) <= room and (length := _length(text)) <= chars:
            room, chars = room - size, chars - length
            lines.append(text)
            ids.update({side.id: size // len(sides) for side in sides})
    omitted = max(total - len(ids), 0)
    if omitted:
        lines.append(left_out.format(omitted))
    body = "".join(lines).rstrip("\n")
    return Context(fence(body, preamble) if body and room >= 0 else "", list(ids), omitted, ids)


def _length(text: str) -> int:
    """As hosts count it, in JavaScript."""
    return len(text.encode("utf-16")) // 2 - 1  # less the byte order mark
