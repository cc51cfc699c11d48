"""How the two phases' results are shown, by their own commands and by `ingest`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from troth.cli.output import count, say, short, warn
from troth.cli.run import Run
from troth.model.errors import Unavailable

if TYPE_CHECKING:  # `ingest` with nothing new must not load these
    from troth.ops.sessions.extraction import Extracted, Failure
    from troth.workflows.folders import Rendered
    from troth.workflows.phases import Consolidated

T = TypeVar("T")


def finish(run: Run, result: T, render: Callable[[T], None], failed: list["Failure"]) -> None:
    """Show what was done, and end in failure if any job did."""
    if not (failed and run.json):
        run.show(result, render)
    if failed:
        raise Unavailable(
            failed[0].code,
            f"{count(len(failed), 'job')} failed. {failed[0].message}",
            "Nothing is lost: the next run tries again.",
        )


def _show_cost(calls: int, tokens: int, dropped: int) -> None:
    if calls:
        unsupported = f" Dropped {dropped:,} that the sessions did not support." if dropped else ""
        say(f"The model took {count(calls, 'call')} and {count(tokens, 'token')}.{unsupported}")


def show_waiting(inbox: int) -> None:
    if inbox:
        say(f"{inbox:,} waiting for review: run `troth inbox`.", "green")


def show_extracted(extracted: "Extracted") -> None:
    if extracted.sessions or extracted.proposed:
        repeats = extracted.reinforced and f", and found {count(extracted.reinforced, 'repeat')}"
        say(f"Proposed {count(extracted.proposed, 'memory')}{repeats or ''}.")
    if extracted.approved:
        say(f"Your policy approved {extracted.approved:,}.")
    if extracted.cited:
        say(f"Counted {count(extracted.cited, 'citation')} as use.")
    _show_cost(extracted.calls, extracted.tokens, extracted.dropped)
    if extracted.waiting:
        why = extracted.stopped or "Another run has them."
        say(f"{count(extracted.waiting, 'session')} still to read. {why}", "yellow")


def show_consolidated(result: "Consolidated") -> None:
    for folder in result.folders:
        show_folder(folder)
    _show_cost(result.calls, result.tokens, result.dropped)
    if result.skipped:
        say(f"Some tidying waits. {result.skipped}", "yellow")
    if result.patch:
        changes = count(sum(result.actions.values()), "change")
        say(f"Proposed {changes} as one patch: run `troth apply-patch {result.patch}`.", "green")


def show_folder(folder: "Rendered") -> None:
    warn(*folder.warnings())
    if not folder.workarea:
        return
    done = f"wrote {count(len(folder.changed), 'file')}" if folder.changed else "up to date"
    shows = count(folder.memories, "approved memory")
    say(f"{folder.root}: {done}, with {shows} of {short(folder.workarea)}.")
    if folder.in_projects:
        say(
            f"It leaves out {count(folder.in_projects, 'memory')} of your projects. Run"
            " `troth render` in one for its own folder, or `troth init --root NEW` here for all."
        )
    if folder.proposed:
        say(f"Its edits and notes made {count(len(folder.proposed), 'proposal')}.")
