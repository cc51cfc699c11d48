"""The table: each figure beside the best peer's and the target."""

from typing import NamedTuple

from .systems import SETUPS, TITLES

PEERS = [driver for driver in TITLES if driver != "troth"]


class Row(NamedTuple):
    title: str
    figure: str  # Troth's
    unit: str  # "recall" and "/s" are better high, "%" has no peer, and the rest are better low
    against: str | None = None  # the peers' figure in any mode, where it is not the same one
    least: float | None = None  # a target for the figure itself
    times: float | None = None  # a target for the ratio to the best peer
    without: str | None = None  # a figure of the peers' to leave out


ROWS = [
    Row("LoCoMo test half, recall@10", "recall.semantic", "recall", least=0.82),
    Row("The same, without cross-encoders", "recall.semantic", "recall", without="recall.reranked"),
    Row("The same, `deep`", "recall.deep", "recall", least=0.85),
    Row("The same, `keyword`", "recall.keyword", "recall", least=0.76),
    Row("LoCoMo, all ten, recall@10", "recall_all.semantic", "recall"),
    Row("LongMemEval-S test half, recall@10", "long_recall.semantic", "recall", least=0.90),
    Row("The same, `deep`", "long_recall.deep", "recall"),
    Row("Warm search, p50", "search_ms.semantic", "ms", times=5),
    Row("The same, with a cross-encoder (`deep`)", "search_ms.deep", "ms", "search_ms.reranked"),
    Row("Warm search of 100,000 items, p50", "large_ms", "ms", times=6),
    Row("Bulk ingest until searchable, turns", "turns_per_s", "/s", times=3),
    Row("One durable add, embedded, p50", "add_embedded_ms", "ms", times=3),
    Row("Cold process to first result", "cold_ms", "ms", times=3),
    Row("Session-start hook, against that cold start", "start_hook_ms", "ms", "cold_ms", times=20),
    Row("Prompt hook, against that cold start", "prompt_hook_ms", "ms", "cold_ms", times=20),
    Row("Memory while searching", "memory_mb", "MB", times=2),
    Row("The same, with 100,000 items", "large_memory_mb", "MB"),
    Row("Installed size", "installed_mb", "MB", times=2),
]


def figures(results, row):
    """The row's figure for each system that has one. A peer's is its best of any setup and mode."""
    wanted = row.against or row.figure.partition(".")[0]
    found = {}
    for by_setup in results.values():
        for setup, entry in by_setup.items():
            for name, value in entry["figures"].items():
                kinds = () if name == row.without else (name, name.partition(".")[0])
                if name == row.figure if setup == "troth" else wanted in kinds:
                    found.setdefault(SETUPS[setup].driver, []).append(value)
    best = max if row.unit in ("recall", "/s") else min
    return {driver: best(found[driver]) for driver in TITLES if driver in found}


def cost(row, value):
    """A figure as something to have less of: recall as misses, and a rate as time."""
    return {"recall": 1 - value, "/s": 1 / (value or 1)}.get(row.unit, value)


def advantage(row, found):
    """How many times Troth's cost goes into the best peer's."""
    peers = [cost(row, found[driver]) for driver in PEERS if driver in found]
    if not peers or "troth" not in found or not cost(row, found["troth"]):
        return None
    return min(peers) / cost(row, found["troth"])


def spelled(value, unit):
    if unit in ("recall", "%"):
        return f"{value:.3f}" if unit == "recall" else f"{value:.1%}"
    digits = 0 if value >= 100 else 1 if value >= 10 else 2
    return f"{value:,.{digits}f}{unit if unit == '/s' else f' {unit}'}"


def table(results):
    lines = [["", *TITLES.values(), "Against the best peer", "Target"], ["---"] * 7]
    for row in ROWS:
        found = figures(results, row)
        if "troth" in found or row.least or row.times:  # a target is never left out
            cells = [spelled(found[d], row.unit) if d in found else "" for d in TITLES]
            lines.append([row.title, *cells, _comparison(row, found), _verdict(row, found)])
    return markdown(lines)


def markdown(lines):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _comparison(row, found):
    if (ratio := advantage(row, found)) is None:
        return (
            f"misses {1 - found['troth']:.3f}" if row.unit == "recall" and "troth" in found else ""
        )
    if row.unit == "recall":
        best = max(found[driver] for driver in PEERS if driver in found)
        return f"{ratio:.2f}×: misses {1 - found['troth']:.3f} to {1 - best:.3f}"
    return f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.1f}×"


def _verdict(row, found):
    if not (row.least or row.times):
        return ""
    reached = found.get("troth") if row.least else advantage(row, found)
    target = f"{row.times}×" if row.times else f"{row.least:{'.0%' if row.unit == '%' else '.2f'}}"
    if reached is None:
        return f"{target}: not measured"
    return f"{target}: {'met' if reached >= (row.least or row.times) else '**missed**'}"


def conditions(results):
    entries = [(setup, entry) for stage in results.values() for setup, entry in stage.items()]

    def every(name):
        return sorted({entry[name] for _, entry in entries})

    versions = dict.fromkeys(f"{TITLES[SETUPS[s].driver]} {e['version']}" for s, e in entries)
    loads = every("load")
    return (
        f"Measured on {' and '.join(every('date'))} with {', '.join(versions)}.\n"
        f"Hardware: {'; '.join(every('hardware'))}.\nThe load average after each stage, which "
        f"includes the stage's own, was {loads[0]:.1f} to {loads[-1]:.1f}."
    )
