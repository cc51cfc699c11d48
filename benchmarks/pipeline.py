"""How phase 1 scales with concurrency.

The endpoint is a script with a fixed latency in seconds, so this says nothing of any model. Each
project has one session, since a project's sessions share their calls.
"""

import tempfile
from time import perf_counter

import troth
from benchmarks.harness import Options
from tests.scripted_model import ScriptedModel


def run(sessions: int, latency: float, concurrency: int) -> tuple[float, int, int]:
    """The seconds that a run takes, its calls, and the calls of a second run."""
    with (
        tempfile.TemporaryDirectory() as home,
        ScriptedModel(latency) as model,
        troth.open(home, cwd=home) as memory,
    ):
        for n in range(sessions):
            said = troth.Turn("user", f"We always run service{n} on port {8000 + n}.")
            turns = [said, troth.Turn("assistant", "Working on it. " * 200)]
            memory.add_session(f"s{n}", turns, workarea=memory.create_workarea(f"p{n}").path)
        settings = {"llm_endpoint": model.url, "extraction_max_concurrent": concurrency}
        start = perf_counter()
        first = memory.extract(**settings)
        seconds = perf_counter() - start
        assert first.proposed == sessions
        memory.extract(**settings)
        return seconds, first.calls, len(model.requests) - first.calls


def arguments(add) -> None:
    add("--sessions", type=int, default=32)
    add("--latency", type=float, default=1.0, help="seconds")


def main(options: Options) -> None:
    sessions, latency = options.sessions, options.latency
    run(1, 0, 1)  # so that neither run pays for imports
    times = {}
    for concurrency in (1, 8):
        times[concurrency], calls, again = run(sessions, latency, concurrency)
        print(f"concurrency {concurrency}: {times[concurrency]:.2f} s, {calls} calls, then {again}")
    print(f"{times[1] / times[8]:.1f} times faster")
