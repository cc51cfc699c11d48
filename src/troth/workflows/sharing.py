"""Keeping a project's approved memories in its repository. Nothing here commits."""

import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import combinations
from pathlib import Path

from msgspec import Struct

from troth.capture.compare import compare
from troth.capture.compare.wording import rough_words
from troth.model.card import Card, Shared
from troth.model.claim import opposed
from troth.model.errors import Invalid, NotFound, Unavailable
from troth.model.project import checkout_in, value_of
from troth.ops.access.workareas import current_workarea
from troth.ops.sharing.arriving import Arrivals
from troth.ops.sharing.following import follow_branch
from troth.ops.sharing.leaving import Plan, exposure, plan_sharing, take_shared
from troth.render import shared_block, shared_files
from troth.render.files import replacing
from troth.render.shared_files import FOLDER
from troth.runtime import following
from troth.runtime.home import StrPath
from troth.runtime.operation import Client
from troth.runtime.place import locate, storable
from troth.runtime.repository import Repository
from troth.store.pairs import grouped
from troth.store.view import ALWAYS, NEVER

_NEIGHBOURS = 5  # files that each is compared with
_COMMON_WORD = 50  # files, above which a word is no sign of a common subject


class Sharing(Arrivals, Struct, kw_only=True):
    folder: str
    written: list[str] = []  # paths from the repository's top
    removed: list[str] = []
    withheld: dict[str, str] = {}  # approved memories that stay out, by id, with the reason


class Checked(Struct):
    ok: bool
    files: int
    problems: list[str]


class _Tree:
    """The shared files of one working tree."""

    def __init__(self, top: str) -> None:
        self.top, self.folder = Path(top), Path(top, FOLDER)
        if self.folder.resolve() != self.top.resolve() / FOLDER:
            raise Invalid("share.linked", f"{self.folder} is a link.", "Make it a plain folder.")
        data, links = {}, {}
        for entry in os.scandir(self.folder) if self.folder.is_dir() else ():
            if not shared_files.is_memory(entry.name):
                continue
            if entry.is_file(follow_symlinks=False) and storable(entry.name) == entry.name:
                size = min(entry.stat().st_size, shared_files.MAX_BYTES + 1)
                with open(entry, "rb") as file:
                    data[entry.name] = file.read(size)
            else:
                links[storable(entry.name)] = "It is not a plain file with a name in UTF-8."
        self.files, faults = shared_files.parse_all(data)
        self.faults = faults | links
        self.problems = [f"{FOLDER}/{name}: {fault}" for name, fault in self.faults.items()]

    def apply(self, plan: Plan) -> None:
        for name in plan.remove:
            (self.folder / name).unlink(missing_ok=True)
            del self.files[name]
        if plan.write and not self.folder.exists():
            self.folder.mkdir(parents=True)
            (self.folder / "README.md").write_bytes(shared_files.README.encode())
        for name, shared in plan.write.items():
            data = shared_files.written(shared).encode()
            with open(os.path.join(self.folder, name), "wb") as file:
                file.write(data)
            self.files[name] = shared_files.parse(data)

    def blocks(self, wanted: str | None) -> dict[Path, str]:
        """The rule files that have the block or are to have it, with their text."""
        found = {}
        for name in shared_block.FILES:
            path = (self.top / name).resolve()
            inside = path.parent == self.top.resolve() and path.name in shared_block.FILES
            if name == wanted and not inside:
                raise Invalid("share.linked", f"{name} is a link.", "Name another rule file.")
            if inside and (path.is_file() or name == wanted):
                text = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
                if name == wanted or shared_block.has_block(text):
                    found[path] = text
        return found

    def write_blocks(self, blocks: dict[Path, str], approved: set[str]) -> Iterator[str]:
        """A block instructs agents, so a file that nobody has reviewed gets no new line in it."""
        live = sorted(shared_files.in_force(self.files).items()) if blocks else []
        lines = {name: _line(card) for name, card in live if not _is_dated(card)}
        for path, text in blocks.items():
            had = set(shared_block.lines_in(text))
            kept = (line for name, line in lines.items() if name in approved or line in had)
            if (new := shared_block.with_block(text, dict.fromkeys(kept))) != text:
                path.touch()  # a new one gets the usual mode
                with replacing(path, keep_mode=True) as file:
                    file.write(new.encode(errors="surrogateescape"))
                yield path.name


def _line(card: Card) -> str:
    return shared_block.line(card.text, card.trigger.paths if card.trigger else ())


def _is_dated(card: Card) -> bool:
    """A block leaves these out, since nothing updates it when a validity begins or ends."""
    return card.valid_until is not None or (card.valid_from or 0) > time.time_ns() // 1000


