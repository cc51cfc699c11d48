"""Approved memories that a person has since spoken against. Hooks import this."""

from troth.store.view import NEVER, View


def approved_before(view: View, nos: list[int], said_at: int) -> list[str]:
    """The texts of those that were said by then. An older remark cannot challenge a memory."""
    where = "m.no IN (?*) AND m.state = 'approved' AND m.said_at <= ?"
    return [text for (text,) in view.select("m.text", where, nos, said_at)]


def challenged(view: View, nos: list[int]) -> set[int]:
    """Those that the reader's own person has contradicted in words that still wait for review.

    An agent's proposal does not count: it could otherwise weaken any rule without review.
    """
    rows = view.select(
        "m.no",
        "m.no IN (?*) AND m.state = 'approved' AND EXISTS (SELECT 1 FROM disputes d"
        " CROSS JOIN memories c CROSS JOIN proposals p"
        " WHERE d.other = m.no AND d.until = ? AND c.no = d.memory AND p.id = c.id"
        " AND c.state = 'held' AND c.said_at >= m.said_at AND p.person = ?"
        " AND c.workarea IN (?*)"
        " AND EXISTS (SELECT 1 FROM evidence e WHERE e.memory = c.id AND e.source = 'user'))",
        *(nos, NEVER, view.person, list(view.scope.workareas)),
    )
    return {no for (no,) in rows}
