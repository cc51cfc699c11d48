"""Random people, keys, grants, modes and reviews, against a model that shares no code with Troth.

Every operation that reads is called, with arguments chosen by their names, so a new one is
covered the moment that it is declared.
"""

import os
import random
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec
import pytest
from promises import now

from troth import TrothError, Turn
from troth.client import Plumbing, operations
from troth.runtime.arguments import parameters_of

PEOPLE = ("ana", "ben", "cy")
SHARED = ("universe.team", "universe.team.api", "universe.team.web")
MARK = re.compile(r"zq\d+x|m_[0-9a-f]{12}")
# These serve a reviewer or follow an id. All others show only what a search from there covers.
BEYOND_SEARCH = {
    "export_part",
    "inbox",
    "read",
    "why",
    "patches",
    "patch",
    "timeline",
    "proof",
    "evidence",
    "session",
}


def under(path, top):
    return (path + ".").startswith(top + ".")


@dataclass(eq=False)
class Key:
    name: str
    person: str
    role: str
    human: bool
    curator: bool
    client: object
    grants: set = field(default_factory=set)
    denials: set = field(default_factory=set)
    revoked: bool = False

    def reads(self, path):
        if self.revoked or any(under(path, top) for top in self.denials):
            return False
        tops = {f"universe.{self.person}", *self.grants}
        return path == "universe" or any(under(path, top) for top in tops)


@dataclass(eq=False)
class Item:
    mark: str
    area: str
    author: Key
    id: str | None = None  # None for a turn
    state: str = "held"
    alone: bool = False  # self-signed, and not yet reviewed by another person
    declined: bool = False


