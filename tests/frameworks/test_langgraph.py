import asyncio
import random

import pytest

from troth import TrothError

pytest.importorskip("langgraph")
from langgraph.store.memory import InMemoryStore

from troth.frameworks.langgraph import TrothStore

ANA = ("memories", "ana")


@pytest.fixture
def store(memory):
    return TrothStore(memory, user_at=1)


@pytest.mark.parametrize("policy", ["off", "user-facts"])
@pytest.mark.parametrize("who", ["memory", "agent"])
def test_it_answers_as_langgraphs_own_store_does(memory, policy, who, request):
    memory.set_policy(policy)
    chance, theirs = random.Random(1), InMemoryStore()
    ours = TrothStore(request.getfixturevalue(who), user_at=1)

    def state(store, user):
        found = store.search(("memories", user), filter={"n": {"$gte": 1}}, limit=100)
        got = store.get(("memories", user), "a")
        items = sorted((item.namespace, item.key, str(item.value)) for item in found)
        return items, got and got.value

    for _ in range(80):
        user = chance.choice(["ana", "Ana"])
        namespace = ("memories", user, *chance.choice([(), ("food",)]))
        key, deletes = chance.choice("ab"), chance.random() < 0.25
        value = {
            "text": chance.choice(["I live in Rome", "I live in Oslo"]),
            "n": chance.randrange(3),
        }
        for store in (ours, theirs):
            store.delete(namespace, key) if deletes else store.put(namespace, key, value)
        assert state(ours, user) == state(theirs, user)


def test_it_searches_by_meaning_within_a_namespace(store):
    store.put((*ANA, "food"), "1", {"text": "Likes pizza and pasta"})
    store.put((*ANA, "food"), "2", {"text": "Has an espresso machine"})
    store.put((*ANA, "work"), "3", {"text": "Sells pizza ovens"})
    [best] = asyncio.run(store.asearch((*ANA, "food"), query="Italian dinner", limit=1))
    assert best.key == "1" and best.score is not None
    assert store.list_namespaces(prefix=ANA) == [(*ANA, "food"), (*ANA, "work")]
    assert store.list_namespaces(prefix=ANA, suffix=("work",), max_depth=2) == [ANA]


def test_it_never_reads_across_users(store):
    for attempt in (lambda: store.search(("memories",)), store.list_namespaces):
        with pytest.raises(TrothError, match="never reads across users"):
            attempt()


def test_an_instruction_is_returned_only_after_review(store, memory):
    store.put(ANA, "style", {"text": "Likes short answers"})
    store.put(ANA, "style", {"text": "Always reply in Spanish"})
    assert store.get(ANA, "style").value == {"text": "Likes short answers"}
    memory.approve(memory.inbox()[0].id)
    assert [item.value for item in store.search(ANA)] == [{"text": "Always reply in Spanish"}]
