"""The block in AGENTS.md or CLAUDE.md, for agents that run without Troth. Hooks import this.

It has the fence of injected text, so neither an import nor a transcript teaches it back.
"""

import os
import re
from collections.abc import Iterable

from troth.capture.injected import FENCE
from troth.render.context import without_fences
from troth.render.text import one_line

FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")

_OPENING, _CLOSING = f'<{FENCE} from=".troth/memory">', f"</{FENCE}>"
_NOTICE = "<!-- `troth share` rewrites this block. Edit the files in .troth/memory instead. -->"
_SCOPE = " — applies to "
_LONGEST = 10_000_000  # characters of a file that a hook reads
_OWN_FILE = {"claude-code": "CLAUDE.md", "gemini": "GEMINI.md"}
_READ_AGENTS_MD = ("codex", "cursor", "omp", "pi", "opencode", "amp", "windsurf", "devin")


def line(text: str, paths: Iterable[str] = ()) -> str:
    scope = ", ".join(f"`{path}`" for path in paths)
    said = without_fences(one_line(f"{text}{_SCOPE}{scope}" if scope else text))
    # A host reads `@path` as an order to include that file, and a comment would hide what follows.
    return re.sub(r"(?<![\w`])@|<(?=!--)", r"\\\g<0>", said)


def _span(text: str) -> tuple[int, int] | None:
    """An opening tag that was never closed is passed over, or its block would take what follows."""
    start = text.find(_OPENING)
    end = text.find(_CLOSING, start) if start >= 0 else -1
    return (text.rfind(_OPENING, 0, end), end + len(_CLOSING)) if end >= 0 else None


def has_block(text: str) -> bool:
    return _span(text) is not None


def lines_in(text: str) -> list[str]:
    span = _span(text)
    inside = text[span[0] : span[1]].splitlines() if span else []
    return [each[2:].rstrip() for each in inside if each.startswith("- ")]


def with_block(text: str, lines: Iterable[str]) -> str:
    """The file's text, with its own line ends, and this block in place of any that it has."""
    end = "\r\n" if "\r\n" in text else "\n"
    block = end.join([_OPENING, _NOTICE, "", *(f"- {each}" for each in lines), "", _CLOSING])
    if span := _span(text):
        return text[: span[0]] + block + text[span[1] :]
    return f"{text.rstrip()}{end}{end}{block}{end}".lstrip("\r\n")


def read_by(host: str, top: str) -> list[str]:
    """The statements that a host gives its agent by itself, from a project's top folder."""
    name = _OWN_FILE.get(host) or ("AGENTS.md" if host in _READ_AGENTS_MD else None)
    text = _read(os.path.join(top, name)) if name else ""
    if "@" in text and re.search(r"(?m)(?:^|\s)@(?:\./)?AGENTS\.md\b", text):
        text = text if has_block(text) else _read(os.path.join(top, "AGENTS.md"))
    said = (each.partition(_SCOPE)[0] for each in lines_in(text))
    return [each.replace("\\@", "@").replace("\\<!--", "<!--") for each in said]


def _read(path: str) -> str:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read(_LONGEST)
