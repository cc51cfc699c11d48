"""Conflicts that need no model: the same words, with one value swapped for another."""

import re
from functools import lru_cache

from troth.capture.compare.senses import Term, terms_in
from troth.model.patterns import FROM_NOW_ON, lazy

_VALUES = ("number", "duration", "size", "share", "clock")
_OF_A_CHANGE = lazy(rf"(?i)^make (?=the )|\b(?:{FROM_NOW_ON}|now)\b")
_IN_CHARGE = ("owns", "leads", "manages", "maintains")  # one name answers "who?"
_CHOICES = ("product", "choice")


def is_plain_swap(one: str, other: str) -> bool:
    a, b = _terms(one), _terms(other)
    if len(a) != len(b):
        return False
    swapped = [(x, y) for x, y in zip(a, b, strict=True) if x.meaning != y.meaning]
    if len(swapped) != 1 or len(a) == 1:
        return False
    [(x, y)] = swapped
    # Another first word is another subject: `Redis runs in Docker` leaves room for Postgres.
    if x is a[0] and x.kind not in _VALUES:
        return a[1].word in _IN_CHARGE and "the" in (term.word for term in a[2:3])
    # One can forbid, support or speak several at once.
    admits_several = x.kind == "tongue" or any(t.word_class in ("denial", "many") for t in a)
    is_rival = x.kind == y.kind and x.word_class in _CHOICES and not admits_several
    return is_rival or _is_another_figure(x, y)


@lru_cache(maxsize=4096)
def _terms(text: str) -> list[Term]:
    bare = _OF_A_CHANGE.sub("", text).rstrip(".!")  # as the pair model asks for it next
    return [term for term in terms_in(bare) if term.kind != "mark"]


def _is_another_figure(x: Term, y: Term) -> bool:
    """As in `8080` and `9090`, or `node:18-alpine` and `node:20-alpine`."""
    if x.kind == y.kind == "code":
        return re.sub(r"\d+", "0", x.word) == re.sub(r"\d+", "0", y.word)
    return x.kind in _VALUES and y.kind in _VALUES
