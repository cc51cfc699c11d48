"""One measurement of one system, in a fresh process of that system's own environment.

Reads a job on standard input and writes one line of JSON. It imports next to nothing, since its
start counts as the system's. A `with_*` module gives it a `System` that can `load` a haystack,
`finish` loading, `add` one turn and `search`.
"""

import json
import os
import sys
from importlib import import_module
from time import perf_counter

LIMIT = 10
WARM_UP = "What did they say about the weather?"


def labelled(turn):
    """A turn for a system that ranks on text alone, and would otherwise not know who spoke."""
    _, text, speaker, _ = turn
    return f"{speaker}: {text}" if speaker else text


def numbered(sessions):
    """Each turn with its place, spelled session:index."""
    return [(f"{s}:{i}", turn) for s, turns in enumerate(sessions) for i, turn in enumerate(turns)]


def ingest(system, haystacks, vectors=None):
    """Turns a second until all can be searched. Starting up and loading the model are not timed."""
    precomputed = {"vectors": vectors} if vectors else {}
    system.load("warm", [next(iter(haystacks.values()))[0][:2]])
    system.finish()
    start = perf_counter()
    for name, sessions in haystacks.items():
        system.load(name, sessions, **precomputed)
    system.finish()
    seconds = perf_counter() - start
    return sum(len(turns) for sessions in haystacks.values() for turns in sessions) / seconds


def ask(system, queries, mode, patience=None):
    """Each query once. A slow system stops after `patience` seconds and ten queries."""
    found, times = {}, []
    for name, texts in queries.items():
        system.search(name, WARM_UP, mode)
        found[name] = []
        for text in texts:
            start = perf_counter()
            places = system.search(name, text, mode)
            times.append(perf_counter() - start)
            found[name].append(places[:LIMIT])
            if patience and len(times) >= 10 and sum(times) > patience:
                break
    # Not getrusage, whose peak includes the parent's.
    with open("/proc/self/status", encoding="ascii") as status:
        peak = next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
    return {"found": found, "seconds": times, "peak": peak}


def add(system, turns, embed):
    times = []
    for number, turn in enumerate(turns):
        start = perf_counter()
        system.add("single", f"0:{number}", turn)
        if embed:
            system.finish()
        times.append(perf_counter() - start)
    return times


def first(system, name, query, mode):
    return system.search(name, query, mode)


def main():
    job = json.load(sys.stdin)
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a system prints goes to its log
    module = import_module(f"{__package__}.with_{job['driver']}")
    system = module.System(job["store"], job["models"])
    task = getattr(module, job["task"], None) or globals()[job["task"]]
    print(json.dumps(task(system, **job["arguments"])), file=answer, flush=True)
    system.close()


if __name__ == "__main__":
    main()
