"""The quotes that a memory rests on, and how a memory that exists gains more."""

from msgspec import Struct

from troth.model import events
from troth.model.access import Key
from troth.model.memory import Signal, Source
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import unfiltered
from troth.store.queries.proposals import Record


class Quote(Struct):
    text: str | None
    source: Source
    given_by: str
    said_at: int
    episode: int | None = None
    premise: str | None = None


def source_of(key: Key) -> Source:
    return "user" if key.human else "agent"


def reinforce(writing: Writing, id: str, path: str, state: str, said: list[Quote], by: Key) -> None:
    """Count a repeat once. An agent's is not evidence, since it may echo what it was shown."""
    if not _may_add_to(writing, path, by):
        return
    quotes = uncited(writing, id, said)
    if from_user := [quote for quote in quotes if quote.source == "user"]:
        add_evidence(writing, id, from_user, by)
    elif quotes and not unfiltered.has_signalled(writing.db, by.name, id):
        add_evidence(writing, id, quotes if state == "held" else [], by)


def add_quotes(writing: Writing, record: Record, said: list[Quote], by: Key) -> bool:
    """Give a memory the turns that make its point in other words. Says whether any was new."""
    quotes = _may_add_to(writing, record.workarea, by) and uncited(writing, record.id, said)
    if quotes:
        add_evidence(writing, record.id, quotes, by)
    return bool(quotes)


def add_evidence(writing: Writing, id: str, quotes: list[Quote], by: Key) -> None:
    """Only a person's words reinforce a memory."""
    signal: Signal = "reinforced" if any(q.source == "user" for q in quotes) else "repeated"
    writing.append(events.Signalled(id, signal, citations(writing, quotes)), by)


def _may_add_to(writing: Writing, path: str, by: Key) -> bool:
    return by.reaches(path) and writing.directory.nodes[path].status != "validated"


def uncited(writing: Writing, id: str, said: list[Quote]) -> list[Quote]:
    cited = set(unfiltered.cited_episodes(writing.db, id))
    return [quote for quote in said if quote.episode is None or quote.episode not in cited]


def citations(writing: Writing, quotes: list[Quote]) -> list[events.Citation]:
    return [
        events.Citation(q.source, q.given_by, q.said_at, writing.seal(q.text), q.episode, q.premise)
        for q in quotes
    ]


def stored_quotes(request: Request, id: str) -> list[Quote]:
    return [Quote(*row) for row in unfiltered.proposed_quotes(request.db, id)]
