"""Finding a program to run."""

import os
import shutil
import sys
from collections.abc import Iterable

_ENDINGS = (".exe", ".cmd", ".bat", ".com")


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
