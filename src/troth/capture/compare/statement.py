"""A text as a statement: which terms are its subject, which it denies, which are mere names."""

import re
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from troth.capture.compare import lexicon
from troth.capture.compare.senses import Term, terms_in
from troth.capture.compare.wording import stem

_GRAMMAR = frozenset(("filler", "light", "auxiliary", "mark", "contrast", "change"))
_PREPOSITIONS = frozenset(lexicon.PREPOSITIONS.split())
_DETERMINERS = frozenset(("the", "a", "an", "our", "my", "all", "every"))
_BREAKS = frozenset((",", ";", ".", "but", "because", "—", "("))
_PAST = frozenset(lexicon.PAST.split())
_BYGONE = re.compile(
    r"(?i)\b(?:(?:we|i) used|(?<!is )(?<!are )used to|formerly|previously|originally"
    r"|initially|former|previous|at first|(?:started|began) (?:out|as|with)|last \w+'s)\b"
)
_DATING = re.compile(
    r"(?i)\b(?:until|before|when|while|during|last|ago|as an?|once|(?:19|20)\d\d)\b"
)
_NEWS = re.compile(
    r"(?i)\b(?:now|instead|anymore|no longer|these days|rewritten|taken over|just|recently"
    r"|decided|agreed|picked|adopted|selected|settled|opted|standardi[sz]ed)\b"
)
_UPDATES = frozenset(lexicon.UPDATES.split())
_VERBS = frozenset(map(stem, lexicon.VERBS.split()))
_MANY = frozenset(map(stem, lexicon.MANY.split()))
_LABELS = frozenset(map(stem, lexicon.LABELS.split()))
_MEASURES = frozenset(map(stem, lexicon.MEASURES.split()))
_ATTRIBUTES = frozenset(map(stem, lexicon.ATTRIBUTES.split()))
_SOLE_ROLES = frozenset(map(stem, ("own", "handle", "manage", "lead", "maintain")))


class Statement(Struct):
    terms: list[Term]  # only those with content
    by_meaning: dict[str, Term]  # an affirmed mention hides a denied one
    outline: list[str]  # every meaning in order, but for articles and marks
    pattern: list[str]  # its small words and main verb, as written
    verb: str  # its main verb, as written
    attribute: bool  # it names something that has one value at a time
    past: bool
    bygone: bool  # it tells of a state that has ended


@lru_cache(maxsize=4096)
def read(text: str) -> Statement:
    every = terms_in(text)
    opens_clause = any(term.kind == "auxiliary" for term in every[2:4])
    if opens_clause and every[0].kind == "denial" and every[0].word.endswith(("ed", "non")):
        every[0].kind, every[0].meaning = "", every[0].word  # `Cancelled orders are kept`
    updated = _mark_update(every)
    verb = next((term.at for term in every if _is_verb(term, every)), None)
    for previous, term in pairwise(every):
        if term.kind == "light" and previous.word in _DETERMINERS:
            term.kind = "vague"  # `the store`, `our schedule`
        if term.kind == "month":  # `May 3`, `3 May`, `the 3rd of May`
            for day in every[max(term.at - 3, 0) : term.at + 2]:
                day.kind = "date" if day.kind == "number" else day.kind
    _mark_subject(every, verb)
    _mark_labels(every, verb)
    _mark_roles(every, verb)
    _mark_denials(every)
    for previous, term in pairwise(every):
        if term.kind == "duration" and previous.word in ("every", "each"):
            term.kind = "interval"
        elif previous.kind == "number" and term.kind not in _GRAMMAR:
            previous.counts = term.meaning
        if term.kind == "number" and previous.kind not in _GRAMMAR and not previous.acts:
            term.counts = previous.meaning  # `port 80`, unless a noun follows
    terms = [term for term in every if term.kind not in _GRAMMAR and term.meaning]
    said = "" if verb is None else every[verb].word
    past = bool(verb) and (said in _PAST or said.endswith("ed"))
    news = updated or bool(_NEWS.search(text))
    naming = any(term.word in ("called", "named") for term in every)
    return Statement(
        terms,
        {term.meaning: term for term in sorted(terms, key=lambda term: not term.denied)},
        [t.meaning for t in every if t.kind != "mark" and t.word not in ("the", "a", "an")],
        [t.word for t in every if (t.kind in _GRAMMAR or t.acts) and t.kind != "mark"],
        verb=said,
        attribute=naming or any(term.meaning in _ATTRIBUTES for term in every[: verb or 0]),
        past=past and not news,
        bygone=not news and bool(_BYGONE.search(text) or (past and _DATING.search(text))),
    )


def _mark_update(every: list[Term]) -> bool:
    """`was upgraded to 3` says what `is 3` says. A person who `moved to Leeds` lives there."""
    for term in every:
        if term.word in _UPDATES and any(t.word == "to" for t in every[term.at :]):
            if not term.kind.startswith("aspect") and term.kind != "change":
                term.kind, term.meaning = "light", "be"
            for later in every[term.at :]:
                later.kind = "change" if later.word == "from" else later.kind
            return True
    return False


