"""Hints are written for the command line. These reword one for a reader who has none."""

import re
from collections.abc import Collection

_OPTION = re.compile(r"`[^`]*`|\"[^\"]*\"|(?<!\S)--([a-z][a-z-]*)")  # what is quoted has none


def with_arguments(hint: str, names: Collection[str]) -> str:
    """Spell `--as-of` as the argument `as_of`, where that is one of `names`."""

    def spelled(found: re.Match[str]) -> str:
        name = (found[1] or "").replace("-", "_")
        return next((f"`{each}`" for each in (name, f"{name}s") if each in names), found[0])

    return _OPTION.sub(spelled, hint)


def with_options(hint: str) -> str:
    """A server's hint as it was written, before `with_arguments`."""
    return re.sub(r"`([a-z_]+)`", lambda found: f"--{found[1].replace('_', '-')}", hint)


def without_options(hint: str) -> str:
    """Leave out each sentence or alternative that asks for an option."""
    kept = []
    for sentence in re.split(r"(?<=\.) ", hint):
        ways = [way for way in sentence.split(", or ") if not any(_OPTION.findall(way))]
        if (text := ", or ".join(ways)) == sentence:
            kept.append(sentence)
        elif text:
            kept.append(f"{text[0].upper()}{text[1:].removesuffix('.')}.")
    return " ".join(kept)
