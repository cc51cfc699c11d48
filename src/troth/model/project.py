"""Which project a place belongs to.

A place is described by aliases, each a kind and a value:

| `remote:`, `clone:` | the repository's origin, on a host or on this disk |
| `checkout:` | one git directory, wherever it is moved, with its present origin |
| `git:`, `folder:` | the paths of the git directory and of the working folder |
| `tree:` | a folder where `init` was run, which takes in those below it |
| `lost:` | a transcript's folder that is gone, or that now holds a later repository |

A path can be used again, and a remote can be a starter's, so neither is enough for a repository
that is known by its checkout.
"""

from collections.abc import Callable, Collection, Sequence

from troth.model import NamedTuple
from troth.model.access import Effect
from troth.model.spelling import below
from troth.model.workarea import within

REMOTES = ("remote:", "clone:")
PATHS = ("git:", "folder:")


class Checkout(NamedTuple):
    born: int  # when its git directory was made, in microseconds
    inode: str
    remote: str  # an alias, or empty
    path: str = ""  # one of its working folders

    @property
    def alias(self) -> str:
        return f"checkout:{self.born}:{self.inode}:{self.remote}"


class Seen(NamedTuple):
    """A checkout as it last wrote from one folder."""

    checkout: Checkout
    workarea: str
    since: int


class Binding(NamedTuple):
    alias: str
    workarea: str
    person: str  # empty for everyone who reaches the workarea
    since: int


class Bounds(NamedTuple):
    """Where an agent may look: its project, what is above that, and what it was granted."""

    project: str
    with_subtree: bool  # not outside any project, where the subtree is every project
    grants: Collection[tuple[Effect, str]]

    def admit(self, path: str) -> bool:
        return (
            within(self.project, path)
            or (self.with_subtree and within(path, self.project))
            or ("grant_node", path) in self.grants
            or any(effect == "grant" and within(path, node) for effect, node in self.grants)
        )


def value_of(aliases: Sequence[str], kind: str) -> str | None:
    return next((alias.removeprefix(kind) for alias in aliases if alias.startswith(kind)), None)


def checkout_in(aliases: Sequence[str]) -> Checkout | None:
    match (value_of(aliases, "checkout:") or "").split(":", 2):
        case [born, inode, remote] if _is_number(born.removeprefix("-")) and inode.isdecimal():
            return Checkout(int(born), inode, remote, value_of(aliases, "folder:") or "")
    return None


def _is_number(digits: str) -> bool:
    return digits.isdecimal() and len(digits) <= 18  # what the store can hold


def is_in_folder(path: str | None, folders: Collection[str]) -> bool:
    return any(below(path or "", top) is not None for top in folders)


def resembles(remote: str, other: str) -> bool:
    """Whether two remotes differ as after a rename or a transfer: in name or owner, not both."""
    (owner, name), (other_owner, other_name) = _parted(remote), _parted(other)
    return bool(remote and other) and (owner == other_owner or name == other_name)


def _parted(path: str) -> tuple[str, str]:
    above, _, name = path.replace("\\", "/").rpartition("/")
    return above, name


