"""What every benchmark shares: its options, its cache and its tables."""

import argparse
import os
import platform
import re
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from hashlib import sha256
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
PAGE = REPOSITORY / "docs" / "benchmarks.md"
CACHE = Path.home() / ".cache" / "troth-benchmarks"
CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
TUNING = ("entire-cli", "context-evaluator", "skill-forge", "cc-backend")
REPORTING = ("chkit", "agent-swarm")


class Failed(Exception):
    """Ends a benchmark with a message, and leaves the page as it is."""


class Options(argparse.Namespace):
    cache: Path
    scratch: Path  # removed at the end

    @property
    def data(self) -> Path:
        return _folder(self.given_data, "--data")

    @property
    def histories(self) -> Path:
        return _folder(self.given_histories, "--histories")

    def project_folders(self, usual: Iterable[str] = REPORTING) -> list[Path]:
        folders = [self.histories / name for name in self.projects or usual]
        for folder in folders:
            if folder.name not in TUNING + REPORTING or not folder.is_dir():
                raise Failed(
                    f"{folder} is not the folder of one of {', '.join(TUNING + REPORTING)}."
                )
        return folders

    def cached(self, name: str, fill: Callable[[Path], object]) -> Path:
        """A folder that `fill` made, now or in an earlier run with the same tables."""
        folder = self.cache / name
        if not (done := folder / f"filled-{layout()}").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            fill(folder)
            done.touch()
        return folder


def layout() -> str:
    """A digest of the tables that a new store has."""
    from troth.search import tables
    from troth.store.journal import create_tables
    from troth.store.sqlite import SqliteBackend

    with closing(SqliteBackend(":memory:")) as backend, backend.writing() as db:
        create_tables(db)
        tables.create(db)
        return sha256(str(db.column("SELECT sql FROM sqlite_schema")).encode()).hexdigest()[:12]


def _folder(given: Path | None, option: str) -> Path:
    if not (given and given.is_dir()):
        raise Failed(f"Give {option} a folder. docs/benchmarks.md says what it holds.")
    return given.resolve()


def print_table(headers: list[str], rows: Iterable[Iterable[object]]) -> None:
    for cells in (headers, ["---", *["--:"] * (len(headers) - 1)], *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
    print()


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {CORES} cores, {memory:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )
