"""Measure Troth beside its peers. `--write` also draws the chart in docs/."""

import json
import os
import sys
from datetime import UTC, datetime
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.harness import REPOSITORY, Failed, hardware

from . import chart, report, stages
from .systems import SETUPS, TITLES, Runner, install


def arguments(add):
    add("--only", nargs="*", choices=stages.STAGES, help="these stages; with none, only report")
    add("--systems", nargs="+", choices=TITLES, default=list(TITLES))
    add("--full", action="store_true", help="add all ten conversations, and the peers' slow stages")
    add("--quick", action="store_true", help="tiny sizes, to try the harness")


def prepare(systems, cache):
    versions = {driver: install(driver, cache) for driver in dict.fromkeys(["troth", *systems])}
    if not (cache / "models" / "reranker.onnx").exists():
        with TemporaryDirectory() as home:
            Runner("troth", cache).run(home, "peer_models", folder=str(cache / "models"))
    return versions


def measure(stage, plan, runner, version):
    began = perf_counter()
    figures = stages.STAGES[stage](plan, runner)
    seconds = perf_counter() - began
    shown = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
    print(f"{stage}, {runner.name}, {seconds:.0f} s: {shown}", file=sys.stderr)
    return {
        "figures": figures,
        "seconds": seconds,
        "version": version,
        "installation": (runner.environment / "stamp").read_text(),
        "date": datetime.now(UTC).date().isoformat(),
        "hardware": hardware(),
        "load": os.getloadavg()[0],
    }


def publish(results, folder, to_docs):
    text = f"{report.table(results)}\n\n{report.conditions(results)}"
    print(
        f"![Troth beside its peers, with figures from the table](images/benchmarks.svg)\n\n{text}"
    )
    drawn = chart.draw(results)
    (folder / "benchmarks.svg").write_text(drawn, "utf-8")
    if len({s["troth"]["installation"] for s in results.values() if "troth" in s}) > 1:
        print("Troth's source changed between these stages.", file=sys.stderr)
    if to_docs:
        (REPOSITORY / "docs/images/benchmarks.svg").write_text(drawn, "utf-8")


def main(options):
    cache = options.cache
    folder = cache / ("quick" if options.quick else "run")
    plan = stages.Plan(options.data, folder / "stores", options.quick, options.full)
    plan.stores.mkdir(parents=True, exist_ok=True)
    kept = folder / "results.json"
    results = json.loads(kept.read_text()) if kept.exists() else {}
    chosen = list(stages.STAGES) if options.only is None else options.only
    versions = prepare(options.systems, cache) if chosen else {}
    runners = [Runner(name, cache) for name in SETUPS if SETUPS[name].driver in options.systems]
    failures = []
    for stage in chosen:
        for runner in (each for each in runners if stages.applies(stage, plan, each)):
            entries = results.setdefault(stage, {})
            try:
                entries[runner.name] = measure(stage, plan, runner, versions[runner.setup.driver])
            except (Failed, CalledProcessError) as failure:
                entries.pop(runner.name, None)
                failures.append(f"{stage}: {failure}")
                print(failures[-1], file=sys.stderr)
            kept.write_text(json.dumps(results, indent=1))
    if any(results.values()):
        publish(results, folder, to_docs=options.write and not failures)
    if failures:
        raise Failed("\n".join(failures))
