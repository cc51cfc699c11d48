"""The doctor: what is wrong with this installation, and the fix. It repairs nothing itself."""

import difflib
import os
import shlex
import stat
import time
from collections.abc import Iterator
from contextlib import closing

from troth.model.dates import from_micros
from troth.model.errors import TrothError
from troth.model.health import Finding
from troth.ops.access.keys import whoami
from troth.runtime.caller import Caller
from troth.runtime.connecting import connect
from troth.runtime.home import Home, StrPath, home_path, read_config
from troth.runtime.operation import Client
from troth.runtime.storage import foreign_storage
from troth.runtime.unfinished import is_unfinished
from troth.store.queries import head
from troth.store.sqlite import FILE_NAME, disk_is_full, full_disk, log_kept

_PASSING = ("store.missing", "store.locked", "store.migrating")  # these go away in ordinary use
_OWN_SETTINGS = ("database_url", "signing_key_file", "model", "allowed_hosts")
_FEW_PENDING = 100
_PATIENCE = 2.0  # seconds: longer than an ordinary write holds the lock


def failed(check: str, error: TrothError) -> Finding:
    return Finding(
        check, "warning" if error.code in _PASSING else "error", error.message, error.hint
    )


def doctor(home: StrPath | None = None, key: str | None = None) -> list[Finding]:
    """Examine a home or a server. A store that cannot be opened is a finding, not a failure."""
    with log_kept(os.path.join(home_path(home), FILE_NAME)):
        return [*_modes(home_path(home)), *_location(home_path(home)), *_opened(home, key)]


def _opened(home: StrPath | None, key: str | None) -> Iterator[Finding]:
    try:
        with closing(connect(home, key, create=False, patience=_PATIENCE)) as connection:
            if isinstance(connection, Caller):
                yield from _store(connection.home)
            me = connection.call(whoami)
            yield Finding("identity", "ok", f"Acting as {me.name} ({me.held_by}).")
            if is_unfinished(home_path(home)):
                message = "An erasure was interrupted, and may have left copies."
                yield Finding("erasure", "warning", message, "Run `troth erase --finish`.")
            yield from _settings(home_path(home))
            yield from _folders(Client(connection, home_path(home)))
    except TrothError as error:
        yield failed("identity" if error.code.startswith("auth.") else "store", error)


