"""Keys, workareas and shelves as of one moment: small, read whole, and cached until they change.

An application's users are not among them. `with_users` adds the few that one request concerns.
"""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from troth.model import access
from troth.model.access import Effect, Key, Purpose, Scope
from troth.model.project import Known
from troth.model.review import may_review
from troth.model.workarea import Node, is_user, parent_of, within
from troth.store.database import Database


class Nodes(dict[str, Node]):
    def __missing__(self, path: str) -> Node:
        """A user's workarea has no settings of its own, and so needs no making."""
        if not is_user(path):
            raise KeyError(path)
        return Node(path, path.rpartition(".")[2], self[parent_of(path)].status)


class Directory:
    def __init__(self, db: Database, stamp: str) -> None:
        self.stamp = stamp
        self.nodes = Nodes(
            (row[0], Node(*row))
            for row in db.rows(
                "SELECT path, person, status, mode, policy, policy_by, brief_max_tokens"
                " FROM workareas"
            )
        )
        self.shelves = _shelves(db, "workarea NOT LIKE '%@%'")
        # The salt is of users' names. The flags spare queries that could find nothing.
        [(self.salt, self.has_erasures, self.has_declarations)] = db.rows(
            "SELECT hash, EXISTS (SELECT 1 FROM blocked), EXISTS (SELECT 1 FROM proposals"
            " WHERE action <> 'add' AND action IN ('alias', 'oppose')) FROM journal WHERE seq = 1"
        )
        self._modes = db.rows("SELECT workarea, since, until FROM modes")
        self._in_progress = frozenset(p for p, n in self.nodes.items() if n.mode == "in_progress")
        self.places: dict[object, Known] = {}  # see `Request.known`
        self._forget_answers()

        grants: dict[str, set[tuple[Effect, str]]] = defaultdict(set)
        for name, workarea, effect in db.rows("SELECT key_name, workarea, effect FROM grants"):
            grants[name].add((effect, workarea))
        self.granted = grants  # to each key itself, apart from the key that it follows
        self.keys: dict[str, Key] = {}
        self.by_secret: dict[str, Key] = {}
        for name, person, role, held_by, profile, follows, revoked_at, secret_hash in db.rows(
            "SELECT name, person, role, held_by, profile, follows, revoked_at, secret_hash"
            " FROM keys ORDER BY follows IS NOT NULL, issued_at"
        ):
            revoked = revoked_at is not None or bool(follows and self.keys[follows].revoked)
            reach = frozenset(grants[name] | grants[follows])
            key = Key(name, person, role, held_by, profile, follows, revoked, reach)
            self.keys[name] = key
            if secret_hash:
                self.by_secret[secret_hash] = key

    def _forget_answers(self) -> None:
        self._scopes: dict[object, tuple[Scope, frozenset[int]]] = {}
        self._readers: dict[str, set[str]] = {}
        self._reviewed: dict[Key, frozenset[str]] = {}
        self._tails: dict[str, list[str]] = {}

    def with_users(
        self, db: Database, users: Collection[str], only: Collection[str] | None = None
    ) -> "Directory":
        """A copy that has these users' workareas. Of the others it has all, or `only` some."""
        paths = self.nodes if only is None else filter(self.nodes.__contains__, only)
        copy = object.__new__(Directory)
        vars(copy).update(vars(self))
        copy.nodes = Nodes((path, self.nodes[path]) for path in (*paths, *users))
        copy.shelves = _shelves(db, "workarea IN (?*)", [*users])
        for path in copy.nodes:
            copy.shelves.update(self._shelves_in.get(path, ()))
        copy._forget_answers()
        return copy

    @cached_property
    def _shelves_in(self) -> dict[str, dict[int, tuple[str, str]]]:
        found = defaultdict[str, dict[int, tuple[str, str]]](dict)
        for no, shelf in self.shelves.items():
            found[shelf[0]][no] = shelf
        return found

    def named(self, tail: str) -> list[str]:
        """The paths that end in `tail`."""
        if not self._tails:
            tails = defaultdict(list)
            for path in self.nodes:
                tails[path.rpartition(".")[2]].append(path)
            self._tails = tails
        candidates = self._tails.get(tail.rpartition(".")[2], ())
        return [path for path in candidates if f".{path}".endswith(f".{tail}")]

    def enclosure(self, path: str) -> str | None:
        """The in-progress workarea that a path is inside, if any. They do not nest."""
        return next((node for node in self._in_progress if within(path, node)), None)

    def in_progress(self, path: str) -> bool:
        return self.enclosure(path) is not None

    def readers(self, path: str) -> set[str]:
        """The people who can read a workarea."""
        if path not in self._readers:
            keys = self.keys.values()
            self._readers[path] = {k.person for k in keys if not k.revoked and k.reads(path)}
        return self._readers[path]

    def private_to(self, person: str, path: str) -> bool:
        """Whether no other person can read a workarea."""
        return self.readers(path) <= {person}

    def reviewed_by(self, key: Key) -> frozenset[str]:
        if key not in self._reviewed:
            self._reviewed[key] = frozenset(
                path for path in self.nodes if may_review(key, path, self.in_progress(path))
            )
        return self._reviewed[key]

    def scope(
        self, key: Key, at: str, purpose: Purpose, as_of: int | None = None
    ) -> tuple[Scope, frozenset[int]]:
        """The visibility rule's answer, and the shelves that it admits."""
        in_progress = self._in_progress
        if as_of is not None:
            in_progress = frozenset(p for p, since, until in self._modes if since <= as_of < until)
        question = (key, at, purpose, in_progress)
        if question not in self._scopes:
            scope = access.scope(key, at, purpose, self.nodes, in_progress)
            shelves = frozenset(no for no, shelf in self.shelves.items() if scope.admits(*shelf))
            self._scopes[question] = scope, shelves
        return self._scopes[question]


def _shelves(db: Database, where: str, *parameters: object) -> dict[int, tuple[str, str]]:
    rows = db.rows(f"SELECT no, workarea, audience FROM shelves WHERE {where}", *parameters)
    return {no: (workarea, audience) for no, workarea, audience in rows}
