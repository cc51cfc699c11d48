"""Who may propose, and the one review rule."""

from collections.abc import Sequence
from typing import Literal

from troth.model import NamedTuple
from troth.model.access import Key
from troth.model.errors import Conflict, Refused
from troth.model.workarea import UNIVERSE, Node, Policy, is_user

Action = Literal[
    "add",
    "supersede",
    "merge",
    "promote",
    "retire",
    "link",
    "brief",
    "status",
    "oppose",
    "alias",
    "decay",
    "reaffirm",
    "topic",
]
Verdict = Literal["approved", "rejected", "withdrawn"]

MEMORY_ACTIONS = ("add", "supersede", "merge", "promote")  # these carry a new memory
REPLACING_ACTIONS = ("supersede", "merge", "retire")  # these end their targets
# These are in force until retired.
LASTING_ACTIONS = (*MEMORY_ACTIONS, "link", "brief", "oppose", "alias", "topic")
HIGH_CONFIDENCE = 0.85


class Party(NamedTuple):
    name: str
    person: str
    human: bool


class Case(NamedTuple):
    """What the review rule needs to know of a proposal."""

    action: Action
    node: Node
    proposer: Party
    authors: Sequence[Party]  # of the memories that it puts before more readers
    private: bool  # no other person can read the workarea
    in_progress: bool


def check_writer(key: Key, path: str) -> None:
    """The check for changes that add nothing, which even a validated workarea allows."""
    if key.role == "reader":
        raise Refused("access.read_only", "This key only reads.", "Use a writer's key.")
    if key.denied(path):
        raise Refused(
            "access.not_granted",
            f"This key is denied {path}.",
            "Work elsewhere, or ask an admin to lift the denial with `troth keys clear`.",
        )
    if not key.reaches(path):
        raise Refused(
            "access.not_granted",
            f"This key reads {path} but cannot write there.",
            f"Ask an admin to run `troth keys grant {key.follows or key.name} {path} --only`.",
        )


def check_may_write(key: Key, node: Node) -> None:
    check_writer(key, node.path)
    _check_takes_writes(node)


def check_may_propose(key: Key, action: Action, node: Node, *, in_progress: bool) -> None:
    if action == "status" and key.administers:
        return
    check_writer(key, node.path)
    if action != "retire":
        _check_takes_writes(node)
    if key.profile and not (in_progress and action in (*REPLACING_ACTIONS, "link")):
        raise _curator_limit()


def may_review(key: Key, path: str, in_progress: bool) -> bool:
    """Whether others' proposals in a workarea come to this key's inbox."""
    if key.profile:
        return in_progress and key.role != "reader" and key.reaches(path)
    return key.reviews and key.reads(path)


def check_decides(decider: Key, *, approving: bool) -> None:
    """The part of the rule that applies whatever the proposal is."""
    if decider.profile and approving:
        raise _curator_limit()
    if not (decider.human or decider.profile):
        raise Refused(
            "review.human_required",
            "Only a person decides, and this is an agent's key.",
            "Ask a person to run `troth inbox` in a terminal of their own.",
        )


def check_may_decide(decider: Key, case: Case, *, approving: bool) -> bool:
    """Refuse, or say whether the decision is self-signed."""
    check_decides(decider, approving=approving)
    if decider.profile and not case.in_progress:
        raise _curator_limit()
    if approving and case.action != "retire":
        _check_takes_writes(case.node)

    def is_decider(party: Party) -> bool:
        same_person = party.person == decider.person
        return party.name == decider.name or (
            same_person and (party.human or case.node.path == UNIVERSE)
        )

    proposed = is_decider(case.proposer)
    wrote = approving and any(map(is_decider, case.authors))
    may_self_sign = case.private and decider.human and case.node.path != UNIVERSE
    if proposed and not may_self_sign:
        raise Refused(
            "review.ratifier_is_proposer",
            f"You proposed this, and {case.node.path} is shared.",
            "Ask another person to decide, or withdraw it with `troth retire`.",
        )
    if wrote and not may_self_sign:
        raise Refused(
            "review.ratifier_is_author",
            f"You wrote this memory, and {case.node.path} is shared.",
            "Ask a person who neither wrote nor proposed it to decide.",
        )
    qualified = (
        may_review(decider, case.node.path, in_progress=case.in_progress)
        or (case.action == "status" and decider.administers)
        or (proposed and decider.role != "reader" and decider.reaches(case.node.path))
    )
    if not qualified:
        raise Refused("review.not_reviewer", "This key does not review.", "Use a reviewer's key.")
    return approving and (proposed or wrote)


def policy_approves(
    policy: Policy,
    case: Case,
    *,
    layer: str,
    confidence: float,
    disputed: bool,
    user_evidence: bool,
) -> bool:
    if is_user(case.node.path):
        # Unlike in a project, facts about a user are approved and their instructions wait.
        plain = case.action in REPLACING_ACTIONS or (case.action == "add" and not disputed)
        return policy != "off" and layer == "L1" and plain
    if case.action != "add" or case.node.path == UNIVERSE or layer == "L1":
        return False
    trusts = policy == "all-eligible" or (policy == "high-only" and confidence >= HIGH_CONFIDENCE)
    return trusts and user_evidence and not disputed


def check_may_leave(path: str) -> None:
    if is_user(path):
        raise Refused(
            "user.stays",
            "That is one user's, and it reaches no other.",
            "To tell every user, say it yourself with `troth remember`.",
        )


def _check_takes_writes(node: Node) -> None:
    if node.status == "validated":
        raise Conflict(
            "workarea.frozen",
            f"{node.path} is validated and takes no new writes.",
            "Write in another workarea.",
        )


def _curator_limit() -> Refused:
    return Refused(
        "review.curator_limit",
        "A curator only rejects, retires, summarises and flags, inside an in-progress workarea.",
        "Ask a person with a reviewer's key.",
    )
