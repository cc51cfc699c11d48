"""Reading transcripts on this machine into whichever store the connection reaches."""

import hashlib
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from troth.capture import transcripts
from troth.capture.host_folders import HostFolders, roots_of
from troth.capture.transcripts import Batch, Problem
from troth.model.errors import Conflict, Invalid, Refused
from troth.ops.access import moving
from troth.ops.sessions import old_calls, storing
from troth.runtime.home import StrPath
from troth.runtime.operation import Client, Connection
from troth.runtime.place import locate, storable

TOPIC = "transcript"
_KEEP_SECONDS = 0.5
_OF_ONE_FILE = ("transcript.", "workarea.frozen", "access.not_granted")  # the others are still read
_WORTH_A_PROCESS = 8 << 20  # bytes of transcripts that were never read

_Read = Callable[[Path, str | None, str], Iterator[Batch]]


class Synced(Struct):
    files: int = 0
    sessions: int = 0  # that gained turns
    turns: int = 0
    unbound: int = 0  # sessions kept off a server, because their project is not bound there
    workareas: list[str] = []
    names: list[str] = []  # of the sessions that were read, grown or not
    problems: list[Problem] = []  # line 0 is the whole file
    lost: int = 0  # sessions that gained turns, and whose folders are gone
    alike: list[moving.Alike] = []  # workareas that may be one project


class Bookmark(Struct):
    resume: str | None = None
    turns: dict[str, int] = {}  # how many each session had up to there


def sync_sessions(
    client: Client,
    paths: StrPath | Iterable[StrPath] = (),
    *,
    reread: bool = False,
    seconds: float | None = None,
    workarea: str | None = None,
    only: str = "",
) -> Synced:
    """Store what is new in transcripts: those given, or else every host's on this machine.

    `reread` ignores how far each file was read before. Nothing is stored twice either way.
    After `seconds`, reading stops at the first point from which a later call can go on.
    Of a database that holds many sessions, `only` names the one to read.
    A server gets only the projects bound to a shared workarea, unless a person gives the paths.
    """
    return store_transcripts(client, paths, workarea, reread=reread, seconds=seconds, only=only)


def store_transcripts(
    client: Client,
    paths: StrPath | Iterable[StrPath],
    workarea: str | None,
    *,
    reread: bool = False,
    seconds: float | None = None,
    only: str = "",
    meanwhile: Callable[[], object] | None = None,
) -> Synced:
    """`meanwhile` is called while a second process starts, which it does for a large history."""
    began = time.monotonic()
    connection = client.connection
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    roots = roots_of(given)
    for root in roots:
        if not root.exists():
            raise Invalid("transcript.missing", f"{root} does not exist.", "Check the path.")
    hosts = HostFolders()
    files = list(transcripts.find(roots, hosts))
    into = workarea or connection.standpoint.workarea or ""
    names = {file: storable(f"{into}:{file}") for file in files}
    bound = None
    if not connection.local:
        # A path names its project, and the server learns only of those that are uploaded.
        names = {f: hashlib.sha256(os.fsencode(name)).hexdigest() for f, name in names.items()}
        if connection.standpoint.agent or not given:
            from troth.ops.access.workareas import bound_projects

            bound = frozenset(connection.call(bound_projects))
    if seconds is None:
        _mark_old_calls(connection, files)
    marks = {} if reread else connection.call(storing.bookmarks, TOPIC, list(names.values()))
    unread = [file for file, name in names.items() if name not in marks]
    total, reached, kept_at = Synced(len(files)), dict[str, str](), began
    upload = _Upload(connection, total, workarea, bound, bool(given), hosts)

    def keep() -> float:
        # Seldom, since each is a durable commit, and a lost bookmark costs only a second reading.
        if reached:
            connection.call(storing.set_bookmarks, TOPIC, reached)
            reached.clear()
        return time.monotonic()

    is_alone = seconds is not None or only or not connection.local
    with _reading([] if is_alone else unread, meanwhile) as read:
        for done, (file, name) in enumerate(names.items()):
            mark = msgspec.json.decode(marks.get(name, "{}"), type=Bookmark)
            try:
                for body in upload.store(file, read(file, mark.resume, only), mark):
                    reached[name] = body
                    if seconds is not None and time.monotonic() - began > seconds:
                        keep()
                        return total
                    if time.monotonic() - kept_at > _KEEP_SECONDS:
                        kept_at = keep()
            except (Invalid, Conflict, Refused) as error:
                if not error.code.startswith(_OF_ONE_FILE) or (given and roots == [file]):
                    raise
                # Hosts leave empty sessions about.
                if given or error.code != "transcript.no_turns":
                    total.problems.append(Problem(storable(file), 0, str(error)))
            connection.progress(done + 1, len(files))
    keep()
    if total.lost and not into and seconds is None:
        settled = connection.call(moving.settle_projects)
        total.workareas = sorted({settled.joined.get(path, path) for path in total.workareas})
        total.alike = settled.alike
    return total


