"""A note that spares `troth ingest` its work while nothing that it depends on has changed.

Checking it needs only the sizes and times of files, so this imports neither the store nor a reader.
"""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any
from zlib import crc32

from troth.capture.host_folders import find, roots_of
from troth.runtime.head_note import SHEETS, load_json, noted_head, save_json
from troth.runtime.home import REGISTER, home_path, read_config, setting
from troth.search.neural import models

_TRUSTED_SECONDS = 3600


class IdleNote:
    def __init__(self, home: str | None, paths: Sequence[str], options: object) -> None:
        """`options` is whatever else decides what the command does."""
        self.home, self._paths = home_path(home), paths
        self._options = options, sorted(os.environ.items())
        self._file = os.path.join(self.home, SHEETS, "ingest")
        self._inputs, self._store = self._inputs_now(), self._store_now()

    def result(self) -> dict[str, Any] | None:
        """What `ingest` would give, if a run under the same conditions had nothing to do."""
        match load_json(self._file):
            case [self._inputs, self._store, float(at), dict(result), list(watched), digest]:
                if 0 <= time.time() - at < _TRUSTED_SECONDS and digest == _digest(watched):
                    return result
        return None

    def has_same_inputs(self) -> bool:
        return self._inputs == self._inputs_now()

    def store_has_changed(self) -> bool:
        """Close the store first, since closing it writes."""
        before, self._store = self._store, self._store_now()
        return before != self._store

    def save(self, result: object, watched: list[str], head: str | None) -> None:
        """`result` is of a run since the last look at the store. If it wrote, no note fits.

        `watched` has memories' words, as they were at `head`. They may have been erased since.
        """
        note = [self._inputs, self._store, time.time(), result, watched, _digest(watched)]
        with suppress(OSError):
            save_json(self._file, note)
            if noted_head(self.home) != head:
                os.unlink(self._file)

    def _inputs_now(self) -> int:
        roots = roots_of(self._paths)
        files = [*map(str, find(roots))]
        databases = [file for file in files if not file.endswith((".jsonl", ".json"))]
        logs = [f"{os.path.realpath(file)}-wal" for file in databases]
        settings = [os.path.join(self.home, name) for name in ("config.toml", REGISTER)]
        paths = [*files, *logs, *settings, *map(str, self._paths), __file__]
        return _digest(paths, self._options)

    def _store_now(self) -> int:
        model = models.find(setting(read_config(self.home), "TROTH_MODEL") or models.DEFAULT_MODEL)
        made = [*model, models.derived_path(model.fingerprint())] if model else []
        store = os.path.join(self.home, "troth.db")
        return _digest([store, f"{store}-wal", *made], noted_head(self.home))


def _digest(paths: Iterable[str], *more: object) -> int:
    stamps = []
    for path in paths:
        with suppress(OSError, ValueError):  # the latter for a name that no file could have
            if (found := os.stat(path)).st_size or not path.endswith("-wal"):
                stamps.append((path, found.st_ino, found.st_size, found.st_mtime_ns))
    return crc32(ascii((stamps, more)).encode())
