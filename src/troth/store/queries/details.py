"""All that is stored about memories that a reader may see: fields, quotes and relations."""

from collections.abc import Iterator, Sequence

from troth.model import NamedTuple
from troth.model.claim import Claim
from troth.model.dates import from_micros
from troth.model.memory import Evidence, Kind, Layer, Signal, State
from troth.model.workarea import UNIVERSE
from troth.store.database import Database
from troth.store.pairs import grouped
from troth.store.queries.proposals import Visible
from troth.store.view import View

EVIDENCE = (
    "evidence v JOIN proposals p ON p.id = v.memory JOIN journal j ON j.seq = v.seq"
    " LEFT JOIN episodes e ON e.no = v.episode LEFT JOIN sessions s ON s.no = e.session"
)
# A person's quote is stored as `agent` evidence where a model worded the memory, so that no policy
# approves it. These are for showing and counting who said it.
_REWORDED = "(v.source = 'agent' AND COALESCE(e.source, '') = 'user')"
SAID_BY = f"(CASE WHEN {_REWORDED} THEN 'user' ELSE v.source END)"
# Said again in a workarea below the memory's. Nobody proposed those words to its readers.
REPEATED_ELSEWHERE = "(j.at > p.proposed_at AND COALESCE(s.workarea, p.workarea) <> p.workarea)"
# The quote came with a version that this one replaced, whose words were others.
_INHERITED = (
    "EXISTS (SELECT 1 FROM targets t JOIN evidence w ON w.memory = t.target"
    " JOIN memories old ON old.id = t.target JOIN memories new ON new.id = t.proposal"
    " WHERE t.proposal = v.memory AND p.action = 'supersede' AND old.text <> new.text"
    " AND w.quote = v.quote AND w.said_at = v.said_at AND v.quote <> new.text)"
)


class Stored(NamedTuple):
    """A row of `memories`, and then how it was decided."""

    no: int
    id: str
    text: str
    kind: Kind
    layer: Layer
    workarea: str
    author: str
    certainty: float
    said_at: int
    recorded_at: int
    valid_from: int | None
    valid_until: int | None
    about: str | None
    token: str
    value: str | None
    negated: int
    tags: str  # JSON
    triggers: str | None  # JSON
    label: str | None
    branch: str | None
    shelf: int | None
    holds_until: int
    state: State
    decided_at: int | None
    ended_at: int | None
    self_signed: int
    policy: str | None
    mentioned: int  # whether any dispute, signal or proposal names it, even one out of view

    @property
    def claim(self) -> Claim | None:
        return Claim(self.about, self.token, self.value, bool(self.negated)) if self.about else None


_OF_PROPOSAL = ("state", "decided_at", "ended_at", "self_signed", "policy")
_COLUMNS = (
    "".join(f"{'p' if name in _OF_PROPOSAL else 'm'}.{name}, " for name in Stored._fields[:-1])
    + "COALESCE((SELECT 1 FROM disputes WHERE memory = m.no LIMIT 1),"
    " (SELECT 1 FROM disputes WHERE other = m.no LIMIT 1),"
    " (SELECT 1 FROM signals WHERE memory = m.id LIMIT 1),"
    " (SELECT 1 FROM targets WHERE target = m.id LIMIT 1), 0)"
)


def stored(view: View, wanted: Sequence[int | Visible]) -> list[Stored]:
    """Memories by number, if they are in view, or by their records, even if they have ended."""
    visible, bound = view.visible()
    nos = [each for each in wanted if isinstance(each, int)]
    opened = [each.memory for each in wanted if not isinstance(each, int) and each.memory]
    tables = f"memories m JOIN {view.proposals} p ON p.id = m.id"
    sql = f"SELECT {_COLUMNS} FROM {tables} WHERE m.no IN (?*)"
    rows = view.db.rows(sql, opened) if opened else []
    if nos:
        rows += view.db.rows(f"{sql} AND {visible}", nos, *bound)
    return list(map(Stored._make, rows))


def signals(view: View, of: Sequence[Stored]) -> dict[str, list[Signal]]:
    sql = "SELECT memory, signal FROM signals WHERE memory IN (?*) AND at <= ? ORDER BY seq"
    return grouped(view.db.rows(sql, [row.id for row in of], view.until))


