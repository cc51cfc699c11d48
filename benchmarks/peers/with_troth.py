"""Troth, through its public calls at their defaults: one home, and a workarea a haystack."""

import json
import os
import sys
from datetime import datetime
from time import perf_counter

import troth

from .worker import LIMIT, WARM_UP


class System:
    def __init__(self, store, _models):
        self.home = store
        self.memory = troth.open(store)
        self.close = self.memory.close
        self.finish = self.memory.index
        self._made = set()

    def load(self, name, sessions):
        self.memory.create_workarea(name)
        for number, turns in enumerate(sessions):
            given = [troth.Turn(*turn[:3], datetime.fromisoformat(turn[3])) for turn in turns]
            self.memory.add_session(str(number), given, workarea=name)

    def add(self, name, _place, turn):
        if name not in self._made:
            self._made.add(name)
            self.memory.create_workarea(name)
        self.memory.remember(turn[1], workarea=name)

    def search(self, name, query, mode):
        found = self.memory.search_sessions(query, workarea=name, mode=mode, limit=LIMIT)
        if found.notice:  # it fell back to a cheaper mode
            raise RuntimeError(found.notice)
        return [f"{hit.session}:{hit.index}" for hit in found.results]


def fill_project(system, project, texts, size):
    """Remember texts until the project has `size` approved memories. Repeats add none."""
    approved = set()
    with troth.open(system.home, cwd=project) as memory:
        for text in texts:
            if (made := memory.remember(text)).state == "approved":
                approved.add(made.id)
            if len(approved) == size:
                return memory.index().embedded
    raise RuntimeError(f"The texts made only {len(approved)} memories.")


def after_write(system, name, rounds):
    """Seconds for a warm process to find, with one search, what another has just written."""
    import subprocess

    write = (
        "import json, sys, troth; home, area, session, text = json.loads(sys.argv[1]); "
        "troth.open(home).add_session(session, [troth.Turn('user', text)], workarea=area)"
    )
    system.search(name, WARM_UP, "semantic")
    times = []
    for number in range(rounds):
        session, text = f"late{number}", f"The parcel zq{number}x was left at the boathouse."
        given = json.dumps([system.home, name, session, text])
        subprocess.run([sys.executable, "-c", write, given], check=True)
        start = perf_counter()
        found = system.search(name, f"Where was the parcel zq{number}x left?", "semantic")
        times.append(perf_counter() - start)
        if f"{session}:0" not in found:
            raise RuntimeError("The search missed what the other process wrote.")
    return times


def peer_vectors(_system, texts, path):
    """MiniLM vectors to load the peers' large stores with, which is quicker than their own way."""
    from concurrent.futures import ThreadPoolExecutor

    import numpy as np

    from troth.search.neural.embedder import cores, load

    parts = [texts[start : start + 500] for start in range(0, len(texts), 500)]
    with ThreadPoolExecutor(cores()) as pool:
        np.save(path, np.concatenate(list(pool.map(load().embed, parts))))


def peer_models(_system, folder):
    """The float MiniLM that the peers embed with, and the cross-encoder that `deep` uses."""
    import shutil

    from huggingface_hub import hf_hub_download

    from troth.search.neural import bert_graph, models

    os.makedirs(embedder := os.path.join(folder, "minilm"), exist_ok=True)
    names = ["onnx/model.onnx", "config.json", "vocab.txt", "special_tokens_map.json"]
    for name in [*names, "tokenizer.json", "tokenizer_config.json"]:
        shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", name), embedder)
    files = models.fetch(models.RERANKER, download=True)
    with open(os.path.join(folder, "reranker.onnx"), "wb") as graph:
        graph.write(bert_graph.convert(files.weights))
