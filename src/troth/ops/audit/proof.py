"""A `why` that the home has signed, which anyone can check with no home.

It carries no journal entries: joining one to the signed head takes every entry after it, and
those are other people's.
"""

import os
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from troth.core import lookup
from troth.model.dates import from_micros
from troth.model.errors import Conflict, Invalid
from troth.ops.audit import verifying
from troth.ops.memories.why import Explanation, why
from troth.runtime.arguments import When, micros
from troth.runtime.caller import Caller
from troth.runtime.home import StrPath
from troth.runtime.operation import operation
from troth.store.queries import head

MAX_BYTES = 100_000_000
PROVES = "The holder of this public key showed this chain at this time, and it is unchanged since."
DOES_NOT_PROVE = (
    "That the memory is true or still stands, that nothing was hidden from its reader, or whose"
    " key this is: compare it with the one that `troth verify --json` gives at the home."
)


class Attested(Struct, kw_only=True):
    why: Explanation
    as_of: datetime | None
    made_at: datetime
    head: str  # the hash of the journal's last entry
    store_verified: bool  # just before; a server leaves that to its admin
    proves: str = PROVES
    does_not_prove: str = DOES_NOT_PROVE


class Proof(Struct, tag_field="type", tag="troth.proof"):
    statement: dict[str, Any]  # as signed, so that a field added to it is noticed
    public_key: str
    signature: str


class Checked(Struct):
    ok: bool
    public_key: str
    fault: str | None = None
    statement: Attested | None = None


@operation("reads", stepwise=True)
def proof(
    caller: Caller, id: str, *, as_of: When | None = None, workarea: str | None = None
) -> Proof:
    """What `why` shows the caller, signed with the home's key."""
    with caller.reading(workarea) as request:
        chain = why(caller, id, as_of=as_of, workarea=workarea)
        if caller.local and (fault := verifying.verify(caller).fault):
            raise Conflict("journal.broken", f"{fault.message} Nothing was signed.", fault.hint)
        statement = Attested(
            why=chain,
            as_of=lookup.moment(micros(as_of)),
            made_at=from_micros(request.now),
            head=head.read(request.db).hash,
            store_verified=caller.local,
        )
    signer, plain = caller.home.signer, msgspec.json.decode(msgspec.json.encode(statement))
    return Proof(plain, signer.public_key, signer.sign_message(_message(plain)))


def check_proof(file: StrPath, public_key: str | None = None) -> Checked:
    """Check a proof's signature, and with `public_key` that it is that home's."""
    from troth.store.chain import signed_by

    try:
        with open(os.path.expanduser(file), encoding="utf-8-sig") as opened:
            given = msgspec.json.decode(opened.read(MAX_BYTES), type=Proof)
        if public_key is not None and public_key.strip().lower() != given.public_key:
            return Checked(False, given.public_key, "It was signed with another key.")
        if not signed_by(given.public_key, _message(given.statement), given.signature):
            return Checked(False, given.public_key, "It was changed after it was signed.")
        return Checked(True, given.public_key, None, msgspec.convert(given.statement, Attested))
    except (OSError, ValueError, msgspec.DecodeError, RecursionError) as error:
        raise Invalid(
            "proof.invalid",
            f"{file} cannot be read as a proof.",
            "Give a file that `troth why --proof` wrote, in UTF-8.",
        ) from error


def _message(statement: dict[str, Any]) -> bytes:
    return b"troth proof\n" + msgspec.json.encode(statement, order="sorted")