def _store(home: Home) -> Iterator[Finding]:
    with home.backend.reading() as db:
        last = head.read(db)
        if not head.file_is_sound(db):
            fix = "Run `troth rebuild`; if that fails too, restore a backup."
            yield Finding("store", "error", "The store's file is damaged.", fix)
            return
        index = home.index.status(db)
    try:
        if db.dialect == "sqlite" and disk_is_full(home.path):
            raise full_disk(home.path)
        with home.backend.writing():
            where = home.path if db.dialect == "sqlite" else "PostgreSQL"
        yield Finding("store", "ok", f"The store in {where} can be read and written.")
    except TrothError as error:
        yield failed("store", error)
    if last.is_ahead_of(time.time_ns() // 1000):
        yield Finding(
            "clock",
            "error",
            f"The last change is dated {from_micros(last.at):%Y-%m-%d %H:%M} UTC, which is ahead of"
            " this machine's clock. Every new change is dated after it.",
            "If the clock is wrong, set it. If it is right, run `troth rebuild --fix-clock`.",
        )

    try:
        if home.signer.sign(last.seq, last.hash) == last.signature:
            yield Finding("signing key", "ok", "It signed the journal's last entry.")
        else:
            fix = "Run `troth verify`, then restore the store and its key from one backup."
            yield Finding("signing key", "error", "It did not sign the journal's last entry.", fix)
    except TrothError as error:
        yield failed("signing key", error)
    if os.path.dirname(home.signing_key_path) != home.path:
        yield from _exposed([home.signing_key_path])

    from troth.search.neural.models import runtime_problem, without

    if problem := runtime_problem():
        yield Finding("model", "warning", problem.message, f"{problem.hint} {without(index.model)}")
        return
    embed = "Run `troth session-reindex`."
    yield from _models(index.model, available=index.model_available)
    if index.needs_reindex:
        yield Finding(
            "index", "warning", "Another model made its vectors, so search is by keyword.", embed
        )
    elif index.pending > (_FEW_PENDING if index.model_available else 0):
        yield Finding("index", "warning", "Some text is found only by keyword so far.", embed)
    elif index.pending:
        yield Finding("index", "ok", "The next search will embed the few texts that wait.")
    else:
        yield Finding("index", "ok", "Everything is indexed.")


def _models(name: str, *, available: bool) -> Iterator[Finding]:
    from troth.search.neural import embedder, models

    if models.damaged(models.RERANKER):
        fix = f"Remove {' and '.join(map(os.path.realpath, models.damaged(models.RERANKER)))}."
        yield Finding("reranker", "warning", "The model for deep search is damaged.", fix)
    if models.damaged(name):
        fix = "Run `troth session-reindex` while online, to download it again."
        yield Finding("model", "error", f"The files of {name} are damaged.", fix)
    elif not available:
        message = f"{name} is not on this machine."
        fix = "Run `troth session-reindex` while online, or set TROTH_MODEL to a model's folder."
        yield Finding("model", "warning", message, f"{fix} {models.without(name)}")
    else:
        try:
            embedder.load(name, download=False)
            yield Finding("model", "ok", f"{name} is on this machine, and loads.")
        except TrothError as error:
            yield failed("model", error)


def _settings(home: str) -> Iterator[Finding]:
    from troth.workflows.settings import Settings, read_settings

    known = (*_OWN_SETTINGS, *Settings.__struct_fields__)
    for name in sorted(read_config(home).keys() - {*known}):
        nearest = difflib.get_close_matches(name, known, 1)
        fix = f"Did you mean `{nearest[0]}`?" if nearest else f"Use one of {', '.join(known)}."
        yield Finding("settings", "warning", f"`{name}` in config.toml is no setting.", fix)
    try:
        read_settings(home)
    except TrothError as error:
        yield failed("settings", error)


def _folders(client: Client) -> Iterator[Finding]:
    from troth.workflows.folders import is_stale, registered

    for root in registered(client):
        try:
            if is_stale(client, root):
                fix = f"Run `troth render --memory-root {shlex.quote(str(root))}`."
                yield Finding("folder", "warning", f"{root} is behind what is approved.", fix)
        except TrothError as error:
            yield failed("folder", error)
        except OSError as error:
            message = f"{root} cannot be read: {error.strerror}."
            yield Finding("folder", "warning", message, "Check its permissions.")


def _location(home: str) -> Iterator[Finding]:
    """SQLite's locks and log do not survive being copied file by file, or shared by machines."""
    if where := foreign_storage(home):
        yield Finding(
            "location",
            "warning",
            f"The home is in {where}, which can damage its store and copies its signing key.",
            "Move it to this machine's own disk, and use `troth sync FOLDER` between machines.",
        )


def _modes(home: str) -> Iterator[Finding]:
    names = ("troth.db", "troth.db-wal", "signing.key", "pairing.json", "config.toml")
    if os.name == "posix" and os.path.isdir(home):
        yield from _exposed([os.path.join(home, name) for name in names]) or [
            Finding("permissions", "ok", "Only you can read the store and its key.")
        ]


def _exposed(paths: list[str]) -> list[Finding]:
    others = stat.S_IRWXG | stat.S_IRWXO
    loose = [path for path in paths if os.path.exists(path) and os.stat(path).st_mode & others]
    if not (loose and os.name == "posix"):
        return []
    message = f"Other users may read {', '.join(map(os.path.basename, loose))}."
    return [Finding("permissions", "warning", message, f"Run `chmod 600 {shlex.join(loose)}`.")]
