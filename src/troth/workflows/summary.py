"""A memory folder's summary, for a program that builds its own prompt. It opens no store."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path

from troth.model.errors import Invalid
from troth.model.workarea import within
from troth.render.context import PREAMBLE, fence
from troth.render.folder import (
    DEFAULT_ROOT,
    ENTRY,
    EVERYWHERE,
    PLACES,
    PROJECT,
    PROJECT_ROOT,
    UNTIL,
    mark,
)
from troth.render.folder_files import Folder, read_manifest
from troth.runtime.home import StrPath
from troth.runtime.place import locate

# A memory's line, its end date, and any warning under them.
_ENDING = re.compile(rf"^{re.escape(ENTRY)}.*\n{re.escape(UNTIL)}(.*)\)\n(?:  .*\n)*", re.MULTILINE)

# Only here is a citation asked for: a program can hide the block, and the agents' hosts show it.
_CITING = (
    f"{PREAMBLE} Cite what you use: <mem-citation><entries>ID|note=[why]</entries></mem-citation>"
)


def read_memory_summary(root: StrPath = DEFAULT_ROOT, *, cwd: StrPath | None = None) -> str:
    """A folder's `memory_summary.md`, or an empty string if it shows no approved memory.

    Lines that Troth did not write, and memories past their end date, are left out.
    In a project that `~/.agent/memory` does not show, that path stands for the project's own
    default folder. The project is that of `cwd`, or of the current directory.
    """
    summary, here = _read(root), os.path.abspath(cwd or ".")
    if Path(root).expanduser() != Path(DEFAULT_ROOT).expanduser():
        return summary
    if _project(_index(summary), here) or _project("", here) is None:
        return summary
    folders = sorted(Path.home().glob(PROJECT_ROOT.format("*").removeprefix("~/")))
    own = {_index(text): text for text in map(_read, folders)}
    project = _project(" ".join(own), here)  # among them all, so that the innermost is chosen
    return next((text for index, text in own.items() if f" {project}=" in index), summary)


def _read(root: StrPath) -> str:
    path = Path(root).expanduser()
    if path.is_file():
        raise Invalid("folder.not_a_folder", f"{root} is a file.", "Name its folder.")
    if (manifest := read_manifest(path)) is None:
        return ""
    lines = Folder(path, manifest).approved_summary()
    summary = _ENDING.sub(_unless_past, "".join(f"{line}\n" for line in lines))
    return summary if f"\n{ENTRY}" in summary else ""


def _unless_past(entry: re.Match[str]) -> str:
    return entry[0] if datetime.fromisoformat(entry[1]) > datetime.now(UTC) else ""


def inject_memory_prompt(summary: str | None, *, cwd: StrPath | None = None) -> str:
    """A summary, fenced as data, with how to cite it. Nothing is cut for length.

    Projects other than that of `cwd`, or of the current directory, are left out. The user's home
    folder is no project, and there all are kept.
    """
    if not (summary and summary.strip()):
        return ""
    index = _index(summary)
    project = _project(index, os.path.abspath(cwd or ".")) if index else None
    kept, applies, left_out = [], True, 0
    for line in summary.splitlines():
        if line.startswith(PROJECT):
            applies = project is None or within(project, line.removeprefix(PROJECT).strip())
        elif line.startswith(EVERYWHERE):
            applies = True
        if applies and line != index:
            kept.append(line)
        elif not applies and line.startswith(ENTRY):
            left_out += 1
    if left_out:
        summary = "\n".join([*kept, f"({left_out} left out: they are other projects'.)"])
    return fence(summary, _CITING)


def _index(summary: str) -> str:
    return next((line for line in reversed(summary.splitlines()) if line.startswith(PLACES)), "")


def _project(index: str, cwd: str) -> str | None:
    """The directory's workarea: empty for a project that has none, and None outside any."""
    projects = {
        known: path
        for path, _, marks in (part.partition("=") for part in index.split())
        for known in marks.split(",")
    }
    place = locate(cwd, session=True)  # as a hook there would
    above = [f"folder:{folder.removeprefix('tree:')}" for folder in place.inside]
    for alias in (*place.aliases, *place.inside, *above):
        if mark(alias) in projects:
            return projects[mark(alias)]
    return "" if place.is_project else None
