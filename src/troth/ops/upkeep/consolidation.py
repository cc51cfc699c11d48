"""The store's side of consolidating: merges, supersessions, topics and skills, as one patch.

Only approved memories take part. What is held is reviewed first, so nothing is asked twice.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from troth.capture.compare import compare
from troth.capture.llm.answers import Advice, Group, Merge, Supersession, json_lines
from troth.core import lookup
from troth.core.proposing import ErasedBefore, Likeness, hold, propose, redraft
from troth.model.dates import from_micros
from troth.model.workarea import lineage, within
from troth.ops.recall.folder_contents import topics
from troth.ops.review.patches import bundle
from troth.ops.upkeep import maintenance
from troth.ops.upkeep.checks import Standing, Suggestion, duplicates, standing
from troth.ops.upkeep.clusters import by_topic
from troth.ops.upkeep.patterns import Pattern, hold_patterns, procedure_drafts, quotable
from troth.render.text import one_line
from troth.runtime.arguments import Offset
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import cursors

_TOPIC = "consolidated"
_FEW = 20  # memories: a workarea with fewer reads well enough without topics
_HEADINGS = 50  # a topic holds at least one memory in so many: fewer share a word by chance


class Batch(Struct):
    workarea: str
    reached: int  # the last approval that it covers
    data: str = ""  # for a model


class Inputs(Struct):
    batches: list[Batch]
    hours_since: float | None  # the last consolidation


class Bundled(Struct):
    patch: str | None = None
    actions: dict[str, int] = {}
    dropped: int = 0  # of the model's suggestions


@operation("reads")
def consolidation_inputs(
    caller: Caller,
    *,
    characters: Annotated[int, Meta(ge=0, le=10**8)] = 0,
    top: Offset = 0,
    workarea: str | None = None,
) -> Inputs:
    """What was approved since the last run. With `characters`, in batches for a model."""
    with caller.reading(workarea) as request:
        marks = cursors.of_topic(request.db, request.key.person, _TOPIC)
        batches, named = list[Batch](), topics(request.view("search"))
        for path, memories in _by_workarea(request, top).items():
            since = int(marks.get(_mark(path, bool(characters)), 0))
            new = sorted(
                (m for m in memories if m.approved_at > since), key=lambda m: m.approved_at
            )
            if new and characters and len(memories) > 1:
                batches += _batches(request, new, memories, named, characters)
            elif new:
                batches.append(Batch(path, new[-1].approved_at))
        last = marks.get("last")
        return Inputs(batches, (request.now - int(last)) / 3.6e9 if last else None)


def _mark(path: str, by_model: bool) -> str:
    return f"{'model' if by_model else 'rules'}:{path}"


def _by_workarea(request: Request, top: int) -> dict[str, list[Standing]]:
    memories = maintenance.writable(request, standing(request))
    if top:
        used = Counter(request.db.column("SELECT memory FROM signals WHERE signal = 'cited'"))
        memories = sorted(sorted(memories, key=lambda m: (used[m.id], m.no))[-top:])
    found = defaultdict(list)
    for memory in memories:
        found[memory.workarea].append(memory)
    return found


def _batches(
    request: Request, new: list[Standing], every: list[Standing], named: dict[str, str], room: int
) -> Iterator[Batch]:
    """All of a small workarea. Of a large one, each new memory beside those most like it."""
    said: dict[int, int] = dict(
        request.db.rows("SELECT no, said_at FROM memories WHERE no IN (?*)", _nos(every))
    )
    lines = {}
    for m in every:
        record = {"id": m.id, "said": f"{from_micros(said[m.no]):%Y-%m-%d %H:%M}"}
        record |= {"text": request.home.redact(m.text), "topic": named.get(m.id, "")}
        if len(line := json_lines([record])) < room // 2:  # a longer one is a document
            lines[m.no] = line
    path = every[0].workarea
    if sum(map(len, lines.values())) <= room:
        yield Batch(path, new[-1].approved_at, "\n".join(lines.values()))
        return
    shelves = request.view("search", at=path).shelves
    batch, reached = dict[int, str](), 0
    for memory in new:
        near = [memory.no, *request.home.index.neighbours(memory.text, shelves=shelves, limit=4)]
        more = {no: lines[no] for no in near if no in lines}
        while sum(map(len, more.values())) > room:
            more.popitem()
        if sum(map(len, (batch | more).values())) > room:
            yield Batch(path, reached, "\n".join(batch.values()))
            batch = {}
        batch, reached = batch | more, memory.approved_at
    yield Batch(path, reached, "\n".join(batch.values()))


def _nos(memories: list[Standing]) -> list[int]:
    return [memory.no for memory in memories]


class _Taken(NamedTuple):
    asked: set[tuple[str, str]]
    grouped: set[str]  # the memories that have been offered a topic


def _taken(request: Request) -> _Taken:
    grouped = request.db.column(
        "SELECT t.target FROM proposals p JOIN targets t ON t.proposal = p.id"
        " WHERE p.action = 'topic' AND (p.person = ? OR p.shared_at IS NOT NULL)",
        request.key.person,
    )
    return _Taken(maintenance.asked(request), set(grouped))


class _Scan(NamedTuple):
    """What the rules find in one workarea. That takes long, so no write waits for it."""

    memories: list[Standing]
    repeats: list[Suggestion]
    suspected: list[tuple[str, str]]
    procedures: list[Pattern]
    topics: list[Group]


def _scan(request: Request, memories: list[Standing], taken: _Taken, by_rules: bool) -> _Scan:
    free = [m for m in memories if (m.id, "") not in taken.asked]
    repeats = [s for s in duplicates(request, free) if (s.id, s.action) not in taken.asked]
    repeated, ids = {s.id for s in repeats}, {m.no: m.id for m in memories}
    left = [m for m in free if m.id not in repeated]
    suspected = [
        (ids[other], ids[later])
        for later, other, cause in request.view("search").disputes(ids)
        if cause == "suspected" and later in ids and other in ids
    ]
    groups = []
    if by_rules and len(left) >= _FEW:
        loose = [m for m in left if m.id not in taken.grouped and m.tags == "[]"]
        found = by_topic(loose, max(3, len(left) // _HEADINGS))
        groups = [Group(str(c.topic), [m.id for m in c.members]) for c in found]
    return _Scan(memories, repeats, suspected, [*procedure_drafts(request, left)], groups)


@operation("writes", stepwise=True)
def propose_consolidation(
    caller: Caller,
    reached: dict[str, int],
    advice: list[Advice] | None = None,
    *,
    top: Offset = 0,
    workarea: str | None = None,
) -> Bundled:
    """Propose what the rules find in these workareas, and what holds up of a model's `advice`."""
    with caller.reading(workarea) as request:
        taken = _taken(request)
        scans = {
            path: _scan(request, memories, taken, advice is None)
            for path, memories in _by_workarea(request, top).items()
            if path in reached
        }
    with caller.writing(workarea) as writing:
        patch = _Patch(writing)
        for path, scan in scans.items():
            patch.add(scan, advice or [])
            writing.keep(_TOPIC, _mark(path, advice is not None), str(reached[path]))
        writing.keep(_TOPIC, "last", str(writing.now))
        offered = sum(len(a.merges + a.supersessions + a.topics + a.skills) for a in advice or ())
        result = Bundled(dropped=offered - patch.taken)
        if records := lookup.records(writing, "p.id IN (?*)", patch.ids):
            paths = [record.workarea for record in records]
            above = next(p for p in lineage(paths[0]) if all(within(path, p) for path in paths))
            result.patch = bundle(writing, above, "consolidation", patch.ids)
            result.actions = dict(Counter(record.action for record in records))
        return result


