"""Commands that show health and history. None prints memory text without --text."""

import click

from troth.cli.output import say
from troth.cli.run import Run, command
from troth.ops import health
from troth.ops.health import Finding

_MARKS = {"ok": ("ok", None), "warning": ("warn", "yellow"), "error": ("FAIL", "red")}


def _report(run: Run, findings: list[Finding]) -> None:
    """Only an error gives a failing exit status."""

    def render(_: object) -> None:
        width = max(len(finding.check) for finding in findings) + 2
        for finding in findings:
            mark, colour = _MARKS[finding.level]
            say(finding.message, colour, first=f"{mark:<6}{finding.check:<{width}}")
            if finding.fix:
                say(finding.fix, first=" " * (6 + width))

    healthy = all(finding.level != "error" for finding in findings)
    run.show({"ok": healthy, "results": findings}, render)
    if not healthy:
        click.get_current_context().exit(1)


@command()
def doctor(run: Run) -> None:
    """Check the installation, and name each fix."""
    _report(run, health.doctor(run.home))