def _is_verb(term: Term, every: list[Term]) -> bool:
    previous = every[term.at - 1].word if term.at else ""
    following = every[term.at + 1 : term.at + 3]
    if term.kind in ("auxiliary", "denial", "change") or term.word in (":", "="):
        return True
    if previous in ("we", "i", "you", "always"):
        return True
    if previous in _DETERMINERS or previous == "s" or term.kind in ("filler", "mark"):
        return False
    if following and following[0].word in _DETERMINERS:
        return term.kind not in ("name", "code")
    # `Logs are kept`, `Deploys go out`: a word that a surer verb follows is a noun.
    surer = ("auxiliary",) if term.kind == "light" else ("auxiliary", "light")
    inflected = term.at and term.word.endswith(("s", "ed")) and not previous.endswith("s")
    known = term.kind == "light" or stem(term.word) in _VERBS
    if inflected and following and following[0].word in _PREPOSITIONS and not term.kind:
        known = every[term.at - 1].kind not in _GRAMMAR and term.at != 1
    return known and not any(later.kind in surer for later in following)


def _mark_subject(every: list[Term], verb: int | None) -> None:
    leading = [term for term in every[: verb or 0] if term.kind not in _GRAMMAR]
    if every and (every[0].word in _PREPOSITIONS or every[0].kind == "order"):
        leading = [term for term in leading if term.meaning == "user"]  # `On Mondays I swim`
    if not leading or verb is None:
        return
    # In `Redis is the cache` and `Ana owns billing`, what comes first is the answer.
    link = " ".join(term.meaning for term in every[verb : verb + 2])
    owned = every[verb].word == "is" and any(t.word == "s" for t in every[verb : verb + 4])
    role = owned or link in ("is the", "is our", "is user") or link == "is own"
    role = role or stem(every[verb].word) in _SOLE_ROLES
    if every[verb].word in ("owns", "maintains") and len(leading) > 1:  # `The ML team owns it`
        for term in leading:
            term.verb, term.after = "own", "by"
        return
    if role and len(leading) == 1 and leading[0].at == 0 and leading[0].word != "i":
        leading[0].kind = leading[0].kind or "name"
        leading[0].verb = "own" if "own" in link.split() else ""
    chosen = link.partition(" ")[2] in ("use", "prefer", "requir")
    if not ((role or chosen) and all(term.kind for term in leading)):
        for term in leading:
            term.subject = bool(term.kind != "number" or term.at)  # `Two approvals are needed`


def _mark_labels(every: list[Term], verb: int | None) -> None:
    """`Fact 2` and `service-12 listens` name a thing, where `port 80` and `Node 20` give values."""
    for term in every:
        if term.kind == "code" and term.meaning[-1].isdigit() and (term.subject or verb is None):
            term.kind = "label"
    for previous, term in pairwise(t for t in every if t.word != "number"):
        if term.kind == "number":
            noun = previous.kind in ("", "name", "vague") or previous.word == "#"
            named = noun and stem(previous.word) not in _MEASURES and term.word.isdigit()
            named |= term.word in lexicon.ORDINALS.split()
            if stem(previous.word) in _LABELS or (named and (term.subject or verb is None)):
                term.kind = "label"
            else:
                term.subject = False


def _mark_roles(every: list[Term], first_verb: int | None) -> None:
    verb = after = ""
    several = False
    for term in every[first_verb or 0 :]:
        term.verb, term.after, term.several = verb, after, several
        helped = every[term.at - 1].kind == "auxiliary" and term.word.endswith(("ed", "ing"))
        goes_on = any(later.kind != "mark" for later in every[term.at + 1 : term.at + 3])
        term.acts = term.at == first_verb or (helped and goes_on)
        if term.word in _PREPOSITIONS:
            after = term.word
        elif term.kind == "auxiliary" or term.word in (":", "="):
            verb, after = "be", ""
        elif term.acts or term.kind == "light" or term.meaning in _VERBS:
            verb, after, several = term.meaning, "", False
        # `has an office in Oslo` leaves room for another, as `speaks Italian` does.
        if term.word in ("a", "an") and every[term.at - 1].word in ("has", "have"):
            several = any(t.word in ("in", "with") for t in every[term.at :])
        several = several or not _MANY.isdisjoint((stem(term.word), term.meaning))


def _mark_denials(every: list[Term]) -> None:
    """A denial covers its whole clause, so `X is forbidden` reads like `never X`."""
    denied = [False]
    preferring = changing = False
    for term in every:
        passed_over = preferring and term.word in ("over", "to", "than") and term.verb == "prefer"
        if term.kind in ("contrast", "change") or (
            passed_over and every[term.at - 1].meaning != "prefer"
        ):
            denied.append(True)
            changing = term.kind == "change"
        elif changing and term.word in ("to", "for", "with"):
            denied.append(False)
            changing = False
        elif term.word in _BREAKS or (term.word == "and" and _turns(every, term.at)):
            denied.append(False)
        elif term.kind == "denial":
            denied[-1] = not denied[-1]
            term.kind = ""
        preferring |= term.meaning == "prefer"
        term.clause = len(denied) - 1
    for term in every:
        term.denied = denied[term.clause]


def _turns(every: list[Term], at: int) -> bool:
    """Whether this `and` starts a clause, rather than joining two things."""
    return any(t.kind in ("denial", "auxiliary", "light") for t in every[at + 1 : at + 3])
