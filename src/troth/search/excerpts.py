"""Which passages of some results to show, when there is room for only a part of them.

The answer is often in the tenth result, or in the second half of the first. So the room goes to
the best passages of all the results, and not in equal parts to the first few.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import log, log2
from typing import NamedTuple

from troth.model.patterns import SENTENCE_END
from troth.search.query import snippet
from troth.search.text import count_terms

_PASSAGE = 320  # characters, about
_READ = 12_000  # characters of a text, around the query's words
_BREAK = re.compile(rf"(?:{SENTENCE_END}) ?| (?=[-|] |#+ |\d\. )")
_GAP = " … "
# In points of a result's score: what a passage loses for having none of the query's words, for
# each doubling of its text's passages, and for each doubling of its place among them.
_NO_WORDS, _LONGER, _LATER = 3.1, 0.27, 0.4
_BEFORE, _AFTER = 0.4, 0.2  # how much the words of the passages beside it count


class Result(NamedTuple):
    text: str
    score: float
    label: int  # the bytes that it takes to show it at all


def excerpts(query: str, results: Sequence[Result], room: int) -> list[str]:
    """One line for each result, empty where it is left out. With labels, they fit `room` bytes."""
    texts = [_passages(snippet(result.text, query, _READ)) for result in results]
    offers = [
        (result.score - _loss(match, place, len(matches)), number, place)
        for number, (result, matches) in enumerate(
            zip(results, _matches(query, texts), strict=True)
        )
        for place, match in enumerate(matches)
    ]
    chosen: list[set[int]] = [set() for _ in results]
    shown = set()
    for _, number, place in sorted(offers, key=lambda offer: -offer[0]):
        passage = texts[number][place]
        size = len(f"{passage}{_GAP}".encode(errors="replace"))
        if not chosen[number]:
            size += results[number].label + len(_GAP.encode())
        # A short reply such as "yes" may mean something else each time.
        if size <= room and (passage not in shown or len(passage) < _PASSAGE // 4):
            room -= size
            shown.add(passage)
            chosen[number].add(place)
    return [_joined(passages, places) for passages, places in zip(texts, chosen, strict=True)]


def _loss(match: float, place: int, count: int) -> float:
    return _NO_WORDS * (1 - match) + _LONGER * log2(count) + _LATER * log2(1 + place)


def _passages(line: str) -> list[str]:
    """Even parts, cut between sentences or list items where one ends nearby."""
    count, slack = max(round(len(line) / _PASSAGE), 1), _PASSAGE // 4
    cuts = [0]
    for part in range(1, count):
        even = part * len(line) // count
        breaks = [found.end() for found in _BREAK.finditer(line, even - slack, even + slack)]
        space = line.rfind(" ", even - slack, even) + 1
        cuts.append(min(breaks, key=lambda cut: abs(cut - even), default=space or even))
    return [line[start:end] for start, end in pairwise([*cuts, len(line)])]


def _matches(query: str, texts: list[list[str]]) -> list[list[float]]:
    """How well each passage matches, from 0 to 1 for the best of its text."""
    asked = count_terms(query[:1000])
    counted = [
        [{term: n for term, n in count_terms(part).items() if term in asked} for part in text]
        for text in texts
    ]
    total = sum(map(len, texts))
    having = Counter(term for text in counted for counts in text for term in counts)
    rarity = {term: log((total + 1) / (count + 0.5)) for term, count in having.items()}
    matches = []
    for text in counted:
        own = [0, *(sum(rarity[t] * n / (n + 0.9) for t, n in each.items()) for each in text), 0]
        near = [own[i] + _BEFORE * own[i - 1] + _AFTER * own[i + 1] for i in range(1, len(own) - 1)]
        best = max(near)
        # A text with none of the words was found by its meaning, and is shown from its start.
        matches.append([each / best if best else 1 / (1 + i) for i, each in enumerate(near)])
    return matches


def _joined(passages: list[str], places: set[int]) -> str:
    if not places:
        return ""
    parts = (text if place in places else "\n" for place, text in enumerate(passages))
    return re.sub(r" ?\n+", _GAP, "".join(parts)).strip()
