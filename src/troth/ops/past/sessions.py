"""Listing sessions, and reading a stretch of one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import pairwise
from os.path import commonprefix

from msgspec import Struct
from msgspec.structs import astuple

from troth.model.dates import from_micros
from troth.model.episode import Role, TurnKind
from troth.model.errors import Invalid, NotFound
from troth.model.memory import Page, Results
from troth.render.context import Line
from troth.render.past import excerpt
from troth.runtime.arguments import Limit, Offset
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.store.pairs import grouped
from troth.store.queries import episodes, reading, work
from troth.store.queries.extracting import Said
from troth.store.queries.work import Session
from troth.store.view import View

SHORTEST = 8  # characters of an id
_GIVEN_BY_A_HOST = re.compile(r"(?:ses_)?[0-9a-f]{8}", re.I)
_WORDS = 4  # "yes" and "go ahead" do not say what was wanted


class SessionSummary(Struct, kw_only=True):
    session: str
    short: str  # enough of its id to name it
    host: str | None
    branch: str | None
    workarea: str
    started_at: datetime
    last_at: datetime
    turns: int
    request: str | None  # how the person's first request begins
    opening: str | None  # how its first turn begins, if the person typed nothing
    edited: list[str]  # by it or its subagents, the most edited first
    parent: str | None  # the session that a subagent worked for
    subagents: list[str]


class Episode(Struct):
    """A turn or a note."""

    id: str
    session: str
    role: Role
    text: str
    at: datetime
    speaker: str | None = None

    def line(self, text: str | None = None) -> Line:
        """As a model is shown it, whole or as the excerpt given."""
        where = f"{self.role}, {self.at:%Y-%m-%d}, {self.session}"
        return Line(self.id, f"{where}: {self.text if text is None else text}", True)


def as_episode(turn: episodes.StoredTurn) -> Episode:
    at = from_micros(turn.at)
    return Episode(f"e_{turn.no}", turn.session, turn.role, turn.text, at, turn.speaker)


class SessionTurn(Episode, kw_only=True):
    index: int
    kind: TurnKind | None


class Stretch(Results[SessionTurn]):
    summary: SessionSummary
    next: int | None  # where to read on from, if the limit left turns out


class Listed:
    """The sessions in a view, the latest first, with their families and short ids."""

    def __init__(self, view: View, workareas: Iterable[str] | None = None) -> None:
        self.view = view
        self.all = work.sessions(view, list(workareas or view.scope.workareas))
        self.named = {each.name: each for each in reversed(self.all.values())}
        self.children = grouped((each.parent, each) for each in reversed(self.all.values()))
        self._shared = _shared_lengths(n for n, s in self.named.items() if not _is_suffixed(s))

    def short(self, session: Session) -> str:
        """A host's id is cut to what tells it apart. A name that a person chose stays whole."""
        name = session.name
        if _is_suffixed(session) and (parent := self.named[str(session.parent)]):
            return self.short(parent) + name[len(parent.name) :]
        if not _GIVEN_BY_A_HOST.match(name):
            return name
        return name[: max(SHORTEST, self._shared.get(name, 0) + 1)]

    def conversation(self, session: Session) -> Session:
        """The session in which the person spoke: a subagent's parent, or else this one."""
        return self.named[session.parent] if session.parent else session

    def find(self, id: str, here: str | None = None) -> Session:
        id = id.strip()
        found = [each for each in self.all.values() if each.name == id]
        if not found and id:
            found = [each for each in self.all.values() if _begins(each, id.lower())]
        if len(found) > 1 and len({each.name for each in found}) == 1:
            found = [each for each in found if each.workarea == here] or found
        if not found:
            raise NotFound(
                "session.not_found",
                f"There is no session {id[:80]!r} here.",
                "Run `troth sessions` to see them. For one in another project, pass --workarea.",
            )
        if len(found) > 1:
            choices = (f"{self.short(each)} in {each.workarea}" for each in found[:5])
            raise Invalid(
                "session.ambiguous",
                f"{id[:80]!r} could be {' or '.join(choices)}.",
                "Give more of the id, or pass --workarea.",
            )
        return found[0]

    def summaries(self, wanted: list[Session]) -> Iterator[SessionSummary]:
        view, nos = self.view, [each.no for each in wanted]
        family = {each.no: [each, *self.children[each.name]] for each in wanted}
        members = {each.no: each for group in family.values() for each in group}
        paths = grouped((edit.session, edit.path) for edit in work.edits(view, members))
        typed, openings = reading.talk(view, nos, "user"), reading.openings(view, nos)
        for each in wanted:
            edited = Counter(path for member in family[each.no] for path in paths[member.no])
            request = first_telling(typed[each.no])
            yield SessionSummary(
                session=each.name,
                short=self.short(each),
                host=each.host,
                branch=each.branch,
                workarea=each.workarea,
                started_at=from_micros(each.started_at),
                last_at=from_micros(each.last_at),
                turns=each.turns,
                request=beginning(request),
                opening=None if request else beginning(openings.get(each.no)),
                edited=[path for path, _ in edited.most_common()],
                parent=self.short(self.named[each.parent]) if each.parent else None,
                subagents=[self.short(child) for child in self.children[each.name]],
            )


