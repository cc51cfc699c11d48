import io
import json
import os
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

import troth
from troth.capture.programs import find_program
from troth.cli.main import main

settings.register_profile(
    "troth", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("troth")

# The embedding model stays where it was downloaded, while HOME moves for each test.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))

ON_POSTGRES = bool(os.environ.get("TROTH_TEST_POSTGRES"))

OUTSIDE_SETTINGS = (
    *("TROTH_", "LLM_", "OPENAI_", "MEMORY_ROOT", "XDG_", "GIT_"),
    *(
        "CLAUDE",
        "CODEX_",
        "GEMINI_",
        "CURSOR_",
        "PI_",
        "OMP_AGENT",
        "OPENCODE",
        "OPENCLAW",
        "WINDSURF_",
        "AI_AGENT",
        *("COPILOT_", "CLINE_", "GOOSE_", "DEVIN_", "AMP_", "APPDATA"),
    ),
)


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    """Every test is a new user, in an empty home directory, outside any project."""
    home = tmp_path / "user"
    home.mkdir()
    for name in list(os.environ):
        if name.startswith(OUTSIDE_SETTINGS) and not name.startswith("TROTH_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LLM_AGENT", "none")  # so that no test is offered this machine's own agents
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))  # what Windows has in place of HOME
    monkeypatch.setenv("APPDATA", str(home / "AppData" / "Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(home / "AppData" / "Local"))
    monkeypatch.chdir(home)
    return home


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the folder of real transcripts and benchmarks, ../shared/data")
    return folder


@pytest.fixture(scope="session")
def postgres():
    if not ON_POSTGRES:
        pytest.skip("needs PostgreSQL: run `make test-postgres`")
    from postgres_server import PostgresServer

    with PostgresServer(durable=False) as server:
        yield server


@pytest.fixture
def home(request, tmp_path, monkeypatch, user_home):
    """The path of a Troth home that does not exist yet. Commands use it by default."""
    path = tmp_path / "troth"
    monkeypatch.setenv("TROTH_HOME", str(path))
    if ON_POSTGRES:
        server = request.getfixturevalue("postgres")
        url = server.new_database()
        monkeypatch.setenv("TROTH_DATABASE_URL", url)
        request.addfinalizer(lambda: server.drop_database(url))
    return path


def pytest_collection_modifyitems(config, items):
    """On PostgreSQL, run the tests that use a store and are not about the SQLite file."""
    if ON_POSTGRES:
        items[:] = [
            item
            for item in items
            if {"home", "postgres"} & set(item.fixturenames)
            and not item.get_closest_marker("sqlite_only")
        ]


@pytest.fixture
def open_troth(home):
    """Opens the home as `troth.open` does, and closes it after the test."""
    with ExitStack() as stack:
        yield lambda key=None, **options: stack.enter_context(troth.open(home, key, **options))


@pytest.fixture
def memory(open_troth):
    """The home, as its owner."""
    return open_troth()


@pytest.fixture
def agent(open_troth):
    """The home, as an agent of its owner."""
    return open_troth(agent="codex")


@pytest.fixture
def member(memory, open_troth):
    """Issues a key and opens the home with it: `member("bob", grants=["shop"])`."""

    def issue(name, *, person=None, role="reviewer", held_by="human", grants=(), **more):
        key = memory.issue_key(name, person=person or name, role=role, held_by=held_by, **more)
        for workarea in grants:
            memory.grant(name, workarea)
        return open_troth(key.key)

    return issue


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(home, capsys, monkeypatch):
    """Runs `troth` in this process: `cli("search", "pnpm", "--json").json`."""

    def run(*arguments, stdin="", key=None):
        capsys.readouterr()
        with monkeypatch.context() as patch:
            patch.setattr("sys.stdin", io.StringIO(stdin))
            if key:
                patch.setenv("TROTH_KEY", key)
            status = main([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def troth_command():
    """The installed command, for tests that need a process of its own."""
    return find_program("troth", [sysconfig.get_path("scripts")])