class _Patch:
    """Each memory is ended once at most, and nothing else is proposed for one that is."""

    def __init__(self, writing: Writing) -> None:
        self.writing, self.by = writing, writing.key.service("upkeep")
        self.ids: list[str] = []
        self.taken = 0
        self.free: dict[str, Standing] = {}
        self.asked, self.grouped = _taken(writing)

    def add(self, scan: _Scan, given: list[Advice]) -> None:
        """Another run, a review or an erasure may have come between the scan and this."""
        writing = self.writing
        sql = "SELECT no FROM memories WHERE no IN (?*) AND state <> 'approved'"
        ended = set(writing.db.column(sql, _nos(scan.memories)))
        self.free = {
            m.id: m
            for m in maintenance.writable(writing, scan.memories)
            if m.no not in ended and (m.id, "") not in self.asked
        }
        repeats = [repeat for repeat in scan.repeats if self._members([repeat.id], repeat.action)]
        self.ids += maintenance.propose_suggested(writing, repeats)
        for repeat in repeats:
            del self.free[repeat.id]
        for pair in scan.suspected:
            self._supersede(Supersession(*pair), Supersession(*pair[::-1]))
        self.taken += sum(self._supersede(each) for a in given for each in a.supersessions)
        self.taken += sum(self._merge(each) for a in given for each in a.merges)
        self.taken += sum(self._skill(each) for a in given for each in a.skills)
        self.taken += sum(self._topic(each) for a in given for each in a.topics)
        steps = [step for draft in scan.procedures for step in self._members(draft.premises)]
        unused = {step.id for step in quotable(writing, steps, "kind = 'procedure'")}
        drafts = [draft for draft in scan.procedures if unused.issuperset(draft.premises)]
        self.ids += hold_patterns(writing, drafts)
        for topic in scan.topics:
            self._topic(topic)

    def _members(self, ids: list[str], action: str = "") -> list[Standing]:
        """None of them, unless all are free and have not had this change rejected."""
        usable = all(id in self.free and (id, action) not in self.asked for id in ids)
        return [self.free[id] for id in dict.fromkeys(ids)] if usable else []

    def _open(self, memory: Standing) -> bool:
        """Whether a proposal made of its words would show them to no new reader."""
        person = self.writing.key.person
        return memory.shared or self.writing.directory.private_to(person, memory.workarea)

    def _supersede(self, *either: Supersession) -> bool:
        """The link keeps the history, and makes the patch stale if the newer one ends first."""
        for pair in either:
            if not (self._members([pair.older], "retire") and pair.newer in self.free):
                continue
            ids, path = [pair.newer, pair.older], self.free[pair.older].workarea
            newer, older = (redraft(self.writing, self.free[id].no) for id in ids)
            if newer.said_at > older.said_at:
                note = f"It seems superseded by {pair.newer}, which was said later."
                self.ids += [
                    propose(self.writing, "link", path, ids, by=self.by, label="amends"),
                    propose(self.writing, "retire", path, ids[1:], by=self.by, note=note),
                ]
                self.asked.add((pair.newer, "merge"))
                del self.free[pair.older]
                return True
        return False

    def _merge(self, merge: Merge) -> bool:
        from troth.capture.llm.support import share

        writing, members = self.writing, self._members(merge.ids, "merge")
        texts = [memory.text for memory in members]
        if (
            len(members) < 2
            or not all(self._open(memory) and not memory.about for memory in members)
            or len({memory.valid_until for memory in members}) > 1
            or not set(_nos(members)).isdisjoint(writing.view("search").brief())
            or share(merge.text, "\n".join(texts)) < 3 / 4
            or any(share(text, merge.text) < 1 / 2 for text in texts)
            or any("conflict" in compare(text, texts) for text in (merge.text, *texts))
        ):
            return False
        drafts = [redraft(writing, memory.no) for memory in members]
        draft = max(drafts, key=lambda draft: draft.said_at)
        draft.text, draft.layer = merge.text, min(each.layer for each in drafts)
        draft.evidence = [quote for each in drafts for quote in each.evidence]
        draft.tags = [*dict.fromkeys(tag for each in drafts for tag in each.tags)]
        path, targets = members[0].workarea, lookup.records(writing, "p.id IN (?*)", merge.ids)
        try:
            held = hold(
                writing, draft, path, Likeness(), by=self.by, action="merge", targets=targets
            )
        except ErasedBefore:
            return False
        self.ids.append(held.id)
        for memory in members:
            del self.free[memory.id]
        return True

    def _skill(self, skill: Group) -> bool:
        """Its steps are the memories' own words. The model gives only their order and a name."""
        members, name = self._members(skill.ids), one_line(skill.name)[:60]
        unused = quotable(self.writing, members, "kind = 'procedure'")
        if len(members) < 2 or unused != members or not name:
            return False
        steps = (f"{number}. {one_line(step.text)}" for number, step in enumerate(members, 1))
        pattern = Pattern(
            workarea=members[0].workarea,
            kind="procedure",
            premises=[step.id for step in members],
            text="\n".join([f"Procedure for {name}:", *steps]),
        )
        self.ids += (made := hold_patterns(self.writing, [pattern]))
        return bool(made)

    def _topic(self, topic: Group) -> bool:
        ids = [id for id in dict.fromkeys(topic.ids) if id in self.free and id not in self.grouped]
        ids = [m.id for m in self._members(ids) if self._open(m)]
        if not (ids and (name := one_line(topic.name)[:60])):
            return False
        path = self.free[ids[0]].workarea
        self.ids.append(propose(self.writing, "topic", path, ids, by=self.by, note=name))
        self.grouped.update(ids)
        return True
