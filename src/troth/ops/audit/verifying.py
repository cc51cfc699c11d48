"""Whether a store is what its journal says."""

import re

from msgspec import Struct

from troth.model.errors import Invalid, Unavailable
from troth.ops.access.keys import check_administers
from troth.runtime.caller import Caller
from troth.runtime.home import Home
from troth.runtime.operation import operation
from troth.store.queries.head import file_is_sound, read
from troth.store.queries.numbers import next_no

_ANCHOR = re.compile(r"([0-9]{1,18}):([0-9a-f]{64})")
_REBUILD = "The journal is sound: run `troth rebuild` to remake the rest from it."


class Fault(Struct):
    part: str  # journal, head, text, anchor, table, index or file
    message: str
    hint: str
    entry: int | None = None


class Verified(Struct, kw_only=True):
    ok: bool
    fault: Fault | None = None
    entries: int = 0
    texts: int = 0
    erasures: int = 0
    anchor: str | None = None  # saved elsewhere, it shows a later rollback
    public_key: str


@operation("reads", stepwise=True)
def verify(caller: Caller, *, anchor: str | None = None) -> Verified:
    """Check the journal's chain, signature and texts, then every table and the search index.

    `anchor` is that of an earlier call: the journal must still have all that it had then.
    """
    from troth.search.audit import check_index
    from troth.store.audit import RESTORE, Audit, Broken, scratch

    anchored = None if anchor is None else _parse_anchor(anchor)
    if not caller.local:  # a local caller can read the files anyway, and the keys may be damaged
        with caller.reading() as request:
            check_administers(request.key, "verifies a server")
    result, hint = Verified(ok=False, public_key=caller.home.signer.public_key), RESTORE
    try:
        with caller.home.backend.reading() as db, scratch() as replayed:
            audit = Audit(db, replayed, caller.progress)
            audit.check_journal(result.public_key)
            if anchored:
                audit.check_anchor(*anchored)
            audit.replay()
            hint = _REBUILD
            audit.check_tables()
            check_index(db)
            if not file_is_sound(db, thorough=True):
                raise Broken("file", "The database file is damaged.")
    except Broken as broken:
        result.fault = Fault(broken.part, broken.message, hint, broken.entry)
        result.entries = audit.seq
    except Unavailable as error:
        if error.code != "store.corrupt":
            raise
        result.fault = Fault("file", error.message, error.hint)
    else:
        result.ok, result.anchor = True, f"{audit.seq}:{audit.hash}"
        result.entries, result.texts, result.erasures = audit.seq, audit.texts, audit.erasures
    return result


def is_small(home: Home, most: int) -> bool:
    """Whether verifying would replay no more than so many entries and turns."""
    with home.backend.reading() as db:
        return read(db).seq + next_no(db, "episodes") <= most


def _parse_anchor(anchor: str) -> tuple[int, str]:
    if found := _ANCHOR.fullmatch(anchor.strip("\ufeff \t\r\n").lower()):
        return int(found[1]), found[2]
    raise Invalid(
        "anchor.invalid",
        "An anchor is an entry's number, a colon and its hash.",
        "Give it as `troth verify` printed it.",
    )
