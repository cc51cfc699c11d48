"""Finds the approved memories that name a file, script or branch that is gone."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from troth.capture.mentions import Mention, mentions
from troth.ops.upkeep.clusters import by_workarea
from troth.ops.upkeep.engine import Change, Scan
from troth.runtime.ground import Clone, Unreadable, is_gone
from troth.runtime.place import locate
from troth.store.queries import work
from troth.store.queries.challenges import OUTDATED
from troth.store.queries.upkeep import Approved

_SECOND = 1_000_000


def gone(scan: Scan) -> Iterator[Change]:
    return (retirement(memory, missing) for memory, missing in examined(scan) if missing)


def retirement(memory: Approved, missing: Mention) -> Change:
    name = missing.name.partition(" ")[2] if missing.sort == "script" else missing.name
    note = f"The {missing.sort} `{name}` is gone."
    return Change(OUTDATED, "retire", [memory], note, label=OUTDATED)


def examined(scan: Scan) -> Iterator[tuple[Approved, Mention | None]]:
    """Each memory of a project that is on this disk, with the first thing in it that is gone."""
    request = scan.request
    if not request.caller.local:  # a server cannot see its members' files
        return
    for path, group in by_workarea(scan.memories).items():
        tops = [top for top in work.checkouts(scan.view, [path]) if os.path.isdir(top)]
        tops = [top for top in tops if request.project(locate(top)) == path]
        if not tops:
            continue
        clones = [Clone(top, min(m.said_at for m in group) // _SECOND) for top in tops]
        branches = {each.branch or "" for each in work.sessions(scan.view, [path]).values()}
        branches -= {"", "HEAD"}
        with suppress(Unreadable):
            for memory in group:
                yield memory, _missing(memory, clones, branches)


def _missing(memory: Approved, clones: list[Clone], branches: set[str]) -> Mention | None:
    def is_missing(mention: Mention) -> bool:
        return is_gone(mention, memory.said_at // _SECOND, clones, branches)

    # A trigger is outdated once all its paths are gone. If the text names one of them, go by the
    # text alone, since it may be forbidding that path.
    globs = json.loads(memory.triggers or "{}").get("paths", [])
    paths = [Mention("file", _fixed_part(glob)) for glob in globs]
    is_named = any(path.name in memory.text for path in paths)
    if paths and not is_named and all(map(is_missing, paths)):
        return paths[0]
    # A lesson quotes an error, which may well name a file that was never meant to be there.
    relied_on = (m for m in mentions(memory.text) if memory.kind != "lesson" or m.sort == "script")
    return next(filter(is_missing, relied_on), None)


def _fixed_part(glob: str) -> str:
    """The path itself, or the folder above its first wildcard."""
    before, star, _ = glob.partition("*")
    return (before.rpartition("/")[0] if star else before).strip("/")
