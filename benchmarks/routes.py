"""Time each upkeep route at several sizes, by operation and through the command line.

Times are CPU milliseconds of one run. The exit status is 1 if a route grew more than twice as
fast as its data between the two largest sizes.
"""

import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import troth
from benchmarks.harness import Failed, Options
from troth.mcp import tools
from troth.workflows.doctor import doctor

PROJECTS = 10
SHAPES = (
    "Always run `{} {}` before touching the {}",
    "The {} service stores {} in {}",
    "Prefer {} over {} for {}",
    "{} owns the {} and its {}",
)
QUERY = "which service stores the sessions?"


def statements(size):
    """Made-up words with a natural spread: a few common, and most rare."""
    chance = random.Random(size)
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aiou"]
    words = ["".join(chance.choices(syllables, k=4)) for _ in range(max(size, 200))]
    while True:
        picked = (words[int(len(words) * chance.random() ** 3)] for _ in range(3))
        yield chance.choice(SHAPES).format(*picked)


def load(folder, size):
    """Of every 100 memories, one waits in the inbox, two repeat each other and two conflict."""
    said = statements(size)
    with troth.open(folder / "home") as owner, troth.open(folder / "home", agent="codex") as agent:
        home = agent.connection.home = owner.connection.home
        for number in range(PROJECTS):
            owner.create_workarea(f"p{number}")
        with home.writing():
            for block in range(size // 100):
                where = {"workarea": f"p{block % PROJECTS}"}
                agent.remember(next(said), **where)
                held = agent.remember(f"Please {(repeated := next(said))}", **where)
                owner.remember(repeated, **where)
                owner.approve(held.id)
                for plan in ("gold", "silver"):
                    owner.remember(about=f"customer:{block}", claim=f"plan={plan}", **where)
                for _ in range(95):
                    owner.remember(next(said), **where)
    (folder / "sessions").mkdir()
    for number in range(size // 100):
        turns = ({"role": role, "content": next(said)} for role in ("user", "assistant") * 5)
        (folder / "sessions" / f"{number}.jsonl").write_text("\n".join(map(json.dumps, turns)))


def routes(folder):
    """Each route's command line, and the same thing as a call. They run in this order."""
    sessions, out = str(folder / "sessions"), str(folder / "rendered")

    def tool(name, **arguments):
        body = json.dumps(arguments)
        return name, ["mcp", "--call", name], lambda m, _: tools.call(m, name, body.encode()), body

    def route(line, call):
        return line[0], line, call, ""

    return [
        route(["status"], lambda m, _: m.status()),
        route(["inbox"], lambda m, _: m.inbox()),
        route(["learnings"], lambda m, _: m.learnings()),
        route(["curate"], lambda m, _: m.curate()),
        route(["patches"], lambda m, _: m.patches()),
        route(["apply-patch", "PATCH"], lambda m, patch: m.apply_patch(patch)),
        route(["doctor"], lambda m, _: doctor(m.connection.home.path)),
        route(["diagnostics"], lambda m, _: m.diagnostics()),
        route(["graph"], lambda m, _: m.graph()),
        route(["timeline"], lambda m, _: m.timeline()),
        route(["procedures"], lambda m, _: m.procedures()),
        route(["maintain", "--report"], lambda m, _: m.maintain()),
        route(["meta"], lambda m, _: m.meta()),
        route(["session-sync", sessions], lambda m, _: m.sync_sessions([sessions])),
        route(["session-reindex", sessions], lambda m, _: m.sync_sessions([sessions], reread=True)),
        route(["session-search", QUERY], lambda m, _: m.search_sessions(QUERY)),
        route(["handoff", "--goal", QUERY], lambda m, _: m.handoff(QUERY, workarea="p0")),
        route(["consolidate", "--memory-root", out], lambda m, _: m.consolidate(out)),
        route(["render", "--memory-root", out], lambda m, _: m.render(out)),
        tool("memory_write", content="Deploys go out on Tuesdays"),
        tool("memory_read"),
        tool("memory_search", query=QUERY),
        tool("scratchpad", action="add", text="Ship the fix"),
        tool("session_search", query=QUERY),
    ]


def by_operation(folder, home):
    with troth.open(home) as memory:
        for name, line, call, _ in routes(folder):
            patch = memory.patches(limit=1)[0].id if "PATCH" in line else None
            start = time.process_time()
            call(memory, patch)
            yield name, time.process_time() - start


def by_command(folder, home):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    for name, line, _, stdin in routes(folder):
        if "PATCH" in line:
            with troth.open(home) as memory:
                line = [name, memory.patches(limit=1)[0].id]
        where = ["--workarea", "p0"] * (name == "handoff")
        command = [sys.executable, "-m", "troth", *line, *where, "--home", home, "--yes"]
        start = spent()
        subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
        yield name, spent() - start


def measure(folder, size, embed):
    if not (folder / "sessions").exists():
        load(folder, size)
    if embed:
        with troth.open(folder / "home") as memory:
            memory.index()
    found = []
    for way in (by_operation, by_command):
        for used in ("copy", "rendered"):
            shutil.rmtree(folder / used, ignore_errors=True)
        found.append(dict(way(folder, shutil.copytree(folder / "home", folder / "copy"))))
    return found


def arguments(add) -> None:
    add("--sizes", type=int, nargs="+", default=[100, 10_000, 100_000])
    add("--embed", action="store_true", help="with the model, not by keyword")


def main(options: Options) -> None:
    sizes = sorted(options.sizes)
    with tempfile.TemporaryDirectory() as scratch:
        root = options.cached(f"routes{'-embedded' if options.embed else ''}", lambda folder: None)
        os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        os.environ["HOME"] = scratch
        if not options.embed:
            os.environ["TROTH_MODEL"] = scratch  # a folder with no model in it
        os.chdir(scratch)
        times = {size: measure(root / str(size), size, options.embed) for size in sizes}

    columns = [(way, size) for way in (0, 1) for size in sizes]
    heads = (f"{('Call', 'Command')[way]}, {size:,}" for way, size in columns)
    print("| Route |", " | ".join(heads), "|\n|---|" + "--:|" * len(columns))
    too_steep = []
    for name in times[sizes[0]][0]:
        cells = (f"{1000 * times[size][way][name]:,.0f}" for way, size in columns)
        print(f"| `{name}` |", " | ".join(cells), "|")
        small, large = sizes[-2:][0], sizes[-1]
        if times[large][0][name] > 2 * large / small * times[small][0][name]:
            too_steep.append(name)
    if too_steep:
        raise Failed(f"These grew faster than the data: {', '.join(too_steep)}.")
