import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "troth", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("troth")

# The embedding model stays where it was downloaded, while HOME moves for each test.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))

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
        "AI_AGENT",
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
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(home)
    return home


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the folder of real transcripts and benchmarks, ../shared/data")
    return folder
