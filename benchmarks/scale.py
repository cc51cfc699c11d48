"""How Troth grows with its data."""

import shutil
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from benchmarks.harness import Options, print_table
from benchmarks.peers import datasets, report
from benchmarks.peers.systems import Runner, install, megabytes
from troth.search.neural.models import DEFAULT_MODEL, fetch

SIZES = [10_000, 100_000, 1_000_000]
STAND_IN = (
    "The embedding model is a stand-in, with MiniLM's tokenizer and width and a random vector for "
    "each word piece.\nSo the figures leave out the real model's cost, which is the same for a "
    "text or a query at every size."
)


def write_stand_in(folder):
    """MiniLM takes too long over a million texts. Looking a vector up takes no time."""
    table = np.random.default_rng(0).integers(-127, 128, (30_522, 384), np.int8)
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
            helper.make_node("Cast", ["rows"], ["vectors"], to=TensorProto.FLOAT),
        ],
        "stand-in",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "pieces"])],
        [helper.make_tensor_value_info("vectors", TensorProto.FLOAT, ["texts", "pieces", 384])],
        [numpy_helper.from_array(table, "table")],
    )
    folder.mkdir(exist_ok=True)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, folder / "model.onnx")
    shutil.copy(fetch(DEFAULT_MODEL, download=True).tokenizer, folder)
    return str(folder)


def measure(runner, haystack):
    with TemporaryDirectory(dir=runner.cache) as home:
        rate = runner.ingest(home, [haystack])
        answer = runner.ask(home, [haystack], "semantic")
        cold = runner.cold_start(home, haystack, 3)
        late = runner.run(home, "after_write", name=haystack.name, rounds=5)
        return {
            "Ingest, turns": report.spelled(rate, "/s"),
            "Warm search, p50": report.spelled(1000 * median(answer["seconds"]), "ms"),
            "Search after another process's write": report.spelled(1000 * median(late), "ms"),
            "Cold process to first result": report.spelled(1000 * cold, "ms"),
            "Memory while searching": report.spelled(answer["peak"] / 1e6, "MB"),
            "Disk": report.spelled(megabytes(Path(home)), "MB"),
        }


def arguments(add) -> None:
    add("--sizes", type=int, nargs="+", default=SIZES)
    add("--real-model", action="store_true", help="embed with the default model")


def main(options: Options) -> None:
    cache = options.cache
    install("troth", cache)
    runner = Runner("troth", cache)
    if not options.real_model:
        runner.variables["TROTH_MODEL"] = write_stand_in(cache / "stand-in")
    columns = []
    for size in options.sizes:
        columns.append(measure(runner, datasets.filler(options.data, size)))
        print(f"{size:,}: {columns[-1]}", file=sys.stderr)
    headers = ["Items in one workarea", *(f"{size:,}" for size in options.sizes)]
    print_table(headers, ([name, *(each[name] for each in columns)] for name in columns[0]))
    print(f"The embedding model is {DEFAULT_MODEL}." if options.real_model else STAND_IN)
