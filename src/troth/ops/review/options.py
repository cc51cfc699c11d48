"""What a reviewer may do with a proposal, so that no inbox offers a choice that must fail."""

import re

from troth.core import deciding, lookup
from troth.model.errors import Conflict, Refused
from troth.model.memory import Memory, Option, Proposal
from troth.model.review import check_may_propose
from troth.model.workarea import is_user
from troth.runtime.request import Request
from troth.store.queries.proposals import Record

_EVERYWHERE = re.compile(
    r"\b(?:(?:all|any|every)(?: of)?(?: (?:my|our))?|across(?: (?:my|our))?) (?:project|repo)"
    r"(?:s|sitory|sitories)?\b(?! (?:files?|members?|settings?|roots?)\b)",
    re.IGNORECASE,
)
_OWN_TASTE = re.compile(r"\b(?:I (?:don['’]t |do not )?(?:prefer|like|dislike|hate|use)|me)\b")
_IDENTITY = re.compile(r"(?:my name|call me|I(?:['’]m| am) an?|I (?:live|speak))\b", re.IGNORECASE)
# A word that points at the project, a path, an identifier or an acronym.
_THIS_PROJECT = re.compile(r"(?i:\b(?:here|this|these|we|our)\b)|[`/@]|\w[._]\w|\b[A-Z]{3,}\b")


def add_options(request: Request, record: Record, proposal: Proposal) -> None:
    memory, held = proposal.memory, record.state == "held"
    approves = deciding.may_decide(request, record, approving=True)
    rivals = proposal.conflicts if held and approves else []
    beside = [each for each in rivals if each.workarea == record.workarea]
    allowed: dict[Option, object] = {
        "approve": approves,
        "supersede": memory and beside and all(each.said_at <= memory.said_at for each in beside),
        "compatible": memory and any(not (memory.claim and each.claim) for each in rivals),
        "everywhere": memory and held and approves and may_go_everywhere(request, record),
        "reject": deciding.may_decide(request, record, approving=False),
        "reword": memory and held and _may_reword(request, record),
        "withdraw": held and record.proposer == request.key.name,
    }
    proposal.options = [name for name, is_allowed in allowed.items() if is_allowed]
    proposal.personal = bool(memory and allowed["everywhere"] and is_personal(memory))
    if waiting := [each.id for each in rivals if each.state == "held"]:
        found = lookup.visible(request, waiting).values()
        proposal.held_rivals = [
            each.id for each in found if deciding.may_decide(request, each, approving=True)
        ]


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
    return bool(_EVERYWHERE.search(text) or (own and not _THIS_PROJECT.search(text)))


def _may_reword(request: Request, record: Record) -> bool:
    directory, path = request.directory, record.workarea
    try:
        in_progress = directory.in_progress(path)
        check_may_propose(request.key, "supersede", directory.nodes[path], in_progress=in_progress)
    except (Refused, Conflict):
        return False
    return not deciding.rewording_notice(request, record)
