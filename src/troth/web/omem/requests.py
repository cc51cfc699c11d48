"""What OMEM's clients send.

A read or an erasure refuses a field that it does not know, since that may be meant as a filter. A
write leaves such a field out.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from troth.runtime.arguments import Limit, Offset
from troth.web.omem.shapes import Moment


class Named(Struct):
    id: str
    kind: str = "system"
    type: str = "thing"
    label: str | None = None


class Event(Struct):
    kind: str
    id: str | None = None
    label: str | None = None
    event_time: Moment = None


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


class Replacement(Struct):
    id: str
    new: Asserted


class Target(Struct):
    id: str
    as_of: Moment = None
    viewer: str | None = None


class Question(Struct):
    subjects: list[str]
    proposition: str
    as_of: Moment = None
    valid_at: Moment = None


class Moments(Struct):
    as_of: Moment = None


class Changes(Struct):
    since: str | int | float
    viewer: str | None = None


class Neighbourhood(Struct):
    entity: str
    depth: Limit = 1
    as_of: Moment = None
    viewer: str | None = None


class Listing(Struct):
    viewer: str | None = None
    as_of: Moment = None
    valid_at: Moment = None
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


class Observation(Struct):
    interaction: Interaction
    agent: str | None = None
    source: Any = None
    scope: str | None = None


class Lesson(Struct):
    text: str
    about: str | None = None
    agent: str | None = None
    source: Any = None


class Opposition(Struct):
    token_a: str
    token_b: str


class Coreference(Struct):
    entity_a: str
    entity_b: str


class Forgetting(Struct):
    id: str
    confirm: str


class Split(Struct):
    coreference_id: Annotated[str, Meta(pattern="^p_")]  # an assertion's id would retract it
