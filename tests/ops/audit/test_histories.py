"""Whatever people did and erased, the journal alone gives the same store again."""

import random
from contextlib import suppress

import pytest

from troth import TrothError, Turn
from troth.model import events

THINGS = [f"{a} {b}" for a in ("amber", "basalt", "cobalt") for b in ("heron", "ibis", "jackdaw")]


def live(people, areas, chance, steps):
    ids = []

    def said():
        return f"We always use {chance.choice(THINGS)} for {chance.choice(THINGS)}"

    def recap(who):
        with who.connection.writing() as writing:
            sql = "SELECT no, turns FROM sessions WHERE person = ? AND erased = 0"
            for no, turns in writing.db.rows(sql, writing.key.person)[-1:]:
                summary = writing.journal.seal(events.RecapWords(said()))
                writing.append(events.SessionExtracted(no, turns, summary))

    for _ in range(steps):
        who, at, pick = chance.choice(people), chance.choice(areas), chance.choice
        id, other, text = pick(ids or ["m_"]), pick(ids or ["m_"]), said()
        subject, session = pick(THINGS[:3]), f"s{chance.randrange(5)}"
        turns = [Turn(pick(["user", "tool"]), f"Hi. {said()}.", pick(THINGS)) for _ in range(3)]
        claim = {"about": subject, "claim": f"plan={pick('abc')}", "note": text}
        calls = [
            *[(who.remember, [text], {"note": said(), "workarea": at})] * 3,
            *[(who.remember, [], {**claim, "workarea": at})] * 3,
            (who.remember, [text], {"because": [id], "workarea": at}),
            (who.remember, [text], {"supersedes": id}),
            *[(who.add_session, [session, turns], {"workarea": at})] * 2,
            *[(who.approve, [id], {"reason": text})] * 4,
            (who.approve, [id], {"conflicts": pick(["supersede", "compatible"])}),
            (who.reject, [id], {"reason": text}),
            (who.extract_sessions, [], {}),
            (who.edit, [id, text], {}),
            (who.retire, [id], {"reason": text}),
            (pick([who.promote, who.restore, who.mark_brief]), [id], {}),
            (who.link, [id, pick(["contradicts", "compatible"]), other], {"note": text}),
            (who.merge_subjects, [subject, pick(THINGS[:3])], {"workarea": at}),
            (who.set_crew, [at, {"lead": text}], {}),
            (who.curate, [], {}),
            (recap, [who], {}),
            *[(who.erase, [pick([id, id, f"e_{chance.randrange(12)}", session])], {})] * 2,
            (who.erase, [], pick([{"about": subject}] * 3 + [{"everything_in": at}])),
        ]
        action, args, kwargs = pick(calls)
        with suppress(TrothError):
            ids += filter(None, [getattr(action(*args, **kwargs), "id", None)])
        ids += [proposal.id for proposal in who.inbox(limit=2)]
        ids = ids[-25:]
        who.conflicts()


@pytest.mark.parametrize("seed", range(4))
def test_rebuilding_or_moving_a_home_changes_nothing(
    memory, member, dump, open_other, tmp_path, seed
):
    team = memory.create_workarea("team", parent="universe").path
    people = [member(name, grants=[team]) for name in ("ana", "ben")]
    memory.grant("ana", "universe", only=True)
    live(people, [team, team, "ana", "ben"], random.Random(seed), steps=150)

    before, verified = dump(memory), memory.verify()
    assert verified.fault is None and verified.erasures
    memory.rebuild()
    assert dump(memory) == before and memory.verify() == verified
    moved = open_other()
    moved.import_(memory.export(tmp_path / "all.jsonl").path)
    assert dump(moved) == before
