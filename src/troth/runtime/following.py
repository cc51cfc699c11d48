"""What a home notes of the repositories that it shares with, so that a hook need not start git."""

import os
from contextlib import suppress
from zlib import crc32

from troth.runtime.head_note import load_json, save_json

SHARES = "shares"  # in the home
_STAMP, _CHECKOUT = ".stamp", ".checkout"


def _path(home: str, key: str, kind: str) -> str:
    return os.path.join(home, SHARES, f"{crc32(ascii(key).encode()):x}{kind}")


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
    noted = load_json(_path(home, git, _STAMP))
    return not isinstance(noted, dict) or noted != stamp(git, [*noted])


def note_followed(home: str, git: str, state: dict[str, str]) -> None:
    save_json(_path(home, git, _STAMP), state)


def forget_followed(home: str) -> None:
    for path in _listed(home, _STAMP):
        with suppress(FileNotFoundError):
            os.unlink(path)


def note_checkout(home: str, top: str, workarea: str) -> None:
    """So that an erasure finds its files."""
    save_json(_path(home, top, _CHECKOUT), [top, workarea])


def checkouts(home: str) -> list[tuple[str, str]]:
    """Each one's top folder and workarea."""
    noted = map(load_json, _listed(home, _CHECKOUT))
    return [(each[0], each[1]) for each in noted if isinstance(each, list)]
