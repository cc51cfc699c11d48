"""A memory folder's git baseline: one commit, in a repository that is Troth's alone."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from troth.capture.programs import find_program
from troth.model.errors import Unavailable
from troth.render.folder import mark
from troth.render.folder_files import STATE, Folder

_SEAL = "troth-baseline"
_CONFIG = b"[core]\nrepositoryformatversion = 0\nbare = false\n"
_UNREVIEWED = b"""# These quote your sessions, and nobody has reviewed them.
/raw_memories.md
/rollout_summaries/
/phase2_workspace_diff.md
"""
_OPTIONS = (f"core.hooksPath={os.devnull}", "diff.autoRefreshIndex=false")
_COMMIT = b"""commit refs/heads/main
committer Troth <troth@localhost> 0 +0000
data 9
Baseline
"""


class Baseline:
    """Without the `git` program there is none, and the folder works all the same."""

    def __init__(self, folder: Folder) -> None:
        self.root = folder.root
        self.program = find_program("git")
        # A `.git` among someone's other files would capture the git commands that they run there.
        top, self.aside = self.root / ".git", self.root / STATE / "git"
        free = _untouched(top) if os.path.lexists(top) else folder.manifest.alone
        # Inside a repository, it would keep the folder out of that repository's commits.
        self.nested = _in_repository(self.root)
        self.directory = top if free and not self.nested else self.aside

    @property
    def exists(self) -> bool:
        return _untouched(self.directory)

    def diff(self, names: Collection[str]) -> bytes:
        """How Troth's files differ from the baseline. It adds no object to the repository."""
        if not (self.program and self.exists):
            return b""
        tracked = set(self._git(self.directory, "ls-files", "-z").decode().split("\0"))
        added = "".join(f"new file {name}\n" for name in sorted(set(names) - tracked))
        return self._git(self.directory, "diff", "--no-ext-diff", "main") + added.encode()

    def reset(self, files: dict[str, bytes]) -> None:
        """Start the repository anew from these files, so that no earlier object is left."""
        new, old = self.root / STATE / "git.new", self.root / STATE / "git.old"
        for left in (new, old):
            _delete(left)
        if self.nested:
            if not os.path.lexists(ignored := self.root / ".gitignore"):
                ignored.write_bytes(_UNREVIEWED)
            if _untouched(self.root / ".git"):  # from before the folder was in a repository
                _delete(self.root / ".git")
        if self.program:
            stream = [_COMMIT]
            for name, data in sorted(files.items()):
                stream.append(b"M 644 inline %b\ndata %d\n%b\n" % (name.encode(), len(data), data))
            self._git(new, "init", "--quiet", "--template=", "--initial-branch=main")
            # In place of git's own, which names the folder and would not survive a move.
            (new / "config").write_bytes(_CONFIG)
            self._git(new, "fast-import", "--quiet", stdin=b"".join(stream))
            self._git(new, "read-tree", "main")
            (new / _SEAL).touch(0o600)
            (new / _SEAL).write_text(_state(new))
        if self.directory.exists():
            self.directory.rename(old)
        for left in (old, self.aside):
            _delete(left)
        if self.program:
            new.rename(self.directory)

    def _git(self, directory: Path, *arguments: str, stdin: bytes = b"") -> bytes:
        environment = {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
        environment |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
        import subprocess

        ran = subprocess.run(
            [
                *(str(self.program), f"--git-dir={directory}", f"--work-tree={self.root}"),
                *(part for option in _OPTIONS for part in ("-c", option)),
                *arguments,
            ],
            input=stdin,
            capture_output=True,
            cwd=self.root,
            env=environment,
            umask=0o077,
        )
        if ran.returncode:
            raise Unavailable(
                "folder.git_failed",
                f"`git {arguments[0]}` failed on the baseline of {self.root}.",
                "Check the free space, and that git is version 2.28 or later.",
            )
        return ran.stdout


def _in_repository(root: Path) -> bool:
    """A repository of the whole home directory is for its settings, and is no project."""
    home = Path(os.path.expanduser("~")).resolve()
    above = (path for path in root.resolve().parents if not home.is_relative_to(path))
    return any((path / ".git").exists() for path in above)


def _state(directory: Path) -> str:
    paths = [directory / "packed-refs", *(directory / "refs").rglob("*")]
    return mark(repr(sorted((p.name, p.read_bytes()) for p in paths if p.is_file())))


def _untouched(directory: Path) -> bool:
    """Someone who commits, or adds a remote or any other setting, makes the repository theirs."""
    seal, config = directory / _SEAL, directory / "config"
    if directory.is_symlink() or not (seal.is_file() and config.is_file()):
        return False
    return config.read_bytes() == _CONFIG and seal.read_text() == _state(directory)


def _delete(directory: Path) -> None:
    if directory.is_symlink():
        directory.unlink()
    elif directory.exists():
        for path in directory.rglob("*"):
            if path.is_file() and not path.is_symlink():
                path.chmod(0o600)  # git's objects are read-only, and Windows deletes no such file
        shutil.rmtree(directory)
