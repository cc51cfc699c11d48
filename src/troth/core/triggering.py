"""Makes a trigger from what a person typed, and refuses one that could never match."""

import posixpath
from collections.abc import Sequence
from typing import Literal

from msgspec import structs

from troth.model import spelling
from troth.model.errors import Invalid
from troth.model.memory import Trigger
from troth.model.prohibitions import forbidden, is_permission
from troth.model.spelling import is_absolute

Enforce = Literal["ask", "deny", "off"]

MAX_PATTERNS, MAX_PATTERN_LENGTH = 200, 1000


def trigger_of(
    text: str,
    paths: Sequence[str] | None,
    commands: Sequence[str] | None,
    enforce: Enforce | None,
    top: str | None,
    old: Trigger | None = None,
) -> Trigger | None:
    """The old trigger, with each part that is given in place of its own.

    To enforce a memory that has no pattern, it takes what the memory's words plainly forbid.
    """
    old = old or Trigger()
    for patterns in (paths or (), commands or ()):
        if len(patterns) > MAX_PATTERNS or any(len(p) > MAX_PATTERN_LENGTH for p in patterns):
            limit = f"{MAX_PATTERNS} patterns of {MAX_PATTERN_LENGTH:,} characters"
            raise Invalid("trigger.too_long", f"A trigger takes up to {limit}.", "Use `*`.")
    files = old.paths if paths is None else [p for glob in paths for p in _globs(glob, top)]
    runs = old.commands if commands is None else [_command(pattern) for pattern in commands]
    held_to = old.enforce if enforce is None else None if enforce == "off" else enforce
    if held_to and enforce and not (files or runs):
        files, runs = forbidden(text)
        if not (files or runs):
            raise Invalid(
                "trigger.missing",
                "There is no command or file to enforce this for.",
                'Add one, as in --command "git push --force" or --path "migrations/".',
            )
    new = Trigger(
        tuple(dict.fromkeys(files)),
        tuple(dict.fromkeys(runs)),
        old.errors,
        held_to if files or runs else None,
        old.sure and commands is None,
    )
    return None if new == Trigger() else new


def carried_over(old: Trigger | None, text: str) -> Trigger | None:
    """The trigger of a memory's next version. Words that allow a thing do not go on blocking it."""
    return structs.replace(old, enforce=None) if old and is_permission(text) else old


def _globs(glob: str, top: str | None) -> list[str]:
    from troth.capture.rule_files.front_matter import without_braces

    given = glob.strip().replace("\\", "/")
    inside = spelling.within(given, top)
    if not given or inside == "" or (inside is None and not is_absolute(given)):
        raise Invalid(
            "trigger.invalid",
            f"{glob[:80]!r} names no file in the project.",
            'Give a path from the top of the project, such as "app/billing/" or "*.sql".',
        )
    return without_braces(posixpath.normpath(given) if inside is None else inside)


def _command(pattern: str) -> str:
    pattern = " ".join(pattern.split())
    words = pattern.split()
    if not words or words[0].startswith("-") or {"&&", "||", "|", ";"} & set(words):
        raise Invalid(
            "trigger.invalid",
            f"{pattern[:80]!r} is not one command.",
            'Give a program with its words and flags, such as "git push --force", once for each.',
        )
    return pattern
