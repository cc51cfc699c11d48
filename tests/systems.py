"""Marks for tests that need something which a system lacks."""

import os
import shutil
import subprocess
import sys

import pytest

ON_WINDOWS = sys.platform == "win32"


def not_on_windows(reason):
    return pytest.mark.skipif(ON_WINDOWS, reason=f"Windows {reason}")


needs_modes = not_on_windows("keeps access lists, and no permission bits")
needs_links = not_on_windows("lets only some users make symbolic links")
needs_signals = not_on_windows("has no POSIX signals")
needs_sh = not_on_windows("has no POSIX shell, and does not run scripts by their first line")


def delete(folder):
    """As a person would. Windows does not let `rmtree` take git's read-only objects."""
    for path in folder.rglob("objects/*/*"):
        path.chmod(0o700)
    shutil.rmtree(folder)


def bare_environment(user_home):
    """The least that a program needs to start and to find its user."""
    system = {"SYSTEMROOT": os.environ["SYSTEMROOT"]} if ON_WINDOWS else {}
    return {"HOME": str(user_home), "USERPROFILE": str(user_home), "PATH": "", **system}


_SEARCH = """import mmap, os, sys
words, *paths = sys.stdin.buffer.read().decode().split("\\0")
for path in filter(os.path.getsize, paths):
    with open(path, "rb") as file:  # mapped, since Windows refuses to read SQLite's locked bytes
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)[:]
    if path.endswith("troth.db") and b"CREATE TABLE packs" in content:  # compressed words too
        import apsw, glob, shutil, tempfile
        from troth.store.packs import decompress
        with tempfile.TemporaryDirectory() as folder:
            for part in [path, *glob.glob(glob.escape(path) + "-wal")]:
                shutil.copy(part, folder)
            copy = apsw.Connection(os.path.join(folder, "troth.db"))
            packs = copy.execute("SELECT data FROM packs")
            content += b"".join(decompress(data) for (data,) in packs)
            copy.close()
    if words.lower() in content.decode(errors="replace").lower():
        sys.stdout.buffer.write(path.encode() + b"\\n")
"""


def files_with(words, paths):
    """In another process: closing a database file here would drop this one's locks on it."""
    sent = "\0".join([words, *map(str, paths)]).encode()
    found = subprocess.check_output([sys.executable, "-I", "-c", _SEARCH], input=sent)
    return found.decode().splitlines()
