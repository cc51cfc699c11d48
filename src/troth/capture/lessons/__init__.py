"""Lessons from a project's work record, with no model. docs/lessons.md describes the steps."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from troth.capture.lessons.attempts import Attempt
from troth.capture.lessons.diagnosis import Diagnosis, Mistake, diagnose
from troth.capture.lessons.patterns import Tried, choose
from troth.capture.lessons.wording import has_fix, sentence
from troth.model.memory import Trigger
from troth.model.triggers import any_matches

_CURED = 3  # successes since the last failure, after which a mistake is over
_TELLING = 0.6  # how often a pattern must fail, where the error does not say what is wrong
_ERRORS = 5
_PROOF = 3  # failures
_CHECKS = r"test|lint|check|verify|build|commit|spec|tsc|mypy|clippy"  # failing is their job


class Lesson(NamedTuple):
    text: str
    trigger: Trigger
    failures: list[Attempt]

    def improves_on(self, text: str, trigger: Trigger) -> bool:
        """Whether an earlier version is worth replacing. A change of wording alone is not."""
        if trigger.enforce:
            return False
        warns_of_more = self._warned(self.trigger) > self._warned(trigger)
        has_new_fix = has_fix(self.text) and not has_fix(text)
        is_still_sure = self.trigger.sure and set(trigger.commands) <= set(self.trigger.commands)
        return warns_of_more or has_new_fix or (trigger.sure and not is_still_sure)

    def is_about(self, trigger: Trigger) -> bool:
        """Whether a lesson with that trigger is about the same mistake."""
        pairs = (self.trigger.commands, trigger.commands), (self.trigger.errors, trigger.errors)
        shared = [bool({*own} & {*other}) for own, other in pairs if own or other]
        return any(shared) and all(shared)

    def _warned(self, trigger: Trigger) -> int:
        return sum(any_matches(trigger.commands, each.commands) for each in self.failures)


def lessons_in(history: list[Attempt], after: int = 0) -> Iterator[Lesson]:
    """The mistakes that two sessions made. `after` keeps those that failed since that episode."""
    for group in _grouped([found for each in history if (found := diagnose(each))]):
        failures = [each.attempt for each in group]
        is_new = any((each.run.result or 0) > after for each in failures)
        if not is_new or len({each.conversation for each in failures}) < 2:
            continue
        patterns = choose(group, history)
        if _is_lesson(group, patterns):
            yield Lesson(sentence(group, patterns), _trigger(group, patterns), failures)


def _grouped(diagnoses: list[Diagnosis]) -> list[list[Diagnosis]]:
    """A failure with no known fix joins the failures with the same error that a step cured."""
    steps: dict[str | None, Counter[str]] = defaultdict(Counter)
    for each in diagnoses:
        if each.mistake == "step" and each.attempt.error.cause in ("setup", "program"):
            steps[each.attempt.run.error][each.subject] += 1
    groups = defaultdict(list)
    for each in diagnoses:
        mistake, subject = each.mistake, each.subject
        if mistake in ("error", "step") and (wanted := steps.get(each.attempt.run.error)):
            mistake, subject = "step", wanted.most_common()[0][0]
        if each.suspects:
            groups[mistake, subject].append(each._replace(mistake=mistake, subject=subject))
    return list(groups.values())


def _is_lesson(group: list[Diagnosis], patterns: list[Tried]) -> bool:
    mistake, last = group[0].mistake, group[-1].attempt
    if mistake in ("quoting", "folder", "step"):
        return True
    if patterns and mistake in ("word", "program", "path"):
        return not _is_cured(patterns[0], last)
    if mistake == "path" or 2 * sum(map(_was_mended_by_editing, group)) >= len(group):
        return False
    if mistake == "variable" or last.error.cause == "quoting":
        return True
    if last.error.cause in ("setup", "refused", "program", "usage"):
        return _has_one_culprit(group)
    if any(re.search(_CHECKS, suspect.pattern) for each in group for suspect in each.suspects):
        return False
    return any(each.rate >= _TELLING and each.sessions > 1 for each in patterns)


def _has_one_culprit(group: list[Diagnosis]) -> bool:
    """Whether two sessions got the same error from the same command."""
    seen = {
        (suspect.pattern, each.attempt.run.error, each.attempt.conversation)
        for each in group
        for suspect in each.suspects
    }
    return max(Counter(each[:2] for each in seen).values()) > 1


def _is_cured(tried: Tried, last: Attempt) -> bool:
    """It never worked, and now it does: the program has been installed, or the script added."""
    return len(tried.worked) >= _CURED and tried.worked[0].run.at > last.run.at


def _was_mended_by_editing(diagnosis: Diagnosis) -> bool:
    """Then the fault was in the code being written, and not in the way of calling."""
    attempt = diagnosis.attempt
    for later in attempt.following():
        if later.run.outcome == "ok" and later.run.command == attempt.run.command:
            return later.edits > attempt.edits
    return False


def _trigger(group: list[Diagnosis], patterns: list[Tried]) -> Trigger:
    # A failing test's first line says nothing of the variable that it lacked.
    runs = (each.attempt.run for each in group)
    counts = Counter(run.error for run in runs if run.cause != "work")
    return Trigger(
        commands=tuple(each.pattern for each in patterns),
        errors=tuple(error for error, _ in counts.most_common(_ERRORS) if error),
        sure=bool(patterns) and all(_is_sure(each, group[0].mistake) for each in patterns),
    )


def _is_sure(tried: Tried, mistake: Mistake) -> bool:
    """A step may have been run by now, and an error that blames no word needs more proof."""
    if mistake in ("error", "variable"):
        return tried.is_sure and len(tried.failed) >= _PROOF and " " in tried.pattern
    return tried.is_sure and mistake != "step"