def _is_suffixed(session: Session) -> bool:
    """Claude Code's subagent is called `PARENT.AGENT`."""
    return bool(session.parent) and session.name.startswith(f"{session.parent}.")


def _begins(session: Session, id: str) -> bool:
    name = session.name.lower()
    if not _is_suffixed(session):
        return name.startswith(id)
    (parent, _, agent), (of_parent, dot, of_agent) = name.rpartition("."), id.rpartition(".")
    return bool(dot) and parent.startswith(of_parent) and agent.startswith(of_agent)


def _shared_lengths(names: Iterable[str]) -> dict[str, int]:
    """How much of its beginning each name has in common with another."""
    shared: dict[str, int] = defaultdict(int)
    for one, other in pairwise(sorted(names)):
        shared[other] = len(commonprefix([one, other]))  # noqa: RUF071 (these are ids)
        shared[one] = max(shared[one], shared[other])
    return shared


def beginning(turn: Said | None) -> str | None:
    return excerpt(turn.text) if turn else None


def first_telling(turns: list[Said]) -> Said | None:
    """The first turn that is long enough to say what was wanted, or else the first."""
    telling = (t for t in turns if len(t.text.split()) >= _WORDS or len(t.text.encode()) > 40)
    return next(telling, turns[0] if turns else None)


@operation("reads")
def sessions(
    caller: Caller,
    *,
    host: str | None = None,
    branch: str | None = None,
    limit: Limit | None = 20,
    offset: Offset = 0,
    workarea: str | None = None,
) -> Page[SessionSummary]:
    """The person's own sessions, the latest first. A subagent's is named with its parent's."""
    with caller.reading(workarea) as request:
        listed = Listed(request.view("search"))
        found = [
            each
            for each in listed.all.values()
            if not each.parent and host in (None, each.host) and branch in (None, each.branch)
        ]
        return Page([*listed.summaries(found[offset:][:limit])], len(found))


@operation("reads")
def session(
    caller: Caller,
    id: str,
    *,
    start: Offset = 0,
    end: Offset | None = None,
    tools: bool = True,
    limit: Limit | None = None,
    workarea: str | None = None,
) -> Stretch:
    """The turns of one of the person's own sessions, from `start` to `end`, both included.

    The beginning of an id will do. Without `tools`, calls and their results are left out.
    """
    if end is not None and end < start:
        raise Invalid(
            "request.invalid",
            f"The stretch would end at turn {end}, before it begins at turn {start}.",
            "Give the earlier turn first.",
        )
    with caller.reading(workarea) as request:
        listed = Listed(request.lookup_view())
        found = listed.find(id, request.here)
        [summary] = listed.summaries([found])
        last, one_more = found.turns if end is None else end, (limit or found.turns) + 1
        turns = episodes.stretch(listed.view, found.no, start, last, tools=tools, limit=one_more)
    shown = [
        SessionTurn(*astuple(as_episode(t)), index=t.position, kind=t.kind) for t in turns[:limit]
    ]
    return Stretch(shown, summary, turns[-1].position if len(turns) > len(shown) else None)
