"""Read a large history in a second process, while this one stores what was read before.

The second process also counts terms, and redacts while it has time to spare. It only saves time:
whatever it does not deliver, for any reason, is done here.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from queue import Queue

from troth.capture import redact
from troth.capture.transcripts.batches import Batch
from troth.capture.transcripts.files import read
from troth.model.errors import Invalid
from troth.search import tables

_MOST_WAITING = 16  # messages
_LEAD = 4  # messages that wait, from which the storing process is the slower one
_WHOLE, _FAILED = "whole", "failed"  # what follows a file's batches

# A batch with the redacted forms of some of its texts and the terms of all, or the end of a file.
Message = tuple[Batch, dict[str, str], dict[str, tuple[bytes, bytes, int]]] | str


class Ahead:
    def __init__(self, files: list[Path]) -> None:
        """The files are read from their start, and must be asked for in this order."""
        self._files = deque(files)
        self._in_file = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])},
        )
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            pickle.dump(files, pipe)

    def read(self, file: Path, resume: str | None, only: str) -> Iterator[Batch]:
        delivered = 0
        if self._files and self._files[0] == file:
            self._files.popleft()
            while self._in_file:  # the store refused the last file before its end
                self._receive()
            while not isinstance(message := self._receive(), str):
                batch, redact.done_ahead, tables.done_ahead = message
                delivered += 1
                yield batch
            if message == _WHOLE:
                return
        yield from islice(read(file, resume, only), delivered, None)

    def close(self) -> None:
        redact.done_ahead, tables.done_ahead = {}, {}
        with self._process:
            self._process.kill()

    def _receive(self) -> Message:
        assert self._process.stdout
        try:
            message: Message = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            message = _FAILED
            self._files.clear()
        self._in_file = not isinstance(message, str)
        return message


def _messages(files: list[Path], is_ahead: Callable[[], bool]) -> Iterator[Message]:
    for file in files:
        try:
            for batch in read(file):
                texts = {turn.text for turn in batch.turns}
                clean = {text: redact.redact(text) for text in texts if is_ahead()}
                kept = (clean.get(text, text) for text in texts)
                yield batch, clean, {text: tables.packed_terms(text) for text in kept}
            yield _WHOLE
        except Invalid:
            yield _FAILED


def _serve() -> None:
    """A thread writes, since a pipe takes less than a batch and reading would wait for it."""
    gc.set_threshold(50_000)
    sys.setswitchinterval(0.0005)  # or the thread would wait 5 ms before each write
    waiting = Queue[bytes](_MOST_WAITING)

    def write() -> None:
        try:
            while data := waiting.get():
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
        finally:
            os._exit(0)  # also when the other process is gone

    threading.Thread(target=write).start()
    try:
        for message in _messages(pickle.load(sys.stdin.buffer), lambda: waiting.qsize() >= _LEAD):
            waiting.put(pickle.dumps(message))
    finally:
        waiting.put(b"")


if __name__ == "__main__":
    _serve()
