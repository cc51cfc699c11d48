"""Text to unit vectors, on ONNX Runtime."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from troth.search.models import DEFAULT_MODEL, ModelFiles, fetch

__all__ = ["DEFAULT_MODEL", "Embedder", "load"]


class Embedder:
    def __init__(self, files: ModelFiles) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(files.graph, options)
        tokenizer = Tokenizer.from_file(files.tokenizer)
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector a text."""
        means = np.stack([self.token_vectors(text).mean(axis=0) for text in texts])
        return means / np.linalg.norm(means, axis=1, keepdims=True)  # type: ignore[no-any-return]

    def token_vectors(self, text: str) -> NDArray[np.float32]:
        """The contextual vector of each word piece, [CLS] and [SEP] included."""
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        vectors: NDArray[np.float32] = self._session.run(None, feed)[0][0]
        return vectors


def load(name: str = DEFAULT_MODEL, *, download: bool = True) -> Embedder:
    """Raises `model.missing` when the files are absent and cannot, or may not, be downloaded."""
    return _open(fetch(name, download=download))


_open = cache(Embedder)
