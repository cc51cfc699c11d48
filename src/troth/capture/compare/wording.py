"""A text as words, with the differences that never matter folded away."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

from troth.capture.compare import lexicon
from troth.model.claim import fold
from troth.model.patterns import lazy
from troth.search.stemming import new_stemmer

T = TypeVar("T")
Phrase = tuple[str, ...]

_CJK = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W{_CJK}]|[\u0300-\u036f\u0900-\u0963])"  # \w leaves out accents and vowel signs
_WORD = lazy(
    rf"(?:(?<!\S)(?:--?|[.~]?/|[.#@]))?{_LETTER}+(?:[-./:@]{_LETTER}+|,\d{{3}}\b)*[+#/]*|\S"
)
_CONTRACTION = lazy(r"(?i)\b(?:can't|cannot|won't)|n't\b|'(?:m|re|ve|ll)\b")
SPELLED_OUT = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not"}
SPELLED_OUT |= {"'m": " am", "'re": " are", "'ve": " have", "'ll": " will"}
_COMPOUND = lazy(r"[^\W\d_]+(?:-[^\W\d_]+)+|\d+-[a-z]+")
_GLUED_UNIT = lazy(r"(\d+(?:[.:]\d+)?)([A-Za-z]{1,4})")
_SHORT_FLAG = lazy(r"-[A-Za-z]{1,3}")
_THOUSANDS = lazy(r"[1-9]\d{0,2}(?:,\d{3})+")

NUMBERS = {word: str(n) for n, word in enumerate(lexicon.NUMBERS.split())}
NUMBERS |= {word: str(n) for word, n in lexicon.TENS.items()}
UNITS = {name: unit for names, unit in lexicon.UNITS.items() for name in names.split("|")}
_MARKS = bytes.maketrans(b"!\"'(),-.:;?`", b" " * 12)
_SMALL_WORDS = {*f"{lexicon.FILLER} {lexicon.AUXILIARIES} m re ve ll t d".split()}
_SMALL_WORDS |= {verb + end for verb in lexicon.LIGHT_VERBS.split() for end in ("", "s", "d", "ed")}


def meanings(listing: str) -> Iterator[tuple[str, str]]:
    """Each spelling in a lexicon listing, with the first spelling of its meaning."""
    for group in listing.split():
        spellings = group.split("|")
        yield from ((spelling, spellings[0]) for spelling in spellings)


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
    text = _CONTRACTION.sub(lambda m: SPELLED_OUT.get(m[0].lower(), m[0]), text.replace("’", "'"))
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


@lru_cache(maxsize=4096)
def rough_words(text: str) -> frozenset[str]:
    """The beginnings of the words with content: a guess at the terms, for a tenth of the work."""
    folded = text.lower() if text.isascii() else fold(text.replace("’", "'"))
    spaced = folded.encode(errors="replace").translate(_MARKS).decode()
    return frozenset([word[:4] for word in spaced.split() if word not in _SMALL_WORDS])


def longest(table: Mapping[Phrase, T], found: Sequence[str], at: int) -> tuple[T | None, int]:
    """The entry for the longest phrase that starts here, and how many words it takes."""
    for size in (3, 2, 1):
        if (phrase := tuple(found[at : at + size])) in table:
            return table[phrase], len(phrase)
    return None, 1


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    if word in ("https", "locale"):  # not http, not local
        return word
    return str(new_stemmer().stemWord(word))
