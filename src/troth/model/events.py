"""What the journal records. These are the stored format: add fields only with defaults.

No event contains anyone's words. A `Digest` names a salted text that is kept beside the journal,
so that it can be erased while the chain still verifies.
"""

from typing import TYPE_CHECKING, Literal, Union

from msgspec import Struct

from troth.model.access import Effect, Holder, Role
from troth.model.claim import Claim
from troth.model.episode import Role as TurnRole
from troth.model.memory import Kind, Layer, Signal, Source, Trigger
from troth.model.review import Action, Verdict
from troth.model.workarea import Mode, Policy

Digest = str
ApprovingPolicy = Policy | Literal["default-branch"]
Block = tuple[int, str, int, int]  # a fingerprint, its person, and a phrase's length and opening


class Record(Struct, omit_defaults=True):
    pass


class MemoryWords(Record):
    text: str = ""
    claim: Claim | None = None
    tags: list[str] = []
    label: str | None = None
    branch: str | None = None
    trigger: Trigger | None = None


class ProposalWords(Record):
    note: str | None = None
    names: tuple[str, str] | None = None  # the two subjects or claims


class SessionWords(Record):
    name: str = ""
    host: str | None = None
    path: str | None = None
    cwd: str | None = None
    branch: str | None = None
    started_by: str | None = None  # the name of the session that this subagent works for


class RecapWords(Record):
    """What a model made of a session."""

    summary: str = ""
    slug: str = ""


class Citation(Record):
    source: Source
    given_by: str
    said_at: int
    quote: Digest | None = None
    episode: int | None = None
    premise: str | None = None


class NewMemory(Record):
    no: int
    words: Digest
    fingerprint: int
    kind: Kind
    layer: Layer
    certainty: float
    said_at: int
    evidence: list[Citation]
    valid_from: int | None = None
    valid_until: int | None = None
    suspects: list[int] = []  # memories that its text seems to contradict


class NewTurn(Struct, array_like=True):
    position: int
    role: TurnRole
    source: Source
    at: int
    text: Digest
    fingerprint: int
    speaker: int | None  # a place in the entry's list of speakers
    kind: str | None = None  # an `episode.TurnKind`
    call: int | None = None
    utc_offset: int | None = None  # of the person's clock, in minutes


class Tagged(Record, tag_field="action"):
    pass


class HomeCreated(Tagged, tag="home.created"):
    fingerprint_key: Digest


class KeyIssued(Tagged, tag="key.issued"):
    name: str
    person: str
    role: Role
    held_by: Holder
    secret_hash: str | None = None
    profile: Literal["curator"] | None = None
    follows: str | None = None


class KeyRevoked(Tagged, tag="key.revoked"):
    name: str


class UserKeySet(Tagged, tag="user.key_set"):
    workarea: str
    secret_hash: str | None  # of a key that is limited to that user; None ends all of theirs


class GrantSet(Tagged, tag="key.grant_set"):
    name: str
    workarea: str
    effect: Effect | None  # None clears grants and denial alike


class WorkareaCreated(Tagged, tag="workarea.created"):
    path: str
    person: str | None


class ModeSet(Tagged, tag="workarea.mode_set"):
    path: str
    mode: Mode


class PolicySet(Tagged, tag="workarea.policy_set"):
    path: str
    policy: Policy


class BranchTrusted(Tagged, tag="workarea.branch_trusted"):
    """A person's policy that a branch's shared files have been reviewed. None ends it."""

    path: str
    person: str
    remote: str
    branch: str | None


class CrewSet(Tagged, tag="workarea.crew_set"):
    path: str
    crew: Digest


class BriefLimitSet(Tagged, tag="workarea.brief_limit_set"):
    path: str
    max_tokens: int


class ProjectBound(Tagged, tag="workarea.project_bound"):
    path: str
    person: str  # empty for everyone who reaches the workarea
    aliases: list[str]
    released: list[str] = []  # aliases that lead nowhere from now on


class CheckoutSeen(Tagged, tag="workarea.checkout_seen"):
    """A git directory, as `model.project.Checkout` describes it, and the workarea that it uses."""

    workarea: str
    person: str
    born: int
    inode: str
    path: str
    remote: str


class Moved(Tagged, tag="workarea.moved"):
    source: str
    target: str
    person: str
    sessions: list[int] = []
    proposals: list[str] = []  # memories, and the proposals about them
    joined: bool = False  # the places that led to the source lead to the target


