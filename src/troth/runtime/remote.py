"""Running operations on a Troth server. Nothing is stored on this machine."""

import http.client
import json
import os
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import msgspec

from troth.model import errors
from troth.model.errors import Invalid, TrothError, Unauthenticated, Unavailable
from troth.runtime.caller import Standpoint
from troth.runtime.operation import Operation, P, R

# Arguments that must arrive as they are, to name the same thing again. All others are redacted.
_IDENTIFIERS = {
    *("id", "ids", "shown", "name", "names", "session", "topic", "workarea", "secret"),
    *("path", "cwd", "place"),  # of a transcript's origin
}
_ERRORS = {kind.status: kind for kind in TrothError.__subclasses__()} | {413: errors.Invalid}
_PASSING = ("store.unreachable", "server.unreachable")

# The shares of its patience for which a client keeps trying. A server that it has reached may be
# restarting; one that it never has is more likely not there.
_RETRYING, _RETRYING_AT_FIRST = 1 / 4, 1 / 60
_ROUND_TRIPS = 0.5  # seconds
_BYTES_A_SECOND = 500_000


class Remote:
    """Safe to share between threads."""

    local = False

    def __init__(
        self, url: str, secret: str | None, standpoint: Standpoint, patience: float = 120.0
    ) -> None:
        """`patience` is how many seconds to wait for an answer, beyond its time in transit."""
        self.standpoint = standpoint
        self.progress: Callable[[int, int], None] = lambda done, total: None
        self.before_call: Callable[[Operation[..., Any], bytes], None] = lambda *_: None
        self._patience = patience
        self._idle: list[http.client.HTTPConnection] = []
        self._reached = threading.Event()  # shared with copies of this connection
        try:
            self._url = urlsplit(url.strip().rstrip("/"))
            if self._url.scheme not in ("http", "https") or "@" in self._url.netloc:
                raise ValueError
            if not (self._url.hostname and self._url.path.isascii()):
                raise ValueError
            self._connection().putrequest("POST", self._url.path)  # checks both, and sends nothing
        except (ValueError, http.client.InvalidURL) as error:
            raise Invalid(
                "server.url_invalid",
                "TROTH_URL is not a server's address.",
                "Write it as https://memory.example.com or http://127.0.0.1:8787.",
            ) from error
        secret = (secret or "").strip()
        if not (secret and secret.isascii() and secret.isprintable()):
            raise Unauthenticated(
                "auth.invalid",
                "TROTH_URL is set, and TROTH_KEY has no key.",
                "Set TROTH_KEY to a key that an admin made with `troth keys issue`.",
            )
        self._headers = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}

    def call(self, operation: Operation[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        body = operation.arguments.encode(args, kwargs)
        self.before_call(operation, body)
        if operation.name != "set_bookmarks":
            body = msgspec.json.encode(_redacted(msgspec.json.decode(body)))
        stated = self.standpoint._asdict()
        if place := self.standpoint.place:  # only a write records the branch
            branch = None if operation.effect == "reads" else _redacted(place.branch)
            stated["place"] = [*place[:-1], branch]
        user = stated.pop("user")
        headers = self._headers | {"Troth-Standpoint": json.dumps(stated)}
        if user is not None:
            headers["Troth-User"] = user
        if operation.effect != "reads":
            headers["Idempotency-Key"] = os.urandom(16).hex()
        answer = self._await(operation.name, operation.stepwise, body, headers)
        try:
            result: R = msgspec.json.decode(answer, type=operation.arguments.result)
        except msgspec.DecodeError as error:
            raise self._not_troth(f"its answer to {operation.name} has another shape") from error
        return result

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _await(self, name: str, stepwise: bool, body: bytes, headers: dict[str, str]) -> bytes:
        """On a thread, because a socket's timeout bounds neither a name lookup nor a slow drip."""
        wait = self._patience + _ROUND_TRIPS + len(body) / _BYTES_A_SECOND
        outcome: queue.SimpleQueue[bytes | TrothError] = queue.SimpleQueue()

        def send() -> None:
            try:
                outcome.put(self._persist(name, stepwise, body, headers, wait))
            except TrothError as error:
                outcome.put(error)

        threading.Thread(target=send, daemon=True).start()
        while True:
            with suppress(queue.Empty):
                if isinstance(answer := outcome.get(timeout=wait), TrothError):
                    raise answer
                return answer
            if not stepwise:
                raise self._unreachable(f"no answer in {wait:.1f} seconds")
            # Long work may go on for as long as the server still answers.
            self._await("whoami", False, b"{}", self._headers)

    def _persist(
        self, name: str, stepwise: bool, body: bytes, headers: dict[str, str], wait: float
    ) -> bytes:
        pause, give_up = 0.0, None
        while True:
            try:
                return self._exchange(name, stepwise, body, headers, wait)
            except Unavailable as error:
                share = _RETRYING if self._reached.is_set() else _RETRYING_AT_FIRST
                give_up = give_up or time.monotonic() + self._patience * share
                timed_out = isinstance(error.__cause__, TimeoutError)
                if error.code not in _PASSING or timed_out or time.monotonic() + pause > give_up:
                    raise
            time.sleep(pause)
            pause = min(2 * pause + 0.02, 1.0)

    def _exchange(
        self, name: str, stepwise: bool, body: bytes, headers: dict[str, str], wait: float
    ) -> bytes:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connection()
        try:
            if connection.sock is None:
                connection.connect()
            if "Idempotency-Key" in headers:  # the write may be applied from here on
                self._reached.set()
            connection.sock.settimeout(None if stepwise else wait)
            connection.request("POST", f"{self._url.path}/api/{name}", body, headers)
            response = connection.getresponse()
            answer = response.read()
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            connection.close()
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise self._unreachable(cause) from error
        self._idle.append(connection)
        if response.status != 200:
            raise self._refusal(response.status, answer)
        self._reached.set()
        return answer

    def _connection(self) -> http.client.HTTPConnection:
        secure = self._url.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        return kind(self._url.netloc, timeout=self._patience + _ROUND_TRIPS)

    def _refusal(self, status: int, answer: bytes) -> TrothError:
        with suppress(msgspec.DecodeError, KeyError):
            fault = msgspec.json.decode(answer, type=dict[str, dict[str, str]])["error"]
            return _ERRORS.get(status, TrothError)(fault["code"], fault["message"], fault["hint"])
        if status in (500, 502, 503, 504):  # from a server as it stops, or from its proxy
            return self._unreachable(f"HTTP {status}")
        return self._not_troth(f"it answered HTTP {status}")  # a redirect too: the key stays here

    def _unreachable(self, cause: str) -> Unavailable:
        return Unavailable(
            "server.unreachable",
            f"The server {self._url.netloc} cannot be reached: {cause}.",
            "Check TROTH_URL, and that `troth serve` is running there.",
        )

    def _not_troth(self, cause: str) -> Unavailable:
        return Unavailable(
            "server.unexpected",
            f"{self._url.netloc} is not a Troth server of this version: {cause}.",
            "Check TROTH_URL. Redirects are not followed.",
        )


def _redacted(value: object) -> object:
    if isinstance(value, dict):
        return {k: v if k in _IDENTIFIERS else _redacted(v) for k, v in value.items()}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    if isinstance(value, str):
        from troth.capture.injected import without_private
        from troth.capture.redact import redact

        return redact(without_private(value))
    return value
