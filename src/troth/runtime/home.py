"""A home: the folder with the settings and the signing key, and the store that it opens."""

import os
from _thread import _local  # `threading.local`, without the import that costs a hook 0.5 ms
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from troth.model.access import OWNER
from troth.model.errors import Invalid, Unavailable
from troth.model.workarea import root_of
from troth.runtime.head_note import note_head, save_json
from troth.runtime.place import storable
from troth.store import schema
from troth.store.database import Backend, Database, Row
from troth.store.directory import Directory
from troth.store.queries import head

if TYPE_CHECKING:
    from troth.runtime.grouping import WriteGroups
    from troth.search.index import Index
    from troth.store.chain import Signer
    from troth.store.journal import Journal

StrPath = str | os.PathLike[str]

REGISTER = "folders"  # in the home: an entry for each memory folder rendered from it

_DELIVERIES = "deliveries"  # in the home: what hooks gave, until the next write stores it
_DEFAULT = "~/.troth"


def home_path(given: StrPath | None = None) -> str:
    if given == "":
        raise Invalid("home.empty", "The home's path is empty.", "Name a folder, or leave it out.")
    return os.path.abspath(os.path.expanduser(given or os.environ.get("TROTH_HOME") or _DEFAULT))


def has_folders(home: str) -> bool:
    return os.path.isdir(os.path.join(home, REGISTER))


