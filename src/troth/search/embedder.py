"""Text to unit vectors, on ONNX Runtime."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


class Embedder:
    def __init__(self, name: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        model = hf_hub_download(name, "onnx/model_quantized.onnx")
        self._session = onnxruntime.InferenceSession(model, options)
        tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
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


@cache
def load(name: str = DEFAULT_MODEL) -> Embedder:
    return Embedder(name)
