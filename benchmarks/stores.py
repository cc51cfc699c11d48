"""LoCoMo's test half on SQLite and on a private PostgreSQL: recall@10 and search time."""

import os
from statistics import mean, median
from tempfile import TemporaryDirectory
from time import perf_counter

from tests.postgres_server import PostgresServer

from .peers import datasets
from .peers.with_troth import System


def measure(label, haystacks):
    with TemporaryDirectory() as home:
        system = System(home, None)
        for haystack in haystacks:
            system.load(haystack.name, haystack.sessions)
        system.finish()
        shares, times = [], []
        for haystack in haystacks:
            for question in haystack.questions:
                began = perf_counter()
                found = system.search(haystack.name, question.text, "semantic")
                times.append(perf_counter() - began)
                shares.append(mean(f"{s}:{i}" in found for s, i in question.evidence))
        system.close()
    print(f"| {label} | {mean(shares):.3f} | {1000 * median(times):.1f} |")


def main(options):
    test_half = datasets.locomo(options.data)[5:]
    print("| Store | Recall@10 | Search p50, ms |\n|---|--:|--:|")
    measure("SQLite", test_half)
    with PostgresServer() as server:
        os.environ["TROTH_DATABASE_URL"] = server.new_database()
        measure("PostgreSQL", test_half)
