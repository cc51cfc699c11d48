"""Logins to the console. The store keeps each by its hash, so any server of a team honours it."""

import secrets
import time
from typing import Literal

from msgspec import Struct

from troth.model.errors import Unauthenticated
from troth.ops.access.keys import human_required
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

    def __init__(self, home: Home, login: logins.Login | None) -> None:
        if login is None or login.expires_at <= time.time() * 10**6:
            raise Unauthenticated(
                "auth.expired",
                "That link or login has expired, or was already used.",
                "Run `troth ui` for a new link, or log in with a key.",
            )
        super().__init__(home, None, Standpoint(), local=not login.secret_hash)
        self.keyless, self._secret_hash = not login.secret_hash, login.secret_hash


@operation("writes")
def login_link(caller: Caller) -> LoginLink:
    """A token that logs the calling person in to the console: once, and only if used soon."""
    with caller.reading() as request:
        if not request.key.human:
            hint = "Run `troth ui` in a terminal of your own."
            raise human_required("opens the console by a link, and this caller is an agent", hint)
    return LoginLink(_issue(caller, "login link"), SECONDS["login link"])


def log_in(home: Home, secret: str) -> str:
    """Exchange a key for a login's token."""
    return _issue(Caller(home, secret, Standpoint(), local=False), "login")


def follow_link(home: Home, token: str) -> str:
    """Exchange a link's token for a login's."""
    resume(home, token, "login link")  # so that a stranger never takes the write lock
    with home.backend.writing() as db:
        link = logins.take(db, "login link", hash_secret(token))
    return _issue(_LoggedIn(home, link), "login")


def resume(home: Home, token: str, topic: Topic = "login") -> Caller:
    """Who is logged in. Every operation checks again that their key is still valid."""
    with home.backend.reading() as db:
        return _LoggedIn(home, logins.find(db, topic, hash_secret(token)))


def log_out(home: Home, token: str) -> None:
    """End all of the key's logins and unused links, in every browser."""
    with home.backend.writing() as db:
        if login := logins.find(db, "login", hash_secret(token)):
            logins.drop_all_of(db, login.secret_hash)


def _issue(caller: Caller, topic: Topic) -> str:
    with caller.reading() as request:
        hashes = {key.name: hashed for hashed, key in request.directory.by_secret.items()}
        secret_hash = "" if caller.keyless else hashes[request.presented.name]
    token, now = secrets.token_urlsafe(32), int(time.time() * 10**6)
    login = logins.Login(secret_hash, now + SECONDS[topic] * 10**6)
    with caller.home.backend.writing() as db:
        logins.drop_expired(db, now)
        logins.add(db, topic, hash_secret(token), login)
    return token
