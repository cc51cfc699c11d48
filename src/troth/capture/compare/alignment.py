"""Line two statements up, and weigh what differs: the subject, or what is said of it."""

from collections.abc import Callable
from itertools import product

from troth.capture.compare import lexicon
from troth.capture.compare.rivals import NAMED, PLAIN
from troth.capture.compare.senses import Term
from troth.capture.compare.statement import Statement, read
from troth.capture.compare.weights import WEIGHTS
from troth.capture.compare.wording import stem

Pair = tuple[Term, Term]

_FIGURES = frozenset(("number", "duration", "interval", "size", "share", "clock", "date"))
_WHEN = frozenset(("day", "date", "month", "clock", "daytime"))
_TIMES = frozenset(("day", "month", "date", "period", "clock", "duration", "interval"))
_SCHEDULES = ({"period", "day"}, {"period", "interval"}, {"duration", "interval"}, {"day", "month"})
_UNKNOWN_NAMES = frozenset(("name", "code"))
_NAMES = _UNKNOWN_NAMES | {key.split()[0] for key in NAMED}
_OPEN_KINDS = _UNKNOWN_NAMES | {"", "vague"}
_LINKS = frozenset(map(stem, ("", "be", *lexicon.LIGHT_VERBS.split())))
_GENERAL = _LINKS | frozenset(map(stem, lexicon.GENERAL_VERBS.split()))
_QUESTIONS = {key.split()[0]: key for key in PLAIN | NAMED}
_EVERYONE = frozenset(("all", "any", "anyone", "everyone"))
_MOST_TERMS = 60  # aligning takes time with the square of their number


def opposed(a: Statement, b: Statement) -> bool:
    if max(len(a.terms), len(b.terms)) > _MOST_TERMS:
        return False
    if _swapped(a.outline, b.outline):
        return True
    return sum(WEIGHTS[sign] * amount for sign, amount in evidence(a, b).items()) > 0


