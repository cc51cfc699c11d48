"""The two phases, each with a language model if one is configured and with rules if not."""

import os
from collections import deque
from collections.abc import Iterable
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import field, structs

from troth.capture.llm.answers import CONSOLIDATING, EXTRACTING, Advice
from troth.model.errors import Unavailable
from troth.model.workarea import UNIVERSE
from troth.ops.access import keys
from troth.ops.review import inbox
from troth.ops.sessions import extraction
from troth.ops.sessions.extraction import Extracted, Failure
from troth.ops.upkeep.consolidation import Bundled, consolidation_inputs, propose_consolidation
from troth.render.folder_baseline import Baseline
from troth.runtime.home import StrPath
from troth.runtime.operation import Client, Connection
from troth.runtime.place import storable
from troth.workflows import folders
from troth.workflows.folders import Rendered
from troth.workflows.settings import Settings, read_settings
from troth.workflows.syncing import Synced, store_transcripts

if TYPE_CHECKING:
    from troth.ops.sessions.jobs import Job

_ANSWER_TOKENS_A_SESSION = 50


class Extraction(Extracted, kw_only=True):
    extractor: str  # `rules` or `model`
    dry_run: bool = False  # then `waiting`, `calls` and `tokens` are what a run would take
    synced: Synced | None = None
    folder: Rendered | None = None
    inbox: int = 0


class Consolidated(Bundled, kw_only=True):
    changed: bool = False
    skipped: str | None = None  # why nothing was proposed, though something changed
    calls: int = 0
    tokens: int = 0
    failed: list[Failure] = field(default_factory=list)
    folders: list[Rendered] = field(default_factory=list)
    inbox: int = 0
    next: str | None = None  # the command that reviews what waits


def extract(
    client: Client,
    rollout: StrPath | Iterable[StrPath] | None = None,
    *,
    output: StrPath | None = None,
    dry_run: bool = False,
    workarea: str | None = None,
    **settings: object,
) -> Extraction:
    """Phase 1: propose memories from transcripts, or from every stored session not yet read.

    `output` is a memory folder to render afterwards. `dry_run` stores a transcript's turns, and
    only estimates the rest. Other keywords are settings, such as `llm_endpoint`.
    """
    chosen, call = read_settings(client.home, settings), client.connection.call
    result = Extraction(extractor="model" if chosen.has_model else "rules", dry_run=dry_run)
    names = None
    if rollout is not None:
        from troth.capture.transcripts import find

        paths = [rollout] if isinstance(rollout, str | os.PathLike) else list(rollout)
        result.synced = store_transcripts(client, paths, workarea, meanwhile=_load_rules)
        if files := [Path(os.path.abspath(os.path.expanduser(path))) for path in paths]:
            names = [*map(storable, find(files)), *result.synced.names]
    if chosen.has_model or dry_run:
        from troth.ops.sessions import jobs
        from troth.workflows.worker import working

        waiting = call(jobs.pending_jobs, sessions=names, workarea=workarea)
        if dry_run:
            return _estimate(result, waiting, chosen)
        with working(client.connection, chosen) as worker:
            result.add(worker.read(waiting))
            result.calls, result.tokens = worker.model.spent.calls, worker.model.spent.tokens
    else:
        result.add(call(extraction.extract_sessions, session=names, workarea=workarea))
    result.add(call(extraction.learn_from_failures, workarea=workarea))
    if output is not None:
        read_into = result.synced.workareas if result.synced else ()
        shown = folders.workarea_for(client, output, workarea, read_into)
        result.folder = folders.render(client, output, workarea=shown)
    result.inbox = call(inbox.inbox, limit=1, workarea=workarea).total
    return result


def _load_rules() -> None:
    from troth.capture.rules import classifier, encoder

    classifier.load()
    encoder.load()


def _estimate(result: Extraction, waiting: list["Job"], settings: Settings) -> Extraction:
    from troth.capture.llm.model import ANSWER_TOKENS, estimate
    from troth.ops.sessions import jobs
    from troth.workflows.worker import by_project, take_batch

    result.waiting = len(waiting)
    characters, share = 4 * settings.llm_input_tokens, jobs.SESSIONS_SHARE
    for project in map(deque, by_project(waiting)):
        while project:
            sizes = [job.characters for job in take_batch(project, characters) if job.characters]
            calls = ceil(sum(sizes) / (characters * share))
            result.calls += calls
            # Known memories take up to the rest of a call, and on average about half of that.
            result.tokens += int(sum(sizes) / 4 * (1 + share) / 2 / share)
            result.tokens += calls * (estimate(EXTRACTING) + ANSWER_TOKENS)
            result.tokens += len(sizes) * _ANSWER_TOKENS_A_SESSION
    return result


