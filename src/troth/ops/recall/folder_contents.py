"""The store's side of a memory folder: what it shows, and what its edits propose."""

from collections import defaultdict
from contextlib import suppress

import msgspec

from troth.core import lookup
from troth.core.proposing import Draft, ErasedBefore, Quote, hold, propose, redraft, survey
from troth.model import events
from troth.model.claim import Claim
from troth.model.dates import from_micros
from troth.model.errors import Conflict, Invalid
from troth.model.review import Action
from troth.model.workarea import UNIVERSE, lineage
from troth.ops.memories.stating import read_claim
from troth.render.context import Line
from troth.render.folder import Contents, Rollout, mark
from troth.render.folder_edits import Edit
from troth.render.text import one_line
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.view import View

_OPENING = 300  # characters of the first request, which stand in for a model's summary


@operation("reads")
def folder_contents(
    caller: Caller, *, made_by: str | None = None, workarea: str | None = None
) -> Contents:
    """What a memory folder shows: a workarea with its ancestors, or for `universe` everything.

    If `made_by`, another key of the person's, reads other workareas of those, it is refused.
    """
    with caller.reading(workarea) as request:
        path, whole = request.here, request.here == UNIVERSE
        key, maker = request.key, request.directory.keys.get(made_by or "")
        if maker and maker.person == key.person:
            covered_paths = request.directory.nodes if whole else lineage(path)
            if any(maker.reads(each) != key.reads(each) for each in covered_paths):
                raise Conflict(
                    "folder.other_key",
                    f"It shows what the key {maker.name} reads, and {key.name} reads otherwise.",
                    "Run `troth render` on it, with the key whose view it should show.",
                )
        view = request.view("search" if whole else "injection")
        # One that is superseded from a later date is `retired` already, and holds until then.
        rows = view.select("m.no", "m.state <> 'held'", rest="ORDER BY m.no")
        nos = [no for (no,) in rows]
        # In a folder of every project, the other projects need the copy.
        memories = lookup.memories(view, nos if whole else view.once(nos))
        approved = {memory.id for memory in memories}
        for memory in memories:
            memory.conflicts = [id for id in memory.conflicts if id in approved]
        person = request.key.person
        places = defaultdict(list)
        for project, alias in request.db.rows(
            "SELECT workarea, alias FROM projects WHERE person IN (?, '') ORDER BY alias", person
        ):
            if (whole or project == path) and request.key.reads(project):
                places[project.removeprefix(f"{UNIVERSE}.")].append(mark(alias))
        covered = len(nos)
        if path == request.root:
            [(covered,)] = request.view("search").select("COUNT(*)", "m.state <> 'held'")
        first_entry = request.db.value("SELECT hash FROM journal WHERE seq = 1")
        return Contents(
            owner=mark(f"{first_entry}/{person}"),
            key=key.name,
            workarea=path,
            general=lineage(request.root),
            memories=memories,
            in_projects=covered - len(nos),
            topics=topics(view),
            rollouts=_rollouts(request, [p for p in view.scope.workareas if whole or p == path]),
            places=places,
        )


def topics(view: View) -> dict[str, str]:
    """The topic of each memory that has one. The latest approval counts."""
    in_force, bound = view.in_force()
    return dict(
        view.db.rows(
            "SELECT t.target, p.note FROM proposals p JOIN targets t ON t.proposal = p.id"
            f" WHERE p.action = 'topic' AND p.note <> '' AND {in_force} ORDER BY p.decided_at",
            *bound,
        )
    )


