"""Distil the default embedding model into the table of `search/neural/word_table.py`.

    pip install -e '.[train]'
    python -m training.word_table DATA HISTORIES

DATA and HISTORIES are as for `python -m benchmarks`, and only their tuning splits are read. The
model embeds their sentences, Python's own docstrings, and random words that cover the vocabulary.
The table is then fitted so that each text's sum points the same way.
"""

import random
import re
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from zlib import crc32

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from torch import Tensor
from torch.nn import functional

from benchmarks.harness import TUNING
from benchmarks.peers import datasets
from training.encoder import BASE
from training.sentences import turns_of
from troth.search.neural import embedder, word_table
from troth.search.pending import passages

EPOCHS = 4
_BATCH = 2048
_chance = random.Random(0)


def phrases(texts: Iterable[str], most: int) -> list[str]:
    """Sentences of about a query's length, or that much of a longer one."""
    found = set()
    for text in texts:
        for sentence in re.split(r"(?<=[.!?:])\s+|[\n|—]", text):
            words = re.sub(r"[*#`]", "", sentence).split()
            if len(words) > 16:
                start = _chance.randrange(len(words) - 8)
                words = words[start : start + _chance.randint(7, 14)]
            if len(words) >= 3:
                found.add(" ".join(words)[:130])
    return _chance.sample(sorted(found), min(most, len(found)))


def corpus(data: Path, histories: Path, whole_words: list[str]) -> list[str]:
    chats = [t for each in datasets.longmemeval(data)[::2] for s in each.sessions for t in s]
    work = [t.text for name in TUNING for t in turns_of(histories / name) if t.role != "tool"]
    docstrings = [
        " ".join(found.split())
        for path in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py"))
        if not {"site-packages", "test"} & {*path.parts}
        for found in re.findall(r'(?s)"""(.*?)"""', path.read_text("latin-1"))
    ]
    texts = phrases((turn.text for turn in chats if turn.role == "user"), 35_000)
    texts += phrases((turn.text for turn in chats if turn.role != "user"), 55_000)
    texts += phrases(work, 70_000) + phrases(docstrings, 15_000)
    for source in (work, [turn.text for turn in chats]):
        texts += _chance.sample([part for text in source for part in passages(text)], 6000)
    for _ in range(5):
        _chance.shuffle(whole_words)
        texts += [" ".join(whole_words[at : at + 4]) for at in range(0, len(whole_words), 4)]
    return texts


def sums(table: Tensor, bags: list[list[int]]) -> Tensor:
    rows = torch.tensor([row for bag in bags for row in bag])
    starts = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
    return functional.embedding_bag(rows, table, starts, mode="sum")


def fit(inputs: Tensor, bags: list[list[int]], wanted: Tensor) -> Tensor:
    """Starts from a linear map of the model's input vectors, which suits pieces seldom seen."""
    given = sums(inputs, bags) / torch.tensor([[len(bag) ** 0.5] for bag in bags])
    gram = given.T @ given
    gram += 1e-3 * gram.diagonal().mean() * torch.eye(len(gram))
    start = inputs @ torch.linalg.solve(gram, given.T @ wanted)
    start /= start.norm(dim=1).mean()
    change, weight = torch.zeros_like(start), torch.zeros(len(start), 1)
    turn = torch.eye(word_table.WIDTH)
    groups = [(change, 0.006, 1.0), (weight, 0.03, 0.1), (turn, 0.002, 0.0)]
    optimiser = torch.optim.AdamW(
        [{"params": [x.requires_grad_()], "lr": lr, "weight_decay": d} for x, lr, d in groups],
        eps=1e-6,
        fused=True,
    )
    batches = [each for _ in range(EPOCHS) for each in torch.randperm(len(bags)).split(_BATCH)]
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / len(batches))
    for batch in batches:
        found = sums(weight.exp() * (start + change), [bags[each] for each in batch.tolist()])
        optimiser.zero_grad()
        (-functional.cosine_similarity(found @ turn, wanted[batch]).mean()).backward()
        optimiser.step()
        schedule.step()
    return ((weight.exp() * (start + change)) @ turn).detach()


def save(keys: list[int], table: np.ndarray) -> None:
    rounded = np.rint(table * 127 / np.quantile(np.abs(table), 0.9999)).clip(-127, 127)
    header = np.array([len(keys), *keys], "<u4")
    Path(word_table.PATH).write_bytes(header.tobytes() + rounded.astype(np.int8).tobytes())


def main(data: Path, histories: Path) -> None:
    torch.manual_seed(0)
    model = embedder.load()
    numbers = model.tokenizer.get_vocab()
    pieces = {crc32(each.encode()): each for each in numbers if re.fullmatch("(##)?[a-z]+", each)}
    keys = sorted(pieces)
    save(keys, np.ones((len(keys), 1)))  # so that `word_table.rows` can split the texts
    whole_words = sorted(each for each in pieces.values() if each.isalpha() and len(each) > 2)
    texts = [text for text in corpus(data, histories, whole_words) if word_table.rows(text)]
    bags = list(map(word_table.rows, texts))
    inputs = load_file(hf_hub_download(BASE, "model.safetensors"))
    inputs = inputs["embeddings.word_embeddings.weight"][[numbers[pieces[key]] for key in keys]]
    wanted = torch.tensor(model.embed(texts))
    table = fit(torch.tensor(inputs), bags, wanted)
    save(keys, table.numpy())
    nearness = functional.cosine_similarity(sums(table, bags), wanted).mean()
    print(f"Fitted {len(keys):,} pieces to {len(texts):,} texts, at a cosine of {nearness:.3f}.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
