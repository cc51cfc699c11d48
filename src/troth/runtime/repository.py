"""What git says of a repository's default branch. It only reads, and never uses the network."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from troth.capture.programs import run_git
from troth.model.card import Trust
from troth.model.errors import Invalid, Unavailable
from troth.model.project import checkout_in, value_of
from troth.render.shared_files import FOLDER, MAX_BYTES, is_memory
from troth.runtime.place import Place, remote_alias, storable

# How git logs a remote's branch when it has heard from that remote. A refspec with a colon can
# put any commit there.
_FROM_THE_REMOTE = re.compile(r"update by push|clone: .*|(?:fetch|pull)(?: [^\s:]+)*(?:: [^:]*)?")
_CLONED = "clone: from "
_OUTSIZE = bytes(MAX_BYTES + 1)


class Tip(NamedTuple):
    commit: str
    at: int  # in seconds
    origin: str  # the commit and its author, in words


class Repository:
    def __init__(self, place: Place | None) -> None:
        checkout = place and checkout_in(place.aliases)
        if not (place and checkout):
            raise Invalid(
                "share.no_repository",
                "This folder is not in a git repository.",
                "Run it in the project's repository, or run `git init` first.",
            )
        self.top, self.remote = checkout.path, checkout.remote
        self.directory = value_of(place.aliases, "git:") or ""

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes | None:
        """What it printed, or None if it failed."""
        try:
            ran = run_git(self.top, *arguments, stdin=stdin)
        except OSError as error:
            message = f"git cannot be run: {error.strerror}."
            raise Unavailable("share.no_git", message, "Install git.") from error
        return None if ran.returncode else ran.stdout

    def _says(self, *arguments: str) -> str:
        return (self._git(*arguments) or b"").decode(errors="replace").strip()

    def _must(self, *arguments: str, stdin: bytes = b"") -> bytes:
        if (output := self._git(*arguments, stdin=stdin)) is None:
            raise self._unreadable()
        return output

    def _unreadable(self) -> Unavailable:
        message = f"git cannot read {FOLDER} on the default branch of {self.top}."
        return Unavailable("share.git_failed", message, "Check that branch out, and pull it.")

    def _alias(self, url: str) -> str:
        return storable(remote_alias(url, self.directory.removesuffix(".git").rstrip(os.sep)))

    def _prefix(self, remote: str) -> str | None:
        """Where a remote's branches are. It is known by its address, so a fork is another."""
        if not remote:
            return None if self.remote else "refs/heads/"
        urls = self._says("config", "--local", "--get-regexp", r"^remote\..*\.url$")
        # Of several addresses, git fetches from the first.
        first = dict(line.partition(" ")[::2] for line in reversed(urls.splitlines()))
        names = [
            key.removeprefix("remote.").removesuffix(".url")
            for key, url in first.items()
            if self._alias(url) == remote
        ]
        return f"refs/remotes/{'origin' if 'origin' in names else names[0]}/" if names else None

    def default_branch(self) -> Trust | None:
        if (prefix := self._prefix(self.remote)) is None:
            return None
        if self.remote and (named := self._says("symbolic-ref", "-q", f"{prefix}HEAD")):
            return Trust(self.remote, named.removeprefix(prefix))
        refs = self._says("for-each-ref", "--format=%(refname)", prefix).split()
        branches = [ref.removeprefix(prefix) for ref in refs]
        branches = branches or self._says("symbolic-ref", "-q", "--short", "HEAD").split()
        usual = [name for name in ("main", "master") if name in branches]
        return Trust(self.remote, (usual or branches)[0]) if usual or len(branches) == 1 else None

    def ref(self, trust: Trust) -> str | None:
        prefix = self._prefix(trust.remote)
        return prefix and prefix + trust.branch

    def tip(self, ref: str) -> Tip | None:
        """`show-ref` takes the name exactly. Other commands would accept a tag of that name."""
        commit = self._says("show-ref", "--verify", "--hash", ref)
        found = commit and self._says("log", "-1", "--format=%ct commit %h by %an", commit, "--")
        at, _, origin = found.partition(" ")
        return Tip(commit, int(at or 0), origin) if found else None

    def came_from_remote(self, trust: Trust, ref: str, tip: Tip) -> bool:
        """Whether git put this commit there on the remote's word, as far as its own log tells."""
        if ref.startswith("refs/heads/"):
            return True
        if self._says("symbolic-ref", "-q", ref):
            return False
        name = ref.removeprefix("refs/remotes/").removesuffix(f"/{trust.branch}")
        entries = self._says("log", "-g", "-20", "--format=%H %gs", ref, "--").splitlines()
        for commit, _, how in (entry.partition(" ") for entry in entries):
            if commit != tip.commit or not how.startswith("remote: renamed"):
                heard = commit == tip.commit and _FROM_THE_REMOTE.fullmatch(how)
                return bool(heard) and self._was_that_remote(trust, name, commit, how)
        # A clone packs its branches, and logs only their HEAD.
        if not entries and os.path.exists(os.path.join(self.directory, ref)):
            return False
        log = self._says("log", "-g", "--format=%gs", f"refs/remotes/{name}/HEAD", "--")
        return self._was_that_remote(trust, name, tip.commit, log.rpartition("\n")[2])

    def _was_that_remote(self, trust: Trust, name: str, commit: str, how: str) -> bool:
        """A remote may be set to push to a fork, or have had a fork's address until lately."""
        address = self._alias(self._says("remote", "get-url", "--", name))
        own = {alias.removesuffix(".git") for alias in (address, trust.remote)}

        def has_own(urls: list[str]) -> bool:
            return any(self._alias(url).removesuffix(".git") in own for url in urls)

        last = Path(self.top, self._says("rev-parse", "--git-path", "FETCH_HEAD"))
        fetched = last.read_text("utf-8", "replace") if last.is_file() else ""
        sources = re.findall(rf"(?m)^{commit}\t.*\tbranch '(.*)' of (.*)$", fetched)
        if has_own([url for branch, url in sources if branch == trust.branch]):
            return True
        if how == "update by push":
            return has_own(self._says("remote", "get-url", "--push", "--", name).splitlines())
        if how.startswith(_CLONED):
            return has_own([how.removeprefix(_CLONED)])
        # Another branch may be set to be fetched in this one's place.
        specs, branch = self._says("config", "--get-all", f"remote.{name}.fetch"), trust.branch
        swapped = any(
            into == f"refs/remotes/{name}/{branch}" and source.removeprefix("refs/heads/") != branch
            for source, _, into in (spec.lstrip("+").partition(":") for spec in specs.split())
        )
        return not swapped and (has_own([url for _, url in sources]) or not sources)

    def descends(self, commit: str, earlier: str) -> bool:
        return self._git("merge-base", "--is-ancestor", earlier, commit) is not None

    def folder_id(self, commit: str) -> str:
        return self._must("ls-tree", commit, "--", FOLDER).decode()

    def files(self, commit: str) -> dict[str, bytes]:
        """The shared files of a commit. Links are left out, and an outsize file is not read."""
        found, wanted = {}, {}
        for entry in self._must("ls-tree", "-zl", commit, "--", f"{FOLDER}/").split(b"\0")[:-1]:
            head, _, path = entry.partition(b"\t")
            mode, _, blob, size = head.split()
            name = path.decode(errors="replace").rpartition("/")[2]
            if mode.startswith(b"100") and is_memory(name):
                if not size.isdigit():
                    raise self._unreadable()
                if int(size) > MAX_BYTES:
                    found[name] = _OUTSIZE
                else:
                    wanted[name] = blob, int(size)
        asked = b"".join(blob + b"\n" for blob, _ in wanted.values())
        output, end = self._must("cat-file", "--batch", "--buffer", stdin=asked), -1
        for name, (_, length) in wanted.items():
            start = output.index(b"\n", end + 1) + 1
            end = start + length
            found[name] = output[start:end]
        return found

    def origins(self, commit: str) -> dict[str, str]:
        """The commit that last changed each file, and its author."""
        shown = "--format=%x01commit %h by %an"
        log = self._says("log", "-z", "--name-only", "--no-renames", shown, commit, "--", FOLDER)
        found: dict[str, str] = {}
        for origin, *paths in (entry.split("\0") for entry in log.split("\x01")):
            for path in paths:
                found.setdefault(path.rpartition("/")[2], origin)
        return found

    def ignores(self, path: str) -> bool:
        return self._git("check-ignore", "-q", "--", path) is not None
