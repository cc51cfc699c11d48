"""What a project's checkouts once had and no longer have, by asking git. It changes nothing."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from glob import escape, glob

from troth.capture.mentions import Mention
from troth.capture.programs import run_git

_SECONDS = 20
_UNCOMMITTED = 2**62  # when a deletion that is not committed yet counts as made
_TRUNKS = ("main", "master", "trunk", "develop")
# For each runner, its files and the line that defines a script there.
_RUNNERS = {
    "npm": (("package.json",), r'"([\w:-]+)"\s*:\s*"'),
    "make": (("Makefile", "makefile", "GNUmakefile", "*.mk"), r"(?:^| )([\w-]+)(?=[\w -]*:(?!=))"),
    "just": (("justfile", "Justfile", "*.just"), r"^@?([\w-]+)[^:\n]*:(?!=)"),
    "mise": (("mise.toml", ".mise.toml"), r'^\[tasks\."?([\w:-]+)'),
}
# Git replaces a branch's file whole, so its folder's time shows any change to it.
_GIT_STATE = ("HEAD", "index", "refs/**/", "reftable/", "worktrees/*/HEAD", "worktrees/*/index")
_DIFF = ("--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")


class Unreadable(Exception):
    """Git is missing, or could not answer. Then nothing is known to be gone, or to be back."""


def _git(folder: str, *arguments: str) -> str:
    from subprocess import TimeoutExpired

    try:
        ran = run_git(folder, *arguments, timeout=_SECONDS)
    except (OSError, TimeoutExpired) as error:
        raise Unreadable from error
    if ran.returncode > 1:  # 1 is "found nothing"
        raise Unreadable
    return ran.stdout.decode(errors="replace")


class Clone:
    """One repository with its worktrees. Times are in seconds."""

    def __init__(self, top: str, since: int) -> None:
        self.top, self.since = top, since
        self._scripts: dict[str, tuple[set[str], dict[str, int]]] = {}

    @cached_property
    def branches(self) -> set[str]:
        listed = _git(self.top, "for-each-ref", "--format=%(refname)").splitlines()
        return {re.sub(r"^refs/(?:remotes/[^/]+|[^/]+)/", "", ref) for ref in listed}

    @cached_property
    def trunk(self) -> str:
        """The branch that decides. What a side branch deletes is not gone until it is merged."""
        local = _git(self.top, "for-each-ref", "--format=%(refname)", "refs/heads").splitlines()
        default = _git(self.top, "symbolic-ref", "-q", "refs/remotes/origin/HEAD").strip()
        names = (default.removeprefix("refs/remotes/origin/"), *_TRUNKS)
        found = (ref for name in names if (ref := f"refs/heads/{name}") in local)
        return next(found, default or "HEAD")

    @cached_property
    def worktrees(self) -> list[str]:
        listed = _git(self.top, "worktree", "list", "--porcelain")
        folders = re.findall(r"(?m)^worktree (.+)$", listed)
        return [folder for folder in folders if os.path.exists(os.path.join(folder, ".git"))]

    @cached_property
    def _is_on_trunk(self) -> bool:
        return self.trunk in ("HEAD", _git(self.top, "symbolic-ref", "-q", "HEAD").strip())

    def _changes(self, *options: str) -> Iterator[tuple[int, str]]:
        """Each line of the trunk's changes with its time, the oldest first."""
        log = ("log", "--first-parent", "-m", "--reverse", "--format=%x00%ct")
        commits = _git(self.top, *log, f"--max-age={self.since}", self.trunk, *_DIFF, *options)
        for commit in commits.split("\0")[1:]:
            at, *lines = commit.splitlines()
            if at.isdecimal():
                yield from ((int(at), line) for line in lines if line)
        if self._is_on_trunk:
            waiting = _git(self.top, "diff", "HEAD", *_DIFF, *options)
            yield from ((_UNCOMMITTED, line) for line in waiting.splitlines())

    @cached_property
    def _deleted(self) -> dict[str, list[tuple[str, int]]]:
        """Each deleted path with its time, under each of its parts."""
        found: dict[str, list[tuple[str, int]]] = {}
        for at, path in self._changes("--diff-filter=D", "--name-only", "--"):
            for part in path.split("/"):
                found.setdefault(part, []).append((f"/{path}/", at))
        return found

    @cached_property
    def _files(self) -> str:
        """Every path that is there, as one text to search."""
        paths: set[str] = set()
        if not self._is_on_trunk:
            paths.update(_git(self.top, "ls-tree", "-rz", "--name-only", self.trunk).split("\0"))
        for folder in self.worktrees:
            known = _git(folder, "ls-files", "-zco", "--exclude-standard").split("\0")
            paths.update(set(known) - set(_git(folder, "ls-files", "-zd").split("\0")))
        return "".join(f"/{path}/\n" for path in paths)

    def _scripts_of(self, runner: str) -> tuple[set[str], dict[str, int]]:
        """Those that are defined, and when each other one's line was last taken out."""
        if runner not in self._scripts:
            names, definition = _RUNNERS[runner]
            files, find = [f":(glob)**/{name}" for name in names], re.compile(definition).findall
            search = ("grep", "-hI", "--no-color", "--no-line-number", "-e", ".")
            texts = [_git(each, *search, "--untracked", "--", *files) for each in self.worktrees]
            if not self._is_on_trunk:
                texts.append(_git(self.top, *search, self.trunk, "--", *files))
            lines = (line[:300] for text in texts for line in text.splitlines())
            changes = self._changes("-p", "-U0", "--", *files)
            self._scripts[runner] = (
                {name for line in lines for name in find(line)},
                {name: at for at, line in changes if line[:1] == "-" for name in find(line[1:300])},
            )
        return self._scripts[runner]

    @cached_property
    def _visited(self) -> set[str]:
        """The branches that were checked out. Git notes a commit's id in the same way."""
        moves = _git(self.top, "reflog", "--format=%gs")
        names = re.findall(r"(?m)^checkout: moving from (\S+) ", moves)
        return {name for name in names if not re.fullmatch("[0-9a-f]{40,}", name)}

    def lost(self, mention: Mention, since: int) -> bool:
        if mention.sort == "branch":
            return mention.name in self._visited
        if mention.sort == "script":
            runner, _, script = mention.name.partition(" ")
            return self._scripts_of(runner)[1].get(script, -1) >= since
        return any(at >= since for _, at in self._deletions(mention.name))

    def _deletions(self, name: str) -> list[tuple[str, int]]:
        """A memory may give only the end of a path, or a folder."""
        alike = self._deleted.get(name.rpartition("/")[2], [])
        return [(path, at) for path, at in alike if f"/{name}/" in path]

    def has(self, mention: Mention) -> bool:
        name = mention.name
        if mention.sort == "branch":
            return name in self.branches or f"/{name}/" in self._files
        if mention.sort == "script":
            runner, _, script = name.partition(" ")
            # A mise task may also be a file.
            as_file = runner == "mise" and f"tasks/{script.replace(':', '/')}/" in self._files
            return as_file or script in self._scripts_of(runner)[0]
        if f"/{name}/" in self._files:
            return True
        # A file that git was told to ignore is still in use, whether or not it is here now.
        paths = [name, *(path.strip("/") for path, _ in self._deletions(name)[-1:])]
        there = (os.path.lexists(os.path.join(top, p)) for top in self.worktrees for p in paths)
        return any(there) or bool(_git(self.top, "check-ignore", "--no-index", "--", *paths))

    def watched(self, named: Collection[Mention]) -> Iterator[str]:
        """The paths of which one changes when something named goes, or comes back to its place."""
        git = os.path.join(self.top, _git(self.top, "rev-parse", "--git-common-dir").strip())
        yield from (os.path.join(git, name) for name in ("config", "packed-refs", "worktrees"))
        for pattern in _GIT_STATE:
            yield from glob(os.path.join(escape(git), pattern), recursive=True)
        names = {".gitignore", *(each.name for each in named if each.sort != "script")}
        for runner in {each.name.partition(" ")[0] for each in named if each.sort == "script"}:
            names.update(_RUNNERS[runner][0], ["tasks"])
        paths = {path for name in names for path in (name, *self._places(name))}
        yield from (os.path.join(top, path) for top in self.worktrees for path in paths)

    def _places(self, name: str) -> Iterator[str]:
        """Each path that ends in this name, or did until it was deleted."""
        yield from (path.strip("/") for path, _ in self._deletions(name))
        for found in re.finditer(re.escape(f"/{name}/".removeprefix("/*")), self._files):
            yield self._files[self._files.rfind("\n", 0, found.start()) + 1 : found.end()].strip(
                "/"
            )


def is_gone(mention: Mention, since: int, clones: list[Clone], branches: Collection[str]) -> bool:
    """Whether it was lost since then, and is in no clone. `branches` are known to have existed."""
    was_there = mention.sort == "branch" and mention.name in branches
    if not (clones and (was_there or any(clone.lost(mention, since) for clone in clones))):
        return False
    return not any(clone.has(mention) for clone in clones)