def consolidate(
    client: Client,
    memory_root: StrPath | None = None,
    force: bool = False,
    *,
    workarea: str | None = None,
    **settings: object,
) -> Consolidated:
    """Phase 2: bring a memory folder up to date, and propose one patch if anything changed.

    `force` ignores the cooldown, and approves nothing. Other keywords are settings.
    """
    chosen, result = read_settings(client.home, settings), Consolidated()
    with folders.rendering(client, memory_root, workarea) as job:
        baseline = Baseline(job.folder)
        diff = baseline.diff(job.files)
        job.folder.show_diff(diff)
        try:
            tidy(client.connection, chosen, result, force=force, workarea=job.result.workarea)
            job.catch_up()  # with decisions that found the folder busy meanwhile
            if diff or job.result.changed:
                baseline.reset(job.files)
        finally:
            job.folder.show_diff(None)
    result.changed |= bool(diff or job.result.changed or job.result.proposed)
    result.folders = [job.result]
    result.inbox = client.connection.call(inbox.inbox, limit=1, workarea=workarea).total
    if result.inbox:
        result.next = f"troth apply-patch {result.patch}" if result.patch else "troth inbox"
    return result


def tidy(
    connection: Connection,
    settings: Settings,
    result: Consolidated,
    *,
    force: bool = False,
    workarea: str | None,
) -> None:
    """Propose the patch, for one workarea or for all that the person can write."""
    call, top = connection.call, settings.max_phase2_inputs
    workarea = workarea or connection.standpoint.workarea
    if workarea in (None, call(keys.whoami).root):
        workarea = UNIVERSE
    characters = 4 * settings.llm_input_tokens if settings.has_model else 0
    inputs = call(consolidation_inputs, characters=characters, top=top, workarea=workarea)
    if not inputs.batches:
        return
    result.changed = True
    since = inputs.hours_since
    if not force and since is not None and since < settings.phase2_cooldown_hours:
        result.skipped = "It is within PHASE2_COOLDOWN_HOURS. Pass --force to run it now."
        return
    if settings.has_model:
        _tidy_by_model(connection, settings, result, workarea)
    else:  # one transaction, so there is nothing to lease
        reached = {batch.workarea: batch.reached for batch in inputs.batches}
        _take(result, call(propose_consolidation, reached, top=top, workarea=workarea))


def _tidy_by_model(
    connection: Connection, settings: Settings, result: Consolidated, workarea: str | None
) -> None:
    from troth.capture.llm.model import Spent
    from troth.ops.sessions import jobs
    from troth.workflows.worker import NOT_FAILURES, working

    call, top = connection.call, settings.max_phase2_inputs
    effort = settings.consolidation_reasoning_effort
    reached, advice = dict[str, int](), list[Advice]()
    meter, failure = Spent(), None
    with working(connection, settings) as worker:
        if not worker.lease(jobs.CONSOLIDATION):
            result.skipped = "Another run is consolidating."
            return
        ask = worker.model.ask
        while True:
            asked = worker.characters
            # Read again under the lease: another run may have been first.
            inputs = call(consolidation_inputs, characters=asked, top=top, workarea=workarea)
            try:
                for batch in inputs.batches:
                    done = reached.get(batch.workarea, 0)
                    if batch.data and batch.reached > done:
                        advice.append(ask(CONSOLIDATING, batch.data, Advice, effort, meter))
                    reached[batch.workarea] = max(batch.reached, done)
            except Unavailable as error:
                if worker.shrink(error, asked, batch.data):
                    continue
                failure = error
            break
        if reached:
            _take(result, call(propose_consolidation, reached, advice, top=top, workarea=workarea))
        worker.release(jobs.CONSOLIDATION, meter, failure)
    result.calls, result.tokens = meter.calls, meter.tokens
    if failure and failure.code in NOT_FAILURES:
        result.skipped = str(failure)
    elif failure:
        result.failed = [Failure("consolidation", failure.code, str(failure))]


def _take(result: Consolidated, bundled: Bundled) -> None:
    result.patch, result.actions, result.dropped = bundled.patch, bundled.actions, bundled.dropped


def follow_extraction(
    client: Client, extracted: Extracted, workarea: str | None, llm_agent: str | None = None
) -> Consolidated:
    """Phase 2 as `ingest` runs it: after new findings, and in no folder that was not asked for."""
    settings, result = read_settings(client.home, {"llm_agent": llm_agent}), Consolidated()
    if extracted.proposed and not extracted.stopped:
        calls, tokens = settings.llm_budget_calls, settings.llm_budget_tokens
        left = structs.replace(
            settings,
            llm_budget_calls=calls and calls - extracted.calls,
            llm_budget_tokens=tokens and tokens - extracted.tokens,
        )
        if (not calls or left.llm_budget_calls > 0) and (not tokens or left.llm_budget_tokens > 0):
            tidy(client.connection, left, result, workarea=workarea)
    result.folders = folders.refresh(client)
    return result
