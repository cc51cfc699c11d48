"""Raw text as it arrives: searchable and citable, never believed."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Role = Literal["user", "assistant", "tool"]

TurnKind = Literal[
    "interruption",  # a person's first words after they stopped the agent
    "refusal",  # a person's words with, or right after, their refusal of a tool call
    "answer",  # a person's own answer to the agent's question, never an option that it offered
    "call",  # a tool call: `calls.py` reads its command or path
    "result",
    "failure",  # the result of a call that failed
    "declined",  # the result of a call that the person refused or stopped
]


class Turn(Struct, frozen=True, omit_defaults=True):
    """One message of a session. `user` is for a person's own words only."""

    role: Role
    text: str
    speaker: str | None = None
    at: datetime | None = None
    kind: TurnKind | None = None
    call: int | None = None  # shared by a call and its result, where the host gives calls an id
