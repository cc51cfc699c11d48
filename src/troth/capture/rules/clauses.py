"""A message as the sentences and clauses that could each be remembered, with their odds."""

from collections.abc import Iterator
from typing import NamedTuple

from troth.capture.rules import prose, wording
from troth.capture.rules.judging import judge
from troth.capture.rules.labels import GROUP_OF
from troth.capture.rules.prose import Sentence

SOUND = 0.5  # log-odds from which a clause can stand as a rule
NEVER = -20.0
_ASKED_TO_REMEMBER = 3.5
_SETS_STRAIGHT = 0.5
_IN_OTHER_LIST = -1.5
_SPACES = dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f"), " ")  # as copied from a page


class Clause(NamedTuple):
    """One way to take a span of the message, with the log-odds that it will still matter."""

    start: int
    end: int
    text: str
    label: str
    odds: float
    dangles: bool = False  # it leans on an "it" or a "that" which it does not explain


def statements(message: str) -> Iterator[Clause]:
    """The best reading of each sentence. Sentences that need each other are read as one."""
    message, last = message.translate(_SPACES), None
    for sentence in prose.sentences(message):
        if last and (longer := _continued(message, last, sentence)):
            last = longer
            continue
        if last:
            yield last
        last = _best_part(sentence)
    if last:
        yield last


def requests(message: str) -> Iterator[Clause]:
    """Each thing that the message asks for, with the log-odds that it is a way of working."""
    for sentence in prose.sentences(message.translate(_SPACES)):
        found = [
            Clause(x.start, x.end, x.text, "habit", judge(x.text).habit) for x in _steps(sentence)
        ]
        # A sentence stands for its steps only where none of them says as much alone.
        if any(step.odds > found[0].odds - 1 for step in found[1:]):
            del found[0]
        yield from found


def likely_judged(message: str) -> Iterator[str]:
    """Most of the texts that `statements` and `requests` will judge, found without a model."""
    for sentence in prose.sentences(message.translate(_SPACES)):
        texts = map(_wording, [sentence, *(half for half, _ in _halves(sentence))])
        yield from (text for text in texts if not _plain_label(text))
        yield from (step.text for step in _steps(sentence))


def _steps(sentence: Sentence) -> Iterator[Sentence]:
    for span in dict.fromkeys([(0, len(sentence.text)), *wording.steps(sentence.text)]):
        step = sentence.part(*span)
        if wording.can_be_a_habit(text := wording.core(step.text)):
            yield step._replace(text=text)


def _halves(sentence: Sentence) -> Iterator[tuple[Sentence, Sentence]]:
    """Each half whose wording lets it stand by itself, with the other half."""
    for before, after in wording.joints(sentence.text):
        first, second = sentence.part(0, before), sentence.part(after, len(sentence.text))
        if _is_complete(first):
            yield first, second
        if wording.opens_statement(second.text) and _is_complete(second):
            yield second, first


def _is_complete(half: Sentence) -> bool:
    return wording.stands_alone(text := _wording(half)) and not wording.dangles(text)


def _wording(sentence: Sentence) -> str:
    return wording.under(sentence.heading, wording.core(sentence.text))


def _plain_label(text: str) -> str | None:
    """The label of a text that needs no model."""
    if wording.is_question(text) and not wording.blames(text):
        return "question"
    return None if wording.is_long_enough(text) else "status"


def _continued(message: str, last: Clause, sentence: Sentence) -> Clause | None:
    """The last clause with this sentence added, if the two can only be understood together."""
    if message[last.end : sentence.start] not in (" ", "  "):
        return None
    text, both = sentence.text, f"{last.text} {sentence.text}"
    if wording.takes_back(text) or (last.odds < 0 and wording.disowns(last.text, text)):
        return Clause(last.start, sentence.end, both, "musing", NEVER)
    if len(both) > prose.LONGEST_SENTENCE or last.dangles:
        return None
    if wording.continues(text) and last.odds > SOUND and last.label != "reproach":
        return last._replace(end=sentence.end, text=both)
    following = _read(sentence)
    if last.label == "reproach" and (following.dangles or wording.points_back(text)):
        # "Why did you mock the clock? We have a fixture for that."
        return last._replace(end=sentence.end, text=both)
    if following.dangles and following.odds > SOUND and not wording.dangles(last.text):
        # "The notes folder is private. Never commit it."
        joined = _read(sentence._replace(start=last.start, text=message[last.start : sentence.end]))
        odds = max(last.odds, (joined.odds + following.odds) / 2)
        label = "reproach" if wording.is_question(last.text) else following.label
        return Clause(last.start, sentence.end, both, label, odds)
    return None


def _best_part(sentence: Sentence) -> Clause:
    """The whole sentence, or the clause that is left beside a request or a question."""
    whole, parts = _read(sentence), []
    for half, other in _halves(sentence):
        # Few halves are sound, so the other is seldom read.
        if (part := _read(half)).odds > SOUND and _is_aside(aside := _read(other)):
            # "Never use floats, convert to cents" ends like a request, but that is half the rule.
            ends_rule = aside.odds > -3 or wording.prohibits(part.text)
            if not (whole.odds > SOUND and part.start < aside.start and ends_rule):
                parts.append(part)
    return max(parts, key=lambda part: part.odds, default=whole)


def _is_aside(clause: Clause) -> bool:
    is_request = clause.label in ("task", "habit") and clause.odds < -1
    is_question = clause.label == "question" and clause.text.count(" ") > 2
    return is_question or (is_request and wording.stands_alone(clause.text))


def _read(sentence: Sentence) -> Clause:
    start, end, said, heading = sentence
    text, signals = _wording(sentence), wording.lead_in(said)[1]
    if label := _plain_label(text):
        return Clause(start, end, text, label, NEVER)
    odds, _, chances = judge(text)
    if wording.is_question(text) and max(chances, key=chances.__getitem__) != "reproach":
        return Clause(start, end, text, "question", NEVER)
    if "remember" in signals or wording.heads_rules(heading) or wording.is_standing(text):
        odds += _ASKED_TO_REMEMBER
    elif heading:
        # An item that only describes is a requirement of the task, however like a rule it sounds.
        odds = odds + _IN_OTHER_LIST if wording.demands(text) else min(odds, 0)
    elif "objection" in signals or wording.is_about_the_project(text):
        odds += _SETS_STRAIGHT
    if wording.is_passing(f"{heading} {text}") or wording.is_unsure(text):
        odds = NEVER
    fitting = [label for label in chances if (GROUP_OF[label] == "lasting") == (odds > -1)]
    if not wording.contrasts(text) and "correction" in fitting:
        fitting.remove("correction")
    label = max(fitting, key=chances.__getitem__, default="convention")
    if odds > -1 and "objection" in signals and label not in ("identity", "reproach"):
        label = "correction"
    return Clause(start, end, text, label, odds, wording.dangles(text))
