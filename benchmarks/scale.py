"""How Troth grows with its data."""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness import Options, print_table
from benchmarks.peers import datasets, report
from benchmarks.peers.systems import Runner, install, megabytes

SIZES = [10_000, 100_000, 1_000_000]


def measure(runner, haystack):
    with TemporaryDirectory(dir=runner.cache) as home:
        rate = runner.ingest(home, [haystack])
        answer = runner.ask(home, [haystack], "semantic")
        cold = runner.cold_start(home, haystack, 3)
        late = runner.run(home, "after_write", name=haystack.name, rounds=5)
        return {
            "Ingest, turns": report.spelled(rate, "/s"),
            "Warm search, p50": report.spelled(1000 * median(answer["seconds"]), "ms"),
            "Search after another process's write": report.spelled(1000 * median(late), "ms"),
            "Cold process to first result": report.spelled(1000 * cold, "ms"),
            "Memory while searching": report.spelled(answer["peak"] / 1e6, "MB"),
            "Disk": report.spelled(megabytes(Path(home)), "MB"),
        }


def arguments(add) -> None:
    add("--sizes", type=int, nargs="+", default=SIZES)


def main(options: Options) -> None:
    cache = options.cache
    install("troth", cache)
    runner = Runner("troth", cache)
    columns = []
    for size in options.sizes:
        columns.append(measure(runner, datasets.filler(options.data, size)))
        print(f"{size:,}: {columns[-1]}", file=sys.stderr)
    headers = ["Items in one workarea", *(f"{size:,}" for size in options.sizes)]
    print_table(headers, ([name, *(each[name] for each in columns)] for name in columns[0]))
