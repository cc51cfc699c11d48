"""What OMEM's clients send. A short request has no struct: its fields are its handler's parameters.

A read or an erasure refuses a field that it does not know, since that may be meant as a filter. A
write leaves such a field out.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from troth.runtime.arguments import Limit, Offset
from troth.web.omem.shapes import Moment


class Asserted(Struct):
    subjects: list[str]
    proposition: str
    agent: str | None = None
    label: str | None = None  # the note
    because: list[str] = []
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    scope: str | None = None
    assertion_time: Literal["now"] = "now"  # the record cannot be backdated
    valid_from: Moment = None
    valid_until: Moment = None
    id: None = None  # Troth chooses it


class Listing(Struct):
    viewer: str | None = None
    as_of: str | None = None
    valid_at: str | None = None
    limit: Limit | None = None
    offset: Offset = 0


class Assertions(Listing):
    subject: str | None = None
    agent: str | None = None  # only those that it made
    open: bool = True  # nothing else is ever listed


class Recall(Listing):
    about: str | list[str] | None = None
    context: str | None = None
    task: str | None = None
    entities: list[str] | None = None
    max_chars: Annotated[int, Meta(ge=0)] | None = None
    agent: str | None = None
    user: str | None = None


class Interaction(Struct):
    text: str
    speaker: str | None = None
