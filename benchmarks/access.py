"""Bulk approval, and what many workareas and keys cost a search."""

import random
import statistics
import time

import troth
from benchmarks.harness import Options

HELD = 10_000
MEMORIES = 2_000
WORDS = (
    *("deploy", "staging", "cache", "queue", "review", "release", "schema", "token", "build"),
    *("lint", "metric", "alert", "backup", "index", "worker", "billing", "invoice", "search"),
    *("login", "export", "report", "mobile", "theme", "locale", "gateway"),
)


def sentences(count: int, seed: int) -> list[str]:
    chance = random.Random(seed)
    return [f"{' '.join(chance.sample(WORDS, 6))} {n}" for n in range(count)]


def bulk_approval(home: str) -> None:
    with troth.open(home, cwd="/") as owner, troth.open(home, cwd="/", agent="codex") as agent:
        with agent.connection.home.writing():
            ids = [agent.remember(about=f"item:{n}", claim="checked").id for n in range(HELD)]
        began = time.perf_counter()
        decided = len(owner.approve(ids))
        took = time.perf_counter() - began
        assert (decided, owner.status().memories) == (HELD, HELD)
        print(f"Approved {HELD:,} held memories in one call: {took:.2f} s")


def searcher(home: str, workareas: int, keys: int) -> troth.Troth:
    """The same memories, spread over the workareas, and a key that is granted them all."""
    with troth.open(home, cwd="/") as owner, owner.connection.home.writing():
        top = owner.create_workarea("top").path
        paths = [
            top,
            *(owner.create_workarea(f"w{n}", parent=top).path for n in range(1, workareas)),
        ]
        for n in range(keys):
            secret = owner.issue_key(f"k{n}", person="owner").key
            owner.grant(f"k{n}", paths[n % workareas])
        for n, text in enumerate(sentences(MEMORIES, 1)):
            owner.remember(text, about=f"item:{n}", claim="noted", workarea=paths[n % workareas])
    reader = troth.open(home, secret, workarea=top)
    reader.index()
    return reader


def search_ratio(scratch: str) -> None:
    homes = {
        "1 workarea, 1 key": searcher(f"{scratch}/one", 1, 1),
        "1,000 workareas, 200 keys": searcher(f"{scratch}/many", 1000, 200),
    }
    times: dict[str, list[float]] = {name: [] for name in homes}
    for query in sentences(400, 2):
        for name, memory in homes.items():
            began = time.perf_counter()
            assert len(memory.search(query)) == 10
            times[name].append(time.perf_counter() - began)
    one, many = (statistics.median(samples) * 1000 for samples in times.values())
    print(f"Search p50 over {MEMORIES:,} memories: {one:.2f} ms with {next(iter(homes))};")
    print(f"  {many:.2f} ms with {list(homes)[1]}: {many / one:.2f} times as long")


def main(options: Options) -> None:
    bulk_approval(f"{options.scratch}/bulk")
    search_ratio(str(options.scratch))
