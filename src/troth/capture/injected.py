"""Recall never feeds capture: cut what Troth or a host put into a message."""

import re

FENCE = "troth-memory"


def strip_injected(text: str) -> str:
    """The text without any `<troth-memory ...>...</troth-memory>` block."""
    return strip_blocks(text, FENCE) if FENCE in text else text


def strip_blocks(text: str, tags: str) -> str:
    """Remove each element whose name matches the pattern `tags`.

    One that never closes was cut short if it starts a line, and is a mere mention otherwise.
    """
    opening = re.compile(rf"<({tags})(?=[\s>]|\Z)")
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
