"""The strict test of whether two texts say the very same thing.

Both are reduced to a gist. They repeat each other when the gists are equal, or when one of a few
turns of grammar, such as passive to active, makes the one of the other. Every word keeps its part.
"""

from collections.abc import Iterator
from functools import lru_cache

from troth.capture.compare import lexicon, rivals
from troth.capture.compare.wording import (
    NUMBERS,
    UNITS,
    Phrase,
    longest,
    meanings,
    same_words,
    stem,
    words,
)
from troth.model.patterns import lazy

_SAME = {tuple(spelling.split("_")): first for spelling, first in meanings(lexicon.SAME)}
_SAME |= {(f"{day}s",): day for day in rivals.PLAIN["day"].split()}
_VERB_OF = dict(meanings(lexicon.PARTICIPLES))

_PREPOSITION = "in|on|at|to|for|from|with|as|through|under|before|after|when|if|during|every"
_NOUN = rf"(?!(?:{_PREPOSITION}|by|is|are|not|no|must|should|that|there) )\S+"
_PARTS = {
    **dict.fromkeys("xyz", f"{_NOUN}(?: {_NOUN}){{0,3}}"),
    "verb": "|".join([r"[a-z]{2,}ed", *_VERB_OF]),
    "rest": rf"(?:{_PREPOSITION}|by default|hourly|daily|nightly|weekly|monthly)\b.*",
}
# `{x}`, `{y}` and `{z}` are noun phrases. What `*` marks is a verb, in any present form.
_TURNS = (
    ("{x} (?:is|are|must be|should be) {verb} {rest}", "*{verb} {x} {rest}"),
    ("{x} (?:must|should) not be {verb}(?: {rest})?", "not *{verb} {x} {rest}"),
    ("{x} (?:is|are) {verb} by {y}(?: {rest})?", "{y} *{verb} {x} {rest}"),
    ("{x} (?:is|are) {verb} (?:with|in) {y}", "use {y} to *{verb} {x}"),
    ("{x} is called {y}", "{x} is {y}"),
    ("{x} is called {y}", "{x} ' s name is {y}"),
    ("{x} ' s {y} is {z}", "{y} of {x} is {z}"),
    ("{x} ' s {y} is {z}", "{z} is {x} ' s {y}"),
    ("{x} (?:should use|must use|use) {y}", "use {y} for {x}"),
    ("{x} (?:should use|must use|use) {y}", "use {y} in {x}"),
    ("use {y} as {x}", "{x} is {y}"),
    ("use {y} as {x}", "{y} is {x}"),
    ("there (?:is|are) {y} in {x}", "{x} has {y}"),
)
_GROUPS = {name: f"(?P<{name}>{part})" for name, part in _PARTS.items()}
_TURN_PATTERNS = [(lazy(turn.format_map(_GROUPS)), result) for turn, result in _TURNS]
_TURNING_WORDS = "is are be must should by with in to for of as use there has called name s ' ,"
_NO_KEY = frozenset(map(stem, _TURNING_WORDS.split()))
_FRONTED = frozenset((*_PREPOSITION.split("|"), "by")) - {"to", "from", "with", "as"}
_JOINTS = frozenset((",", ";", ".", "?", "and", "or", "but", "only"))
_NAMING = lazy(r"(\S+) is ((?:the|my|our)(?: [\w-]+){1,5})\.?")


def repeats(one: str, other: str) -> bool:
    """Whether nothing would be lost by keeping only one of the two."""
    return repeat_key(one) == repeat_key(other) and (_becomes(one, other) or _becomes(other, one))


@lru_cache(maxsize=4096)
def repeat_key(text: str) -> frozenset[str]:
    """Equal for any two texts that repeat each other, so that repeats are found by lookup."""
    return frozenset(map(_root, _gist(text))) - _NO_KEY


def _becomes(text: str, other: str) -> bool:
    goal = _gist(other)
    return any(
        len(turned) == len(goal) and all(map(_fits, turned, goal)) for turned in _rewordings(text)
    )


def _fits(word: str, other: str) -> bool:
    if word == other or not word.startswith("\0"):
        return word == other
    is_past = other.endswith("ed") or _VERB_OF.get(other, other) != other
    return _root(word[1:]) == _root(other) and not (is_past or other.endswith("ing"))


def _root(word: str) -> str:
    return stem(_VERB_OF.get(word, word))


def _rewordings(text: str) -> Iterator[Phrase]:
    yield (gist := _gist(text))
    if named := _NAMING.fullmatch(text):  # `Leo is my manager`
        yield _gist(f"{named[2]} is {named[1]}")
    if not _JOINTS.isdisjoint(gist):
        return
    for at, word in enumerate(gist):
        if word in _FRONTED and gist.count(word) == 1:  # `On Fridays we deploy`
            yield (*gist[at:], *gist[:at])
            yield (*gist[at:], ",", *gist[:at])
    for pattern, result in _TURN_PATTERNS:
        if found := pattern.fullmatch(" ".join(gist)):
            yield tuple(result.replace("*", "\0").format_map(found.groupdict("")).split())


@lru_cache(maxsize=4096)
def _gist(text: str) -> Phrase:
    found = words(same_words(text))
    gist: list[str] = []
    at = 0
    while at < len(found):
        same, size = longest(_SAME, found, at)
        previous = gist[-1] if gist else ""
        if previous == "called":  # a name has one spelling
            same, size = None, 1
        word = NUMBERS.get(found[at], found[at])
        at += size
        if same:
            gist += same.split("_") if previous or same != "must" else []
        elif word in UNITS and previous.isdecimal() and len(previous) < 20:
            gist[-1] = _quantity(int(previous), word)
        elif at == len(found) or not _idle(word, previous):
            gist.append(word)
    return tuple(gist) or (same_words(text),)


def _quantity(count: int, unit: str) -> str:
    dimension, scale = UNITS[unit]
    if dimension == "duration" and scale <= UNITS["week"][1]:
        return f"{count * scale}·ms"
    return f"{count}·{scale}·{dimension}"  # a month is not always 30 days, nor a GB 1000 MB


def _idle(word: str, previous: str) -> bool:
    if word == "always":
        return previous not in ("not", "almost", "nearly")
    if word in ("a", "an"):
        return previous in ("is", "am")
    return word in ("the", "please", "we", "our", "`")
