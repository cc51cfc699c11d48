"""Approved memories that a person has since spoken against, or that are outdated.

Hooks import this.
"""

from troth.store.view import NEVER, View


def approved_before(view: View, nos: list[int], said_at: int) -> list[str]:
    """The texts of those that were said by then. An older remark cannot challenge a memory."""
    where = "m.no IN (?*) AND m.state = 'approved' AND m.said_at <= ?"
    return [text for (text,) in view.select("m.text", where, nos, said_at)]


OUTDATED = "outdated"  # the label of a memory that names something gone, and of its retirement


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
        " AND EXISTS (SELECT 1 FROM evidence v LEFT JOIN episodes e ON e.no = v.episode"
        " WHERE v.memory = c.id AND 'user' IN (v.source, e.source)))",
        *(nos, NEVER, view.person, list(view.scope.workareas)),
    )
    return {no for (no,) in rows}


def outdated(view: View, nos: list[int]) -> dict[int, str]:
    """By memory, upkeep's waiting proposal to retire it because what it names is gone."""
    if view.as_of is not None:
        return {}
    visible, bound = view.visible()
    rows = view.db.rows(
        "SELECT m.no, p.id FROM memories m CROSS JOIN targets t CROSS JOIN proposals p"
        f" WHERE m.no IN (?*) AND {visible} AND t.target = m.id AND p.id = t.proposal"
        " AND p.state = 'held' AND p.label = ? AND p.proposer = ?",
        *(nos, *bound, OUTDATED, f"{view.person}+upkeep"),
    )
    return dict(rows)
