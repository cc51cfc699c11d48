"""Commands of the two-phase pipeline and of the memory folder."""

import os
from collections.abc import Callable
from typing import Any, get_args

import click
from msgspec import structs

from troth.cli.output import count, say, short
from troth.cli.run import Run, command
from troth.cli.sessions.ingest import show_synced
from troth.cli.sessions.phases import (
    finish,
    show_consolidated,
    show_extracted,
    show_folder,
    show_waiting,
)
from troth.workflows.folders import folder_path
from troth.workflows.phases import Consolidated, Extraction
from troth.workflows.settings import ABOUT_ROOT, Settings

_REDACTION = "SECRET_REDACTION_ENABLED"


def _settings(function: Callable[..., None]) -> Callable[..., None]:
    """One flag for each setting."""
    for field in reversed(structs.fields(Settings)):
        text = get_args(field.type)[1].description
        text += f" [{str(field.default).lower()}]" if field.default != "" else ""
        flag = f"--{field.name.replace('_', '-')}"
        function = click.option(flag, metavar="VALUE", help=text)(function)
    return function


def _apply_redaction(settings: dict[str, Any]) -> None:
    """The home does the redacting, and reads this setting for itself."""
    if (given := settings[_REDACTION.lower()]) is not None:
        before = os.environ.get(_REDACTION, "")
        click.get_current_context().call_on_close(lambda: os.environ.update({_REDACTION: before}))
        os.environ[_REDACTION] = given


@command()
@click.option("--root", "--memory-root", metavar="DIR", help="Make a memory folder there instead.")
def init(run: Run, root: str | None) -> None:
    """Make this folder a project, or make a memory folder."""
    run.before_writing()
    if root is not None:
        run.show(run.memory.render(root), show_folder)
    else:
        run.show(
            run.memory.init_project(),
            lambda area: say(f"Memory made here goes to {short(area.path)}. Try `troth ingest`."),
        )


def _show_extraction(result: Extraction) -> None:
    if result.synced:
        show_synced(result.synced)
    if result.dry_run:
        cost = f"about {count(result.calls, 'call')} and {count(result.tokens, 'token')}"
        say(f"A model would read {count(result.waiting, 'session')}, in {cost}.")
        if result.extractor == "rules":
            say("None is configured, so a run would use rules and make no call.")
        return
    if not (result.sessions or result.waiting or result.failed or result.synced):
        say("No session is unread. `troth ingest` looks for new transcripts.")
    show_extracted(result)
    if result.folder:
        show_folder(result.folder)
    show_waiting(result.inbox)


@command()
@click.option("--rollout", metavar="FILE", help="One transcript. [every unread session]")
@click.option("--output", metavar="DIR", help="A memory folder to write the results to.")
@click.option("--dry-run", is_flag=True, help="Estimate a model's calls and tokens.")
@_settings
def extract(
    run: Run, rollout: str | None, output: str | None, dry_run: bool, **settings: Any
) -> None:
    """Propose memories from sessions, by a model or by rules."""
    _apply_redaction(settings)
    output = output or settings["memory_root"]
    with run.progress("Extracting"):
        result = run.memory.extract(rollout, output=output, dry_run=dry_run, **settings)
    finish(run, result, _show_extraction, result.failed)


def _show_consolidation(result: Consolidated) -> None:
    show_consolidated(result)
    if not result.changed:
        say("Nothing changed since the last run.")
    show_waiting(result.inbox)


@command()
@click.option("--force", is_flag=True, help="Do not ask, and ignore the cooldown.")
@_settings
def consolidate(run: Run, force: bool, memory_root: str | None, **settings: Any) -> None:
    """Write the memory folder, and propose how to tidy up."""
    _apply_redaction(settings)
    if not force:
        run.confirm(f"Consolidate, and write {folder_path(run.memory, memory_root)}?")
    result = run.memory.consolidate(memory_root, force, **settings)
    finish(run, result, _show_consolidation, result.failed)


@command()
@click.option("--memory-root", "--root", metavar="DIR", help=ABOUT_ROOT)
def render(run: Run, memory_root: str | None) -> None:
    """Write the memory folder from approved memories."""
    run.confirm(f"Write {folder_path(run.memory, memory_root)}?")
    run.show(run.memory.render(memory_root), show_folder)
