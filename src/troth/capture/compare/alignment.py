"""Line two statements up, and weigh what differs: the subject, or what is said of it."""

from collections.abc import Callable
from itertools import product, zip_longest

from troth.capture.compare import lexicon
from troth.capture.compare.senses import Term, stem
from troth.capture.compare.statement import Statement
from troth.capture.compare.weights import WEIGHTS

Pair = tuple[Term, Term]

_FIGURES = frozenset(("number", "duration", "size", "share", "clock"))
_TIMES = frozenset(("day", "month", "period", "clock", "duration"))
_UNKNOWN_NAMES = frozenset(("name", "code"))
_NAMES = _UNKNOWN_NAMES | lexicon.NAMED_RIVALS.keys()
_OPEN_KINDS = _UNKNOWN_NAMES | {"", "vague"}
_MANY = frozenset(map(stem, lexicon.MANY.split()))
_LINKS = frozenset(map(stem, ("", "be", *lexicon.LIGHT_VERBS.split())))


def opposed(a: Statement, b: Statement) -> bool:
    if _swapped(a.outline, b.outline):
        return True
    return sum(WEIGHTS[sign] * amount for sign, amount in evidence(a, b).items()) > 0


def evidence(a: Statement, b: Statement) -> dict[str, float]:
    """The signs for and against a conflict. None at all when there can be no conflict."""
    shared = [(x, y) for x in a.by_meaning.values() if (y := b.by_meaning.get(x.meaning))]
    left = [x for x in a.by_meaning.values() if x.meaning not in b.by_meaning]
    right = [y for y in b.by_meaning.values() if y.meaning not in a.by_meaning]
    if _parts(left) & _parts(right) or any(
        t.kind == "relation" and t.subject for t in left + right
    ):
        return {}
    rivals = _take(left, right, _rival)
    loose = _take(left, right, _comparable) + _take_agent(left, right) + _take_agent(right, left)
    flipped = max(_flipped(a, b), _flipped(b, a))
    slot = [] if rivals or loose or flipped else _take_slot(left, right)
    values = rivals + loose + slot
    if not (values or flipped) or not (shared or rivals) or _mirrored(rivals, shared):
        return {}

    several = len({x.kind for x, _ in rivals + loose} - _FIGURES - _TIMES) > 1
    several |= any(x.kind and _rival(x, y) for x in left for y in right)
    substituted = not _neighbours(left, a, values).isdisjoint(_neighbours(right, b, values))
    subjects = [any(t.subject for t in side) for side in (left, right)]
    modified = any(_modifiers_differ(pair, a, b, left + right) for pair in shared + values)
    left, right = _topical(left, right, values), _topical(right, left, values)
    fewer, more = sorted((len(left), len(right)))
    if more > 3 * len(shared) + 2:
        return {}
    return {
        "bias": 1,
        "rival": bool(rivals),
        "loose rival": bool(loose),
        "names of different sorts": any(
            {x.kind, y.kind} <= _NAMES - _UNKNOWN_NAMES for x, y in loose
        ),
        "introduced differently": any(
            x.after and y.after and x.after != y.after for x, y in loose + slot
        ),
        "several rivals": several,
        "flipped": flipped > 0,
        "flipped in full": flipped == 1,
        "slot": bool(slot),
        "slot of an attribute": bool(slot) and not more and (a.attribute or b.attribute),
        "slot of a known kind": any(t.kind not in _OPEN_KINDS for pair in slot for t in pair),
        "slot after a preposition": any(x.after not in ("", "for") for x, _ in slot),
        "slot for a purpose": bool(slot) and any(x.after == "for" == y.after for x, y in shared),
        "slot beside a value": bool(slot)
        and any(x.kind not in ("", "vague") and not x.subject for x, _ in shared),
        "slot introduced alike": any((x.verb, x.after) == (y.verb, y.after) for x, y in slot),
        "slot is the only change": bool(slot) and _changed(a.outline, b.outline) == 1,
        "slot of one subject": bool(slot) and not more and any(x.subject for x, _ in shared),
        "slot of a participle": any(t.word.endswith("ed") for pair in slot for t in pair),
        "slot, and more differs": bool(slot) and more > 0,
        "one is past": a.past != b.past and not flipped,
        "shared": min(sum(not _implied(x) and x.meaning != "user" for x, _ in shared), 3),
        "nothing else differs": more == 0,
        "both add": fewer > 0,
        "fewer added": min(fewer, 4),
        "one adds a subject": any(t.subject for t in left + right),
        "different subjects": all(subjects),
        "another word is substituted": substituted,
        "a word has different modifiers": modified,
        "a verb is added": any(t.acts for t in left + right),
        "one is scoped": any(t.kind.startswith("scope") for t in left + right),
    }


def _parts(terms: list[Term]) -> set[str]:
    return {t.kind for t in terms if t.kind.startswith(("scope", "aspect", "label"))}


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
    return x.kind in _FIGURES or not (x.verb in _MANY and y.verb in _MANY)


def _rival(x: Term, y: Term) -> bool:
    if x.kind == y.kind and x.kind not in _OPEN_KINDS:
        return True
    short, long = sorted((x.word, y.word), key=len)
    prefix = long.removesuffix(short)
    return len(short) > 3 and prefix in ("un", "in", "im", "ir", "non", "dis")


def _comparable(x: Term, y: Term) -> bool:
    kinds = {x.kind, y.kind}
    names = kinds <= _NAMES and (x.after == y.after != "" or not kinds.isdisjoint(_UNKNOWN_NAMES))
    return names or kinds <= _TIMES or (kinds <= _FIGURES and "number" in kinds)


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


def _take_slot(left: list[Term], right: list[Term]) -> list[Pair]:
    """The last two phrases that are introduced alike, as after `grouped by`."""
    for x, y in product(reversed(left), reversed(right)):
        if _same_slot(x, y) and _exclusive(x, y):
            for side, end in ((left, x), (right, y)):
                side[:] = [t for t in side if not _leads_up_to(t, end)]
            return [(x, y)]
    return []


def _same_slot(x: Term, y: Term) -> bool:
    kinds = {x.kind, y.kind}
    if x.acts or y.acts or kinds & (_FIGURES | _TIMES) or not kinds & _OPEN_KINDS:
        return False
    return {x.verb, y.verb} <= _LINKS or (
        x.after == y.after and (bool(x.after) or x.verb == y.verb)
    )


def _leads_up_to(term: Term, end: Term) -> bool:
    near = 0 <= end.at - term.at <= 2
    return near and not term.subject and (term.verb, term.after) == (end.verb, end.after)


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


def _swapped(a: list[str], b: list[str]) -> bool:
    """Whether two words have changed places around one that gives them different parts."""
    if len(a) != len(b):
        return False
    moved = [at for at in range(len(a)) if a[at] != b[at]]
    if len(moved) != 2 or [a[at] for at in moved] != [b[at] for at in reversed(moved)]:
        return False
    return not set(a[moved[0] + 1 : moved[1]]) <= {"and", "or", "is", "are"}


def _changed(a: list[str], b: list[str]) -> int:
    return sum(x != y for x, y in zip_longest(a, b))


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


def _modifiers_differ(pair: Pair, a: Statement, b: Statement, added: list[Term]) -> bool:
    """`line length` and `function length`."""
    before = [
        t
        for whole, head in zip((a, b), pair, strict=True)
        for t in whole.terms
        if t.at == head.at - 1
    ]
    return (
        len(before) == 2
        and any(t in added for t in before)
        and before[0].subject == pair[0].subject
    )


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
