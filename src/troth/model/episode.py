"""Raw text as it arrives: searchable and citable, never believed."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Role = Literal["user", "assistant", "tool"]


class Turn(Struct, frozen=True):
    """One message of a session. `user` is for a person's own words only."""

    role: Role
    text: str
    speaker: str | None = None
    at: datetime | None = None
