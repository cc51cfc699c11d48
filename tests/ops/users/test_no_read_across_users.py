"""Random users, applications and keys. Every word carries its user's mark, and no other shows."""

import os
import random
import re
from collections import Counter
from contextlib import suppress

import msgspec
import pytest

from troth import TrothError
from troth.client import operations, user_operations
from troth.runtime.arguments import parameters_of

IDS = ["ana", "Ana", "ana ", "a.na", "ana@example.com", "ana%40example.com", "*", "universe", "ß"]
# No handle has these. They show that the visibility rule keeps users apart by itself.
BEYOND = ("search", "search_sessions", "learnings", "read", "why", "evidence", "inbox", "timeline")
MARK = re.compile(r"Zq\d+x|m_[0-9a-f]{12}")


@pytest.mark.parametrize("seed", range(int(os.environ.get("TROTH_TEST_SEEDS", 4))))
def test_no_operation_shows_one_user_anything_of_another(memory, open_troth, member, seed):
    chance, tally = random.Random(seed), Counter()
    for name in ("shop", "blog"):
        memory.create_workarea(name)
    memory.set_policy(chance.choice(["user-facts", "all-eligible"]))
    memory.set_mode("blog", "in_progress")
    server = member("server", person="owner", role="writer", held_by="agent")
    users = [(app, id) for app in (None, "shop", "blog") for id in chance.sample(IDS, 3)]
    whose, handles = {}, {}
    for app, id in users:
        keyed = open_troth(server.for_user(id, workarea=app).issue_key().key)
        handles[app, id] = [each.for_user(id, workarea=app) for each in (memory, server, keyed)]

    def write(user, handle, mark):
        whose[mark] = user
        kept = chance.choice(
            [
                lambda: handle.add(f"I live in {mark}. Always tell me about topic {mark}."),
                lambda: [handle.remember(f"The topic is {mark}", metadata={"topic": mark})],
                lambda: [handle.remember(about="topic", claim=f"value={mark}")],
                lambda: handle.add("I am a topic expert."),  # the same words from everybody
            ]
        )()
        for each in kept:
            assert whose.setdefault(each.id, user) == user

    def read(user, handle):
        ids = [mark for mark in whose if mark.startswith("m_")] or ["m_000000000000"]
        values = dict.fromkeys(("query", "prompt", "about", "goal", "topic", "file"), "topic")
        values |= {"id": chance.choice(ids), "ids": ids, "claim": "value=x", "limit": 1000}
        for name, operation in operations().items():
            if operation.effect != "reads" or not (name in user_operations() or name in BEYOND):
                continue
            given = {p.name for p in parameters_of(operation.function)} & values.keys()
            with suppress(TrothError):
                answer = handle.connection.call(operation, **{key: values[key] for key in given})
                shown = msgspec.json.encode(answer).decode().replace("zq", "Zq")
                marks = MARK.findall(shown)
                assert {whose[mark] for mark in marks} <= {user}, name
                tally["shown"] += len(marks) if name in user_operations() else 0

    def change_anothers(user, handle):
        if others := [id for id, of in whose.items() if id.startswith("m_") and of != user]:
            id = chance.choice(others)
            for attempt in (
                handle.retire,
                handle.why,
                lambda id: handle.remember("x", supersedes=id),
            ):
                with pytest.raises(TrothError) as caught:
                    attempt(id)
                assert caught.value.status == 404
            with pytest.raises(TrothError):
                handle.forget(id)
            tally["refused"] += 1

    for step in range(120):
        user = chance.choice(users)
        handle, roll = chance.choice(handles[user]), chance.random()
        if roll < 0.6:
            write(user, handle, f"Zq{step}x")
        elif roll < 0.8:
            read(user, handle)
        elif roll < 0.9:
            change_anothers(user, handle)
        elif waiting := memory.inbox():
            chosen = chance.choice(waiting.results)
            with suppress(TrothError):
                chance.choice([memory.approve, memory.reject])(chosen.id, workarea=user[0])
                tally["decided"] += 1
    assert not memory.search("topic live") and not memory.search_sessions("topic live")
    assert all(tally[kind] for kind in ("shown", "refused", "decided")) and memory.verify().ok
