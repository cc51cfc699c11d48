"""Finding erased words inside a text, in linear time and without storing the words.

A phrase is a run of words, whatever their case, accents, spacing and punctuation. A statement
is found only where it is said whole, so "Deploy on Fridays" is not in "Never deploy on Fridays".
A name or a secret is found anywhere.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import lru_cache
from zlib import crc32

from troth.capture.injected import spliced
from troth.model import NamedTuple
from troth.model.patterns import lazy

GAP = "[erased]"

_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"
# `-100`, `1.5` and `C++` are words of their own.
_SIGN, _POINT, _SUFFIX = r"(?<![\w-])-(?=\d)", r"\.(?<=\d\.)(?=\d)", r"(?:\+\+|#)(?![\w+#])"
_SPACED = rf"(?:{_SIGN})?(?:[^\W_{_UNSPACED}]|[\u0300-\u036f]|{_POINT})++(?:{_SUFFIX})?"
# In a tool's JSON, a line's first word follows `\n`.
_WORD = lazy(rf"\\[nrt]|([{_UNSPACED}]|{_SPACED})")
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_BASE, _PRIME = 1_099_511_628_211, 2**61 - 1
_OPENING_WORDS = 3
_OPENINGS = 2**16  # so few that a stored opening reveals next to nothing about its words
_FEW = 64

# What stands between two words of one sentence, Markdown's emphasis included.
_JOINING = lazy(r"[*_`]*[,，、]? ?[*_`]*|['’-]")
_REPORTING = "that said says noted remember ok okay yes sure understood please also so btw 说"
_INTRODUCES = frozenset(_REPORTING.split())  # a statement, without changing what it says
_NEGATIONS = frozenset(["never", "not", "no", "avoid", "forbidden", "don", "dont"])
_RULE_PLACE = lazy(r".{1,1000}?:\d+: ")  # how the quote of an imported rule begins
_CREDENTIAL = lazy(
    r"\b(?:pass(?:word|phrase|code)|log(?:ging|ged)? ?in|secret|token|credentials?|pin|key)\b",
    re.IGNORECASE,
)
_TOKEN = lazy(r"[^\s\"'`=:,;()<>\[\]{}/]{6,200}")
_COMMIT_OR_FILE = lazy(r"[0-9a-f]{,12}|[0-9a-f]{40}|.*\.[a-z]{1,5}|[a-z0-9]*-[-a-z0-9]*")
_VERSIONED = lazy(r".{,6}|[a-z0-9]*[-_.][-_.a-z0-9]*|python\d")  # oauth2, linux-x64
_LETTER_BY_DIGIT = lazy(r"(?=[A-Za-z]\d|\d[A-Za-z])")

# What everyone says to an agent all day, beyond the search's common words.
_ROUTINE = """test build commit push merge error fail lint deploy retry proceed done lgtm pass undo
revert review explain summarize finish wait yep nope perfect cool awesome sound note noted broken
pull branch rerun interrupted request approve plan understood welcome"""


class Mark(NamedTuple):
    fingerprint: int
    words: int
    opening: int


class Phrases(NamedTuple):
    fingerprint: Callable[[int], int]
    opening_with: Callable[[list[int]], Iterable[Mark]] | None  # looks up marks, if there are any
    clues: Set[str] = frozenset()  # each phrase has one of these
    needed: Sequence[list[str]] = ()  # and all the words of one of these

    @classmethod
    def of(cls, statements: Iterable[str] = (), *, names: Iterable[str] = ()) -> "Phrases":
        given = {(text, False) for text in statements} | {(text, True) for text in names}
        worded = [(text, is_name) for text, is_name in given if _words(text)]
        marks = defaultdict(list)
        for found in (mark(text, int, is_name=is_name) for text, is_name in worded):
            marks[found.opening].append(found)

        def opening_with(openings: list[int]) -> list[Mark]:
            return [found for opening in marks.keys() & openings for found in marks[opening]]

        clues = {_clue(text) for text, _ in worded}
        needed = [_longest_words(text) for text, _ in worded] if len(worded) <= _FEW else []
        return cls(int, opening_with if worded else None, clues, needed)

    def __bool__(self) -> bool:
        return self.opening_with is not None

    def occur_in(self, text: str) -> bool:
        return any(self._spans(text))

    def found_in(self, text: str) -> set[str]:
        return {_fold(text[start:end]) for start, end in self._spans(text)}

    def make_up(self, text: str) -> bool:
        """Whether the text says nothing but these phrases."""
        left = self.cut(text)
        return left != text and is_bare(left)

    def cut(self, text: str) -> str:
        """The text with a gap in place of each phrase."""
        return spliced(text, [(start, end, GAP) for start, end in self._spans(text)])

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        if self.opening_with is None:
            return
        has = _fold(text).__contains__ if self.needed else None
        if has and not any(all(map(has, words)) for words in self.needed):
            return
        said = _words(text)
        if self.clues and self.clues.isdisjoint(map(_fold, said)):
            return
        sums = _sums(said)
        openings = {
            width: [
                (after - before * shift) % _PRIME % _OPENINGS
                for before, after in zip(sums, sums[width:], strict=False)
            ]
            for width in range(1, _OPENING_WORDS + 1)
            for shift in [_shift(width)]
        }
        known = set()
        lengths: dict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        for found, words, opening in self.opening_with(list(set().union(*openings.values()))):
            known.add(found)
            lengths[min(words, _OPENING_WORDS)][opening].add(words)
        places: list[tuple[int, int]] = []
        for width, by_opening in lengths.items():
            for first, opening in enumerate(openings[width]):
                for words in by_opening.get(opening, ()):
                    if (after := first + words) >= len(sums):
                        continue
                    whole = (sums[after] - sums[first] * _shift(words)) % _PRIME
                    is_name = self.fingerprint(~whole) in known
                    if is_name or self.fingerprint(whole) in known:
                        places = places or [w.span() for w in _WORD.finditer(text) if w[1]]
                        if is_name or words == 1 or _stands_alone(text, places, first, after):
                            yield places[first][0], places[after - 1][1]


def _stands_alone(text: str, places: list[tuple[int, int]], first: int, after: int) -> bool:
    """Whether the words from `first` up to `after` are no part of a longer statement."""

    def joins_previous(word: int) -> bool:
        inside = 0 < word < len(places)
        return inside and bool(_JOINING.fullmatch(text, places[word - 1][1], places[word][0]))

    introduced = text[slice(*places[first - 1])].lower() in _INTRODUCES
    return (introduced or not joins_previous(first)) and not joins_previous(after)


def mark(text: str, fingerprint: Callable[[int], int], *, is_name: bool = False) -> Mark:
    sums = _sums(_words(text))
    words, whole = len(sums) - 1, ~sums[-1] if is_name else sums[-1]
    return Mark(fingerprint(whole), words, sums[min(words, _OPENING_WORDS)] % _OPENINGS)


def secrets_in(text: str) -> set[str]:
    """The words that look random, and beside a mention of credentials those with a digit."""
    found, credentials = set(), _CREDENTIAL.search(text)
    for token in (token.strip(".!?*") for token in _TOKEN.findall(text)):
        changes = len(_LETTER_BY_DIGIT.findall(token))
        if changes >= 3 and len(token) >= 8:
            secret = bool(credentials) or not _COMMIT_OR_FILE.fullmatch(token)
        else:
            secret = bool(credentials and changes) and not _VERSIONED.fullmatch(token)
        if secret:
            found.add(token)
    return found


def repeated_secrets(answer: str) -> set[str]:
    """In an answer to a secret that was redacted, the words that may be that secret."""
    lines = (line for line in answer.splitlines() if _CREDENTIAL.search(line))
    return set().union(*map(secrets_in, lines))


def gist(text: str, imported_quote: str | None = None) -> str:
    """A statement's words. An imported rule loses its place and headings, but not a "Never"."""
    said = _words(_fold(text))
    if imported_quote is None or not (place := _RULE_PLACE.match(imported_quote)):
        return " ".join(said)
    own = _words(_fold(imported_quote[place.end() :].lstrip("0123456789")))
    negated = _NEGATIONS.intersection(said).difference(own)
    return " ".join(["never", *own] if negated else own)


