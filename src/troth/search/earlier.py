"""Which earlier sessions a prompt goes on from. The prompt hook runs this, so it needs no model."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import exp, log, log1p, sqrt
from operator import mul

from troth.model import NamedTuple
from troth.search.text import terms, words
from troth.search.vocabulary import COMMON

_READ = 6000  # characters of a prompt
_TRUNKS = (None, "", "main", "master", "develop", "dev", "trunk", "HEAD")
_IN_ANY_PATH = {"the", "and", "for", "src", "lib", "app", "new", "use", "get", "main", "with"}
_GOES_ON = (
    r"(?i)\bwhere (?:were|was|are|did) (?:we|i|you)\b|\b(?:left|leave) off\b|\byesterday\b"
    r"|\b(?:last|previous|earlier|other|prior) (?:time|session|conversation|chat)|\bpick \w* ?up"
    r"|^\W*(?:\w+\W+){0,2}(?:continue|resume|carry on|keep going|what(?:['’]s| is) (?:next|left))\b"
    r"|\bwhat (?:were|was|did|have) (?:we|i|you) (?:\w+ )?(?:do|work)"
)


class Past(NamedTuple):
    """A session, with the work of its subagents."""

    no: int
    name: str
    branch: str | None
    top: str | None
    last_at: int
    files: list[str]  # that it edited, the most edited first
    terms: Sequence[int]  # of what it was about, with repeats


class Signs(NamedTuple):
    words: float  # the likeness of the prompt to what was said
    paths: float  # and to the names of the edited files
    named_files: float  # edited files that the prompt names, the rarer the more
    age: float  # the logarithm of how many sessions came after it
    same_branch: float  # other than the main one
    same_checkout: float
    breadth: float  # how many files it edited that few others did
    returned_to: float  # how many of its files a few other sessions edited too
    likely_files: float = 0  # how much its uncommon files were edited by sessions that seem related


# The log-odds that this session will edit the same files, from `training/fit_earlier.py`.
WEIGHTS = Signs(1.2, 0.7, 1.2, -0.3, 0.5, 0.0, 0.2, 0.7, 1.2)
# A first judgement of how related a session is, from which `likely_files` follows.
_RELATED = Signs(2.6, 0.5, 2.8, -0.7, 2.0, 0.5, 0, 0)
_UNCOMMON = 0.12  # the most of the sessions that edit an uncommon file
_SAME_SUBJECT = 0.4  # of a prompt, in rare words that a session had too


class Asked:
    """A prompt, beside the sessions before it. They come the latest first."""

    def __init__(self, prompt: str, pasts: Sequence[Past]) -> None:
        self.text, self.pasts = prompt[:_READ], pasts
        self.terms = telling_terms(self.text)
        self.shared = [self.terms.intersection(past.terms) for past in pasts]
        self.rarity = self._rarities(self.shared)

    def on_the_same_subject(self) -> list[Past]:
        """The sessions that had much of the prompt's rare words, the closest first."""
        unique = log((len(self.pasts) + 2) / 1.5) * len(self.terms)
        found = [
            (share / log(len({*past.terms}) + 20), -place)
            for place, (past, shared) in enumerate(zip(self.pasts, self.shared, strict=True))
            if shared and (share := sum(map(self.rarity.__getitem__, shared)) / unique)
            if share >= _SAME_SUBJECT
        ]
        return [self.pasts[-place] for _, place in sorted(found, reverse=True)]

    def on_the_same_work(self, branch: str | None, top: str | None) -> list[Past]:
        """For a session's first prompt: the two likeliest to have edited the files that it will.

        There are none unless the prompt has something in common with one of them.
        """
        if not any(past.files for past in self.pasts):
            return []
        signs = self.signs(branch, top)
        odds = [
            (sum(map(mul, WEIGHTS, each)), past)
            for each, past in zip(signs, self.pasts, strict=True)
            if past.files
        ]
        related = {
            past.no
            for each, past in zip(signs, self.pasts, strict=True)
            if each.words or each.paths or each.named_files
        }
        # Where the prompt has to do with earlier work at all, its branch is reason enough.
        if related and branch not in _TRUNKS:
            related.update(past.no for past in self.pasts if past.branch == branch)
        odds = [(each, past) for each, past in odds if past.no in related]
        if not odds:
            return []
        first = max(odds, key=lambda each: each[0])[1]
        # The second is worth more for the files that the first did not edit.
        known = set(first.files)
        others = [
            (each + log(0.15 + len(set(past.files) - known) / len(past.files)), past)
            for each, past in odds
            if past is not first
        ]
        return [first, max(others, key=lambda each: each[0])[1]] if others else [first]

    def signs(self, branch: str | None, top: str | None) -> list[Signs]:
        edited_by = Counter(path for past in self.pasts for path in past.files)
        said = _parts(self.text) - _IN_ANY_PATH
        names = set(re.findall(r"[\w.-]+\.\w+", self.text))
        of_path = {path: _parts(path) for path in edited_by}
        in_paths = [set().union(*(of_path[path] for path in past.files)) for past in self.pasts]
        shared_parts = [said & parts for parts in in_paths]
        part_rarity = self._rarities(shared_parts)
        by_words = _scaled(
            sum(self.rarity[term] ** 2 for term in shared) / sqrt(len({*past.terms}) + 50)
            if shared
            else 0
            for shared, past in zip(self.shared, self.pasts, strict=True)
        )
        by_paths = _scaled(
            sum(part_rarity[part] ** 2 for part in shared) / sqrt(len(parts) + 10)
            for shared, parts in zip(shared_parts, in_paths, strict=True)
        )
        found, few = [], max(3, _UNCOMMON * len(self.pasts))
        for place, past in enumerate(self.pasts):
            share = {path: 1 / edited_by[path] for path in past.files}
            named = sum(each for path, each in share.items() if path.rpartition("/")[2] in names)
            found.append(
                Signs(
                    by_words[place],
                    by_paths[place],
                    log1p(3 * named),
                    log1p(place),
                    float(past.branch == branch and branch not in _TRUNKS),
                    float(past.top == top),
                    log1p(sum(map(sqrt, share.values()))),
                    log1p(sum(2 <= edited_by[path] <= few for path in past.files)),
                )
            )
        related = [exp(sum(map(mul, _RELATED, each))) for each in found]
        total, likely = sum(related), dict.fromkeys(edited_by, 0.0)
        for past, odds in zip(self.pasts, related, strict=True):
            for path in past.files:
                likely[path] += (
                    odds / total / sqrt(len(past.files)) if edited_by[path] <= few else 0
                )
        return [
            each._replace(likely_files=log(0.01 + sum(map(likely.__getitem__, past.files))))
            for each, past in zip(found, self.pasts, strict=True)
        ]

    def _rarities(self, shared: Iterable[set[int]] | Iterable[set[str]]) -> dict[object, float]:
        counts = Counter[object](each for found in shared for each in found)
        return {each: log((len(self.pasts) + 2) / (n + 0.5)) for each, n in counts.items()}


def telling_terms(prompt: str) -> set[int]:
    found = {term for word in words(prompt[:_READ]) if len(word) > 2 for term in terms(word)}
    return found - COMMON


def goes_on(prompt: str) -> bool:
    """Whether it says that it goes on from earlier work, as "where were we?" does."""
    return len(prompt) < 300 and bool(re.search(_GOES_ON, prompt))


def _parts(text: str) -> set[str]:
    """The words in names such as `taxRates.test.ts`, cut short in place of stemming."""
    found = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", text)
    return {part.lower().removesuffix("s")[:6] for part in found}


def _scaled(scores: Iterable[float]) -> list[float]:
    """Against the best, so that long and short prompts weigh alike."""
    found = list(scores)
    best = max(found, default=0) + 0.3
    return [score / best for score in found]
