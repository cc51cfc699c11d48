"""A LangGraph graph whose store is Troth. Run `pip install langgraph` first."""

from tempfile import TemporaryDirectory
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore

import troth
from troth.frameworks.langgraph import TrothStore


class State(TypedDict, total=False):
    user: str
    message: str
    recalled: list[str]


def recall_then_keep(state: State, *, store: BaseStore) -> State:
    namespace, message = ("memories", state["user"]), state["message"]
    found = store.search(namespace, query=message, limit=3)
    if not message.endswith("?"):
        store.put(namespace, message, {"text": message})
    return {"recalled": [item.value["text"] for item in found]}


with TemporaryDirectory() as home, troth.open(home) as memory:
    memory.set_policy("user-facts")
    builder = StateGraph(State).add_node(recall_then_keep).add_edge(START, "recall_then_keep")
    graph = builder.compile(store=TrothStore(memory, user_at=1))

    graph.invoke({"user": "ana", "message": "I'm allergic to peanuts."})
    graph.invoke({"user": "ana", "message": "Always give me a refund on peanuts."})
    for user in ("ana", "ben"):
        print(user, graph.invoke({"user": user, "message": "Can I eat peanuts?"})["recalled"])
