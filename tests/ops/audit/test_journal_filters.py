"""What the journal tells its readers, and what the counts and the search leave out."""

import time

from promises import now, repository


def test_the_journal_is_filtered_by_person_action_and_date(memory, agent, member):
    memory.create_workarea("shop")
    ana = member("ana", grants=["shop"])
    ids = [agent.remember(about="a", claim=claim, workarea="shop").id for claim in "xy"]
    ana.approve(ids[0])
    then = now()
    memory.reject(ids[1])
    memory.undo()

    def doings(**which):
        return [(entry.doing, entry.id) for entry in memory.timeline(**which)]

    assert doings(person="Ana") == doings(action="approved") == [("approved", ids[0])]
    assert doings(after=then) == [("undone", ids[1]), ("rejected", ids[1])]
    assert doings(person="owner", action="proposed") == [("proposed", id) for id in ids[::-1]]


def test_the_journal_says_which_change_was_approved(memory, agent, cli):
    id = memory.remember("Use pnpm").id
    memory.approve(agent.retire(id).id)
    [entry] = memory.timeline(limit=1, text=True)
    assert (entry.detail, entry.targets) == ("approved, retire", [id])
    assert entry.text.startswith("Retire: Use pnpm")
    assert f"of {id}" in cli("timeline", "--action", "approved").out


def test_the_readers_of_an_erased_memory_see_that_it_was_erased(memory, member):
    memory.create_workarea("shop")
    ana, outsider = member("ana", grants=["shop"]), member("ben")
    shared = memory.remember("The zebra is shared", workarea="shop").id
    ana.approve(shared)
    for id in (shared, memory.remember("The walrus is private").id):
        memory.erase(id)
    seen = [e for e in ana.timeline(text=True) if e.doing in ("erased", "approved", "proposed")]
    assert [(e.doing, e.id, e.erased, e.text) for e in seen] == [
        ("erased", None, False, None),
        ("approved", shared, True, None),
        ("proposed", shared, True, None),
    ]
    assert not outsider.timeline(action="erased")


def test_an_approval_is_charted_on_its_own_day(memory, agent, monkeypatch):
    id, later = agent.remember("Use pnpm").id, time.time_ns() + 3 * 86_400 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    memory.approve(id)
    assert [day.memories for day in memory.activity(days=4)] == [0, 0, 0, 1]


def test_status_also_counts_all_that_the_console_shows(memory, open_troth, tmp_path):
    memory.create_workarea("shop")
    memory.remember("Use pnpm", workarea="shop")
    status = open_troth(cwd=repository(tmp_path / "blog")).status()
    assert (status.memories, status.in_all.memories) == (0, 1)


def test_a_search_for_an_id_finds_that_memory_and_one_for_nonsense_nothing(memory, agent):
    ids = [memory.remember(text).id for text in ("Use pnpm, never npm", "Run xargs on PostgreSQL")]
    assert [hit.id for hit in memory.search(f" {ids[0].upper()}")] == ids[:1]
    for query in (agent.remember("Tabs").id, "m_000000000000", "xqzvkw", "asdfghjkl qwrtp"):
        assert not memory.search(query), query
    assert memory.search("postgress")[0].id == ids[1]
