"""The library. Each method is an operation that every other surface reaches too."""

from functools import cache
from typing import TYPE_CHECKING, Any, Self

from troth.runtime.caller import Caller
from troth.runtime.connecting import connect
from troth.runtime.deferred import Deferred
from troth.runtime.home import StrPath, has_folders, home_path
from troth.runtime.operation import Client, Connection, Operation
from troth.runtime.pacing import Paced
from troth.runtime.unfinished import is_unfinished
from troth.user import User

if TYPE_CHECKING:
    import troth.ops.access.keys
    import troth.ops.access.logins
    import troth.ops.access.moving
    import troth.ops.access.workareas
    import troth.ops.audit.history
    import troth.ops.audit.proof
    import troth.ops.audit.status
    import troth.ops.audit.verifying
    import troth.ops.erasure.erasing
    import troth.ops.memories.beliefs
    import troth.ops.memories.changes
    import troth.ops.memories.graph
    import troth.ops.memories.reading
    import troth.ops.memories.stating
    import troth.ops.memories.why
    import troth.ops.past.report
    import troth.ops.past.sessions
    import troth.ops.past.work
    import troth.ops.portability.exporting
    import troth.ops.portability.importing
    import troth.ops.recall.deliveries
    import troth.ops.recall.folder_contents
    import troth.ops.recall.handoff
    import troth.ops.recall.injection
    import troth.ops.recall.search
    import troth.ops.recall.tool_calls
    import troth.ops.review.inbox
    import troth.ops.review.patches
    import troth.ops.review.rewording
    import troth.ops.review.undoing
    import troth.ops.sessions.batches
    import troth.ops.sessions.citations
    import troth.ops.sessions.extraction
    import troth.ops.sessions.findings
    import troth.ops.sessions.jobs
    import troth.ops.sessions.notes
    import troth.ops.sessions.old_calls
    import troth.ops.sessions.storing
    import troth.ops.sharing.following
    import troth.ops.sharing.leaving
    import troth.ops.upkeep.consolidation
    import troth.ops.upkeep.presets
    import troth.workflows.backup
    import troth.workflows.erasing
    import troth.workflows.exporting
    import troth.workflows.folders
    import troth.workflows.importing
    import troth.workflows.ingest
    import troth.workflows.mirroring
    import troth.workflows.phases
    import troth.workflows.sharing
    import troth.workflows.syncing
