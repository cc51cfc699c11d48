"""How free texts are told apart, and how fast.

The data folder holds conflicts.jsonl: lines of {"a", "b", "label"}. Only totals are printed, so the
pairs stay unseen. Then come the pairs of training/conflict_sealed.tsv, from fields that the model
was not trained on.
"""

import json
from collections import Counter
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

from benchmarks.harness import Options, print_table
from troth.capture.compare import compare

NEIGHBOURS = 5
SEALED = Path(__file__).parent.parent / "training" / "conflict_sealed.tsv"


def main(options: Options) -> None:
    lines = (options.data / "conflicts.jsonl").read_text(encoding="utf-8-sig").splitlines()
    pairs = [json.loads(line) for line in lines if line.strip()]

    # Timed first, while every text of a call is still new to the caches.
    texts = list(dict.fromkeys(pair[side] for pair in pairs for side in "ab"))
    times = []
    for at in range(0, len(texts) - NEIGHBOURS, NEIGHBOURS + 1):
        start = perf_counter()
        compare(texts[at], texts[at + 1 : at + 1 + NEIGHBOURS])
        times.append((perf_counter() - start) * 1000)

    verdicts = Counter((pair["label"], compare(pair["b"], [pair["a"]])[0]) for pair in pairs)
    labels = ("conflict", "compatible", "duplicate")
    counts = ([label, *(verdicts[label, called] for called in labels)] for label in labels)
    print_table(["Labelled", *(f"Called {label}" for label in labels)], counts)
    rows = [line.split("\t") for line in SEALED.read_text(encoding="utf-8").splitlines()[1:]]
    for column, label in enumerate(labels[:2], 1):
        flagged = sum(compare(row[column], row[:1]) == ["conflict"] for row in rows)
        print(f"Other fields: {flagged} of {len(rows)} {label} pairs flagged")
    p50, p95 = median(times), quantiles(times, n=20)[-1]
    print(f"One text against {NEIGHBOURS}, none seen before: p50 {p50:.2f} ms, p95 {p95:.2f} ms")
