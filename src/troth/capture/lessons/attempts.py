"""A project's commands in order, each with the folder where it ran and what followed it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from troth.model import shell
from troth.model.failures import Error, error_of
from troth.model.shell import Command
from troth.store.queries.work import Run, Session

_SOON = 8  # commands after a failure, among which its fix is sought
_SUBCOMMANDS = 2
# They only look or print, so they are seldom why a script failed and never what mended it.
_LOOKERS = (
    "cd echo printf true test [ [[ for head tail grep rg cat ls wc sort uniq tee tr cut sed awk"
    " find pwd which sleep file stat diff jq xargs tree od xxd"
)
LOOKERS = frozenset(_LOOKERS.split())
PREPARES = r"\b(?:install|(?<!go )build|generate|codegen|migrate|sync|tidy|compose up)\b"
_GIT_LOOKS = frozenset(("status", "diff", "log", "show", "branch", "rev-parse", "ls-files"))


@dataclass(eq=False)
class Attempt:
    run: Run
    session: Session
    folder: str | None  # where the shell was
    edits: int  # how many its session had made by then
    siblings: list["Attempt"] = field(repr=False)  # all of its session's
    place: int  # among those
    output: str = ""

    @cached_property
    def commands(self) -> list[Command]:
        return shell.commands(self.run.command, self.folder, self.session.top)

    @cached_property
    def error(self) -> Error:
        return error_of(self.output)

    @property
    def conversation(self) -> str:
        """A subagent's failure and its parent's are in one session."""
        return self.session.parent or self.session.name

    @property
    def quote(self) -> str:
        """The error's line as the output has it, or as much of that as is in one piece."""
        words = self.error.line.split()
        pieces = (" ".join(words[:end]) for end in range(len(words), 0, -1))
        return next((piece for piece in pieces if piece in self.output), self.output[:200])

    def may_teach(self) -> bool:
        """Failing tests are ordinary work, unless they may have lacked a variable or a step."""
        if not self.run.error or self.run.cause == "network":
            return False
        return self.run.cause != "work" or self.is_followed_by(rf"[A-Z]=|{PREPARES}")

    def is_followed_by(self, wording: str) -> bool:
        """Whether a following command has this wording, with no edit in between."""
        unedited = (later for later in self.following() if later.edits == self.edits)
        return any(re.search(wording, later.run.command) for later in unedited)

    def following(self) -> list["Attempt"]:
        return self.siblings[self.place + 1 : self.place + 1 + _SOON]

    def retries(self, command: Command) -> Iterator[tuple["Attempt", Command]]:
        """The commands of the same name that succeeded soon afterwards."""
        for later in self.following():
            if later.run.outcome == "ok":
                yield from ((later, each) for each in later.commands if name(each) == name(command))

    def steps_before(self, later: "Attempt") -> list[Command]:
        """What was run in between that may have changed something."""
        between = takewhile(lambda each: each is not later, self.following())
        worked = (each for each in between if each.run.outcome == "ok")
        return [command for each in worked for command in each.commands if acts(command)]

    def new_steps(self, later: "Attempt", retry: Command) -> list[Command]:
        """The same, up to the retry itself, without what this attempt ran too."""
        leading = filter(acts, later.commands[: later.commands.index(retry)])
        own = set(map(name, self.commands))
        return [step for step in (*self.steps_before(later), *leading) if name(step) not in own]


def attempts_of(
    sessions: dict[int, Session], runs: list[Run], edits: dict[int, list[int]]
) -> list[Attempt]:
    """`edits` has the positions of each session's edits, in order."""
    found: list[Attempt] = []
    by_session: dict[int, list[Attempt]] = defaultdict(list)
    folders = {no: session.folder for no, session in sessions.items()}
    for run in runs:
        session, siblings = sessions[run.session], by_session[run.session]
        made = bisect_left(edits.get(run.session, ()), run.position)
        if _was_elsewhere(run, folders[session.no]):
            folders[session.no] = session.folder
        attempt = Attempt(run, session, folders[session.no], made, siblings, len(siblings))
        siblings.append(attempt)
        found.append(attempt)
        # Claude Code's shell stays where a command that succeeded left it, inside the project.
        if session.host == "claude-code" and run.outcome == "ok" and "cd " in run.command:
            after = shell.folder_after(run.command, attempt.folder, session.top)
            folders[session.no] = session.folder if after is None else after
    return found


def _was_elsewhere(run: Run, folder: str | None) -> bool:
    """A host may move its shell back unseen. Then the folder's whole path works from inside it."""
    if run.outcome != "ok" or not folder:
        return False
    if f"{run.command} ".startswith(f"cd {folder} "):
        return True
    # One name alone proves nothing: `shop/shop/` is a common layout.
    return "/" in folder and (f" {folder}/" in run.command or f" ./{folder}/" in run.command)


def name(command: Command) -> str:
    """The program with its subcommands, such as `git stash pop` or `npm run test:unit`."""
    words, before = [command.program], ""
    for word in () if command.program in LOOKERS else command.words:
        text, follows = word.text, before
        before = text
        if len(words) == 1 and (text.startswith("-") or follows in ("-C", "--cwd", "--filter")):
            if text in ("-c", "-e"):
                break
            continue
        if len(words) > _SUBCOMMANDS or not (is_name(text) and word.bare == text):
            break
        words.append(text)
        if command.program == "git" and text not in ("stash", "worktree", "remote", "submodule"):
            break
    return " ".join(words)


def is_name(text: str) -> bool:
    return text[:1].islower() and all(char.isalpha() or char in "-:_2" for char in text)


def acts(command: Command) -> bool:
    if command.program == "sed":
        return any(word.text.startswith("-i") for word in command.words)
    subcommand = name(command).rpartition(" ")[2]
    return command.program not in LOOKERS and subcommand not in _GIT_LOOKS


def flags(command: Command, *, not_in: Command | None = None) -> list[str]:
    found = (re.match(r"--?[A-Za-z][\w-]*(?==|$)", word.text) for word in command.words)
    others = flags(not_in) if not_in else []
    return [each[0] for each in found if each and each[0] not in others]