else:
    troth = Deferred("troth")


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

    def for_user(self, id: str, *, workarea: str | None = None) -> User:
        """One user of an application, by any string. `workarea` is the application's."""
        return User(self, id, workarea)

    def close(self) -> None:
        self._following.finish()
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    remember = troth.ops.memories.stating.remember
    read = troth.ops.memories.reading.read
    learnings = troth.ops.memories.reading.learnings
    edit = troth.ops.memories.stating.edit
    set_trigger = troth.ops.memories.stating.set_trigger
    retire = troth.ops.memories.changes.retire
    restore = troth.ops.memories.stating.restore
    promote = troth.ops.memories.stating.promote
    link = troth.ops.memories.changes.link
    feedback = troth.ops.memories.changes.feedback
    brief = troth.ops.memories.reading.brief
    mark_brief = troth.ops.memories.changes.mark_brief

    inbox = troth.ops.review.inbox.inbox
    approve = troth.ops.review.inbox.approve
    reject = troth.ops.review.inbox.reject
    reword = troth.ops.review.rewording.reword
    withdraw = troth.ops.review.rewording.withdraw
    undo = troth.ops.review.undoing.undo
    policy = troth.ops.review.inbox.policy
    set_policy = troth.ops.review.inbox.set_policy

    curate = troth.ops.review.patches.curate
    patch = troth.ops.review.patches.patch
    apply_patch = troth.ops.review.patches.apply_patch
    reject_patch = troth.ops.review.patches.reject_patch
    revert_patch = troth.ops.review.patches.revert_patch
    patches = troth.ops.review.patches.patches

    plan_maintenance = troth.ops.upkeep.presets.plan_maintenance
    maintain = troth.ops.upkeep.presets.maintain
    meta = troth.ops.upkeep.presets.meta
    procedures = troth.ops.upkeep.presets.procedures
    propose_procedures = troth.ops.upkeep.presets.propose_procedures
    diagnostics = troth.ops.upkeep.presets.diagnostics
    graph = troth.ops.memories.graph.graph
    timeline = troth.ops.audit.history.timeline
    activity = troth.ops.past.report.activity
    handoff = troth.ops.recall.handoff.handoff

    scratchpad = troth.ops.sessions.notes.scratchpad
    edit_scratchpad = troth.ops.sessions.notes.edit_scratchpad
    note = troth.ops.sessions.notes.note
    episode = troth.ops.sessions.notes.episode
    notes = troth.ops.sessions.notes.notes

    believes = troth.ops.memories.beliefs.believes
    recall = troth.ops.memories.beliefs.recall
    conflicts = troth.ops.memories.beliefs.conflicts
    oppose = troth.ops.memories.beliefs.oppose
    merge_subjects = troth.ops.memories.beliefs.merge_subjects
    evidence = troth.ops.memories.why.evidence
    why = troth.ops.memories.why.why

    search_sessions = troth.ops.recall.search.search_sessions
    index = troth.ops.recall.search.index
    search = troth.ops.recall.search.search

    sessions = troth.ops.past.sessions.sessions
    session = troth.ops.past.sessions.session
    past_edits = troth.ops.past.work.past_edits
    past_errors = troth.ops.past.work.past_errors
    past_commands = troth.ops.past.work.past_commands
    report = troth.ops.past.report.report

    add_session = troth.ops.sessions.storing.add_session
    sync_sessions = troth.workflows.syncing.sync_sessions
    extract_sessions = troth.ops.sessions.extraction.extract_sessions
    ingest = troth.workflows.ingest.ingest
    observe = troth.ops.sessions.extraction.observe
    learn = troth.ops.sessions.extraction.learn

    extract = troth.workflows.phases.extract
    consolidate = troth.workflows.phases.consolidate
    render = troth.workflows.folders.render
    update_folders = troth.workflows.folders.update_folders
    folder_status = troth.workflows.folders.folder_status

    opening_context = troth.ops.recall.injection.opening_context
    prompt_context = troth.ops.recall.injection.prompt_context
    before_call = troth.ops.recall.tool_calls.before_call
    after_call = troth.ops.recall.tool_calls.after_call

    status = troth.ops.audit.status.status
    whoami = troth.ops.access.keys.whoami
    login_link = troth.ops.access.logins.login_link
    issue_key = troth.ops.access.keys.issue_key
    enrol_host = troth.ops.access.keys.enrol_host
    revoke_key = troth.ops.access.keys.revoke_key
    grant = troth.ops.access.keys.grant
    deny = troth.ops.access.keys.deny
    clear_grant = troth.ops.access.keys.clear_grant
    keys = troth.ops.access.keys.keys

    preview_erasure = troth.ops.erasure.erasing.preview_erasure
    erase = troth.workflows.erasing.erase
    finish_erasure = troth.workflows.erasing.finish_erasure
    verify = troth.ops.audit.verifying.verify
    save_proof = troth.workflows.exporting.save_proof
    proof = troth.ops.audit.proof.proof
    export = troth.workflows.exporting.export
    import_ = troth.workflows.importing.import_
    share = troth.workflows.sharing.share
    trust_branch = troth.ops.sharing.following.trust_branch
    sync = troth.workflows.mirroring.sync
    pairing_code = troth.workflows.mirroring.pairing_code
    rebuild = troth.workflows.backup.rebuild
    backup = troth.workflows.backup.backup

    current_workarea = troth.ops.access.workareas.current_workarea
    create_workarea = troth.ops.access.workareas.create_workarea
    init_project = troth.ops.access.workareas.init_project
    bind = troth.ops.access.workareas.bind
    move = troth.ops.access.moving.move
    alike_workareas = troth.ops.access.moving.alike_workareas
    join_workareas = troth.ops.access.moving.join_workareas
    split_project = troth.ops.access.moving.split_project
    set_mode = troth.ops.access.workareas.set_mode
    set_crew = troth.ops.access.workareas.set_crew
    set_brief_limit = troth.ops.access.workareas.set_brief_limit
    propose_status = troth.ops.access.workareas.propose_status
    ratify_status = troth.ops.access.workareas.ratify_status
    workareas = troth.ops.access.workareas.workareas


