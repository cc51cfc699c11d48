"""Installing each system in an environment of its own, and running measurements there."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

from benchmarks.harness import CORES, REPOSITORY, Failed


class Setup(NamedTuple):
    """One way to run a system. The table shows the best of a peer's setups and modes."""

    driver: str
    modes: tuple[str, ...]  # of search; the first is the default
    deep: str | None = None  # the mode that adds a cross-encoder
    variables: tuple[str, ...] = ()


TITLES = {"troth": "Troth", "mem0": "mem0", "mempalace": "MemPalace", "hindsight": "Hindsight"}
REQUIREMENTS = {
    "troth": [str(REPOSITORY)],
    "mem0": ["mem0ai==2.2.1", "fastembed==0.10.1", "spacy==3.8.21"],
    "mempalace": ["mempalace==3.11.0", "chromadb==1.5.9", "tokenizers==0.23.3"],
    "hindsight": ["hindsight-api-slim[embedded-db,local-onnx]==1.2.0"],
}
_PALACE = ("ANONYMIZED_TELEMETRY=False", f"MEMPALACE_EMBEDDING_THREADS={CORES}")
_BANK = ("HINDSIGHT_API_LLM_PROVIDER=none", "LITELLM_LOCAL_MODEL_COST_MAP=True")
SETUPS = {
    "troth": Setup("troth", ("semantic", "keyword"), "deep"),
    "mem0": Setup("mem0", ("hybrid",), None, ("MEM0_TELEMETRY=False",)),
    "mempalace-chroma": Setup("mempalace", ("vector", "union"), None, _PALACE),
    "mempalace-sqlite": Setup(
        "mempalace", ("vector", "union"), None, (*_PALACE, "MEMPALACE_BACKEND=sqlite_exact")
    ),
    "hindsight": Setup("hindsight", ("fused",), "reranked", _BANK),
    # With no language model to find entities, the graph's results may only be noise.
    "hindsight-no-graph": Setup(
        "hindsight", ("fused",), None, (*_BANK, "HINDSIGHT_API_ENABLE_GRAPH_RETRIEVAL=false")
    ),
}


class Runner:
    """Runs one setup's tasks, each in a new process, with a home folder that holds no settings."""

    def __init__(self, name, cache):
        self.name, self.setup, self.cache = name, SETUPS[name], cache
        self.environment = cache / "envs" / self.setup.driver
        self.python = self.environment / "bin" / "python"
        self.log = cache / f"{name}.log"
        (cache / "home").mkdir(parents=True, exist_ok=True)
        kept = ("PATH", "LANG", "HF_", "SSL_", "REQUESTS_", "HTTPS_PROXY", "https_proxy")
        hub = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface"
        self.variables = {"HF_HOME": str(hub), "HF_HUB_DISABLE_TELEMETRY": "1"}
        self.variables |= {k: v for k, v in os.environ.items() if k.startswith(kept)}
        self.variables |= {"HOME": str(cache / "home"), "ORT_DISABLE_TELEMETRY": "1"}
        self.variables |= dict(each.split("=") for each in self.setup.variables)
        if name != "troth":
            self.variables["HF_HUB_OFFLINE"] = "1"
        if name == "mem0":
            self.variables["PYTHONPATH"] = str(cache / "spacy-model")

    def run(self, store, task, **arguments):
        return self._timed(store, task, arguments)[0]

    def ingest(self, store, haystacks, vectors=None):
        sessions = {each.name: each.sessions for each in haystacks}  # and never the evidence
        return self.run(store, "ingest", haystacks=sessions, vectors=vectors)

    def ask(self, store, haystacks, mode, patience=None):
        queries = {each.name: [q.text for q in each.questions] for each in haystacks}
        answer = self.run(store, "ask", queries=queries, mode=mode, patience=patience)
        found = [places for each in answer["found"].values() for places in each]
        if sum(map(bool, found)) < 0.9 * len(found):
            raise Failed(f"{self.name} found nothing for many queries. See {self.log}.")
        return answer

    def cold_start(self, store, haystack, rounds):
        """Median seconds from a process starting to its result. The first run is dropped."""
        times = []
        for question in haystack.questions[: rounds + 1]:
            given = {"name": haystack.name, "query": question.text, "mode": self.setup.modes[0]}
            found, seconds = self._timed(store, "first", given)
            if not found:
                raise Failed(f"{self.name} found nothing from a cold start. See {self.log}.")
            times.append(seconds)
        return median(times[1:])

    @contextmanager
    def serving(self, store):
        """Hindsight's own PostgreSQL, on loopback. The other systems need no server."""
        store.mkdir(parents=True, exist_ok=True)
        if self.setup.driver != "hindsight":
            yield store
            return
        user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL must have an unprivileged one
        if user:
            shutil.chown(store, user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]

        def pg0(*arguments):
            program = next(self.environment.glob("lib/*/site-packages/pg0/bin/pg0"))
            variables = {"HOME": str(store), "PATH": os.defpath}
            with self.log.open("a") as log:
                options = {"stdout": log, "stderr": log, "cwd": store, "env": variables}
                subprocess.run([program, *arguments], user=user, check=True, **options)

        pg0("start", "--port", str(port))
        address = f"postgresql://postgres:postgres@127.0.0.1:{port}/postgres"
        self.variables["HINDSIGHT_API_DATABASE_URL"] = address
        try:
            yield store
        finally:
            pg0("stop")

    def _timed(self, store, task, arguments):
        job = {"driver": self.setup.driver, "store": str(store), "task": task}
        job = json.dumps(job | {"models": str(self.cache / "models"), "arguments": arguments})
        command = [self.python, "-m", f"{__package__}.worker"]
        options = {"cwd": REPOSITORY, "env": self.variables, "text": True}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with self.log.open("a") as log:
            start = perf_counter()
            with subprocess.Popen(command, stderr=log, **pipes, **options) as process:
                process.stdin.write(job)
                process.stdin.close()
                line = process.stdout.readline()
                seconds = perf_counter() - start
        if process.returncode or not line:
            raise Failed(f"{self.name} failed to {task}. See {self.log}.")
        return json.loads(line), seconds


def install(driver, cache):
    """Make the environment, unless it is already what it should be. Returns its version."""
    environment, wanted = cache / "envs" / driver, REQUIREMENTS[driver]
    stamp, mark = environment / "stamp", source_digest() if driver == "troth" else str(wanted)
    if not stamp.exists() or stamp.read_text() != mark:
        _uv("venv", "--clear", "--python", sys.executable, environment)
        _uv("pip", "install", "--python", environment, "--reinstall-package", "troth", *wanted)
        stamp.write_text(mark)
    if driver == "mem0" and not (cache / "spacy-model").exists():
        if not shutil.which("micromamba"):
            raise Failed("mem0 needs spaCy's English model, which micromamba fetches. Install it.")
        model = ["-c", "conda-forge", "--no-deps", "spacy-model-en_core_web_sm=3.8.0"]
        subprocess.run(["micromamba", "create", "-qyp", cache / "spacy-model", *model], check=True)
    if driver != "troth":
        return wanted[0].split("==")[1]
    found = next(environment.glob("lib/*/site-packages/troth-*.dist-info"))
    return found.stem.removeprefix("troth-")


def source_digest():
    digest = hashlib.sha256((REPOSITORY / "pyproject.toml").read_bytes())
    for path in sorted(_files(REPOSITORY / "src")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def megabytes(folder):
    return sum(path.stat().st_size for path in _files(folder)) / 1e6


def _files(folder):
    return (p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts)


def _uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)
