"""A lesson in a sentence or two: what fails, with which error, and what worked next."""

import re
import shlex
from collections import Counter
from difflib import SequenceMatcher

from troth.capture.lessons.attempts import Attempt, flags, name
from troth.capture.lessons.diagnosis import Diagnosis
from troth.capture.lessons.patterns import Tried, is_of_new_checkouts
from troth.model.shell import Command
from troth.model.spelling import within
from troth.model.triggers import matches

_ERROR = 140  # characters
_COMMAND = 80
_ALIKE = 0.7  # below this, a later command of the same name did some other work
_QUOTING = {
    "[": "Quote any path that has square brackets. The shell takes them for a pattern",
    "(": "Quote any path that has parentheses. The shell takes them for its own syntax",
    "?": "Quote any address or argument that has a `?`. The shell takes it for a pattern",
    "=*": "Quote the pattern in a flag such as `--include='*.py'`. The shell expands it first",
    "*": "Quote a `*` that may match no file, or use `find`. zsh stops at it, even in `rm -f`",
    "!": "Avoid `!` in a command's arguments, as in jq's `!=`. It reaches the program as `\\!`",
}


def sentence(group: list[Diagnosis], patterns: list[Tried]) -> str:
    first, example = group[0], _typical(group)
    error = '"{}"'.format(_error(example.attempt).replace('"', "'"))
    if first.mistake == "quoting":
        return f"{_QUOTING[first.subject]}, and the command fails with {error}."
    if first.mistake == "folder":
        folders = Counter(each.attempt.folder for each in group).most_common(2)
        return (
            f"The shell stays in {' or '.join(f'`{folder}`' for folder, _ in folders)} after an"
            f" earlier `cd`, so a command meant for the project's top folder fails with {error}."
            " Go back to the top first, or keep the `cd` in a subshell."
        )
    blamed = [(each.attempt, _blamed(each, patterns)) for each in group]
    if patterns:
        own = [each for each in patterns if example.attempt in each.failed]
        what = _described((own if own and first.mistake == "word" else patterns)[0].pattern)
    else:
        what = f"`{Counter(name(command) for _, command in blamed).most_common(1)[0][0]}`"
    always = bool(patterns) and patterns[0].is_sure
    if is_of_new_checkouts(group):
        fails = f"`{name(example.suspects[-1].command)}` and its like can fail with {error}"
        return f"In a new clone or worktree, run `{first.subject}` first. Until then, {fails}."
    if first.mistake == "step":
        return f"Run `{first.subject}` first. Until then, {what} can fail with {error}."
    if example.attempt.error.cause == "quoting":
        return f"The shell can refuse a command with {error}. Rename or quote that part of it."
    if first.mistake == "variable":
        needs = "needs" if always else "can need"
        what = what.partition(" without ")[0]
        said = f"{what} {needs} `{first.subject}` set, and fails without it: {error}."
    else:
        said = f"{what} {'fails' if always else 'can fail'} with {error}."
    if first.mistake == "error" and patterns:
        blamed = [pair for pair in blamed if pair[0] in patterns[0].failed]
    fixes = [fix for pair in blamed if (fix := _fix(*pair, first, patterns))]
    return f"{said} {_commonest(fixes)}".strip()


def has_fix(text: str) -> bool:
    return "It worked " in text or "What worked next: " in text


def _typical(group: list[Diagnosis]) -> Diagnosis:
    telling = [each for each in group if each.attempt.run.cause != "work"] or group
    telling = [e for e in telling if not str(e.attempt.run.error).startswith("usage:")] or telling
    [(signature, _)] = Counter(each.attempt.run.error for each in telling).most_common(1)
    return next(each for each in group if each.attempt.run.error == signature)


def _error(attempt: Attempt) -> str:
    line = attempt.error.line.removeprefix("error: ").removeprefix("Error: ")
    line = re.sub(r"^\(eval\):(?:(cd):)?\d+: ", lambda found: "cd: " if found[1] else "", line)
    if (top := attempt.session.top) and len(top) > 1:
        line = line.replace(f"{top}/", "")
    line = re.sub(r"[^\s'\"]{50,}", lambda long: long[0][:30] + "…", line)
    line = re.sub(r"^(?:/\S+/)?(?:ba|z)?sh: (?:eval: |-c: )?(?:line )?(?:\d+: )?", "", line)
    return (line if len(line) <= _ERROR else line[:_ERROR].rpartition(" ")[0] + " …").rstrip(".:")


def _blamed(diagnosis: Diagnosis, patterns: list[Tried]) -> Command:
    commands = [suspect.command for suspect in diagnosis.suspects]
    matched = (each for tried in patterns for each in commands if matches(tried.pattern, each))
    return next(matched, commands[-1])


