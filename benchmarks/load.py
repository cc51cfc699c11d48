"""Many clients, mixed reads and writes, for a fixed time, on loopback.

Afterwards every acknowledged write is looked for, and must be there once. With --database-url
(an empty database) or --postgres (a private one), two servers share the store.
"""

import os
import random
import shutil
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import quantiles

import troth
from benchmarks.harness import Failed, Options, print_table
from benchmarks.serving import Server, in_bulk, serving
from troth.runtime.caller import Standpoint
from troth.runtime.home import Home
from troth.runtime.remote import Remote
from troth.search import tables
from troth.store import schema
from troth.store.copying import copy_journal, copy_rows

# Shares of the requests. One in five writes.
MIX = {"believes": 25, "recall": 15, "search": 20, "prompt_context": 20, "remember": 20}
TOPICS = "billing deploys backups search email invoices logging caching alerts exports".split()  # noqa: SIM905
VALUES = "postgres redis kafka nginx stripe terraform grafana python rust node".split()  # noqa: SIM905


def subject(number: int) -> str:
    return f"service:{number // 10}"


def fill(home: Path, size: int, embed: bool) -> None:
    """One person's memories, a hundredth of them in each workarea."""
    with troth.open(home) as owner:
        if not owner.learnings(limit=1, workarea="owner").total:
            for number in range(100):
                owner.create_workarea(f"w{number}")

            def write(number: int) -> None:
                claim = f"{TOPICS[number % 10]}={random.Random(number).choice(VALUES)}"
                owner.remember(
                    about=subject(number), claim=claim, workarea=f"w{number // 10 % 100}"
                )

            in_bulk(owner, range(size), write)
        if embed:
            owner.index()


def move_to_postgres(home: Path, url: str) -> None:
    """Row by row, which takes a fraction of the time that writing them there would."""
    from troth.store.postgres import PostgresBackend

    with closing(PostgresBackend(url)) as backend, backend.reading() as db:
        if schema.exists(db, "head"):
            sys.exit("That database holds a Troth store. Give an empty one.")
    with closing(Home(home)) as old, old.backend.reading() as source:
        os.environ["TROTH_DATABASE_URL"] = url
        with closing(Home(home)) as new, new.backend.writing() as target:
            target.run("TRUNCATE journal, texts")
            copy_journal(source, target)
            for table in ("head", *schema.DERIVED_TABLES, *tables.NAMES):
                target.run(f"DELETE FROM {table}")
                copy_rows(source, target, table)
            target.run("ANALYZE")


class Lean(Remote):
    """Without the thread that bounds each call's time, since it shares the servers' cores."""

    def _await(self, name, stepwise, body, headers):
        return self._persist(name, stepwise, body, headers, self._patience)


class Run:
    def __init__(self, key: str, size: int, mode: str) -> None:
        self.key, self.size, self.mode = key, size, mode
        self.times: dict[str, list[float]] = defaultdict(list)
        self.errors: list[str] = []
        self.acknowledged: list[str] = []
        self.doubled: list[str] = []

    def connect(self, server: Server) -> troth.Troth:
        return troth.Troth(Lean(server.url, self.key, Standpoint()))

    def request(self, memory: troth.Troth, kind: str, chance: random.Random) -> None:
        number, topic = chance.randrange(self.size), chance.choice(TOPICS)
        about, area = subject(number), f"w{number // 10 % 100}"
        if kind == "believes":
            memory.believes(about, f"{topic}=redis", workarea=area)
        elif kind == "recall":
            assert memory.recall(about, workarea=area).total
        elif kind == "search":  # from the root, so over every memory
            assert memory.search(f"what does {about} use for {topic}?", mode=self.mode)
        elif kind == "prompt_context":
            memory.prompt_context(f"Fix the {topic} of {about}", workarea=area)
        else:
            claim = f"seen_{os.urandom(8).hex()}"
            made = memory.remember(about=about, claim=claim, workarea=area)
            self.acknowledged.append(made.id)
            if made.duplicate_of:  # every claim is new, so this one was applied twice
                self.doubled.append(made.id)

    def client(self, server: Server, seed: int, until: float) -> None:
        chance = random.Random(seed)
        with self.connect(server) as memory:
            while (began := time.perf_counter()) < until:
                [kind] = chance.choices([*MIX], [*MIX.values()])
                try:
                    self.request(memory, kind, chance)
                    self.times[kind].append(1000 * (time.perf_counter() - began))
                except troth.TrothError as error:
                    self.errors.append(error.code)


