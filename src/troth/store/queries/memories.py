"""Finding and counting the memories in a view. Hooks import this, so it stays light."""

from collections.abc import Collection

from troth.model.claim import Claim
from troth.store.view import NEVER, View


def numbers(view: View, *, reviewed_only: bool = False) -> list[int]:
    """Oldest first. One that is superseded from a later date is `retired`, and counts till then."""
    where = "m.state <> 'held'" if reviewed_only else "TRUE"
    return [no for (no,) in view.select("m.no", where, rest="ORDER BY m.no")]


def ids(view: View) -> dict[int, str]:
    return dict(view.select("m.no, m.id", "TRUE"))


def page(
    view: View,
    limit: int | None,
    offset: int,
    *,
    subjects: Collection[str] | None = None,
    kind: str | None = None,
    layer: str | None = None,
) -> tuple[list[int], int]:
    """Some of the memories that match, newest first, and how many match."""
    filters = {
        "m.about IN (?*)": subjects and [*subjects],
        "m.kind = ?": kind,
        "m.layer = ?": layer,
    }
    given = {term: value for term, value in filters.items() if value is not None}
    where = " AND ".join(given) or "TRUE"
    rest = f"ORDER BY m.no DESC LIMIT {limit or NEVER} OFFSET {offset}"
    nos = [no for (no,) in view.select("m.no", where, *given.values(), rest=rest)]
    if offset or len(nos) == limit:
        return nos, view.select("COUNT(*)", where, *given.values())[0][0]
    return nos, len(nos)


def count(view: View) -> int:
    return int(view.select("COUNT(*)", "TRUE")[0][0])


def count_by_review(view: View) -> tuple[int, int]:
    """How many are approved, and how many are held."""
    states: dict[str, int] = dict(view.select("m.state, COUNT(*)", "TRUE", rest="GROUP BY 1"))
    held = states.pop("held", 0)
    return sum(states.values()), held


def approved_per_period(view: View, period: int, since: int) -> dict[int, int]:
    approved = "(SELECT decided_at FROM proposals WHERE id = m.id)"
    where = f"m.state <> 'held' AND {approved} >= ?"
    return dict(view.select(f"{approved} / {period}, COUNT(*)", where, since, rest="GROUP BY 1"))


def lines(view: View, nos: list[int]) -> dict[int, tuple[str, str, bool]]:
    """Each one's id and text, and whether it is held."""
    rows = view.select("m.no, m.id, m.text, m.state", "m.no IN (?*)", nos)
    return {no: (id, text, state == "held") for no, id, text, state in rows}


def workareas(view: View, nos: list[int]) -> dict[int, str]:
    return dict(view.select("m.no, m.workarea", "m.no IN (?*)", nos))


def end_dates(view: View, nos: list[int]) -> dict[int, int]:
    """When each stops being valid, of those that were superseded only from a date."""
    return dict(view.select("m.no, m.holds_until", "m.no IN (?*) AND m.state = 'retired'", nos))


def with_ids(view: View, ids: list[str]) -> list[tuple[int, str, str, str]]:
    """Each one's number, id, workarea and state, oldest first."""
    columns = "m.no, m.id, m.workarea, m.state"
    return view.select(columns, "m.id IN (?*)", ids, rest="ORDER BY m.no") if ids else []


def valid_throughout(view: View, nos: list[int]) -> list[tuple[int, str, str, str]]:
    """As `with_ids`, of those not retired and valid for the view's whole interval. Held last."""
    return view.select(
        "m.no, m.id, m.workarea, m.state",
        "m.no IN (?*) AND m.state <> 'retired' AND m.holds_from <= ? AND m.holds_until >= ?",
        *(nos, *view.valid),
        rest="ORDER BY m.state, m.no",
    )


def has_interval_of_view(view: View, no: int) -> bool:
    where = "m.no = ? AND m.holds_from = ? AND m.holds_until = ?"
    return bool(view.select("1", where, no, *view.valid))


def with_words_of(view: View, no: int) -> list[int]:
    where = "m.fingerprint = (SELECT fingerprint FROM memories WHERE no = ?)"
    return [twin for (twin,) in view.select("m.no", where, no)]


def claims(view: View, subject: str, tokens: Collection[str]) -> list[tuple[str, Claim, bool]]:
    """Each claim's memory, what it says of the subject, and whether it was still unreviewed."""
    rows = view.select(
        "m.id, m.token, m.value, m.negated,"
        f" (SELECT decided_at FROM {view.proposals} p WHERE p.id = m.id)",
        "m.about IN (?*) AND m.token IN (?*)",
        *(list(view.names_of(subject)), list(tokens)),
        rest="ORDER BY m.no",
    )
    return [
        (id, Claim(subject, token, value, bool(negated)), (decided_at or NEVER) > view.until)
        for id, token, value, negated, decided_at in rows
    ]


def disputed_since(view: View, nos: list[int], since: int) -> str | None:
    """The id of one of these that an approved memory in view has come to dispute."""
    visible, bound = view.visible("r")
    id: str | None = view.db.value(
        "SELECT m.id FROM disputes d JOIN memories m ON m.no = d.other"
        " JOIN memories r ON r.no = d.memory WHERE d.other IN (?*) AND d.since > ?"
        f" AND d.until = ? AND r.state = 'approved' AND {visible}",
        *(nos, since, NEVER, *bound),
    )
    return id


def saying(view: View, texts: list[str]) -> list[tuple[str, str]]:
    """The ids and texts of the memories that are among some texts, or have several lines."""
    return view.select("m.id, m.text", "(m.text IN (?*) OR m.text LIKE ?)", texts, "%\n%")