class SessionOpened(Tagged, tag="session.opened"):
    no: int
    person: str
    workarea: str
    words: Digest
    at: int


class TurnsAdded(Tagged, tag="session.turns_added"):
    session: int
    first: int  # the first turn's episode number
    turns: list[NewTurn]
    speakers: list[Digest] = []
    # Format 1's readers stored some of a host's text as the person's, and did not set this.
    words_checked: bool = False


class CallMark(Struct, array_like=True):
    episode: int
    kind: str  # an `episode.TurnKind`
    call: int | None


class CallsMarked(Tagged, tag="session.calls_marked"):
    """What format 1 left unsaid about a session's tool turns."""

    session: int
    marks: list[CallMark]


class SessionExtracted(Tagged, tag="session.extracted"):
    session: int
    turns: int
    summary: Digest | None = None


class Proposed(Tagged, tag="proposal.made"):
    id: str
    kind: Action
    workarea: str
    person: str
    by_human: bool
    targets: list[str] = []
    label: str | None = None  # a link's label, or the status to move to
    words: Digest | None = None
    memory: NewMemory | None = None


class Decided(Tagged, tag="proposal.decided"):
    id: str
    verdict: Verdict
    self_signed: bool = False
    policy: ApprovingPolicy | None = None
    reason: Digest | None = None
    replaces: list[str] = []  # the reviewer's choice among the memories in conflict with it
    compatible: bool = False  # the reviewer found its suspected conflicts to be none
    repeats: str | None = None  # an approved memory with the same words, used in its place
    act: int | None = None  # the first entry of the call that made it
    copied: bool = False  # the decider made it on another of their machines


class Seconded(Tagged, tag="proposal.seconded"):
    """Another person's decision on something self-signed."""

    id: str
    shared: bool
    act: int | None = None


class Undone(Tagged, tag="proposal.undone"):
    """Its decider takes back the latest decision on a proposal, with all that it did."""

    id: str
    second: bool = False  # the decision was another person's on something self-signed
    reason: Digest | None = None  # given with the decision, and deleted with it
    suspects: list[tuple[int, int]] = []  # newer memories that seem to contradict those that return
    ends: list[str] = []  # proposals that were made only for the decision


class Signalled(Tagged, tag="memory.signalled"):
    id: str
    signal: Signal
    evidence: list[Citation] = []


class PatchMade(Tagged, tag="patch.made"):
    id: str
    workarea: str
    name: Digest
    proposals: list[str]
    reverts: str | None = None


class Erased(Tagged, tag="erased"):
    texts: dict[Digest, Digest | None]  # each that is gone, with what is left of it, if anything
    proposals: list[str] = []  # memories, and the proposals about them
    episodes: list[int] = []
    sessions: list[int] = []
    blocked: list[Block] = []  # in every workarea, as format 1 wrote them
    unnamed: list[int] = []  # episodes that stay, and lose their speaker
    blocked_in: dict[str, list[Block]] = {}  # by the workarea that they were erased from


class SigningKeyReplaced(Tagged, tag="home.key_replaced"):
    """The old key was lost. Only an anchor from before still vouches for the earlier entries."""

    public_key: str


class ClockCorrected(Tagged, tag="home.clock_corrected"):
    """Earlier entries that are dated after this one count as made just before it."""


if TYPE_CHECKING:
    Event = Tagged
else:  # the decoder needs a union of all the kinds above
    Event = Union[*Tagged.__subclasses__()]


def texts_of(event: Event) -> list[Digest]:
    """The texts that an entry brought with it."""
    found: list[Digest | None] = []
    match event:  # the commonest first
        case Proposed(memory=NewMemory() as memory):
            found = [event.words, memory.words, *(cited.quote for cited in memory.evidence)]
        case Proposed():
            found = [event.words]
        case (
            Decided(reason=text)
            | HomeCreated(fingerprint_key=text)
            | CrewSet(crew=text)
            | SessionOpened(words=text)
            | SessionExtracted(summary=text)
            | PatchMade(name=text)
        ):
            found = [text]
        case TurnsAdded():
            found = [*event.speakers, *(turn.text for turn in event.turns)]
        case Signalled():
            found = [cited.quote for cited in event.evidence]
        case Erased():
            found = [*event.texts.values()]
    return [text for text in found if text]
