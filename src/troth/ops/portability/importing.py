"""Memories from outside become proposals, in the importer's name."""

from msgspec import Struct

from troth.capture.phrases import gist
from troth.capture.rule_files import scope_of
from troth.core import lookup
from troth.core.claims import read_claim
from troth.core.evidence import Quote
from troth.core.proposing import (
    Draft,
    ErasedBefore,
    Likeness,
    fingerprint_of,
    hold,
    propose,
    survey,
)
from troth.model import events
from troth.model.errors import Conflict, Invalid, Refused
from troth.model.memory import Kind, Layer, System, Trigger, tag_of
from troth.model.project import REMOTES, checkout_in
from troth.model.workarea import parse_name, slug, within
from troth.ops.users.access import served
from troth.runtime.arguments import Micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.place import Place
from troth.runtime.users import read as read_id
from troth.runtime.writing import Writing
from troth.store.queries import portability, projects, unfiltered


class Imported(Struct):
    files: int = 0
    restored: int = 0  # journal entries, in a fresh home
    proposed: int = 0
    known: int = 0  # here already, or turned down before
    erased: int = 0  # and so refused
    problems: list[str] = []
    sources: list[System] = []  # the other systems that were read
    users: int = 0  # of an application, each kept apart


class Offer(Struct, kw_only=True):
    """A memory from outside."""

    text: str
    quotes: list[str]
    kind: Kind = "convention"
    layer: Layer = "L2"
    about: str | None = None
    claim: str | None = None
    tags: list[str] = []
    trigger: Trigger | None = None
    said_at: int | None = None
    valid_from: Micros | None = None
    valid_until: Micros | None = None
    id: str | None = None  # in the home that it comes from
    below: list[str] | None = None  # its workarea, by the names under the person's root
    aliases: list[str] = []  # of the project that used that workarea
    place: Place | None = None  # or its project
    source: System | None = None
    retired: bool = False  # there, so a copy that was imported earlier should end too


@operation("governs", stepwise=True)
def propose_imported(
    caller: Caller, offers: list[Offer], *, one_file: bool = False, workarea: str | None = None
) -> Imported:
    """Hold memories from outside, in the importer's name. Doing it again adds nothing.

    `one_file` says that they are the rules of one file, whose author meant them to stand together.
    """
    total = Imported()
    siblings = {caller.home.redact(offer.text.strip()) for offer in offers} if one_file else set()
    for offer in offers:
        try:
            new = _propose(caller, offer, siblings, workarea)
        except ErasedBefore:
            total.erased += 1
        except (Conflict, Invalid) as refusal:
            if refusal.code.startswith("workarea.") and offer.below is None:
                raise
            total.problems.append(str(refusal))
        else:
            total.proposed += new
            total.known += not new
    return total


@operation("governs", stepwise=True)
def user_import(caller: Caller, offers: list[Offer]) -> Imported:
    """Hold another system's memories of this user, for this user alone."""
    with caller.reading() as request:
        served(request)
        if request.application is None:
            hint = "Use the application's key."
            raise Refused("user.key_limited", "A user's key imports nothing.", hint)
    return propose_imported(caller, offers)


def _propose(caller: Caller, offer: Offer, siblings: set[str], workarea: str | None) -> bool:
    with caller.writing(workarea) as writing:
        text = caller.home.redact(offer.text.strip())
        claim = read_claim(caller.home, offer.about, offer.claim) if offer.about else None
        said = fingerprint_of(writing, text, claim)
        if offer.retired and (ended := _propose_ending(writing, offer, said)) is not None:
            return ended
        if offer.id and lookup.visible(writing, [offer.id]):
            return False
        importer, now = writing.key.service("import"), writing.now
        said_at = min(now if offer.said_at is None else max(offer.said_at, 0), now)
        user = caller.standpoint.user
        draft = Draft(
            text=offer.text,
            evidence=[Quote(quote, "import", importer.name, said_at) for quote in offer.quotes],
            said_at=said_at,
            kind=offer.kind,
            layer=offer.layer,
            claim=claim,
            tags=[tag_of(offer.source), *offer.tags] if offer.source else offer.tags,
            label=user and repr(read_id(user))[1:-1][:200],  # tells a reviewer whose it is
            trigger=offer.trigger,
            valid_from=offer.valid_from,
            valid_until=offer.valid_until,
        )
        if offer.source and offer.below and _came_before(writing, said, said_at, importer.name):
            return False
        path, person = _destination(writing, offer), writing.key.person
        own = [gist(text, caller.home.redact(quote)) for quote in offer.quotes]
        if any(writing.is_blocked(path, person, "import", each) for each in {gist(text), *own}):
            raise ErasedBefore
        if portability.was_imported(writing.db, importer.name, path, said, offer.valid_from or 0):
            return False
        # What is true of one user neither repeats nor disputes what the application holds.
        likeness = Likeness() if writing.key.user else survey(writing, draft, path, importer)
        if siblings:  # a subfolder's rule is an exception to a wider one, and no rival either
            likeness.suspects = [
                no
                for no, other in unfiltered.texts(writing.db, likeness.suspects).items()
                if other not in siblings and scope_of(other) == scope_of(text)
            ]
        return hold(writing, draft, path, likeness, by=importer).duplicate_of is None


