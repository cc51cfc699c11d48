"""Text to unit vectors, by a model on ONNX Runtime or by the table that stands in for one."""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from troth.model.errors import Unavailable
from troth.search.neural import models, word_table
from troth.search.neural.models import DEFAULT_MODEL, ModelFiles, derived, fetch, int8_scale
from troth.search.text import terms as terms_of

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

_MAX_PIECES = 256
_BATCH_PIECES = 512
_MAX_CHARACTERS = 16 * _MAX_PIECES

Floats = NDArray[np.float32]


class Model:
    """A tokenizer and a graph. Safe to share between threads; each call runs on one core."""

    def __init__(self, files: ModelFiles) -> None:
        from concurrent.futures import ThreadPoolExecutor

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


class ModelEmbedder(Model):
    words_a_second = 16_000

    def __init__(self, files: ModelFiles) -> None:
        super().__init__(files)
        self._inputs = [each.name for each in self.session.get_inputs()]
        try:
            self.width = len(self.embed([""])[0])
        except Exception as error:  # a graph of another kind fails in any of several libraries
            raise Unavailable(
                "model.unsuitable",
                f"The model in {os.path.dirname(files.tokenizer)} gives no vector for each word.",
                "Choose an embedding model that suits mean pooling, with "
                "`troth session-reindex --model NAME` or TROTH_MODEL.",
            ) from error

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector a text. A quantised model lets the texts of one call nudge each other."""
        left = sorted(enumerate(map(self.pieces, texts)), key=lambda each: len(each[1]))
        sums = {}
        while left:
            longest = len(left[-1][1])
            batch = [left.pop()]
            room = _BATCH_PIECES // longest
            while left and len(batch) < room and len(left[-1][1]) >= 0.88 * longest:
                batch.append(left.pop())
            for (place, ids), each in zip(batch, self.run([ids for _, ids in batch]), strict=True):
                sums[place] = each[: len(ids)].sum(axis=0)
        return unit(np.array([sums[place] for place in range(len(texts))]))

    def parts(self, query: str, terms: Sequence[int], rarity: Floats) -> Floats:
        """A model gives one vector, so each term gets a share of it."""
        shares = np.append(rarity, np.float32(1e-6))
        return np.outer(shares / shares.sum(), self.embed([query])[0])

    def knows(self, word: str) -> bool:
        """The model spells out, in several pieces, each word that it does not know."""
        return len(self.pieces(word)) == len(self.pieces("a"))

    def run(self, batch: Sequence[list[int]]) -> Floats:
        ids, mask, types = np.zeros((3, len(batch), max(map(len, batch))), np.int64)
        for row, pieces in enumerate(batch):
            ids[row, : len(pieces)] = pieces
            mask[row, : len(pieces)] = 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        feed["position_ids"] = types + np.arange(ids.shape[1])
        wanted = {name: feed[name] for name in self._inputs}
        vectors: Floats = self.session.run(None, wanted)[0]
        return vectors


class TableEmbedder:
    """Stands in for the default model where texts are many, and so for turns and their queries."""

    fingerprint, width = word_table.FINGERPRINT, word_table.WIDTH
    words_a_second = 400_000
    knows = staticmethod(word_table.knows)

    def __init__(self) -> None:
        self._table = np.frombuffer(word_table.vectors(), np.int8).reshape(-1, self.width)

    def embed(self, texts: Sequence[str]) -> Floats:
        added = (self._table.take(word_table.rows(text), axis=0) for text in texts)
        return unit(np.array([each.sum(axis=0, dtype=np.int32) for each in added], np.float32))

    def parts(self, query: str, terms: Sequence[int], rarity: Floats) -> Floats:
        """What each term, and last the other words, add to the query's vector."""
        places: dict[int | None, int] = {term: place for place, term in enumerate(terms)}
        owners, rows = [], []
        for word in dict.fromkeys(word_table.plain_words(query)):
            rows += (found := word_table.rows(word))
            [term] = terms_of(word) or [None]
            owners += [places.get(term, len(terms))] * len(found)
        weights = np.zeros((len(terms) + 1, len(rows)), np.float32)
        weights[owners, range(len(rows))] = 1
        weights[:-1] *= np.sqrt(1 + rarity)[:, None]  # rarer words add more
        parts: Floats = weights @ self._table.take(rows, axis=0)
        return parts / (float(np.linalg.norm(parts.sum(axis=0))) or 1)


Embedder = ModelEmbedder | TableEmbedder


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


def load(name: str = DEFAULT_MODEL, *, download: bool = True) -> ModelEmbedder:
    """Raises `model.missing` when the files are absent and cannot, or may not, be downloaded."""
    files = fetch(name, download=download)
    return _open(files, os.stat(files.weights).st_mtime_ns)


def load_for_turns(name: str, *, download: bool = True) -> Embedder:
    if models.fingerprint(name) == word_table.FINGERPRINT:
        return TableEmbedder()
    return load(name, download=download)


@lru_cache(maxsize=4)
def _open(files: ModelFiles, _modified: int) -> ModelEmbedder:
    return ModelEmbedder(files)


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return allowed or 1


def unit(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return vectors / (lengths + np.float32(1e-12))


def quantise(vectors: Floats) -> NDArray[np.int8]:
    """Unit vectors as int8. The dot product of two, over the scale squared, is their cosine."""
    scaled: Floats = np.rint(vectors * int8_scale(vectors.shape[-1]))
    return scaled.clip(-127, 127).astype(np.int8)
