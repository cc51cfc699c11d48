"""What upkeep notices in approved memories. No rule writes, or compares all pairs."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from troth.capture.compare import compare, repeat_key
from troth.capture.redact import redact
from troth.model.memory import Kind, Signal, confidence
from troth.model.workarea import UNIVERSE
from troth.ops.upkeep import clusters
from troth.ops.upkeep.clusters import Cluster
from troth.ops.upkeep.engine import Change, Scan
from troth.ops.upkeep.ground import gone
from troth.render.text import one_line
from troth.store.pairs import grouped
from troth.store.queries import memories, upkeep
from troth.store.queries.challenges import OUTDATED
from troth.store.queries.upkeep import Approved
from troth.store.working import deliveries

DAY = 86_400_000_000
REVIEW_DAYS = 30
STABLE_REVIEW_DAYS = 180  # once a person has reaffirmed it
DECAY_FLOOR = 0.3  # disuse says little, so it takes confidence no lower than about this
_NEAR = 30  # how many of a memory's closest are tried as counterexamples
_QUOTED = 3  # an L1 memory opens every session, so it stays short
_FEW = 20  # memories: a workarea with fewer reads well enough without topics
_HEADINGS = 50  # a topic needs 1 in 50 of the memories: fewer can share a word by chance

Preset = Literal["maintenance", "meta", "procedures", "consolidation", "grouping"]


def unfounded(scan: Scan) -> Iterator[Change]:
    fallen = upkeep.unfounded(scan.request.lookup_view())
    for memory in scan.memories:
        if memory.id in fallen:
            yield Change("deprecation", "retire", [memory], "All its premises ended.")


def duplicates(scan: Scan) -> Iterator[Change]:
    """Retire each repeat within a workarea. No text is rewritten, so none reaches a new reader."""
    pinned = scan.pinned
    for group in _repeats(scan.memories):
        kept: dict[str, Approved] = {}
        for m in sorted(group, key=lambda m: (not m.shared_at, m.no not in pinned, m.layer, m.no)):
            keeper = kept.setdefault(m.workarea, m)
            if keeper is not m and m.no not in pinned and m.layer >= keeper.layer:
                yield Change("duplicate", "retire", [m], f"Repeats {keeper.id}.")


def _repeats(among: Iterable[Approved]) -> Iterator[list[Approved]]:
    """The groups that say the same thing for the same period, in any workareas."""
    blocks = grouped(
        ((m.fingerprint if m.about else repeat_key(m.text), m.valid_from, m.valid_until), m)
        for m in among
    )
    for first, *others in (block for block in blocks.values() if len(block) > 1):
        verdicts = zip(others, compare(first.text, [m.text for m in others]), strict=True)
        if same := [m for m, verdict in verdicts if m.about or verdict == "duplicate"]:
            yield [first, *same]


def overdue(scan: Scan) -> Iterator[str]:
    """Those due for review. A decay counts as a review, and an L1 memory is never due."""
    for memory in scan.memories:
        reviewed, days = memory.decided_at, REVIEW_DAYS
        for signal, at in scan.signals.get(memory.id, ()):
            if signal in ("reaffirm", "decay", "reinforced"):
                reviewed = max(reviewed, at)
            if signal in ("reaffirm", "decay", "corrected"):
                days = STABLE_REVIEW_DAYS if signal == "reaffirm" else REVIEW_DAYS
        if memory.layer != "L1" and scan.request.now - reviewed >= days * DAY:
            yield memory.id


def by_use(scan: Scan) -> Iterator[Change]:
    """What each memory's corrections, reinforcements, citations and deliveries call for."""
    late = set(overdue(scan))
    lately = deliveries.given(scan.view, scan.request.now - REVIEW_DAYS * DAY) if late else []
    late_and_unused = late - {each.memory for each in lately}
    for memory in (m for m in scan.memories if m.id in late or m.id in scan.signals):
        signals = [signal for signal, _ in scan.signals.get(memory.id, ())]
        fresh = _since(signals, "reaffirm", "decay", "corrected")
        if (times := _since(signals, "reinforced", "reaffirm").count("corrected")) >= 2:
            yield Change("deprecation", "retire", [memory], f"Corrected {times} times.")
        elif (times := fresh.count("reinforced")) >= 2:
            yield Change("reinforcement", "reaffirm", [memory], f"Reinforced {times} times.")
        elif memory.id in late and "cited" in fresh:
            yield Change("reinforcement", "reaffirm", [memory], "Due for review, and in use.")
        elif memory.id in late_and_unused and confidence(memory.certainty, signals) > DECAY_FLOOR:
            yield Change("decay", "decay", [memory], "Due for review, and not cited.")


