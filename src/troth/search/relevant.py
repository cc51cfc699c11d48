"""The memories that bear on a prompt, for the prompt hook."""

from troth.search.text import count_terms as terms
from troth.store.database import Database


def relevant(
    db: Database, prompt: str, *, shelves: frozenset[int], valid_at: int, limit: int = 5
) -> list[int]:
    asked = {term for term in terms(prompt)}
    rows = db.rows(
        "SELECT no, text FROM memories WHERE shelf IN (?*) AND holds_from <= ? AND ? < holds_until",
        *(list(shelves), valid_at, valid_at),
    )
    found = sorted(((len(asked & set(terms(text))), no) for no, text in rows), reverse=True)
    return [no for shared, no in found[:limit] if shared]
