"""A text read as terms: what each means, what it could be swapped for, and the part it plays."""

import re
from collections.abc import Iterator
from functools import lru_cache

import Stemmer
from msgspec import Struct

from troth.capture.compare import lexicon
from troth.capture.compare.wording import (
    NUMBERS,
    UNITS,
    Phrase,
    fold_word,
    longest,
    meanings,
    words,
)

_NUMBER = re.compile(r"-?\d{1,15}(?:\.\d{1,15})?")
_FIGURE = re.compile(r"v?-?\d[\d.:/x+-]*")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?")
_PREPOSITIONS = frozenset(("in", "on", "at", "to", "for", "from", "by", "with", "under", "via"))
_BREAKS = frozenset((",", ";", ".", "but", "because", "—", "("))
_PAST = frozenset(("was", "were", "had", "did", "ago", "yesterday", "formerly", "previously"))


class Term(Struct):
    meaning: str
    kind: str = ""  # terms of one kind are rivals; a plain word has none
    subject: bool = False
    denied: bool = False
    clause: int = 0
    after: str = ""  # the preposition or verb that introduces it
    at: int = 0


class Statement(Struct):
    terms: list[Term]
    by_meaning: dict[str, Term]
    many: bool  # its verb takes any number of objects
    attribute: bool  # it names something that has one value at a time
    past: bool


@lru_cache(maxsize=16384)
def _stem(word: str) -> str:
    if word in ("https", "windows", "news", "rails"):
        return word
    return str(Stemmer.Stemmer("english", 0).stemWord(word))  # one may not be shared by threads


def _phrase(spelling: str) -> Phrase:
    return tuple(_stem(word) for word in spelling.lower().split("_"))


def _stems(listing: str) -> frozenset[str]:
    return frozenset(map(_stem, listing.split()))


def _senses() -> Iterator[tuple[str, str, str]]:
    """Spelling, meaning and kind. A later entry overrides an earlier one."""
    for kind, listing in (("filler", lexicon.FILLER), ("light", lexicon.LIGHT_VERBS)):
        yield from ((word, word, kind) for word in listing.split())
    yield from ((word, word, "auxiliary") for word in lexicon.AUXILIARIES.split())
    kinds = {"": lexicon.SYNONYMS, "contrast": lexicon.CONTRASTS}
    kinds |= {f"scope{n}": listing for n, listing in enumerate(lexicon.SCOPES)}
    for kind, listing in (kinds | lexicon.PLAIN_RIVALS | lexicon.NAMED_RIVALS).items():
        yield from ((spelling, meaning, kind) for spelling, meaning in meanings(listing))
    for entry in lexicon.DENIALS.split():
        spellings, _, meaning = entry.partition(":")
        yield from ((spelling, meaning, "denial") for spelling in spellings.split("|"))


_SENSES: dict[Phrase, tuple[str, str]] = {}
_CAPITALISED: dict[str, tuple[str, str]] = {}
for _spelling, _meaning, _kind in _senses():
    _sense = (_stem(_meaning.lower()), _kind)
    if _spelling != _spelling.lower():
        _CAPITALISED[_spelling] = _sense
    else:
        _SENSES[_phrase(_spelling)] = _SENSES[(_stem(_spelling),)] = _sense

_VERBS = _stems(lexicon.VERBS)
_MANY = _stems(lexicon.MANY)
_LABELS = _stems(lexicon.LABELS)
_MEASURES = _stems(lexicon.MEASURES)
_ATTRIBUTES = _stems(lexicon.ATTRIBUTES)
_SOLE_ROLES = _stems("own manage handle power host")


