"""A memory folder on disk. Its manifest names Troth's files, and has no memory's text."""

import hashlib
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from troth.model.errors import Conflict, Invalid
from troth.render.files import replacing
from troth.render.folder import ENTRY, SUMMARY, Row
from troth.render.folder_edits import Edit, edits, line_mark, noted

STATE = ".troth-folder"
NOTES = "extensions/ad_hoc/notes"
DIFF = "phase2_workspace_diff.md"
PATIENCE = 600.0  # seconds to wait for a folder that another run is writing

_OURS = re.compile(
    r"(?:MEMORY|memory_summary|raw_memories|rollout_summaries/[\w-]+|skills/[\w-]+/SKILL)\.md"
)
_DIFF_TITLE = b"<!-- Troth's view of what changed. It is deleted when consolidation ends. -->\n"


class Stamp(Struct):
    """What Troth wrote. While a file is being replaced, it covers both versions."""

    digests: list[str] = []
    lines: list[str] = []
    ids: list[str] = []


class Manifest(Struct):
    owner: str = ""
    key: str | None = None  # whose view it shows
    workarea: str | None = None
    alone: bool = False  # the folder had nothing else when Troth first wrote there
    files: dict[str, Stamp] = {}
    notes: dict[str, Stamp] = {}
    # The summary's lines, with a mark in place of each memory's. While the file is being
    # replaced, the earlier version follows the new one.
    outlines: list[list[str]] = []


class Comparison(NamedTuple):
    ours: dict[str, bytes]  # Troth's files, as they should be
    stale: list[str]  # to write or remove
    left: list[str]  # someone else's, or edited


def read_manifest(root: Path) -> Manifest | None:
    path = root / STATE / "manifest.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=Manifest)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except msgspec.DecodeError as error:
        raise Invalid(
            "folder.damaged", f"{path} cannot be read.", "Move the folder away, and render it anew."
        ) from error


@contextmanager
def opened(root: Path, patience: float = PATIENCE) -> Iterator["Folder"]:
    """The folder, made if need be, for this process alone."""
    from filelock import FileLock, Timeout

    if not (nearest := next(p for p in (root, *root.parents) if p.exists())).is_dir():
        raise Invalid("folder.not_a_folder", f"{nearest} is a file.", "Name a folder.")
    alone = not root.exists() or {path.name for path in root.iterdir()} <= {STATE, "extensions"}
    _make(root / STATE)
    try:
        with FileLock(root / STATE / "lock", timeout=patience, mode=0o600):
            folder = Folder(root, read_manifest(root) or Manifest(alone=alone))
            for left in (root / STATE).glob("*.part"):  # by a run that was killed
                left.unlink()
            folder.show_diff(None)
            yield folder
    except Timeout as error:
        raise Conflict(
            "folder.busy", f"Another run is writing {root}.", "Try again when it ends."
        ) from error


