"""A write that is sent twice happens once: its answer is kept in its own transaction."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import msgspec

from troth.model.errors import Conflict, TrothError, Unavailable
from troth.ops.access.keys import HostKey, IssuedKey
from troth.ops.access.logins import LoginLink
from troth.ops.users.access import UserKey
from troth.runtime.caller import Caller
from troth.runtime.home import Home
from troth.runtime.writing import Writing
from troth.store.working import answers

KEPT_SECONDS = 24 * 3600


class _Lingering(Caller):
    """Keeps its first write's transaction open. What comes before that holds no lock."""

    def __init__(self, caller: Caller, transaction: ExitStack) -> None:
        vars(self).update(vars(caller))
        self._transaction = transaction
        self._begun = False

    @contextmanager
    def writing(self, workarea: str | None = None) -> Iterator[Writing]:
        if not self._begun:
            self._transaction.enter_context(self.home.writing())
            self._begun = True
        with super().writing(workarea) as writing:
            yield writing


def once(
    caller: Caller,
    name: str,
    asked: bytes,
    work: Callable[[Caller], object],
    *,
    stepwise: bool,
    erases: bool,
) -> bytes:
    """The JSON that `work` gives, or gave when this key first asked under `name`.

    Neither a secret is kept nor an erasure's receipt, which names what must be gone from the store.
    """
    digest = hashlib.sha256(msgspec.json.encode(caller.standpoint) + asked).hexdigest()
    with caller.reading() as request:
        key_name = request.presented.name
        kept = answers.find(request.db, key_name, name)
    if kept is None:
        try:
            with ExitStack() as transaction:
                result = work(caller if stepwise else _Lingering(caller, transaction))
                answer = msgspec.json.encode(result)
                secret = isinstance(result, IssuedKey | HostKey | LoginLink | UserKey)
                body = "" if secret or erases else answer.decode()
                given = answers.Answer(digest, body, request.now)
                if erases:  # it is committed, so it must not be reported as failed
                    transaction.enter_context(suppress(Unavailable))
                with caller.home.backend.writing() as db:
                    if not answers.add(db, key_name, name, given):
                        raise _reused()
            return answer
        except TrothError:
            # The same request may have overtaken this one, here or on another server.
            with caller.home.backend.reading() as db:
                if (kept := answers.find(db, key_name, name)) is None:
                    raise
    if kept.request_hash != digest:
        raise _reused()
    if erases:
        raise Conflict(
            "idempotency.receipt_not_kept",
            "That was erased from the store, and the receipt is not kept.",
            "Run `troth erase --finish` to rewrite this machine's memory folders.",
        )
    if not kept.body:
        raise Conflict(
            "idempotency.secret_not_kept",
            "That was done, and the secret that it gave is shown only once.",
            "Ask for another. If it was a key, revoke the first.",
        )
    return kept.body.encode()


def _reused() -> Conflict:
    return Conflict(
        "idempotency.reused",
        "That Idempotency-Key was used for a different request.",
        "Give each request a key of its own.",
    )


def forget_old(home: Home) -> None:
    with home.backend.writing() as db:
        answers.drop_before(db, int((time.time() - KEPT_SECONDS) * 10**6))
