"""What is amiss in the memories themselves. Findings name ids, and never words."""

from collections.abc import Iterable

from troth.model.memory import Results
from troth.model.workarea import UNIVERSE
from troth.ops.review.patches import patches
from troth.ops.upkeep import checks
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.workflows.doctor import Finding


@operation("reads")
def diagnostics(caller: Caller, *, workarea: str | None = None) -> Results[Finding]:
    """Check the approved memories at and below a workarea, and the patches that wait."""
    from troth.capture.redact import redact

    with caller.reading(workarea) as request:
        memories = checks.standing(request)
        cited = set(request.db.column("SELECT memory FROM evidence"))
        disputed = {no for d in request.view("search").disputes() for no in (d.memory, d.other)}
        maintain = "Run `troth maintain`."
        return Results(
            [
                _finding(
                    "secrets",
                    "with what looks like a secret",
                    "Run `troth erase ID`, and change the secret.",
                    (m.id for m in memories if redact(m.text) != m.text),
                ),
                _finding(
                    "evidence",
                    "without evidence",
                    "Say it again with `troth remember`, or run `troth retire ID`.",
                    (m.id for m in memories if m.id not in cited and m.workarea != UNIVERSE),
                ),
                _finding(
                    "premises",
                    "resting only on what has ended",
                    maintain,
                    (s.id for s in checks.unfounded(request, memories)),
                ),
                _finding(
                    "disputes",
                    "in dispute",
                    "Run `troth conflicts`, and retire the wrong side.",
                    (m.id for m in memories if m.no in disputed),
                ),
                _finding(
                    "duplicates",
                    "repeating another",
                    maintain,
                    (s.id for s in checks.duplicates(request, memories)),
                ),
                _finding(
                    "reviews",
                    "due for review",
                    "Run `troth maintain`, or `troth feedback ID reinforced`.",
                    checks.review(request, memories).overdue,
                ),
                _finding(
                    "patches",
                    "gone stale",
                    "Run `troth curate`, or `troth apply-patch ID --reject`.",
                    (p.id for p in patches(caller, workarea=workarea) if p.state == "stale"),
                ),
            ]
        )


def _finding(check: str, fault: str, fix: str, ids: Iterable[str]) -> Finding:
    if found := list(ids):
        return Finding(check, "warning", f"{len(found):,} {fault}.", fix, found)
    return Finding(check, "ok", f"None {fault}.")