def share(
    client: Client,
    *,
    block: str | None = None,
    preview: Callable[[Plan], None] = lambda plan: None,
    workarea: str | None = None,
) -> Sharing:
    """Take in what others have put in this repository, and write this project's approved memories.

    `preview` is shown what will be written, and may raise to stop it. `block` names a rule file,
    such as AGENTS.md, that is to list the memories from now on.
    """
    if block not in (None, *shared_block.FILES):
        hint = f"Name one of {', '.join(shared_block.FILES)}."
        raise Invalid("share.unknown_file", f"Agents do not read {block[:80]!r}.", hint)
    repository, call = Repository(client.connection.standpoint.place), client.connection.call
    with file_errors("share.failed", FOLDER):
        tree = _Tree(repository.top)
        blocks = tree.blocks(block)
        preview(plan := call(plan_sharing, tree.files, workarea=workarea))
        arrived = [call(follow_branch, workarea=workarea)] if client.connection.local else []
        arrived.append(call(take_shared, tree.files, workarea=workarea))
        if any(each.approved or each.retired for each in arrived):
            client.after_deciding()
            shown, plan = plan.write, call(plan_sharing, tree.files, workarea=workarea)
            plan.write = {name: each for name, each in plan.write.items() if name in shown}
        plan.write = {name: each for name, each in plan.write.items() if name not in tree.faults}
        here = call(current_workarea, workarea=workarea)
        following.note_checkout(client.home, repository.top, here)
        tree.apply(plan)
        if plan.write:
            call(take_shared, {name: tree.files[name] for name in plan.write}, workarea=workarea)
        rewritten = [*tree.write_blocks(blocks, set(plan.approved))]
    problems = [*tree.problems, *(problem for each in arrived for problem in each.problems)]
    if tree.files and repository.ignores(f"{FOLDER}/{next(iter(tree.files))}"):
        problems.append(f"git ignores {FOLDER}, so nothing there is shared. Change .gitignore.")
    return Sharing(
        folder=str(tree.folder),
        written=[*(f"{FOLDER}/{name}" for name in plan.write), *rewritten],
        removed=[f"{FOLDER}/{name}" for name in plan.remove],
        withheld=plan.withheld,
        approved=sum(each.approved for each in arrived),
        retired=sum(each.retired for each in arrived),
        proposed=sum(each.proposed for each in arrived),
        problems=[*dict.fromkeys(problems)],
    )


@contextmanager
def file_errors(code: str, folder: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(
            code,
            f"{error.filename or folder} cannot be read or written: {error.strerror}.",
            "Check that it is there, and its permissions and free space. Then run it again.",
        ) from error


def purge_shared(client: Client, erased: Collection[str] = ()) -> dict[str, list[str]]:
    """Take erased words out of the working trees that this home shares with.

    Returns each folder that has had them, with the copies that are beyond reach. `erased` has the
    ids of the memories that have just gone, since their files may be on another branch.
    """
    purged, call = {}, client.connection.call
    for top, workarea in _working_trees(client).items():
        try:
            tree = _Tree(top)
            plan = call(plan_sharing, tree.files, only_erased=True, workarea=workarea)
        except (Invalid, NotFound):  # it is a link now, or another person's or another store's
            continue
        tree.apply(plan)
        blocks = tree.blocks(None) if tree.folder.is_dir() else {}
        if [*tree.write_blocks(blocks, set()), *plan.remove, *set(erased) & set(plan.erased)]:
            copies = f"git's history of {top}, its other branches, and every clone and fork"
            moved = f"the files of {top} if it was moved, until you run `troth share` there"
            purged[str(tree.folder)] = [copies] if tree.top.is_dir() else [moved, copies]
        for name in tree.faults:
            unread = f"{tree.folder / name}, which Troth cannot read and so did not check"
            purged.setdefault(str(tree.folder), []).append(unread)
    return purged


def _working_trees(client: Client) -> dict[str, str]:
    """Each one's workarea. The current one may have been moved, or added, since the last share."""
    trees, standpoint = dict(following.checkouts(client.home)), client.connection.standpoint
    place = standpoint.place if trees and not standpoint.workarea else None
    if place and (checkout := checkout_in(place.aliases)):
        with suppress(NotFound):
            if (here := client.connection.call(current_workarea)) in trees.values():
                trees.setdefault(checkout.path, here)
    return trees


def check_shared(directory: StrPath = ".") -> Checked:
    """Look for a malformed file, a secret or a contradiction. It needs no home, and no git."""
    place = locate(os.path.abspath(directory))
    top = value_of(place.aliases, "folder:") or os.path.abspath(directory)
    with file_errors("share.failed", FOLDER):
        tree = _Tree(top)
    problems = tree.problems
    for name, shared in tree.files.items():
        if reason := exposure(shared.card):
            problems.append(f"{FOLDER}/{name}: {reason} Take that out.")
    hint = "Retire one, or give one of them `compatible:` with the other's name."
    for one, other in _contradictions(shared_files.in_force(tree.files), tree.files):
        problems.append(f"{FOLDER}/{one} contradicts {other}. {hint}")
    return Checked(not problems, len(tree.files) + len(tree.faults), problems)


def _contradictions(cards: dict[str, Card], files: dict[str, Shared]) -> Iterator[tuple[str, str]]:
    for one, other in _alike(cards):
        a, b = cards[one], cards[other]
        begins = max(card.valid_from or ALWAYS for card in (a, b))
        if begins >= min(card.valid_until or NEVER for card in (a, b)):
            continue
        if a.claim and b.claim:
            if a.claim.about == b.claim.about and opposed(a.claim, b.claim):
                yield one, other
        elif one not in files[other].compatible and other not in files[one].compatible:
            scopes = {card.trigger.paths if card.trigger else () for card in (a, b)}
            if len(scopes) == 1 and compare(a.text, [b.text]) == ["conflict"]:
                yield one, other


def _alike(cards: dict[str, Card]) -> list[tuple[str, str]]:
    """The pairs that claim something of one token, or share their rarer words."""
    words = {name: rough_words(card.text) for name, card in cards.items() if not card.claim}
    having = grouped((word, name) for name, own in words.items() for word in own)
    claiming = grouped(((c.claim.about, c.claim.token), n) for n, c in cards.items() if c.claim)
    pairs = {pair for names in claiming.values() for pair in combinations(names, 2)}
    for name, own in words.items():
        rare = (having[word] for word in sorted(own) if len(having[word]) <= _COMMON_WORD)
        near = Counter(other for names in rare for other in names if other != name)
        pairs |= {(min(name, o), max(name, o)) for o, _ in near.most_common(_NEIGHBOURS)}
    return sorted(pairs)
