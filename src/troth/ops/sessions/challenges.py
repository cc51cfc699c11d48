"""Drafts for what a person says against an approved memory, whatever the extractor made of it."""

from collections.abc import Iterator, Sequence

from troth.core.evidence import Quote
from troth.core.proposing import Draft
from troth.runtime.caller import Caller
from troth.store.queries import challenges, reading
from troth.store.queries.extracting import Pending, Said

_CERTAINTY = 0.6


def challenges_in(caller: Caller, session: Pending, turns: Sequence[Said]) -> Iterator[Draft]:
    """Take these after the extractor's own drafts are held, so that nothing is proposed twice."""
    from troth.capture.changes import assertions

    said = [
        (turn, each) for turn in turns if turn.source == "user" for each in assertions(turn.text)
    ]
    for turn, assertion in said:
        with caller.reading() as request:
            extractor, said_at = request.key.service("extractor"), min(turn.at, request.now)
            view = request.view("belief", at=session.workarea, key=extractor)
            near = request.home.index.neighbours(assertion.text, shelves=view.shelves)
            if not any(assertion.contradicted(challenges.approved_before(view, near, said_at))):
                continue
            view = request.view("search", at=session.workarea)
            if reading.quoting(view, turn.episode, assertion.quote):
                continue
            evidence = Quote(assertion.quote, "user", request.key.person, turn.at, turn.episode)
        yield Draft(
            text=assertion.text,
            evidence=[evidence],
            said_at=said_at,
            kind="correction",
            certainty=_CERTAINTY,
            branch=session.branch,
        )
