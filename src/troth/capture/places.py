"""Where the places that a host's record names are, for this user."""

import os
import sys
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
