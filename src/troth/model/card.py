"""A memory as it travels: in a repository's files, or to another of one person's machines."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from troth.model.claim import Claim
from troth.model.dates import to_micros
from troth.model.memory import Kind, Layer, Trigger

_Micros = Annotated[int, Meta(ge=to_micros(datetime.min), le=to_micros(datetime.max))]


class Card(Struct, kw_only=True, omit_defaults=True):
    """A portable memory. A repository gets the fields up to `replaces`, and no others."""

    text: str
    kind: Kind = "convention"
    claim: Claim | None = None
    trigger: Trigger | None = None
    valid_from: _Micros | None = None
    valid_until: _Micros | None = None
    replaces: list[str] = []  # by the names or ids that they travel under
    layer: Layer = "L2"
    tags: list[str] = []
    certainty: Annotated[float, Meta(ge=0, le=1)] = 0.7
    said_at: _Micros | None = None
    quotes: list[str] = []

    @property
    def is_enforced(self) -> bool:
        return bool(self.trigger and self.trigger.enforce)


class Shared(Struct, omit_defaults=True):
    """One of a repository's files."""

    card: Card
    retired: bool = False
    compatible: list[str] = []  # the files that it only seems to contradict


class Trust(Struct, frozen=True):
    """The branch that a person takes as reviewed."""

    remote: str  # an alias, as in `model.project`, or empty for a repository that had none
    branch: str
