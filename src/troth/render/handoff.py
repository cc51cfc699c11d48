"""A snapshot that lets another agent carry on."""

from collections.abc import Sequence
from typing import NamedTuple

from troth.render.context import Line, fit, without_fences
from troth.render.text import printable, tokens

_LEFT_OUT = "({} more left out.)"


class Section(NamedTuple):
    heading: str
    entries: Sequence[list[Line]]
    more: int = 0  # on offer beyond the entries


def snapshot(goal: str | None, workarea: str, sections: Sequence[Section], max_tokens: int) -> str:
    """The goal is the only part outside a fence. What a small section leaves, the others share."""
    head = f"# Handoff for {workarea}"
    if goal:
        head += f"\n\nGoal: {without_fences(printable(goal))}"
    room = max_tokens - tokens(head)
    waiting = sorted(
        (section for section in sections if section.entries),
        key=lambda section: sum(len(line.text) for sides in section.entries for line in sides),
    )
    texts = {}
    for left, (heading, entries, more) in zip(range(len(waiting), 0, -1), waiting, strict=True):
        total = len({line.id for sides in entries for line in sides}) + more
        share = room // left - 1
        text = fit(entries, total, share, 4 * share, heading, _LEFT_OUT).text
        texts[heading] = text or f"{heading} {_LEFT_OUT.format(total)}"
        room -= tokens(texts[heading]) + 1
    return "\n\n".join([head, *(texts[s.heading] for s in sections if s.heading in texts)])
