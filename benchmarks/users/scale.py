"""What an add and a search cost with 100 users and with 100,000, beside mem0 with 100.

It needs Linux. `python -m benchmarks peers` installs mem0 and its models first, after which this
runs with no network but loopback.
"""

import os
import random
import re
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import troth
from tests.postgres_server import PostgresServer

from ..peers import systems
from .fill import facts, fill, id_of

FEW = 100
ROUNDS = 60
VISITORS = 500  # further users searched, to see whether memory grows with them
QUERIES = ("What can I not eat?", "Where do I live?", "Which pets do I have?")


def rounds(count):
    chosen = random.Random(0).sample(range(count), ROUNDS)
    return [(id_of(n), f"I own a Model{n} kettle.", QUERIES[n % 3]) for n in chosen]


def opened(home, url):
    os.environ["TROTH_DATABASE_URL"] = url
    return troth.open(home, cwd=home)


def make(home, url, count):
    with opened(home, url) as memory:
        fill(memory, count)


def servers(memory):
    """The processes of PostgreSQL that serve this one."""
    with memory.connection.home.backend.reading() as db:
        mine = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
        return (
            db.column(f"{mine} AND backend_type = 'client backend'")
            if db.dialect != "sqlite"
            else []
        )


def cpu_seconds(pids):
    return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in pids) / 1e9


def measure(stores):
    """The stores take turns, so that a busy moment of the machine falls on both."""
    memories = {count: opened(*store) for count, store in stores.items()}
    times = {count: defaultdict(list) for count in stores}
    for memory in memories.values():
        for _ in range(3):
            memory.for_user("warm").add("I live in Oslo.")
            memory.for_user("warm").search("Oslo")
    for turn in zip(*map(rounds, stores), strict=True):
        for (count, memory), (id, text, query) in zip(memories.items(), turn, strict=True):
            user, pids = memory.for_user(id), servers(memory)
            for name, call, words in (
                ("store", user.add, text),
                ("search, embedding it", user.search, query),
                ("search", user.search, query.replace("do I", "does the user")),
                ("context", user.context, query),
            ):
                elsewhere, wall, cpu = cpu_seconds(pids), perf_counter(), process_time()
                found = call(words)
                wall, cpu = perf_counter() - wall, process_time() - cpu
                times[count][name].append((wall, cpu + cpu_seconds(pids) - elsewhere))
                assert found, (name, id)
            assert len(user.memories()) == 11
    return {count: summary(each) for count, each in times.items()}


def summary(times):
    """mem0 embeds as it adds, and Troth at the next search. Here that counts towards the add."""
    middle = {name: [*map(median, zip(*pairs, strict=True))] for name, pairs in times.items()}
    if "store" in middle:
        parts = (middle.pop("store"), middle.pop("search, embedding it"), middle["search"])
        middle["add"] = [
            stored + first - later for stored, first, later in zip(*parts, strict=True)
        ]
    return middle


def peaks(home, url, count):
    """A new process's peak megabytes after 100 searches, and after many more by other users."""
    found, memory = [], opened(home, url)
    for visits in (FEW, VISITORS):
        for visit in range(visits):
            assert memory.for_user(id_of(visit * 37 % count)).search("Where do I live?")
        found.append(int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]))
    return [round(kilobytes / 1024) for kilobytes in found]


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def row(system, count, middle, note=""):
    pairs = (middle.get(name) for name in ("add", "search", "context"))
    cells = [f"{1000 * pair[1]:.1f} ({1000 * pair[0]:.1f})" if pair else "" for pair in pairs]
    print(f"| {system} | {count:,} | {' | '.join(cells)} | {note} |", flush=True)


def arguments(add):
    add("systems", nargs="*", default=["sqlite", "postgres", "mem0"])
    add("--users", type=int, default=100_000)


def main(options):
    print("Median CPU milliseconds, the database's included, and wall time in brackets.\n")
    print("| System | Users | Add | Search | Context | Peak MB |\n|---|--:|--:|--:|--:|--:|")
    for system in options.systems:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory()))
            if system == "mem0":
                known = {id_of(number): facts(number) for number in range(FEW)}
                runner = systems.Runner("mem0", options.cache)
                times = runner.run(folder, "users", facts=known, rounds=rounds(FEW))
                row(system, FEW, summary(times))
                continue
            server = system == "postgres" and stack.enter_context(PostgresServer())
            stores = {
                count: (folder / str(count), server.new_database() if server else "")
                for count in (FEW, options.users)
            }
            for count, store in stores.items():
                apart(make, *store, count)
                print(f"Filled {system} with {count:,} users.", file=sys.stderr, flush=True)
            for count, middle in apart(measure, stores).items():
                row(system, count, middle, "{} to {}".format(*apart(peaks, *stores[count], count)))