def arguments(add) -> None:
    add("--size", type=int, default=100_000, help="memories")
    add("--clients", type=int, default=32)
    add("--seconds", type=float, default=30)
    add("--mode", choices=["semantic", "keyword"], default="semantic")
    add("--database-url")
    add("--postgres", action="store_true")
    add(
        "--faults",
        action="store_true",
        help="kill a server a third of the way in, and crash a private database at two thirds",
    )


def main(options: Options) -> None:

    with ExitStack() as stack:
        scratch = options.scratch
        home, url, database = scratch / "home", options.database_url, None
        filling = partial(fill, size=options.size, embed=options.mode == "semantic")
        shutil.copytree(options.cached(f"load-{options.mode}-{options.size}", filling), home)
        if options.postgres:
            from tests.postgres_server import PostgresServer

            database = stack.enter_context(PostgresServer())
            url = database.new_database()
        if url:
            move_to_postgres(home, url)
        if database:  # so that a crash replays the run's writes, and not the filling
            database.stop()
            database.start()
        if options.mode == "keyword":
            os.environ["TROTH_MODEL"] = str(scratch)  # no model there, so nothing is embedded
        with troth.open(home) as owner:
            run = Run(owner.issue_key("load").key, options.size, options.mode)
        servers = [stack.enter_context(serving(home)) for _ in range(2 if url else 1)]
        for server in servers:
            with run.connect(server) as memory:
                run.request(memory, "search", random.Random(0))  # loads the index and the model

        began = time.perf_counter()
        with ThreadPoolExecutor(options.clients) as pool:
            clients = [
                pool.submit(run.client, servers[n % len(servers)], n, began + options.seconds)
                for n in range(options.clients)
            ]
            if options.faults:
                time.sleep(options.seconds / 3)
                servers[0].kill()
                servers[0].start()
                if database:
                    time.sleep(max(began + options.seconds * 2 / 3 - time.perf_counter(), 0))
                    database.stop()
                    database.start()
            for client in clients:
                client.result()
        report(run, home, time.perf_counter() - began)


def report(run: Run, home: Path, seconds: float) -> None:
    with troth.open(home) as owner, owner.connection.home.backend.reading() as db:
        rows = db.rows("SELECT id, token FROM memories WHERE token LIKE ?", "seen%")
    lost = len(set(run.acknowledged) - {id for id, _ in rows})
    doubled = len(run.doubled) + len(rows) - len({token for _, token in rows})
    kinds = {f"`{kind}`": run.times[kind] for kind in MIX}
    kinds["All"] = [taken for times in run.times.values() for taken in times]
    table = []
    for kind, times in kinds.items():
        if len(times) < 2:
            table.append([kind, len(times), "", "", ""])
            continue
        cuts = quantiles(times, n=100, method="inclusive")
        rate = f"{len(times) / seconds:.0f}"
        table.append([kind, f"{len(times):,}", rate, f"{cuts[49]:.0f}", f"{cuts[98]:.0f}"])
    print_table(["Request", "Count", "A second", "p50, ms", "p99, ms"], table)
    print(f"{len(run.acknowledged):,} writes acknowledged, {lost} lost, {doubled} doubled.")
    print(f"Errors: {dict(Counter(run.errors)) or 'none'}.")
    if lost or doubled or run.errors:
        raise Failed("The run had errors, or lost or doubled a write.")