def texts(db: Database, of: Sequence[Visible]) -> dict[str, str]:
    return dict(db.rows("SELECT id, text FROM memories WHERE id IN (?*)", [r.id for r in of]))


def quotes(view: View, of: Sequence[Visible]) -> Iterator[tuple[str, Evidence]]:
    """Quotes go with their memory. Where they were said is only for the person who said them."""
    rows = view.db.rows(
        f"SELECT v.memory, v.quote, {SAID_BY}, v.given_by, v.said_at, v.premise,"
        f" {_INHERITED}, {_REWORDED}, {REPEATED_ELSEWHERE},"
        " e.shelf, s.person, e.no, e.position, s.name, s.host, s.path, e.kind"
        f" FROM {EVIDENCE} WHERE v.memory IN (?*) AND j.at <= ? ORDER BY v.seq, v.position",
        *([record.id for record in of if record.workarea != UNIVERSE], view.until),
    )
    for row in rows:
        id, quote, source, given_by, at, premise, old, reworded, elsewhere, shelf, person = row[:11]
        item = Evidence(quote=quote, source=source, given_by=given_by, said_at=from_micros(at))
        item.premise, item.earlier_wording, item.reworded = premise, bool(old), bool(reworded)
        if own := person == view.person and shelf in view.shelves:
            item.episode = f"e_{row[11]}"
            item.index, item.session, item.host, item.path, item.occasion = row[12:]
        if own or not elsewhere:
            yield id, item


def versions(view: View, of: Visible) -> set[str]:
    """The ids joined to a memory by supersession, its own included."""
    chain, frontier = {of.id}, [of.id]
    while frontier:
        rows = view.db.rows(
            "SELECT t.proposal, t.target FROM targets t JOIN proposals p ON p.id = t.proposal"
            " WHERE (t.proposal IN (?*) OR t.target IN (?*)) AND p.memory IS NOT NULL"
            " AND p.action <> 'promote' AND t.since <= ?"
            " AND (p.state <> 'rejected' OR p.decided_at > ?)",
            *(frontier, frontier, view.until, view.until),
        )
        frontier = list({id for row in rows for id in row} - chain)
        chain.update(frontier)
    return chain


def graph_nodes(
    view: View, nos: list[int], records: Sequence[Visible], *, text: bool
) -> list[tuple[str, str, str, str, str, str | None]]:
    """Each memory's id, layer, kind, state and workarea, and its text if asked. Newest first."""
    visible, bound = view.visible()
    opened = [record.memory for record in records if record.memory]
    return view.db.rows(
        "SELECT id, layer, kind, CASE state WHEN 'held' THEN 'unreviewed' ELSE state END,"
        f" workarea, {'text' if text else 'NULL'} FROM memories m"
        f" WHERE no IN (?*) AND ({visible} OR no + 0 IN (?*)) ORDER BY no DESC",
        *([*nos, *opened], *bound, opened),
    )


def graph_edges(view: View) -> list[tuple[str, str, str]]:
    """Earlier versions, premises and links, as ids. The caller keeps those with both ends seen."""
    in_force, bound = view.in_force()
    return view.db.rows(
        "SELECT p.id, 'supersedes', t.target FROM proposals p JOIN targets t ON t.proposal = p.id"
        " WHERE p.action <> 'add' AND p.action IN ('supersede', 'merge')"
        " UNION ALL SELECT v.memory, 'rests_on', v.premise FROM evidence v"
        " JOIN proposals p ON p.id = v.memory WHERE v.premise IS NOT NULL AND p.workarea <> ?"
        " UNION ALL SELECT a.target, p.label, b.target FROM proposals p"
        " JOIN targets a ON a.proposal = p.id AND a.position = 0"
        " JOIN targets b ON b.proposal = p.id AND b.position = 1"
        f" WHERE p.action = 'link' AND {in_force}",
        *(UNIVERSE, *bound),
    )


def graph_sessions(view: View) -> list[tuple[str, int, str | None, int, str]]:
    """Each memory's id with a session that it quotes: its number, host, start and workarea."""
    own, bound = view.own_turns()
    return view.db.rows(
        "SELECT DISTINCT v.memory, s.no, s.host, s.started_at, s.workarea FROM evidence v"
        " JOIN episodes e ON e.no = v.episode JOIN sessions s ON s.no = e.session"
        f" WHERE v.episode IS NOT NULL AND {own} ORDER BY s.no",
        *bound,
    )
