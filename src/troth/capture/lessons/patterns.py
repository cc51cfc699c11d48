"""Chooses a lesson's command patterns: those that match its failures and little that worked."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from troth.capture.lessons.attempts import Attempt, flags
from troth.capture.lessons.diagnosis import WRONG_FOLDER, Diagnosis, Suspect
from troth.model.spelling import within
from troth.model.triggers import any_matches

_WORTH_A_WARNING = 0.25  # of the sessions in which a pattern matches, the share that failed so
_SURE = 0.9
# What else runs the programs that a package manager installs.
_LAUNCHERS = {"npm": ("npx",), "pnpm": ("npx",), "yarn": ("npx",), "bun": ("npx", "bunx")}
_SILENCED = ("2>/dev/null", "||")
_FEATURES = 20  # tried for narrowing one pattern


class Tried(NamedTuple):
    """A pattern, with the commands of the project's history that it matches."""

    pattern: str
    failed: frozenset[Attempt]  # with this lesson's error
    worked: list[Attempt]

    @property
    def program(self) -> str:
        return self.pattern.partition(" ")[0]

    @property
    def sessions(self) -> int:
        return len({each.conversation for each in self.failed})

    @property
    def rate(self) -> float:
        return len(self.failed) / (len(self.failed) + len(self.worked)) if self.worked else 1

    @property
    def rate_by_session(self) -> float:
        """A lesson is given once a session, so this is how often giving it would have helped."""
        failed = {each.session.no for each in self.failed}
        return len(failed) / len(failed | {each.session.no for each in self.worked} or {0})

    @property
    def is_sure(self) -> bool:
        return self.rate >= _SURE and "<unquoted:*>" not in self.pattern  # a glob may well match

    def narrowed(self, feature: str) -> "Tried":
        return _try(f"{self.pattern} {feature}", self.failed, self.worked)


def choose(group: list[Diagnosis], history: list[Attempt]) -> list[Tried]:
    """A few patterns that cover the failures, or none where no command foretells the error."""
    mistake, failures = group[0].mistake, [each.attempt for each in group]
    # A flag or program may have gone in an upgrade, so successes before the first failure are moot.
    since = failures[0].run.at if mistake in ("word", "program") else 0
    # Such a command may have failed unseen, so it is no success.
    hiding = {"word": _SILENCED, "program": _SILENCED, "folder": ("|", *_SILENCED)}.get(mistake, ())
    worked = [each for each in history if each.run.outcome == "ok" and each.run.at >= since]
    worked = [each for each in worked if not any(mark in each.run.command for mark in hiding)]
    tried = []
    seeds = [suspect.pattern for each in group for suspect in each.suspects]
    for seed in dict.fromkeys(seeds):
        wide, features = _try(seed, failures, worked), _shared_features(group, seed)
        # At a tie the first wins, and for an unknown error a flag says more than its program.
        first = [each for each in features if mistake == "error" and each.startswith("-")]
        last = [] if wide.is_sure or seed.startswith("*") else features
        tried += [*map(wide.narrowed, first), wide, *map(wide.narrowed, last)]
    chosen = _toolchain(group, history, worked)
    left = set(failures).difference(*(each.failed for each in chosen))
    tried = [each for each in tried if each.rate_by_session >= _WORTH_A_WARNING]
    # What is missing for one command is missing for its like, so there the wider pattern wins.
    weight = 0 if mistake in ("step", "variable") else 1
    # Where the error blames no command, a program must have been there in two sessions.
    if mistake in ("step", "error") or group[0].subject == "*":
        recurring = {each.program for each in tried if each.sessions > 1}
        tried = [each for each in tried if each.program in recurring]
    while usable := [each for each in tried if each.failed & left]:
        chosen.append(max(usable, key=lambda each: len(each.failed & left) * each.rate**weight))
        left -= chosen[-1].failed
    if mistake == "folder" and WRONG_FOLDER not in seeds:
        general = _try(WRONG_FOLDER, failures, worked)  # the same mistake's commonest form
        chosen += [] if general.worked else [general]
    return chosen


def is_of_new_checkouts(group: list[Diagnosis]) -> bool:
    """Whether a step was found missing in several clones or worktrees."""
    return group[0].mistake == "step" and len({each.attempt.session.top for each in group}) > 1


def _toolchain(
    group: list[Diagnosis], history: list[Attempt], worked: list[Attempt]
) -> list[Tried]:
    """In a new checkout, anything that the step's own program runs may be the first to fail."""
    if not is_of_new_checkouts(group):
        return []
    program, *words = group[0].subject.split()
    failures = [each.attempt for each in group]
    firsts = {each.session.top: each.session.no for each in reversed(history)}
    early = [each for each in worked if firsts[each.session.top] == each.session.no]
    wide = _try(f"{program} !{words[-1]}", failures, early) if words else None
    if not (wide and wide.failed and wide.rate_by_session >= _WORTH_A_WARNING):
        return []
    patterns = [wide.pattern, *_LAUNCHERS.get(program, ())]
    return [_try(pattern, failures, worked) for pattern in patterns]


def _try(pattern: str, failures: Iterable[Attempt], worked: list[Attempt]) -> Tried:
    def is_matched(attempt: Attempt) -> bool:
        return _may_match(pattern, attempt) and any_matches([pattern], attempt.commands)

    return Tried(pattern, frozenset(filter(is_matched, failures)), [*filter(is_matched, worked)])


def _may_match(pattern: str, attempt: Attempt) -> bool:
    """A quick look, which saves parsing most of a project's commands."""
    first, _, rest = pattern.partition(" ")
    script = attempt.run.command
    if first != "*":
        return first in script
    if rest.startswith("<unquoted:"):
        return rest[10] in script
    return bool(attempt.folder) or "cd " in script


def _shared_features(group: list[Diagnosis], seed: str) -> list[str]:
    """What the failures of two sessions have in common, and may set them apart from successes."""
    seen = {
        (feature, each.attempt.conversation): None
        for each in group
        for suspect in each.suspects
        if suspect.pattern == seed
        for feature in _features(each.attempt, suspect)
    }
    counts = Counter(feature for feature, _ in seen)
    return [feature for feature, count in counts.most_common(_FEATURES) if count > 1]


def _features(attempt: Attempt, suspect: Suspect) -> Iterator[str]:
    command = suspect.command
    for _, retry in attempt.retries(command):
        yield from (f"!{flag}" for flag in flags(retry, not_in=command))
        if retry.folder != command.folder and command.folder is not None:
            yield f"<in:{command.folder or '.'}>"
        break
    yield from flags(command)
    if command.folder:
        yield f"<in:{command.folder}>"
    for word in command.words:
        text = within(word.text, attempt.session.top) or word.text
        if re.fullmatch(r"\w[\w./:@-]{2,100}", text) and text not in suspect.pattern.split():
            if "/" not in text:
                yield text
                continue
            yield re.sub(r"\*+", "*", "*" + re.sub(r"\b\d+\b", "*", text))
            parts = text.split("/")
            yield from (f"*{'/'.join(parts[:end])}*" for end in range(len(parts), 0, -1))
            yield from (f"*{part}*" for part in re.findall(r"[a-z]\w{2,}", parts[-1])[:-1])
