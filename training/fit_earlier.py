"""Fits the weights of `search/earlier.py`, and prints them with each project's held-out score.

python -m training.fit_earlier HISTORIES
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import troth
from benchmarks.harness import TUNING
from benchmarks.replay.sessions import sessions_of
from troth.capture.whose import request
from troth.ops.recall.earlier import Earlier
from troth.search.earlier import Asked, Signs

Case = tuple[np.ndarray, np.ndarray]  # each earlier session's signs, and whether it is right


def cases_of(history: Path) -> list[Case]:
    """One for each session that edits an uncommon file that an earlier one did."""
    with TemporaryDirectory() as scratch, troth.open(Path(scratch, "home")) as memory:
        prompts = {
            session.id: next((request(s.given) for s in session.steps if not s.tool), "")
            for session in sessions_of(history, Path(scratch, "work"))
        }
        memory.sync_sessions(history, workarea=(area := memory.create_workarea("project").path))
        with memory.connection.reading(area) as reading:
            earlier = Earlier(reading, reading.view("injection"), "")
            main = sorted(earlier.latest(10_000), key=lambda each: each.started_at)
            pasts = earlier.pasts(main)
    editors = Counter(path for past in pasts for path in past.files)
    cases = []
    for place, now in enumerate(pasts):
        uncommon = {path for path in now.files if editors[path] <= max(3, len(pasts) / 10)}
        before = sorted(pasts[:place], key=lambda past: -past.last_at)
        right = np.array([not uncommon.isdisjoint(past.files) for past in before])
        if right.any() and prompts.get(now.name):
            signs = Asked(prompts[now.name], before).signs(now.branch, now.top)
            cases.append((np.array(signs), right))
    return cases


def fit(cases: list[Case]) -> np.ndarray:
    """Maximises the chance that a softmax over the earlier sessions picks a right one."""
    signs, right = (np.concatenate(parts) for parts in zip(*cases, strict=True))
    case = np.repeat(range(len(cases)), [len(each) for _, each in cases])
    weights, step = np.zeros(signs.shape[1]), 0.0
    for _ in range(400):
        odds = np.exp(signs @ weights)
        wanted = odds * right / np.bincount(case, odds * right)[case]
        slope = signs.T @ (wanted - odds / np.bincount(case, odds)[case]) / len(cases)
        step = 0.9 * step + slope - 0.004 * weights
        weights += 0.3 * step
    return weights


def main() -> None:
    projects = {name: cases_of(Path(sys.argv[1], name)) for name in TUNING}
    for name, own in projects.items():
        weights = fit([case for other in projects if other != name for case in projects[other]])
        hits = [right[np.argsort(-signs @ weights)[:2]].any() for signs, right in own]
        print(
            f"{name}: a right session is among the first two in {np.mean(hits):.0%} of {len(own)}"
        )
    print(Signs(*fit([case for own in projects.values() for case in own]).round(1).tolist()))


if __name__ == "__main__":
    main()
