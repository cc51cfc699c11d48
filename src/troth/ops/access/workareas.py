"""The tree: making workareas, binding projects to them, and their mode, status and crew."""

import msgspec
from msgspec import Struct

from troth.core import deciding, lookup
from troth.model import events
from troth.model.errors import Conflict, Invalid, NotFound, Refused
from troth.model.memory import Results
from troth.model.project import PATHS, REMOTES
from troth.model.review import check_may_write
from troth.model.workarea import (
    BRIEF_MAX_TOKENS,
    UNIVERSE,
    Mode,
    Policy,
    Status,
    parse_name,
    related,
    within,
)
from troth.ops.access.keys import human_required, knows
from troth.ops.memories.changes import Proposed, propose_once
from troth.runtime.arguments import Limit
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.place import Place
from troth.runtime.registering import news_of
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import projects


class Workarea(Struct, kw_only=True):
    path: str
    person: str | None
    status: Status
    mode: Mode
    policy: Policy | None
    brief_max_tokens: int
    readable: bool  # an admin also sees the names of those they cannot read
    crew: dict[str, str]
    reached_by: list[str] = []  # the keys that can work here, of those that the caller may know


def _describe(request: Request, path: str) -> Workarea:
    node, readable = request.directory.nodes[path], request.key.reads(path)
    crew = projects.crew(request.db, path) if readable else None
    keys = (key for key in request.directory.keys.values() if not key.revoked)
    return Workarea(
        path=path,
        person=node.person,
        status=node.status,
        mode=node.mode,
        policy=node.policy,
        brief_max_tokens=node.brief_max_tokens or BRIEF_MAX_TOKENS,
        readable=readable,
        crew=msgspec.json.decode(crew or "{}"),
        reached_by=[k.name for k in keys if knows(request, k) and k.reaches(path)],
    )


@operation("reads")
def workareas(caller: Caller) -> Results[Workarea]:
    """The workareas that the caller knows of, each before those below it."""
    with caller.reading() as request:
        emptied = projects.emptied(request.db)
        paths = [
            path
            for path in request.directory.nodes
            if (request.key.administers or request.may_enter(path)) and path not in emptied
        ]
        return Results([_describe(request, p) for p in sorted(paths, key=lambda p: p.split("."))])


@operation("reads")
def current_workarea(caller: Caller, *, workarea: str | None = None) -> str:
    """The path of the workarea that is named, else the current project's, else the root's."""
    with caller.reading(workarea) as request:
        return request.here


@operation("writes")
def create_workarea(caller: Caller, name: str, *, parent: str | None = None) -> Workarea:
    """Make a workarea, under the person's root unless a parent is named."""
    with caller.writing() as writing:
        above = writing.root if parent is None else writing.resolve(parent, manage=True)
        node, key = writing.directory.nodes[above], writing.key
        if not key.administers and (above == UNIVERSE or key.profile):
            raise Refused(
                "access.admin_required",
                f"This key cannot make a workarea under {above}.",
                "Make it under your own root, or ask an admin.",
            )
        # An admin shapes the tree, but a validated workarea takes no children from anyone.
        maker = key._replace(grants=frozenset({("grant", above)})) if key.administers else key
        check_may_write(maker, node)
        path = f"{above}.{parse_name(name, 'workarea')}"
        if not (key.administers or key.reaches(path)):
            raise Refused(
                "access.not_granted",
                f"This key does not reach {path}.",
                "Ask an admin for a grant.",
            )
        if path in writing.directory.nodes:
            raise Conflict("name.taken", f"{path} exists already.", "Choose another name.")
        writing.append(events.WorkareaCreated(path, node.person))
        return _describe(writing, path)


@operation("writes")
def init_project(caller: Caller) -> Workarea:
    """Make the current repository or folder a project, with the folders below it."""
    with caller.writing() as writing:
        place = writing.place
        path = writing.register(_as_project(place)) if place and place.aliases else writing.root
        return _describe(writing, path)


def _as_project(place: Place) -> Place:
    if not place.inside:
        return place
    return place._replace(aliases=(*place.aliases, place.inside[0]), inside=(), is_project=True)


@operation("governs")
def bind(caller: Caller, workarea: str) -> Workarea:
    """Send the current project's sessions and memories to a workarea from now on.

    An admin binds the repository's remote for everyone who reaches that workarea.
    """
    with caller.writing() as writing:
        key, path = writing.key, writing.resolve(workarea, manage=True)
        if not (writing.place and writing.place.aliases) or path == UNIVERSE:
            raise Invalid(
                "workarea.no_project",
                "Binding takes a project and a workarea below universe.",
                "Run this inside the repository, and name the shared workarea.",
            )
        place = _as_project(writing.place)
        shared = [a for a in place.aliases if a.startswith(REMOTES) and key.administers]
        if not key.human:
            raise human_required("binds")
        if key.reaches(path) or not shared:
            writing.check_may_write(path)
            for event in news_of(writing.known(place), place.aliases, key.person, path, take=True):
                writing.append(event)
        if shared:
            writing.append(events.ProjectBound(path, "", shared))
        return _describe(writing, path)


