"""What is measured. A stage takes a plan and one system's runner, and returns named figures.

A figure that depends on the mode of search is named `figure.mode`.
"""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from . import datasets
from .systems import Failed, Runner, megabytes


class Plan(NamedTuple):
    data: Path
    stores: Path
    quick: bool
    full: bool

    def size(self, usual, quick):
        return quick if self.quick else usual

    def conversations(self):
        every = datasets.locomo(self.data)
        if self.quick:
            return [_sample(every[0])]
        return every if self.full else every[5:]


def size(_plan, runner):
    return {"installed_mb": megabytes(next(runner.environment.glob("lib/*/site-packages")))}


def locomo(plan, runner):
    haystacks = plan.conversations()
    with _store(plan, runner, "locomo", haystacks, fresh=True) as (store, rate):
        figures = {"turns_per_s": rate}
        for mode in runner.setup.modes:
            figures |= _recall(runner, store, haystacks, mode)
    return figures


def deep(plan, runner):
    haystacks = plan.conversations()
    with _store(plan, runner, "locomo", haystacks) as (store, _):
        return _recall(runner, store, haystacks, runner.setup.deep)


def start(plan, runner):
    """A process that searches one conversation, so that a peer opens only one of its stores."""
    haystacks = plan.conversations()
    with _store(plan, runner, "locomo", haystacks) as (store, _):
        return {
            "cold_ms": 1000 * runner.cold_start(store, haystacks[-1], plan.size(5, 1)),
            "memory_mb": runner.ask(store, haystacks[-1:], runner.setup.modes[0])["peak"] / 1e6,
        }


def add(plan, runner):
    turns = [turn for turns in datasets.locomo(plan.data)[5].sessions for turn in turns]
    turns, figures = turns[: plan.size(200, 10)], {}
    for name in ("add_ms", "add_embedded_ms") if runner.name == "troth" else ("add_ms",):
        shutil.rmtree(store := plan.stores / runner.name / "add", ignore_errors=True)
        with runner.serving(store):
            times = runner.run(store, "add", turns=turns, embed=name != "add_ms")
        figures[name] = 1000 * median(times)
    return {"add_embedded_ms": figures["add_ms"]} | figures  # a peer embeds as it adds


def longmemeval(plan, runner):
    every = datasets.longmemeval(plan.data)
    haystacks = [_sample(every[0])] if plan.quick else every[1::2]
    haystacks = [each for each in haystacks if each.questions[0].evidence]
    modes = runner.setup.modes + (runner.setup.deep,) * bool(runner.setup.deep)
    with _store(plan, runner, "longmemeval", haystacks) as (store, _):
        return {
            f"long_recall.{mode}": mean(_shares(haystacks, runner.ask(store, haystacks, mode)))
            for mode in modes
        }


def large(plan, runner):
    haystack = datasets.filler(plan.data, plan.size(100_000, 200))
    vectors = plan.stores / "filler.npy" if runner.name.startswith("mem") else None
    if vectors and not vectors.exists():
        texts = [turn.text for turns in haystack.sessions for turn in turns]
        with TemporaryDirectory() as home:
            Runner("troth", runner.cache).run(home, "peer_vectors", texts=texts, path=str(vectors))
    mode = runner.setup.modes[0]  # a peer's fastest
    with _store(plan, runner, "large", [haystack], vectors=vectors and str(vectors)) as (store, _):
        answer = runner.ask(store, [haystack], mode, patience=plan.size(15, 1))
    return {"large_ms": 1000 * median(answer["seconds"]), "large_memory_mb": answer["peak"] / 1e6}


def hooks(plan, runner):
    count = plan.size(10_000, 200)
    texts = [text for text, role in datasets.sentences(plan.data).items() if role == "user"]
    prompts = [each.questions[0].text for each in datasets.longmemeval(plan.data)]
    with TemporaryDirectory(dir=plan.stores) as scratch:
        home, project = f"{scratch}/home", f"{scratch}/project"
        subprocess.run(["git", "init", "--quiet", project], check=True)
        runner.run(home, "fill_project", project=project, texts=texts[: 2 * count], size=count)
        command = [runner.environment / "bin" / "troth", "hook", "claude-code", "--home", home]

        def timed(events):
            times, spoke = [], False
            for event in events:
                # A session of its own each, since a session is told nothing twice.
                sent = json.dumps(event | {"session_id": f"s{perf_counter()}", "cwd": project})
                began = perf_counter()
                said = subprocess.check_output(command, input=sent.encode(), env=runner.variables)
                times.append(perf_counter() - began)
                spoke |= b"additionalContext" in said
            if not spoke:  # a hook that fails is silent, and quick
                raise Failed(f"The {events[0]['hook_event_name']} hook never added anything.")
            return 1000 * median(times)

        opening = [{"hook_event_name": "SessionStart", "source": "startup"}] * plan.size(21, 3)
        asked = [{"hook_event_name": "UserPromptSubmit", "prompt": x} for x in prompts]
        return {
            "start_hook_ms": timed(opening),
            "prompt_hook_ms": timed(asked[: plan.size(None, 10)]),
        }


STAGES = {
    stage.__name__: stage for stage in (size, locomo, start, add, deep, longmemeval, large, hooks)
}


def applies(stage, plan, runner):
    """Whether a system has the stage, and can finish it in a default run's time."""
    if runner.name == "troth":
        return True
    slow = stage == "longmemeval" or (stage, runner.setup.driver) == ("large", "hindsight")
    lacks = stage == "hooks" or (stage == "deep" and not runner.setup.deep)
    return not lacks and (plan.full or not slow)


@contextmanager
def _store(plan, runner, label, haystacks, fresh=False, vectors=None):
    """A loaded store, kept for later runs of the same installation, and its rate if made now."""
    store = plan.stores / runner.name / label
    stamp = store.with_suffix(".stamp")
    mark = json.dumps([(runner.environment / "stamp").read_text(), [h.name for h in haystacks]])
    fresh = fresh or not stamp.exists() or stamp.read_text() != mark
    if fresh:
        stamp.unlink(missing_ok=True)
        shutil.rmtree(store, ignore_errors=True)
    with runner.serving(store):
        rate = runner.ingest(store, haystacks, vectors) if fresh else None
        stamp.write_text(mark)
        yield store, rate


def _recall(runner, store, haystacks, mode):
    answer = runner.ask(store, haystacks, mode)
    figures = {
        f"recall.{mode}": mean(_shares(haystacks[-5:], answer)),
        f"search_ms.{mode}": 1000 * median(answer["seconds"]),
    }
    if len(haystacks) == 10:
        figures[f"recall_all.{mode}"] = mean(_shares(haystacks, answer))
    return figures


def _shares(haystacks, answer):
    """For each question, the share of its evidence turns that were found."""
    return [
        mean(f"{session}:{index}" in found for session, index in question.evidence)
        for each in haystacks
        for question, found in zip(each.questions, answer["found"][each.name], strict=True)
    ]


def _sample(haystack):
    """Ten questions, and the sessions that answer them."""
    questions = haystack.questions[:10]
    cited = {session for question in questions for session, _ in question.evidence}
    sessions = [turns if i in cited else turns[:1] for i, turns in enumerate(haystack.sessions)]
    return haystack._replace(sessions=sessions, questions=questions)
