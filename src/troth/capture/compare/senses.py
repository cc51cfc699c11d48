"""Words to terms: what each one means, and which others it could be swapped for."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from troth.capture.compare import lexicon, rivals
from troth.capture.compare.wording import NUMBERS, UNITS, fold_word, longest, meanings, stem, words
from troth.model.patterns import lazy

_NUMBER = lazy(r"-?\d{1,15}(?:\.\d{1,15})?")
_FIGURE = lazy(r"v?-?\d[\d.:/x+-]*")
_CLOCK = lazy(r"(\d\d?)(?::(\d\d))?")
_COUNTS = NUMBERS | lexicon.COUNTS
_ORDINALS = {word: str(n) for n, word in enumerate(lexicon.ORDINALS.split(), 1)}
_BEFORE_ORDINAL = ("the", "s", "my", "our", "his", "her", "their")
_RESPELLINGS = (
    (lazy(r"(?i)\bhalf an hour"), "30 minutes"),
    (lazy(r"[ -]years?[ -]old\b"), ""),
    (lazy(r"(?i)\bonce (?:an?|per|each|every)\b"), "every"),
    (lazy(r"\bleft (?=[A-Z]|the (?:team|company))"), "is not at "),
    (lazy(r"\b(?:Mrs?|Ms|Dr)\.? (?=[A-Z])"), ""),
)
_ENDINGS = [("s", ""), ("es", ""), ("ies", "y"), ("ied", "y"), ("ed", "e"), ("ed", "")]
_ENDINGS += [("ing", "e"), ("ing", "")]

SHAPES = ("lower", "upper", "name", "opening")
# The pair model has a row for each class, so a change here needs it fitted again.
_GRAMMAR = ("", "filler", "light", "auxiliary", "vague", "mark", "many")
_FIGURES = ("number", "duration", "size", "share", "clock", "label")
_QUALIFIERS = ("denial", "contrast", "change", "relation", "scope", "aspect")
CLASSES = (*_GRAMMAR, *_FIGURES, *_QUALIFIERS, "name", "code", "product", "choice", "opposite")
_MANY = frozenset(map(stem, lexicon.MANY.split()))
_LABELS = frozenset(map(stem, lexicon.LABELS.split()))


class Term(NamedTuple):
    word: str  # the first word of it, as written but in lower case
    meaning: str
    kind: str  # terms of one kind are rivals; a plain word has none
    shape: str

    @property
    def has_rivals(self) -> bool:
        return self.kind not in _GRAMMAR

    @property
    def word_class(self) -> str:
        if self.kind in rivals.NAMED or self.kind in rivals.PLAIN:
            return "product" if self.kind in rivals.NAMED else "choice"
        if self.kind in _GRAMMAR and not _MANY.isdisjoint((stem(self.word), self.meaning)):
            return "many"
        return "opposite" if "/" in self.kind else self.kind.partition(" ")[0]


def _listed() -> Iterator[tuple[str, str, str]]:
    """Spelling, meaning and kind. A later entry overrides an earlier one."""
    kinds = {
        "filler": lexicon.FILLER,
        "light": lexicon.LIGHT_VERBS,
        "auxiliary": lexicon.AUXILIARIES,
        "vague": lexicon.VAGUE,
        "number": lexicon.UNCOUNTED,
        "": lexicon.SYNONYMS,
        "contrast": lexicon.CONTRASTS,
        "change": lexicon.CHANGES,
        "relation": lexicon.RELATIONS,
        **{f"scope {n}": listing for n, listing in enumerate(lexicon.SCOPES)},
        **{f"aspect {n}": listing for n, listing in enumerate(lexicon.ASPECTS)},
        **{pair: pair.replace("/", " ") for pair in lexicon.OPPOSITES.split()},
    }
    kinds |= rivals.PLAIN | rivals.NAMED
    for kind, listing in kinds.items():
        yield from ((spelling, meaning, kind) for spelling, meaning in meanings(listing))
    for entry in lexicon.DENIALS.split():
        spellings, _, meaning = entry.partition(":")
        yield from ((spelling, meaning, "denial") for spelling in spellings.split("|"))


_LISTED = {spelling: (meaning, kind) for spelling, meaning, kind in _listed()}
KNOWN_WORDS = {word for spelling in _LISTED for word in spelling.split("_")}


@lru_cache(maxsize=16384)
def _base(word: str) -> str:
    """The listed word that this inflects. A stemmer would make `except` of `exception`."""
    if word in _LISTED or len(word) < 4:
        return word
    for ending, restored in _ENDINGS:
        if word.endswith(ending):
            root = word.removesuffix(ending) + restored
            for form in (root, root[:-1]) if root[-1:] == root[-2:-1] else (root,):
                if form in KNOWN_WORDS and len(form) > 1:
                    return form
    return word


_SENSES = {tuple(map(_base, spelling.split("_"))): sense for spelling, sense in _LISTED.items()}
_SENSES |= {(spelling,): sense for spelling, sense in _LISTED.items()}  # as in snake_case


@lru_cache(maxsize=64)
def terms_in(text: str) -> Sequence[Term]:
    for pattern, plainer in _RESPELLINGS:
        text = pattern.sub(plainer, text)
    written = words(text)
    folded = [fold_word(word) for word in written]
    bases = [_base(word) for word in folded]
    terms: list[Term] = []
    at = 0
    while at < len(written):
        word, following = folded[at], "".join(folded[at + 1 : at + 2])
        one = word in ("a", "an") and _counts_one(following, terms)
        sense, size = longest(_SENSES, bases, at)
        counts = _ORDINALS if at and folded[at - 1] in _BEFORE_ORDINAL else {}
        figure = "1" if one else counts.get(word) or _COUNTS.get(word, word)
        if size == 1 and _FIGURE.fullmatch(figure):
            unit = "" if word in _ORDINALS else following  # `her third year`
            meaning, kind, size = _figure(figure.lstrip("v").rstrip("+"), unit)
        elif written[at] != word and (written[at],) in _SENSES and (at or following != "to"):
            (meaning, kind), size = _SENSES[(written[at],)], 1
        else:
            meaning, kind = sense or (word, _unknown_kind(written[at], first=not at))
        meaning = stem(meaning.lower()) if meaning.isalpha() else meaning
        if kind == "number" and _is_label(terms):
            kind = "label"
        terms.append(Term(word, meaning, kind, _shape(written[at], first=not at)))
        at += size
    return terms


def is_listed(word: str) -> bool:
    """Whether this is a common word or a product, and so unlikely to name a person or a place."""
    return (word,) in _SENSES or (_base(word.lower()),) in _SENSES


def _is_label(before: list[Term]) -> bool:
    """`Ticket 2` names a thing, where `port 80` gives a value."""
    nouns = [term.word for term in before[-2:] if term.word not in ("number", "#")]
    return bool(nouns) and stem(nouns[-1]) in _LABELS


def _shape(written: str, first: bool) -> str:
    if written.isupper() and len(written) > 1:
        return "upper"
    return "lower" if not written[0].isupper() else "opening" if first else "name"


def _counts_one(noun: str, terms: list[Term]) -> bool:
    """`for an hour`, but not `100 requests an hour`."""
    return (noun == "single" or noun in UNITS) and all(t.kind != "number" for t in terms[-2:])


def _unknown_kind(written: str, first: bool) -> str:
    if not any(map(str.isalnum, written)):
        return "mark"
    if not written.isalpha() and written.isascii():
        return "code"
    acronym = written.removesuffix("s").isupper()
    return "name" if written[first:] != written[first:].lower() and not acronym else ""


def _figure(figure: str, unit: str) -> tuple[str, str, int]:
    if (clock := _CLOCK.fullmatch(figure)) and (clock[2] or unit in ("am", "pm")):
        half = unit in ("am", "pm")
        hour = int(clock[1]) % 12 + (12 if unit == "pm" else 0) if half else int(clock[1])
        return f"{hour}:{clock[2] or '00'}", "clock", 2 if half else 1
    if unit in lexicon.MULTIPLES and _NUMBER.fullmatch(figure):
        return str(round(float(figure) * lexicon.MULTIPLES[unit])), "number", 2
    if unit in UNITS and _NUMBER.fullmatch(figure):
        dimension, scale = UNITS[unit]
        return f"{float(figure) * scale} {dimension}", dimension, 2
    return figure, "number", 1 + (unit == "single")
