"""Sharing and syncing 10,000 memories, and what following a branch adds to a session's start."""

import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import troth
from benchmarks.harness import Options
from troth.client import Plumbing
from troth.core.receiving import Receiver
from troth.model.card import Card
from troth.workflows.sharing import check_shared

OWN = 100  # memories that the receiving home has, with which the arrivals are compared
STARTS = 40
# The hook's own time, from its first import to its answer.
HOOK = """import sys, time
began = time.process_time()
from troth.hosts.hook import Hook
event = {"hook_event_name": "SessionStart", "session_id": sys.argv[3], "cwd": sys.argv[2]}
assert Hook(["codex", "--home", sys.argv[1]]).answer(event).output
print(time.process_time() - began)"""


def git(folder: Path, *arguments: object) -> None:
    who = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com", "-c", "gc.auto=0"]
    subprocess.run(
        ["git", "-C", folder, *who, *map(str, arguments)], check=True, capture_output=True
    )


@contextmanager
def timed(label: str) -> Iterator[None]:
    before = os.times()
    began = time.perf_counter()
    yield
    cpu = sum(os.times()[:4]) - sum(before[:4])
    print(f"{label:48} {cpu:5.2f} s of CPU, {time.perf_counter() - began:5.2f} s in all")


def fill(memory: troth.Troth, count: int, seed: int) -> None:
    """Twelve words each, from a vocabulary whose frequencies fall as a language's do."""
    letters, chance = random.Random(0), random.Random(seed)
    words = ["".join(letters.choices("aeioubcdfgklmnprst", k=6)) for _ in range(5000)]
    weights = [1 / rank for rank in range(10, len(words) + 10)]
    said = chance.choices(words, weights, k=12 * count)
    with memory.connection.writing() as writing:
        receiver = Receiver(writing, writing.destination().path)
        for start in range(0, len(said), 12):
            text = " ".join(said[start : start + 12])
            id, _ = receiver.hold(Card(text=text, quotes=[text]), [], [])
            receiver.decide(id, "add", writing.key)


def session_starts(home: Path, clone: Path) -> None:
    shares, aside = home / "shares", home / "aside"
    times: dict[bool, list[float]] = {True: [], False: []}
    for number in range(2 * STARTS):
        command = [sys.executable, "-c", HOOK, home, clone, f"s{number}"]
        times[shares.exists()].append(float(subprocess.check_output(command)) * 1000)
        shares.rename(aside) if shares.exists() else aside.rename(shares)
    following, plain = statistics.median(times[True]), statistics.median(times[False])
    print(f"A session's start: {plain:.1f} ms of CPU, and {following:.1f} ms with a trusted branch")


def arguments(add) -> None:
    add("--size", type=int, default=10_000, help="memories")


def main(options: Options) -> None:
    top, count = options.scratch, options.size
    git(top, "init", "--bare", "-b", "main", "shop.git")
    git(top, "clone", "shop.git", "ana")
    with troth.open(top / "ana-home", cwd=top / "ana") as ana:
        fill(ana, count, seed=1)
        with timed(f"share: write {count:,}"):
            assert len(ana.share().written) == count
        with timed("share: nothing new"):
            assert not ana.share().written
        with timed(f"share --check: {count:,}"):
            assert check_shared(top / "ana").files == count
        with timed(f"sync: write {count:,}"):
            code = ana.sync(top / "folder").code
    for step in (("add", "-A"), ("commit", "-m", "Share"), ("push", "origin", "HEAD:main")):
        git(top / "ana", *step)
    git(top, "clone", "shop.git", "ben")
    for own in (0, OWN):
        with troth.open(top / f"ben-{own}", cwd=top / "ben") as ben:
            fill(ben, own, seed=2)
            ben.trust_branch()
            with timed(f"share: take {count:,}, into a home with {own}"):
                arrived = Plumbing(ben).follow_branch()
            assert arrived.approved + arrived.proposed == count
        shutil.copytree(top / "folder", folder := top / f"folder-{own}")
        with troth.open(top / f"laptop-{own}", cwd=top / "ben") as laptop:
            fill(laptop, own, seed=2)
            with timed(f"sync: take {count:,}, into a home with {own}"):
                assert laptop.sync(folder, pair=code).added == count
            with timed("sync: nothing new"):
                assert not laptop.sync(folder).added
    session_starts(top / "ben-0", top / "ben")