@operation("reads")
def bound_projects(caller: Caller) -> list[str]:
    """The identities of the projects that, for this person, are bound to a shared workarea."""
    with caller.reading() as request:
        person, private = request.key.person, request.directory.private_to
        rows = projects.aliases(request.db, person)
        # Below a root that others read, a project may have appeared there without being bound.
        root_private = private(person, request.root)
        # Another repository may come to be at a path, so a remote stands in for it.
        with_remote = {path for alias, path in rows if alias.startswith(REMOTES)}
        return [
            alias
            for alias, path in rows
            if request.key.reaches(path)
            and not (path in with_remote and alias.startswith(PATHS))
            and (not within(path, request.root) or (root_private and not private(person, path)))
        ]


@operation("governs")
def set_mode(caller: Caller, workarea: str, mode: Mode) -> Workarea:
    """Let a workarea's readers see each other's held memories, or commit it again."""
    with caller.writing() as writing:
        path = _reviewed(writing, workarea)
        nodes = writing.directory.nodes
        if mode == nodes[path].mode:
            return _describe(writing, path)
        if mode == "standard":
            if projects.any_held(writing.db, [p for p in nodes if within(p, path)]):
                raise Conflict(
                    "workarea.held_remaining",
                    f"Something in {path} is still held.",
                    f"Decide it first: `troth review list --workarea {path}`.",
                )
        elif nodes[path].status != "development" or any(
            node.mode == "in_progress" and related(node.path, path) for node in nodes.values()
        ):
            raise Conflict(
                "workarea.in_progress_refused",
                f"{path} is past development, or is above or below a workarea in progress.",
                "Choose a workarea in development that is apart from those.",
            )
        writing.append(events.ModeSet(path, mode))
        return _describe(writing, path)


@operation("governs")
def set_brief_limit(caller: Caller, max_tokens: Limit, *, workarea: str | None = None) -> Workarea:
    """Set how many tokens a session's opening brief may take, here and below."""
    with caller.writing(workarea) as writing:
        path = _reviewed(writing, writing.destination().path)
        writing.check_may_write(path)
        writing.append(events.BriefLimitSet(path, max_tokens))
        return _describe(writing, path)


def _reviewed(writing: Writing, workarea: str) -> str:
    path = writing.resolve(workarea)
    if not (writing.key.reviews and writing.key.reaches(path)):
        raise Refused(
            "workarea.reviewer_required",
            f"Only a person who reviews {path} decides this.",
            "Ask such a person to run this in a terminal of their own.",
        )
    return path


@operation("writes")
def set_crew(caller: Caller, workarea: str, details: dict[str, str]) -> Workarea:
    """Record details of the crew that works here. An empty value removes one."""
    with caller.writing() as writing:
        path = writing.resolve(workarea)
        writing.check_writer(path)
        redact, erased = writing.home.redact, writing.erased_in(path)
        crew = _describe(writing, path).crew | {redact(n): value for n, value in details.items()}
        # Redacted as an assignment, so that a value is judged with its name.
        kept = {
            name: erased.cut(redact(f"{name}={value}").removeprefix(f"{name}="))
            for name, value in crew.items()
            if value
        }
        sealed = writing.journal.seal(msgspec.json.encode(kept).decode())
        writing.append(events.CrewSet(path, sealed))
        return _describe(writing, path)


@operation("writes")
def propose_status(caller: Caller, workarea: str, to: Status) -> Proposed:
    """Propose the next step: development, committed, validated. There is no way back."""
    with caller.writing() as writing:
        path = writing.resolve(workarea, manage=True)
        deciding.check_status_move(writing, path, to)
        return Proposed(propose_once(writing, "status", path, label=to).id, "held")


@operation("governs")
def ratify_status(caller: Caller, workarea: str, transition: str) -> Workarea:
    """Approve a proposed step."""
    with caller.writing() as writing:
        path = writing.resolve(workarea, manage=True)
        [record] = lookup.require(writing, [transition])
        if (record.action, record.workarea) != ("status", path):
            raise NotFound(
                "workarea.no_such_transition",
                f"{record.id} is not a step proposed for {path}.",
                "Run `troth inbox` to find its id.",
            )
        deciding.decide(writing, record, approving=True)
        return _describe(writing, path)
