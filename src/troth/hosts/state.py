"""What hooks read and keep between runs: small owner-only files, with no memory text in them."""

import os
import time
from json import loads
from zlib import crc32

from troth.model.errors import Invalid
from troth.runtime.head_note import private

KEPT_FOR = 30 * 86400  # seconds: as long as hosts keep a session to resume


def environment_path(home: str, host: str) -> str:
    return os.path.join(home, "hosts", f"{host}.env.json")


def adopt_environment(home: str, host: str) -> None:
    """Take on what `troth connect` kept for a host, since hosts do not pass on the shell's."""
    path = environment_path(home, host)
    try:
        with open(path, "rb") as file:
            os.environ.update(loads(file.read()))
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, ValueError, TypeError) as error:
        hint = f"Remove it, and run `troth connect {host}`."
        raise Invalid("host.damaged", f"{path} cannot be read.", hint) from error


class Shown:
    """What one agent has been given in its session: ids and marks."""

    def __init__(self, home: str, host: str, session: str, agent: str = "") -> None:
        """A subagent has a list of its own, since it sees nothing that its parent was given."""
        self._home, self._folder = home, os.path.join(home, "shown")
        whose = ascii(f"{session}/{agent}" if agent else session)
        name = f"{host}-{crc32(whose.encode())}"  # so that erasing it leaves no name here
        self._path = os.path.join(self._folder, name) if session else ""

    def read(self) -> list[str]:
        try:
            with open(self._path, "rb") as file:
                return file.read().decode(errors="replace").split()
        except OSError:
            return []

    def add(self, ids: list[str]) -> bool:
        """Whether they were noted. If not they are given again, which is better than nothing."""
        if not (ids and self._path):
            return False
        try:
            for folder in (self._home, self._folder):
                os.makedirs(folder, 0o700, exist_ok=True)
            with open(self._path, "ab", opener=private) as file:
                file.write("".join(f"{id}\n" for id in ids).encode())
        except OSError:
            return False
        return True

    def forget(self) -> None:
        from contextlib import suppress

        with suppress(OSError):
            os.unlink(self._path)

    def prune(self) -> None:
        from contextlib import suppress

        oldest = time.time() - KEPT_FOR
        with suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                if entry.stat().st_mtime < oldest:
                    os.unlink(entry)
