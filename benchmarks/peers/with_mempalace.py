"""MemPalace: a palace a haystack, so that no search pays for a filter."""

import os

import numpy as np
from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2
from mempalace.backends.sqlite_exact import SQLiteExactCollection
from mempalace.palace import get_collection
from mempalace.searcher import search_memories

from .worker import LIMIT, labelled, numbered

_PAGE = 1000
_BATCH = 16


class System:
    def __init__(self, store, models):
        self.store, self._collections = store, {}
        ONNXMiniLM_L6_V2.DOWNLOAD_PATH, ONNXMiniLM_L6_V2.EXTRACTED_FOLDER_NAME = models, "minilm"
        ONNXMiniLM_L6_V2._forward = _forward

    def load(self, name, sessions, vectors=None):
        turns, given = numbered(sessions), vectors and np.load(vectors)
        if vectors:  # this load is not timed, and every id is new
            SQLiteExactCollection._replace_fts = _add_fts
        for start in range(0, len(turns), _PAGE):
            ready = given[start : start + _PAGE].tolist() if vectors else None
            self._upsert(name, turns[start : start + _PAGE], ready)

    def add(self, name, place, turn):
        self._upsert(name, [(place, turn)], None)

    def finish(self):
        """Each upsert embeds before it returns."""

    def search(self, name, query, mode):
        palace = os.path.join(self.store, name)
        found = search_memories(query, palace, n_results=LIMIT, candidate_strategy=mode, lang="en")
        return [hit["source_path"] for hit in found["results"]]

    def close(self):
        """MemPalace keeps its stores open until the process ends."""

    def _upsert(self, name, turns, embeddings):
        if name not in self._collections:
            self._collections[name] = get_collection(os.path.join(self.store, name))
        self._collections[name].upsert(
            ids=[place for place, _ in turns],
            documents=[labelled(turn) for _, turn in turns],
            metadatas=[{"wing": name, "room": "chat", "source_file": place} for place, _ in turns],
            embeddings=embeddings,
        )


def _add_fts(_self, cursor, *row):
    """MemPalace's own first scans the whole table for the id, which is too slow for a big store."""
    cursor.execute("INSERT INTO docs_fts(collection_id, doc_id, document) VALUES (?, ?, ?)", row)


def _forward(self, documents, _batch_size=None):
    """Chroma's own pads every text to 256 tokens, which would make MemPalace look slow."""
    self.tokenizer.no_padding()
    pieces = [self.tokenizer.encode(text).ids for text in documents]
    order = sorted(range(len(pieces)), key=lambda i: len(pieces[i]))
    vectors = np.empty((len(pieces), 384), np.float32)
    for start in range(0, len(order), _BATCH):
        batch = order[start : start + _BATCH]
        ids, mask, types = np.zeros((3, len(batch), len(pieces[batch[-1]])), np.int64)
        for row, i in enumerate(batch):
            ids[row, : len(pieces[i])], mask[row, : len(pieces[i])] = pieces[i], 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        vectors[batch] = (self.model.run(None, feed)[0] * mask[..., None].astype(np.float32)).sum(1)
    return self._normalize(vectors)