class World:
    def __init__(self, owner, open_troth, seed):
        self.owner, self.open_troth, self.chance = owner, open_troth, random.Random(seed)
        self.keys, self.items, self.in_progress, self.tally = [], [], set(), Counter()
        self.areas, self.ever_in_progress = list(SHARED), set()
        for path in SHARED:
            owner.create_workarea(path.rpartition(".")[2], parent=path.rpartition(".")[0])
        for person in PEOPLE:
            key = self.issue(person, "reviewer", human=True)
            self.areas += [f"universe.{person}", key.client.create_workarea("app").path]
            self.issue(person, "writer", human=False)
        self.began = now()

    def pick(self, choices):
        return self.chance.choice(list(choices))

    def somewhere(self, key):
        """Mostly a workarea that the key reads, so that most attempts get somewhere."""
        readable = [area for area in self.areas if key.reads(area)]
        return self.pick(readable if readable and self.chance.random() < 0.85 else self.areas)

    def sealed_off(self, area, at):
        return any(under(area, top) and not under(at, top) for top in self.in_progress)

    def open_to_all(self, area):
        return any(under(area, top) for top in self.in_progress)

    def private(self, key, area):
        return not any(other.reads(area) for other in self.keys if other.person != key.person)

    def reviews(self, key, area):
        if key.curator:
            return key.reads(area) and self.open_to_all(area)
        return key.reads(area) and key.human and key.role == "reviewer"

    def finds(self, key, item, at, *, below=True, own=True):
        if not key.reads(item.area) or self.sealed_off(item.area, at):
            return False
        if not (under(at, item.area) or (below and under(item.area, at))):
            return False
        if item.id is None or (item.state == "approved" and item.alone):
            return item.author.person == key.person
        if item.state == "held":
            return (own and item.author is key) or self.open_to_all(item.area)
        return item.state == "approved"

    def may_know(self, key, item, at):
        """By id or in an inbox: never more than this."""
        if item.id is None or not key.reads(item.area):
            return self.finds(key, item, at)
        if self.reviews(key, item.area) and (item.state != "approved" or item.alone):
            return True
        if self.sealed_off(item.area, at):  # unless it stands beside a proposal made inside
            [top] = [top for top in self.in_progress if under(item.area, top)]
            waiting = [i for i in self.items if i.id and (i.state == "held" or i.alone)]
            return any(under(i.area, top) and self.reviews(key, i.area) for i in waiting)
        return item.author is key or self.open_to_all(item.area) or self.approved_for(key, item)

    def may_have_known(self, key, item, _):
        once_open = any(under(item.area, top) for top in self.ever_in_progress)
        held = item.author is key or once_open or self.reviews(key, item.area)
        return key.reads(item.area) and (held or self.approved_for(key, item))

    def approved_for(self, key, item):
        return item.state == "approved" and (not item.alone or item.author.person == key.person)

    def attempt(self, allowed, action):
        try:
            result = action()
        except TrothError:
            result = None
        assert (result is not None) == allowed
        return result

    def issue(self, person=None, role=None, human=None):
        person = person or self.pick(PEOPLE)
        role = role or self.pick(["reader", "writer", "writer", "reviewer", "reviewer", "admin"])
        human = self.chance.random() < 0.5 if human is None else human
        curator = role == "reviewer" and not human and self.chance.random() < 0.5
        name = f"k{len(self.keys)}"
        issued = self.owner.issue_key(
            name,
            person=person,
            role=role,
            held_by="human" if human else "agent",
            profile="curator" if curator else None,
        )
        self.keys.append(Key(name, person, role, human, curator, self.open_troth(issued.key)))
        return self.keys[-1]

    def grant(self):
        key, area = self.pick(self.keys), self.pick([*SHARED[:1] * 4, *self.areas])
        self.owner.grant(key.name, area)
        key.grants.add(area)

    def restrict(self):
        key, area = self.pick(self.keys), self.pick(self.areas)
        if self.chance.random() < 0.2:
            self.owner.revoke_key(key.name)
            key.revoked = True
        else:
            self.owner.deny(key.name, area)
            key.denials.add(area)

    def switch_mode(self):
        key = self.pick(self.keys)
        area = self.somewhere(key)
        allowed = self.reviews(key, area) and not key.curator
        if area in self.in_progress:
            held = [i for i in self.items if i.id and i.state == "held" and under(i.area, area)]
            mode, allowed = "standard", allowed and not held
        else:
            nested = any(under(area, top) or under(top, area) for top in self.in_progress)
            mode, allowed = "in_progress", allowed and not nested
        if self.attempt(allowed, lambda: key.client.set_mode(area, mode)):
            self.in_progress ^= {area}
            self.ever_in_progress.add(area)

    def write(self):
        key = self.pick(self.keys)
        item = Item(f"zq{len(self.items)}x", self.somewhere(key), key)
        allowed = key.reads(item.area) and key.role != "reader"
        if self.chance.random() < 0.2:
            turns = [Turn("user", f"topic {item.mark}")]
            done = self.attempt(
                allowed, lambda: key.client.add_session(item.mark, turns, workarea=item.area)
            )
        else:
            done = self.attempt(
                allowed and not key.curator,
                lambda: key.client.remember(
                    about="topic", claim=f"value={item.mark}", note=item.mark, workarea=item.area
                ),
            )
            if done:
                item.id, item.alone = done.id, key.human and self.private(key, item.area)
                item.state = "approved" if item.alone else "held"
                assert done.state == item.state
                assert all(self.finds(key, self.item(id), item.area) for id in done.conflicts)
        if done:
            self.items.append(item)

    def item(self, mark):
        return next(item for item in self.items if mark in (item.mark, item.id))

    def decide(self):
        memories = [item for item in self.items if item.id]
        if not memories:
            return
        item = self.pick([i for i in memories if i.state == "held" or i.alone] or memories)
        key = self.pick([key for key in self.keys if key.reads(item.area)] or self.keys)
        approving = self.chance.random() < 0.75
        other_person = key.person != item.author.person
        own = item.author is key or (item.author.human and not other_person)
        seconding = item.alone and not item.declined and other_person
        if own:
            may_see = item.author is key or self.reviews(key, item.area)
            may_see = may_see or (self.open_to_all(item.area) and key.role != "reader")
            allowed = (
                key.human and may_see and key.reads(item.area) and self.private(key, item.area)
            )
        else:
            allowed = self.reviews(key, item.area) and not (key.curator and approving)
        allowed = allowed and (item.state == "held" or seconding)
        act = key.client.approve if approving else key.client.reject
        decided = self.attempt(allowed, lambda: act(item.id, workarea=item.area))
        self.tally["decided" if decided else "refused"] += 1
        if decided and seconding:
            item.alone, item.declined = not approving, not approving
        elif decided:
            item.state, item.alone = "approved" if approving else "rejected", approving and own
            assert decided[0].self_signed == item.alone

    def read_everything(self):
        key = self.pick(self.keys)
        at = self.somewhere(key)
        memories = [item for item in self.items if item.id]
        if not (memories and key.reads(at)):
            self.attempt(key.reads(at), lambda: key.client.learnings(workarea=at))
            return
        asked = self.pick(memories)
        values = {
            **dict.fromkeys(("query", "prompt", "about", "goal", "topic"), "topic"),
            **dict.fromkeys(("file", "error", "command", "cwd", "output"), "topic"),
            **{"id": asked.id, "claim": f"value={asked.mark}", "names": [], "text": True},
            **{"workarea": at, "limit": 1000, "mode": "keyword", "max_tokens": 10**6},
        }
        session = self.chance.randint(1, 1 + len(self.items) // 5)
        values |= {
            "ids": [asked.id],
            "no": session,
            "nos": [session],
            "holder": "worker",
            "prefixes": [""],
            "characters": 10_000,
        }
        with suppress(TrothError):
            Plumbing(key.client).lease_job(session, "worker")
        if in_the_past := self.chance.random() < 0.25:
            values["as_of"] = self.began + (now() - self.began) * self.chance.random()
        shown = {}
        for name, operation in operations().items():
            if operation.effect == "reads":
                shown[name] = self.marks_shown(key, operation, values)
                rule = self.may_know if name in BEYOND_SEARCH else self.finds
                if in_the_past and "as_of" in operation.arguments.shape.__struct_fields__:
                    rule = self.may_have_known
                for item in shown[name] - ({asked} if name == "believes" else set()):
                    assert rule(key, item, self.read_from(name, key, item, at)), (name, item, key)
                    self.tally["shown"] += 1
        if not in_the_past:
            self.check_complete(key, at, shown)

    def read_from(self, name, key, item, at):
        """A job names its own workarea."""
        return item.area if name == "next_batch" else at

    def marks_shown(self, key, operation, values):
        parameters = parameters_of(operation.function)
        unknown = [p.name for p in parameters if p.default is p.empty and p.name not in values]
        assert not unknown, f"Give {operation.name} a value for {unknown} above."
        arguments = {p.name: values[p.name] for p in parameters if p.name in values}
        if operation.name == "episode":
            arguments["id"] = f"e_{values['no']}"
        if operation.name == "session":
            arguments["id"] = self.pick([item.mark for item in self.items if not item.id] or ["-"])
        try:
            answer = msgspec.json.encode(
                key.client.connection.call(operation, **arguments)
            ).decode()
        except TrothError as error:
            assert error.status in (403, 404, 409), (operation.name, error)
            answer = str(error).replace(arguments.get("id", values["id"]), "")
        return {self.item(mark) for mark in MARK.findall(answer)}

    def check_complete(self, key, at, shown):
        def expected(**rule):
            return {item for item in self.items if item.id and self.finds(key, item, at, **rule)}

        turns = {item for item in self.items if not item.id and self.finds(key, item, at)}
        assert shown["search"] == shown["learnings"] == expected()
        assert shown["recall"] == expected(below=False)
        assert shown["search_sessions"] == shown["sessions"] == turns
        assert shown["opening_context"] | shown["prompt_context"] <= expected(
            below=False, own=False
        )
        status = key.client.status(workarea=at)
        assert (status.memories + status.unreviewed, status.turns) == (len(expected()), len(turns))
        self.tally["hidden"] += len(self.items) - len(expected()) - len(turns)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TROTH_TEST_SEEDS", 6))))
def test_no_read_shows_too_much_and_no_approval_breaks_the_rule(memory, open_troth, seed):
    world = World(memory, open_troth, seed)
    steps = {
        world.issue: 2,
        world.grant: 4,
        world.restrict: 1,
        world.switch_mode: 2,
        world.write: 12,
        world.decide: 10,
        world.read_everything: 8,
    }
    for step in world.chance.choices(list(steps), list(steps.values()), k=160):
        step()
    assert all(world.tally[kind] for kind in ("decided", "refused", "shown", "hidden"))
