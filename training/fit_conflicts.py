"""Fit the weights with which free texts are compared: python training/fit_conflicts.py

Each row of conflict_pairs.tsv is a fact, one that conflicts with it, one that is compatible with it
and a paraphrase of it. Each row of conflict_singles.tsv is one pair, more freely reworded. All are
model-written and model-labelled. The last rows of the first and the marked rows of the second are
held out: the rules were not shaped on their errors.
"""

import csv
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np

from troth.capture.compare import compare, weights
from troth.capture.compare.alignment import evidence
from troth.capture.compare.statement import read

HELD_OUT = 60
PENALTY = 1.0
# What a pair counts for. A false alarm costs a reviewer more than a miss, and strangers are many.
TRUST = {"conflict": 1.0, "compatible": 1.15, "paraphrase": 1.15, "stranger": 0.1}


def table(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def labelled_pairs(held_out: bool) -> list[tuple[str, str, str]]:
    singles = [r for r in table("conflict_singles.tsv") if (r["split"] == "held out") == held_out]
    # Both ways round, since either may be the new one
    pairs = [(row[a], row[b], row["label"]) for row in singles for a, b in ("ab", "ba")]
    rows = table("conflict_pairs.tsv")
    for row in rows[-HELD_OUT:] if held_out else rows[:-HELD_OUT]:
        pairs.append((row["fact"], row["paraphrase"], "paraphrase"))
        for label in ("conflict", "compatible"):
            pairs += [(row[side], row[label], label) for side in ("fact", "paraphrase")]
    return pairs


def strangers() -> list[tuple[str, str, str]]:
    """Facts from different rows: most real neighbours are like these. A few do conflict."""
    facts = [row["fact"] for row in table("conflict_pairs.tsv")[:-HELD_OUT]]
    return [(a, b, "stranger") for a, b in combinations(facts, 2)]


def fit(pairs: list[tuple[str, str, str]]) -> dict[str, float]:
    """Logistic regression by Newton's method, on the pairs that could be conflicts at all."""
    cases = [(signs, label) for a, b, label in pairs if (signs := evidence(read(a), read(b)))]
    names = list(dict.fromkeys(name for signs, _ in cases for name in signs))
    x = np.array([[signs.get(name, 0) for name in names] for signs, _ in cases], dtype=float)
    y = np.array([label == "conflict" for _, label in cases])
    trust = np.array([TRUST[label] for _, label in cases])
    w = np.zeros(x.shape[1])
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ w))
        curvature = (x.T * trust * p * (1 - p)) @ x + PENALTY * np.eye(len(w))
        w -= np.linalg.solve(curvature, x.T @ (trust * (p - y)) + PENALTY * w)
    return {name: round(float(weight), 2) for name, weight in zip(names, w, strict=True)}


def main() -> None:
    weights.WEIGHTS.update(fitted := fit(labelled_pairs(held_out=False) + strangers()))
    lines = "".join(f'    "{name}": {weight},\n' for name, weight in fitted.items())
    Path(weights.__file__).write_text(
        '"""How far each sign speaks for a conflict. Written by training/fit_conflicts.py."""\n\n'
        f"WEIGHTS = {{\n{lines}}}\n"
    )
    for name, held_out in (("tuning", False), ("held out", True)):
        pairs = labelled_pairs(held_out)
        for label in ("conflict", "compatible", "paraphrase"):
            verdicts = Counter(compare(a, [b])[0] for a, b, truth in pairs if truth == label)
            shares = ", ".join(f"{n / verdicts.total():.0%} {v}" for v, n in verdicts.most_common())
            print(f"{name}, {verdicts.total()} {label} pairs: {shares}")


if __name__ == "__main__":
    main()
