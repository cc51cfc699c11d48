"""Choosing the few patterns that a text could match, without searching it for each one's clue."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

Span = tuple[int, int, str]

_LETTERS = bytes(byte if 97 <= byte <= 122 else 32 for byte in bytes(range(256)).lower())
_LONG = 1 << 18  # bytes. The words of a longer text would take too much memory.
_MOST_LEARNED = 1000  # from one text. More new words than this are data, and will not come again.
_MOST_KEPT = 1 << 16


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


class Text(NamedTuple):
    data: bytes
    lower: bytes
    clues: set[str]  # the rules' clues that it has


Finder = Callable[[Text], Iterable[Span]]
# A clue is a literal in lower case. A finder is called only if the text has one of its clues.
Rule = tuple[Sequence[str], Finder]


class Screen:
    """Says which keys occur inside some words. It remembers the words that have none."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = list(keys)
        self._plain: set[bytes] = set()
        self._telling: set[bytes] = set()

    def keys_in(self, words: Iterable[bytes]) -> list[str]:
        if not (unknown := set(filterfalse(self._plain.__contains__, words))):
            return []
        joined = b" ".join(unknown).decode()  # `in` costs a fraction on a str of its cost on bytes
        found = [key for key in self._keys if key in joined]
        if len(unknown) <= _MOST_LEARNED:
            self._learn(unknown - self._telling, found)
        return found

    def _learn(self, words: set[bytes], keys: list[str]) -> None:
        if len(self._plain) + len(self._telling) > _MOST_KEPT:
            self._plain, self._telling = set(), set()
        for word in words:
            if len(word) < 100:
                is_telling = any(map(word.decode().__contains__, keys))
                (self._telling if is_telling else self._plain).add(word)


class Clues:
    """A clue is searched for only if the text has its longest word, or else its last sign."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._by_word: dict[str, list[str]] = {}
        self._by_sign: dict[int, list[str]] = {}
        for clue in {clue for clues, _ in rules for clue in clues}:
            word = max(clue.encode().translate(_LETTERS).split(b" "), key=len).decode()
            if len(word) > 1:
                self._by_word.setdefault(word, []).append(clue)
            else:
                sign = [byte for byte in clue.encode() if byte > 32 and _LETTERS[byte] == 32][-1]
                self._by_sign.setdefault(sign, []).append(clue)
        self._screen = Screen(self._by_word)

    def likely_in(self, data: bytes) -> list[str]:
        letters = data.translate(_LETTERS)
        likely = []
        for word in self._screen.keys_in(letters.split() if len(data) < _LONG else [letters]):
            likely += self._by_word[word]
        for sign, clues in self._by_sign.items():
            if sign in data:
                likely += clues
        return likely


def text_of(data: bytes, likely_clues: Iterable[str]) -> Text:
    lower = data.lower()
    return Text(data, lower, set(filter(lower.decode("latin-1").__contains__, likely_clues)))


class Finders:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._finders = [finder for _, finder in rules]
        self._places: dict[str, list[int]] = {}
        for place, (clues, _) in enumerate(rules):
            for clue in clues:
                self._places.setdefault(clue, []).append(place)

    def find(self, text: Text) -> list[Span]:
        """In the order of the rules, since the first to find a secret gives it its kind."""
        places: set[int] = set()
        spans: list[Span] = []
        for clue in text.clues:
            places.update(self._places.get(clue, ()))
        for place in sorted(places):
            spans += self._finders[place](text)
        return spans


def matches(pattern: str, kind: str) -> Finder:
    """A finder from a pattern over lower-cased text, whose last group to match is the secret."""

    def find(text: Text) -> Iterator[Span]:
        for found in compiled(pattern).finditer(text.lower):
            yield *found.span(found.lastindex or 0), kind

    return find
