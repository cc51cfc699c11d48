"""Commands that read transcripts. They import late, so that having nothing to do is quick."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

import click
import msgspec

from troth.cli.output import count, say, warn
from troth.cli.run import Run, command, dialogs
from troth.cli.sessions.phases import finish, show_consolidated, show_extracted, show_waiting
from troth.runtime.head_note import noted_head
from troth.workflows.idle import IdleNote
from troth.workflows.settings import ABOUT_AGENT

if TYPE_CHECKING:
    from troth.workflows.ingest import Ingested
    from troth.workflows.syncing import Synced

_paths = click.argument("paths", metavar="[PATH]...", nargs=-1)
SHOWN_LINES = 12  # of one problem in one file; --json has them all


def show_synced(synced: "Synced") -> None:
    from troth.cli.admin.moving import described

    for (path, message), found in groupby(synced.problems, lambda p: (p.path, p.message)):
        lines = [str(problem.line) for problem in found if problem.line]
        more = f" and {len(lines) - SHOWN_LINES:,} more" if len(lines) > SHOWN_LINES else ""
        where = f"{path}:{','.join(lines[:SHOWN_LINES])}{more}: " if lines else ""
        warn(where + message)
    if synced.unbound:
        left = count(synced.unbound, "session")
        say(f"Kept {left} off the server. To share a project, see `troth workareas bind`.")
    if not synced.files:
        say("Found no transcripts. Name a file or folder, or see `troth connect`.")
    elif synced.turns:
        sessions = count(synced.sessions, "session")
        areas = count(len(synced.workareas), "workarea")
        say(f"{_read(synced.files)}: {count(synced.turns, 'new turn')} in {sessions} and {areas}.")
    else:
        say(f"{_read(synced.files)}: nothing new.")
    for alike in synced.alike:
        say(f"{described(alike)} To join them, run `troth workareas join`.")


def _read(files: int) -> str:
    return f"Read {count(files, 'file')}"


def _show_idle(result: dict[str, Any]) -> None:
    say(f"{_read(result['synced']['files'])}: nothing new.")
    show_waiting(result["inbox"])


def _show_ingested(result: "Ingested") -> None:
    from troth.cli.sessions.report import cost_of

    show_synced(result.synced)
    show_extracted(result.extracted)
    show_consolidated(result.consolidated)
    warn(result.notice)
    if result.outdated:
        stale = count(result.outdated, "memory")
        say(f"Proposed to retire {stale} naming a file, script or branch that is gone.")
    if result.extracted.proposed and result.mistakes.waiting:
        say(cost_of(result.mistakes), "bold")
    show_waiting(result.inbox)


@command()
@_paths
@click.option("--llm-agent", metavar="NAME", help=ABOUT_AGENT)
def ingest(run: Run, paths: tuple[str, ...], llm_agent: str | None) -> None:
    """Learn from the transcripts given, or every agent's."""
    # `--yes` agrees to what a command does, and an agent's reading would spend the allowance.
    may_offer = run.interactive and not run.yes and not dialogs()
    note = IdleNote(run.home, paths, (run.workarea, llm_agent, may_offer))
    if not dialogs() and (idle := note.result()):
        run.show(idle, _show_idle)
        return
    from troth.cli.sessions import offer

    agents, cost = [] if llm_agent or run.json else offer.on_offer(run), None
    if agents and may_offer:
        with run.progress("Reading"):
            cost = run.memory.extract(paths, dry_run=True, llm_agent=agents[0])
        llm_agent = offer.ask(run, agents, cost) if cost.calls else None
    with run.progress("Ingesting"):
        result = run.memory.ingest(paths, llm_agent=llm_agent)
    if cost and cost.synced:
        result.synced = cost.synced
    finish(run, result, _show_ingested, [*result.extracted.failed, *result.consolidated.failed])
    if agents and result.extracted.sessions and not cost:
        offer.mention(agents)
    if not (cost or llm_agent or dialogs()):
        _leave_note(run, paths, note, result)


def _leave_note(run: Run, paths: tuple[str, ...], note: IdleNote, result: "Ingested") -> None:
    from troth.workflows.ingest import watched_paths

    head = noted_head(note.home)
    watched = watched_paths(run.memory, result) if result.synced.files else None
    if watched is not None and note.has_same_inputs():
        run.memory.connection.close()
        if note.store_has_changed():  # then only another run can show that nothing is left
            result = run.memory.ingest(paths)
        if not (result.notice or result.synced.problems):
            note.save(msgspec.to_builtins(result), watched, head)


@command()
@_paths
def session_sync(run: Run, paths: tuple[str, ...]) -> None:
    """Make transcripts searchable, and propose nothing."""
    _sync(run, paths, reread=False)


@command()
@_paths
@click.option("--model", metavar="NAME", help="multilingual, english, a hub name or a folder.")
def session_reindex(run: Run, paths: tuple[str, ...], model: str | None) -> None:
    """Read transcripts from the start, and embed what waits."""
    from troth.workflows.ingest import choose_model

    whose = "these" if paths else "every host's"
    embed = "what waits" if model is None else f"everything with the model {model}"
    run.confirm(f"Read {whose} transcripts again, store what is new, and embed {embed}?")
    if model is not None:
        with run.open() as before:
            choose_model(before, model)
    _sync(run, paths, reread=True)


def _sync(run: Run, paths: tuple[str, ...], *, reread: bool) -> None:
    from troth.workflows.ingest import fetch_model, index_if_possible

    with run.progress("Indexing"):
        synced = run.memory.sync_sessions(paths, reread=reread)
        embedded, notice = index_if_possible(run.memory, check_model=reread)
        if reread:  # `doctor` sends people here for a model that is missing
            notice = notice or fetch_model(run.memory)

    def render(_: object) -> None:
        show_synced(synced)
        if embedded:
            say(f"Embedded {count(embedded, 'text')}.")

    run.show(msgspec.structs.asdict(synced) | {"embedded": embedded, "notice": notice}, render)
    warn(notice)
