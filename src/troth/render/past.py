"""Pieces of past sessions, shortened for a list."""

from collections.abc import Sequence


def some(names: Sequence[str], shown: int = 4) -> str:
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest


def turn_text(text: str, length: int) -> str:
    """A long text without its middle, since an output often ends with what went wrong."""
    if len(text) <= length + 60:
        return text
    head, tail = text[: length * 2 // 3], text[-(length // 3) :]
    return f"{head}\n[{len(text) - len(head) - len(tail):,} characters left out]\n{tail}"


def excerpt(text: str, length: int = 300) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[:length].rstrip()}…"
