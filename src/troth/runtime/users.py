"""From the id that an application gives a user to their workarea, and who may act for them.

A user is a person with one workarea, directly below the application's. Both are named by a salted
digest of the id, so neither has to be made or listed, and the journal holds no id.
"""

from troth.model.access import Key
from troth.model.errors import Invalid, Refused
from troth.model.workarea import UNIVERSE, USER, parent_of

KEY_PREFIX = "troth_uk_"  # of a key that is limited to one user
LONGEST_ID = 4000  # bytes


def spelled(id: object) -> str:
    """The id, percent-encoded. Any string then fits a header, and no two strings become one."""
    from urllib.parse import quote

    if not (isinstance(id, str) and 0 < len(id.encode(errors="surrogatepass")) <= LONGEST_ID):
        raise Invalid(
            "user.id_invalid",
            f"A user's id is a string of 1 to {LONGEST_ID:,} bytes.",
            "Pass the id that your application gives them, with str() if it is a number.",
        )
    return quote(id, safe="", errors="surrogatepass")


def read(header: str) -> str:
    """The id that a header spells. Its bytes arrive as Latin-1."""
    from urllib.parse import unquote_to_bytes

    try:
        return unquote_to_bytes(header.encode("latin-1")).decode(errors="surrogatepass")
    except UnicodeError as error:
        raise Invalid(
            "user.id_invalid", "Troth-User is not UTF-8.", "Percent-encode the id as UTF-8."
        ) from error


def workarea_of(application: str, spelled_id: str, salt: str) -> str:
    import hashlib

    named = f"{salt}\0{application}\0{spelled_id}".encode()
    return f"{application}.{USER}{hashlib.blake2b(named, digest_size=16).hexdigest()}"


def check_operation(serves_users: bool) -> None:
    if not serves_users:
        raise Refused(
            "user.not_for_users",
            "This call is limited to one user, and the operation is not one of a user's.",
            "Call a method of `for_user(id)`, or use the application's key and name no user.",
        )


def check_limit(path: str, spelled_id: str | None, salt: str) -> set[str]:
    """Refuse a limited key for any other user. Returns the workareas that it is shown."""
    if spelled_id is not None and workarea_of(parent_of(path), spelled_id, salt) != path:
        raise Refused(
            "user.key_limited",
            "This key is limited to another user.",
            "Use that user's own key, or the application's.",
        )
    return {parent_of(path)}


def check_reach(key: Key, path: str) -> None:
    if parent_of(path) == UNIVERSE or not key.reaches(path):
        raise Refused(
            "access.not_granted",
            f"This key cannot serve users in {parent_of(path)}.",
            "Name a workarea below universe that it is granted, with all that is below it.",
        )
