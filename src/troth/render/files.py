"""Writing a file so that it appears whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(
    path: Path, drafts: Path | None = None, *, keep_mode: bool = False, durable: bool = True
) -> Iterator[BinaryIO]:
    """It is drafted beside `path`, or in `drafts`. Unless `keep_mode`, only its owner reads it."""
    handle, draft = tempfile.mkstemp(".part", f"{path.name[:40]}.", drafts or path.parent)
    try:
        with open(handle, "wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(handle)
        if keep_mode and path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise
