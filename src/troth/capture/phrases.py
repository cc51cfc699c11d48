"""Finding erased words inside a text, in linear time and without holding the words.

A phrase is a run of words, whatever their case, accents, spacing and punctuation.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

GAP = "[erased]"

_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"
# `-100`, `1.5` and `C++` are words of their own.
_SIGN, _POINT, _SUFFIX = r"(?<![\w-])-(?=\d)", r"\.(?<=\d\.)(?=\d)", r"(?:\+\+|#)(?![\w+#])"
_SPACED = rf"(?:{_SIGN})?(?:[^\W_{_UNSPACED}]|[\u0300-\u036f]|{_POINT})++(?:{_SUFFIX})?"
# In a tool's JSON, a line's first word follows `\n`.
_WORD = re.compile(rf"\\[nrt]|([{_UNSPACED}]|{_SPACED})")
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_BASE, _PRIME = 1_099_511_628_211, 2**61 - 1
_OPENING_WORDS = 3
_OPENINGS = 2**16  # few, so that one says next to nothing of the words that it stands for
_FEW = 64

# What everyone says to an agent all day, beyond the search's common words.
_ROUTINE = """test build commit push merge error fail lint deploy retry proceed done lgtm pass undo
revert review explain summarize finish wait yep nope perfect cool awesome sound note noted broken
pull branch rerun interrupted request approve plan understood welcome"""


class Mark(NamedTuple):
    fingerprint: int
    words: int
    opening: int


class Phrases:
    def __init__(
        self,
        fingerprint: Callable[[int], int],
        opening_with: Callable[[list[int]], Iterable[Mark]] | None,
        clues: Set[str] = frozenset(),
    ) -> None:
        """`opening_with` looks up marks, unless there are none. Each phrase has one of `clues`."""
        self._fingerprint = fingerprint
        self._opening_with = opening_with
        self._clues = clues

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Phrases":
        worded = [text for text in set(texts) if _words(text)]
        marks = defaultdict(list)
        for found in (mark(text, int) for text in worded):
            marks[found.opening].append(found)

        def opening_with(openings: list[int]) -> list[Mark]:
            return [found for opening in marks.keys() & openings for found in marks[opening]]

        clues = {max(map(_fold, _words(text)), key=len) for text in worded}
        return cls(int, opening_with if worded else None, clues)

    def __bool__(self) -> bool:
        return self._opening_with is not None

    def occur_in(self, text: str) -> bool:
        return any(self._spans(text))

    def cut(self, text: str) -> str:
        """The text with a gap in place of each phrase."""
        kept, position = [], 0
        for start, end in sorted(self._spans(text)):
            if start >= position:
                kept += [text[position:start], GAP]
            position = max(position, end)
        return "".join([*kept, text[position:]])

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        if self._opening_with is None:
            return
        if 0 < len(self._clues) <= _FEW and not any(map(_fold(text).__contains__, self._clues)):
            return
        said = _words(text)
        if self._clues and self._clues.isdisjoint(map(_fold, said)):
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
        for found, words, opening in self._opening_with(list(set().union(*openings.values()))):
            known.add(found)
            lengths[min(words, _OPENING_WORDS)][opening].add(words)
        places: list[tuple[int, int]] = []
        for width, by_opening in lengths.items():
            for first, opening in enumerate(openings[width]):
                for words in by_opening.get(opening, ()):
                    if first + words < len(sums):
                        whole = (sums[first + words] - sums[first] * _shift(words)) % _PRIME
                        if self._fingerprint(whole) in known:
                            places = places or [w.span() for w in _WORD.finditer(text) if w[1]]
                            yield places[first][0], places[first + words - 1][1]


def mark(text: str, fingerprint: Callable[[int], int]) -> Mark:
    sums = _sums(_words(text))
    words = len(sums) - 1
    return Mark(fingerprint(sums[-1]), words, sums[min(words, _OPENING_WORDS)] % _OPENINGS)


def is_bare(text: str) -> bool:
    """Whether a text that was cut has nothing left but gaps."""
    return GAP in text and not _words(text.replace(GAP, ""))


def is_telling(text: str, *, named: bool) -> bool:
    """Whether finding these words elsewhere means finding this text: not so for "ok, run it".

    One uncommon word is enough in something `named` for erasure. The rest need two, and length.
    """
    from troth.search.text import terms

    words = _words(text[:2000].replace(GAP, ""))
    ordinary = _ordinary()
    rare = sum(
        0.5 if len(word) == 1 and not word.isascii() else len(word) > 2
        for word in set(words)
        if not ordinary.issuperset(terms(word.lower()))
    )
    return rare >= 1 if named else rare >= 2 and (len(words) > 2 or len(text) > 14)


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
    values = map(_value, words)
    return list(
        accumulate(values, lambda total, value: (total * _BASE + value) % _PRIME, initial=0)
    )


@lru_cache(maxsize=4096)
def _shift(words: int) -> int:
    return pow(_BASE, words, _PRIME)