def _came_before(writing: Writing, said: int, said_at: int, importer: str) -> bool:
    """The same words from the same moment, wherever they have since been moved."""
    ids = unfiltered.ids(writing.db, unfiltered.with_fingerprint(writing.db, said))
    times = unfiltered.said_at(writing.db, ids)
    records = unfiltered.records(writing.db, ids)
    return any(r.proposer == importer and times[r.id] == said_at for r in records)


def _propose_ending(writing: Writing, offer: Offer, said: int) -> bool | None:
    """Whether that was new. None if there is no copy, and it still holds for an earlier time."""
    importer = writing.key.service("import")
    alike = unfiltered.ids(writing.db, unfiltered.with_fingerprint(writing.db, said))
    copies = [
        record
        for record in lookup.visible(writing, alike).values()
        if record.state == "approved"
        and (record.id == offer.id or record.proposer == importer.name)
        and record.workarea == _destination(writing, offer)
    ]
    for copy in copies:
        ends = lookup.memories(writing.lookup_view(), [copy])[0].valid_until
        asked = "" in unfiltered.earlier_edits(writing.db, copy.id, importer.name)
        if not (asked or (ends and offer.valid_until)):
            note = "It was retired in the home that it was imported from."
            propose(writing, "retire", copy.workarea, [copy.id], by=importer, note=note)
            return True
    return None if offer.valid_until and not copies else False


def _destination(writing: Writing, offer: Offer) -> str:
    """What was apart stays apart, and nothing lands where others read unless it is named."""
    if writing.named is None and offer.place:
        return writing.register(offer.place)
    if writing.named is not None or offer.below is None:
        return writing.destination().path
    if (
        offer.source
        and (named := ".".join([writing.root, *offer.below])) in writing.directory.nodes
    ):
        return named  # a name is all that it knows a project by, wherever the import is run
    if path := _project_of(writing, offer.below, offer.aliases):
        return path
    return _below(writing, writing.root, offer.below)


def workarea_for(writing: Writing, address: list[tuple[str, list[str]]]) -> str:
    """The workarea for another home's, given as its names below the root with their aliases."""
    names = [name for name, _ in address]
    for depth in range(len(address), 0, -1):
        if path := _project_of(writing, names[:depth], address[depth - 1][1]):
            return _below(writing, path, names[depth:])
    return _below(writing, writing.root, names)


def _below(writing: Writing, path: str, names: list[str]) -> str:
    for name in names:
        parent, path = path, f"{path}.{parse_name(name, 'workarea')}"
        if path not in writing.directory.nodes:
            writing.check_may_write(parent)
            writing.append(events.WorkareaCreated(path, writing.key.person))
    return path


def _project_of(writing: Writing, below: list[str], aliases: list[str]) -> str | None:
    """The person's own workarea for the project that a memory was exported from."""
    place, person = writing.place, writing.key.person
    remotes = [alias for alias in aliases if alias.startswith(REMOTES)]
    if place and place.is_project and _is_same_project(place, below, aliases):
        path = writing.project(place)
        return writing.register(place) if within(path or writing.root, writing.root) else None
    if not (aliases and below):
        return None
    bound = dict(projects.aliases(writing.db, person))
    # A path says little about a project that has a remote.
    marks = remotes or [alias for alias in aliases if not alias.startswith("git:")]
    for alias in marks:
        if within(bound.get(alias, ""), writing.root):
            return bound[alias]
    if not (new := [alias for alias in marks if alias not in bound]):
        return None
    path = writing.create_project(below[-1])
    writing.append(events.ProjectBound(path, person, new))
    return path


def _is_same_project(place: Place, below: list[str], aliases: list[str]) -> bool:
    if not aliases:  # an export of format 1 has only the workarea's name
        return below == [slug(place.name)]
    ours, theirs = checkout_in(place.aliases), [checkout_in([alias]) for alias in aliases]
    if ours and any(each and each[:2] == ours[:2] for each in theirs):
        return True
    remotes = [alias for alias in aliases if alias.startswith(REMOTES)]
    if remotes and ours and ours.remote:
        return ours.remote in remotes
    return not set(aliases).isdisjoint(place.aliases) or below == [slug(place.name)]