def is_bare(text: str) -> bool:
    """Whether a text that was cut has nothing left but gaps."""
    return GAP in text and not _words(text.replace(GAP, ""))


def uncommon_words(text: str) -> set[str]:
    """Those that set a text apart from everyday requests. "ok, run the tests" has none."""
    from troth.search.text import terms

    return {
        word
        for word in _words(text[:2000].replace(GAP, ""))
        if (len(word) > 2 or not word.isascii()) and not _ordinary().issuperset(terms(word.lower()))
    }


def _clue(text: str) -> str:
    """The word that is least likely to be found in other texts."""
    return _fold(max(sorted(uncommon_words(text)) or _words(text), key=len))


def _longest_words(text: str) -> list[str]:
    return sorted({*map(_fold, _words(text))}, key=len, reverse=True)[:_FEW]


@lru_cache
def _ordinary() -> frozenset[int]:
    from troth.search.text import stems
    from troth.search.vocabulary import COMMON

    return COMMON | set(stems(_ROUTINE.split()))


def _words(text: str) -> list[str]:
    return list(filter(None, _WORD.findall(text)))


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKD", text.casefold()).translate(_ACCENTS).casefold()


@lru_cache(maxsize=1 << 15)
def _value(word: str) -> int:
    return 1 + crc32(_fold(word).encode(errors="replace"))


def _sums(words: list[str]) -> list[int]:
    """A rolling hash of each beginning, from which that of any run follows in one step."""
    sums = [0]
    for value in map(_value, words):
        sums.append((sums[-1] * _BASE + value) % _PRIME)
    return sums


@lru_cache(maxsize=4096)
def _shift(words: int) -> int:
    return pow(_BASE, words, _PRIME)
