"""Troth beside the real omem-server, over HTTP, with the same requests from the same client.

Ten assertions a subject, 2% of them in conflict, and a page of 50 conflicts. The servers take
turns. Each request opens a connection, as OMEM's SDK does.
"""

import http.client
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter
from typing import Any, NamedTuple

import troth
from benchmarks.harness import Failed, Options, print_table
from benchmarks.serving import free_port, in_bulk, serving

PAGE = 50


class Side(NamedTuple):
    port: int
    key: str
    project: str
    ids: list[str]

    def ask(self, path: str, body: object = None) -> Any:
        target = f"/v1{path}{'&' if '?' in path else '?'}project={self.project}"
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            sent = None if body is None else json.dumps(body).encode()
            connection.request("POST" if sent else "GET", target, sent, headers)
            response = connection.getresponse()
            answer = json.loads(response.read())
        assert response.status < 300, answer
        return answer


def assertion(number: int) -> tuple[str, str]:
    """The last of every hundred denies the one before it."""
    claim = "not:fact_8" if number % 100 == 99 else f"fact_{number % 10}"
    return f"customer:{number // 10}", claim


def statement(about: str, claim: str) -> dict[str, object]:
    return {"agent": "bench", "subjects": [about], "proposition": claim, "assertion_time": "now"}


def remember(side: Side, number: int) -> None:
    side.ask("/assertions", statement(assertion(number)[0], f"new_{random.getrandbits(40)}"))


def believes(side: Side, number: int) -> None:
    about, claim = assertion(number)
    answer = side.ask("/queries/proposition-state", {"subjects": [about], "proposition": claim})
    assert answer["state"] == ("CONTRADICTED" if number % 100 >= 98 else "BELIEVED_TRUE")


def recall(side: Side, number: int) -> None:
    assert len(side.ask("/recall", {"about": assertion(number)[0]})["memories"]) >= 10


def why(side: Side, number: int) -> None:
    answer = side.ask(f"/assertions/{side.ids[number]}/why")
    assert answer["assertion"]["proposition"] == assertion(number)[1]


def conflicts(side: Side, number: int) -> None:
    page = side.ask(f"/memory/conflicts?limit={PAGE}")["data"]
    assert len(page) == min(PAGE, len(side.ids) // 100)


@contextmanager
def omem_side(folder: Path, size: int) -> Iterator[Side]:
    port, kept = free_port(), folder / "side.json"
    if not kept.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    settings = {
        "HOME": str(folder),
        "OMEM_DATA_DIR": str(folder),
        "OMEM_BACKUP_DIR": str(folder / "backups"),
        "OMEM_TENANT_RL_BURST": "1e9",
        "OMEM_TENANT_RL_RPS": "1e9",
    }  # and nothing else, so it has no commons to upload to
    command = [Path(sys.executable).with_name("omem-server"), str(port)]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, env=settings, cwd=folder, **quiet) as process:
        try:
            banner = ""
            while ("listening on" if kept.exists() else "mem.believes") not in banner:
                banner += process.stdout.readline() or sys.exit(f"omem-server stopped: {banner}")
            if not kept.exists():
                project, key = re.search(r"project +(\S+)\s+api key +(\S+)", banner).groups()
                kept.write_text(json.dumps(_fill_omem(Side(port, key, project, []), size)[1:]))
            yield Side(port, *json.loads(kept.read_text()))
        finally:
            process.kill()


def _fill_omem(side: Side, size: int) -> Side:
    side.ask("/agents", {"id": "bench", "kind": "system"})
    for number, (about, claim) in enumerate(map(assertion, range(size))):
        if number % 10 == 0:
            side.ask("/entities", {"id": about, "type": "thing"})
        side.ids.append(side.ask("/assertions", statement(about, claim))["id"])
    return side


def fill_troth(home: Path, size: int) -> None:
    with troth.open(home) as owner:
        key, project = owner.issue_key("bench").key, owner.create_workarea("bench").path
    with troth.open(home, key, workarea=project) as agent:
        ids = []
        write = lambda a: ids.append(agent.remember(about=a[0], claim=a[1], label="bench").id)  # noqa: E731
        in_bulk(agent, map(assertion, range(size)), write)
    (home / "side.json").write_text(json.dumps([key, project, ids]))


@contextmanager
def troth_side(options: Options, size: int) -> Iterator[Side]:
    home = options.cached(f"omem-troth-{size}", lambda folder: fill_troth(folder, size))
    with serving(home) as server:
        yield Side(server.port, *json.loads((home / "side.json").read_text()))


def measure(sides: list[Side], samples: int) -> Iterator[list[str]]:
    chance = random.Random(0)
    for operation in (believes, recall, why, conflicts, remember):
        times: list[list[float]] = [[] for _ in sides]
        for _ in range(samples + 3):
            for side, taken in chance.sample([*zip(sides, times, strict=True)], len(sides)):
                number, began = chance.randrange(len(side.ids)), perf_counter()
                operation(side, number)
                taken.append(1000 * (perf_counter() - began))
        warm = [taken[3:] for taken in times]
        theirs, *ours = map(median, warm)
        # OMEM's write waits for a core after each of its four syncs, and Troth's has only one.
        if operation is remember and theirs > 3 * min(warm[0]):
            raise Failed("The machine is too busy for a fair comparison. Run it when idle.")
        cells = [f"{median(t):.2f} / {quantiles(t, n=20)[-1]:.2f}" for t in warm]
        yield [f"`{operation.__name__}`", *cells, f"{theirs / ours[0]:.1f}x"]


def arguments(add) -> None:
    add("--size", type=int, default=10_000, help="assertions, on both sides")
    add("--large", type=int, help="also Troth alone with this many, such as 100000")
    add("--samples", type=int, default=100)


def main(options: Options) -> None:
    with ExitStack() as stack:
        # Nothing here uses vectors, and making them in the background would slow both sides.
        os.environ["TROTH_MODEL"] = str(options.scratch)
        size, sizes = options.size, [*filter(None, [options.size, options.large])]
        sides = [
            stack.enter_context(omem_side(options.cache / f"omem-{size}", size)),
            *(stack.enter_context(troth_side(options, each)) for each in sizes),
        ]
        rows = list(measure(sides, options.samples))
    columns = [f"OMEM, {size:,}", *(f"Troth, {each:,}" for each in sizes), "Faster"]
    print_table(["p50 / p95, ms", *columns], rows)
