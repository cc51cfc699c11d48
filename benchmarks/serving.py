"""What the HTTP benchmarks share: filling a home, and running `troth serve` on it."""

import json
import socket
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TypeVar

import troth

T = TypeVar("T")


def in_bulk(memory: troth.Troth, items: Iterable[T], write: Callable[[T], object]) -> None:
    """Through the ordinary write path, a thousand to a transaction."""
    items = iter(items)
    while batch := list(islice(items, 1000)):
        with memory.connection.home.writing():
            for item in batch:
                write(item)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, home: Path) -> None:
        self.home, self.port = home, free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self) -> None:
        options = ["--json", "--home", str(self.home), "--port", str(self.port)]
        command = [sys.executable, "-m", "troth", "serve", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE)
        if "error" in (announced := json.loads(self.process.stdout.readline())):
            sys.exit(announced["error"]["message"])

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()


@contextmanager
def serving(home: Path) -> Iterator[Server]:
    server = Server(home)
    server.start()
    try:
        yield server
    finally:
        server.kill()
