"""Moving memories and sessions, joining workareas that are one project, and splitting one."""

from contextlib import suppress

from msgspec import Struct

from troth.capture import kinship
from troth.core import deciding, lookup
from troth.core.moving import Moved
from troth.core.moving import move as move_between
from troth.model import events
from troth.model.errors import Conflict, Invalid, NotFound, Refused
from troth.model.memory import Results
from troth.model.project import REMOTES, checkout_in, is_in_folder, value_of
from troth.model.review import check_decides
from troth.model.workarea import within
from troth.runtime.arguments import When, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.place import remote_alias
from troth.runtime.registering import news_of
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.pairs import grouped
from troth.store.queries import moving, projects, users
from troth.store.queries.work import Session
from troth.store.working import scratchpad

_SESSIONS_READ = 100  # of each workarea, to tell which project it is


class Alike(Struct):
    """Workareas that look like one project."""

    workareas: list[str]
    into: str
    reasons: list[str]


class Settled(Struct):
    joined: dict[str, str]  # where each workarea went
    alike: list[Alike]  # what the transcripts could not settle


@operation("governs", decides=True)
def move(caller: Caller, id: str, to: str, *, workarea: str | None = None) -> Moved:
    """Move a memory, or a session with what was learned from it alone, to another workarea.

    If other people read either workarea, the memories wait for review.
    """
    with caller.writing(workarea) as writing:
        target = writing.resolve(to)
        if lookup.visible(writing, [id.strip().lower()]):
            record, _ = lookup.require_memory(writing, id)
            if record.state not in ("held", "approved"):
                raise Conflict(
                    "memory.ended", f"{record.id} is {record.state}.", "Move its latest version."
                )
            return move_between(writing, record.workarea, target, [], [record.id])
        check_decides(writing.key, approving=True)
        sessions = _sessions_called(writing, id.strip())
        source, nos = sessions[0].workarea, [session.no for session in sessions]
        alone = deciding.signs_alone(writing, source)
        learned = moving.learned_from(writing.db, source, nos) if alone else []
        return move_between(writing, source, target, nos, learned)


def _sessions_called(request: Request, name: str) -> list[Session]:
    """One session, by its name or the start of it, with its subagents' sessions."""
    from troth.ops.past.sessions import SHORTEST, Listed  # here, since `ingest` imports this module

    paths = [p for p in request.directory.nodes if request.named is None or within(p, request.here)]
    listed = Listed(request.review_view(), paths)
    with suppress(NotFound):
        family = [listed.find(name)]
        for parent in family:  # which grows, so that a subagent's own subagents are found
            children = (each for each in listed.children[parent.name] if each not in family)
            family += [each for each in children if each.workarea == parent.workarea]
        if name == family[0].name or len(name) >= SHORTEST:
            return family
    raise NotFound(
        "memory.not_found",
        f"There is no memory or session {name[:80]!r}.",
        "Find its id with `troth search` or `troth session-search`.",
    )


@operation("governs", decides=True)
def join_workareas(caller: Caller, workareas: list[str], into: str) -> Moved:
    """Make one project of several: their sessions, memories and folders go to one workarea."""
    from troth.ops.sharing.following import follow_join  # here, since `ingest` imports this module

    with caller.writing() as writing:
        check_decides(writing.key, approving=True)
        total = Moved(target := writing.resolve(into))
        for source in dict.fromkeys(map(writing.resolve, workareas)):
            if source != target and (obstacle := _obstacle(writing, source, target)):
                raise Refused("workarea.join_refused", f"{source} {obstacle[0]}.", obstacle[1])
            moved = move_between(writing, source, target, *_contents(writing, source), joined=True)
            _carry_scratchpad(writing, source, target)
            if deciding.signs_alone(writing, target):
                follow_join(writing, source, target)
            total.sessions += moved.sessions
            total.memories += moved.memories
            total.proposed += moved.proposed
        return total


def _contents(request: Request, path: str) -> tuple[list[int], list[str]]:
    sessions = moving.sessions_in(request.db, request.key.person, [path])
    return [session.no for session in sessions], moving.proposals_in(request.db, path)


def _carry_scratchpad(writing: Writing, source: str, target: str) -> None:
    db, person = writing.db, writing.key.person
    if items := scratchpad.read(db, person, source):
        kept = scratchpad.read(db, person, target)
        first = kept[-1].number + 1 if kept else 1
        kept += [scratchpad.Item(no, item.text, item.done) for no, item in enumerate(items, first)]
        scratchpad.replace(db, person, target, kept)
        scratchpad.clear(db, person, [source])


def _is_own_project(request: Request, path: str) -> bool:
    own = within(path, request.root) and path != request.root
    return own and request.directory.private_to(request.key.person, path)


def _obstacle(request: Request, source: str, target: str) -> tuple[str, str] | None:
    """Why a workarea cannot be joined to another, and what to do about it."""
    directory = request.directory
    if not _is_own_project(request, source):
        return "is not a project of yours alone", "Move its memories with `troth move`."
    if target == request.root:
        return "would then apply to every project", "Name a project to join it to."
    if any(within(path, source) and path != source for path in directory.nodes):
        return "has workareas below it", "Move its memories with `troth move`."
    if users.any_in(request.db, source):
        return "is an application with users", "Join the other project to this one."
    for key in directory.keys.values():
        if key.person == request.key.person and key.denied(source) and key.reads(target):
            deny = f"Deny it {target} too, or lift the denial with `troth keys clear`."
            return f"is denied to {key.name}, which reads {target}", deny
    return None


