"""The store's side of consolidating: merges, supersessions, topics and skills, as one patch.

Only approved memories take part. What is held is reviewed first, so nothing is asked twice.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from troth.capture.compare import compare
from troth.capture.llm.answers import Advice, json_lines
from troth.model.dates import from_micros
from troth.model.workarea import lineage, within
from troth.ops.review.patches import bundle
from troth.ops.upkeep import rules
from troth.ops.upkeep.clusters import by_workarea
from troth.ops.upkeep.engine import Change, Scan, propose_all
from troth.render.text import one_line
from troth.runtime.arguments import Offset
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.store.queries import proposals
from troth.store.queries.upkeep import Approved
from troth.store.working import cursors

_TOPIC = "consolidated"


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
        batches, named = list[Batch](), proposals.topics(request.view("search"))
        for path, memories in by_workarea(_scan(request, top).memories).items():
            since = int(marks.get(_mark(path, bool(characters)), 0))
            new = [memory for memory in memories if memory.decided_at > since]
            new.sort(key=lambda memory: memory.decided_at)
            if new and characters and len(memories) > 1:
                batches += _batches(request, new, memories, named, characters)
            elif new:
                batches.append(Batch(path, new[-1].decided_at))
        last = marks.get("last")
        return Inputs(batches, (request.now - int(last)) / 3.6e9 if last else None)


def _mark(path: str, by_model: bool) -> str:
    return f"{'model' if by_model else 'rules'}:{path}"


def _scan(request: Request, top: int) -> Scan:
    """The memories that the caller can change. With `top`, only the most cited and the newest."""
    scan = Scan(request, only_writable=True)
    if top:
        cited = Counter(id for id, used in scan.signals.items() for s, _ in used if s == "cited")
        scan.memories = sorted(sorted(scan.memories, key=lambda m: (cited[m.id], m.no))[-top:])
    return scan


def _batches(
    request: Request, new: list[Approved], every: list[Approved], named: dict[str, str], room: int
) -> Iterator[Batch]:
    """All of a small workarea. Of a large one, each new memory beside those most like it."""
    lines = {}
    for m in every:
        record = {"id": m.id, "said": f"{from_micros(m.said_at):%Y-%m-%d %H:%M}"}
        record |= {"text": request.home.redact(m.text), "topic": named.get(m.id, "")}
        if len(line := json_lines([record])) < room // 2:  # a longer one is a document
            lines[m.no] = line
    path = every[0].workarea
    if sum(map(len, lines.values())) <= room:
        yield Batch(path, new[-1].decided_at, "\n".join(lines.values()))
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
        batch, reached = batch | more, memory.decided_at
    yield Batch(path, reached, "\n".join(batch.values()))


@operation("writes", stepwise=True)
def propose_consolidation(
    caller: Caller,
    reached: dict[str, int],
    advice: list[Advice] | None = None,
    *,
    top: Offset = 0,
    workarea: str | None = None,
) -> Bundled:
    """Propose what the rules find in these workareas, and the sound part of a model's `advice`."""
    with caller.reading(workarea) as request:
        scan = _scan(request, top)
        unchanged = (m for m in scan.memories if (m.id, "waiting") not in scan.closed)
        scan.memories = [memory for memory in unchanged if memory.workarea in reached]
        changes = [*rules.run(scan, "consolidation")]
        if advice is None:
            changes += rules.run(scan, "grouping")
        else:  # the model's topics take the place of the rules'
            changes += scan.admit(_advised(scan, advice))
            changes += rules.run(scan, "procedures")
    with caller.writing(workarea) as writing:
        made = propose_all(writing, changes)
        for path, last in reached.items():
            if path in scan.writable:
                writing.keep(_TOPIC, _mark(path, advice is not None), str(last))
        writing.keep(_TOPIC, "last", str(writing.now))
        offered = sum(len(a.merges + a.supersessions + a.topics + a.skills) for a in advice or ())
        result = Bundled(dropped=offered - sum(change.rule == "advice" for change in made))
        if paths := [change.workarea for change in made]:
            above = next(p for p in lineage(paths[0]) if all(within(path, p) for path in paths))
            result.patch = bundle(writing, above, "consolidation", [str(c.id) for c in made])
            result.actions = dict(Counter(change.action for change in made))
        return result


def _advised(scan: Scan, advice: list[Advice]) -> Iterator[Change]:
    """A model's suggestions, as changes. It chooses, orders and names, and adds no facts."""
    known = {memory.id: memory for memory in scan.memories}

    def members(ids: list[str]) -> list[Approved]:
        """Their memories, or an empty list unless all are known and in one workarea."""
        found = [known[id] for id in dict.fromkeys(ids) if id in known]
        return found if len(found) == len(set(ids)) and len(by_workarea(found)) == 1 else []

    for pair in (pair for each in advice for pair in each.supersessions):
        if len(both := members([pair.older, pair.newer])) == 2:
            yield from rules.supersession("advice", *both)
    for merge in (merge for each in advice for merge in each.merges):
        if _merges(scan, same := members(merge.ids), merge.text):
            yield Change("advice", "merge", same, text=merge.text)
    for skill in (skill for each in advice for skill in each.skills):
        if len(steps := members(skill.ids)) > 1 and (name := one_line(skill.name)[:60]):
            text = rules.procedure_text(name, (one_line(step.text) for step in steps))
            yield Change("advice", "add", steps, text=text)
    for topic in (topic for each in advice for topic in each.topics):
        ids = [id for id in topic.ids if id in known and scan.allows(known[id], "topic")]
        if (group := members(ids)) and (name := one_line(topic.name)[:60]):
            yield Change("advice", "topic", group, name)


def _merges(scan: Scan, members: list[Approved], merged: str) -> bool:
    """Whether one text can stand for these memories, with nothing invented and nothing lost."""
    from troth.capture.llm.support import share

    texts = [memory.text for memory in members]
    return (
        len(members) > 1
        and not any(memory.about or memory.no in scan.pinned for memory in members)
        and len({memory.valid_until for memory in members}) == 1
        and share(merged, "\n".join(texts)) >= 3 / 4
        and all(share(text, merged) >= 1 / 2 for text in texts)
        and not any("conflict" in compare(text, texts) for text in (merged, *texts))
    )
