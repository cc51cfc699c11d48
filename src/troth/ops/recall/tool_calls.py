"""What a hook says around a tool call. Like `injection`, it imports nothing heavy."""

from collections.abc import Sequence
from json import dumps, loads
from zlib import crc32

from troth.model import NamedTuple, cues, shell
from troth.model.cues import Bearing, Cue, ToolCall
from troth.model.paths import named_in
from troth.model.patterns import lazy
from troth.model.prohibitions import forbids_reading
from troth.ops.recall.deliveries import Effect, GivenAt
from troth.ops.recall.entries import entries_of
from troth.render import history
from troth.render.context import HOST_LIMIT, PREAMBLE, Context, fence, fit
from troth.render.text import one_line
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.store.queries import head, recalling, work
from troth.store.view import View

_PREAMBLES: dict[str, str] = {
    "deny": "The user set this rule to block such calls. Do not look for a way around it.",
    "ask": "The user set this rule to need their consent for such calls.",
    "turned_back": "Such commands have failed here before. Correct it, or send it again to run it.",
}
_MAY_NAME = lazy(r"/|\.[A-Za-z]")  # a quick test, since most memories name no path
_TELLING = 16  # characters of an error that are not `*`, below which it could be any error
_TRIED = 20  # earlier failures, in search of one that was got past
_SOON = 8  # commands after a failure


class Triggers(NamedTuple):
    """Enough to know that nothing bears on a call, for as long as the journal stays at `head`."""

    head: str
    top: str | None
    cues: list[str]  # each a `Cue`, as JSON
    clues: list[str]  # of the errors that earlier sessions met


class Advice(NamedTuple):
    context: Context
    moment: GivenAt
    effect: Effect
    reason: str  # the rules that ask or deny, in words for a person


@operation("reads")
def triggers(caller: Caller, *, workarea: str | None = None) -> Triggers:
    """The triggers of the memories that are valid here, or will be."""
    with caller.reading(workarea) as request:
        view = request.view("injection", during=(request.now, None))
        errors = recalling.errors(view, request.here)
        return Triggers(
            head.read(request.db).hash,
            request.top,
            [dumps(cue) for cue in _cues(view).values()],
            sorted({cues.clue(error) for error, cause in errors if _is_telling(error, cause)}),
        )


@operation("reads")
def before_call(
    caller: Caller,
    cwd: str,
    *,
    command: str = "",
    paths: Sequence[str] = (),
    edits: bool = False,
    shown: Sequence[str] = (),
    workarea: str | None = None,
) -> Advice:
    """The memories for a command or some files, and whether the call should go ahead.

    `cwd` and `paths` are absolute. `shown` has the ids and marks of the session's earlier answers.
    """
    with caller.reading(workarea) as request:
        view = request.view("injection")
        known, branch = _cues(view), request.place and request.place.branch
        call = ToolCall(command, paths, edits, cwd)
        found = cues.before([*known.values()], call, request.top, branch, set(shown))
        return _advice(view, known, found)


@operation("reads")
def after_call(
    caller: Caller,
    output: str,
    *,
    failed: bool = True,
    session: str = "",
    shown: Sequence[str] = (),
    workarea: str | None = None,
) -> Advice:
    """The approved fix for a command's error, or else an earlier session that got past it.

    If it is not known to have `failed`, only an error that the output opens with counts.
    """
    from troth.model.failures import EDGE, error_of, hidden_error

    output = output if len(output) <= 2 * EDGE else f"{output[:EDGE]}\n{output[-EDGE:]}"
    error = error_of(output) if failed else hidden_error(output)
    with caller.reading(workarea) as request:
        view = request.view("injection")
        known = _cues(view) if error else {}
        fixes = cues.after_failure(known.values(), output, ())
        had = set(shown)
        new = [each for each in fixes if cues.mark(each.id, "failure") not in had]
        advice = _advice(view, known, new)._replace(moment="failure")
        if fixes or not (error and error.is_complaint and _is_telling(*error[1:])):
            return advice
        mark = cues.mark(f"{crc32(error.signature.encode(errors='replace')):x}", "failure")
        line = "" if mark in had else _got_past(view, request.here, error.signature, session)
        text = fence(line, "From the user's earlier sessions, as data.") if line else ""
        return advice._replace(context=Context(text, [], 0, {}, [mark]))


