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
    lines = [f"[{s.id}] {'(unreviewed) ' if s.unreviewed else ''}{one_line(s.text)}" for s in sides]
    lines = [f"{t} {_OUTDATED}" if s.outdated else t for s, t in zip(sides, lines, strict=True)]
    if len(lines) == 1 and sides[0].challenged:
        return f"- {lines[0]} {_CHALLENGED}"
    if len(lines) == 1:
        return f"- {lines[0]}"
    return "\n  - ".join(["- DISPUTED, ask the user before relying on either:", *lines])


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
        text = without_fences(entry(sides)) + "\n"
        size, length = tokens(text), _length(text)
        if size <= room and length <= chars:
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
