import time

import pytest

import troth


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on by some days."""

    def days(number):
        earlier = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: earlier() + number * 86_400 * 10**9)

    return days


@pytest.fixture
def refused():
    """The code of the error that a call raises."""

    def code(call, *arguments, **options):
        with pytest.raises(troth.TrothError) as raised:
            call(*arguments, **options)
        return raised.value.code

    return code


@pytest.fixture
def repeated(memory, open_troth):
    """Two agents cannot see each other's proposals, so a repeat in other words gets approved."""

    def twice(first, second, **where):
        pairs = (("codex", first), ("gemini", second))
        ids = [open_troth(agent=host).remember(text, **where).id for host, text in pairs]
        memory.approve(ids)
        return ids

    return twice
