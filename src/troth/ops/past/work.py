"""Three questions to the work record: who changed a file, what got past an error, and how a
command is run here."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from troth.capture.lessons.attempts import LOOKERS, Attempt, acts, attempts_of, name
from troth.model.dates import from_micros
from troth.model.errors import Invalid
from troth.model.failures import error_of
from troth.model.memory import Page
from troth.model.shell import Command
from troth.model.spelling import within
from troth.ops.past.sessions import Listed, beginning, first_telling
from troth.render.past import excerpt
from troth.runtime.arguments import Limit
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.store.pairs import grouped
from troth.store.queries import reading, work
from troth.store.queries.work import Edit, Run

_LATER = 30  # commands after a failure, among which the one that got past it is sought
_NEARBY = 8  # turns before an edit, among which the agent may have explained it
_SHORT = 12  # characters: a signature with fewer fits too many errors
_FLAG = re.compile(r"--?[A-Za-z][^=]*")  # without its value


class Moment(Struct, kw_only=True):
    """Where to read more: `troth session SHORT --from INDEX`."""

    session: str
    short: str
    index: int
    at: datetime
    branch: str | None


class PastEdit(Moment, kw_only=True):
    paths: list[str]
    edits: int
    request: str | None  # what the person had last asked for
    explanation: str | None  # what the agent said just before, or the plan that it was given
    alongside: list[str]  # the other files that the session edited, the most edited first


class PastError(Moment, kw_only=True):
    command: str
    error: str
    failures: int  # in this session
    worked: str | None  # the later command that succeeded, if there was one
    worked_index: int | None
    steps: list[str]  # what was run in between that may have changed something
    edited: list[str]  # and the files that were edited


class PastCommand(Moment, kw_only=True):
    command: str  # the shortest script that ran it this way
    folder: str | None  # where the shell was for that script, from the project's top
    worked: int
    failed: int
    sessions: int


def _moment(listed: Listed, call: Edit | Run) -> dict[str, Any]:
    session = listed.all[call.session]
    return {
        "session": session.name,
        "short": listed.short(session),
        "index": call.position,
        "at": from_micros(call.at),
        "branch": session.branch,
    }


def _asked(text: str, what: str) -> str:
    if not text.strip():
        raise Invalid("request.invalid", f"The {what} is empty.", f"Give the {what} to look for.")
    return text.strip()


@operation("reads")
def past_edits(
    caller: Caller, file: str, *, limit: Limit = 10, workarea: str | None = None
) -> Page[PastEdit]:
    """The sessions that changed a file and what they were asked to do, the latest first.

    `file` is absolute or from the project's top. A folder, or the end of a path, will do.
    """
    file = _asked(file, "file")
    with caller.reading(workarea) as request:
        listed = Listed(view := request.view("search"))
        edits = work.edits(view, listed.all)
        wanted = _paths_meant(file, {edit.path for edit in edits}, listed)
        families = grouped((listed.conversation(listed.all[e.session]).no, e) for e in edits)
        changes = {no: [e for e in group if e.path in wanted] for no, group in families.items()}
        found = sorted((no for no in changes if changes[no]), key=lambda no: -changes[no][-1].at)
        shown = found[:limit]
        typed = reading.talk(view, shown, "user")
        replies = reading.talk(view, [changes[no][0].session for no in shown], "assistant")
        openings = reading.openings(view, shown)
    results = []
    for no in shown:
        first = changes[no][0]
        if first.session == no:
            before = [turn for turn in typed[no] if turn.position < first.position]
        else:
            before = [turn for turn in typed[no] if turn.at <= first.at]
        asked = first_telling(before[::-1])
        # Where the person typed nothing, the session began with a plan or a task from its host.
        said = openings.get(no)
        if asked:
            near = (t for t in replies[first.session] if 0 < first.position - t.position <= _NEARBY)
            said = first_telling([turn for turn in near if turn.at > asked.at][::-1])
        others = Counter(edit.path for edit in families[no] if edit.path not in wanted)
        results.append(
            PastEdit(
                **_moment(listed, first),
                paths=list(dict.fromkeys(edit.path for edit in changes[no])),
                edits=len(changes[no]),
                request=beginning(asked),
                explanation=beginning(said),
                alongside=[path for path, _ in others.most_common()],
            )
        )
    return Page(results, len(found))


def _paths_meant(file: str, edited: set[str], listed: Listed) -> set[str]:
    """The file itself, or what is in that folder, or else the paths that end so."""
    file = posixpath.normpath(file.replace("\\", "/"))
    tops = sorted({each.top for each in listed.all.values() if each.top}, key=len, reverse=True)
    relative = next((found for top in tops if (found := within(file, top)) is not None), None)
    if relative is None:
        # It may be in a checkout that no session has run in yet. The longest ending decides.
        endings = [path for path in edited if file.endswith(f"/{path}") and "/" in path]
        return {max(endings, key=len)} if endings else set()
    inside = {path for path in edited if f"{path}/".startswith(f"{relative}/") or not relative}
    if inside or relative != file:
        return inside
    return {path for path in edited if f"/{relative}/" in f"/{path}/"}


@operation("reads")
def past_errors(
    caller: Caller, error: str, *, limit: Limit = 5, workarea: str | None = None
) -> Page[PastError]:
    """The sessions that met an error and what they did next. Those that got past it come first.

    `error` is a command's whole output, or a few words of it.
    """
    error = caller.home.redact(_asked(error, "error"))
    with caller.reading(workarea) as request:
        listed = Listed(view := request.view("search"))
        failures = work.failures(view, listed.all)
        lines = _matching(error, failures, work.outputs(view, [r.result or 0 for r in failures]))
        among = {run.session: listed.all[run.session] for run in failures if run.episode in lines}
        history = attempts_of(listed.all, work.runs(view, among), {})
        edited = grouped((edit.session, edit) for edit in work.edits(view, among))
    met = grouped((each.session.no, each) for each in history if each.run.episode in lines)
    results = [_way_past(listed, group, lines, edited[no]) for no, group in met.items()]
    results.sort(key=lambda each: (each.worked is not None, each.at), reverse=True)
    return Page(results[:limit], len(results))


def _matching(error: str, failures: list[Run], outputs: dict[int, str]) -> dict[int, str]:
    """For each call that met this error, its line: in the same words, or with other details."""
    given = error_of(error)
    words = " ".join((given.line or error).lower().split())
    alike = given.signature if len(given.signature.strip("* ")) >= _SHORT else None
    exact, similar = {}, {}
    for run in failures:
        call, output = run.episode, outputs.get(run.result or 0, "")
        if words in " ".join(output.lower().split()):
            lines = (" ".join(line.split()) for line in output.splitlines())
            exact[call] = next((line for line in lines if words in line.lower()), words)
        elif alike and alike in (run.error or ""):
            similar[call] = error_of(output).line
    # For a missing path, errors that name other paths count only if none names this one.
    return exact if exact and given.cause == "path" else similar | exact


def _way_past(
    listed: Listed, failures: list[Attempt], lines: dict[int, str], edits: list[Edit]
) -> PastError:
    """The last failure that a success followed, or else the last."""
    ways = ((each, later) for each in reversed(failures) if (later := _next_success(each)))
    failure, later = next(ways, (failures[-1], None))
    run = failure.run
    between = failure.siblings[failure.place + 1 : later.place] if later else []
    steps = (s for s in between if s.run.outcome == "ok" and any(map(acts, s.commands)))
    end = later.run.position if later else run.position
    return PastError(
        **_moment(listed, run),
        command=run.command,
        error=excerpt(lines[run.episode]),
        failures=len(failures),
        worked=later.run.command if later else None,
        worked_index=later.run.position if later else None,
        steps=list(dict.fromkeys(step.run.command for step in steps)),
        edited=list(dict.fromkeys(t.path for t in edits if run.position < t.position < end)),
    )


def _next_success(failure: Attempt) -> Attempt | None:
    """The same command again, or the next that does the same job in another way."""
    doing = [each for each in failure.commands if acts(each)] or failure.commands
    doing = [each for each in doing if each.program != "cd"]
    later = failure.siblings[failure.place + 1 : failure.place + 1 + _LATER]
    worked = [each for each in later if each.run.outcome == "ok"]
    for each in worked:
        if doing and all(any(_same_job(a, b) for b in each.commands) for a in doing):
            return each
    # A program that is missing is replaced by another, which is given the same things to work on.
    words = {word.text for each in doing for word in each.words} | {c.program for c in doing}
    for each in worked[:3] if failure.run.cause in ("program", "usage") else ():
        for command in filter(acts, each.commands):
            if words & {command.program, *(word.text for word in command.words)}:
                return each
    return None


def _same_job(failed: Command, later: Command) -> bool:
    """The same subcommand, or a plain program such as `rm` with the same first argument."""
    if name(failed) != name(later):
        return False
    given, again = ([w.text for w in c.words if w.text[:1] != "-"] for c in (failed, later))
    return " " in name(failed) or not given or given[0] in again


@operation("reads")
def past_commands(
    caller: Caller, command: str, *, limit: Limit = 8, workarea: str | None = None
) -> Page[PastCommand]:
    """The ways that something was run here, first those that worked in the most sessions.

    `command` is a program, a task or a few words of a command, such as `test` or `gh pr`.
    """
    words = _asked(command, "command").split()
    with caller.reading(workarea) as request:
        listed = Listed(view := request.view("search"))
        among = {run.session for run in work.runs(view, listed.all, max(words, key=len))}
        history = attempts_of(listed.all, work.runs(view, among), {})
    named: dict[object, list[Attempt]] = defaultdict(list)
    mentioned: dict[object, list[Attempt]] = defaultdict(list)
    for attempt in history:
        if attempt.run.outcome != "stopped" and all(w in attempt.run.command for w in words):
            for way, is_named in dict(_ways(attempt, words)).items():
                (named if is_named else mentioned)[way].append(attempt)
    results = [_way(listed, group) for group in (named or mentioned).values()]
    results.sort(key=lambda each: (each.sessions, each.worked, each.at), reverse=True)
    distinct: dict[object, PastCommand] = {}
    for each in results:  # one script may be the example of several of its commands
        distinct.setdefault((each.command, each.folder), each)
    return Page(list(distinct.values())[:limit], len(distinct))


def _ways(attempt: Attempt, words: list[str]) -> Iterator[tuple[object, bool]]:
    """For each command with these words: how it was run, and whether they are in its name."""
    for command in attempt.commands:
        if command.program in LOOKERS and (command.program != words[0] or words == ["test"]):
            continue
        texts = [command.program, *(word.text for word in command.words if " " not in word.text)]
        if all(any(word in text for text in texts) for word in words):
            called = name(command)
            flags = frozenset(flag[0] for w in command.words if (flag := _FLAG.match(w.text)))
            way = command.folder, frozenset(command.variables), called, flags
            yield way, all(word in called or word.startswith("-") for word in words)


def _way(listed: Listed, attempts: list[Attempt]) -> PastCommand:
    worked = [each for each in attempts if each.run.outcome == "ok"]
    example = min(reversed(worked or attempts), key=lambda each: len(each.run.command))
    return PastCommand(
        **_moment(listed, (worked or attempts)[-1].run),
        command=example.run.command,
        folder=example.folder,
        worked=len(worked),
        failed=len(attempts) - len(worked),
        sessions=len({each.conversation for each in worked}),
    )
