"""Keys, and the one visibility rule.

Whatever can be read stands on a shelf: one audience in one workarea. `scope` decides which
shelves a key sees, and every read goes through it.
"""

from collections.abc import Collection, Iterable
from typing import Literal

from troth.model import NamedTuple
from troth.model.workarea import UNIVERSE, lineage, root_of, within

OWNER = "owner"
SERVICES = ("extractor", "import", "upkeep")  # Troth's own names as an author

# `owner` is admin and reviewer at once, and only the first person's local identity has it.
Role = Literal["reader", "writer", "reviewer", "admin", "owner"]
Holder = Literal["human", "agent"]
Effect = Literal["grant", "grant_node", "deny"]
Purpose = Literal["search", "belief", "injection"]

EVERYONE = ""


def only_person(person: str) -> str:
    """The audience of episodes and of self-signed memories."""
    return f"person:{person}"


def only_key(name: str) -> str:
    """The audience of held memories."""
    return f"key:{name}"


class Served(NamedTuple):
    """All that an application's user can reach."""

    workarea: str  # their own, directly below the application's
    shown: frozenset[str]  # the application's, whose approved memories they read
    by: str  # the person who runs the application


class Key(NamedTuple):
    name: str
    person: str
    role: Role
    held_by: Holder
    profile: Literal["curator"] | None = None
    follows: str | None = None  # a host's key has its person's key's access, and ends with it
    revoked: bool = False
    grants: frozenset[tuple[Effect, str]] = frozenset()
    user: Served | None = None

    @property
    def human(self) -> bool:
        return self.held_by == "human"

    @property
    def administers(self) -> bool:
        return self.human and self.role in ("admin", "owner")

    @property
    def reviews(self) -> bool:
        return self.human and self.role in ("reviewer", "owner") and self.profile is None

    def denied(self, path: str) -> bool:
        return any(effect == "deny" and within(path, node) for effect, node in self.grants)

    def reaches(self, path: str) -> bool:
        """Whether the key may work in a workarea, as far as its role goes."""
        if self.user:
            return path == self.user.workarea
        return not self.denied(path) and (
            within(path, root_of(self.person))
            or ("grant_node", path) in self.grants
            or any(("grant", node) in self.grants for node in lineage(path))
        )

    def reads(self, path: str) -> bool:
        if self.user:
            return path == self.user.workarea or path in self.user.shown
        return not self.denied(path) if path == UNIVERSE else self.reaches(path)

    def delegate(self, label: str) -> "Key":
        """An agent of this key's person, with the same reach and no say in review or access."""
        return self._replace(
            name=f"{self.name}+{label}",
            role="reader" if self.role == "reader" else "writer",
            held_by="agent",
            follows=self.name,
        )

    def serving(self, path: str, shown: Iterable[str]) -> "Key":
        """The key of the user whose workarea is `path`. They are a person who never reviews."""
        name, user = path.rpartition(".")[2], Served(path, frozenset(shown), self.person)
        role: Role = "reader" if self.role == "reader" else "writer"
        return Key(name, name, role, "agent", self.profile, user=user)

    def service(self, label: Literal["extractor", "import", "upkeep"]) -> "Key":
        """Troth itself, proposing for this key's person. It is one author for all their keys."""
        return self.delegate(label)._replace(name=f"{self.person}+{label}")


class Scope(NamedTuple):
    workareas: frozenset[str]
    audiences: frozenset[str]
    in_progress: frozenset[str]  # where everyone's held memories show

    def admits(self, workarea: str, audience: str) -> bool:
        return workarea in self.workareas and (
            audience in self.audiences
            or (workarea in self.in_progress and audience.startswith(only_key("")))
        )


def scope(
    key: Key, at: str, purpose: Purpose, tree: Iterable[str], in_progress: Collection[str]
) -> Scope:
    """What a key sees from the workarea `at`."""
    candidates, audiences = set(lineage(at)), {EVERYONE, only_person(key.person)}
    if key.user:
        candidates |= key.user.shown
        audiences.add(only_person(key.user.by))
        in_progress = ()  # a user never sees the application's unreviewed memories
    if purpose == "search":
        closed = {node for node in in_progress if not within(at, node)}
        candidates.update(p for p in tree if within(p, at) and closed.isdisjoint(lineage(p)))
    workareas = frozenset(filter(key.reads, candidates))
    entered = [node for node in in_progress if within(at, node)]
    if purpose != "injection":
        audiences.add(only_key(key.name))
    return Scope(
        workareas,
        frozenset(audiences),
        frozenset(path for path in workareas for node in entered if within(path, node)),
    )
