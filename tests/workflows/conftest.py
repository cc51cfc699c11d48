import itertools

import pytest
from scripted_model import ScriptedModel

from troth import Turn


@pytest.fixture
def model(monkeypatch):
    """A scripted endpoint, configured as the model."""
    monkeypatch.setattr("troth.capture.llm.model.FIRST_PAUSE", 0.001)
    with ScriptedModel() as server:
        monkeypatch.setenv("LLM_ENDPOINT", server.url)
        yield server


@pytest.fixture
def talk(memory):
    """Stores a session. A turn is the user's text, or `(role, text)`."""
    names = itertools.count()

    def add(*turns, name=None, **options):
        said = [Turn("user", turn) if isinstance(turn, str) else Turn(*turn) for turn in turns]
        memory.add_session(name or f"s{next(names)}", said, **options)

    return add


@pytest.fixture
def root(tmp_path):
    return tmp_path / "memory folder"