def evidence(a: Statement, b: Statement) -> dict[str, float]:
    """The signs for and against a conflict. None at all when there can be no conflict."""
    shared = [(x, y) for x in a.by_meaning.values() if (y := b.by_meaning.get(x.meaning))]
    left = [x for x in a.by_meaning.values() if x.meaning not in b.by_meaning]
    right = [y for y in b.by_meaning.values() if y.meaning not in a.by_meaning]
    if _about_different_things(left, right):
        return {}
    rivals = _take(left, right, _rival)
    loose = _take(left, right, _comparable)
    for pair in _take_agent(left, right) + [(x, y) for y, x in _take_agent(right, left)]:
        (rivals if _rival(*pair) else loose).append(pair)
    flipped = max(_flipped(a, b), _flipped(b, a))
    narrowed = _narrowed(a, b) or _narrowed(b, a)
    slot = [] if rivals or loose or flipped else _take_slot(left, right, shared)
    values = rivals + loose + slot
    if not (values or flipped or narrowed) or not (shared or rivals) or _mirrored(rivals, shared):
        return {}
    if not flipped and (_adds_to(a) or _adds_to(b) or a.bygone != b.bygone):
        return {}
    substituted = _neighbours(left, a, values) & _neighbours(right, b, values)
    asked = {t.meaning for p in values for x in p for t in read(_QUESTIONS.get(x.kind, "")).terms}
    left, right = ([t for t in side if t.meaning not in asked] for side in (left, right))
    for x, y in values:
        left, right = _without_phrase(left, x, right, y), _without_phrase(right, y, left, x)
    topics = _topical(left, right, values), _topical(right, left, values)
    added, unmatched = topics[0] + topics[1], left + right
    nouns = [sum(not (t.acts or _implied(t)) for t in side) for side in topics]
    # Less may differ when the opposition is a guess, and nothing between texts that are no clauses.
    sure = bool(rivals) or flipped == 1
    spare = 2 * len(shared) + 2 if sure else min(len(shared) + 1, 3)
    if sum(nouns) > (spare if sure or (a.verb and b.verb) else 0):
        return {}

    several = len({x.kind for x, _ in rivals + loose} - _FIGURES - _TIMES) > 1
    choices = [(x, y) for x, y in rivals if x.kind not in _FIGURES | _TIMES]
    order = [y.at for _, y in sorted(shared + values, key=lambda pair: pair[0].at)]
    one_only = ("only" in a.pattern) != ("only" in b.pattern)
    guessed = loose + slot
    signs: dict[str, float] = {
        "bias": 1,
        "rivals, and nothing else": bool(rivals) and not unmatched,
        "rivals, and other nouns": bool(rivals) * min(sum(nouns), 4),
        "rival under another verb": any(x.verb != y.verb for x, y in rivals),
        "several rivals": several or any(_rival(x, y) for x in left for y in right),
        "rivals of two kinds": len({x.kind in _WHEN or x.kind for x, _ in rivals}) > 1,
        "comparable": bool(loose),
        "comparable beside rivals": bool(loose and rivals),
        "two names": any({x.kind, y.kind} <= _UNKNOWN_NAMES for x, y in loose),
        "a product beside a name": any(_product_and_name(*pair) for pair in loose),
        "different things are counted": any(
            x.counts not in ("", *b.by_meaning) and y.counts not in ("", *a.by_meaning)
            for x, y in values
        ),
        "a count beside a measure": any(x.counts or y.counts for x, y in loose),
        "one says only": one_only and (narrowed or sure or not any(nouns)),
        "one is past": a.past != b.past and not flipped,
        "shared": min(sum(not _implied(x) and x.meaning != "user" for x, _ in shared), 3),
        "share in common": len(shared) / (len(shared) + len(added) + 1),
        "nothing else differs": not added,
        "both add nouns": all(nouns),
        "a subject is foreign": _foreign(a, b) or _foreign(b, a),
        "a subject is qualified": _qualified(left, a, b) or _qualified(right, b, a),
        "a subject changes places": any(x.subject != y.subject for x, y in shared),
        "substitution": bool(substituted),
        # Other words in the same pattern are another fact; in another pattern, often a rewording.
        "same pattern, other words": a.pattern == b.pattern and bool(unmatched),
        "same main verb": "" != a.verb == b.verb,
        "reordered": order != sorted(order),
        "verbs of their own": _own_verbs(values, unmatched),
        "rivals under verbs of their own": _own_verbs(choices, unmatched),
        "different prepositions": any("" != x.after != y.after != "" for x, y in guessed),
        "a companion or purpose": any(t.after in ("with", "for") for p in guessed for t in p),
    }
    if flipped:
        signs |= _flip_signs(shared, unmatched) | {
            "flipped in full": flipped == 1,
            "flipped in part": flipped < 1,
        }
    for x, y in slot:
        signs |= _slot_signs(x, y, [term for term, _ in shared])
        signs["slot of an attribute"] = not added and (a.attribute or b.attribute)
    return signs


def _flip_signs(shared: list[Pair], unmatched: list[Term]) -> dict[str, float]:
    """`The old API is deprecated` does not deny that `The old API is written in PHP`."""
    affirmed = [y if x.denied else x for x, y in shared if x.denied != y.denied]
    said = [t for t in unmatched if not (t.denied or _implied(t))]
    bare = all(x.subject or y.subject for x, y in shared)
    return {
        "only a subject is flipped": all(t.subject for t in affirmed),
        "flipped, and something else is said": bare and any(t.kind or t.acts for t in said),
    }


def _slot_signs(x: Term, y: Term, shared: list[Term]) -> dict[str, bool]:
    """Two unknown words are rivals or not by the frame around them alone."""
    return {
        "slot": True,
        "slot of a known kind": not {x.kind, y.kind} <= _OPEN_KINDS,
        "slot after a preposition": {x.after, y.after}.isdisjoint(("", "for")),
        "slot beside a value": any(t.kind not in ("", "vague") and not t.subject for t in shared),
    }


def _about_different_things(left: list[Term], right: list[Term]) -> bool:
    """Staging and production, item 1 and item 2, or someone and their brother."""
    parts = {t.kind for t in left} & {t.kind for t in right}
    relative = any(t.kind == "relation" and t.subject for t in left + right)
    return relative or any(
        kind.startswith(("scope", "aspect", "label", "relation")) for kind in parts
    )


