"""Finding a program to run, and asking git about a user's repository."""

import os
import shutil
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import CompletedProcess

_ENDINGS = (".exe", ".cmd", ".bat", ".com")
# With these, git starts no program that a repository names, uses no network and changes nothing.
_GIT_OPTIONS = (
    *("--no-replace-objects", "--no-optional-locks", "-c", "core.fsmonitor=false"),
    *("-c", "log.showSignature=false", "-c", "core.quotePath=false"),
)
_GIT_VARIABLES = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


def find_program(name: str, folders: Iterable[str] | None = None) -> str | None:
    """In these folders, or else on the path.

    Windows would look in the current folder first, and so run a `git.exe` that came with a project.
    """
    names = [name]
    if sys.platform == "win32" and not name.lower().endswith(_ENDINGS):
        names = [name + ending for ending in _ENDINGS]
    searched = [""] if os.path.dirname(name) else filter(None, folders or os.get_exec_path())
    paths = (os.path.abspath(os.path.join(folder, each)) for folder in searched for each in names)
    return next(filter(shutil.which, paths), None)


def run_git(
    folder: str, *arguments: str, stdin: bytes = b"", timeout: float | None = None
) -> "CompletedProcess[bytes]":
    from subprocess import run

    if not (program := find_program("git")):
        raise FileNotFoundError(2, "it is not on the path")
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    line = [program, "-C", folder, *_GIT_OPTIONS, *arguments]
    return run(line, input=stdin, capture_output=True, timeout=timeout, env=kept | _GIT_VARIABLES)
