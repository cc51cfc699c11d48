"""Logins to the console. The store keeps each by its hash, so any server of a team honours it."""

import secrets
import time
from typing import Literal

from msgspec import Struct

from troth.model.errors import Refused, Unauthenticated
from troth.runtime.caller import Caller, Standpoint, hash_secret
from troth.runtime.home import Home
from troth.runtime.operation import operation
from troth.store.working import logins

Topic = Literal["login", "login link"]

SECONDS: dict[Topic, int] = {"login": 12 * 3600, "login link": 5 * 60}


class LoginLink(Struct):
    token: str  # shown this once; only its hash is stored
    seconds: int


class _LoggedIn(Caller):
    """Whoever presented a key earlier. Its hash is empty for the owner, who has no secret."""

    def __init__(self, home: Home, secret_hash: str) -> None:
        super().__init__(home, None, Standpoint(), local=not secret_hash)
        self.keyless, self._secret_hash = not secret_hash, secret_hash


@operation("writes")
def login_link(caller: Caller) -> LoginLink:
    """A token that logs the calling person in to the console: once, and only if used soon."""
    with caller.reading() as request:
        if not request.key.human:
            raise Refused(
                "key.human_required",
                "Only a person opens the console by a link, and this caller is an agent.",
                "Run `troth ui` in a terminal of your own.",
            )
    return LoginLink(_issue(caller, "login link"), SECONDS["login link"])


def log_in(home: Home, secret: str) -> str:
    """Exchange a key for a login's token."""
    return _issue(Caller(home, secret, Standpoint(), local=False), "login")


def follow_link(home: Home, token: str) -> str:
    """Exchange a link's token for a login's."""
    _holder(home, "login link", token)  # so that a stranger never takes the write lock
    return _issue(_as_caller(home, _take(home, "login link", token)), "login")


def resume(home: Home, token: str) -> Caller:
    """Who is logged in. Every operation checks again that their key still stands."""
    return _holder(home, "login", token)


def log_out(home: Home, token: str) -> None:
    """End all of the key's logins and unused links, in every browser."""
    with home.backend.writing() as db:
        if login := logins.find(db, "login", hash_secret(token)):
            logins.drop_all_of(db, login.secret_hash)


def _issue(caller: Caller, topic: Topic) -> str:
    with caller.reading() as request:
        hashes = {key.name: hashed for hashed, key in request.directory.by_secret.items()}
        secret_hash = "" if caller.keyless else hashes[request.presented.name]
    token, now = secrets.token_urlsafe(32), _now()
    login = logins.Login(secret_hash, now + SECONDS[topic] * 10**6)
    with caller.home.backend.writing() as db:
        logins.drop_expired(db, now)
        logins.add(db, topic, hash_secret(token), login)
    return token


def _now() -> int:
    return int(time.time() * 10**6)


def _holder(home: Home, topic: Topic, token: str) -> Caller:
    with home.backend.reading() as db:
        return _as_caller(home, logins.find(db, topic, hash_secret(token)))


def _take(home: Home, topic: Topic, token: str) -> logins.Login | None:
    with home.backend.writing() as db:
        return logins.take(db, topic, hash_secret(token))


def _as_caller(home: Home, login: logins.Login | None) -> Caller:
    if login is None or login.expires_at <= _now():
        raise Unauthenticated(
            "auth.expired",
            "That link or login has expired, or was already used.",
            "Run `troth ui` for a new link, or log in with a key.",
        )
    return _LoggedIn(home, login.secret_hash)
