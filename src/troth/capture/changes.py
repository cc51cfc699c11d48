"""Changes of mind: sentences that go against a memory, however little they say by themselves."""

from collections.abc import Iterator, Sequence

from troth.capture.compare import conflict_odds, point
from troth.capture.rules import prose, wording
from troth.model import NamedTuple
from troth.model.patterns import FROM_NOW_ON, lazy

# The pair model's log-odds from which a sentence is a challenge. Far more sentences are read here
# than are ever proposed, so one that announces no change must be a clearer case.
_ANNOUNCED_FROM = 0.0
_PLAIN_FROM = 1.5
_MOST_WORDS = 20
_ANNOUNCES = lazy(
    r"(?i)\b(?:(?:we|is|are|use|\w+s)\b.* now\W*$|(?:we|are|\w+s) now|now on|no longer|any ?more"
    rf"|these days|nowadays|{FROM_NOW_ON}"
    r"|(?:switch|mov|migrat|chang|replac|dropp|upgrad|renam|stopp|bump)ed)\b"
)
_RETRACTS = lazy(r"(?i)\b(?:changed my mind|scratch that)\b")
_STANDING = lazy(rf"(?i)\b(?:{FROM_NOW_ON})\b")
_DESCRIBES = lazy(
    r"(?i)(?:we|our|my|i (?:use|prefer|live|work)|always|never)\b"
    r"|(?:[\w`./'-]+ ){1,5}(?:(?:is|are) (?:on|at|in|called|\d|(?-i:[A-Z]))|uses?|runs? on"
    r"|lives? in|listens?|go(?:es)? (?:out|to|through))"
)
_ASKS = lazy(
    r"(?i)(?:we|i) (?:need|should|want|have to|can|could|will|must|might|just|had|did|were|was)\b"
    r"|we'(?:ll|d)\b|(?:please|let'?s|can|could|make|if|when|now (?!we\b))"
)


class Assertion(NamedTuple):
    """A sentence that tells how things are, as opposed to asking for something."""

    text: str
    quote: str
    announces_change: bool

    def contradicted(self, memories: Sequence[str]) -> list[bool]:
        least = _ANNOUNCED_FROM if self.announces_change else _PLAIN_FROM
        return [odds > least for odds in conflict_odds(self.text, memories)]


def assertions(message: str) -> Iterator[Assertion]:
    for sentence in prose.sentences(message):
        quote, text = sentence.text, wording.core(sentence.text)
        said = point(text)
        announces = bool(_ANNOUNCES.search(said) or _RETRACTS.search(quote))
        is_one_off = _ASKS.match(said) and not _STANDING.search(quote)
        if not (announces or _DESCRIBES.match(said)) or is_one_off:
            continue
        if 2 <= said.count(" ") < _MOST_WORDS and not wording.is_doubtful(said):
            yield Assertion(wording.tidy(text), quote, announces)