class Known:
    """What is recorded of the workareas that a place might belong to."""

    def __init__(
        self,
        bindings: Sequence[Binding],
        seen: Sequence[Seen],
        is_own: Callable[[str], bool],
        is_gone: Callable[[str], bool],
    ) -> None:
        """`is_own` tells the person's workareas from shared ones. `is_gone` is asked of a
        checkout's folder, and says no where the folder cannot be seen."""
        self.bindings = bindings
        self.seen = sorted(seen, key=lambda each: each.since)
        self._is_own, self._ask_if_gone = is_own, is_gone
        self._of_checkouts: dict[tuple[str, ...], str | None] = {}
        self._depends_on_disk = False

    def workarea(self, aliases: Sequence[str], inside: Sequence[str], at: int) -> str | None:
        """The workarea of a place, for work that was done there at the time `at`."""
        if (asked := tuple(aliases)) in self._of_checkouts:
            return self._of_checkouts[asked]
        if checkout := checkout_in(aliases):
            path = self._of_checkout(checkout, aliases)
            if not self._depends_on_disk:
                self._of_checkouts[asked] = path
            return path
        remotes = {alias for alias in aliases if alias.startswith(REMOTES)}
        found = [
            binding
            for binding in self._bound([*aliases, *inside])
            if binding.alias.startswith("tree:") or self._agrees(binding.workarea, remotes)
        ]
        if found and found[0].alias in remotes:
            return found[0].workarea
        former = value_of(aliases, "lost:") and self._holder(inside, at)
        if former and self._agrees(former, remotes):
            return former
        return found[0].workarea if found else None

    def earlier(self, checkout: Checkout) -> Seen | None:
        """The latest record of the same git directory."""

        def is_same(other: Checkout) -> bool:
            if other.born != checkout.born:
                return False
            # A restored or moved copy keeps its dates, and gets another inode.
            return (
                other.inode == checkout.inode
                or other.path == checkout.path
                or (other.remote == checkout.remote and self._is_gone(other.path))
            )

        return next((each for each in reversed(self.seen) if is_same(each.checkout)), None)

    def beside(self, record: Seen) -> list[Seen]:
        """The other checkouts of the same workarea that are still there."""
        latest = {each.checkout.path: each for each in self.seen}
        return [
            each
            for each in latest.values()
            if each.workarea == record.workarea
            and each.checkout[:2] != record.checkout[:2]
            and not self._is_gone(each.checkout.path)
        ]

    def folders_of(self, checkout: Checkout) -> set[str]:
        """Where a checkout and its worktrees have been."""
        record = self.earlier(checkout)
        ours = (each.checkout for each in self.seen)
        return {each.path for each in ours if record and each[:2] == record.checkout[:2]}

    def had_path_before(self, checkout: Checkout, workarea: str) -> bool:
        """Whether a workarea is older than a checkout, and has no other that explains that."""
        others = {each.checkout.path for each in self.seen if each.workarea == workarea}
        others |= {alias.removeprefix("folder:") for alias in self.aliases_of(workarea, "folder:")}
        records: list[Binding | Seen] = [*self.bindings, *self.seen]
        dates = [each.since for each in records if each.workarea == workarea]
        return others <= {checkout.path} and min(dates, default=checkout.born) < checkout.born

    def aliases_of(self, workarea: str, kinds: str | tuple[str, ...]) -> set[str]:
        bindings = (binding for binding in self.bindings if binding.workarea == workarea)
        return {binding.alias for binding in bindings if binding.alias.startswith(kinds)}

    def _is_gone(self, folder: str) -> bool:
        self._depends_on_disk = True  # and so may change while the records do not
        return self._ask_if_gone(folder)

    def _of_checkout(self, checkout: Checkout, aliases: Sequence[str]) -> str | None:
        by_remote = next(iter(self._bound([checkout.remote])), None)
        record = self.earlier(checkout)
        own = record.workarea if record and self._stays(record, checkout) else None
        if record is None:  # an import binds a checkout before this home has seen it
            imported = self._bound([checkout.alias])
            own = imported[0].workarea if imported else self._by_path(checkout, aliases, by_remote)
        if by_remote and (own is None or (self._is_own(own) and self._is_chosen(by_remote))):
            return by_remote.workarea
        if own is None and record is None and checkout.remote.startswith("clone:"):
            return self._holder([f"tree:{checkout.remote.removeprefix('clone:')}"], checkout.born)
        return own

    def _stays(self, record: Seen, now: Checkout) -> bool:
        """Whether a checkout is still its project's.

        A new remote is a rename for the project's first checkout. For a later one it may also
        be the start of another project, cloned from the same starter.
        """
        before = record.checkout.remote
        if record.checkout.alias not in self.aliases_of(record.workarea, "checkout:"):
            return False  # the project left it behind, with the starter's remote
        if before == now.remote or not before:
            return True
        if not self._is_own(record.workarea):
            return resembles(before, now.remote)
        name = _parted(before)[1]
        named_after = name == _parted(now.remote)[1] or name in _parted(now.path)[1].lower()
        if named_after and resembles(before, now.remote):
            return True
        present = {record.checkout[:2], *(each.checkout[:2] for each in self.beside(record))}
        ours = (each.checkout[:2] for each in self.seen if each.workarea == record.workarea)
        return next(each for each in ours if each in present) == record.checkout[:2]

    def _by_path(
        self, checkout: Checkout, aliases: Sequence[str], by_remote: Binding | None
    ) -> str | None:
        """For a folder that has become a repository, and for a store's records of format 1."""
        for binding in self._bound([alias for alias in aliases if alias.startswith(PATHS)]):
            path = binding.workarea
            if by_remote and self._is_own(path):
                return None
            was_repository = self.aliases_of(path, "git:") or any(
                each.workarea == path for each in self.seen
            )
            agrees = self._agrees(path, {checkout.remote} - {""})
            if was_repository and checkout.born <= binding.since:
                return path
            if not was_repository and agrees:
                return path
        return None

    def _holder(self, trees: Sequence[str], at: int) -> str | None:
        """The workarea of the checkout that was in the nearest of these folders at a time."""
        for tree in trees:
            held = [each for each in self.seen if f"tree:{each.checkout.path}" == tree]
            if held:
                before = [each for each in held if each.checkout.born <= at]
                return (before[-1] if before else held[0]).workarea
        return None

    def _agrees(self, workarea: str, remotes: set[str]) -> bool:
        theirs = self.aliases_of(workarea, REMOTES)
        return not (remotes and theirs and remotes.isdisjoint(theirs))

    def _is_chosen(self, binding: Binding) -> bool:
        return not (binding.person and self._is_own(binding.workarea))

    def _bound(self, aliases: Sequence[str]) -> list[Binding]:
        """The bindings of these aliases: those made with `bind`, before the automatic ones."""
        return sorted(
            (binding for binding in self.bindings if binding.alias in aliases),
            key=lambda b: (not self._is_chosen(b), aliases.index(b.alias), not b.person),
        )
