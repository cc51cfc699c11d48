"""What comes first in the inbox, and what a reviewer is shown around a quote."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from troth.model.memory import Evidence, Excerpt, Proposal
from troth.model.worth import leaning, worth
from troth.runtime.request import Request
from troth.search.text import count_terms
from troth.store.pairs import grouped
from troth.store.queries import episodes
from troth.store.queries.inbox import Inbox
from troth.store.view import View

_DECISIONS = 300  # the latest, from which the reviewer's taste is learned
_MOST_COMPARED = 2000  # waiting proposals, beyond which only the groups' records count
_SHARED_WORDS = 0.4
_EXCERPT = 240  # characters


def in_order(inbox: Inbox) -> list[str]:
    """The ids, the most valuable first. Among equals the oldest comes first."""
    if len(waiting := inbox.oldest_first()) < 2:
        return [id for id, *_ in waiting]
    decided, sessions = inbox.decided(_DECISIONS), inbox.sessions()
    counts = Counter((kind, tags, approved) for kind, tags, _, approved in decided)
    rejected = [text for *_, text, approved in decided if not approved]
    compares = rejected and len(waiting) <= _MOST_COMPARED
    alike = _resembling(inbox.openings(), rejected) if compares else set()

    @cache
    def value(certainty: float | None, kind: str, tags: str, quoted: int, like: bool) -> float:
        taste = leaning(counts[kind, tags, True], counts[kind, tags, False])
        return worth(certainty, quoted, taste, like_rejected=like)

    values = {
        id: value(certainty, kind, tags, sessions.get(id, 0), id in alike)
        for id, certainty, kind, tags in waiting
    }
    return sorted(values, key=values.__getitem__, reverse=True)


def _resembling(openings: dict[str, str], texts: Sequence[str]) -> set[str]:
    """The ids of the openings that share much of their wording with one of the texts."""
    known = [_own_terms(text) for text in texts]
    having = grouped((term, number) for number, terms in enumerate(known) for term in terms)

    def resembles(text: str) -> bool:
        terms = _own_terms(text)
        shared = Counter(number for term in terms for number in having.get(term, ()))
        return any(
            count > 1 and count >= _SHARED_WORDS * len(terms | known[number])
            for number, count in shared.items()
        )

    return {id for id, text in openings.items() if resembles(text)}


def _own_terms(text: str) -> set[int]:
    """Without the words that the extractor puts before a quote, such as "I often ask"."""
    return set(count_terms(text.rpartition(": “")[2]))


def add_exchanges(request: Request, shown: Sequence[Proposal]) -> None:
    """The turns around each first quote, which only the person whose session it is gets."""
    view = None
    for proposal in shown:
        for evidence in proposal.evidence:
            if evidence.episode:
                view = view or request.lookup_view()
                proposal.exchange = _exchange(view, evidence)
                break


def _exchange(view: View, first: Evidence) -> list[Excerpt]:
    no = int(str(first.episode).removeprefix("e_"))
    turns = episodes.around(view, no)
    if len(turns) == 1 and turns[0].text.strip() == first.quote:
        return []  # there is nothing but the quote
    found = []
    for turn in turns:
        if turn.no == no:
            middle = max(turn.text.find(first.quote), 0) + len(first.quote) // 2
        else:
            # A question comes at the end of a reply, and a call's name and an answer at the start.
            leads_up = turn.role != "tool" and turn.position < (first.index or 0)
            middle = len(turn.text) if leads_up else 0
        size = _EXCERPT + len(first.quote) if turn.no == no else _EXCERPT
        found.append(Excerpt(turn.role, turn.position, _part(turn.text, middle, size)))
    return found


def _part(text: str, middle: int, size: int) -> str:
    start = max(min(middle - size // 2, len(text) - size), 0)
    words = text[start : start + size].split()
    if start:
        words[:1] = ["…"]
    if start + size < len(text):
        words[-1:] = ["…"]
    return " ".join(words)