@lru_cache(maxsize=4096)
def read(text: str) -> Statement:
    written = words(text)
    folded = [fold_word(word) for word in written]
    stems = [_stem(word) for word in folded]
    terms: list[Term] = []
    said: set[str] = set()
    denials: set[int] = set()
    clause = at = 0
    after, verb_seen = "", False
    while at < len(written):
        word = folded[at]
        meaning, kind, size = _sense_at(written, folded, stems, at)
        said.add(meaning)
        if not verb_seen and _is_verb(folded, stems, at, kind):
            verb_seen = True
            # In `Redis is the cache` and `Ana owns billing`, what comes first is the answer.
            inverted = word == "is" and folded[at + 1 : at + 2] in (["the"], ["our"], ["my"])
            named = all(term.kind for term in terms)
            answers = meaning in _SOLE_ROLES or (inverted and (named or len(terms) == 1))
            for term in terms:
                term.subject = not answers
                term.kind = term.kind or ("name" if answers and len(terms) == 1 else "")
        if kind == "contrast" or (word in ("over", "to") and "prefer" in said and terms[1:]):
            clause += 1
            denials.add(clause)
        elif word in _BREAKS or (word == "and" and clause in denials):
            clause += 1
        elif kind == "denial":
            denials ^= {clause}
            if meaning:
                terms.append(Term(meaning, clause=clause, at=at))
        elif kind in ("filler", "light", "auxiliary"):
            if word in _PREPOSITIONS or kind != "filler":
                after = word if word in _PREPOSITIONS else kind
        elif kind != "mark":
            terms.append(Term(meaning, kind, clause=clause, after=after, at=at))
        at += size
    for term in terms:
        term.denied = term.clause in denials
    _mark_labels(terms, stems, verb_seen)
    return Statement(
        terms,
        {term.meaning: term for term in sorted(terms, key=lambda term: not term.denied)},
        many=not _MANY.isdisjoint(said),
        attribute=not _ATTRIBUTES.isdisjoint(said),
        past=not _PAST.isdisjoint(folded) or "used to" in text,
    )


def _sense_at(
    written: list[str], folded: list[str], stems: list[str], at: int
) -> tuple[str, str, int]:
    word = folded[at]
    if _FIGURE.fullmatch(figure := NUMBERS.get(word, word)):
        return _figure(figure.lstrip("v"), "".join(folded[at + 1 : at + 2]))
    if written[at] in _CAPITALISED and (at or folded[1:2] == ["is"]):
        return (*_CAPITALISED[written[at]], 1)
    sense, size = longest(_SENSES, stems, at)
    if sense:
        return (*sense, size)
    if not any(map(str.isalnum, word)):
        return word, "mark", 1
    if not word.isalpha():
        return word, "code", 1
    capital = written[at][0].isupper() and not written[at].isupper()
    return stems[at], "name" if capital and at else "", 1


def _figure(figure: str, unit: str) -> tuple[str, str, int]:
    if (clock := _CLOCK.fullmatch(figure)) and (clock[2] or unit in ("am", "pm")):
        half = unit in ("am", "pm")
        hour = int(clock[1]) % 12 + 12 * (unit == "pm") if half else int(clock[1])
        return f"{hour}:{clock[2] or '00'}", "clock", 1 + half
    if unit in UNITS and _NUMBER.fullmatch(figure):
        dimension, scale = UNITS[unit]
        return f"{float(figure) * scale} {dimension}", dimension, 2
    return figure, "number", 1


def _is_verb(folded: list[str], stems: list[str], at: int, kind: str) -> bool:
    if kind == "auxiliary":
        return True
    if at and folded[at - 1] in ("the", "a", "an", "our", "my", "s", "all", "every"):
        return False
    if kind not in ("light", "denial") and stems[at] not in _VERBS:
        return False
    # `Logs are kept`, `Deploys go out`: a word that a surer verb follows is a noun.
    for stem in stems[at + 1 : at + 3]:
        if _SENSES.get((stem,), ("", ""))[1] in ("auxiliary", "light"):
            return kind == "denial"
    return True


def _mark_labels(terms: list[Term], stems: list[str], verb_seen: bool) -> None:
    """`Fact 2` and `service-12 listens` name a thing, where `port 80` and `Node 20` give values."""
    previous = Term("", at=-2)
    for term in terms:
        leading = term.subject or not verb_seen
        if term.kind == "number" and term.at:
            word = stems[term.at - 1]
            noun = previous.at == term.at - 1 and not previous.kind and word not in _MEASURES
            if word in _LABELS or (leading and noun and term.meaning.isdigit()):
                term.kind = "label"
            else:
                term.subject = False
        elif term.kind == "code" and leading and term.meaning[-1].isdigit():
            term.kind = "label"
        previous = term
