"""Hindsight's engine in this process, without a language model: a bank a haystack."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
from hindsight_api import MemoryEngine, RequestContext
from hindsight_api.engine.cross_encoder import CrossEncoderModel, RRFPassthroughCrossEncoder
from hindsight_api.engine.embeddings import OnnxEmbeddings
from hindsight_api.engine.memory_engine import Budget

from .worker import LIMIT, labelled, numbered

_PAGE = 500


class System:
    def __init__(self, _store, models):
        self.models, self._engine = models, None
        self._run = asyncio.new_event_loop().run_until_complete

    def load(self, name, sessions):
        turns = numbered(sessions)
        for start in range(0, len(turns), _PAGE):
            self._retain(name, turns[start : start + _PAGE])

    def add(self, name, place, turn):
        self._retain(name, [(place, turn)])

    def finish(self):
        """Each retain embeds before it returns."""

    def search(self, name, query, mode):
        recall = self._open(mode).recall_async(
            name, query, budget=Budget.MID, max_tokens=16_000, request_context=RequestContext()
        )
        # A long turn is stored as several chunks.
        places = dict.fromkeys(hit.document_id for hit in self._run(recall).results)
        return list(places)[:LIMIT]

    def close(self):
        self._run(self._engine.close())

    def _retain(self, name, turns):
        contents = [
            {
                "content": labelled(turn),
                "event_date": datetime.fromisoformat(turn[3]),
                "document_id": place,
            }
            for place, turn in turns
        ]
        self._run(self._open().retain_batch_async(name, contents, request_context=RequestContext()))

    def _open(self, mode=None):
        if self._engine is None:
            folder = os.path.join(self.models, "minilm")
            graph = os.path.join(folder, "model.onnx")
            self._engine = MemoryEngine(
                embeddings=OnnxEmbeddings(
                    "minilm", graph, folder, max_tokens=256, query_prefix="", passage_prefix=""
                ),
                cross_encoder=Reranker(self.models)
                if mode == "reranked"
                else RRFPassthroughCrossEncoder(),
            )
            self._run(self._engine.initialize())
        return self._engine


class Reranker(CrossEncoderModel):
    """Hindsight's default cross-encoder, as the int8 graph that Troth runs, in place of PyTorch."""

    provider_name = "onnx"

    def __init__(self, models):
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(os.path.join(models, "reranker.onnx"), options)
        # The two models have one vocabulary.
        self.tokenizer = Tokenizer.from_file(os.path.join(models, "minilm", "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(512)

    async def initialize(self):
        """Loaded already."""

    async def predict(self, pairs):
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return list(pool.map(self._score, pairs))

    def _score(self, pair):
        pieces = self.tokenizer.encode(*pair)
        inputs = {"word": pieces.ids, "token_type": pieces.type_ids, "position": range(len(pieces))}
        feed = {name: np.array([values], np.int64) for name, values in inputs.items()}
        return self.session.run(None, feed)[0].item()
