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
    if not scan.request.caller.local:  # a server cannot see its members' files
        return
    for path, group in by_workarea(scan.memories).items():
        if not (clones := _clones(scan, path, group)):
            continue
        branches = {each.branch or "" for each in work.sessions(scan.view, [path]).values()}
        branches -= {"", "HEAD"}
        with suppress(Unreadable):
            for memory in group:
                yield memory, _missing(memory, clones, branches)


def watched(scan: Scan) -> Iterator[str]:
    """While none of these paths changes, `examined` need not run again."""
    for path, group in by_workarea(scan.memories).items():
        if named := {each for m in group for each in (*_trigger_paths(m), *mentions(m.text))}:
            for top in work.checkouts(scan.view, [path]):
                yield os.path.join(top, ".git", "HEAD")  # the clone may be away for now
            for clone in _clones(scan, path, group):
                with suppress(Unreadable):
                    yield from clone.watched(named)


def _clones(scan: Scan, path: str, group: list[Approved]) -> list[Clone]:
    since = min(memory.said_at for memory in group) // _SECOND
    tops = filter(os.path.isdir, work.checkouts(scan.view, [path]))
    return [Clone(top, since) for top in tops if scan.request.project(locate(top)) == path]


def _missing(memory: Approved, clones: list[Clone], branches: set[str]) -> Mention | None:
    def is_missing(mention: Mention) -> bool:
        return is_gone(mention, memory.said_at // _SECOND, clones, branches)

    # A trigger is outdated once all its paths are gone. If the text names one of them, go by the
    # text alone, since it may be forbidding that path.
    paths = _trigger_paths(memory)
    is_named = any(path.name in memory.text for path in paths)
    if paths and not is_named and all(map(is_missing, paths)):
        return paths[0]
    # A lesson quotes an error, which may well name a file that was never meant to be there.
    relied_on = (m for m in mentions(memory.text) if memory.kind != "lesson" or m.sort == "script")
    return next(filter(is_missing, relied_on), None)


def _trigger_paths(memory: Approved) -> list[Mention]:
    globs = json.loads(memory.triggers or "{}").get("paths", [])
    return [Mention("file", _fixed_part(glob)) for glob in globs]


def _fixed_part(glob: str) -> str:
    """The path itself, or the folder above its first wildcard."""
    before, star, _ = glob.partition("*")
    return (before.rpartition("/")[0] if star else before).strip("/")
