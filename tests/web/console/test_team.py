"""Three people with agents, two servers and one database: PostgreSQL under `make test-postgres`."""

import json
import os
import subprocess

import pytest
from ops.sessions.test_sessions import transcript
from promises import refused, repository

RULE = "Run database migrations with make migrate, never by hand"
ASIDES = {"ana": "my zebra is unwell", "ben": "my walrus is unwell", "cai": "my otter is unwell"}


class Machine:
    """A member's own: a clone, a server's address and a key, but no database and no signing key."""

    def __init__(self, folder, command, url, key):
        self.folder, self.url, self.key, self._command = folder, url, key, command
        self.clone = repository(folder / "shop", "git@git.example:acme/shop.git")
        self._environment = {n: v for n, v in os.environ.items() if not n.startswith("TROTH_")}
        self._environment |= {"HOME": str(folder), "USERPROFILE": str(folder)}
        self._environment |= {"TROTH_URL": url, "TROTH_KEY": key}

    def run(self, *arguments, stdin="", **more):
        command, environment = [self._command, *arguments], self._environment | more
        return subprocess.check_output(
            command, input=stdin, text=True, cwd=self.clone, env=environment
        )

    def hook(self, name, **more):
        event = {"hook_event_name": name, "session_id": "s1", "cwd": str(self.clone), **more}
        return self.run("hook", "claude-code", stdin=json.dumps(event))


@pytest.fixture
def team(memory, open_troth, spawn, reach, troth_command, tmp_path):
    memory.create_workarea("acme", parent="universe")
    first, second = (spawn().serving["url"] for _ in range(2))
    machines = {}
    for name, url in (("ana", first), ("ben", second), ("cai", first)):
        key = memory.issue_key(name, person=name, role="reviewer", held_by="human").key
        memory.grant(name, "acme")
        reach(url, key).enrol_host("claude-code")
        machines[name] = Machine(tmp_path / name, troth_command, url, key)
    open_troth(cwd=machines["ana"].clone).bind("acme")  # the admin, once for every clone
    return machines


def test_one_persons_agent_proposes_a_second_approves_and_a_thirds_agent_is_told(
    team, browse, reach, memory
):
    ana, ben, cai = team.values()
    for name, machine in team.items():
        path = machine.folder / ".claude" / "projects" / "shop" / "s1.jsonl"
        transcript(path, f"sorry, {ASIDES[name]}", cwd=str(machine.clone))
        machine.hook("SessionEnd", transcript_path=str(path))

    proposed = json.loads(ana.run("remember", RULE, "--json", CLAUDECODE="1"))
    assert (proposed["state"], proposed["workarea"]) == ("held", "universe.acme")
    prompt = "How do I run the database migrations?"
    assert RULE not in cai.hook("UserPromptSubmit", prompt=prompt)

    page = browse(json.loads(ben.run("ui", "--json"))["url"])
    page.goto(f"{ben.url}/ui/inbox#{proposed['id']}")
    assert "by ana+claude-code" in page.inner_text(f"#{proposed['id']}")
    with page.expect_navigation():
        page.keyboard.press("a")

    assert RULE in cai.hook("UserPromptSubmit", prompt=prompt)
    assert reach(cai.url, cai.key).why(proposed["id"]).approver == "ben"

    turns = {}
    for name, machine in team.items():
        for agent in (None, "claude-code"):
            reader = reach(machine.url, machine.key, agent=agent)
            [turns[name]] = reader.search_sessions("unwell", workarea="acme")
            assert ASIDES[name] in turns[name].text
    with refused("episode.not_found"):
        reach(ben.url, ben.key).episode(turns["ana"].id)
    assert not memory.search_sessions("unwell", workarea="universe")  # nor does the admin
    page.goto(f"{ben.url}/ui/search?in=sessions&q=unwell")
    assert [name for name in team if ASIDES[name] in page.content()] == ["ben"]
    assert memory.verify().ok
