"""How free texts are told apart, and how fast: python benchmarks/conflicts.py DATA_FOLDER

The folder holds conflicts.jsonl: lines of {"a", "b", "label"}. Only totals are printed, so the
pairs stay unseen. Then come the pairs of training/conflict_sealed.tsv, from fields that the model
was not trained on.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

from troth.capture.compare import compare

NEIGHBOURS = 5
SEALED = Path(__file__).parent.parent / "training" / "conflict_sealed.tsv"


def main(folder: Path) -> None:
    lines = (folder / "conflicts.jsonl").read_text(encoding="utf-8-sig").splitlines()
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
    print(f"{'labelled':<12}" + "".join(f"{'called ' + label:>20}" for label in labels))
    for label in labels:
        counts = [verdicts[label, verdict] for verdict in labels]
        cells = (f"{count} ({count / max(sum(counts), 1):.0%})" for count in counts)
        print(f"{label:<12}" + "".join(f"{cell:>20}" for cell in cells))
    rows = [line.split("\t") for line in SEALED.read_text(encoding="utf-8").splitlines()[1:]]
    for column, label in enumerate(labels[:2], 1):
        flagged = sum(compare(row[column], row[:1]) == ["conflict"] for row in rows)
        print(f"Other fields: {flagged} of {len(rows)} {label} pairs flagged")
    p50, p95 = median(times), quantiles(times, n=20)[-1]
    print(f"One text against {NEIGHBOURS}, none seen before: p50 {p50:.2f} ms, p95 {p95:.2f} ms")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
