"""The several ways in which Windows, macOS and their programs spell one path.

A path may be another machine's, so these go by its form, and not by the system that they run on.
"""

import posixpath

_ON_MACOS = ("/Users/", "/Volumes/", "/private/")
_UNDER_PRIVATE = ("/var/", "/tmp/", "/etc/")  # on macOS, links to folders of /private


def is_on_windows(path: str | None) -> bool:
    return path is not None and (path[1:3] in (":/", ":\\") or path.startswith("\\\\"))


def ignores_case(path: str | None) -> bool:
    """Whether it is on a disk that, as it comes, takes `.ENV` for `.env`."""
    return is_on_windows(path) or (path or "").startswith(_ON_MACOS)


def ordinary(path: str) -> str:
    r"""Editors send `/c:/shop`, as in a URL, and programs in Rust send `\\?\C:\shop`."""
    for prefix in ("/", "\\", "\\\\?\\"):
        rest = path.removeprefix(prefix)
        if rest[:1].isalpha() and rest[1:3] in (":/", ":\\"):
            return rest
    return path


def is_absolute(path: str) -> bool:
    return path.startswith("/") or is_on_windows(path)


def below(path: str, top: str) -> str | None:
    """What an absolute path has after a folder, with `/` between its parts. None if outside it."""
    folds, windows = ignores_case(top), is_on_windows(top)
    path, prefix = ordinary(path).replace("\\", "/"), top.replace("\\", "/").rstrip("/") + "/"
    if windows and path[:1] == path[2:3] == "/":  # /c/shop, in Git Bash
        path = f"{path[1]}:{path[2:]}"
    elif prefix.startswith("/private/") and path.startswith(_UNDER_PRIVATE):
        path = f"/private{path}"
    start = f"{path}/"[: len(prefix)]
    is_inside = start == prefix or (folds and start.lower() == prefix.lower())
    return path[len(prefix) :] if is_inside else None


def within(path: str, top: str | None, folder: str | None = "") -> str | None:
    """A path as seen from the project's top, or None if it is not known to be in the project."""
    if is_absolute(path) or path.startswith(("~", "$", "\\")):
        if not top or (inside := below(path, top)) is None:
            return None
        path, folder = inside, ""
    path = path.replace("\\", "/")
    if folder is None:
        return None
    path = posixpath.normpath(posixpath.join(folder, path))
    return None if path.partition("/")[0] == ".." else "" if path == "." else path
