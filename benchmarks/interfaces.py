"""Each job through each interface, on two sizes of home."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from contextlib import AsyncExitStack
from functools import partial
from inspect import isawaitable
from itertools import count, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

from mcp import Client, StdioServerParameters

import troth
from benchmarks.harness import print_table
from benchmarks.peers import datasets
from benchmarks.peers.systems import Runner, install
from benchmarks.serving import in_bulk, serving
from troth.hosts.log import failures

SIZES = {"small": (100, 1_000), "large": (20_000, 100_000)}  # memories, turns
INTERFACES = ("Library", "HTTP", "MCP", "CLI", "Hook")
ROUNDS = 15


def fill(folder, data, memories, turns):
    """Real chat sentences. A tenth of the memories are claims, and a hundredth are held."""
    subprocess.run(["git", "init", "--quiet", folder / "project"], check=True)
    said = (text for text, role in datasets.sentences(data).items() if role == "user")
    where = {"home": folder / "home", "cwd": folder / "project"}
    with troth.open(**where) as owner, troth.open(**where, agent="codex") as agent:
        in_bulk(owner, islice(said, memories * 89 // 100), owner.remember)
        in_bulk(agent, islice(said, memories // 100), agent.remember)
        subjects = (f"customer:{number}" for number in range(memories // 10))
        in_bulk(owner, subjects, lambda about: owner.remember(about=about, claim="plan=gold"))
        for number, session in enumerate(datasets.filler(data, turns).sessions):
            owner.add_session(str(number), [troth.Turn(*turn[:2]) for turn in session])
        owner.index()


class Ways:
    """The interfaces to one home. Each method gives a call to time, which fails if it did."""

    def __init__(self, folder, runner):
        self.folder, self.project = folder, folder / "project"
        self.program = str(runner.environment / "bin" / "troth")
        self.variables = runner.variables | {"TROTH_HOME": str(folder / "home")}
        self.sessions = count()

    async def start(self, stack):
        self.library = stack.enter_context(troth.open(self.folder / "home", cwd=self.project))
        key = self.library.issue_key("remote", person="owner", role="reviewer", held_by="human").key
        server = stack.enter_context(serving(self.folder / "home"))
        with patch.dict(os.environ, TROTH_URL=server.url):
            self.remote = stack.enter_context(troth.open(self.folder, key, cwd=self.project))
        where = {"env": self.variables, "cwd": self.project}
        stdio = StdioServerParameters(command=self.program, args=["mcp"], **where)
        self.agent = await stack.enter_async_context(Client(stdio))

    def command(self, *line, stdin=b""):
        where = {"env": self.variables, "cwd": self.project}
        return subprocess.check_output([self.program, *line], input=stdin, **where)

    def hook(self, name, **fields):
        event = {"hook_event_name": name, "session_id": f"s{next(self.sessions)}", **fields}
        sent = json.dumps(event | {"cwd": str(self.project)}).encode()
        return self.command("hook", "claude-code", stdin=sent)

    async def tool(self, name, **arguments):
        result = await self.agent.call_tool(name, arguments)
        assert not result.is_error, result

    def jobs(self):
        """For each job, how each interface that has it does it with a text."""

        def calls(call, tool=None, line=None, hook=None):
            return (
                lambda text: call(self.library, text),
                lambda text: call(self.remote, text),
                tool,
                line and (lambda text: self.command(*line(text), "--json")),
                hook,
            )

        known = self.library.recall("customer:0")[0].id
        claim = {"about": "customer:1", "claim": "plan=gold"}
        return {
            "Search memories": calls(
                lambda memory, text: memory.search(text),
                lambda text: self.tool("memory_search", query=text),
                lambda text: ("search", text),
            ),
            "Search sessions": calls(
                lambda memory, text: memory.search_sessions(text),
                lambda text: self.tool("session_search", query=text),
                lambda text: ("session-search", text),
            ),
            "Believes": calls(
                lambda memory, _: memory.believes(**claim),
                lambda _: self.tool("believes", **claim),
                lambda _: ("believes", "--about", claim["about"], "--claim", claim["claim"]),
            ),
            "Why": calls(
                lambda memory, _: memory.why(known),
                lambda _: self.tool("why", id=known),
                lambda _: ("why", "--id", known),
            ),
            "Inbox": calls(lambda memory, _: memory.inbox(), line=lambda _: ("inbox",)),
            "Start a session": calls(
                lambda memory, _: memory.opening_context(),
                hook=lambda _: self.hook("SessionStart", source="startup"),
            ),
            "Add to a prompt": calls(
                lambda memory, text: memory.prompt_context(text),
                hook=lambda text: self.hook("UserPromptSubmit", prompt=text),
            ),
            "Remember": calls(
                lambda memory, text: memory.remember(text),
                lambda text: self.tool("memory_write", content=text),
                lambda text: ("remember", text),
            ),
            "Capture a turn": calls(
                lambda memory, text: memory.sync_sessions([self.grown(text)]),
                hook=lambda text: self.hook("Stop", transcript_path=self.grown(text)),
            ),
        }

    def grown(self, text):
        turn = {"role": "user", "content": text, "cwd": str(self.project)}
        with open(path := self.folder / "session.jsonl", "a", encoding="utf-8") as transcript:
            print(json.dumps(turn), file=transcript)
        return str(path)

    def upkeep(self):
        """Seconds for each command that reads the whole store."""
        export, session = str(self.folder / "export.jsonl"), "1"
        lines = {
            "`verify`": ["verify"],
            "`backup`": ["backup", str(self.folder / "backup")],
            "`export`": ["export", export],
            "`import`": ["import", export, "--home", str(self.folder / "imported")],
            "`erase` a memory": ["erase", self.library.recall("customer:0")[0].id],
            "`erase` a session": ["erase", session],
            "`rebuild`": ["rebuild"],
        }
        for name, line in lines.items():
            start = perf_counter()
            self.command(*line, "--yes")
            yield name, perf_counter() - start


async def measure(loaded, runner, texts):
    with TemporaryDirectory(dir=loaded.parent) as scratch:
        shutil.copytree(loaded / "home", Path(scratch, "home"))
        Path(scratch, "project").symlink_to(loaded / "project")
        ways, figures = Ways(Path(scratch), runner), {}
        async with AsyncExitStack() as stack:
            await ways.start(stack)
            for job, calls in ways.jobs().items():
                figures[job] = [call and await timed(call, texts) for call in calls]
            if failed := failures(f"{scratch}/home"):
                sys.exit(f"A hook failed, which is quick: {failed}")
            return figures, dict(ways.upkeep())


async def timed(call, texts):
    """The median milliseconds, with a new text each time. The first call warms up."""
    times = []
    for text in islice(texts, ROUNDS + 1):
        start = perf_counter()
        if isawaitable(result := call(text)):
            await result
        times.append(perf_counter() - start)
    return 1000 * median(times[1:])


def arguments(add):
    add("--sizes", nargs="+", choices=SIZES, default=list(SIZES))


def main(options):
    install("troth", options.cache)
    results = []
    for name in options.sizes:
        memories, turns = SIZES[name]
        filling = partial(fill, data=options.data, memories=memories, turns=turns)
        loaded = options.cached(f"interfaces-{name}", filling)
        texts = (q.text for each in datasets.locomo(options.data)[5:] for q in each.questions)
        results.append(asyncio.run(measure(loaded, Runner("troth", options.cache), texts)))

    def cell(*sizes):
        return " / ".join(f"{x:,.{1 if x < 10 else 0}f}" for x in sizes if x)

    jobs, commands = zip(*results, strict=True)
    homes = " / ".join("{:,} memories and {:,} turns".format(*SIZES[n]) for n in options.sizes)
    print(f"With {homes}:\n")
    rows = ([job, *map(cell, *(each[job] for each in jobs))] for job in jobs[0])
    print_table(["Milliseconds", *INTERFACES], rows)
    rows = ([name, cell(*(each[name] for each in commands))] for name in commands[0])
    print_table(["Command", "Seconds"], rows)
