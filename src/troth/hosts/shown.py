"""What one agent has been given in its session: ids and marks, with no memory text."""

import os
import time
from zlib import crc32

KEPT_FOR = 30 * 86400  # seconds: as long as hosts keep a session to resume


class Shown:
    def __init__(self, home: str, host: str, session: str, agent: str = "") -> None:
        """A subagent has a list of its own, since it sees nothing that its parent was given."""
        self._home = home
        self._folder = os.path.join(home, "shown")
        whose = ascii(f"{session}/{agent}" if agent else session)
        name = f"{host}-{crc32(whose.encode())}"  # so that erasing it leaves no name here
        self._path = os.path.join(self._folder, name) if session else ""

    def read(self) -> list[str]:
        try:
            with open(self._path, encoding="utf-8", errors="replace") as file:
                return file.read().split()
        except OSError:
            return []

    def add(self, ids: list[str]) -> bool:
        """Whether they were noted. If not they are given again, which is better than nothing."""
        if not (ids and self._path):
            return False
        try:
            for folder in (self._home, self._folder):
                os.makedirs(folder, 0o700, exist_ok=True)
            with open(self._path, "ab", opener=lambda at, how: os.open(at, how, 0o600)) as file:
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