def _since(signals: list[Signal], *last: Signal) -> list[Signal]:
    return signals[max((i + 1 for i, s in enumerate(signals) if s in last), default=0) :]


def supersessions(scan: Scan) -> Iterator[Change]:
    """Of two that seem to conflict, the later replaces the earlier. Oldest changes first."""
    known = {memory.no: memory for memory in scan.memories}
    pairs = [
        sorted((known[one], known[other]), key=lambda memory: memory.said_at)
        for one, other, cause in scan.view.disputes(known)
        if cause == "suspected" and one in known and other in known
    ]
    for older, newer in sorted(pairs, key=lambda pair: pair[1].said_at):
        yield from supersession("supersession", older, newer)


def supersession(rule: str, older: Approved, newer: Approved) -> Iterator[Change]:
    if older.workarea == newer.workarea and older.said_at < newer.said_at:
        note = f"It seems superseded by {newer.id}, which was said later."
        yield Change(rule, "supersede", [older, newer], note)


def across_projects(scan: Scan) -> Iterator[Change]:
    """What was said in several projects, for a workarea above them that nobody else reads."""
    request, here = scan.request, scan.request.here
    if not request.directory.private_to(request.key.person, here):
        return
    for group in _repeats([m for m in scan.memories if m.kind != "lesson"]):
        paths = {memory.workarea for memory in group}
        free = all(m.layer == "L2" and scan.allows(m, "L1") for m in group)
        if free and len(paths) > 1 and here not in paths:
            agreed, against = _examine(scan, Cluster(here, None, group))
            if len(agreed) > 1:
                yield _identity(agreed, against, agreed[0].text, here)


def practices(scan: Scan) -> Iterator[Change]:
    """An L1 memory for each topic. It only quotes, since nothing can check a generalisation."""
    for cluster in clusters.by_topic([*filter(clusters.is_statement, scan.open_to("L1"))], 2):
        if 2 * sum(map(clusters.is_practice, cluster.members)) > len(cluster.members):
            agreed, against = _examine(scan, cluster)
            if len(said := _sentences(agreed)) > 1:
                text = f"Standing practice ({cluster.topic}): {' '.join(said[-_QUOTED:])}"
                yield _identity(agreed, against, text, cluster.workarea)


def _identity(agreed: list[Approved], against: dict[int, str], text: str, into: str) -> Change:
    kind: Kind = "preference" if agreed[0].kind == "preference" else "convention"
    return Change("pattern", "add", agreed, None, text, kind, "L1", against, into)


def procedures(scan: Scan) -> Iterator[Change]:
    for cluster in clusters.by_topic([*filter(clusters.is_step, scan.open_to("procedure"))], 3):
        agreed, against = _examine(scan, cluster)
        if len(steps := _sentences(clusters.in_order(agreed))) >= 3:
            text = procedure_text(str(cluster.topic), steps)
            yield Change("procedure", "add", agreed, text=text, counterexamples=against)


def procedure_text(name: str, steps: Iterable[str]) -> str:
    numbered = (f"{number}. {step}" for number, step in enumerate(steps, 1))
    return "\n".join([f"Procedure for {name}:", *numbered])


