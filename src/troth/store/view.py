"""What one reader sees, at one point on each clock.

`visible`, `in_force` and `own_turns` put the visibility rule's answer into SQL. They and `select`
are for `store.queries`, so nothing outside the store passes SQL to a view.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import combinations

from troth.model import NamedTuple
from troth.model.access import Scope, only_key, only_person
from troth.model.claim import Claim, opposed
from troth.model.workarea import UNIVERSE, is_user, related
from troth.store.database import Database, Row

ALWAYS = -(2**62)
NEVER = 2**62
# The columns of `proposals` that undoing a decision clears, and that `reopened` keeps.
DECISION = (
    *("state", "decider", "decided_at", "policy"),
    *("self_signed", "seconder", "shared_at", "ended_at"),
)
_DISPUTE = "SELECT d.memory, d.other, MIN(d.cause)"


class Dispute(NamedTuple):
    memory: int  # the later of the two
    other: int
    cause: str  # `claim`, `suspected`, or the id of the link that flags it


class Declaration(NamedTuple):
    id: str
    action: str
    names: tuple[str, str]
    held: bool
    workarea: str


def _oppositions(declarations: Iterable[Declaration]) -> set[frozenset[str]]:
    return {frozenset(each.names) for each in declarations if each.action == "oppose"}


def _entities(declarations: Iterable[Declaration]) -> dict[str, frozenset[str]]:
    """Each merged subject, with all its names."""
    entities: dict[str, frozenset[str]] = {}
    for each in declarations:
        if each.action == "alias":
            merged = frozenset().union(*(entities.get(name, {name}) for name in each.names))
            entities.update(dict.fromkeys(merged, merged))
    return entities


class View:
    def __init__(
        self,
        db: Database,
        person: str,
        scope: Scope,
        shelves: frozenset[int],
        as_of: int | None,
        valid: tuple[int, int],
    ) -> None:
        """`as_of` is None for the present. A memory shows if it was true at any time in `valid`."""
        self.db = db
        self.person = person
        self.scope = scope
        self.shelves = shelves
        self.as_of = as_of
        self.valid = valid
        self.until = NEVER - 1 if as_of is None else as_of  # the last record time that counts

    @property
    def proposals(self) -> str:
        """The table of proposals. In the past, it has the decisions that were undone since."""
        if self.as_of is None:
            return "proposals"
        then = (f"CASE WHEN r.id IS NULL THEN n.{c} ELSE r.{c} END AS {c}" for c in DECISION)
        return (
            "(SELECT n.id, action, workarea, proposer, person, by_human, memory, proposed_at,"
            f" label, note, first_name, second_name, reason, patch, {', '.join(then)}"
            " FROM proposals n LEFT JOIN reopened r ON r.id = n.id AND r.until ="
            f" (SELECT MIN(until) FROM reopened WHERE id = n.id AND until > {self.as_of:d}))"
        )

    def visible(self, memory: str = "m", *, by_shelf: bool = False) -> tuple[str, list[object]]:
        """A condition on a row of `memories`. `by_shelf` lets it drive the query."""
        parameters: list[object] = [list(self.shelves), self.valid[1], self.valid[0]]
        holds = "{0}.shelf IN (?*) AND {0}.holds_from < ? AND ? < {0}.holds_until"
        if self.as_of is None:
            return ("" if by_shelf else "+") + holds.format(memory), parameters
        return (
            f"EXISTS (SELECT 1 FROM standings s WHERE s.memory = {memory}.no"
            f" AND {holds.format('s')} AND s.since <= ? AND ? < s.until)",
            [*parameters, self.as_of, self.as_of],
        )

    def own_turns(self) -> tuple[str, list[object]]:
        """A condition on a row of `episodes e`. Not even a reviewer sees another's turns."""
        own = "SELECT no FROM shelves WHERE no IN (?*) AND audience = ?"
        return f"+e.shelf IN ({own})", [list(self.shelves), only_person(self.person)]

    def select(self, columns: str, where: str, *parameters: object, rest: str = "") -> list[Row]:
        """Columns of the visible rows of `memories m` that also satisfy `where`."""
        # Every user may have claims about a subject of one name.
        of_user = is_user(self.person) and where.startswith("m.about")
        visible, bound = self.visible(by_shelf=where == "TRUE" or of_user)
        sql = f"SELECT {columns} FROM memories m WHERE {where} AND {visible} {rest}"
        return self.db.rows(sql, *parameters, *bound)

    def once(self, nos: list[int]) -> list[int]:
        """These memories, with an approved one in place of its undisputed twin in `universe`.

        It goes by the words of what is listed, and so tells nobody where a copy came from.
        """
        said = "m.no, m.text, m.about, m.token, m.value, m.negated"
        copies = self.select(said, "m.no IN (?*) AND m.workarea = ?", nos, UNIVERSE)
        if not copies:
            return nos
        where = "m.no IN (?*) AND m.workarea <> ? AND m.state <> 'held' AND m.text IN (?*)"
        twins = self.select(said, where, nos, UNIVERSE, [row[1] for row in copies])
        originals = {row[1:]: row[0] for row in sorted(twins, key=lambda row: -row[0])}
        instead = {row[0]: originals[row[1:]] for row in copies if row[1:] in originals}
        disputed = self.opponents(instead) if instead else {}
        return list(dict.fromkeys(no if no in disputed else instead.get(no, no) for no in nos))

    def in_force(self, proposal: str = "p") -> tuple[str, list[object]]:
        """A condition on a row of `proposals`: approved, not retired, and meant for this reader."""
        return (
            f"{proposal}.action <> 'add' AND {proposal}.state IN ('approved', 'retired')"
            f" AND {proposal}.workarea IN (?*) AND {proposal}.decided_at <= ?"
            f" AND COALESCE({proposal}.ended_at, ?) > ?"
            f" AND ({proposal}.shared_at <= ? OR ({proposal}.self_signed = 1"
            f" AND ? || {proposal}.person IN (?*)))",
            [
                *(list(self.scope.workareas), self.until, NEVER, self.until, self.until),
                *(only_person(""), list(self.scope.audiences)),
            ],
        )

    def brief(self) -> list[int]:
        """The memories of the brief, in the order that they joined it."""
        in_force, bound = self.in_force()
        visible, more = self.visible()
        joined = self.db.column(
            f"SELECT m.no FROM {self.proposals} p JOIN targets t ON t.proposal = p.id"
            " JOIN memories m ON m.id = t.target"
            f" WHERE p.action = 'brief' AND {in_force} AND {visible} ORDER BY p.decided_at",
            *bound,
            *more,
        )
        return list(dict.fromkeys(joined))

    @cached_property
    def declarations(self) -> list[Declaration]:
        """The merged subjects and the declared oppositions, with the reader's own held ones.

        A merge waits for review even for its proposer: it adds beliefs, where opposing adds doubt.
        """
        in_force, bound = self.in_force()
        rows = self.db.rows(
            "SELECT p.id, p.action, p.first_name, p.second_name, p.decided_at, p.workarea"
            f" FROM {self.proposals} p"
            f" WHERE p.action <> 'add' AND p.action IN ('alias', 'oppose') AND (({in_force})"
            " OR (p.action = 'oppose' AND p.state <> 'erased' AND p.workarea IN (?*)"
            " AND ? || p.proposer IN (?*) AND p.proposed_at <= ?"
            " AND COALESCE(p.decided_at, p.ended_at, ?) > ?)) ORDER BY p.proposed_at",
            *(*bound, list(self.scope.workareas), only_key(""), list(self.scope.audiences)),
            *(self.until, NEVER, self.until),
        )
        return [
            Declaration(id, action, (first, second), (decided_at or NEVER) > self.until, path)
            for id, action, first, second, decided_at, path in rows
        ]

    @cached_property
    def oppositions(self) -> set[frozenset[str]]:
        return _oppositions(self.declarations)

    @cached_property
    def _entities(self) -> dict[str, frozenset[str]]:
        return _entities(self.declarations)

    def names_of(self, subject: str) -> frozenset[str]:
        """A subject, and those merged with it."""
        return self._entities.get(subject, frozenset([subject]))

    def claims(self, where: str, *parameters: object) -> dict[int, Claim]:
        rows = self.select("m.no, m.about, m.token, m.value, m.negated", where, *parameters)
        return {no: Claim(about, token, value, bool(n)) for no, about, token, value, n in rows}

    def claims_about(self, subject: str) -> dict[int, Claim]:
        return self.claims("m.about IN (?*)", list(self.names_of(subject)))

    def disputes(self, among: Collection[int] | None = None) -> list[Dispute]:
        """The pairs in conflict with both sides in view, newest first; `among` limits one side."""
        pairs, parameters = self._stored_disputes(among)
        found = {row[:2]: row[2] for row in self.db.rows(f"{_DISPUTE} {pairs}", *parameters)}
        if self.declarations:
            found.update(dict.fromkeys(self._declared_disputes(among), "claim"))
        return [Dispute(a, b, found[a, b]) for a, b in sorted(found, reverse=True)]

    def dispute_page(self, limit: int | None, offset: int) -> tuple[list[Dispute], int]:
        """Part of `disputes`, and how many there are."""
        if self.declarations or limit is None:
            found = self.disputes()
            return found[offset:][:limit], len(found)
        pairs, parameters = self._stored_disputes(None)
        order = f"ORDER BY d.memory DESC, d.other DESC LIMIT {limit} OFFSET {offset}"
        page = [Dispute(*row) for row in self.db.rows(f"{_DISPUTE} {pairs} {order}", *parameters)]
        if 0 < len(page) < limit:
            return page, offset + len(page)
        return page, self.db.value(f"SELECT COUNT(*) FROM (SELECT 1 {pairs}) pairs", *parameters)

    def _stored_disputes(self, among: Collection[int] | None) -> tuple[str, list[object]]:
        later, bound = self.visible("a")
        earlier, more = self.visible("b")
        # Spelled out, or SQLite reads and sorts every dispute through the index of `other`.
        source, sides = f"SELECT * FROM disputes ORDER BY memory DESC, other DESC LIMIT {NEVER}", []
        if among is not None:
            one_side = "SELECT * FROM disputes WHERE {} IN (?*)"
            source = f"{one_side.format('memory')} UNION ALL {one_side.format('other')}"
            sides = [list(among)] * 2
        sql = (
            f"FROM ({source}) d"
            " CROSS JOIN memories a CROSS JOIN memories b WHERE a.no = d.memory AND b.no = d.other"
            f" AND d.since <= ? AND ? < d.until AND {later} AND {earlier}"
            " GROUP BY d.memory, d.other"
        )
        return sql, [*sides, self.until, self.until, *bound, *more]

    def opponents(self, among: Collection[int]) -> dict[int, list[int]]:
        opponents = defaultdict(list)
        for memory, other, _ in self.disputes(among):
            opponents[memory].append(other)
            opponents[other].append(memory)
        return opponents

    def _declared_disputes(self, among: Collection[int] | None) -> Iterable[tuple[int, int]]:
        """Pairs that only a declaration opposes. Who sees that varies, so they are not stored."""
        if among is None:
            tokens = [name.partition("=")[0] for pair in self.oppositions for name in pair]
            claims = self.claims("m.token IN (?*)", tokens)
            subjects = list(self._entities)
        else:
            claims = {}
            rows = self.select("m.about", "m.no IN (?*) AND m.about IS NOT NULL", list(among))
            subjects = [name for (about,) in rows for name in self.names_of(about)]
        claims |= self.claims("m.about IN (?*)", subjects)
        entities = defaultdict(list)
        for no in sorted(claims, reverse=True):
            entities[self.names_of(claims[no].about)].append(no)
        workareas, begins, ends = {}, {}, {}
        for no, workarea, holds_from, holds_until in self.db.rows(
            "SELECT m.no, m.workarea, s.holds_from, s.holds_until FROM memories m"
            " JOIN standings s ON s.memory = m.no"
            " WHERE m.no IN (?*) AND s.since <= ? AND ? < s.until",
            *(list(claims), self.until, self.until),
        ):
            workareas[no], begins[no], ends[no] = workarea, holds_from, holds_until
        wanted = claims.keys() if among is None else set(among)

        def declared_beside(a: int, b: int) -> bool:
            """A view may span projects, and what one declares says nothing of another's claims."""
            deeper = max(workareas[a], workareas[b], key=len)
            near = [each for each in self.declarations if related(each.workarea, deeper)]
            if len(near) == len(self.declarations):
                return True
            names = _entities(near).get(claims[a].about, {claims[a].about})
            return claims[b].about in names and opposed(claims[a], claims[b], _oppositions(near))

        return (
            (a, b)
            for group in entities.values()
            for a, b in combinations(group, 2)
            if (a in wanted or b in wanted)
            and related(workareas[a], workareas[b])
            and max(begins[a], begins[b]) < min(ends[a], ends[b])
            and opposed(claims[a], claims[b], self.oppositions)
            and declared_beside(a, b)
        )
