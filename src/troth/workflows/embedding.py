"""Embed a large history in a second process, while this one extracts memories from it.

It only saves time: whatever that process does not embed, for any reason, is still pending.
"""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from troth.capture.programs import start_module
from troth.search.neural import models


@contextmanager
def embedding(store: str) -> Iterator[Callable[[], int]]:
    """Gives a function that waits for all that is stored by then, and says how much that was."""
    try:
        process = start_module(__name__, store)
    except OSError:
        yield lambda: 0
        return

    def wait() -> int:
        count = process.communicate()[0].strip()
        return int(count) if count.isdigit() else 0

    with process:
        try:
            yield wait
        finally:
            process.kill()


def _serve(store: str) -> None:
    """Turns are there already, and memories are once the input ends. It downloads nothing."""
    gc.set_threshold(50_000)
    from troth.search.index import Index
    from troth.search.neural import embedder
    from troth.store.sqlite import SqliteBackend

    if models.find(models.DEFAULT_MODEL) and not models.damaged(models.DEFAULT_MODEL):
        index = Index(SqliteBackend(store))
        embedded = index.embed_pending()
        embedder.load()
        sys.stdin.read()
        print(embedded + index.embed_pending(), flush=True)
    os._exit(0)  # the other process is waiting, and taking the model apart is slow


if __name__ == "__main__":
    _serve(sys.argv[1])
