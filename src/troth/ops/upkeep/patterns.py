"""What several L2 memories add up to: an L1 proposal, or a procedure.

Both only quote their premises, since nothing here can check a generalisation.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from msgspec import Struct

from troth.capture.compare import compare
from troth.core.proposing import Draft, ErasedBefore, Likeness, Quote, hold
from troth.model.memory import Kind, Layer, Results
from troth.ops.review.patches import bundle
from troth.ops.upkeep import clusters
from troth.ops.upkeep.checks import Standing, repeats, standing
from troth.ops.upkeep.clusters import Cluster
from troth.ops.upkeep.maintenance import writable
from troth.render.text import one_line
from troth.runtime.arguments import Limit
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing

_NEAR = 30  # how many of a memory's closest are tried as counterexamples
_QUOTED = 3  # an L1 memory opens every session, so it stays short


class Pattern(Struct, kw_only=True):
    id: str | None = None  # once it is proposed
    workarea: str
    kind: Kind
    layer: Layer = "L2"
    premises: list[str]
    counterexamples: list[str] = []
    text: str | None


class Patterns(Results[Pattern]):
    more: bool  # whether the limit left any out
    patch: str | None


class Procedure(Struct):
    id: str
    workarea: str
    text: str | None


class Procedures(Results[Procedure]):
    drafts: list[Pattern]
    more: bool


@operation("governs")
def meta(
    caller: Caller, *, limit: Limit = 5, text: bool = False, workarea: str | None = None
) -> Patterns:
    """Propose L1 memories from clusters of L2, each with its premises and counterexamples."""
    with caller.reading(workarea) as request:
        found = list(islice(generalisations(request, standing(request)), limit + 1))
    return _propose(caller, workarea, "meta", found, limit, text)


@operation("reads")
def procedures(
    caller: Caller, *, limit: Limit = 5, text: bool = False, workarea: str | None = None
) -> Procedures:
    """The approved procedures, and up to `limit` drafts from steps that share a topic."""
    with caller.reading(workarea) as request:
        rows = request.view("search").select(
            "m.id, m.workarea, m.text",
            "m.kind = 'procedure' AND m.state = 'approved'",
            rest="ORDER BY m.no",
        )
        found = list(islice(procedure_drafts(request, standing(request)), limit + 1))
    known = [Procedure(id, path, words if text else None) for id, path, words in rows]
    return Procedures(known, _shown(found[:limit], text), len(found) > limit)


@operation("governs")
def propose_procedures(
    caller: Caller, *, limit: Limit = 5, text: bool = False, workarea: str | None = None
) -> Patterns:
    """Propose the drafts that `procedures` lists, as one patch."""
    with caller.reading(workarea) as request:
        found = list(islice(procedure_drafts(request, standing(request)), limit + 1))
    return _propose(caller, workarea, "procedures", found, limit, text)


def generalisations(request: Request, memories: list[Standing]) -> Iterator[Pattern]:
    """First what was said in several projects, then the practices on one topic."""
    here = request.here
    spread = []
    unused = quotable(request, memories, "layer = 'L1'")
    if request.directory.private_to(request.key.person, here):
        free = {memory.no for memory in unused if memory.layer == "L2"}
        for group in repeats(memories):
            paths = {memory.workarea for memory in group}
            if len(paths) > 1 and here not in paths and all(m.no in free for m in group):
                spread.append(Cluster(here, None, group))
    taken = {memory.no for cluster in spread for memory in cluster.members}
    statements = [m for m in unused if m.no not in taken and clusters.is_statement(m)]
    practices = (
        cluster
        for cluster in clusters.by_topic(statements, 2)
        if 2 * sum(map(clusters.is_practice, cluster.members)) > len(cluster.members)
    )
    for found in (spread, practices):
        for cluster in found:
            agreed, against = _examine(request, cluster)
            distinct = list(dict.fromkeys(_sentence(memory.text) for memory in agreed))
            if len(distinct if cluster.topic else agreed) < 2:
                continue
            quoted = " ".join(distinct[-_QUOTED:])
            yield Pattern(
                workarea=cluster.workarea,
                kind="preference" if agreed[0].kind == "preference" else "convention",
                layer="L1",
                premises=[memory.id for memory in agreed],
                counterexamples=against,
                text=f"Standing practice ({cluster.topic}): {quoted}"
                if cluster.topic
                else agreed[0].text,
            )


def procedure_drafts(request: Request, memories: list[Standing]) -> Iterator[Pattern]:
    steps = list(filter(clusters.is_step, quotable(request, memories, "kind = 'procedure'")))
    for cluster in clusters.by_topic(steps, 3):
        agreed, against = _examine(request, cluster)
        lines = dict.fromkeys(_sentence(step.text) for step in clusters.in_order(agreed))
        if len(lines) >= 3:
            numbered = (f"{number}. {line}" for number, line in enumerate(lines, 1))
            yield Pattern(
                workarea=cluster.workarea,
                kind="procedure",
                premises=[step.id for step in agreed],
                counterexamples=against,
                text="\n".join([f"Procedure for {cluster.topic}:", *numbered]),
            )


def hold_patterns(writing: Writing, patterns: Iterable[Pattern]) -> list[str]:
    """Propose each pattern that is new, and give it its id. Returns those ids, for a patch."""
    upkeep, ids = writing.key.service("upkeep"), []
    for pattern in patterns:
        draft = Draft(
            text=pattern.text or "",
            evidence=[
                Quote(None, "agent", upkeep.name, writing.now, premise=id)
                for id in pattern.premises
            ],
            said_at=writing.now,
            kind=pattern.kind,
            layer=pattern.layer,
            certainty=0.5 if pattern.counterexamples else 0.7,
        )
        states = "SELECT DISTINCT state FROM memories WHERE id IN (?*)"
        if writing.db.column(states, pattern.premises) != ["approved"]:
            continue  # one ended since it was read
        against = writing.db.column(
            "SELECT no FROM memories WHERE id IN (?*)", pattern.counterexamples
        )
        with suppress(ErasedBefore):
            held = hold(writing, draft, pattern.workarea, Likeness(suspects=against), by=upkeep)
            if not held.duplicate_of:
                pattern.id = held.id
                ids.append(held.id)
    return ids


def _propose(
    caller: Caller, workarea: str | None, name: str, found: list[Pattern], limit: int, text: bool
) -> Patterns:
    with caller.writing(workarea) as writing:
        writing.check_writer()
        ids = hold_patterns(writing, found[:limit])
        patch = bundle(writing, writing.here, name, ids) if ids else None
    return Patterns(_shown([each for each in found if each.id], text), len(found) > limit, patch)


def quotable(request: Request, memories: list[Standing], made: str) -> list[Standing]:
    """Those not drawn on before for this purpose, whose words would reach no new reader."""
    person = request.key.person
    used = set(
        request.db.column(
            "SELECT v.premise FROM evidence v JOIN memories m ON m.id = v.memory"
            f" WHERE v.premise IS NOT NULL AND m.{made} AND (m.author = ? OR +m.shelf IN (?*))",
            *(request.key.service("upkeep").name, list(request.review_view().shelves)),
        )
    )
    return [
        memory
        for memory in writable(request, memories)
        if memory.id not in used
        and memory.valid_until is None
        and (memory.shared or request.directory.private_to(person, memory.workarea))
    ]


def _examine(request: Request, cluster: Cluster) -> tuple[list[Standing], list[str]]:
    """The members that agree, and the memories against them. Of two that clash, the later stays."""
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
        rows = view.select("m.no, m.text", "m.no IN (?*)", [hit.no for hit in near.hits])
        verdicts = zip(rows, compare(text, [row[1] for row in rows]), strict=True)
        against.update(no for (no, _), verdict in verdicts if verdict == "conflict")
    where = "m.no IN (?*) AND m.state = 'approved'"
    rivals = view.select("m.id", where, list(against), rest="ORDER BY m.no")
    return agreed[::-1], [id for (id,) in rivals]


def _sentence(text: str) -> str:
    line = one_line(text)
    return line if line.endswith((".", "!", "?", "。")) else f"{line}."


def _shown(patterns: list[Pattern], text: bool) -> list[Pattern]:
    for pattern in patterns:
        pattern.text = pattern.text if text else None
    return patterns
