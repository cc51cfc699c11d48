"""The log of what hooks gave a person's agents. It is private and outside the journal."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Annotated, NamedTuple

from troth.store.database import Database
from troth.store.view import ALWAYS, View


class Delivery(NamedTuple):
    """One memory in a hook's answer. The rows of one answer have the same `at`."""

    at: int
    workarea: str
    host: str
    session: str  # the host's id for it, which is a stored session's name. It may be empty.
    moment: str  # start, subagent, prompt, file, command or failure
    effect: str  # told, turned_back, ask or deny
    memory: str | None  # an id. None is the rest of the answer: its frame and lines of history.
    tokens: int


def rows_in(data: bytes) -> Sequence[Sequence[object]]:
    """The rows in a hook's file. A damaged one has none, since it must not stop every write."""
    import msgspec  # which no hook needs for its own rows

    number = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
    row = tuple[str, number, str, str, str, str, str, str | None, number]
    try:
        return msgspec.json.decode(data, type=list[row])
    except ValueError:
        return []


def add(db: Database, rows: Iterable[Sequence[object]]) -> None:
    """Each row is a person, and then the fields of a `Delivery`."""
    db.run_many("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def given(view: View, since: int = ALWAYS) -> list[Delivery]:
    """What the person's agents were given in the view's workareas, in order.

    A row follows its session to another workarea. Its memory may since have ended or been
    hidden, so look that up through a view before showing it.
    """
    rows = view.db.rows(
        "SELECT d.at, COALESCE((SELECT MAX(s.workarea) FROM sessions s WHERE s.person = d.person"
        " AND s.name = d.session AND s.host = d.host), d.workarea), d.host, d.session, d.moment,"
        " d.effect, d.memory, d.tokens FROM deliveries d WHERE d.person = ? AND d.at >= ?"
        " ORDER BY d.at, COALESCE(d.memory, '')",
        *(view.person, since),
    )
    return [Delivery(*row) for row in rows if row[1] in view.scope.workareas]


def erase(
    db: Database,
    person: str,
    memories: Collection[str],
    workareas: Collection[str],
    is_erased: Callable[[str], bool],
) -> None:
    """Drop anyone's rows for the memories, and the person's for workareas and session names."""
    db.run("DELETE FROM deliveries WHERE memory IN (?*)", list(memories))
    names = db.column("SELECT DISTINCT session FROM deliveries WHERE person = ?", person)
    db.run(
        "DELETE FROM deliveries WHERE person = ? AND (workarea IN (?*) OR session IN (?*))",
        *(person, list(workareas), list(filter(is_erased, names))),
    )
