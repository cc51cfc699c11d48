"""Line two statements up, and weigh what differs: the subject, or what is said of it."""

from troth.capture.compare.statement import Statement

_FIGURES = frozenset(("number", "duration", "size", "share", "clock"))
_WHEN = frozenset(("day", "month", "daytime", "period", "clock", "duration"))
_NAMES = frozenset(("name", "code"))


def opposed(a: Statement, b: Statement) -> bool:
    only_a = [t for t in a.by_meaning.values() if t.meaning not in b.by_meaning]
    only_b = [t for t in b.by_meaning.values() if t.meaning not in a.by_meaning]
    shared = [t for t in a.by_meaning.values() if t.meaning in b.by_meaning]
    pairs = [(x, y) for x in only_a for y in only_b if x.kind and x.kind == y.kind]
    if any(x.kind.startswith(("scope", "label")) for x, _ in pairs):
        return False
    pairs = [(x, y) for x, y in pairs if not (x.subject or y.subject or x.denied or y.denied)]
    left_a = [t for t in only_a if all(t is not x for x, _ in pairs)]
    left_b = [t for t in only_b if all(t is not y for _, y in pairs)]
    if left_a and left_b:
        return False
    flipped = any(t.denied != b.by_meaning[t.meaning].denied for t in shared)
    return flipped or (bool(pairs) and not (a.many and b.many))
