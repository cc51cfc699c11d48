"""Correcting a query's typing mistakes, which neither keywords nor a table of words forgives."""

import re

import numpy as np

from troth.search.neural import word_table
from troth.search.text import STOP_WORDS, count_terms, stems
from troth.search.view import View

# In lower case, and no part of a path or an identifier: a name is searched for as it was typed.
_PLAIN_WORD = re.compile(r"(?<![\w./\\-])[a-z]{5,24}(?![\w/\\'’-]|\.\w)")
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "r", "er", "st", "est", "ly")
_MOST_UNKNOWN = 4  # words. A query with more is pasted, or in another language.
_LEAST_SHARE = 1 / 3  # of the query's words. Where fewer are unknown, the rest find the answer.


def corrections(query: str, view: View) -> dict[str, str]:
    """For each unknown word that no row has, the rows' commonest word that is one slip away."""
    typed = dict.fromkeys(_PLAIN_WORD.findall(query))
    rare = [word for word in typed if not _is_english(word)]
    unknown = [word for word, rows in _rows_with(rare, view).items() if not rows]
    if not unknown or not _LEAST_SHARE * len(count_terms(query)) <= len(unknown) <= _MOST_UNKNOWN:
        return {}
    found = {}
    for word in unknown:
        near = {each: rows for each, rows in _rows_with(_slips(word), view).items() if rows}
        if near and stems([word])[0] not in view.speakers:
            # Spellings with one stem have the same rows, so a real word is preferred among them.
            found[word] = max(near, key=lambda each: (near[each], word_table.knows(each)))
    return found


def corrected(query: str, spellings: dict[str, str]) -> str:
    return _PLAIN_WORD.sub(lambda word: spellings.get(word[0], word[0]), query)


def _is_english(word: str) -> bool:
    return word in STOP_WORDS or any(
        word_table.knows(word.removesuffix(ending)) for ending in _ENDINGS if word.endswith(ending)
    )


def _rows_with(plain: list[str], view: View) -> dict[str, int]:
    if not plain:
        return {}
    counts = np.bincount(view.occurrences(stems(plain)).term, minlength=len(plain))
    return dict(zip(plain, counts.tolist(), strict=True))


def _slips(word: str) -> list[str]:
    """With one letter after the first dropped, swapped with the next, changed or added."""
    found = []
    for cut in range(1, len(word) + 1):
        start, rest = word[:cut], word[cut:]
        found += [start + rest[1:], start + rest[:2][::-1] + rest[2:]]
        found += [start + letter + end for letter in _LETTERS for end in (rest[1:], rest)]
    return list(dict.fromkeys(found))
