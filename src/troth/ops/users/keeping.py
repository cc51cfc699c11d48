"""Keeping what a user says, and what the application notes about them."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, structs

from troth.capture import users as wording
from troth.capture.compare import same_words
from troth.capture.llm import support
from troth.capture.llm.answers import UserFinding
from troth.capture.phrases import is_bare
from troth.core import deciding, lookup
from troth.core.claims import read_claim
from troth.core.evidence import Quote, source_of
from troth.core.proposing import Draft, ErasedBefore, Likeness, Remembered, hold
from troth.model import events
from troth.model.claim import opposed
from troth.model.dates import from_micros
from troth.model.episode import Turn
from troth.model.errors import Invalid, Refused
from troth.model.memory import Results, State
from troth.ops.memories import changes, stating
from troth.ops.sessions import storing
from troth.ops.users.access import served
from troth.ops.users.metadata import SAID, Metadata, as_tags, from_tags
from troth.ops.users.recalling import own_view
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.users import read as read_id
from troth.runtime.writing import Writing
from troth.store.queries import episodes, users
from troth.store.queries.episodes import StoredTurn
from troth.store.queries.users import Known

Message = dict[str, Any]  # with `role` and `content`, as chat APIs have them

_ROLES = ("user", "human", "assistant", "ai", "system", "developer", "tool", "function")
_RECENT = 200  # turns of a session among which those that a model has just read are looked for
_MOST_MESSAGES = 10_000  # of one call


class Kept(Struct):
    id: str
    text: str
    state: State
    instruction: bool  # it waits for a person, whatever the policy
    replaces: list[str]
    duplicate_of: str | None


class Added(Results[Kept]):
    turns: list[int]  # the ids of the messages that were new
    notice: str | None = None  # why the model was not used, if one is set


@operation("writes")
def user_remember(
    caller: Caller,
    text: str | None = None,
    *,
    about: str | None = None,
    claim: str | None = None,
    metadata: Metadata | None = None,
    supersedes: str | None = None,
) -> Remembered:
    """Remember a statement or a claim for this user alone. One that changes another replaces it.

    An instruction waits for review. Anything else is approved by the policy, or at once where the
    word of the application's key is enough.
    """
    parsed = None if about is claim is None else read_claim(caller.home, about, claim)
    text = text or (parsed.sentence if parsed else "")
    with caller.writing() as writing:
        served(writing)
        application, now = writing.application, writing.now
        said = application is None or wording.is_first_person(text)
        if application is None:
            waits = bool(parsed) or not wording.is_about_self(text)
        else:
            waits = wording.needs_review(text, by_user=said)
        giver = application or writing.key
        quote = Quote(text, source_of(application) if application else "user", giver.name, now)
        draft = _draft(writing, text, quote, as_tags(metadata), said=said, waits=waits)
        draft.claim = parsed
        targets = [] if supersedes is None else [_own(writing, supersedes)]
        held, _ = _keep(writing, draft, targets, vouched=application is not None)
        return held


@operation("writes")
def user_retire(caller: Caller, id: str) -> changes.Proposed:
    """Retract one of the user's memories. Its history stays, unlike after `forget`."""
    with caller.writing() as writing:
        served(writing)
        id = _own(writing, id)
        may = writing.application or any(k.id == id and _is_said(k) for k in _known(writing))
        made = changes.retire(caller, id)
        if made.state == "held" and may and _approve(writing, made.id, vouched=True):
            made.state = "approved"
        return made


def _own(writing: Writing, id: str) -> str:
    record, _ = lookup.require_memory(writing, id)
    if record.workarea != writing.here:
        raise Refused(
            "user.not_theirs", f"{record.id} is the application's.", "Name one of the user's."
        )
    return record.id