class Folder:
    def __init__(self, root: Path, manifest: Manifest) -> None:
        self.root = root
        self.manifest = manifest
        manifest.files = {name: s for name, s in manifest.files.items() if _OURS.fullmatch(name)}

    def changed(self) -> Iterator[str]:
        """Troth's files that someone edited, and the notes that are new or changed."""
        for name, stamp in self.manifest.files.items():
            if (data := self._read(name)) is not None and _digest(data) not in stamp.digests:
                yield name
        for path in sorted((self.root / NOTES).rglob("*")):
            name = path.relative_to(self.root).as_posix()
            if path.suffix.lower() in (".md", ".markdown", ".txt") and path.name[0] != ".":
                data, seen = self._read(name), self.manifest.notes.get(line_mark(name), Stamp())
                if data is not None and _digest(data) not in seen.digests:
                    yield name

    @contextmanager
    def taking(self, name: str) -> Iterator[list[Edit]]:
        """A file's edits. Once the block has kept them, the file as it is counts as seen."""
        data = self._read(name) or b""
        stamps, key = self.manifest.files, name
        if name not in stamps:
            stamps, key = self.manifest.notes, line_mark(name)
        before, text = stamps.get(key, Stamp()), _text(name, data)
        known = set(before.lines)
        yield edits(name, text, known, before.ids) if key == name else noted(text, known)
        stamps[key] = Stamp([_digest(data)], [*map(line_mark, text.splitlines())])

    def approved_summary(self) -> list[str]:
        """The lines that Troth wrote in the summary, in the order that it wrote them.

        A line that was added or changed since is unreviewed, and is left out. Moving a line, or
        removing a heading or a warning, changes nothing.
        """
        if SUMMARY not in self.manifest.files or not (data := self._read(SUMMARY)):
            return []
        found = {ENTRY + line_mark(line): line for line in _text(SUMMARY, data).splitlines()}
        # A folder from an earlier release has no outline, and marks for all its lines.
        outlines = self.manifest.outlines or [
            [ENTRY + mark for mark in self.manifest.files[SUMMARY].lines]
        ]
        lines, present = [], True
        for line in max(outlines, key=lambda outline: len(found.keys() & outline)):
            if not line.startswith(" "):  # an indented line goes with the memory above it
                present = line in found or not line.startswith(ENTRY)
            if present:
                lines.append(found.get(line, line))
        return lines

    def compare(self, pages: dict[str, list[Row]]) -> Comparison:
        files = self.manifest.files
        ours, stale, left = dict[str, bytes](), list[str](), list[str]()
        for name in sorted({*pages, *files}):
            found = self._read(name)
            if self._is_theirs(name, found):
                left.append(name)
                continue
            if name in pages:
                ours[name] = "".join(f"{row.text}\n" for row in pages[name]).encode()
            if found != ours.get(name) or name not in pages:
                stale.append(name)
        return Comparison(ours, stale, left)

    def write(self, pages: dict[str, list[Row]]) -> Comparison:
        """Make the folder show `pages`, and say how it differed from them."""
        ours, stale, left = self.compare(pages)
        files, stamps = self.manifest.files, {}
        for name, data in ours.items():
            old, ids = files.get(name, Stamp()), [*dict.fromkeys(r.id for r in pages[name] if r.id)]
            if (old.digests, old.ids) != ([_digest(data)], ids):
                lines = [line_mark(row.text) for row in pages[name]]
                stamps[name] = new = Stamp([_digest(data)], lines, ids)
                both = sorted(set(old.ids) & set(ids))
                files[name] = Stamp(old.digests + new.digests, old.lines + lines, both)
        outline = [
            ENTRY + line_mark(row.text) if row.text.startswith(ENTRY) else row.text
            for row in pages[SUMMARY]
        ]
        if SUMMARY in stale:
            self.manifest.outlines = [outline, *self.manifest.outlines[-1:]]
        self.save()
        for name in [*stale]:
            if self._is_theirs(name, self._read(name)):  # saved since it was compared
                stale.remove(name)
                left.append(name)
                ours.pop(name, None)
                stamps.pop(name, None)
            elif name in ours:
                self._replace(name, ours[name])
            else:
                self._remove(name)
        files.update(stamps)
        self.manifest.outlines = [outline]
        self.save()
        for name in (NOTES, "rollout_summaries", "skills"):
            _make(self.root / name)
        return Comparison(ours, stale, left)

    def strip(self, names: Collection[str]) -> None:
        """Take every line that Troth wrote out of these files, and leave what others added."""
        for name in names:
            if (stamp := self.manifest.files.get(name)) and (data := self._read(name)) is not None:
                known = set(stamp.lines)
                kept = [
                    line
                    for line in data.splitlines(keepends=True)
                    if line_mark(line.decode("utf-8-sig", "replace")) not in known
                ]
                if kept:
                    self._replace(name, b"".join(kept))
                    self.manifest.files[name] = Stamp()
                else:
                    self._remove(name)
        self.save()

    def show_diff(self, diff: bytes | None) -> None:
        if os.path.lexists(self.root / DIFF):
            if not (self._read(DIFF) or b"").startswith(_DIFF_TITLE):
                return
            (self.root / DIFF).unlink()
        if diff:
            self._replace(DIFF, _DIFF_TITLE + diff)

    def save(self) -> None:
        wanted = {".gitignore": b"*\n", "manifest.json": msgspec.json.encode(self.manifest)}
        for name, data in wanted.items():
            if self._read(f"{STATE}/{name}") != data:
                self._replace(f"{STATE}/{name}", data)

    def _is_theirs(self, name: str, found: bytes | None) -> bool:
        if found is None:
            return os.path.lexists(self.root / name)
        return _digest(found) not in self.manifest.files.get(name, Stamp()).digests

    def _read(self, name: str) -> bytes | None:
        path = self.root / name
        return path.read_bytes() if path.is_file() and not path.is_symlink() else None

    def _replace(self, name: str, data: bytes) -> None:
        path = self.root / name
        _make(path.parent)
        durable = not name.startswith("rollout_summaries/")  # thousands, and never injected
        with replacing(path, self.root / STATE, durable=durable) as file:
            file.write(data)

    def _remove(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)
        del self.manifest.files[name]
        if name.startswith("skills/"):
            with suppress(OSError):  # it may have someone's scripts
                (self.root / name).parent.rmdir()


def _make(folder: Path) -> None:
    if not folder.is_dir():
        _make(folder.parent)
        folder.mkdir(0o700, exist_ok=True)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _text(name: str, data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    raise Invalid("folder.not_utf8", f"{name} is not UTF-8 text.", "Save it as UTF-8.")
