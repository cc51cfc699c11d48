"""Claims: the part of a memory that can be believed, denied and contradicted."""

from collections.abc import Collection, Iterable
from typing import Literal

from troth.model import NamedTuple
from troth.model.errors import Invalid
from troth.model.patterns import lazy

BeliefState = Literal["BELIEVED_TRUE", "BELIEVED_FALSE", "CONTRADICTED", "UNKNOWN"]
Oppositions = Collection[frozenset[str]]
JOINT = "∧"  # between the subjects of a claim that has several

# A hyphen joins words only between letters, so `-100` and `1-2` keep their meaning.
_GAP = lazy(r"[\s_]+|(?<=[^\W\d_])-(?=[^\W\d_])")
_WIDE = lazy(r"[\uff00-\uffef]+")  # full-width and half-width forms
_PADDING = lazy(r"_(?=[:=])|(?<=[:=])_")


class Claim(NamedTuple):
    """What is said of a subject: `token`, `not:token` or `token=value`."""

    about: str
    token: str
    value: str | None = None
    negated: bool = False

    @property
    def positive(self) -> str:
        return self.token if self.value is None else f"{self.token}={self.value}"

    @property
    def spelled(self) -> str:
        return f"not:{self.positive}" if self.negated else self.positive

    @property
    def sentence(self) -> str:
        # No colon, or a subject such as `api_key` would read as a secret being assigned.
        return f"{self.about} — {self.spelled.replace('_', ' ').replace('not:', 'not ', 1)}"


def fold(text: str) -> str:
    """One case and one Unicode form. Not NFKC throughout, which turns 10² into 102."""
    if text.isascii():
        return text.lower()
    import unicodedata  # here, since hooks import this module

    narrow = _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", narrow).casefold())


def normalise(name: str) -> str:
    """Forgive case, spacing and Unicode form. Every other character counts."""
    return _PADDING.sub("", _GAP.sub("_", fold(name))).strip("_")


def parse_subject(about: str) -> str:
    if subject := normalise(about):
        return subject
    raise Invalid("claim.no_subject", "The subject is empty.", "Name one, such as customer:alice.")


def names_in(about: str) -> set[str]:
    """Each subject that it joins, and each without its type: `customer:ana` is called `ana`."""
    return {name for one in about.split(JOINT) for name in (one, one.rpartition(":")[2])}


def parse_claim(about: str, claim: str) -> Claim:
    spelled = normalise(claim)
    start = 0
    while spelled.startswith("not:", start):
        start += 4
    token, equals, value = spelled[start:].partition("=")
    if token.endswith(("<", ">", "!")):  # `age>=18` is a comparison, not a value of `age>`
        token, equals, value = spelled[start:], "", ""
    if not token or (equals and not value):
        raise Invalid(
            "claim.malformed",
            "The claim needs a token, and a value if it has an equals sign.",
            "Write it as likes_tea, not:likes_tea or plan=gold.",
        )
    return Claim(parse_subject(about), token, value or None, start % 8 == 4)


def opposed(a: Claim, b: Claim, declared: Oppositions = ()) -> bool:
    """Whether two claims about one subject cannot both be true."""
    if a.positive == b.positive:
        return a.negated != b.negated
    if a.negated or b.negated:
        return False
    if a.token == b.token and a.value is not None and b.value is not None:
        return True
    return frozenset((a.positive, b.positive)) in declared


def belief(asked: Claim, visible: Iterable[Claim], declared: Oppositions = ()) -> BeliefState:
    """The state of a claim, given the claims about its subject that the reader sees."""
    positive = Claim(asked.about, asked.token, asked.value, False)
    affirmed = denied = False
    for claim in visible:
        affirmed |= claim.spelled == asked.positive
        denied |= opposed(positive, claim, declared)
    if affirmed == denied:
        return "CONTRADICTED" if affirmed else "UNKNOWN"
    return "BELIEVED_TRUE" if affirmed != asked.negated else "BELIEVED_FALSE"