def _described(pattern: str) -> str:
    """`go test *slow* !-tags` as "`go test` on `slow` without `-tags`"."""
    plain, more = [], ""
    for word in pattern.split():
        if word.startswith("!"):
            more += f" without `{word[1:].rstrip('=')}`"
        elif word.startswith("<in:"):
            more += " in the top folder" if word == "<in:.>" else f" in `{word[4:-1]}`"
        elif word.startswith("*"):
            more += f" {'on' if '/' in word else 'with'} `{word.strip('*')}`"
        else:
            plain.append(word)
    return f"`{' '.join(plain)}`{more}"


def _fix(
    attempt: Attempt, failed: Command, first: Diagnosis, patterns: list[Tried]
) -> tuple[str, str] | None:
    """The kind of fix that followed one failure, and a sentence for it."""
    for later, retry in attempt.retries(failed):
        if later.edits == attempt.edits and (fix := _changed(attempt, failed, later, retry, first)):
            return fix
    # After a refused flag, another subcommand of the same program is mostly other work.
    keeps_program = not first.subject.rpartition(" ")[2].startswith("-")
    for later in attempt.following():
        for command in later.commands if later.run.outcome == "ok" else ():
            is_other = command.program != failed.program or (
                keeps_program and first.mistake == "word" and name(command) != name(failed)
            )
            if wrapper := _wrapper(command, failed) if first.mistake == "variable" else "":
                return "set", f"It worked behind `{wrapper}`."
            if is_other and first.mistake != "path" and _replaces(command, failed, patterns):
                return name(command), f"What worked next: `{_shown(command, later)}`."
    return None


def _changed(
    attempt: Attempt, failed: Command, later: Attempt, retry: Command, first: Diagnosis
) -> tuple[str, str] | None:
    """How a command of the same name came to work."""
    if first.mistake == "variable" and first.subject in retry.variables:
        setting = re.search(
            rf"\b{first.subject}=(?:\"[^\"]*\"|'[^']*'|[^\s;&]*)", later.run.command
        )
        if setting and len(setting[0]) <= 2 * _COMMAND and "[redacted" not in setting[0]:
            return "set", f"It worked with `{setting[0]}`."
        return "set", "It worked once that was set."
    if first.mistake == "variable" and retry.words != failed.words:
        return None  # other tests, which may not need it
    if retry.words == failed.words and retry.variables == failed.variables:
        if retry.folder != failed.folder and retry.folder is not None:
            where = f"`{retry.folder}`" if retry.folder else "the top folder"
            return where, f"It worked in {where}."
        if steps := attempt.new_steps(later, retry):
            return f"after {steps[-1].program}", f"It worked after `{_shown(steps[-1], later)}`."
        return None
    word = first.subject.rpartition(" ")[2]
    repeated = f"* *{word}*" if first.mistake == "path" else f"* {word}"
    if first.mistake == "program" or (first.mistake != "error" and matches(repeated, retry)):
        if added := flags(retry, not_in=failed):
            return added[0], f"It worked with `{added[0]}`."
        return None
    if first.mistake == "path":
        return "path", f"It worked without `{first.subject}`."
    dropped = flags(failed, not_in=retry)
    if first.mistake == "word" and dropped and not flags(retry, not_in=failed):
        return "dropped", f"It worked without `{word if word in dropped else dropped[0]}`."
    if first.mistake == "error" and dropped and dropped == flags(failed):
        return None
    before, after = (" ".join(w.text for w in each.words)[:200] for each in (failed, retry))
    if SequenceMatcher(None, before, after, autojunk=False).ratio() < _ALIKE:
        return None
    return " ".join(flags(retry)), f"What worked next: `{_shown(retry, later)}`."


def _wrapper(command: Command, failed: Command) -> str:
    """The start of a command such as `dotenv -e ci.env -- npm test`."""
    spelled = " ".join([command.program, *(word.text for word in command.words)])
    before, found, _ = spelled.partition(f" -- {failed.program} ")
    return f"{before} --" if found and len(before) < _COMMAND else ""


def _replaces(command: Command, failed: Command, patterns: list[Tried]) -> bool:
    """Whether another program or subcommand was given the same work."""
    if any(matches(each.pattern, command) for each in patterns) or command.program == "cd":
        return False
    old, new = (
        {text for text in (each.program, *(word.text for word in each.words)) if text[:1] != "-"}
        for each in (failed, command)
    )
    return len(old) != 1 and 2 * len(old & new) >= max(len(old), len(new))


def _shown(command: Command, attempt: Attempt) -> str:
    shown: str = command.program
    for word in command.words:
        text = word.text
        if text.startswith("/"):
            text = within(text, attempt.session.top) or text
        text = text if word.bare == word.text else shlex.quote(text)
        if len(shown) + len(text) >= _COMMAND or "\n" in text or "`" in text:
            return f"{shown} …"
        shown += f" {text}"
    return shown


def _commonest(fixes: list[tuple[str, str]]) -> str:
    for kind, count in Counter(kind for kind, _ in fixes).most_common():
        said = Counter(said for each, said in fixes if each == kind)
        # Anything may have been run in between once. Twice, it is likely what helped.
        if count > 1 or not kind.startswith("after "):
            return min(said, key=lambda each: (-said[each], len(each)))
    return ""
