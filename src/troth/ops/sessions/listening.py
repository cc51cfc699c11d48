"""Drafts from a person's turns with no language model, heard beside what they said before."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from msgspec import structs

from troth.capture.rules import clauses, judging, recurring
from troth.capture.rules.recurring import LONGEST_MESSAGE, LOOK_BACK, Earlier, Echo, Verdict
from troth.capture.rules.remarks import Message, Remark, remarks
from troth.core.evidence import Quote
from troth.core.proposing import Draft
from troth.model import calls
from troth.model.dates import local_time
from troth.runtime.arguments import micros
from troth.runtime.caller import Caller
from troth.store.queries import extracting
from troth.store.queries.extracting import Pending, Quoting, Said

_VERDICTS = 300  # the latest, from which the person's taste is learned
_MOST_PREPARED = 1000  # messages


class Listener:
    """It stores nothing between calls, so sessions may come together or one by one."""

    def __init__(self, caller: Caller, *, before_looking_back: Callable[[], None]) -> None:
        """It looks back at the turns that are marked as read, once for each workarea."""
        self._caller, self._before_looking_back = caller, before_looking_back
        self._earlier: dict[str, Earlier[Said]] = {}

    def prepare(self, sessions: Sequence[Pending]) -> None:
        """Do the slowest work for the first messages of several sessions at once."""
        with self._caller.reading() as request:
            db = request.db
            turns = (x for s in sessions for x in extracting.messages(db, s, s.extracted, s.turns))
            messages = [turn.text for turn in islice(turns, _MOST_PREPARED)]
        judging.prepare(text for message in messages for text in clauses.likely_judged(message))

    def drafts(self, session: Pending, turns: Sequence[Said]) -> Iterator[Draft]:
        """Hold each draft before taking the next, which may be a repeat of it."""
        for turn in turns:
            with self._caller.reading() as request:
                before = extracting.leading_to(request.db, turn)
            message = message_of(turn, before)
            found, used = remarks(message), list[Remark]()
            for remark in found:
                if any(map(remark.overlaps, used)):
                    continue
                if draft := self._draft(session, Echo(turn, turn.session, remark), before):
                    used.append(remark)
                    yield draft
            if earlier := self._earlier.get(session.workarea):
                earlier.add(turn, turn.session, message, found)

    def _draft(self, session: Pending, new: Echo[Said], before: list[Said]) -> Draft | None:
        echoes = self._earlier_in(session.workarea).echoes(new.remark)
        with self._caller.reading() as request:
            person, now = request.key.person, request.now
            extractor = request.key.service("extractor")
            view = request.view("belief", at=session.workarea, key=extractor)
            episodes = [echo.turn.episode for echo in echoes]
            quoting = extracting.quoting(view, extractor.name, episodes) if echoes else []
        for known in (each for echo in echoes for each in quoting if _quotes(each, echo)):
            if recurring.belongs_with(new.remark, known.first_quote):
                if known.state == "rejected":
                    return None
                # With that memory's own text, the draft reinforces it.
                return structs.replace(_draft_of([new], person, now), text=known.text)
        unused = [echo for echo in echoes if not any(_quotes(each, echo) for each in quoting)]
        if not (quotes := recurring.worth_proposing(new, unused)):
            return None
        draft = _draft_of(quotes, person, now)
        if not self._is_welcome(quotes[0].remark, draft):
            return None
        draft.branch = session.branch
        if words := quotes[0].remark.agent_quote:
            if not (source := next((turn for turn in before if words in turn.text), None)):
                return None  # it was about an earlier deed, which is no longer at hand
            draft.evidence.insert(1, Quote(words, source.source, person, source.at, source.episode))
        return draft

    def _is_welcome(self, remark: Remark, draft: Draft) -> bool:
        with self._caller.reading() as request:
            extractor = request.key.service("extractor")
            decided = extracting.verdicts(request.lookup_view(), extractor.name, _VERDICTS)
        verdicts = [
            Verdict(quote, (kind, *json.loads(tags)), yes) for quote, kind, tags, yes in decided
        ]
        return recurring.still_welcome(remark, (draft.kind, *draft.tags), verdicts)

    def _earlier_in(self, path: str) -> Earlier[Said]:
        if path not in self._earlier:
            self._before_looking_back()
            with self._caller.reading() as request:
                turns = extracting.already_read(
                    request.db, request.key.person, path, most=LOOK_BACK, longest=LONGEST_MESSAGE
                )
            earlier = self._earlier[path] = Earlier()
            for turn in turns:
                earlier.add(turn, turn.session, message_of(turn))
        return self._earlier[path]


def message_of(turn: Said, before: Sequence[Said] = ()) -> Message:
    """`before` is what `extracting.leading_to` gives."""
    reply = next((x.text for x in before if x.role == "assistant" and x.kind != "call"), "")
    call = next((calls.parse(x.text) for x in before if x.kind == "call"), None)
    return Message(turn.text, local_time(turn.at, turn.utc_offset), turn.kind, reply, call)


def stated_in(turn: Said, given_by: str) -> list[Draft]:
    """What one message says plainly enough to be proposed without its conversation."""
    enough = (remark for remark in remarks(message_of(turn)) if remark.is_enough)
    return [_draft_of([Echo(turn, turn.session, remark)], given_by, turn.at) for remark in enough]


def _quotes(memory: Quoting, echo: Echo[Said]) -> bool:
    said = echo.remark.quote
    return memory.episode == echo.turn.episode and (said in memory.quote or memory.quote in said)


def _draft_of(quotes: Sequence[Echo[Said]], given_by: str, now: int) -> Draft:
    remark = quotes[0].remark
    return Draft(
        text=remark.text,
        evidence=[
            Quote(r.quote, turn.source, given_by, turn.at, turn.episode) for turn, _, r in quotes
        ],
        said_at=min(max(each.turn.at for each in quotes), now),
        kind=remark.kind,
        layer=remark.layer,
        certainty=remark.certainty,
        tags=[] if remark.form in ("stated", "agreed") else [remark.form],
        valid_from=micros(remark.valid_from),
    )