def _take(left: list[Term], right: list[Term], match: Callable[[Term, Term], bool]) -> list[Pair]:
    """Remove and return the pairs that match and that could not both be the answer."""
    pairs = []
    for x in left[:]:
        if y := next((y for y in right if match(x, y) and _exclusive(x, y)), None):
            pairs.append((x, y))
            left.remove(x)
            right.remove(y)
    return pairs


def _exclusive(x: Term, y: Term) -> bool:
    if x.subject or y.subject or x.denied or y.denied:
        return False
    return x.kind in _FIGURES or not (x.several and y.several)


def _rival(x: Term, y: Term) -> bool:
    if x.kind == y.kind and x.kind not in _OPEN_KINDS:
        return True
    short, long = sorted((x.word, y.word), key=len)
    prefix = long.removesuffix(short)
    return len(short) > 3 and prefix in ("un", "in", "im", "ir", "non", "dis")


def _comparable(x: Term, y: Term) -> bool:
    kinds = {x.kind, y.kind}
    if "own" in (x.verb, y.verb) and not kinds <= _UNKNOWN_NAMES:
        return False  # an owner is no rival to a product
    if x.word == y.word:
        return False  # `34` and `34 years old`
    names = kinds <= _NAMES and (x.after == y.after != "" or not kinds.isdisjoint(_UNKNOWN_NAMES))
    return names or kinds in _SCHEDULES or (kinds <= _FIGURES and "number" in kinds)


def _take_agent(active: list[Term], passive: list[Term]) -> list[Pair]:
    """`Nora reviews changes` beside `Changes are reviewed by Vik`."""
    doers = [x for x in active if x.subject]
    if len(doers) != 1 or doers[0].at or doers[0].denied:
        return []
    for y in passive:
        agent = y.after == "by" and y.kind in _NAMES and not any(t.subject for t in passive)
        if not (y.denied or y.subject) and (agent or _rival(doers[0], y)):
            active.remove(doers[0])
            passive.remove(y)
            return [(doers[0], y)]
    return []


def _product_and_name(x: Term, y: Term) -> bool:
    """Had the name been a rival of the product, the lexicon would likely know it."""
    return x.kind in _NAMES and (x.kind in _UNKNOWN_NAMES) != (y.kind in _UNKNOWN_NAMES)


def _own_verbs(values: list[Pair], unmatched: list[Term]) -> int:
    """`cached in Redis` answers another question than `stored in MySQL`."""
    verbs = {term.verb for pair in values for term in pair} - _GENERAL
    return min(len(verbs & {term.meaning for term in unmatched}), 2)


def _take_slot(left: list[Term], right: list[Term], shared: list[Pair]) -> list[Pair]:
    """The last two words that are introduced alike, as after `grouped by`."""
    if any(t.kind in _FIGURES for t in left + right):
        return []  # `kept for 30 days` and `go to Loki` answer different questions
    for x, y in product(reversed(left), reversed(right)):
        if _same_slot(x, y) and _exclusive(x, y) and not _either_side(x, y, shared):
            left.remove(x)
            right.remove(y)
            return [(x, y)]
    return []


def _same_slot(x: Term, y: Term) -> bool:
    kinds = {x.kind, y.kind}
    if (x.verb == "own") != (y.verb == "own"):
        return False
    if x.acts or y.acts or kinds & _TIMES or not kinds & _OPEN_KINDS:
        return False
    if not (x.verb or y.verb):  # `Notes on cats` and `Notes on dogs` assert nothing
        return False
    if x.verb != y.verb and x.word.endswith("ed") != y.word.endswith("ed"):
        return False  # what is done to a thing is no rival to what it uses
    alike = x.after == y.after and (x.after != "" or x.verb == y.verb)
    return alike or {x.verb, y.verb} <= _LINKS


def _either_side(x: Term, y: Term, shared: list[Pair]) -> bool:
    """`cache warming` and `disk cache` are two phrases with one word, not one with two fillings."""
    return any({x.at - p.at, y.at - q.at} == {-1, 1} and not p.acts for p, q in shared)


