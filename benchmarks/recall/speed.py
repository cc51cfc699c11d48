"""Time Troth and deja-vu on the same sessions.

It takes Claude Code sessions as they were published, uncut. Each command is a whole process,
run by a new user with no network. The figures are medians. Download Troth's model first.
"""

import resource
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from operator import truediv
from pathlib import Path
from statistics import median

from benchmarks.harness import Options
from benchmarks.recall.systems import offline, scratch_user, troth_command

_FIRST_RUNS, _LATER_RUNS = 3, 5
_QUERY = "why did the tests fail after the merge"
_KEYWORD_ONLY = "import troth; troth.open().sync_sessions()"


def timed(command: list[str], environment: dict[str, str]) -> tuple[float, float]:
    """Seconds by the clock, and of processor time."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(
        command,
        env=environment,
        cwd=environment["HOME"],
        input=b"",
        capture_output=True,
        check=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - began, sum(after[:2]) - sum(before[:2])


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def arguments(add) -> None:
    add("sessions", type=Path, help="a folder of them")
    add("--deja-vu", type=Path, required=True, metavar="PATH", help="its binary")


def main(options: Options) -> None:
    sessions, binary, home = options.sessions, options.deja_vu.resolve(), options.scratch
    environment = scratch_user(sessions, home)
    stores = {"Troth": home / ".troth", "deja-vu": home / ".cache" / "deja"}
    ingest = {"Troth": troth_command("ingest", "--json"), "deja-vu": offline(binary, "index")}
    search = troth_command("session-search", _QUERY, "--workarea", "universe")
    deja_search = offline(binary, "search", _QUERY)
    first = {
        "Searchable by keyword": ingest | {"Troth": offline(sys.executable, "-c", _KEYWORD_ONLY)},
        "First ingest": ingest,
    }
    later = {
        "Ingest with nothing new": ingest,
        "Search": {"Troth": search, "deja-vu": deja_search},
        "Search by keyword": {"Troth": [*search, "--mode", "keyword"], "deja-vu": deja_search},
    }
    times = defaultdict(list)
    for works, runs in ((first, _FIRST_RUNS), (later, _LATER_RUNS)):
        for work, commands in list(works.items()) * runs:
            for name, command in commands.items():
                if works is first:
                    shutil.rmtree(stores[name], ignore_errors=True)
                times[work, name].append(timed(command, environment))
    print(f"{len(list(sessions.glob('*.jsonl')))} sessions, {megabytes(sessions):.0f} MB\n")
    print("| Seconds: wall (CPU) | Troth | deja-vu | Ratio |\n|---|--:|--:|--:|")
    for work in first | later:
        ours, theirs = ([*map(median, zip(*times[work, name], strict=True))] for name in stores)
        cells = ours, theirs, map(truediv, ours, theirs)
        print(f"| {work} |", " | ".join("{:.2f} ({:.2f})".format(*cell) for cell in cells), "|")
    our_size, their_size = map(megabytes, stores.values())
    print(f"| Disk, MB | {our_size:.1f} | {their_size:.1f} | {our_size / their_size:.2f} |")
