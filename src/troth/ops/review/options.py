"""What a reviewer may do with a proposal, so that no inbox offers a choice that must fail."""

import re
from collections.abc import Callable, Sequence
from typing import ParamSpec, get_args

from troth.core import deciding, lookup
from troth.core.proposing import authorise
from troth.model.errors import Conflict, Refused
from troth.model.memory import Memory, Option, Proposal
from troth.model.patterns import lazy
from troth.model.workarea import is_user
from troth.runtime.request import Request
from troth.store.queries import inbox
from troth.store.queries.proposals import Record

P = ParamSpec("P")

_IN_ORDER: tuple[Option, ...] = get_args(Option)
_EVERYWHERE = lazy(
    r"\b(?:(?:all|any|every)(?: of)?(?: (?:my|our))?|across(?: (?:my|our))?) (?:project|repo)"
    r"(?:s|sitory|sitories)?\b(?! (?:files?|members?|settings?|roots?)\b)",
    re.IGNORECASE,
)
_OWN_TASTE = lazy(r"\b(?:I (?:don['’]t |do not )?(?:prefer|like|dislike|hate|use)|me)\b")
_IDENTITY = lazy(r"(?:my name|call me|I(?:['’]m| am) an?|I (?:live|speak))\b", re.IGNORECASE)
# A word that points at the project, a path, an identifier or an acronym.
_THIS_PROJECT = lazy(r"(?i:\b(?:here|this|these|we|our)\b)|[`/@]|\w[._]\w|\b[A-Z]{3,}\b")


def add_options(request: Request, records: Sequence[Record], shown: Sequence[Proposal]) -> None:
    # Only another person's rewording takes an option away.
    alone = all(key.person == request.key.person for key in request.directory.keys.values())
    targeted = set() if alone else inbox.targeted(request.db, [record.id for record in records])
    known: dict[object, set[Option]] = {}
    approvable = _approvable_rivals(request, shown)
    for record, proposal in zip(records, shown, strict=True):
        # Plain new memories of one author in one workarea are all the same to the review rule.
        is_plain = record.action == "add" and not record.proposer.endswith("+upkeep")
        case = (record.workarea, record.state, record.proposer) if is_plain else record.id
        if case not in known:
            known[case] = _by_the_rule(request, record)
        allowed = known[case]
        if record.id in targeted and deciding.rewording_notice(request, record):
            allowed = allowed - {"reword"}
        if proposal.conflicts and record.state == "held" and "approve" in allowed:
            allowed = allowed | _against_rivals(record, proposal)
            proposal.held_rivals = [each.id for each in proposal.conflicts if each.id in approvable]
        proposal.options = [name for name in _IN_ORDER if name in allowed]
        if proposal.memory and "everywhere" in allowed:
            proposal.personal = is_personal(proposal.memory)


def _by_the_rule(request: Request, record: Record) -> set[Option]:
    held, path = record.state == "held", record.workarea
    approves = _passes(deciding.check, request, record, approving=True)
    allowed: dict[Option, object] = {
        "approve": approves,
        "everywhere": record.memory and held and approves and may_go_everywhere(request, record),
        "reject": _passes(deciding.check, request, record, approving=False),
        "reword": record.memory
        and held
        and _passes(authorise, request, request.key, "supersede", path),
        "withdraw": held and record.proposer == request.key.name,
    }
    return {name for name, is_allowed in allowed.items() if is_allowed}


def _approvable_rivals(request: Request, shown: Sequence[Proposal]) -> set[str]:
    """The held memories that could be approved in place of a proposal that they dispute."""
    held = {each.id for proposal in shown for each in proposal.conflicts if each.state == "held"}
    found = lookup.visible(request, [*held]).values()
    return {each.id for each in found if _passes(deciding.check, request, each, approving=True)}


def _against_rivals(record: Record, proposal: Proposal) -> set[Option]:
    """The ways to settle its conflicts."""
    memory, rivals = proposal.memory, proposal.conflicts
    beside = [each for each in rivals if each.workarea == record.workarea]
    allowed: dict[Option, object] = {
        "supersede": memory and beside and all(each.said_at <= memory.said_at for each in beside),
        "compatible": memory and any(not (memory.claim and each.claim) for each in rivals),
    }
    return {name for name, is_allowed in allowed.items() if is_allowed}


def may_go_everywhere(request: Request, record: Record) -> bool:
    """From a project that is the person's alone. Any other move needs a second review."""
    if is_user(record.workarea):
        return False
    ends = (record.workarea, request.root)
    return len(set(ends)) == 2 and all(deciding.signs_alone(request, path) for path in ends)


def is_personal(memory: Memory) -> bool:
    """Whether it says that it is for every project, or is about the person and not the code."""
    text = memory.text
    taste = memory.kind == "preference" and _OWN_TASTE.search(text)
    own = taste or (memory.layer == "L1" and _IDENTITY.match(text))
    names_projects = "project" in text.lower() or "repo" in text.lower()  # a quick test first
    return bool(
        (names_projects and _EVERYWHERE.search(text)) or (own and not _THIS_PROJECT.search(text))
    )


def _passes(check: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> bool:
    try:
        check(*args, **kwargs)
    except (Refused, Conflict):
        return False
    return True
