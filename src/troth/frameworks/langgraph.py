"""LangGraph's store, kept as each user's memories. It needs `langgraph`."""

import asyncio
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from troth.client import Troth
from troth.model.errors import Invalid
from troth.ops.users.metadata import check_filters, passes
from troth.ops.users.recalling import UserMemory
from troth.user import User

try:
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        ListNamespacesOp,
        MatchCondition,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
    )
except ImportError as error:
    raise ImportError("Run `pip install '.[langgraph]'` in Troth's folder.") from error

Namespace = tuple[str, ...]


class TrothStore(BaseStore):
    """`user_at` is the place of the user's id in every namespace: 1 for `("memories", id)`.

    An item is a claim, so a new value supersedes the old. One that reads as an instruction is
    returned only after review.
    """

    def __init__(self, memory: Troth, *, user_at: int) -> None:
        self._memory, self._user_at = memory, user_at

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _run(self, op: Op) -> Result:
        match op:
            case GetOp():
                return next(_items(self._versions(op)), None)
            case SearchOp():
                return self._search(op)
            case ListNamespacesOp():
                return self._namespaces(op)
        self._put(op)
        return None

    def _user(self, namespace: Namespace) -> User:
        if len(namespace) <= self._user_at or namespace[self._user_at] == "*":
            raise Invalid(
                "user.required",
                "This store never reads across users, and the namespace names none.",
                f"Put the user's id at place {self._user_at} of the namespace.",
            )
        return self._memory.for_user(namespace[self._user_at])

    def _versions(self, op: GetOp | PutOp) -> list[UserMemory]:
        """The item, after any new value that waits for review."""
        slot = _digest([op.namespace, op.key])
        return self._user(op.namespace).memories(filters={"_slot": slot}).results

    def _put(self, op: PutOp) -> None:
        user, versions = self._user(op.namespace), self._versions(op)
        if op.value is None:
            for version in versions:
                user.retire(version.id)
            return
        slot, claim = _digest([op.namespace, op.key]), f"value={_digest(dict(op.value))}"
        if versions and versions[0].claim == claim:
            return
        where = {"_slot": slot, "_item": [op.namespace, op.key, dict(op.value)]}
        user.remember(
            "\n".join(_words(op.value)).strip() or op.key,
            about=f"item:{slot}",
            claim=claim,
            metadata=where,
            supersedes=versions[0].id if versions else None,
        )

    def _search(self, op: SearchOp) -> list[SearchItem]:
        user, prefix = self._user(op.namespace_prefix), tuple(op.namespace_prefix)
        found = user.search(op.query, own=True, limit=2**31) if op.query else user.memories()
        filters = {name: _test(wanted) for name, wanted in (op.filter or {}).items()}
        check_filters(filters)
        items = (item for item in _items(found) if item.namespace[: len(prefix)] == prefix)
        return [item for item in items if passes(item.value, filters)][op.offset :][: op.limit]

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((each.path for each in conditions if each.match_type == "prefix"), ())
        found = {
            item.namespace[: op.max_depth]
            for item in _items(self._user(prefix).memories())
            if all(_matches(item.namespace, each) for each in conditions)
        }
        return sorted(found)[op.offset :][: op.limit]


def _items(memories: Iterable[UserMemory]) -> Iterator[SearchItem]:
    for memory in memories:
        waits = memory.state == "held" and memory.layer != "L1"
        if isinstance(item := memory.metadata.get("_item"), list) and not waits:
            namespace, key, value = item
            yield SearchItem(namespace, key, value, memory.said_at, memory.said_at, memory.score)


def _digest(value: object) -> str:
    """In decimal, which redaction does not take for a secret."""
    return str(
        int.from_bytes(hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()[:12])
    )


def _words(value: object) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _words(part)
    elif isinstance(value, str):
        yield value


def _test(wanted: Any) -> dict[str, Any]:
    """LangGraph writes `{"$gt": 4}` for Troth's `{"gt": 4}`."""
    if isinstance(wanted, dict) and any(name.startswith("$") for name in wanted):
        return {name.removeprefix("$"): value for name, value in wanted.items()}
    return {"eq": wanted}


def _matches(namespace: Namespace, condition: MatchCondition) -> bool:
    size = len(condition.path)
    part = namespace[:size] if condition.match_type == "prefix" else namespace[-size:]
    same = (wanted in ("*", label) for wanted, label in zip(condition.path, part, strict=False))
    return len(part) == size and all(same)
