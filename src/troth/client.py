"""The library. Each method is an operation that every other surface reaches too."""

from functools import cache
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from troth.ops import deferred
from troth.ops.caller import Caller, connect
from troth.ops.home import StrPath, has_folders, home_path
from troth.ops.operation import Client, Connection, Operation
from troth.ops.pacing import Paced

if TYPE_CHECKING:
    from troth.ops import (
        activity,
        beliefs,
        changes,
        diagnostics,
        extraction,
        graph,
        handoff,
        history,
        ingest,
        injection,
        keys,
        logins,
        memories,
        notes,
        patches,
        proof,
        reading,
        review,
        search,
        sessions,
        status,
        syncing,
        verifying,
        why,
        workareas,
    )
    from troth.ops.erasure import erasing
    from troth.ops.pipeline import (
        citations,
        consolidation,
        findings,
        folder_contents,
        folders,
        jobs,
        phases,
    )
    from troth.ops.portability import backup, exporting, importing
    from troth.ops.upkeep import maintenance, patterns
else:
    globals().update(deferred.modules())


class Troth(Client):
    """A home or a server, opened as one key. Safe to share between threads."""

    def __init__(self, connection: Connection, home: StrPath | None = None) -> None:
        own = isinstance(connection, Caller) and connection.home.path
        super().__init__(connection, own or home_path(home))
        self._following = Paced(self._follow)

    def keep_folders_current(self) -> Self:
        """From now on, rewrite this home's memory folders after each decision."""
        self.after_deciding = self._decided
        return self

    def _decided(self) -> None:
        if not has_folders(self.home):
            return
        if isinstance(self.connection, Caller):
            self.connection.home.once_committed(self._following)
        else:
            self._following()

    def _follow(self) -> None:
        import logging

        for folder in self.update_folders():
            for warning in folder.warnings():
                logging.getLogger("troth").warning("%s", warning)

    def close(self) -> None:
        self._following.finish()
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    remember = memories.remember
    read = reading.read
    learnings = reading.learnings
    edit = memories.edit
    retire = changes.retire
    restore = memories.restore
    promote = memories.promote
    link = changes.link
    feedback = changes.feedback
    brief = reading.brief
    mark_brief = changes.mark_brief

    inbox = review.inbox
    approve = review.approve
    reject = review.reject
    policy = review.policy
    set_policy = review.set_policy

    curate = patches.curate
    patch = patches.patch
    apply_patch = patches.apply_patch
    reject_patch = patches.reject_patch
    revert_patch = patches.revert_patch
    patches = patches.patches

    plan_maintenance = maintenance.plan_maintenance
    maintain = maintenance.maintain
    meta = patterns.meta
    procedures = patterns.procedures
    propose_procedures = patterns.propose_procedures
    diagnostics = diagnostics.diagnostics
    graph = graph.graph
    timeline = history.timeline
    activity = activity.activity
    handoff = handoff.handoff

    scratchpad = notes.scratchpad
    edit_scratchpad = notes.edit_scratchpad
    note = notes.note
    episode = notes.episode
    notes = notes.notes

    believes = beliefs.believes
    recall = beliefs.recall
    conflicts = beliefs.conflicts
    oppose = beliefs.oppose
    merge_subjects = beliefs.merge_subjects
    evidence = why.evidence
    why = why.why

    search_sessions = search.search_sessions
    index = search.index
    search = search.search

    add_session = sessions.add_session
    keep_source = memories.keep_source
    bookmarks = sessions.bookmarks
    set_bookmarks = sessions.set_bookmarks
    sync_sessions = syncing.sync_sessions
    extract_sessions = extraction.extract_sessions
    ingest = ingest.ingest
    observe = extraction.observe
    learn = extraction.learn

    extract = phases.extract
    consolidate = phases.consolidate
    render = folders.render
    update_folders = folders.update_folders
    folder_status = folders.folder_status
    # The steps of those, for a client whose store is a server.
    pending_jobs = jobs.pending_jobs
    lease_job = jobs.lease_job
    renew_jobs = jobs.renew_jobs
    release_job = jobs.release_job
    next_stretch = findings.next_stretch
    store_reading = findings.store_reading
    consolidation_inputs = consolidation.consolidation_inputs
    propose_consolidation = consolidation.propose_consolidation
    propose_edits = folder_contents.propose_edits
    folder_contents = folder_contents.folder_contents
    record_layouts = citations.record_layouts

    opening_context = injection.opening_context
    prompt_context = injection.prompt_context

    status = status.status
    whoami = keys.whoami
    login_link = logins.login_link
    issue_key = keys.issue_key
    enrol_host = keys.enrol_host
    revoke_key = keys.revoke_key
    grant = keys.grant
    deny = keys.deny
    clear_grant = keys.clear_grant
    keys = keys.keys

    preview_erasure = erasing.preview_erasure
    erase = erasing.erase
    erase_stored = erasing.erase_stored
    finish_erasure = erasing.finish_erasure
    purge_store = erasing.purge_store
    verify = verifying.verify
    save_proof = proof.save_proof
    proof = proof.proof
    export = exporting.export
    export_part = exporting.export_part
    import_ = importing.import_
    propose_imported = importing.propose_imported
    rebuild = backup.rebuild
    backup = backup.backup

    current_workarea = workareas.current_workarea
    create_workarea = workareas.create_workarea
    init_project = workareas.init_project
    bind = workareas.bind
    bound_projects = workareas.bound_projects
    set_mode = workareas.set_mode
    set_crew = workareas.set_crew
    set_brief_limit = workareas.set_brief_limit
    propose_status = workareas.propose_status
    ratify_status = workareas.ratify_status
    workareas = workareas.workareas


@cache
def operations() -> dict[str, Operation[..., Any]]:
    """Every declared operation, by name."""
    members = (getattr(Troth, name) for name in list(vars(Troth)))
    return {member.name: member for member in members if isinstance(member, Operation)}


def open(
    home: StrPath | None = None,
    key: str | None = None,
    *,
    workarea: str | None = None,
    cwd: StrPath | None = None,
    agent: str | None = None,
) -> Troth:
    """Open a home, made on first use, or the server in TROTH_URL.

    A call that names no workarea uses `workarea`, else the project of `cwd`. With `agent`, calls
    are made as that agent of the key's person.
    """
    connection = connect(home, key, workarea=workarea, cwd=cwd, agent=agent)
    return Troth(connection, home).keep_folders_current()
