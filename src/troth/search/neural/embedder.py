"""Text to unit vectors, on ONNX Runtime."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from troth.model.errors import Unavailable
from troth.search.neural.models import DEFAULT_MODEL, ModelFiles, derived, fetch, int8_scale

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

_MAX_PIECES = 256
_MAX_CHARACTERS = 16 * _MAX_PIECES


class Model:
    """A tokenizer and a graph. Safe to share between threads; each call runs on one core."""

    def __init__(self, files: ModelFiles) -> None:
        self.fingerprint = files.fingerprint()
        try:
            with ThreadPoolExecutor(1) as beside:  # each takes about as long as the other
                tokenizer = beside.submit(_tokenizer, files.tokenizer)
                self.session = _session(lambda: _graph(files.weights), self.fingerprint)
            self.tokenizer = tokenizer.result()
        except Exception as error:  # neither library has a base class for its errors
            raise Unavailable(
                "model.unreadable",
                f"The model in {os.path.dirname(files.tokenizer)} cannot be loaded.",
                "Run `troth session-reindex` while online. If the model is your own choice, "
                "replace that folder's files first.",
            ) from error

    def pieces(self, text: str) -> list[int]:
        # A lone surrogate is legal in a Python string and not in the tokenizer's.
        legal = text[:_MAX_CHARACTERS].encode(errors="replace").decode()
        return self.tokenizer.encode(legal).ids or [0]


class Embedder(Model):
    def __init__(self, files: ModelFiles) -> None:
        super().__init__(files)
        self._inputs = [each.name for each in self.session.get_inputs()]
        self.width = len(self.embed([""])[0])

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector a text, which depends on that text alone."""
        return np.concatenate([self.embed_batch([self.pieces(text)]) for text in texts])

    def embed_batch(self, batch: Sequence[list[int]]) -> NDArray[np.float32]:
        """Faster than one by one, but a quantised model lets batch mates nudge each other."""
        outputs = self.run(batch)
        sums = [
            vectors[: len(ids)].sum(axis=0) for ids, vectors in zip(batch, outputs, strict=True)
        ]
        return unit(np.array(sums))

    def run(self, batch: Sequence[list[int]]) -> NDArray[np.float32]:
        ids, mask, types = np.zeros((3, len(batch), max(map(len, batch))), np.int64)
        for row, pieces in enumerate(batch):
            ids[row, : len(pieces)] = pieces
            mask[row, : len(pieces)] = 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        feed["position_ids"] = types + np.arange(ids.shape[1])
        wanted = {name: feed[name] for name in self._inputs}
        vectors: NDArray[np.float32] = self.session.run(None, wanted)[0]
        return vectors


def _graph(weights: str) -> str | bytes:
    if not weights.endswith(".safetensors"):
        return weights
    from troth.search.neural import bert_graph

    return bert_graph.convert(weights)


def _tokenizer(path: str) -> "CompiledTokenizer":
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(_MAX_PIECES)
    return tokenizer.compile()


def _session(graph: Callable[[], str | bytes], fingerprint: str) -> Any:
    """Opens an optimised copy of the graph, which starts sooner and maps its weights from disk."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime as runtime

    runtime.disable_telemetry_events()
    levels = runtime.GraphOptimizationLevel

    def start(source: str | bytes, level: object, copy_to: str = "") -> Any:
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.graph_optimization_level = level
        if copy_to:
            options.optimized_model_filepath = os.path.join(copy_to, "model.onnx")
            weights = "session.optimized_model_external_initializers_file_name"
            options.add_session_config_entry(weights, "weights")
        return runtime.InferenceSession(source, options, providers=["CPUExecutionProvider"])

    folder = derived(
        fingerprint,
        f"graph-{runtime.__version__}",
        lambda draft: start(graph(), levels.ORT_ENABLE_EXTENDED, draft),
    )
    if folder is None:
        return start(graph(), levels.ORT_ENABLE_EXTENDED)
    try:
        return start(os.path.join(folder, "model.onnx"), levels.ORT_DISABLE_ALL)
    except Exception:  # noqa: BLE001 - the library has no base class for its errors
        import shutil

        # The copy is damaged. The next load makes it anew.
        shutil.rmtree(folder, ignore_errors=True)
        return start(graph(), levels.ORT_ENABLE_EXTENDED)


def load(name: str = DEFAULT_MODEL, *, download: bool = True) -> Embedder:
    """Raises `model.missing` when the files are absent and cannot, or may not, be downloaded."""
    files = fetch(name, download=download)
    return _open(files, os.stat(files.weights).st_mtime_ns)


@lru_cache(maxsize=4)
def _open(files: ModelFiles, _modified: int) -> Embedder:
    return Embedder(files)


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return allowed or 1


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths: NDArray[np.float32] = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return vectors / (lengths + np.float32(1e-12))


def quantise(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    """Unit vectors as int8. The dot product of two, over the scale squared, is their cosine."""
    scaled: NDArray[np.float32] = np.rint(vectors * int8_scale(vectors.shape[-1]))
    return scaled.clip(-127, 127).astype(np.int8)
