"""The upkeep commands. Each runs its share of `rules.RULES`, and shows words only with `text`."""

from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from troth.core.deciding import withdraw
from troth.model.health import Finding
from troth.model.memory import Kind, Layer, Results
from troth.model.review import Action
from troth.ops.review.patches import bundle, patches
from troth.ops.upkeep import ground, rules
from troth.ops.upkeep.engine import Change, Scan, propose_all
from troth.ops.upkeep.rules import Check, Preset
from troth.runtime.arguments import Limit
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.store.queries import challenges, memories, upkeep
from troth.store.view import View

_STALE = Check("patches", "gone stale", "Run `troth curate`, or `troth apply-patch ID --reject`.")


class Suggestion(Struct):
    id: str  # the memory's
    workarea: str
    rule: str  # `deprecation`, `outdated`, `duplicate`, `reinforcement` or `decay`
    action: Action
    reason: str | None
    text: str | None


class Maintenance(Results[Suggestion]):
    workarea: str
    examined: int
    overdue: int
    tombstones: int  # the person's retired, rejected and erased texts, which do not come back
    patch: str | None = None


class Pattern(Struct):
    id: str | None  # once it is proposed
    workarea: str
    kind: Kind
    layer: Layer
    premises: list[str]
    counterexamples: list[str]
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


@operation("reads")
def plan_maintenance(
    caller: Caller, *, text: bool = False, workarea: str | None = None
) -> Maintenance:
    """What `maintain` would propose. Memories' words are included only with `text`."""
    return _plan(caller, text, workarea)[0]


@operation("governs")
def maintain(caller: Caller, *, text: bool = False, workarea: str | None = None) -> Maintenance:
    """Propose, as one patch, to retire what is repeated or wrong, and to move confidences."""
    plan, changes = _plan(caller, text, workarea)
    made, plan.patch = _propose(caller, "maintenance", changes, workarea)
    plan.results = _suggestions(made, text)
    return plan


@operation("writes", stepwise=True)
def check_ground(caller: Caller, *, workarea: str | None = None) -> Results[str]:
    """Propose to retire each memory that names something gone, and withdraw that once it is back.

    It gives the new proposals' ids.
    """
    with caller.reading(workarea) as request:
        scan = Scan(request, only_writable=True)
        found = list(ground.examined(scan))
        changes = list(scan.admit(ground.retirement(m, lost) for m, lost in found if lost))
        whole = [memory.no for memory, lost in found if not lost]
        if not (changes or challenges.outdated(scan.view, whole)):
            return Results([])
    with caller.writing(workarea) as writing:
        writing.check_writer()
        for id in challenges.outdated(writing.view("search"), whole).values():
            withdraw(writing, id, "It is there again.", writing.key.service("upkeep"))
        return Results([str(change.id) for change in propose_all(writing, changes)])


def _plan(caller: Caller, text: bool, workarea: str | None) -> tuple[Maintenance, list[Change]]:
    caller.home.store_deliveries()
    with caller.reading(workarea) as request:
        scan = Scan(request, only_writable=True)
        changes = sorted(rules.run(scan, "maintenance"), key=lambda change: change.members[0].no)
        overdue, ended = [*rules.overdue(scan)], upkeep.tombstones(scan.view, request.key)
    shown = _suggestions(changes, text)
    return Maintenance(shown, request.here, len(scan.memories), len(overdue), ended), changes


@operation("governs")
def meta(
    caller: Caller, *, limit: Limit = 5, text: bool = False, workarea: str | None = None
) -> Patterns:
    """Propose L1 memories from clusters of L2, each with its premises and counterexamples."""
    return _propose_patterns(caller, "meta", limit, text, workarea)


@operation("reads")
def procedures(
    caller: Caller, *, limit: Limit = 5, text: bool = False, workarea: str | None = None
) -> Procedures:
    """The approved procedures, and up to `limit` drafts from steps that share a topic."""
    with caller.reading(workarea) as request:
        known = [m for m in upkeep.approved(request.view("search")) if m.kind == "procedure"]
        drafts = [*islice(rules.run(Scan(request), "procedures"), limit + 1)]
    shown = [Procedure(m.id, m.workarea, m.text if text else None) for m in known]
    return Procedures(shown, _patterns(drafts[:limit], text), more=len(drafts) > limit)


@operation("governs")
def propose_procedures(
    caller: Caller, *, limit: Limit = 5, text: bool = False, workarea: str | None = None
) -> Patterns:
    """Propose the drafts that `procedures` lists, as one patch."""
    return _propose_patterns(caller, "procedures", limit, text, workarea)


@operation("reads")
def diagnostics(caller: Caller, *, workarea: str | None = None) -> Results[Finding]:
    """Check the approved memories at and below a workarea, and the patches that wait."""
    with caller.reading(workarea) as request:
        scan = Scan(request)
        found = [_finding(rule.check, rule.find(scan)) for rule in rules.RULES if rule.check]
        found.append(_disputes(scan.view))
    stale = (patch.id for patch in patches(caller, workarea=workarea) if patch.state == "stale")
    return Results([*found, _finding(_STALE, stale)])


def _propose_patterns(
    caller: Caller, preset: Preset, limit: int, text: bool, workarea: str | None
) -> Patterns:
    with caller.reading(workarea) as request:
        found = [*islice(rules.run(Scan(request), preset), limit + 1)]
    made, patch = _propose(caller, preset, found[:limit], workarea)
    return Patterns(_patterns(made, text), more=len(found) > limit, patch=patch)


def _propose(
    caller: Caller, preset: Preset, changes: list[Change], workarea: str | None
) -> tuple[list[Change], str | None]:
    """The changes that were proposed, and their patch."""
    with caller.writing(workarea) as writing:
        writing.check_writer()
        made = propose_all(writing, changes)
        ids = [str(change.id) for change in made]
        return made, bundle(writing, writing.here, preset, ids) if ids else None


def _suggestions(changes: list[Change], text: bool) -> list[Suggestion]:
    return [
        Suggestion(m.id, m.workarea, c.rule, c.action, c.note, m.text if text else None)
        for c in changes
        for m in c.members
    ]


def _patterns(changes: list[Change], text: bool) -> list[Pattern]:
    return [
        Pattern(
            *(c.id, c.workarea, c.kind, c.layer, c.ids),
            counterexamples=[*c.counterexamples.values()],
            text=c.text if text else None,
        )
        for c in changes
    ]


def _disputes(view: View) -> Finding:
    """Counted in pairs, as `status` counts them and `conflicts` lists them."""
    pairs = view.disputes()
    if not pairs:
        return Finding("disputes", "ok", "None in dispute.")
    sides = memories.lines(view, [no for pair in pairs for no in (pair.memory, pair.other)])
    message = f"{len(pairs):,} {'pair' if len(pairs) == 1 else 'pairs'} in dispute."
    fix = "Run `troth conflicts`, and retire the wrong side."
    return Finding("disputes", "warning", message, fix, [sides[no][0] for no in sorted(sides)])


def _finding(check: Check, found: Iterable[Change | str]) -> Finding:
    if ids := [each if isinstance(each, str) else each.ids[0] for each in found]:
        return Finding(check.name, "warning", f"{len(ids):,} {check.fault}.", check.fix, ids)
    return Finding(check.name, "ok", f"None {check.fault}.")
