"""How a card becomes a memory. Sharing and syncing both write through a `Receiver`."""

from collections.abc import Callable, Collection, Sequence
from typing import Generic, TypeVar, Unpack

import msgspec

from troth.capture.compare import same_words, sieve
from troth.core import deciding, proposing
from troth.core.evidence import Quote
from troth.core.proposing import Draft, Remarks, action_on
from troth.model import events
from troth.model.access import Key
from troth.model.card import Card
from troth.model.claim import Claim
from troth.model.memory import Trigger
from troth.model.review import Action, Party, Verdict, check_may_decide
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import portability, unfiltered
from troth.store.queries.portability import Kept
from troth.store.view import ALWAYS, NEVER
from troth.store.working import cursors

T = TypeVar("T")

_FEW = 1000  # memories; up to here, comparing a card with all is quicker than a search
_trigger = msgspec.json.Decoder(Trigger).decode
_tags = msgspec.json.Decoder(list[str]).decode


def card_of(kept: Kept) -> Card:
    claim = Claim(kept.about, kept.token, kept.value, bool(kept.negated)) if kept.about else None
    return Card(
        text=kept.text,
        kind=kept.kind,
        claim=claim,
        trigger=_trigger(kept.triggers) if kept.triggers else None,
        valid_from=kept.valid_from,
        valid_until=kept.valid_until,
        layer=kept.layer,
        tags=_tags(kept.tags),
        certainty=kept.certainty,
        said_at=kept.said_at,
    )


def meaning(card: Card) -> tuple[object, ...]:
    """Two cards with the same meaning are one memory."""
    trigger = card.trigger or Trigger()
    bearing = trigger.paths, trigger.commands, trigger.errors, trigger.enforce
    return same_words(card.text), card.claim, bearing, card.valid_from, card.valid_until


def versions_of(id: str, earlier: dict[str, list[str]]) -> list[str]:
    """A memory, and all that it has taken the place of, nearest first."""
    found = [id]
    for each in found:
        found += [old for old in earlier.get(each, ()) if old not in found]
    return found


def kept_in(request: Request, paths: Collection[str]) -> dict[str, Kept]:
    """By id, oldest first: the memories of these workareas, ended and erased ones too."""
    return {kept.id: kept for kept in portability.kept(request.review_view(), paths)}


class Ledger(Generic[T]):
    """What a person's home has exchanged so far. It holds ids and keyed digests, and no words."""

    def __init__(self, request: Request, topic: str, shape: type[T]) -> None:
        self._request, self._topic = request, topic
        self._stored = cursors.of_topic(request.db, request.key.person, topic)
        decode = msgspec.json.Decoder(shape).decode
        self.rows: dict[str, T] = {name: decode(body) for name, body in self._stored.items()}

    def save(self) -> None:
        bodies = ((name, msgspec.json.encode(row).decode()) for name, row in self.rows.items())
        changed = [(name, body) for name, body in bodies if self._stored.get(name) != body]
        person = self._request.key.person
        cursors.put(self._request.db, *(cursors.Cursor(person, self._topic, *r) for r in changed))


class Receiver:
    """Writes in one workarea. What arrives is proposed by the import, so a person may decide it."""

    def __init__(self, writing: Writing, path: str, *, copies: bool = False) -> None:
        """`copies` says that its decisions are the person's own, from another machine."""
        self.writing, self.path, self._copies = writing, path, copies
        self.importer = writing.key.service("import")
        self._sieve: Callable[[str], bool] | None = None

    def suspects(self, card: Card, among: Collection[int]) -> list[int]:
        """Those of some memories, kept before this write, that a card seems to contradict.

        `among` is the same in every call.
        """
        if card.claim or not among:
            return []
        writing = self.writing
        if len(among) <= _FEW:
            self._sieve = self._sieve or sieve(unfiltered.texts(writing.db, [*among]).values())
            if not self._sieve(card.text):
                return []
        shelves = writing.view("belief", at=self.path).shelves
        near = writing.home.index.neighbours(card.text, shelves=shelves)
        verdicts = proposing.compared(writing, card.text, [no for no in near if no in among])
        begins = ALWAYS if card.valid_from is None else card.valid_from
        ends = NEVER if card.valid_until is None else card.valid_until
        opposed = [no for no, verdict in verdicts.items() if verdict == "conflict"]
        return unfiltered.overlapping(writing.db, opposed, (begins, ends))

    def hold(
        self,
        card: Card,
        targets: Sequence[str],
        suspects: list[int],
        *,
        id: str | None = None,
        by: Key | None = None,
        note: str | None = None,
    ) -> str:
        """Propose a card, and return its id. It may raise `ErasedBefore`."""
        writing, by = self.writing, by or self.importer
        writing.here = self.path  # its quotes lose the words that were erased there
        said_at = min(card.said_at or writing.now, writing.now)
        draft = Draft(
            text=card.text,
            evidence=[Quote(quote, "import", by.name, said_at) for quote in card.quotes],
            said_at=said_at,
            kind=card.kind,
            layer=card.layer,
            certainty=card.certainty,
            claim=card.claim,
            tags=card.tags,
            trigger=card.trigger,
            valid_from=card.valid_from,
            valid_until=card.valid_until,
        )
        words = proposing.words_of(writing, draft, self.path, by)
        memory = proposing.new_memory(writing, draft, words, suspects)
        action = action_on(targets)
        made = proposing.new_proposal(writing, by, action, self.path, targets, memory, note=note)
        made.id = id or made.id
        writing.append(made, by)
        return made.id

    def propose(self, action: Action, *targets: str, **remarks: Unpack[Remarks]) -> str:
        writing, by = self.writing, self.importer
        return proposing.propose(writing, action, self.path, targets, by=by, **remarks)

    def decide(
        self,
        id: str,
        action: Action,
        decider: Key,
        verdict: Verdict = "approved",
        *,
        proposer: Party | None = None,
        policy: events.ApprovingPolicy | None = None,
        reason: str | None = None,
        replaces: Sequence[str] = (),
    ) -> None:
        """Journal a decision that was made elsewhere, if the review rule lets `decider` make it."""
        writing, proposer = self.writing, proposer or deciding.party_of(self.importer)
        case = deciding.case_in(writing, self.path, action, proposer, decider)
        self_signed = check_may_decide(decider, case, approving=verdict == "approved")
        decided = events.Decided(id, verdict, self_signed, policy, writing.seal(reason))
        decided.replaces, decided.copied = [*replaces], self._copies
        writing.append(decided, decider)
