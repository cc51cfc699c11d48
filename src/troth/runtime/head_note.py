"""The small files through which a hook learns of the store without reading it.

`hosts/sheets.py` reads them before every tool call, so this imports next to nothing.
"""

import os
from json import dumps, loads

HEAD = "head"  # in the home: the hash of the last entry that was committed, or is about to be
SHEETS = "sheets"  # in the home: a folder of copies of triggers and openings


def note_head(home: str, hash: str) -> None:
    """Call it before the commit and under the write lock, so that no sheet outlives a change."""
    path = os.path.join(home, HEAD)
    try:
        file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            os.write(file, hash.encode())  # in place, since all hashes are of one length
        finally:
            os.close(file)
    except OSError:
        from contextlib import suppress

        with suppress(OSError):  # with no note, no sheet is trusted
            os.unlink(path)
        drop_sheets(home)


def drop_sheets(home: str, older_than: float = float("inf")) -> None:
    """An erasure drops them all, since a trigger is part of its memory's words."""
    from contextlib import suppress

    with suppress(OSError), os.scandir(os.path.join(home, SHEETS)) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                if entry.stat().st_mtime < older_than:
                    try:
                        os.unlink(entry)
                    except PermissionError:  # on Windows, while a hook is reading it
                        os.truncate(entry, 0)


def noted_head(home: str) -> str | None:
    try:
        with open(os.path.join(home, HEAD), "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return None


def private(name: str, flags: int) -> int:
    """An opener for a file that only its owner reads."""
    return os.open(name, flags, 0o600)


def save_json(path: str, content: object) -> None:
    """Replace a file all at once."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}"
    try:
        with open(draft, "wb", opener=private) as file:
            file.write(dumps(content).encode())
        os.replace(draft, path)
    except OSError:
        os.unlink(draft)  # or a full disk would gain an empty file with every hook
        raise


def load_json(path: str) -> object:
    """None if the file is missing or damaged."""
    try:
        with open(path, "rb") as file:
            return loads(file.read())
    except (OSError, ValueError):
        return None
