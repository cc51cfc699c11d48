"""One call inside one transaction: its key, its workarea, and what it may see from there."""

import time
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from troth.model.access import Key, Purpose, Scope
from troth.model.errors import Invalid, NotFound
from troth.model.project import Bounds, Known
from troth.model.workarea import UNIVERSE, fold_name, is_user, lineage, parent_of, root_of, within
from troth.runtime import users
from troth.runtime.place import Place, is_gone
from troth.store.database import Database
from troth.store.queries import projects
from troth.store.view import ALWAYS, NEVER, View

if TYPE_CHECKING:
    from troth.runtime.caller import Caller

# Stands for a project that has no workarea yet: it sees its ancestors, and no other project.
UNSEEN_PROJECT = "(new)"
_MOST_PLACES = 256  # whose records a process keeps


class Request:
    def __init__(self, caller: "Caller", db: Database, workarea: str | None) -> None:
        self.caller = caller
        self.home = caller.home
        self.db = db
        self.now = time.time_ns() // 1000
        self.directory = self.home.directory(db)
        limited = caller.limited(db)
        self.presented, self.key = caller.identify(self.directory, limited)
        self.named = caller.standpoint.workarea if workarea is None else workarea
        self.place = caller.standpoint.place
        self.application: Key | None = None  # the key that acts for a user, unless it is their own
        self._users: set[str] = set()
        if limited or caller.standpoint.user is not None:
            self._serve(limited and limited.workarea)

    def _serve(self, limited_to: str | None) -> None:
        """From here on the request is one user's, and knows of nothing but what they may read."""
        users.check_operation(self.caller.serves_users)
        user, salt = self.caller.standpoint.user, self.directory.salt
        if limited_to:
            path, shown = limited_to, users.check_limit(limited_to, user, salt)
        else:
            # Users stay with the root, so that they are found from any working directory.
            top = self.root if self.named is None else self.here
            path, shown = users.workarea_of(top, user or "", salt), {top, self.here}
            self.application = self.key
        users.check_reach(self.key, path)
        if parent_of(path) == root_of(self.key.person) and self._is_own_memory():
            shown = set()
        self.presented = self.key = self.key.serving(path, filter(self.key.reads, shown))
        self.named = self.here = path
        self.place = self._bounds = None
        self._users = {path}
        self.refresh()

    def _is_own_memory(self) -> bool:
        """Whether the person's root and projects are their own memory, and no application's."""
        person = self.key.person
        keys = self.directory.keys.values()
        return self.home.is_default or any(key.follows and key.person == person for key in keys)

    def meet_users(self, paths: Iterable[str]) -> None:
        """Take in the workareas of some users, for a reviewer to read what is there by id."""
        if self.key.reviews and (new := set(filter(is_user, paths)) - self._users):
            self._users |= new
            self.refresh()

    def refresh(self) -> None:
        self.directory = self.home.directory(self.db)
        if self._users:
            user = self.key.user
            only = {*user.shown, *lineage(user.workarea)} if user else None
            self.directory = self.directory.with_users(self.db, self._users, only)

    @property
    def root(self) -> str:
        return self.key.user.workarea if self.key.user else root_of(self.key.person)

    @cached_property
    def here(self) -> str:
        """The workarea that was named, else the current project's, else the person's root."""
        return self._current if self.named is None else self.resolve(self.named)

    @cached_property
    def _current(self) -> str:
        if self.place and (project := self.project(self.place)):
            return project
        return (
            f"{self.root}.{UNSEEN_PROJECT}" if self.place and self.place.is_project else self.root
        )

    @cached_property
    def _bounds(self) -> Bounds | None:
        """An agent that a host runs stays in its project. Any other key has its whole reach."""
        stated = self.caller.standpoint
        hosted = (stated.agent or stated.shell) and (self.key.follows or self.place)
        if self.key.human or not hosted:
            return None
        grants = self.directory.granted.get(self.key.name, set())
        # A host's settings are the person's to write. The options in a shell are the agent's.
        if stated.agent and stated.workarea is not None:
            return Bounds(self._find(stated.workarea, self.key.reads), True, grants)
        if self._current != self.root:
            return Bounds(self._current, True, grants)
        # Outside any project, a person's own program says where its agent works, call by call.
        return Bounds(self.root, False, grants) if stated.shell else None

    def may_enter(self, path: str) -> bool:
        return self.key.reads(path) and (self._bounds is None or self._bounds.admit(path))

    def resolve(self, name: str, *, manage: bool = False) -> str:
        """A path from its tail. With `manage`, an admin can name what they cannot read."""
        if self._bounds is None:
            return self._find(name, self.key.reads, manage)
        try:
            return self._find(name, self.may_enter)
        except NotFound as error:
            error.hint = (
                "An agent stays in its project. Its person can widen that with"
                f" `troth keys grant {self.key.name} WORKAREA`."
            )
            raise

    def _find(self, name: str, usable: Callable[[str], bool], manage: bool = False) -> str:
        paths = self.directory.named(fold_name(name))
        found = [path for path in paths if usable(path)]
        if manage and self.key.administers and (fold_name(name) in paths or not found):
            found = paths
        if fold_name(name) in found:
            return fold_name(name)
        if len(found) == 1:
            return found[0]
        if found:
            raise Invalid(
                "workarea.ambiguous",
                f"{name!r} could be {' or '.join(sorted(found)[:5])}.",
                "Give more of the path.",
            )
        raise NotFound(
            "workarea.not_found",
            f"There is no workarea {name[:200]!r}.",
            "Run `troth workareas` to see yours.",
        )

    def known(self, place: Place) -> Known:
        """The records that bear on a place, of the workareas that the key can use."""
        key, root, local, places = self.key, self.root, self.caller.local, self.directory.places
        if known := places.get((key, local, place.aliases, place.inside)):
            return known
        if len(places) >= _MOST_PLACES:
            places.clear()
        bindings, seen = projects.bearing_on(self.db, key.person, place.aliases, place.inside)
        known = places[key, local, place.aliases, place.inside] = Known(
            [each for each in bindings if key.reads(each.workarea) or within(each.workarea, root)],
            [each for each in seen if key.reads(each.workarea) or within(each.workarea, root)],
            lambda path: within(path, root),
            lambda folder: local and is_gone(folder),
        )
        return known

    def project(self, place: Place) -> str | None:
        """The workarea of a place, if it has one."""
        return self.known(place).workarea(place.aliases, place.inside, self.now)

    @property
    def top(self) -> str | None:
        """The checkout's top, or the folder that `init` made a project, or the current one."""
        if not (place := self.place):
            return None
        bound = {each.alias for each in self.known(place).bindings} if place.inside else set()
        tops = [*(alias for alias in place.inside if alias in bound), *place.aliases]
        return next((a.partition(":")[2] for a in tops if a.startswith(("tree:", "folder:"))), None)

    def view(
        self,
        purpose: Purpose,
        *,
        at: str | None = None,
        key: Key | None = None,
        as_of: int | None = None,
        valid_at: int | None = None,
        during: tuple[int | None, int | None] | None = None,
    ) -> View:
        """What the key sees. `during` includes whatever was valid at any point of an interval."""
        if valid_at is None:
            valid_at = self.now if as_of is None else as_of
        valid = valid_at, valid_at + 1
        if during:
            since, until = during
            valid = ALWAYS if since is None else since, NEVER if until is None else until
        key = key or self.key
        scope, shelves = self.directory.scope(key, at or self.here, purpose, as_of)
        if purpose == "search" and not key.human and self._bounds:
            scope = scope._replace(workareas=frozenset(filter(self.may_enter, scope.workareas)))
            shelves = frozenset(no for no in shelves if scope.admits(*self.directory.shelves[no]))
        return self._informed(View(self.db, key.person, scope, shelves, as_of, valid))

    def lookup_view(self, as_of: int | None = None) -> View:
        """What can be read by id. A named workarea confines anyone, and a project its agents."""
        view = self.view("search", as_of=as_of, during=(None, None))
        if self.named is None and (self.key.human or self.here == self.root):
            wide = self.view("search", at=UNIVERSE, as_of=as_of)
            view.shelves |= wide.shelves
            view.scope = view.scope._replace(workareas=view.scope.workareas | wide.scope.workareas)
        return view

    def reviewable(self, key: Key | None = None) -> frozenset[str]:
        """The workareas whose proposals come to the inbox: all, unless one is named."""
        key = key or self.key
        paths = self.directory.reviewed_by(key)
        return paths if self.named is None else frozenset(p for p in paths if within(p, self.here))

    def review_view(self, key: Key | None = None, at: str | None = None) -> View:
        """All that the key reads or reviews. Beside a proposal `at` a workarea, what is in
        progress elsewhere stays out."""
        key = key or self.key
        own = self.view("search", at=UNIVERSE, key=key).scope.audiences
        scope = Scope(frozenset(filter(key.reads, self.directory.nodes)), own, frozenset())
        reviewed, enclosure = self.reviewable(key), self.directory.enclosure
        shelves = frozenset(
            no
            for no, (path, audience) in self.directory.shelves.items()
            if (path in reviewed or scope.admits(path, audience))
            and (at is None or enclosure(path) in (None, enclosure(at)))
        )
        return self._informed(View(self.db, key.person, scope, shelves, None, (ALWAYS, NEVER)))

    def _informed(self, view: View) -> View:
        if not self.directory.has_declarations:
            view.declarations = []
        return view
