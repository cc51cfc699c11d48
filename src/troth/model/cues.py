"""Which memories bear on a tool call, and what each does to it. docs/moments.md has the rules.

The hook decides with this whether to open the store, and the operation what to say, so the two
cannot disagree. It imports little, since it runs before every tool call.
"""

from collections import namedtuple
from collections.abc import Collection, Iterable, Iterator, Sequence

from troth.model.paths import path_matches, used_by
from troth.model.shell import Command, Word, commands
from troth.model.spelling import ignores_case, is_absolute, within
from troth.model.triggers import error_matches, matches

# A memory's trigger, without its text. `enforce` is for commands and edits, and for reads too if
# `guards_reads`. `named` has the paths that its words name.
Cue = namedtuple("Cue", "id paths named commands errors enforce guards_reads sure")
# `paths` and `cwd` are absolute. `edits` says whether the tool changes those files.
ToolCall = namedtuple("ToolCall", "command paths edits cwd")
# `moment` is file, command or failure, and `effect` is one of EFFECTS.
Bearing = namedtuple("Bearing", "id moment effect")

EFFECTS = ("deny", "ask", "turned_back", "told")  # the strongest first
ANY_BRANCH = "*"
_MOST_NAMED = 5  # memories for one call that only name its file. The rest come with later calls.


def mark(id: str, moment: str) -> str:
    """The mark that records that a session was given a memory at one kind of moment."""
    return f"{id}@{moment}"


def before(
    cues: Sequence[Cue], call: ToolCall, top: str | None, branch: str | None, had: Collection[str]
) -> list[Bearing]:
    """Strongest first. An enforced rule matches every time, and others only until `had`."""
    top = top or call.cwd
    run = commands(call.command, within(call.cwd, top), top) if call.command and cues else []
    files = [(within(path, top) or path, call.edits) for path in call.paths]
    if any(cue.paths or cue.named for cue in cues):
        files += used_by(call.command, run, top)
    found, named = [], []
    on_branch = [*zip(run, _branches(run, branch), strict=True)]
    for cue in cues:
        runs = any(_runs(pattern, *each) for pattern in cue.commands for each in on_branch)
        changes = [edits for path, edits in files if _covers(cue.paths, path, top)]
        moment = "command" if runs else "file"
        if cue.enforce and (runs or any(changes) or (changes and cue.guards_reads)):
            found.append(Bearing(cue.id, moment, cue.enforce))
        elif mark(cue.id, moment) in had:
            continue
        elif runs or changes:
            found.append(Bearing(cue.id, moment, "turned_back" if runs and cue.sure else "told"))
        elif cue.named and any(_covers(cue.named, path, top) for path, _ in files):
            named.append(Bearing(cue.id, moment, "told"))
    return sorted(found, key=lambda each: EFFECTS.index(each.effect)) + named[:_MOST_NAMED]


def after_failure(cues: Iterable[Cue], output: str, had: Collection[str]) -> list[Bearing]:
    plain = flattened(output)
    return [
        Bearing(cue.id, "failure", "told")
        for cue in cues
        if mark(cue.id, "failure") not in had
        and any(clue(error) in plain for error in cue.errors)
        and error_matches(cue.errors, output)
    ]


def clue(error: str) -> str:
    """Words that any output with this error has, once it is `flattened`."""
    return max((flattened(part) for part in error.split("*")), key=len)


def flattened(output: str) -> str:
    first, *coloured = output.split("\x1b[")
    plain = first + "".join(part.lstrip("0123456789;?")[1:] for part in coloured)
    return " ".join(plain.lower().split())


def _covers(patterns: Iterable[str], path: str, top: str) -> bool:
    """Only an absolute pattern reaches outside the project."""
    path, outside = path.replace("\\", "/"), is_absolute(path)
    if ignores_case(top):
        path, patterns = path.lower(), map(str.lower, patterns)
    return any(path_matches(each, path) for each in patterns if is_absolute(each) == outside)


def _branches(run: Sequence[Command], branch: str | None) -> Iterator[str | None]:
    """The branch that each command runs on, as in `git switch -c fix && git push`."""
    for command in run:
        yield branch
        match [command.program, *(word.text for word in command.words if word.text != "-q")]:
            case ["git", "checkout" | "switch", "-b" | "-B" | "-c" | "-C" | "--create", name, *_]:
                branch = name
            case ["git", "checkout" | "switch", name] if name[:1].isalnum() and "." not in name:
                branch = name


def _runs(pattern: str, command: Command, branch: str | None) -> bool:
    """A `git push` that names no branch pushes the current one."""
    if matches(pattern, command):
        return True
    if not (branch and command.program == "git" and pattern.startswith("git push ")):
        return False
    names = [word.text for word in command.words if not word.text.startswith("-")]
    if names[:1] != ["push"] or names[2:] not in ([], ["HEAD"]):
        return False
    if branch == ANY_BRANCH:
        return True
    is_tags = any(word.text == "--tags" for word in command.words)
    words = (*command.words, Word(branch, branch))
    return not is_tags and matches(pattern, command._replace(words=words))
