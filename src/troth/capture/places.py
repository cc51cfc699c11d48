"""Where the places that a host names are, for this user."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from troth.model.hosts import Host

_SYSTEM = {
    "{data}": "$XDG_DATA_HOME|~/.local/share",
    "{config}": "$XDG_CONFIG_HOME|~/.config",
    "{editors}": {
        "darwin": "~/Library/Application Support",
        "win32": "$APPDATA|~/AppData/Roaming",
    }.get(sys.platform, "$XDG_CONFIG_HOME|~/.config"),
}


def folder_of(host: Host) -> Path:
    return locate(host, host.folder)[0]


def locate(host: Host, *places: str, project: str | None = None) -> list[Path]:
    """A place with `*` gives the paths that exist. Any other is given whether or not it exists."""
    found = []
    for place in places:
        choices = (_expand(host, choice, project) for choice in place.split("|"))
        found += next(filter(None, choices), [])
    return found


def _expand(host: Host, place: str, project: str | None) -> list[Path]:
    if place.startswith("/"):
        return [Path(place)] if os.path.isdir(place) else []
    path, parts = Path(), place.split("/")
    for number, part in enumerate(parts):
        if "*" in part:
            return sorted(path.glob("/".join(parts[number:])))
        if part.startswith("$") or part == "{project}":
            if not (value := project if part == "{project}" else os.environ.get(part[1:])):
                return []
            path /= os.path.expanduser(value)
        elif part.startswith("{"):
            path = locate(host, _SYSTEM.get(part, host.folder))[0]
        else:
            path /= Path.home() if part == "~" else part
    return [Path(os.path.abspath(path))]


def folders_called(
    name: str, top: str, spell: Callable[[str], str], *, through_links: bool
) -> Iterator[Path]:
    """The folders that a host may mean. `spell` puts dashes for a path's marks, as it does."""
    if spelled := spell(top):
        if spelled == name:
            yield Path(top)
        if not f"{name}-".startswith(f"{spelled.removesuffix('-')}-"):
            return
    with suppress(OSError):
        for entry in sorted(os.scandir(top), key=os.fspath):
            if entry.is_dir(follow_symlinks=False) or (through_links and os.path.isdir(entry)):
                yield from folders_called(name, entry.path, spell, through_links=through_links)
