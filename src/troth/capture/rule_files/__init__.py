"""Agents' rule files: where they are, what they apply to, and the rules in them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from troth.capture.places import folders_called
from troth.capture.rule_files.markdown import Rule, parse, scope_of
from troth.model.errors import Invalid

__all__ = ["Rule", "parse", "scope_of"]

MAX_BYTES = 10_000_000
SUFFIXES = (".md", ".mdc", ".markdown", ".txt", ".cursorrules", ".windsurfrules", ".clinerules")
_RULE_FILE = re.compile(
    r"/(?:(?:claude|claude\.local|agents|agents\.override|gemini|memory|copilot-instructions)\.md"
    r"|\.(?:cursor|windsurf|cline)rules|[^/]*\.(?:mdc|instructions\.md)"
    r"|(?:\.(?:claude|cursor|windsurf)/rules|\.clinerules|\.kiro/steering"
    r"|\.claude/(?:projects/[^/]+/)?memory)/.*\.md)$",
    re.IGNORECASE,
)
OTHERS_FOLDERS = {".git", "node_modules", ".venv", "venv", "site-packages", "vendor", ".tox"}
_HOSTS_FOLDER = re.compile(
    r"/\.(?:claude|cursor|codex|gemini|github|windsurf|kiro|clinerules)/"
    r"(?:worktrees/[^/]+/(?P<checkout>)|projects/(?P<project>[^/]+)/memory/)?"
)
_LINK = re.compile(r"\]\((?:\./)?([^()/\\:]{1,200}\.md)\)")


def find(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - OTHERS_FOLDERS)
        paths = (Path(parent, name) for name in sorted(names))
        named = (path for path in paths if _RULE_FILE.search(path.as_posix()) and path.is_file())
        yield from dict.fromkeys(file for path in named for file in with_notes(path))


def with_notes(path: Path) -> list[Path]:
    """A file and, if it is a MEMORY.md, the notes beside it that it is the index of."""
    if path.name.lower() != "memory.md":
        return [path]
    with path.open(encoding="utf-8", errors="replace") as file:
        linked = (path.with_name(name) for name in _LINK.findall(file.read(MAX_BYTES)))
    return [*dict.fromkeys([path, *filter(os.path.isfile, linked)])]


def home_of(path: Path) -> tuple[Path | None, str]:
    """The folder whose work a file governs, and Claude Code's name for it if the file has one.

    There is no folder when a project that Claude Code kept notes on is not on this disk.
    """
    hosts = [m for m in _HOSTS_FOLDER.finditer(path.as_posix()) if m["checkout"] is None]
    if not hosts:
        return path.parent, ""
    if name := hosts[-1]["project"]:
        drive = path.drive and re.match(r"([A-Za-z])--", name)  # as in `d--code-shop`
        top = f"{drive[1]}:/" if drive else path.anchor
        dashed = partial(re.sub, "[^A-Za-z0-9]", "-")
        return next(folders_called(name, top, dashed, through_links=True), None), name
    return Path(f"{path.as_posix()[: hosts[-1].start()]}/"), ""


def text_of(path: Path, most_bytes: int = MAX_BYTES) -> str:
    """A file that is to be imported."""
    if path.stat().st_size > most_bytes:
        raise Invalid("import.too_large", f"{path} is over {most_bytes:,} bytes.", "Split it.")
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := path.read_text(encoding="utf-8-sig")):
            return text
    raise Invalid("import.not_utf8", f"{path} is not UTF-8 text.", "Save it as UTF-8.")