class Home:
    """Safe to share between threads."""

    def __init__(
        self,
        path: StrPath | None = None,
        *,
        create: bool = True,
        patience: float = 120.0,
        migrate: bool = True,
    ) -> None:
        """`patience` is how many seconds to wait for the store."""
        self.path = home_path(path)
        if (shown := storable(self.path)) != self.path:
            raise Invalid("home.invalid", f"The path {shown} is not UTF-8.", "Name another home.")
        # Removes the copies that only a server knows of, and says why any is left.
        self.after_erasing: Callable[[], list[str]] = list
        self.last_directory: Directory | None = None
        self._active = _local()
        self._groups: WriteGroups | None = None
        self.backend = self._connect(create, patience)
        with ExitStack() as unless_usable:
            unless_usable.callback(self.close)
            with self.backend.reading() as db:
                version = head.version(db)
            if version is None and not create:
                raise self._missing()
            if version is None:
                self._create()
            elif version >= schema.VERSION:
                schema.check_version(version)
            elif migrate:
                from troth.runtime.migrating import bring_up_to_date

                bring_up_to_date(self, patience)
            unless_usable.pop_all()

    def close(self) -> None:
        self.backend.close()

    def setting(self, name: str) -> str | None:
        return setting(self._config, name)

    def redact(self, text: str) -> str:
        from troth.capture.injected import without_private
        from troth.capture.redact import redact

        text = without_private(text)
        return redact(text) if self._redacts else text

    @cached_property
    def is_default(self) -> bool:
        return self.path == home_path(_DEFAULT)

    @cached_property
    def index(self) -> "Index":
        from troth.search.index import Index

        return Index(self.backend, self.setting("TROTH_MODEL"))

    @cached_property
    def notes_its_head(self) -> bool:
        """Whether every change to the store is made through this folder, so hooks can see it."""
        return not self.setting("TROTH_DATABASE_URL")

    @property
    def register_path(self) -> str:
        return os.path.join(self.path, REGISTER)

    @cached_property
    def signing_key_path(self) -> str:
        chosen = self.setting("TROTH_SIGNING_KEY_FILE") or "signing.key"
        return os.path.join(self.path, os.path.expanduser(chosen))

    @property
    def holds_signing_key(self) -> bool:
        """A key that its owner keeps elsewhere is left out of the backups that nobody asked for."""
        return os.path.dirname(self.signing_key_path) == self.path

    @cached_property
    def signer(self) -> "Signer":
        from troth.store.chain import Signer

        return Signer(self.signing_key_path, create=False)

    def directory(self, db: Database) -> Directory:
        journal: Journal | None = getattr(self._active, "journal", None)
        stamp = journal.directory_stamp if journal else head.read(db).directory_stamp
        directory = self.last_directory
        if directory is None or directory.stamp != stamp:
            directory = self.last_directory = Directory(db, stamp)
        return directory

    @contextmanager
    def writing(self) -> Iterator["Journal"]:
        """One transaction, durable when it ends. One begun inside another joins it."""
        if outer := getattr(self._active, "journal", None):
            yield outer
            return
        waiting = self._active.waiting = dict[Callable[[], object], None]()
        groups = None if self.backend.in_transaction() else self._groups
        with groups.writing() if groups else self._transaction() as journal:
            self._active.journal = journal
            try:
                yield journal
            finally:
                self._active.journal = None
        for work in waiting:
            work()

    def group_writes(self) -> None:
        """From now on, threads that wait to write share a commit."""
        from troth.runtime.grouping import WriteGroups

        self._groups = WriteGroups(self.backend, self._transaction)

    @contextmanager
    def _transaction(self) -> Iterator["Journal"]:
        from troth.store.journal import Journal

        index = self.index
        with self.backend.writing() as db:
            left = self._take_deliveries(db)  # first, so that an erasure finds them
            yield (journal := Journal(db, self.signer))
            if journal.finish():
                index.follow(db)
                if self.notes_its_head:
                    note_head(self.path, journal.hash)
            for path in left:
                with suppress(OSError):  # a repeat in the log is no reason to refuse a write
                    os.unlink(path)

    def log_deliveries(self, rows: list[Row]) -> None:
        """Leave them for the next write if that is sure to find them. A hook then waits for
        neither the write lock nor the disk."""
        if self.notes_its_head:
            with suppress(OSError):
                save_json(os.path.join(self.path, _DELIVERIES, f"{os.urandom(8).hex()}.json"), rows)
            return
        from troth.store.working import deliveries

        with self.backend.writing() as db:
            deliveries.add(db, rows)

    def store_deliveries(self) -> None:
        """Bring the log up to date before it is read, unless the store cannot be written."""
        if self._deliveries_left():
            with suppress(Unavailable), self.writing():
                pass

    def _deliveries_left(self) -> list[str]:
        folder = os.path.join(self.path, _DELIVERIES)
        names = os.listdir(folder) if self.notes_its_head and os.access(folder, os.W_OK) else []
        return [os.path.join(folder, name) for name in names if name.endswith(".json")]

    def _take_deliveries(self, db: Database) -> list[str]:
        """Returns their files, to be deleted before the write lock is given up."""
        if paths := self._deliveries_left():
            from troth.store.working import deliveries

            for path in paths:
                with suppress(OSError), open(path, "rb") as file:
                    deliveries.add(db, deliveries.rows_in(file.read()))
        return paths

    def once_committed(self, work: Callable[[], object]) -> None:
        """Do it now, or inside a transaction when that commits: never if it is rolled back."""
        if getattr(self._active, "journal", None):
            self._active.waiting[work] = None
        else:
            work()

    @cached_property
    def _redacts(self) -> bool:
        return switched_on(self.setting("SECRET_REDACTION_ENABLED") or "true")

    @cached_property
    def _config(self) -> dict[str, Any]:
        return read_config(self.path)

    def _connect(self, create: bool, patience: float) -> Backend:
        try:
            if create:
                os.makedirs(self.path, mode=0o700, exist_ok=True)
        except OSError as error:
            raise Unavailable(
                "store.read_only",
                f"The home {self.path} cannot be made: {error.strerror}.",
                "Pass a folder that you can write as --home.",
            ) from error
        if url := self.setting("TROTH_DATABASE_URL"):
            from troth.store.postgres import PostgresBackend

            return PostgresBackend(url, patience=patience)
        from troth.store.sqlite import FILE_NAME, SqliteBackend

        file = os.path.join(self.path, FILE_NAME)
        if not (create or os.path.exists(file)):
            raise self._missing()
        return SqliteBackend(file, patience=patience)

    def _missing(self) -> Unavailable:
        return Unavailable(
            "store.missing", f"There is no store in {self.path}.", "Run `troth init`."
        )

    def _create(self) -> None:
        from troth.model import events
        from troth.store.chain import Signer
        from troth.store.journal import create_tables

        with self.backend.writing() as db:
            if head.version(db):
                return  # another process was first
            self.signer = Signer(self.signing_key_path, create=True)
            create_tables(db)
            self.index.reset(db)
            with self.writing() as journal:
                journal.append(OWNER, events.HomeCreated(journal.seal(os.urandom(32).hex())))
                journal.append(OWNER, events.WorkareaCreated(root_of(OWNER), OWNER))
                journal.append(OWNER, events.KeyIssued(OWNER, OWNER, "owner", "human"))


def setting(config: dict[str, Any], name: str) -> str | None:
    """From the environment, else from `config.toml`, where TROTH_MODEL is `model`."""
    value = os.environ.get(name) or config.get(name.lower().removeprefix("troth_"))
    return None if value is None else str(value)


def switched_on(value: str) -> bool:
    return value.strip().lower() not in ("false", "0", "no", "off")


def read_config(home: str) -> dict[str, Any]:
    path = os.path.join(home, "config.toml")
    if not os.path.exists(path):
        return {}
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            return {name.lower(): value for name, value in tomllib.loads(file.read()).items()}
    except (OSError, ValueError) as error:
        raise Invalid(
            "config.invalid", f"{path} cannot be read: {error}.", "Correct it and save it as UTF-8."
        ) from error
