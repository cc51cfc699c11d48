"""Saved prompts. Some hosts expand one and record the result as if it had been typed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from troth.capture.places import locate
from troth.model.hosts import HOSTS

_LARGEST = 1 << 20
_SHORTEST = 12  # characters of a template's own. With fewer, a typed prompt might match by chance.
_FRONT_MATTER = re.compile(r"(?s)\A---\n.*?\n---[ \t]*(?:\n|\Z)")
_SLOT = re.compile(
    r"(\$(?:@|\d+|[A-Z][A-Z_\d]*|\{[^}\n]{1,200}\})|\{\{[^}\n]{1,200}\}\}|!`[^`\n]*`|[!@]\{[^}\n]{1,200}\})"
)
_ALL_ARGUMENTS = ("$@", "$ARGUMENTS", "{{args}}")


def without_template(text: str, host: str, project: str | None) -> str:
    """The arguments that were typed, if the text is one of the host's saved prompts filled in."""
    for parts in _templates(host, project):
        if (arguments := _arguments(text, parts)) is not None:
            return arguments
    return text


def _templates(host: str, project: str | None) -> Iterator[list[str]]:
    known = HOSTS.get(host)
    for folder in locate(known, *known.templates, project=project) if known else ():
        with suppress(OSError):
            for path in sorted(folder.rglob("*")):
                if path.suffix in (".md", ".toml") and path.is_file():
                    yield _parts(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=1000)
def _parts(path: Path, version: int) -> list[str]:
    """A template's own text, alternating with its slots."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            body = file.read(_LARGEST)
        if path.suffix == ".toml":
            import tomllib

            body = str(tomllib.loads(body).get("prompt", ""))
    except (OSError, ValueError):
        return []
    return [part.strip() for part in _SLOT.split(_FRONT_MATTER.sub("", body))]


def _arguments(text: str, parts: list[str]) -> str | None:
    text = text.replace("\r\n", "\n")
    if sum(map(len, parts[::2])) < _SHORTEST or not text.startswith(parts[0]):
        return None
    position, filled = len(parts[0]), []
    for number in range(2, len(parts), 2):
        own, is_last = parts[number], number == len(parts) - 1
        end = text.rfind(own, position) if is_last else text.find(own, position)
        if end < 0:
            return None
        # Between two slots that touch, nothing tells where the first one's text ends.
        if parts[number - 1] in _ALL_ARGUMENTS and (number == 2 or parts[number - 2]):
            filled.append(text[position:end])
        position = end + len(own)
    return (filled[0] if filled else text[position:]).strip()