def topics(scan: Scan) -> Iterator[Change]:
    left = clusters.by_workarea(m for m in scan.memories if (m.id, "ended") not in scan.closed)
    for group in (group for group in left.values() if len(group) >= _FEW):
        loose = [m for m in group if m.tags == "[]" and scan.allows(m, "topic")]
        for cluster in clusters.by_topic(loose, max(3, len(group) // _HEADINGS)):
            yield Change("topic", "topic", cluster.members, str(cluster.topic)[:60])


def _examine(scan: Scan, cluster: Cluster) -> tuple[list[Approved], dict[int, str]]:
    """The members that agree, and the memories against them. Of two that clash, the later stays."""
    request = scan.request
    view = request.view("search", at=cluster.workarea)
    disputed = view.opponents([memory.no for memory in cluster.members])
    agreed, against = [], set[int]()
    for memory in reversed(cluster.members):
        if memory.no not in against:
            agreed.append(memory)
            against.update(disputed.get(memory.no, ()))
    if cluster.topic is None:  # siblings are never compared as they are written
        text = cluster.members[0].text
        near = request.home.index.memories(
            text, shelves=view.shelves, valid_at=request.now, mode="keyword", limit=_NEAR
        )
        lines = memories.lines(view, [hit.no for hit in near.hits])
        verdicts = zip(lines, compare(text, [line[1] for line in lines.values()]), strict=True)
        against.update(no for no, verdict in verdicts if verdict == "conflict")
    rivals = sorted(memories.lines(view, [*against]).items())
    return agreed[::-1], {no: id for no, (id, _, held) in rivals if not held}


def _sentences(among: Iterable[Approved]) -> list[str]:
    """Each distinct text, on one line and with a full stop."""
    lines = (one_line(memory.text) for memory in among)
    return [*dict.fromkeys(x if x.endswith((".", "!", "?", "。")) else f"{x}." for x in lines)]


def with_secrets(scan: Scan) -> Iterator[str]:
    return (memory.id for memory in scan.memories if redact(memory.text) != memory.text)


def without_evidence(scan: Scan) -> Iterator[str]:
    bare = upkeep.without_evidence(scan.view)
    return (m.id for m in scan.memories if m.id in bare and m.workarea != UNIVERSE)


class Check(NamedTuple):
    """What `diagnostics` says of the memories that a rule finds."""

    name: str
    fault: str
    fix: str = "Run `troth maintain`."


class Rule(NamedTuple):
    find: Callable[[Scan], Iterable[Change | str]]  # an id alone is only reported
    presets: tuple[Preset, ...] = ()
    check: Check | None = None


_ERASE = "Run `troth erase ID`, and change the secret."
_RESTATE = "Say it again with `troth remember`, or run `troth retire ID`."
_REVIEW = "Run `troth maintain`, or `troth feedback ID right`."

# Where two rules would change one memory, the earlier wins.
RULES = (
    Rule(with_secrets, (), Check("secrets", "with what looks like a secret", _ERASE)),
    Rule(without_evidence, (), Check("evidence", "without evidence", _RESTATE)),
    Rule(unfounded, ("maintenance",), Check("premises", "resting only on what has ended")),
    Rule(gone, ("maintenance",), Check(OUTDATED, "naming a file, script or branch that is gone")),
    Rule(duplicates, ("maintenance", "consolidation"), Check("duplicates", "repeating another")),
    Rule(overdue, (), Check("reviews", "due for review", _REVIEW)),
    Rule(by_use, ("maintenance",)),
    Rule(supersessions, ("consolidation",)),
    Rule(across_projects, ("meta",)),
    Rule(practices, ("meta",)),
    Rule(procedures, ("procedures", "grouping")),
    Rule(topics, ("grouping",)),
)


def run(scan: Scan, preset: Preset) -> Iterator[Change]:
    """The changes that a preset's rules would propose, found only as they are asked for."""
    found = (each for rule in RULES if preset in rule.presets for each in rule.find(scan))
    return scan.admit(each for each in found if isinstance(each, Change))
