"""Whether two workareas are one project, judged by what their sessions did.

It matters for folders that are gone, such as deleted worktrees and other machines' clones.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations

from troth.model import NamedTuple
from troth.model.patterns import lazy
from troth.model.project import resembles

_FILE = lazy(r"^(?:file_path|filePath|path): (.+)$", re.MULTILINE)
_COMMAND = lazy(r"^(?:command|cmd): (.*)", re.MULTILINE | re.DOTALL)
_ELSEWHERE = lazy(r"\bcd\s|\bgit -C\b|\bupstream\b")
_ADDRESS = lazy(r"^(To|From) (\S+[:/]\S+)$", re.MULTILINE)
_COMMITTED = lazy(r"^\[\S+ ([0-9a-f]{7})[0-9a-f]*\] ", re.MULTILINE)
_HASH = lazy(r"\b(?=\d*[a-f])([0-9a-f]{7})[0-9a-f]{0,33}\b")
_WORKTREE_OF = lazy(r"/(?:worktrees|workspaces)/([^/]+)/")
_PLAIN_NAMES = frozenset(
    "api app apps backend blog bot bugfix chore cli client code core dashboard demo docs feat"  # noqa: SIM905
    " feature fix frontend infra lib main mobile project repo scripts server service site src"
    " starter template test tests tmp tools ui web webapp website work workspace www".split()
)
_SHARED_FILES = 3


@dataclass
class Traces:
    """What one workarea's sessions left."""

    sessions: int = 0
    lost: bool = False  # all its folders are gone
    movable: bool = False  # so new that it can be joined without asking
    bound: set[str] = field(default_factory=set)  # the remotes that it is known by
    pushed: Counter[str] = field(default_factory=Counter)
    fetched: Counter[str] = field(default_factory=Counter)
    folders: dict[str, set[str]] = field(default_factory=dict)  # each with its branches
    names: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)  # relative, and below the top folder
    committed: set[str] = field(default_factory=set)
    hashes: set[str] = field(default_factory=set)

    def add_session(
        self,
        cwd: str,
        branch: str | None,
        tool_turns: Iterable[tuple[int | None, str]],
        alias: Callable[[str], str],
    ) -> None:
        """Each turn comes with the number that a call shares with its result, if it has one."""
        cwd = cwd.replace("\\", "/").rstrip("/")
        self.sessions += 1
        self.folders.setdefault(cwd, set()).update({branch} - {None, "HEAD"} if branch else ())
        self.names.update(name.lower() for name in (cwd.split("/")[-1], *_WORKTREE_OF.findall(cwd)))
        commands: dict[int | None, str] = {}
        addresses = set()
        for call, text in tool_turns:
            if command := commands.pop(call, None):
                self.committed.update(_COMMITTED.findall(text) if "git commit" in command else ())
                self.hashes.update(_HASH.findall(text))
                if re.search(r"\bgit (?:push|pull|fetch)\b", command):
                    addresses.update(_ADDRESS.findall(text))
            # Most turns are output with no such line, and `in` sees that far sooner than a pattern.
            if ("command: " in text or "cmd: " in text) and (found := _COMMAND.search(text)):
                here = found[1].replace(f"cd {cwd} ", "").replace(f"git -C {cwd} ", "git ")
                if "git " in here and not _ELSEWHERE.search(here):
                    commands[call] = here
            for path in _FILE.findall(text) if "ath: " in text else ():
                relative = path.replace("\\", "/").removeprefix(f"{cwd}/")
                if "/" in relative and not re.match(r"[/~.]|\w:", relative):
                    self.files.add(relative)
        for direction, url in sorted(addresses):
            (self.pushed if direction == "To" else self.fetched)[alias(url)] += 1

    @property
    def remotes(self) -> set[str]:
        """A shell wanders into other repositories, so only the commonest address counts."""
        return self.bound or {url for url, _ in (self.pushed or self.fetched).most_common(1)}

    @property
    def branches(self) -> set[str]:
        """Those that someone named for a task, unlike `main` or `dev`."""
        every = (branch for branches in self.folders.values() for branch in branches)
        return {branch for branch in every if len(re.findall(r"[^\W\d_]{2,}", branch)) >= 3}