@operation("writes")
def user_add(
    caller: Caller,
    messages: str | list[Message],
    *,
    session: str = "chat",
    metadata: Metadata | None = None,
    extract: bool = True,
) -> Added:
    """Store a conversation's new messages, and keep what the user says in them about themselves.

    Send only what is new, or the whole conversation again. Their instructions wait for review.
    """
    tags, turns = as_tags(metadata), storing.clean(caller, _turns(messages))
    name = storing.session_name(caller, session)
    with caller.writing() as writing:
        served(writing)
        writing.check_may_write(writing.here)
        now = from_micros(writing.now)
        new = [structs.replace(turn, at=now) for turn in _unsent(writing, name, turns)]
        found, nos = storing.store_turns(writing, name, new)
        if not (found and nos):
            return Added([], [])
        writing.append(events.SessionExtracted(found.no, found.turns))
        said = episodes.of_user(own_view(writing), name, len(nos) + 1)
        kept = _read(writing, said, nos[0], None, tags) if extract else []
        return Added([*kept], nos)


@operation("writes")
def user_keep(
    caller: Caller,
    session: str,
    turns: list[int],
    findings: list[UserFinding] | None,
    *,
    metadata: Metadata | None = None,
) -> Results[Kept]:
    """Keep what a model found in some turns, where they support it. With no findings, use rules."""
    with caller.writing() as writing:
        served(writing)
        name = caller.home.redact(session)
        recent = episodes.of_user(own_view(writing), name, len(turns) + _RECENT)
        said = [turn for turn in recent if turn.no in turns]
        if findings and writing.application is None:
            findings = None  # a user could otherwise pass any words off as a model's finding
        return Results([*_read(writing, said, 0, findings, as_tags(metadata))])


def _turns(messages: str | list[Message]) -> list[Turn]:
    if isinstance(messages, str):
        return [Turn("user", messages)]
    if len(messages) > _MOST_MESSAGES:
        hint = "Send them in parts."
        raise Invalid("messages.invalid", f"One call takes {_MOST_MESSAGES:,} messages.", hint)
    turns = []
    for number, message in enumerate(messages):
        role, content = message.get("role"), message.get("content")
        if role not in _ROLES or not isinstance(content, str | list | None):
            raise Invalid(
                "messages.invalid",
                f"Message {number} lacks a known role, or its content is not text.",
                'Give each as {"role": "user", "content": "..."}.',
            )
        if isinstance(content, list):  # of parts, among which may be images
            parts = (part.get("text") if isinstance(part, dict) else part for part in content)
            content = "\n".join(part for part in parts if isinstance(part, str))
        # The rest are the application's own words, or a tool's.
        if content and content.strip() and role in _ROLES[:4]:
            turns.append(Turn("user" if role in _ROLES[:2] else "assistant", content))
    return turns


def _unsent(writing: Writing, session: str, turns: list[Turn]) -> list[Turn]:
    """Those after the longest opening that the session already ends with."""
    cut = (structs.replace(turn, text=writing.erased.cut(turn.text)) for turn in turns)
    turns = [turn for turn in cut if turn.text.strip() and not is_bare(turn.text)]
    stored = episodes.of_user(own_view(writing), session, 2 * len(turns))
    had = [(turn.role, turn.text) for turn in stored if not is_bare(turn.text)]
    sent = [(turn.role, turn.text) for turn in turns]
    sizes = range(min(len(had), len(sent)), 0, -1)
    return turns[next((n for n in sizes if had[-n] == sent[0] and had[-n:] == sent[:n]), 0) :]


def _read(
    writing: Writing,
    said: list[StoredTurn],
    first: int,
    findings: list[UserFinding] | None,
    tags: list[str],
) -> Iterator[Kept]:
    """Keep what the user's turns from the number `first` on support."""
    for before, turn in zip([None, *said], said, strict=False):
        if turn.role != "user" or turn.no < first:
            continue
        asked = before.text if before and before.role == "assistant" else ""
        if findings is None:
            found = [(each, list[str]()) for each in wording.statements(turn.text, asked)]
        else:
            found = [*_supported([each for each in findings if each.turn == turn.no], turn, asked)]
        for (text, quote, about_self), replaced in found:
            cited = Quote(quote, "user", writing.key.name, turn.at, turn.no)
            draft = _draft(writing, text, cited, tags, said=True, waits=not about_self)
            own = {each.id for each in _known(writing) if _is_said(each)} if replaced else set()
            try:
                held, ids = _keep(writing, draft, [id for id in replaced if id in own])
            except ErasedBefore:
                continue
            if held.state in ("held", "approved"):
                yield Kept(held.id, text, held.state, not about_self, ids, held.duplicate_of)


