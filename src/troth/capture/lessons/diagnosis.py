"""The mistake behind one failure. Failures with the same mistake and subject are one lesson."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from troth.capture.lessons.attempts import LOOKERS, PREPARES, Attempt, acts, flags, is_name, name
from troth.model.shell import Command
from troth.model.spelling import within
from troth.model.triggers import matches

Mistake = Literal["word", "program", "quoting", "variable", "step", "folder", "path", "error"]

_VARIABLE = r"\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b"
WRONG_FOLDER = "* <path-from-top>"
_OPENING = 6  # words that tell one error from another, since a host may cut a line short
_BUILT_IN = ("cd", "export", "source", "for", "set", "echo")


class Suspect(NamedTuple):
    command: Command
    pattern: str  # the widest command pattern that would warn of it


class Diagnosis(NamedTuple):
    attempt: Attempt
    mistake: Mistake
    subject: str  # the pattern, program, characters, variable, path or signature at fault
    suspects: list[Suspect]  # the commands of the script that may have failed


def diagnose(attempt: Attempt) -> Diagnosis | None:
    """None for ordinary work, and for whatever no sentence could have prevented."""
    if not (attempt.output and attempt.may_teach()):
        return None
    if attempt.run.cause == "work":
        return _variable(attempt) or _step(attempt)
    finders = (_quoting, _program, _variable, _folder, _word, _step, _path, _error)
    return next(filter(None, (find(attempt) for find in finders)), None)


def _quoting(attempt: Attempt) -> Diagnosis | None:
    error = attempt.error
    if error.cause != "quoting":
        return None
    glob = re.search(r"(?:no matches found|bad pattern): (.+)", error.line)
    for command in attempt.commands:
        for word in command.words:
            if word.text == glob[1] if glob else "(" in error.line:
                marks = [mark for mark in ("[", "(", "?", "=*") if mark in word.bare]
                if marks:
                    suspect = Suspect(command, f"* <unquoted:{marks[0]}>")
                    return Diagnosis(attempt, "quoting", marks[0], [suspect])
                if glob and "*" in word.bare:
                    suspect = Suspect(command, f"{command.program} <unquoted:*>")
                    return Diagnosis(attempt, "quoting", "*", [suspect])
    if "\\!" in attempt.output and "\\!" not in attempt.run.command:
        using = [each for each in attempt.commands if any("!" in w.text for w in each.words)]
        return Diagnosis(attempt, "quoting", "!", [Suspect(c, f"{c.program} *!*") for c in using])
    return None


def _program(attempt: Attempt) -> Diagnosis | None:
    if attempt.error.cause == "program" and not _steps_that_cured(attempt):
        named = _named(re.sub(r"^\S*(?:sh|python[\d.]*): ", "", attempt.error.line))
        for before, command in zip([None, *attempt.commands], attempt.commands, strict=False):
            if command.program in named and command.program not in _BUILT_IN:
                pattern = command.program
                if before and "no module" in attempt.error.signature:
                    command, pattern = before, f"{before.program} -m {pattern}"
                return Diagnosis(attempt, "program", pattern, [Suspect(command, pattern)])
    return None


def _variable(attempt: Attempt) -> Diagnosis | None:
    """One that the error asks for, or that made the same command work with nothing edited."""
    asked = re.findall(_VARIABLE, attempt.error.line) if attempt.run.cause == "setup" else []
    if not asked and not attempt.is_followed_by("[A-Z]="):
        return None
    for command in filter(acts, attempt.commands):
        for later, retry in attempt.retries(command):
            added = sorted(retry.variables - command.variables - {"*"})
            unchanged = later.edits == attempt.edits and retry.words == command.words
            if added and not asked and unchanged and not attempt.steps_before(later):
                asked = added
            elif supplied := [each for each in added if each in asked]:
                asked = supplied
            break
    if not asked:
        return None
    lacking = [each for each in attempt.commands if acts(each) and asked[0] not in each.variables]
    suspects = [Suspect(each, f"{wide} !{asked[0]}=") for each in lacking for wide in _names(each)]
    return Diagnosis(attempt, "variable", asked[0], suspects) if suspects else None


def _step(attempt: Attempt) -> Diagnosis | None:
    """Something was missing until an install, a build or the like had been run."""
    acting, steps = list(filter(acts, attempt.commands)), []
    if attempt.error.cause in ("setup", "program"):
        steps = _steps_that_cured(attempt)
    elif attempt.error.cause in ("work", "path", "usage"):
        steps = [step for command in acting for step in _steps_before_retry(attempt, command)]
    if not (steps and acting) or name(steps[-1]) in map(name, acting):
        return None
    suspects = [Suspect(each, wide) for each in acting for wide in _names(each)]
    return Diagnosis(attempt, "step", name(steps[-1]), suspects)


def _prepares(command: Command) -> bool:
    return bool(re.search(PREPARES, name(command)))


def _steps_that_cured(attempt: Attempt) -> list[Command]:
    """The first install, build or the like after which the same error did not come again."""
    steps: list[Command] = []
    for later in attempt.following():
        if later.run.error == attempt.run.error:
            steps = []
        elif later.run.outcome == "ok" and not steps:
            steps = list(filter(_prepares, later.commands))
    return steps


def _steps_before_retry(attempt: Attempt, command: Command) -> list[Command]:
    """Where the error names nothing missing, the same command must work with no other change."""
    for later, retry in attempt.retries(command):
        steps = attempt.new_steps(later, retry)
        unchanged = later.edits == attempt.edits and retry.words == command.words
        return steps if unchanged and all(map(_prepares, steps)) else []
    return []


def _names(command: Command) -> list[str]:
    """What is missing for `npm run lint` is likely missing for any `npm run`."""
    return list(dict.fromkeys([" ".join(name(command).split()[:2]), name(command)]))


def _folder(attempt: Attempt) -> Diagnosis | None:
    """An earlier `cd` left the shell in a subfolder, and the command was meant for the top."""
    if not attempt.folder or attempt.folder == attempt.session.folder:
        return None
    stayed = [each for each in attempt.commands if each.folder == attempt.folder]
    if attempt.error.cause == "path":
        for command in stayed:
            if matches(WRONG_FOLDER, command):
                return Diagnosis(attempt, "folder", "", [Suspect(command, WRONG_FOLDER)])
    if attempt.error.cause in ("path", "usage"):
        for command in stayed:
            for _, retry in attempt.retries(command):
                if retry.folder == "" and command.program != "cd" and _shares_words(command, retry):
                    pattern = f"{name(command)} <in:{attempt.folder}>"
                    return Diagnosis(attempt, "folder", "", [Suspect(command, pattern)])
    return None


def _shares_words(command: Command, retry: Command) -> bool:
    return {word.text for word in command.words} <= {word.text for word in retry.words}


def _word(attempt: Attempt) -> Diagnosis | None:
    """A flag, subcommand or field that the program does not have."""
    if attempt.error.cause != "usage":
        return None
    suspects = list(_refused_words(attempt))
    speaking = [each for each in suspects if each.command.program in _named(attempt.output[:400])]
    # Of `npx tool --flag`, the last is the tool itself.
    for suspect in (speaking or suspects)[-1:]:
        program, *_, word = suspect.pattern.split()
        # The program that complains may have been started by another, as in `ssh box cat -A`.
        if (speaker := attempt.error.signature.partition(": ")[0]) in suspect.pattern.split():
            program = speaker
        return Diagnosis(attempt, "word", f"{program} {word}", [suspect])
    return None


def _refused_words(attempt: Attempt) -> Iterator[Suspect]:
    line = attempt.error.line
    if usage := re.match(r"(?i)usage: (.+)", line):
        for command in attempt.commands:
            for _, retry in attempt.retries(command) if usage[1].startswith(name(command)) else ():
                dropped = set(flags(command, not_in=retry))
                if len(dropped) == 1 and "--help" not in dropped:
                    yield Suspect(command, f"{name(command)} {dropped.pop()}")
                break
        return
    quoted = re.findall(r"""['"`‘]([^\s'"`’]+)['"`’]""", line)
    flagged = re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", line)
    last = line.rstrip(".").rpartition(" ")[2]
    named = re.search(r"(?i)(?:task|script|target) (\S+)", line)
    for word in [*quoted[:1], *flagged[:1], *(named.groups() if named else ()), last]:
        word = word.partition("=")[0]
        if found := [each for c in attempt.commands if (each := _with_word(c, word))]:
            yield from found
            return


def _with_word(command: Command, word: str) -> Suspect | None:
    called, texts = name(command).split(), [each.text for each in command.words]
    if word in called[1:]:
        return Suspect(command, " ".join(called[: called.index(word, 1) + 1]))
    for flag in (word, f"--{word}", f"-{word}"):
        if flag.startswith("-") and flag.strip("-") and matches(f"* {flag}", command):
            is_global = texts[0] == flag
            return Suspect(command, f"{command.program if is_global else name(command)} {flag}")
    if word.isidentifier() and any(word in re.split(r"\W", text) for text in texts):
        return Suspect(command, f"{name(command)} *{word}*")
    return None


def _path(attempt: Attempt) -> Diagnosis | None:
    """The same file or folder, which is not there or may not be used."""
    if attempt.error.cause not in ("path", "refused"):
        return None
    said = attempt.output[max(attempt.output.find(attempt.error.line), 0) :][:400]
    # A list of ignored paths follows its heading.
    named = _named(said if attempt.error.line.endswith(":") else attempt.error.line)
    for command in attempt.commands:
        for word in command.words:
            for path in named:
                is_path = "/" in word.text or "." in word.text
                if is_path and f"{word.text}/".startswith(f"{path.rstrip('/')}/"):
                    # Looking whether a file is there is no mistake.
                    if command.program in LOOKERS - {"cd"} and attempt.error.cause == "path":
                        return Diagnosis(attempt, "path", "", [])
                    shown = (within(path, attempt.session.top) or path).rstrip("/")
                    suspect = Suspect(command, f"{name(command)} *{shown}*")
                    return Diagnosis(attempt, "path", shown, [suspect])
    return None


def _error(attempt: Attempt) -> Diagnosis | None:
    """Any other complaint. Only its recurrence can show which command is at fault."""
    error = attempt.error
    if not error.is_complaint or "no matches found" in error.signature:
        return None
    speakers = [each for each in attempt.commands if error.line.startswith(f"{each.program}: ")]
    commands = speakers or [each for each in attempt.commands if acts(each)] or attempt.commands
    if blocked := [each for each in attempt.commands if f"locked: {each.program} " in error.line]:
        commands = blocked
    subject = " ".join(error.signature.split()[: 3 if blocked else _OPENING])
    return Diagnosis(attempt, "error", subject, [Suspect(each, name(each)) for each in commands])


def _named(line: str) -> list[str]:
    words = (word.strip(".,") for word in re.split(r"""[\s'"`:]+""", line))
    return [word for word in words if word and (is_name(word) or len(word) > 1)]
