"""What a person's message may have to teach, judged with the conversation around it."""

import math
from collections.abc import Iterator
from datetime import datetime
from heapq import nlargest
from typing import Literal, get_args

from troth.capture.rules import agreement, clauses, dates, wording
from troth.capture.rules.clauses import Clause
from troth.model import NamedTuple
from troth.model.calls import Call
from troth.model.memory import Kind, Layer

Form = Literal[
    "stated",  # it says its rule or fact
    "implied",  # it objects to what the agent did
    "agreed",  # it adopts what the agent said
    "habit",  # it asks for something, which matters only if it is asked for again and again
]

# All in log-odds.
PROPOSE_FROM = 1.2
_NOTE_FROM = -1.5
_ASKED_FOR = 4.0
_MOST_GAINED = 3.0  # by all the signs in `_surroundings` that can be there together
_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)} | {"identity": "fact"}
_LONGEST_DEED = 80
_LONG_PASTE = 300
_LEAD_IN = 20
_LONGEST_HABIT = 120
_MOST_DOUBTFUL = 8  # remarks of one message, since each is looked for in earlier messages


class Message(NamedTuple):
    """A person's turn, with what the agent had said and done since their last one."""

    text: str
    said: datetime
    kind: str | None = None  # as in `Turn`
    reply: str = ""
    call: Call | None = None


class Remark(NamedTuple):
    """Something that may be worth remembering. `quote` is an exact part of the message."""

    text: str  # stands alone
    quote: str
    gist: str  # the quote without its lead-in, by which remarks are compared
    form: Form
    odds: float
    kind: Kind
    layer: Layer = "L2"
    valid_from: datetime | None = None
    agent_quote: str | None = None  # the agent's words that `text` takes up

    @property
    def is_enough(self) -> bool:
        """Whether it is worth proposing though it was said only once."""
        return self.form != "habit" and self.odds >= PROPOSE_FROM

    def overlaps(self, other: "Remark") -> bool:
        """For two remarks of one message."""
        return self.quote in other.quote or other.quote in self.quote

    @property
    def certainty(self) -> float:
        """On real sessions the models are right less often than their odds would have it."""
        return round(1 / (1 + math.exp(-self.odds / 2 - 0.3)), 3)


def remarks(message: Message) -> list[Remark]:
    """Those that are enough alone, and weaker ones that would count if they came up again."""
    found = {remark.text: remark for remark in _agreed(message)}
    if not found:
        for remark in _said(message):
            found.setdefault(remark.text, remark)
    enough = [remark for remark in found.values() if remark.is_enough]
    if any(remark.form == "stated" for remark in enough):
        # "Why did you run npm? We use pnpm" has stated its rule.
        found = {text: remark for text, remark in found.items() if remark.form != "implied"}
    requests = (x for x in clauses.requests(message.text) if len(x.text) <= _LONGEST_HABIT)
    asked = (_habit(message, each) for each in requests)
    doubtful = [remark for remark in found.values() if not remark.is_enough]
    doubtful += (x for x in asked if x.odds > _NOTE_FROM and not any(map(x.overlaps, enough)))
    likeliest = nlargest(_MOST_DOUBTFUL, doubtful, key=lambda remark: remark.odds)
    return [x for x in found.values() if x.is_enough] + [x for x in doubtful if x in likeliest]


def _said(message: Message) -> Iterator[Remark]:
    found = list(clauses.statements(message.text))
    for clause in (each for each in found if each.odds + _MOST_GAINED > _NOTE_FROM):
        odds = clause.odds + _surroundings(message, clause, found)
        if odds > _NOTE_FROM and (remark := _remark(message, clause, odds)):
            yield remark


def _surroundings(message: Message, clause: Clause, every: list[Clause]) -> float:
    """What the sentence models cannot see, in log-odds."""
    # What is said in passing inside a long request, or beside code, is mostly about that.
    others = " ".join(x.text for x in every if x.odds < clauses.SOUND and x is not clause)
    pasted = min(len(message.text) - sum(x.end - x.start for x in every), _LONG_PASTE)
    describes = clause.label in ("fact", "decision", "identity")
    signs = (
        (0.7, message.kind in ("interruption", "refusal")),  # it stopped the agent
        (0.3, message.kind == "answer"),
        (0.8, wording.demands(clause.text)),
        (0.6, wording.gives_reason(clause.text)),
        (-0.9, describes and others),  # amid other talk
        (0.8, describes and not others and pasted < _LEAD_IN),  # and says no more
        (-0.7, clause.label == "reproach"),  # it only objects
        (-0.8, clause.text.count(" ") < 2 and clause.text.isascii()),  # it is very short
    )
    length = math.log(max((len(others) + pasted + len(clause.text)) / 100, 1))
    code = math.log1p(wording.names_in_code(f"{others} {clause.text}"))
    return sum(weight for weight, is_there in signs if is_there) - 0.8 * length - 0.9 * code


def _remark(message: Message, clause: Clause, odds: float) -> Remark | None:
    text, valid_from = dates.resolve(wording.tidy(clause.text), message.said)
    quote = message.text[clause.start : clause.end]
    if clause.dangles:
        # "Never do that" is about the agent's last deed.
        if not (message.call and wording.forbids_that(text) and (deed := _deed(message.call))):
            return None
        text = f"When an agent {deed[0]} `{deed[1]}`, I said: “{text}”"
        return Remark(text, quote, clause.text, "implied", odds, "correction", agent_quote=deed[2])
    if clause.label == "reproach":
        text = f"I corrected an agent: “{text}”"
        return Remark(text, quote, clause.text, "implied", odds, "correction")
    layer: Layer = "L1" if clause.label == "identity" else "L2"
    kind = _KINDS.get(clause.label, "convention")
    return Remark(text, quote, clause.text, "stated", odds, kind, layer, valid_from)


def _deed(call: Call) -> tuple[str, str, str] | None:
    """A verb for what the agent did, what it did it to, and the same in the call's own words."""
    if call.command:
        line = call.command.strip().partition("\n")[0]
        if len(line) > _LONGEST_DEED:
            line = line[:_LONGEST_DEED].rpartition(" && ")[0] or line[:_LONGEST_DEED].rstrip()
        return "ran", line if line == call.command.strip() else f"{line}…", line
    if call.paths:
        name = "/".join(call.paths[0].split("/")[-2:])[-_LONGEST_DEED:]
        return "read" if "read" in call.tool.lower() else "changed", name, name
    return None


def _agreed(message: Message) -> Iterator[Remark]:
    """A closing "remember that" is about the words before it, or else about the agent's."""
    if not (closing := agreement.closing_request(message.text)):
        return
    before, as_rule = message.text[: closing[0]], closing[1]
    if agreement.only_assents(before):
        if agreed := agreement.agreed_to(message.reply, as_rule=as_rule):
            kind: Kind = "convention" if as_rule else "fact"
            (text, agents), quote = agreed, message.text.strip()
            yield Remark(text, quote, text, "agreed", _ASKED_FOR, kind, agent_quote=agents)
        return
    said = [x for x in clauses.statements(before.rstrip(", ")) if x.odds > clauses.NEVER]
    for clause in said:
        odds = max(clause.odds, _ASKED_FOR) if clause is said[-1] else clause.odds
        if remark := _remark(message, clause, odds):
            yield remark


def _habit(message: Message, clause: Clause) -> Remark:
    asked = wording.request(clause.text)
    text = f"I often ask: “{asked[:1].upper()}{asked[1:]}”"
    quote = message.text[clause.start : clause.end]
    return Remark(text, quote, clause.text, "habit", clause.odds, "preference")
