"""Commands that keep memory healthy. They only propose, and print no words without --text."""

from collections import Counter
from typing import Any

import click

from troth.cli.declaring import calls, shows
from troth.cli.output import count, say, short, table
from troth.cli.run import Run
from troth.ops.upkeep.presets import Maintenance, Pattern, Patterns, Procedures
from troth.runtime.request import UNSEEN_PROJECT


def _show_patch(patch: str | None) -> None:
    if patch:
        say(f"Proposed as {patch}; nothing changes until it is applied.", "green")
        say(f"See it with `troth patches {patch}`.", "dim")


@calls("maintain --text")
@click.option("--report", is_flag=True, help="Also list each memory, with the reason.")
@click.option("--dry-run", is_flag=True, help="Report only: propose nothing, and so ask nothing.")
def maintain(run: Run, report: bool, dry_run: bool, text: bool) -> None:
    """Propose decay, reaffirming and retiring, as a patch."""

    def render(found: Maintenance) -> None:
        examined = count(found.examined, "memory")
        tombstones = count(found.tombstones, "tombstone")
        where = "this project" if UNSEEN_PROJECT in found.workarea else short(found.workarea)
        say(f"Examined {examined} in {where}: {found.overdue:,} due for review, {tombstones}.")
        if report or dry_run or text:
            rows = ((s.id, s.action, " ".join(filter(None, (s.reason, s.text)))) for s in found)
        else:
            rules = Counter((s.rule, s.action) for s in found)
            rows = ((rule, action, f"{number:,}") for (rule, action), number in rules.items())
        table((), rows, indent="  ")
        if not found:
            say("Nothing new to propose.")
        _show_patch(found.patch)

    run.show((run.memory.plan_maintenance if dry_run else run.memory.maintain)(text=text), render)


def _show_pattern(pattern: Pattern) -> None:
    say(f"{pattern.id or 'draft'} · {pattern.layer} {pattern.kind} · {short(pattern.workarea)}")
    if pattern.text:
        say(pattern.text, "bold", first="  ")
    say(", ".join(pattern.premises), "dim", first="  rests on: ")
    if pattern.counterexamples:
        say(", ".join(pattern.counterexamples), "yellow", first="  counterexamples: ")


def _show_patterns(found: Patterns) -> None:
    for pattern in found:
        _show_pattern(pattern)
    if found.more:
        say("There are more: run it again, or raise --limit.", "dim")
    if not found:
        say("Nothing new to propose: no further memories here belong together.")
    _show_patch(found.patch)


@shows("meta --limit --text")
def meta(found: Patterns) -> None:
    """Propose L1 memories from clusters of L2 ones.

    Outside any project, it also finds what several of your projects have in common.
    """
    _show_patterns(found)


def _show_procedures(found: Procedures) -> None:
    for procedure in found:
        say(f"{procedure.id} · approved · {short(procedure.workarea)}")
        if procedure.text:
            say(procedure.text, first="  ")
    for draft in found.drafts:
        _show_pattern(draft)
    drafts = count(len(found.drafts), "draft") + (" or more" if found.more else "")
    say(f"{count(len(found), 'procedure')}, {drafts}.")
    if found.drafts:
        say("Add --text to read them, or --propose to send the drafts for review.", "dim")


@calls("procedures --limit --text")
@click.option("--propose", is_flag=True, help="Send the drafts for review, as a patch.")
def procedures(run: Run, propose: bool, **given: Any) -> None:
    """List procedures, and draft more from related steps."""
    if propose:
        run.show(run.memory.propose_procedures(**given), _show_patterns)
    else:
        run.show(run.memory.procedures(**given), _show_procedures)
