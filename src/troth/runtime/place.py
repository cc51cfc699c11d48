"""Which project a directory belongs to. Never by its name."""

import os
import re
from typing import NamedTuple

from troth.model.workarea import without_credentials

_REMOTE = re.compile(r'^[ \t]*\[remote "([^"\n]*)"\][^\[]*?^[ \t]*url\s*=[ \t]*(\S+)', re.MULTILINE)
_URL = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+(?=/))?[:/]/?(.+)", re.IGNORECASE)


class Place(NamedTuple):
    name: str
    aliases: tuple[str, ...]  # its identities, the most lasting first
    inside: tuple[str, ...] = ()  # it joins the project of any folder above that `init` made one
    is_project: bool = False  # whether it gets a workarea of its own when it has none
    branch: str | None = None


def locate(directory: str, *, session: bool = False, remote: str | None = None) -> Place:
    """`session` says that an agent runs there, which makes any folder but home a project.

    The directory may be gone, or another machine's: then `remote` is what the transcript says.
    """
    name, aliases, inside, is_project, branch = _locate(directory, session, remote)
    aliases, inside = tuple(map(storable, aliases)), tuple(map(storable, inside))
    return Place(storable(name), aliases, inside, is_project, branch)


def storable(path: str | os.PathLike[str]) -> str:
    """A path as text. Bytes that are not UTF-8 become escapes, so two paths stay two."""
    return os.fspath(path).encode(errors="backslashreplace").decode()


def _locate(directory: str, session: bool, remote: str | None) -> Place:
    local = os.path.isabs(directory) and "\0" not in directory
    path = os.path.realpath(directory) if local else directory
    home = os.path.realpath(os.path.expanduser("~"))
    folders = []
    while local and path not in (home, os.path.dirname(path)):
        if place := _repository(path):
            return place
        folders.append(path)
        path = os.path.dirname(path)
    if not local:
        folders = [directory]
    elif not folders:
        return Place("", ())
    inside = [f"tree:{folder}" for folder in folders]
    aliases = [*([_remote_alias(remote, path)] if remote else []), f"folder:{folders[0]}"]
    name = re.split(r"[/\\]", folders[0].rstrip("/\\"))[-1]
    return Place(name, tuple(aliases), tuple(inside), is_project=session)


def _repository(top: str) -> Place | None:
    """Read from git's own files, since a hook has no time to start git or import a library."""
    git = os.path.join(top, ".git")
    if pointer := _read(git).removeprefix("gitdir:").strip():
        git = os.path.join(top, pointer)
    head = _read(os.path.join(git, "HEAD"))
    if not head:
        return None
    common = os.path.realpath(os.path.join(git, _read(os.path.join(git, "commondir"))))
    remotes = dict(_REMOTE.findall(_read(os.path.join(common, "config"))))
    url = remotes.get("origin") or next(iter(remotes.values()), None)
    aliases = [*([_remote_alias(url, top)] if url else []), f"git:{common}", f"folder:{top}"]
    name = os.path.basename(common.removesuffix(".git").rstrip(os.sep))
    branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else None
    return Place(name, tuple(aliases), is_project=True, branch=branch)


def _remote_alias(url: str, base: str) -> str:
    """One spelling for a remote's SSH and HTTPS addresses, without any credentials."""
    url = url.strip('"').removeprefix("file://")[:2000]
    on_disk = url.startswith(("/", "."))
    url = url if on_disk else without_credentials(url)
    found = None if on_disk else _URL.fullmatch(url)
    if not found:
        return f"clone:{os.path.realpath(os.path.join(base, url))}"
    return f"remote:{found[1]}/{found[2].rstrip('/').removesuffix('.git')}".lower()


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read().strip()
    except (OSError, ValueError):
        return ""
