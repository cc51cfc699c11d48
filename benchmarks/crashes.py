"""Kill writers at random points, and count the writes that were lost or left in part.

Four processes write to one temporary home, or with `--keep-env TROTH_DATABASE_URL` to an empty
database.
"""

import os
import random
import signal
import time
from collections import Counter
from itertools import count

import troth
from benchmarks.harness import Options, print_table

WRITERS = 4
TURNS = 20


def write_until_killed(home: str, writer: int, acknowledgements: int) -> None:
    with troth.open(home, cwd=home) as memory:
        for step in count():
            name = f"w{writer}n{step}"
            if step % 2:
                memory.add_session(name, [troth.Turn("user", f"{name} {n}") for n in range(TURNS)])
            else:  # two entries: proposed, then approved
                memory.remember(about=name, claim="written", note=name)
            os.write(acknowledgements, f"{name}\n".encode())


def start(home: str, writer: int, acknowledgements: int) -> int:
    if pid := os.fork():
        return pid
    try:
        write_until_killed(home, writer, acknowledgements)
    finally:
        os._exit(1)


def run(home: str, kills: int, seed: int) -> dict[str, object]:
    chance, log = random.Random(seed), f"{home}.acknowledged"
    with troth.open(home, cwd=home) as warm:  # imports now, so that a writer's life is all writing
        warm.remember(about="warm", claim="written")
    acknowledgements = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    running = [start(home, writer, acknowledgements) for writer in range(WRITERS)]
    failed = 0
    for kill in range(kills):
        size = os.fstat(acknowledgements).st_size
        deadline = time.monotonic() + 30
        while os.fstat(acknowledgements).st_size == size and time.monotonic() < deadline:
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.05))
        victim = running.pop(chance.randrange(len(running)))
        os.kill(victim, signal.SIGKILL)
        failed += not os.WIFSIGNALED(os.waitpid(victim, 0)[1])
        if kill < kills - WRITERS:
            running.append(start(home, WRITERS + kill, acknowledgements))
    os.close(acknowledgements)

    with open(log) as file:
        acknowledged = set(file.read().split())
    with troth.open(home, cwd=home) as memory, memory.connection.reading() as request:
        memories = dict(request.db.rows("SELECT about, state FROM memories WHERE about <> 'warm'"))
        sql = "SELECT s.name, e.no FROM sessions s LEFT JOIN episodes e ON e.session = s.no"
        turns = Counter(name for name, _ in request.db.rows(sql))
        return {
            "kills": kills,
            "acknowledged": len(acknowledged),
            "lost": len(acknowledged - memories.keys() - turns.keys()),
            "partial": sum(state != "approved" for state in memories.values())
            + sum(stored != TURNS for stored in turns.values()),
            "committed_unacknowledged": len((memories.keys() | turns.keys()) - acknowledged),
            "writers_failed": failed,
            "verified": memory.verify().ok,
        }


def arguments(add) -> None:
    add("--kills", type=int, default=200)
    add("--seed", type=int, default=0)


def main(options: Options) -> None:
    counted = run(str(options.scratch / "home"), max(options.kills, WRITERS), options.seed)
    print_table(["What", "Count"], counted.items())
