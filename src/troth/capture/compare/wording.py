"""Words, and the strict test of whether two texts say the very same thing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

from troth.capture.compare import lexicon, rivals
from troth.model.claim import fold

T = TypeVar("T")
Phrase = tuple[str, ...]

_CJK = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W{_CJK}]|[\u0300-\u036f\u0900-\u0963])"  # \w leaves out accents and vowel signs
_WORD = re.compile(
    rf"(?:(?<!\S)(?:--?|[.~]?/|[.#@]))?{_LETTER}+(?:[-./:@]{_LETTER}+|,\d{{3}}\b)*[+#/]*|\S"
)
_CONTRACTION = re.compile(r"(?i)\b(?:can't|cannot|won't)|n't\b|'(?:m|re|ve|ll)\b")
_EXPANDED = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not"}
_EXPANDED |= {"'m": " am", "'re": " are", "'ve": " have", "'ll": " will"}
_COMPOUND = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)+|\d+-[a-z]+")
_GLUED_UNIT = re.compile(r"(\d+(?:[.:]\d+)?)([A-Za-z]{1,4})")
_SHORT_FLAG = re.compile(r"-[A-Za-z]{1,3}")
_NAMING = re.compile(r"(\S+) is ((?:the|my|our)(?: [\w-]+){1,3})\.?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")

NUMBERS = {word: str(n) for n, word in enumerate(lexicon.NUMBERS.split())}
NUMBERS |= {word: str(n) for word, n in lexicon.TENS.items()}
UNITS = {name: unit for names, unit in lexicon.UNITS.items() for name in names.split("|")}
_FRONTED = frozenset(("on", "in", "at", "for", "before", "after", "when", "if", "during"))
_JOINTS = frozenset((",", ";", ".", "and", "or", "but", "only"))


def meanings(listing: str) -> Iterator[tuple[str, str]]:
    """Each spelling in a lexicon listing, with the first spelling of its meaning."""
    for group in listing.split():
        spellings = group.split("|")
        yield from ((spelling, spellings[0]) for spelling in spellings)


_SAME = {tuple(spelling.split("_")): first for spelling, first in meanings(lexicon.SAME)}
_SAME |= {(f"{day}s",): day for day in rivals.PLAIN["day"].split()}


def same_words(text: str) -> str:
    """The text without its case, spacing, Unicode form and closing punctuation."""
    if text.isascii() and "-" not in text:  # the same result, several times sooner
        spaced = " ".join(text.lower().split())
    else:
        spaced = " ".join(map(fold_word, text.replace("’", "'").split()))
    bare = spaced.rstrip(".!;,。…")
    # A mark that stands alone is an argument: `git add .`, `go test ./...`
    return spaced if not bare or bare.endswith((" ", "/")) else bare


def fold_word(word: str) -> str:
    if word.startswith("-") and _SHORT_FLAG.fullmatch(word.rstrip(".!,;")):
        return word  # `-d` is not `-D`
    return word.lower() if word.isascii() else fold(word)


def words(text: str) -> list[str]:
    """Words, numbers, paths and marks in their own case, with contractions spelled out."""
    text = _CONTRACTION.sub(lambda m: _EXPANDED.get(m[0].lower(), m[0]), text.replace("’", "'"))
    found: list[str] = []
    for word in _WORD.findall(text):
        if word.isalpha():
            found.append(word)
        elif _COMPOUND.fullmatch(word):
            found += word.split("-")
        elif glued := _GLUED_UNIT.fullmatch(word):
            found += glued.groups()
        else:
            found.append(word.replace(",", "") if _THOUSANDS.fullmatch(word) else word)
    return found


def longest(table: Mapping[Phrase, T], found: Sequence[str], at: int) -> tuple[T | None, int]:
    """The entry for the longest phrase that starts here, and how many words it takes."""
    for size in (3, 2, 1):
        if (phrase := tuple(found[at : at + size])) in table:
            return table[phrase], len(phrase)
    return None, 1


def repeats(one: str, other: str) -> bool:
    """Whether nothing would be lost by keeping only one of the two."""
    a, b = _gist(one), _gist(other)
    return a == b or _fronted(a, b) or _fronted(b, a) or _turned(one, b) or _turned(other, a)


def repeat_key(text: str) -> frozenset[str]:
    """Equal for any two texts that repeat each other, so that repeats are found by lookup."""
    return frozenset(_gist(text)) - {","}


def _fronted(a: Phrase, b: Phrase) -> bool:
    """`On Fridays we deploy` for `We deploy on Fridays`."""
    if a[0] not in _FRONTED or b.count(a[0]) != 1 or not _JOINTS.isdisjoint(b):
        return False
    at = b.index(a[0])
    return a in ((*b[at:], *b[:at]), (*b[at:], ",", *b[:at]))


def _turned(text: str, other: Phrase) -> bool:
    """`Leo is my manager` for `My manager is Leo`."""
    if not (named := _NAMING.fullmatch(text)):
        return False
    return other == _gist(f"{named[2]} is {named[1]}")


@lru_cache(maxsize=4096)
def _gist(text: str) -> Phrase:
    found = words(same_words(text))
    gist: list[str] = []
    at = 0
    while at < len(found):
        same, size = longest(_SAME, found, at)
        word = NUMBERS.get(found[at], same or found[at])
        at += size
        previous = gist[-1] if gist else ""
        if found[at - 1] in UNITS and previous.isdecimal() and len(previous) < 20:
            gist[-1] = _quantity(int(previous), found[at - 1])
        elif not _idle(word, previous, last=at == len(found)):
            gist.append(word)
    return tuple(gist) or (same_words(text),)


def _quantity(count: int, unit: str) -> str:
    dimension, scale = UNITS[unit]
    if dimension == "duration" and scale <= UNITS["week"][1]:
        return f"{count * scale} ms"
    return f"{count} of {scale} {dimension}"  # a month is not always 30 days, nor a GB 1000 MB


def _idle(word: str, previous: str, last: bool) -> bool:
    if last:
        return False
    if word == "always":
        return previous not in ("not", "almost", "nearly")
    return word in ("the", "please", "we", "our", "`") or (word == "must" and not previous)
