"""mem0's hybrid search without a language model: an embedded Qdrant store a haystack."""

import os
import uuid
from time import perf_counter, process_time

import numpy as np
from fastembed import SparseTextEmbedding, TextEmbedding
from mem0 import Memory
from mem0.embeddings import fastembed as embedding
from mem0.utils.spacy_models import get_nlp_lemma
from spacy.lang.en.stop_words import STOP_WORDS

from .worker import LIMIT, labelled, numbered

_USER = "user"
_MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class System:
    def __init__(self, store, models):
        self.store, self._memories = store, {}
        # Both models come from the local folder, and are loaded once for all the stores.
        local = {"specific_model_path": os.path.join(models, "minilm")}
        dense = TextEmbedding(_MINILM, threads=len(os.sched_getaffinity(0)), **local)
        embedding.TextEmbedding = lambda model_name: dense
        self._bm25 = SparseTextEmbedding("Qdrant/bm25", stopwords=STOP_WORDS, **local)

    def load(self, name, sessions, vectors=None):
        turns = numbered(sessions)
        if vectors is None:  # mem0 has no faster way in: it takes a list one message at a time
            for place, turn in turns:
                self.add(name, place, turn)
            return
        store, given = self._open(name).vector_store, np.load(vectors)
        # Qdrant commits each point. This load is not timed, so it need not wait for the disk.
        store.client._client.collections[name].storage.storage.execute("PRAGMA synchronous = OFF")
        for start in range(0, len(turns), 1000):
            part = turns[start : start + 1000]
            store.insert(
                given[start : start + 1000].tolist(),
                [{"data": labelled(t), "user_id": _USER, "place": place} for place, t in part],
                [str(uuid.uuid4()) for _ in part],
            )

    def add(self, name, place, turn):
        message = {"role": turn[0], "content": labelled(turn)}
        self._open(name).add([message], user_id=_USER, metadata={"place": place}, infer=False)

    def finish(self):
        """Each add embeds before it returns."""

    def search(self, name, query, _mode):
        found = self._open(name).search(query, filters={"user_id": _USER}, top_k=LIMIT)
        return [hit["metadata"]["place"] for hit in found["results"]]

    def close(self):
        for memory in self._memories.values():
            memory.vector_store.client.close()
        if not get_nlp_lemma():  # mem0 carries on with a worse search, and only logs it
            raise RuntimeError("mem0 ran without spaCy's model.")

    def _open(self, name):
        if name not in self._memories:
            os.makedirs(folder := os.path.join(self.store, name), exist_ok=True)
            qdrant = {"path": folder, "collection_name": name, "embedding_model_dims": 384}
            # mem0 insists on a client, which it never calls. Nothing can listen on port 0.
            unused = {"api_key": "unused", "openai_base_url": "http://127.0.0.1:0/v1"}
            self._memories[name] = Memory.from_config(
                {
                    "vector_store": {"provider": "qdrant", "config": qdrant | {"on_disk": True}},
                    "embedder": {"provider": "fastembed", "config": {"model": _MINILM}},
                    "llm": {"provider": "openai", "config": unused},
                    "history_db_path": os.path.join(folder, "history.db"),
                }
            )
            self._memories[name].vector_store._bm25_encoder = self._bm25
        return self._memories[name]


def users(system, facts, rounds):
    """Wall and CPU seconds of each add and each search, with all the users in one store."""
    memory = system._open("users")

    def add(user, text):
        memory.add([{"role": "user", "content": text}], user_id=user, infer=False)

    def search(user, query):
        assert memory.search(query, filters={"user_id": user}, top_k=LIMIT)["results"]

    for user, texts in facts.items():
        for text in texts:
            add(user, text)
    search(user, text)
    times = {"add": [], "search": []}
    for user, text, query in rounds:
        for call, words in ((add, text), (search, query)):
            wall, cpu = perf_counter(), process_time()
            call(user, words)
            times[call.__name__].append((perf_counter() - wall, process_time() - cpu))
    return times