def _flipped(a: Statement, b: Statement) -> float:
    """How much of a clause that the first denies the second affirms, if that is most of it."""
    best = 0.0
    for clause in {t.clause for t in a.terms if t.denied}:
        denied = [t for t in a.terms if t.clause == clause]
        missing = [t for t in denied if t.meaning not in b.by_meaning and not _implied(t)]
        affirmed = [t for t in denied if (echo := b.by_meaning.get(t.meaning)) and not echo.denied]
        if len(affirmed) > len(missing) and not any(t.kind for t in missing):
            best = max(best, len(affirmed) / len(affirmed + missing))
    return best


def _adds_to(statement: Statement) -> bool:
    return "also" in statement.outline[1:] or statement.outline[-1:] in (["too"], ["well"])


def _narrowed(a: Statement, b: Statement) -> bool:
    """`Only admins may merge` beside `Anyone may merge` or `Guests may merge`."""
    others = a.pattern[:1] == ["only"] and all(
        t.subject != (t.meaning in b.by_meaning) for t in a.terms
    )
    wider = others or not _EVERYONE.isdisjoint(b.pattern)
    return "only" in a.pattern and "only" not in b.pattern and wider


def _swapped(a: list[str], b: list[str]) -> bool:
    """Whether two words have changed places around one that gives them different parts."""
    if len(a) != len(b):
        return False
    moved = [at for at in range(len(a)) if a[at] != b[at]]
    if len(moved) != 2 or [a[at] for at in moved] != [b[at] for at in reversed(moved)]:
        return False
    return not set(a[moved[0] + 1 : moved[1]]) <= {"and", "or", "is", "are"}


def _mirrored(rivals: list[Pair], shared: list[Pair]) -> bool:
    """`a before b` is `b after a`."""
    return any(
        x.kind == "order" and all((p.at < x.at) != (q.at < y.at) for p, q in shared)
        for x, y in rivals
    )


def _implied(term: Term) -> bool:
    return (
        term.kind.startswith(("aspect", "vague", "order"))
        or term.word in ("i", "my", "me")
        or term.meaning in ("like", "prefer")
    )


def _topical(added: list[Term], others: list[Term], values: list[Pair]) -> list[Term]:
    """The unmatched terms that say what a text is about, and do not just belong to its value."""
    valued = _FIGURES | {x.kind for x, _ in values if x.kind}
    answered = any(not _implied(t) or (t.kind == "vague" and t.subject) for t in others)
    return [
        t for t in added if (answered or not _implied(t)) and (t.subject or t.kind not in valued)
    ]


def _without_phrase(own: list[Term], value: Term, others: list[Term], rival: Term) -> list[Term]:
    """`an S3 bucket` is just S3, but `short commits` and `long comments` are two matters."""
    answered = any(_same_phrase(t, rival) for t in others)
    return [t for t in own if not _same_phrase(t, value) or (answered and t.kind != "name")]


def _same_phrase(term: Term, value: Term) -> bool:
    beside = abs(term.at - value.at) == 1 and (term.verb, term.after) == (value.verb, value.after)
    return beside and not (term.subject or term.acts or value.kind in _FIGURES)


def _foreign(a: Statement, b: Statement) -> bool:
    subject = {t.meaning for t in a.terms if t.subject and not _implied(t)}
    return bool(subject) and subject.isdisjoint(b.by_meaning)


def _qualified(added: list[Term], a: Statement, b: Statement) -> bool:
    """`the return flight` beside `the flight`."""
    places = {t.at + 1 for t in added if t.subject and not _implied(t)}
    return any(t.at in places and t.meaning in b.by_meaning for t in a.terms)


def _neighbours(added: list[Term], whole: Statement, values: list[Pair]) -> set[tuple[int, str]]:
    """What stands next to the added terms, as `token` does in `access token`."""
    names = {t.meaning: x.meaning for x, y in values for t in (x, y)}
    terms = whole.terms
    return {
        (side, names.get(terms[at + side].meaning, terms[at + side].meaning))
        for at, term in enumerate(terms)
        for side in (-1, 1)
        if 0 <= at + side < len(terms) and term in added
    }