def _rollouts(request: Request, paths: list[str]) -> list[Rollout]:
    mine = "s.person = ? AND s.workarea IN (?*) AND s.erased = 0 AND s.extracted > 0"
    found: dict[int, dict[str, Line]] = defaultdict(dict)
    for session, id, text, state in request.db.rows(
        "SELECT s.no, m.id, m.text, m.state FROM evidence v JOIN episodes e ON e.no = v.episode"
        " JOIN sessions s ON s.no = e.session JOIN memories m ON m.id = v.memory"
        f" WHERE {mine} AND m.state IN ('held', 'approved') AND +m.shelf IN (?*) ORDER BY m.no",
        *(request.key.person, paths, list(request.review_view().shelves)),
    ):
        found[session][id] = Line(id, text, state == "held")
    rollouts = []
    for no, name, workarea, host, path, cwd, branch, began, ended, sealed, first in request.db.rows(
        "SELECT s.no, s.name, s.workarea, s.host, s.path, s.cwd, s.branch, s.started_at, s.last_at,"
        " (SELECT body FROM texts WHERE digest = s.summary),"
        f" (SELECT SUBSTR(t.body, 1, {_OPENING}) FROM episodes e JOIN texts t ON t.digest = e.text"
        "  WHERE e.session = s.no AND e.role = 'user' ORDER BY e.position LIMIT 1)"
        f" FROM sessions s WHERE {mine} ORDER BY s.no",
        *(request.key.person, paths),
    ):
        recap = msgspec.json.decode(sealed or "{}", type=events.RecapWords)
        opening = one_line(first or "") + "…" * (len(first or "") == _OPENING)
        rollouts.append(
            Rollout(
                name=name,
                workarea=workarea,
                host=host,
                path=path,
                cwd=cwd,
                branch=branch,
                started_at=from_micros(began),
                last_at=from_micros(ended),
                slug=recap.slug or " ".join(opening.split()[:6]),
                summary=recap.summary or (opening and f"It began: “{opening}”"),
                memories=[*found[no].values()],
            )
        )
    return rollouts


@operation("writes")
def propose_edits(caller: Caller, edits: list[Edit], *, workarea: str | None = None) -> list[str]:
    """Propose what was changed in a folder's file, or written in a note. Returns the new ids.

    Anyone who can write the folder may have done it, so the author is the import, never the person.
    """
    with caller.writing(workarea) as writing:
        return [id for edit in edits if (id := _propose_edit(writing, edit))]


def _propose_edit(writing: Writing, edit: Edit) -> str | None:
    by, path = writing.key.service("import"), writing.destination().path
    if edit.project:
        project = f"{UNIVERSE}.{edit.project}"
        known = project in writing.directory.nodes and writing.key.reads(project)
        path = project if known else path
    target = lookup.visible(writing, [edit.id]).get(edit.id) if edit.id else None
    if edit.id and writing.db.value(
        "SELECT 1 FROM memories WHERE id = ? AND state = 'erased'", edit.id
    ):
        return None
    evidence = [Quote(edit.text, "import", by.name, writing.now)]
    draft = Draft(text=edit.text, evidence=evidence, said_at=writing.now, tags=[edit.tag or ""])
    targets = []
    if target and target.memory and target.state in ("held", "approved"):
        path, targets, old = target.workarea, [target], redraft(writing, target.memory)
        waiting = writing.db.column(
            "SELECT COALESCE(m.text, '') FROM targets t JOIN proposals p ON p.id = t.proposal"
            " LEFT JOIN memories m ON m.id = p.id"
            " WHERE t.target = ? AND p.proposer = ? AND p.state IN ('held', 'rejected')",
            *(target.id, by.name),
        )
        if one_line(writing.home.redact(edit.text)) in map(one_line, (old.text, *waiting)):
            return None
        if not edit.text:
            note = "Its line was removed from a memory folder."
            return propose(writing, "retire", path, [target.id], by=by, note=note)
        draft.kind, draft.layer, draft.tags = old.kind, old.layer, old.tags
        draft.valid_from, draft.valid_until = old.valid_from, old.valid_until
        draft.claim = old.claim and _reclaimed(writing, old.claim, edit.text)
    elif not edit.text:
        return None
    path = writing.root if path == UNIVERSE and not targets else path
    likeness = survey(writing, draft, path, by)
    likeness.suspects = [no for no in likeness.suspects if not (target and no == target.memory)]
    try:
        action: Action = "supersede" if targets else "add"
        held = hold(writing, draft, path, likeness, by=by, action=action, targets=targets)
    except ErasedBefore:
        return None
    return None if held.duplicate_of else held.id


def _reclaimed(writing: Writing, old: Claim, text: str) -> Claim | None:
    """The claim of a line that keeps its form: `ana — plan=gold` with another value, or a `not`."""
    about, _, said = text.partition(" — ")
    words = said.removeprefix("not ").split()
    if about != old.about or not 0 < len(words) <= old.spelled.count("_") + 1:
        return None
    with suppress(Invalid):
        return read_claim(writing.home, about, "not:" * said.startswith("not ") + "_".join(words))
    return None
