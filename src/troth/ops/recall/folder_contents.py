"""The store's side of a memory folder: what it shows, and what its edits propose."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from troth.core import lookup
from troth.core.claims import read_claim
from troth.core.evidence import Quote
from troth.core.proposing import Draft, ErasedBefore, hold, propose, redraft, survey
from troth.core.triggering import carried_over
from troth.model import events
from troth.model.claim import Claim
from troth.model.dates import from_micros
from troth.model.errors import Conflict, Invalid
from troth.model.review import Action
from troth.model.workarea import UNIVERSE, lineage
from troth.render.context import Line
from troth.render.folder import Contents, Rollout, mark
from troth.render.folder_edits import Edit
from troth.render.text import one_line
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import folders, memories, projects, proposals, unfiltered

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
        nos = memories.numbers(view, reviewed_only=True)
        # In a folder of every project, the other projects need the copy.
        listed = nos if whole else view.once(nos)
        shown, ends = lookup.memories(view, listed), memories.end_dates(view, listed)
        approved = {memory.id for memory in shown}
        for no, memory in zip(listed, shown, strict=True):
            memory.conflicts = [id for id in memory.conflicts if id in approved]
            if no in ends:  # it is superseded from a date to come
                memory.valid_until = from_micros(ends[no])
        places = defaultdict(list)
        for alias, project in projects.aliases(request.db, key.person):
            if (whole or project == path) and key.reads(project):
                places[project.removeprefix(f"{UNIVERSE}.")].append(mark(alias))
        covered = len(nos)
        if path == request.root:
            covered, _ = memories.count_by_review(request.view("search"))
        return Contents(
            owner=mark(f"{request.directory.salt}/{key.person}"),
            key=key.name,
            workarea=path,
            general=lineage(request.root),
            memories=shown,
            in_projects=covered - len(nos),
            topics=proposals.topics(view),
            rollouts=[*_rollouts(request, [p for p in view.scope.workareas if whole or p == path])],
            places=places,
        )


def _rollouts(request: Request, paths: list[str]) -> Iterator[Rollout]:
    view, extractor = request.review_view(), request.key.service("extractor").name
    yields = folders.yields(view, paths)
    for session in folders.sessions(view, paths, _OPENING):
        found = yields[session.no]
        recap = msgspec.json.decode(session.recap or "{}", type=events.RecapWords)
        opening = one_line(session.opening or "")
        if len(session.opening or "") == _OPENING:
            opening += "…"
        # A summary may repeat or rephrase what a person has since retired or rejected.
        if any(m.state in ("retired", "rejected") and m.decider != extractor for m in found):
            recap, opening = events.RecapWords(), ""
        yield Rollout(
            name=session.name,
            workarea=session.workarea,
            host=session.host,
            path=session.path,
            cwd=session.cwd,
            branch=session.branch,
            started_at=from_micros(session.started_at),
            last_at=from_micros(session.last_at),
            slug=recap.slug or " ".join(opening.split()[:6]),
            summary=recap.summary or (opening and f"It began: “{opening}”"),
            memories=[Line(m.id, m.text, m.state == "held") for m in found if m.text],
        )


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
    if edit.id and any(r.state == "erased" for r in unfiltered.records(writing.db, [edit.id])):
        return None
    evidence = [Quote(edit.text, "import", by.name, writing.now)]
    draft = Draft(text=edit.text, evidence=evidence, said_at=writing.now, tags=[edit.tag or ""])
    targets = []
    if target and target.memory and target.state in ("held", "approved"):
        path, targets, old = target.workarea, [target], redraft(writing, target.memory)
        waiting = unfiltered.earlier_edits(writing.db, target.id, by.name)
        if one_line(writing.home.redact(edit.text)) in map(one_line, (old.text, *waiting)):
            return None
        if not edit.text:
            note = "Its line was removed from a memory folder."
            return propose(writing, "retire", path, [target.id], by=by, note=note)
        draft.kind, draft.layer, draft.tags = old.kind, old.layer, old.tags
        draft.trigger = carried_over(old.trigger, edit.text)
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
        polarity = "not:" if said.startswith("not ") else ""
        return read_claim(writing.home, about, polarity + "_".join(words))
    return None
