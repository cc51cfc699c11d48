"""A user's keys, and forgetting them."""

import secrets

from msgspec import Struct

from troth.model import events
from troth.model.access import Served
from troth.model.errors import Refused
from troth.ops.erasure.erasing import Receipt, erase_stored
from troth.runtime.caller import Caller, hash_secret
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.users import KEY_PREFIX
from troth.runtime.writing import Writing
from troth.store.queries import users


class UserKey(Struct):
    key: str  # shown this once; only its hash is stored


def served(request: Request) -> Served:
    if request.key.user is None:
        raise Refused(
            "user.required",
            "This operation is for one user, and none is named.",
            "Call it on `for_user(id)`, or send the id in the Troth-User header.",
        )
    return request.key.user


def _check_governs(request: Request) -> None:
    """An application's own key will do, but not a coding agent that works for its owner."""
    served(request)
    if request.application and request.application.follows:
        raise Refused(
            "key.human_required",
            "A host's agent neither erases what a user said nor manages their keys.",
            "Run the application in a terminal of your own, or give it a key of its own.",
        )
    if request.key.role == "reader":
        raise Refused("access.read_only", "This key only reads.", "Use a writer's key.")


@operation("governs")
def user_issue_key(caller: Caller) -> UserKey:
    """Make a key that is limited to this user. It ends when the key that issues it does."""
    with caller.writing() as writing:
        _check_governs(writing)
        if writing.application is None:
            raise Refused(
                "user.key_limited", "A user's key issues no keys.", "Use the application's key."
            )
        secret = KEY_PREFIX + secrets.token_hex(24)
        writing.append(events.UserKeySet(writing.here, hash_secret(secret)), writing.application)
        return UserKey(secret)


@operation("governs")
def user_revoke_keys(caller: Caller) -> int:
    """End every key that is limited to this user. Returns how many there were."""
    with caller.writing() as writing:
        _check_governs(writing)
        return _revoke(writing)


def _revoke(writing: Writing) -> int:
    if count := users.count_keys(writing.db, writing.here):
        writing.append(events.UserKeySet(writing.here, None), writing.application)
    return count


@operation("governs", stepwise=True)
def user_forget(caller: Caller, id: str | None = None) -> Receipt:
    """Erase for good a memory of the user's. With no id, all that is theirs, and their keys."""
    with caller.reading() as request:
        _check_governs(request)
    if id is not None:
        return erase_stored(caller, id)
    receipt = erase_stored(caller, everything_in=request.here)
    with caller.writing() as writing:
        _revoke(writing)
    return receipt
