"""Changing hosts' files so that the change can be shown first, and undone to the byte."""

import hashlib
import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from troth.capture.places import folder_of
from troth.capture.programs import find_program
from troth.hosts.catalogue import File, Link
from troth.hosts.settings import Keys, Own
from troth.model.errors import Invalid, Unavailable
from troth.model.hosts import HOSTS
from troth.render.files import replacing


class Undo(Struct, omit_defaults=True):
    digest: str  # of the file as Troth left it
    made: bool
    kept: list[Keys]  # tables and lists that were there before, if only empty
    before: str | None = None  # kept only where taking the entries out does not give it back


class Change(Struct):
    file: File
    old: str | None
    new: str | None
    undo: Undo | None = None


class Ledger(Struct):
    """What `troth connect` has done for one home."""

    links: dict[str, Link] = {}
    files: dict[str, Undo] = {}
    folders: list[str] = []  # that it made


def new_link(home: str, host: str, folder: str | None = None, workarea: str | None = None) -> Link:
    python = Path(sys.executable).as_posix()
    script = find_program("troth", [sysconfig.get_path("scripts")])
    program = [Path(script).as_posix()] if script else [python, "-P", "-m", "troth"]
    options = [] if Path(home) == Path.home() / ".troth" else ["--home", home]
    options += ["--workarea", workarea] if workarea else []
    folder = folder or (str(folder_of(HOSTS[host])) if host in HOSTS else "")
    return Link(host, folder, program, python, options)


def read_ledger(home: str) -> Ledger:
    path = _ledger_path(home)
    try:
        return msgspec.json.decode(read(path) or "{}", type=Ledger)
    except msgspec.DecodeError as error:
        hint = "Remove it, then connect or disconnect each host by name."
        raise Invalid("host.damaged", f"{path} is damaged.", hint) from error


def plan(ledger: Ledger, adding: list[Link], removing: list[Link]) -> list[Change]:
    """Read everything and write nothing, so that one bad file leaves them all alone."""
    leaving = {link.host for link in (*adding, *removing)}
    staying = [*adding, *(link for host, link in ledger.links.items() if host not in leaving)]
    needed = {file.path for link in staying for file in link.files()}
    replaced = [ledger.links[link.host] for link in adding if link.host in ledger.links]
    steps = [(f, False) for link in (*replaced, *removing) for f in link.files()]
    steps = [step for step in steps if step[0].path not in needed]
    steps += [(file, True) for link in adding for file in link.files()]
    changes = {}
    for file, wanted in steps:
        with parsing(file.path):
            old, undo = read(file.path), ledger.files.get(str(file.path))
            change = _with(file, old, undo) if wanted else Change(file, old, _less(file, old, undo))
        if change.new != old:
            _check_writable(file.path)
            changes[file.path] = change
    return list(changes.values())


def apply(home: str, adding: list[Link], removing: list[Link]) -> list[Change]:
    """Plans afresh, since a host may have written its settings while the person was reading."""
    ledger = read_ledger(home)
    changes = plan(ledger, adding, removing)
    if not (changes or adding or ledger.links):
        return []
    ledger.links |= {link.host: link for link in adding}
    for change in changes:
        if change.undo:
            ledger.files[str(change.file.path)] = change.undo
            missing = [str(folder) for folder in change.file.path.parents if not folder.exists()]
            ledger.folders = sorted({*ledger.folders, *missing}, reverse=True)
    keep(home, _ledger_path(home), ledger)  # first, so that an interrupted run can be undone
    for change in changes:
        if change.new is None:
            change.file.path.resolve().unlink()
            if change.file.path.suffix == ".py":  # in a folder of Troth's own
                shutil.rmtree(change.file.path.with_name("__pycache__"), ignore_errors=True)
        else:
            _write(change.file.path, change.new)
    for link in removing:
        ledger.links.pop(link.host, None)
    in_use = {str(file.path) for link in ledger.links.values() for file in link.files()}
    ledger.files = {path: undo for path, undo in ledger.files.items() if path in in_use}
    for folder in ledger.folders:
        with suppress(OSError):  # it has something in it
            os.rmdir(folder)
    ledger.folders = list(filter(os.path.isdir, ledger.folders))
    keep(home, _ledger_path(home), ledger)
    return changes


def keep(home: str, path: Path, value: Ledger | Mapping[str, str]) -> None:
    """Write a file in the home that only its owner reads, and that no repository takes in."""
    for folder in (home, path.parent):
        os.makedirs(folder, 0o700, exist_ok=True)
    _write(path.with_name(".gitignore"), "*\n")
    _write(path, msgspec.json.encode(value).decode())


def read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except (FileNotFoundError, NotADirectoryError):
        return None


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        cause = "it is not UTF-8" if isinstance(error, UnicodeError) else error
        raise Invalid(
            "host.settings_invalid",
            f"{path} cannot be used: {cause}. Nothing was changed.",
            "Correct the file and run this again.",
        ) from error


def _with(file: File, old: str | None, undo: Undo | None) -> Change:
    if old is not None and file.holds(old):
        return Change(file, old, old)
    base = _less(file, old, undo) if undo else old
    new = file.add(base or "")
    undo = Undo(_digest(new), base is None, file.containers(base or ""))
    if _less(file, new, undo) != base:
        undo.before = base
    return Change(file, old, new, undo)


def _less(file: File, text: str | None, undo: Undo | None) -> str | None:
    if text is None:
        return None
    if undo and undo.before is not None and undo.digest == _digest(text):
        return undo.before
    left = file.remove(text, undo.kept if undo else ())
    made = isinstance(file, Own) or (undo and undo.made)
    return None if made and left.split() == file.empty.split() else left


def _ledger_path(home: str) -> Path:
    return Path(home, "hosts", "connections.json")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _check_writable(path: Path) -> None:
    real = path.resolve()
    folder = next(filter(Path.exists, real.parents))
    writable = all(os.access(each, os.W_OK) for each in (folder, real) if each.exists())
    if not (writable and folder.is_dir()):
        raise Unavailable(
            "host.settings_read_only",
            f"{real} cannot be written. Nothing was changed.",
            "Make it writable, or add what `troth connect other` prints yourself.",
        )


def _write(path: Path, text: str) -> None:
    """All at once, through any link, and with the mode that the file had. A new one is private."""
    real = path.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    with replacing(real, keep_mode=True) as file:
        file.write(text.encode())
