"""Who is calling, and from where. An operation reads and writes only through a caller."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from troth.model import NamedTuple
from troth.model.access import OWNER, SERVICES, Key
from troth.model.errors import Unauthenticated
from troth.model.hosts import HOST_SHELLS
from troth.model.workarea import slug
from troth.runtime.home import Home
from troth.runtime.operation import Operation, P, R
from troth.runtime.place import Place
from troth.runtime.request import Request
from troth.runtime.users import KEY_PREFIX
from troth.store.database import Database
from troth.store.directory import Directory

if TYPE_CHECKING:
    from troth.runtime.writing import Writing
    from troth.store.queries.users import UserKey


class Standpoint(NamedTuple):
    """What a caller says of itself. It can narrow what the key allows, and never widen it."""

    workarea: str | None = None
    place: Place | None = None
    agent: str | None = None  # act as this host's agent
    shell: str | None = None  # the same, where the model makes the calls: its shell, or its tools
    user: str | None = None  # act for this user of an application: `users.spelled` gives the id


def host_shell() -> str | None:
    """The host whose agent's shell this process runs in, if any."""
    return next((host for name, host in HOST_SHELLS.items() if os.environ.get(name)), None)


def hash_secret(secret: str) -> str:
    import hashlib

    return hashlib.sha256(secret.strip().encode(errors="replace")).hexdigest()


class Caller:
    def __init__(
        self, home: Home, secret: str | None, standpoint: Standpoint, *, local: bool = True
    ) -> None:
        """With no secret, a local caller is the home's owner and any other is nobody."""
        self.home = home
        self.standpoint = standpoint
        self.local = local
        self.keyless = secret is None
        self.progress: Callable[[int, int], None] = lambda done, total: None
        self.before_call: Callable[[Operation[..., Any], bytes], None] = lambda *_: None
        self._secret_hash = None if secret is None else hash_secret(secret)
        self._has_users_key = (secret or "").strip().startswith(KEY_PREFIX)
        # Only the operations that were written for a user's handle set this.
        self.serves_users = False
        self.is_identified = False  # whether a transaction has found its key valid

    def call(self, operation: Operation[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.call_json(operation, operation.arguments.encode(args, kwargs))

    def call_json(self, operation: Operation[..., R], body: bytes) -> R:
        self.before_call(operation, body)
        return operation(self, **operation.arguments.decode(body))

    def close(self) -> None:
        self.home.close()

    @contextmanager
    def reading(self, workarea: str | None = None) -> Iterator[Request]:
        with self.home.backend.reading() as db:
            yield Request(self, db, workarea)

    @contextmanager
    def writing(self, workarea: str | None = None) -> Iterator["Writing"]:
        from troth.runtime.writing import Writing

        with self.home.writing() as journal:
            yield Writing(self, journal, workarea)

    def was_valid(self) -> bool:
        """Whether its key was valid when this process last looked. It reads nothing."""
        directory = self.home.last_directory
        key = directory and directory.by_secret.get(self._secret_hash or "")
        return bool(key and not key.revoked)

    def limited(self, db: Database) -> "UserKey | None":
        """The key, if it is one that is limited to one user."""
        if not self._has_users_key:
            return None
        from troth.store.queries import users  # here, since hooks import this module

        return users.key(db, self._secret_hash or "")

    def identify(self, directory: Directory, limited: "UserKey | None") -> tuple[Key, Key]:
        """The key presented, and the one that acts. Both are looked up on every request.

        A key that is limited to one user stands for its issuer's, and ends with it.
        """
        if limited:
            presented = directory.keys.get(limited.follows)
        elif self._secret_hash:
            presented = directory.by_secret.get(self._secret_hash)
        else:
            presented = directory.keys[OWNER] if self.local else None
        if presented is None or presented.revoked:
            raise Unauthenticated(
                "auth.invalid",
                "The key is missing, unknown or revoked.",
                "Set TROTH_KEY to a key that an admin made with `troth keys issue`.",
            )
        self.is_identified = True
        host = self.standpoint.agent or self.standpoint.shell
        if limited or not (host and presented.human):
            return presented, presented
        host = slug(host) or "agent"  # as it is enrolled, so that no spelling escapes a denial
        # Under a service's name, an agent would read and withdraw that service's proposals.
        agent = presented.delegate(f"{host}-agent" if host in SERVICES else host)
        agent = directory.keys.get(agent.name, agent)
        if agent.revoked:
            raise Unauthenticated(
                "auth.revoked", f"The key {agent.name} is revoked.", f"Run `troth connect {host}`."
            )
        return presented, agent