@contextmanager
def _reading(unread: list[Path], meanwhile: Callable[[], object] | None) -> Iterator[_Read]:
    """A way to read files, which uses a second core if there is one and much to read."""
    size = sum(os.path.getsize(file) for file in unread if os.path.isfile(file))
    is_python = sys.executable and not getattr(sys, "frozen", False)
    with ExitStack() as stack:
        read: _Read = transcripts.read
        if size >= _WORTH_A_PROCESS and os.cpu_count() != 1 and is_python:
            from troth.capture.transcripts.ahead import Ahead

            with suppress(OSError):  # no process can be started
                read = stack.enter_context(closing(Ahead(unread))).read
            if meanwhile:
                meanwhile()
        yield read


def _mark_old_calls(connection: Connection, files: list[Path]) -> None:
    waiting: dict[str, dict[str, int]] = defaultdict(dict)
    for session in connection.call(old_calls.old_sessions):
        waiting[session.path][session.name] = session.no
    for file in files if waiting else ():
        if nos := waiting.get(storable(file)):
            with suppress(Invalid, Conflict, Refused):  # the reading that follows reports these
                for batch in transcripts.read(file):
                    if no := nos.get(storable(batch.session.name)):
                        connection.call(old_calls.mark_calls, no, batch.turns)
                done = dict.fromkeys(map(str, nos.values()), "marked")
                connection.call(storing.set_bookmarks, old_calls.TOPIC, done)


class _Upload(Struct):
    connection: Connection
    total: Synced
    workarea: str | None
    bound: frozenset[str] | None  # the only projects that may be stored, where that is limited
    named: bool  # whether a person gave the paths
    hosts: HostFolders

    def store(self, file: Path, batches: Iterable[Batch], mark: Bookmark) -> Iterator[str]:
        """Store a file's new turns, and yield a bookmark whenever one is safe to keep."""
        total, counts = self.total, dict[str, int]()
        grown, withheld, erased = set(), set(), False
        for batch in batches:
            name = storable(batch.session.name)
            start = counts.get(name, mark.turns.get(name, 0) if batch.resumed else 0)
            origin = _origin(batch, file, self.hosts, named=self.named)
            place = origin.place or self.connection.standpoint.place
            aliases = (*place.aliases, *place.inside) if place else ()
            if self.bound is not None and self.bound.isdisjoint(aliases):
                total.unbound += name not in withheld
                withheld.add(name)
                continue
            total.problems += [Problem(storable(file), p.line, p.message) for p in batch.problems]
            if name not in counts:
                total.names.append(name)
            if batch.turns:
                added = self.connection.call(
                    storing.add_session,
                    name,
                    batch.turns,
                    start=start,
                    origin=origin,
                    workarea=self.workarea,
                )
                total.turns += added.added
                erased = not added.stored
                if added.added and name not in grown:
                    grown.add(name)
                    total.sessions += 1
                    total.lost += any(alias.startswith("lost:") for alias in aliases)
                    total.workareas = sorted({*total.workareas, added.workarea})
            counts[name] = start + len(batch.turns)
            # Binding the project later must upload it whole, and a bookmark would name an erased
            # session.
            if batch.resume and not (withheld or erased):
                yield msgspec.json.encode(Bookmark(batch.resume, {name: counts[name]})).decode()


def _origin(batch: Batch, file: Path, hosts: HostFolders, *, named: bool) -> storing.Origin:
    info = batch.session
    place = None if named else storing.UNPLACED
    cwd = None if info.cwd in (".", "./") else info.cwd  # that is no project's name
    if cwd:
        cwd = os.path.expanduser(cwd) if cwd.startswith("~/") else cwd
        place = locate(cwd, session=True, remote=info.remote, written=file.stat().st_mtime)
    return storing.Origin(
        host=info.host,
        path=storable(file),
        cwd=cwd,
        branch=info.branch,
        place=place,
        parents=info.parents,
        started_by=info.started_by,
        in_host_folder=hosts.host_of(file) is not None,
    )