class Plumbing(Client):
    """The steps of workflows such as `ingest`. They are operations so that a server has them."""

    def __init__(self, memory: Troth) -> None:
        super().__init__(memory.connection, memory.home)
        self.after_deciding = memory.after_deciding

    keep_source = troth.ops.memories.stating.keep_source
    declarations = troth.ops.memories.beliefs.declarations
    retiring = troth.ops.memories.changes.retiring
    turns_of = troth.ops.sessions.notes.turns_of
    bookmarks = troth.ops.sessions.storing.bookmarks
    set_bookmarks = troth.ops.sessions.storing.set_bookmarks
    old_sessions = troth.ops.sessions.old_calls.old_sessions
    mark_calls = troth.ops.sessions.old_calls.mark_calls
    learn_from_failures = troth.ops.sessions.extraction.learn_from_failures
    bound_projects = troth.ops.access.workareas.bound_projects
    settle_projects = troth.ops.access.moving.settle_projects

    pending_jobs = troth.ops.sessions.jobs.pending_jobs
    lease_job = troth.ops.sessions.jobs.lease_job
    renew_jobs = troth.ops.sessions.jobs.renew_jobs
    release_job = troth.ops.sessions.jobs.release_job
    next_batch = troth.ops.sessions.batches.next_batch
    store_reading = troth.ops.sessions.findings.store_reading

    consolidation_inputs = troth.ops.upkeep.consolidation.consolidation_inputs
    propose_consolidation = troth.ops.upkeep.consolidation.propose_consolidation
    check_ground = troth.ops.upkeep.presets.check_ground
    mistakes = troth.ops.past.report.mistakes
    propose_edits = troth.ops.recall.folder_contents.propose_edits
    folder_contents = troth.ops.recall.folder_contents.folder_contents
    triggers = troth.ops.recall.tool_calls.triggers
    log_delivery = troth.ops.recall.deliveries.log_delivery
    record_layouts = troth.ops.sessions.citations.record_layouts

    erase_stored = troth.ops.erasure.erasing.erase_stored
    purge_store = troth.ops.erasure.erasing.purge_store
    export_part = troth.ops.portability.exporting.export_part
    propose_imported = troth.ops.portability.importing.propose_imported
    follow_branch = troth.ops.sharing.following.follow_branch
    plan_sharing = troth.ops.sharing.leaving.plan_sharing
    take_shared = troth.ops.sharing.leaving.take_shared
    choose_shared = troth.ops.sharing.leaving.choose_shared
    already_told = troth.ops.recall.injection.already_told


@cache
def operations() -> dict[str, Operation[..., Any]]:
    """Every declared operation, by name."""
    return _declared(Troth, Plumbing, User)


@cache
def user_operations() -> dict[str, Operation[..., Any]]:
    """Those that can be called for one user, and so with a key that is limited to one."""
    return _declared(User)


def _declared(*owners: type) -> dict[str, Operation[..., Any]]:
    members = (getattr(owner, name) for owner in owners for name in list(vars(owner)))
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
    memory = Troth(connection, home).keep_folders_current()
    if is_unfinished(memory.home):
        from troth.workflows.erasing import finish_abandoned

        finish_abandoned(memory)
    return memory
