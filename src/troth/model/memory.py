"""Memories and proposals, as readers are shown them."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Generic, Literal, TypeVar

from msgspec import Struct

from troth.model.review import Action

Kind = Literal["fact", "convention", "preference", "decision", "correction", "procedure", "lesson"]
Layer = Literal["L1", "L2"]
State = Literal["held", "approved", "rejected", "retired", "erased"]
Source = Literal["user", "agent", "tool", "import"]
System = Literal["mem0", "claude-mem", "basic-memory"]  # that memories are imported from
Signal = Literal["reinforced", "repeated", "cited", "corrected", "decay", "reaffirm"]
Option = Literal["approve", "supersede", "compatible", "everywhere", "reject", "reword", "withdraw"]

T = TypeVar("T")

# The share of the remaining doubt that a signal removes, or (below zero) of the confidence.
_PULL: dict[Signal, float] = {
    "reinforced": 0.4,
    "reaffirm": 0.4,
    "repeated": 0.1,
    "cited": 0.1,
    "corrected": -0.4,
    "decay": -0.15,
}


def tag_of(system: System) -> str:
    return f"from:{system}"


def topics_among(tags: Iterable[str]) -> list[str]:
    """The tags that say what a memory is about. The rest give its origin, or are metadata."""
    plain = (tag for tag in tags if tag not in ("habit", "implied") and "=" not in tag)
    return [tag for tag in plain if not tag.startswith(("from:", "scope:"))]


def confidence(certainty: float, signals: Iterable[Signal]) -> float:
    for signal in signals:
        pull = _PULL[signal]
        certainty += pull * (1 - certainty if pull > 0 else certainty)
    return round(certainty, 3)


class Trigger(Struct, frozen=True, omit_defaults=True):
    """The files, commands and errors that a memory bears on."""

    paths: tuple[str, ...] = ()  # globs, relative to the project's top folder
    commands: tuple[str, ...] = ()  # a program, with the words and flags that must come with it
    errors: tuple[str, ...] = ()
    enforce: Literal["ask", "deny"] | None = None
    sure: bool = False  # such commands have nearly always failed, so a hook may turn one back


class Evidence(Struct, kw_only=True):
    quote: str
    source: Source
    given_by: str
    said_at: datetime
    premise: str | None = None  # a memory's id
    earlier_wording: bool = False  # it was given for the words that an edit replaced
    reworded: bool = False  # a model put these words into its own, so no policy approves them
    # Where it was said, for the person whose episode it is.
    episode: str | None = None
    session: str | None = None
    index: int | None = None
    host: str | None = None
    path: str | None = None
    occasion: str | None = None  # the turn's kind, such as `interruption` or `refusal`


class Excerpt(Struct):
    """Part of a turn near a quote."""

    role: str
    index: int
    text: str


class Memory(Struct, kw_only=True):
    id: str
    text: str
    state: State
    labels: list[str]  # unreviewed, self_signed, by_policy, disputed
    kind: Kind
    layer: Layer
    workarea: str
    author: str | None  # hidden in `universe`
    confidence: float
    said_at: datetime
    recorded_at: datetime
    valid_from: datetime | None
    valid_until: datetime | None
    about: str | None
    claim: str | None
    tags: list[str]
    label: str | None  # what the author called itself; never an identity
    branch: str | None
    trigger: Trigger | None = None  # exports and proofs of format 1 have none
    conflicts: list[str]  # ids of the memories that dispute it


class Proposal(Struct, kw_only=True):
    """A governed change. One that carries a memory shares that memory's id."""

    id: str
    action: Action
    text: str
    state: State
    labels: list[str]
    workarea: str
    proposer: str | None
    proposed_at: datetime
    note: str | None
    memory: Memory | None
    evidence: list[Evidence]
    targets: list[Memory]
    conflicts: list[Memory]
    patch: str | None
    options: list[Option] = []  # what the caller may do with it, in their inbox
    held_rivals: list[str] = []  # the conflicts that wait too, which keeping both sides approves
    personal: bool = False  # it seems to be meant for all of the person's projects
    reason: str | None = None  # why it is worth a look, such as "said in 4 sessions"
    exchange: list[Excerpt] = []  # around the first quote, in the inbox of the person who said it


class Results(Struct, Generic[T], eq=False):
    """A list with something more to say. It iterates, indexes and compares as the list does."""

    results: list[T]

    def __iter__(self) -> Iterator[T]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> T:
        return self.results[index]

    def __eq__(self, other: object) -> bool:
        return self.results == (other.results if isinstance(other, Results) else other)


class Page(Results[T], Generic[T]):
    """Part of a list, with the size of the whole."""

    total: int