def _supported(
    findings: list[UserFinding], turn: StoredTurn, asked: str
) -> Iterator[tuple[wording.Statement, list[str]]]:
    """A model's findings whose quote is there. It can send one to review, and never spare it."""
    for finding in findings:
        if span := support.find_quote(finding.quote, turn.text):
            quote = turn.text[slice(*span)]
            near = support.share(finding.text, f"{asked[-1000:]}\n{turn.text}") >= 1 / 2
            text = finding.text.strip() if near else quote
            doubted = (wording.needs_review(words, by_user=True) for words in (text, quote))
            waits = finding.instruction or any(doubted)
            yield wording.Statement(text, quote, not waits), finding.replaces


def _draft(
    writing: Writing, text: str, quote: Quote, tags: list[str], *, said: bool, waits: bool
) -> Draft:
    """The layer tells a policy what it may approve. The label tells a reviewer whose it is."""
    id = writing.caller.standpoint.user
    return Draft(
        text=text,
        evidence=[quote],
        said_at=writing.now,
        kind="convention" if waits else "fact",
        layer="L2" if waits else "L1",
        tags=[SAID, *tags] if said else tags,
        label=id and repr(read_id(id))[1:-1][:200],
    )


def _known(writing: Writing) -> list[Known]:
    return [each for each in users.known(own_view(writing)) if each.state != "retired"]


def _is_said(known: Known) -> bool:
    return known.layer == "L1" and SAID in json.loads(known.tags)


def _keep(
    writing: Writing, draft: Draft, named: list[str], *, vouched: bool = False
) -> tuple[Remembered, list[str]]:
    """Hold a draft in place of what it changes, and approve it where the review rule allows."""
    if draft.layer == "L2" and not vouched:
        # In the extractor's name, so that the user's own search and beliefs leave it out.
        extractor = writing.key.service("extractor")
        return hold(writing, draft, writing.here, Likeness(), by=extractor), []
    known = _known(writing)
    replaced = named or _changed(writing, draft, known)
    # Only the application replaces its own notes, and only review replaces what review approved.
    for each in (each for each in known if each.id in replaced):
        if each.layer != "L1" or not (writing.application or _is_said(each)):
            draft.layer = "L2"
    if replaced:
        draft.valid_from = writing.now  # what it replaces held until now
    held = stating.state(writing, draft, writing.here, Likeness(), replaced)
    eligible = held.state == "held" and draft.layer == "L1" and not held.conflicts
    if eligible and _approve(writing, held.id, vouched=vouched):
        held.state = "approved"
    return held, replaced


def _approve(writing: Writing, id: str, *, vouched: bool) -> bool:
    by_policy = deciding.approve_by_policy(writing, [id])
    return bool(by_policy) or (vouched and deciding.sign_for_user(writing, id))


def _changed(writing: Writing, draft: Draft, known: list[Known]) -> list[str]:
    """The ids of the user's memories that a draft is the next version of."""
    text = writing.home.redact(draft.text)
    if draft.claim:
        claims = own_view(writing).claims_about(draft.claim.about)
        same = [each for each in known if claims.get(each.no) == draft.claim]
        changed = [k for k in known if k.no in claims and opposed(draft.claim, claims[k.no])]
    else:
        words = same_words(text)
        same = [each for each in known if same_words(each.text) == words]
        changed = [each for each in known if _is_said(each) and wording.replaces(text, each.text)]
    for each in same:  # a repeat, unless it brings new metadata
        had = from_tags(json.loads(each.tags))
        merged = had | from_tags(map(writing.clean, draft.tags))
        if merged == had or not writing.application or draft.evidence[0].episode:
            return []
        draft.tags = [tag for tag in draft.tags if tag == SAID] + as_tags(merged)
        return [each.id]
    return [each.id for each in changed] if draft.layer == "L1" else []
