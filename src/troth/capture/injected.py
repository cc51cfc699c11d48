"""Recall never feeds capture: cut what Troth or a host put into a message, and what is private."""

import re
from collections.abc import Iterable
from typing import AnyStr

from troth.model.patterns import lazy

FENCE = "troth-memory"
_PRIVATE = lazy(r"<(/?)(?i:private)>")


def strip_injected(text: str) -> str:
    """The text without any `<troth-memory ...>` or `<private>` element."""
    return without_private(strip_blocks(text, FENCE) if "<" in text and FENCE in text else text)


def without_private(text: str, *, to_end: bool = False) -> str:
    """A tag that never closes hides nothing unless `to_end`, as macOS's logs are full of them."""
    if "<" not in text or not _PRIVATE.search(text):
        return text
    opened: list[int] = []
    hidden: list[tuple[int, int]] = []
    for tag in _PRIVATE.finditer(text):
        if text[tag.start() - 1 : tag.start()] == text[tag.end() : tag.end() + 1] == "`":
            continue  # a mention of the tag
        if not tag[1]:
            opened.append(tag.start())
        elif opened:
            hidden.append((opened.pop(), tag.end()))
    if opened and to_end:
        hidden.append((opened[0], len(text)))
    return spliced(text, [(start, end, "") for start, end in hidden])


def spliced(text: AnyStr, changes: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """The text with each span replaced. Spans that overlap get the first one's replacement."""
    pieces: list[AnyStr] = []
    position = 0
    for start, end, replacement in sorted(changes, key=lambda change: change[0]):
        if start >= position:
            pieces += [text[position:start], replacement]
        position = max(position, end)
    return text[:0].join(pieces) + text[position:]


def strip_blocks(text: str, tags: str) -> str:
    """Remove each element whose name matches the pattern `tags`.

    One that never closes was cut short if it starts a line, and is a mere mention otherwise.
    """
    if not (opening := re.compile(rf"<({tags})(?=[\s>]|\Z)")).search(text):
        return text
    last_closed = {found[1]: found.start() for found in re.finditer(f"</({tags})>", text)}
    kept = []
    keep_from = position = 0
    while found := opening.search(text, position):
        closing = f"</{found[1]}>"
        before = text[position : found.start()].rstrip(" \t")
        if last_closed.get(found[1], -1) >= found.end():
            kept.append(text[keep_from : found.start()])
            keep_from = position = text.find(closing, found.end()) + len(closing)
        elif before.endswith("\n") or (not before and position == keep_from):
            return "".join(kept) + text[keep_from : found.start()]
        else:
            position = found.end()
    return "".join(kept) + text[keep_from:]