@operation("governs", decides=True)
def split_project(caller: Caller, *, since: When | None = None) -> Moved:
    """Give the current repository or folder a workarea of its own, apart from the one it shares.

    It takes the sessions that ran in it, and what was learned from them alone. Where another
    repository had its path before, it takes what came `since` it was made.
    """
    with caller.writing() as writing:
        check_decides(writing.key, approving=True)
        place = writing.place
        source = place and writing.project(place)
        folder = place and value_of(place.aliases, "folder:")
        if not (place and source and folder and _is_own_project(writing, source)):
            raise Invalid(
                "workarea.no_project",
                "This folder is in no project that is yours alone.",
                "Run this inside the repository that is to stand apart.",
            )
        known, checkout = writing.known(place), checkout_in(place.aliases)
        everything = moving.sessions_in(writing.db, writing.key.person, [source])
        folders = {folder, *(known.folders_of(checkout) if checkout else ())}
        here = [each for each in everything if is_in_folder(each.cwd, folders)]
        start = micros(since)
        if start is None and checkout and known.had_path_before(checkout, source):
            start = checkout.born
        nos = [each.no for each in here if start is None or each.started_at >= start]
        ids = moving.learned_from(writing.db, source, nos)
        ids += [] if start is None else moving.typed_in(writing.db, source, start)
        target = writing.create_project(place.name)
        for event in news_of(known, place.aliases, writing.key.person, target, take=True):
            writing.append(event)
        return move_between(writing, source, target, nos, ids)


@operation("reads")
def alike_workareas(caller: Caller) -> Results[Alike]:
    """The person's workareas that look like one project, by what their sessions did."""
    with caller.reading() as request:
        traces = _traces(request)
        return Results(_alike(traces, list(kinship.links(traces)), {}))


@operation("writes", stepwise=True)
def settle_projects(caller: Caller) -> Settled:
    """Join the workareas of lost folders to the projects that their sessions prove them part of.

    It touches none where anything was approved.
    """
    with caller.reading() as request:
        traces = _traces(request)
    links, joined = list(kinship.links(traces)), dict[str, str]()
    groups = kinship.groups(traces, links, asking=False)
    with caller.writing() as writing:
        person = writing.key.person
        decided = moving.with_decisions(writing.db, list(traces))
        for target, *sources in groups:
            for source in sources:
                if source not in decided and not _obstacle(writing, source, target):
                    writing.check_may_write(target)
                    nos, ids = _contents(writing, source)
                    writing.append(events.Moved(source, target, person, nos, ids, joined=True))
                    _carry_scratchpad(writing, source, target)
                    joined[source] = target
        # A clone that appears later then finds the project by where its sessions pushed.
        taken = {alias for alias, _ in projects.aliases(writing.db, person)}
        for path, each in traces.items():
            if each.movable and (pushed := (each.remotes & each.pushed.keys()) - taken):
                taken |= pushed
                writing.append(events.ProjectBound(joined.get(path, path), person, [*pushed]))
    return Settled(joined, _alike(traces, links, joined))


def _alike(
    traces: dict[str, kinship.Traces], links: list[kinship.Link], joined: dict[str, str]
) -> list[Alike]:
    found = []
    apart = [x for x in links if joined.get(x.one, x.one) != joined.get(x.other, x.other)]
    for group in kinship.groups(traces, links, asking=True):
        into, *others = dict.fromkeys(joined.get(path, path) for path in group)
        reasons = {link.reason for link in apart if link.one in group and link.other in group}
        if others:
            found.append(Alike(others, into, sorted(reasons)))
    return found


def _traces(request: Request) -> dict[str, kinship.Traces]:
    db, person, nodes = request.db, request.key.person, request.directory.nodes
    aliases = grouped(
        (path, alias)
        for alias, path in projects.aliases(db, person)
        if request.may_enter(path) and nodes[path].status != "validated"
        if _is_own_project(request, path)
    )
    decided = moving.with_decisions(db, list(aliases))
    traces = {}
    for path, known in aliases.items():
        checkouts = [found for alias in known if (found := checkout_in([alias]))]
        lost = not any(alias.startswith(("checkout:", "git:", "tree:")) for alias in known)
        bound = {alias for alias in known if alias.startswith(REMOTES)}
        traces[path] = kinship.Traces(
            lost=lost,
            movable=lost and bool(value_of(known, "lost:")) and path not in decided,
            bound=bound | {each.remote for each in checkouts if each.remote},
        )
    for session in moving.sessions_in(db, person, list(traces)):
        each = traces[session.workarea]
        if session.cwd and each.sessions < _SESSIONS_READ:
            turns = moving.tool_turns(db, session.no)
            each.add_session(session.cwd, session.branch, turns, remote_alias)
    return traces