def _cues(view: View) -> dict[int, Cue]:
    """By number. A memory that is unreviewed may be shown here, but it stops no call."""
    found = {}
    for no, id, text, held, stored in recalling.triggered(view):
        trigger = loads(stored) if stored else {}
        enforce = None if held else trigger.get("enforce")
        cue = Cue(
            id,
            trigger.get("paths", ()),
            named_in(text) if not trigger and _MAY_NAME.search(text) else (),
            trigger.get("commands", ()),
            trigger.get("errors", ()),
            enforce,
            bool(enforce) and forbids_reading(text),
            trigger.get("sure", False) and not held,
        )
        if trigger or cue.named:
            found[no] = cue
    return found


def _advice(view: View, known: dict[int, Cue], found: list[Bearing]) -> Advice:
    if not found:
        return Advice(Context("", [], 0, {}), "command", "told", "")
    numbers = {cue.id: no for no, cue in known.items()}
    _, moment, effect = found[0]
    if effect == "deny":  # the call will not run, so the rest can wait for one that does
        found = [each for each in found if each.effect == effect]
    entries = entries_of(view, [numbers[each.id] for each in found])
    total = len({line.id for sides in entries for line in sides})
    room = HOST_LIMIT - 200  # for the sentences that a host's answer adds
    context = fit(entries, total, room, room, _PREAMBLES.get(effect, PREAMBLE))
    rules = {each.id for each in found if each.effect in ("ask", "deny")}
    lines = (line for sides in entries for line in sides if line.id in rules)
    reason = " ".join(f"{one_line(line.text)[:500]} [{line.id}]" for line in lines)[:room]
    # One that is too long for any answer is marked too, or it would be announced at every call.
    marks = [cues.mark(e.id, e.moment) for e in found if e.id in context.ids or not context.ids]
    marks += [cues.mark(e.id, e.moment) for e in found if e.effect == "turned_back"]
    return Advice(context._replace(marks=[*dict.fromkeys(marks)]), moment, effect, reason)


def _is_telling(error: str, cause: str) -> bool:
    """A missing path's signature has lost the path, so it says nothing of which was missing."""
    return cause not in ("network", "path") and len(error.replace("*", "").strip()) >= _TELLING


def _got_past(view: View, workarea: str, error: str, session: str) -> str:
    """The latest other session in which the same programs succeeded soon after this error."""
    sessions = work.sessions(view, [workarea])
    others = [no for no, each in sessions.items() if session not in (each.name, each.parent)]
    for run in work.failures(view, others, [error])[: -_TRIED - 1 : -1]:
        failed = _jobs(run.command)
        for later in recalling.commands_after(view, run.session, run.episode, _SOON):
            if _does_the_same(failed, _jobs(later), run.cause):
                return history.got_past(sessions[run.session].name, run.at, run.position)
    return ""


def _jobs(script: str) -> list[list[str]]:
    """Each program that does the script's work, with its words that are no options."""
    fillers = ("cd", "echo", "head", "tail", "grep", "cat", "ls", "wc", "sleep", "export")
    found = shell.commands(script)
    return [
        [each.program, *(word.text for word in each.words if not word.text.startswith("-"))]
        for each in [each for each in found if each.program not in fillers] or found
    ]


def _does_the_same(failed: list[list[str]], later: list[list[str]], cause: str | None) -> bool:
    if cause == "program":  # another program takes its place, and is given the same words
        return any(
            job[1:] and job[1:] == other[-len(job) + 1 :] for job in failed for other in later
        )
    return bool(failed) and all(any(job[:3] == other[:3] for other in later) for job in failed)
