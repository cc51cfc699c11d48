"""Copies of a whole home. Those under its `backups` folder are replaced by an erasure."""

import os
import shutil
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING

from troth.model.errors import Conflict, Invalid, Unavailable
from troth.render.files import replacing
from troth.runtime import following
from troth.store import audit
from troth.store.copying import copy_store, last_entry
from troth.store.sqlite import FILE_NAME

if TYPE_CHECKING:
    from troth.runtime.home import Home, StrPath

FOLDER = "backups"


def back_up(home: "Home", folder: "StrPath | None" = None, *, with_key: bool = True) -> str:
    own = os.path.realpath(os.path.join(home.path, FOLDER))
    name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(2).hex()}"
    path = os.path.realpath(os.path.expanduser(folder or os.path.join(own, name)))
    if path.startswith(os.path.realpath(home.path) + os.sep) and os.path.dirname(path) != own:
        raise Invalid(
            "backup.inside_home",
            f"An erasure would not find a backup in {path}.",
            "Give a folder outside the home, or none.",
        )
    if os.path.exists(path) and not (os.path.isdir(path) and not os.listdir(path)):
        raise Conflict("backup.exists", f"{path} is already there.", "Give a new or empty folder.")
    draft = None
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        draft = tempfile.mkdtemp(".partial", _draft_prefix(path), os.path.dirname(path))
        if with_key and os.path.exists(home.signing_key_path):
            with replacing(Path(draft, "signing.key")) as copy:
                copy.write(Path(home.signing_key_path).read_bytes())
        # An erasure in the restored home must still find the memory folders and shared files.
        if os.path.isdir(register := home.register_path):
            shutil.copytree(register, os.path.join(draft, os.path.basename(register)))
        for top, workarea in following.checkouts(home.path):
            following.note_checkout(draft, top, workarea)
        Path(draft, FILE_NAME).touch(0o600)
        with home.backend.reading() as db:
            copy_store(db, os.path.join(draft, FILE_NAME), home.index.reset)
        if os.path.isdir(path):
            os.rmdir(path)
        os.rename(draft, path)
    except OSError as error:
        raise Unavailable(
            "backup.failed",
            f"The backup {path} could not be made: {error.strerror}.",
            "Check the folder's permissions and free space.",
        ) from error
    finally:
        if draft:
            shutil.rmtree(draft, ignore_errors=True)
    return path


def _draft_prefix(path: str) -> str:
    return f"{os.path.basename(path)[:40]}."


def remove_drafts(path: str) -> None:
    """Remove what killed attempts at the backup `path` left beside it."""
    folder = os.path.dirname(path)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.startswith(_draft_prefix(path)) and name.endswith(".partial"):
            shutil.rmtree(os.path.join(folder, name))


def own_backups(home: "Home", lacking: int | None = None) -> list[str]:
    """Those under the home, half-made ones included; with `lacking`, those without that entry."""
    folder = os.path.join(home.path, FOLDER)
    found = [os.path.join(folder, n) for n in os.listdir(folder)] if os.path.isdir(folder) else []
    return sorted(
        path
        for path in found
        if os.path.isfile(file := os.path.join(path, FILE_NAME))
        and (lacking is None or last_entry(file) < lacking)
    )


def check_journal(home: "Home", otherwise: str, *, signed: bool = True) -> int:
    """How many entries it has. A copy of a broken journal must not take a sound one's place."""
    with home.backend.reading() as db:
        return audit.check_journal(db, home.signer.public_key if signed else None, otherwise)
