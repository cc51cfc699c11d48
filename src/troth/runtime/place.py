"""What the disk says about a directory's project. Never its name.

It reads git's own files, since a hook has no time to start git or import a library.
"""

import os
import re
import sys
from collections.abc import Iterator
from zlib import crc32

from troth.model import NamedTuple
from troth.model.patterns import lazy
from troth.model.project import Checkout, checkout_in
from troth.model.spelling import ordinary
from troth.model.workarea import without_credentials

_SECTION = lazy(r'\s*\[\s*([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\s*\](.*)')
_VALUE = lazy(r'(?:[^"\\#;]|\\.|"(?:[^"\\]|\\.)*")*')
_URL = lazy(
    r"[a-z+]+://(?P<host>\[[^\]]*\]|[^/:]+)(?::\d*(?=/))?[:/]+(?P<path>.+)"
    r"|(?:[^/:]*@)?(?P<scp_host>\[[^\]]*\]|[^/:]{2,}|[^/:](?!:[/\\])):/?(?P<scp_path>.+)",
    re.IGNORECASE,
)
# Tools that keep a repository's worktrees in a folder of their own, which says whose they were.
_WORKTREES = (
    r"(.+/conductor/workspaces/[^/]+)/|(.+)/\.claude/worktrees/|(.+[^/])\.worktrees/"
    r"|((?:\w:)?(?:/[^/]+){4,})/\.worktrees/"
)
_LONGEST_REMOTE = 400  # characters


class Place(NamedTuple):
    name: str
    aliases: tuple[str, ...]  # as `model.project` lists them
    inside: tuple[str, ...] = ()  # it joins the project of any folder above that `init` made one
    is_project: bool = False  # whether it gets a workarea of its own when it has none
    branch: str | None = None


def locate(
    directory: str,
    *,
    session: bool = False,
    remote: str | None = None,
    written: float | None = None,
) -> Place:
    """`session` says that an agent runs there, which makes any folder but home a project.

    A transcript's directory may be gone, or another machine's, or hold a repository that was made
    after the transcript was last `written`. Then `remote` is what the transcript says.
    """
    name, aliases, inside, is_project, branch = _locate(
        ordinary(directory), session, remote, written
    )
    aliases, inside = tuple(map(storable, aliases)), tuple(map(storable, inside))
    return Place(storable(name), aliases, inside, is_project, branch and storable(branch))


def storable(path: str | os.PathLike[str]) -> str:
    """A path as text. Bytes that are not UTF-8 become escapes, so two paths stay two."""
    return os.fspath(path).encode(errors="backslashreplace").decode()


def is_gone(top: str) -> bool:
    """Whether a folder has stopped being a repository's."""
    return not os.path.exists(os.path.join(top, ".git"))


def _locate(directory: str, session: bool, remote: str | None, written: float | None) -> Place:
    if not os.path.isabs(directory) or "\0" in directory:
        return _folder([directory], session, remote, lost=True)
    folders = list(_upwards(_real(directory)))
    for depth, top in enumerate(folders):
        if not (place := _repository(top)) or _is_submodule(top, folders[depth + 1 :]):
            continue
        checkout = checkout_in(place.aliases)
        if written and checkout and written * 1e6 < checkout.born:
            return _folder([top], session, remote, lost=True)
        return place
    if not folders:
        return Place("", ())
    lost = not os.path.isdir(folders[0])
    if lost and (kept := re.match(_WORKTREES, folders[0].replace(os.sep, "/"))):
        whose = os.path.normpath(kept[kept.lastindex or 0])
        if kept[1]:  # it holds worktrees alone, so it is lost once they are
            return _folder([whose], session, remote, lost=True)
        if (place := _locate(whose, session, remote, None)).aliases:
            return place._replace(branch=None)
    return _folder(folders, session, remote, lost=lost)


def _real(path: str) -> str:
    """Without links, and in the case that it has on the disk, however it was typed."""
    path = os.path.realpath(path)
    if sys.platform == "darwin":  # on Windows, `realpath` has seen to the case
        import fcntl
        from contextlib import suppress

        with suppress(OSError):
            folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
            try:
                known = fcntl.fcntl(folder, fcntl.F_GETPATH, bytes(1024))
            finally:
                os.close(folder)
            return os.fsdecode(known.partition(b"\0")[0])
    return path


def _upwards(path: str) -> Iterator[str]:
    home = _real(os.path.expanduser("~"))
    while path not in (home, os.path.dirname(path)):
        yield path
        path = os.path.dirname(path)


def _folder(folders: list[str], session: bool, remote: str | None, *, lost: bool) -> Place:
    aliases = [remote_alias(remote, folders[0])] if remote else []
    aliases.append(f"folder:{folders[0]}")
    if lost:
        aliases.append(f"lost:{folders[0]}")
    name = re.split(r"[/\\]", folders[0].rstrip("/\\"))[-1]
    return Place(name, tuple(aliases), tuple(f"tree:{f}" for f in folders), is_project=session)


def _repository(top: str) -> Place | None:
    git = os.path.join(top, ".git")
    if pointer := _read(git).removeprefix("gitdir:").strip():
        git = os.path.join(top, pointer)
    head = _read(os.path.join(git, "HEAD"))
    if not head:
        return None
    common = os.path.realpath(os.path.join(git, _read(os.path.join(git, "commondir"))))
    urls = _settings(os.path.join(common, "config"), "remote", "url")
    url = urls.get("origin") or next(iter(urls.values()), None)
    main = common.removesuffix(".git").rstrip(os.sep)
    remote = remote_alias(url, main) if url else ""
    checkout = Checkout(_born(common), str(os.stat(common).st_ino), remote)
    aliases = filter(None, (remote, checkout.alias, f"git:{common}", f"folder:{top}"))
    branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else None
    return Place(os.path.basename(main), tuple(aliases), is_project=True, branch=branch)


def _born(git: str) -> int:
    """The date of a file that git writes once. An inode alone is given out again."""
    for name in ("description", "objects/info"):
        if os.path.exists(path := os.path.join(git, name)):
            return os.stat(path).st_mtime_ns // 1000
    return 0


def _is_submodule(top: str, above: list[str]) -> bool:
    return any(
        os.path.normpath(os.path.join(folder, path)) == top and not is_gone(folder)
        for folder in above
        for path in _settings(os.path.join(folder, ".gitmodules"), "submodule", "path").values()
    )


def _settings(file: str, section: str, name: str) -> dict[str, str]:
    """From a file in git's syntax, the first value of `name` in each `[section "label"]`."""
    found: dict[str, str] = {}
    label, text = None, _read(file).replace("\\\n", "")
    for line in text.split("\n") if section in text.lower() else ():
        rest = line
        if header := _SECTION.match(line):
            label, rest = header[2] if header[1].lower() == section else None, header[3]
        key, _, raw = rest.partition("=")
        if label is not None and key.strip().lower() == name and (value := _VALUE.match(raw)):
            found.setdefault(label, re.sub(r'\\(.)|"', r"\1", value[0].strip()))
    return found


def remote_alias(url: str, base: str = "") -> str:
    """One spelling for a remote's SSH and HTTPS addresses, without any credentials."""
    url = ordinary(url.removeprefix("file://"))
    found = None if url.startswith(("/", ".")) else _URL.fullmatch(without_credentials(url))
    if not found:
        path = os.path.realpath(os.path.join(base, url.replace("\0", "")))
        return f"clone:{path.removesuffix(os.sep + '.git')}"
    host, path = found["host"] or found["scp_host"], found["path"] or found["scp_path"]
    address = f"{host}/{path.rstrip('/').removesuffix('.git')}".lower()
    if len(address) > _LONGEST_REMOTE:
        address = f"{address[:_LONGEST_REMOTE]}~{crc32(storable(address).encode()):x}"
    return f"remote:{address}"


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read().removeprefix("\ufeff").strip()
    except (OSError, ValueError):
        return ""
