"""What a home notes of the repositories that it shares with, so that a hook need not start git."""

import json
import os
from contextlib import suppress
from zlib import crc32

SHARES = "shares"  # in the home
_STAMP, _CHECKOUT = ".stamp", ".checkout"


def _path(home: str, key: str, kind: str) -> str:
    return os.path.join(home, SHARES, f"{crc32(ascii(key).encode()):x}{kind}")


def _save(path: str, content: object) -> None:
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    draft = f"{path}.{os.getpid()}"
    with open(draft, "w", opener=lambda name, how: os.open(name, how, 0o600)) as file:
        json.dump(content, file)
    os.replace(draft, path)


def _listed(home: str, kind: str) -> list[str]:
    folder = os.path.join(home, SHARES)
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in names if name.endswith(kind)]


def stamp(git: str, names: list[str]) -> dict[str, str]:
    """The present state of some files in a git directory."""
    found = dict.fromkeys(names, "")
    for name in names:
        with suppress(OSError):
            status = os.stat(os.path.join(git, name))
            found[name] = f"{status.st_ino}:{status.st_mtime_ns}:{status.st_size}"
    return found


def has_shares(home: str) -> bool:
    return os.path.isdir(os.path.join(home, SHARES))


def may_have_news(home: str, git: str) -> bool:
    try:
        with open(_path(home, git, _STAMP), "rb") as file:
            noted = json.load(file)
        return bool(noted != stamp(git, [*noted]))
    except (OSError, ValueError, TypeError):
        return True


def note_followed(home: str, git: str, state: dict[str, str]) -> None:
    _save(_path(home, git, _STAMP), state)


def forget_followed(home: str) -> None:
    for path in _listed(home, _STAMP):
        with suppress(FileNotFoundError):
            os.unlink(path)


def note_checkout(home: str, top: str, workarea: str) -> None:
    """So that an erasure finds its files."""
    _save(_path(home, top, _CHECKOUT), [top, workarea])


def checkouts(home: str) -> list[tuple[str, str]]:
    """Each one's top folder and workarea."""
    found = []
    for path in _listed(home, _CHECKOUT):
        with suppress(ValueError), open(path, "rb") as file:
            top, workarea = json.load(file)
            found.append((top, workarea))
    return found