class Link(NamedTuple):
    one: str
    other: str
    reason: str
    settled: bool


def links(projects: dict[str, Traces]) -> Iterator[Link]:
    marks = {path: (traces.remotes, traces.branches) for path, traces in projects.items()}
    for one, other in combinations(sorted(projects), 2):
        (ours, our_branches), (theirs, their_branches) = marks[one], marks[other]
        a, b = projects[one], projects[other]
        if ours & theirs:
            yield Link(one, other, "the same remote", True)
        elif not (a.lost or b.lost):
            continue
        elif ours and theirs:
            renamed = any(resembles(remote, each) for remote in ours for each in theirs)
            history = _share_a_commit(a, b) or our_branches & their_branches
            if renamed and (history or (a.names & b.names) - _PLAIN_NAMES):
                yield Link(one, other, "a remote that may have been renamed", False)
        elif found := _likeness(a, b, bool(our_branches & their_branches)):
            yield Link(one, other, *found)


def _likeness(a: Traces, b: Traces, same_branch: bool) -> tuple[str, bool] | None:
    """Two projects made from one starter share files, so files alone never settle it."""
    files, names = len(a.files & b.files), a.names & b.names
    own_name = bool(names - _PLAIN_NAMES)
    if _share_a_commit(a, b):
        return "the same commits", True
    if same_branch and (files or names):
        return "the same branch", True
    if _is_inside(a, b) or _is_inside(b, a):
        return "a folder of the same repository", True
    if own_name and files >= _SHARED_FILES:
        return "the same name and files", True
    if own_name or (names and files):
        return "the same name", False
    return ("the same files", False) if files >= _SHARED_FILES else None


def _share_a_commit(a: Traces, b: Traces) -> bool:
    return bool(a.committed & b.hashes or b.committed & a.hashes)


def _is_inside(inner: Traces, outer: Traces) -> bool:
    return inner.lost and any(
        folder.startswith(f"{top}/")
        and theirs
        and (ours & theirs or "worktrees/" in folder.removeprefix(top))
        for folder, ours in inner.folders.items()
        for top, theirs in outer.folders.items()
    )


def groups(projects: dict[str, Traces], found: Iterable[Link], *, asking: bool) -> list[list[str]]:
    """The workareas to join, each list starting with the one that takes in the others.

    Without `asking`, only settled links count, and all but the first of a list are movable.
    """
    group_of = {path: [path] for path in projects}

    def remotes(group: list[str]) -> set[str]:
        return {remote for path in group for remote in projects[path].remotes}

    for link in sorted(
        found, key=lambda link: (link.reason != "the same remote", not link.settled)
    ):
        one, other = group_of[link.one], group_of[link.other]
        ours, theirs = remotes(one), remotes(other)
        # A workarea with no remote must not bridge two projects that have different ones.
        bridged = ours and theirs and ours.isdisjoint(theirs)
        bridged = bridged and not (remotes([link.one]) and remotes([link.other]))
        fixed = sum(not projects[path].movable for path in one + other)
        if one is not other and not bridged and (asking or (link.settled and fixed <= 1)):
            one += other
            group_of.update(dict.fromkeys(other, one))

    def rank(path: str) -> tuple[bool, bool, bool, bool, int, str]:
        traces = projects[path]
        named = any(url.rpartition("/")[2] in traces.names for url in remotes(group_of[path]))
        numbered = path.rpartition(".")[2] not in traces.names
        return traces.movable, traces.lost, not named, numbered, -traces.sessions, path

    distinct = {id(group): group for group in group_of.values() if len(group) > 1}
    return [sorted(group, key=rank) for group in distinct.values()]
