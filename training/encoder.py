"""The trainable twin of `troth.capture.rules.encoder`, in PyTorch."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from torch import Tensor, nn
from torch.nn import functional

from training.sentences import Example, mistyped
from troth.capture.rules.encoder import HEADS, MOST_PIECES, pieces, save
from troth.capture.rules.labels import GROUP_OF, GROUPS, LABELS

BASE = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS = 3
PIECES = 7000
EPOCHS = 3
RATE = 1.5e-4
MEANING_WEIGHT = 3.0
LARGEST_WEIGHT = 31  # six bits
_BATCH = 32
_MEMBERS = torch.tensor([[float(GROUP_OF[label] == g) for g in GROUPS] for label in LABELS])


class Network(nn.Module):
    """Its weights have the names that the encoder reads."""

    def __init__(self, layers: int, vocabulary: list[str] | None = None) -> None:
        super().__init__()
        base = load_file(hf_hub_download(BASE, "model.safetensors"))
        every = Path(hf_hub_download(BASE, "vocab.txt")).read_text("utf-8").split("\n")[:-1]
        numbers = {piece: number for number, piece in enumerate(every)}
        self.vocabulary = {piece: number for number, piece in enumerate(vocabulary or every)}
        self.layers = layers
        words = base["embeddings.word_embeddings.weight"][[numbers[p] for p in self.vocabulary]]
        places = base["embeddings.position_embeddings.weight"][:MOST_PIECES]
        found = {
            "words": words,
            "places": places + base["embeddings.token_type_embeddings.weight"][0],
            "label": np.zeros((len(LABELS), words.shape[1]), np.float32),
            "label.bias": np.zeros(len(LABELS), np.float32),
            "meaning": np.eye(words.shape[1], dtype=np.float32),
            "meaning.bias": np.zeros(words.shape[1], np.float32),
        }

        def take(name: str, *sources: str) -> None:
            found[name] = np.concatenate([base[f"{each}.weight"] for each in sources])
            found[f"{name}.bias"] = np.concatenate([base[f"{each}.bias"] for each in sources])

        take("norm", "embeddings.LayerNorm")
        for number in range(layers):
            at = f"encoder.layer.{number}"
            take(
                f"{number}.attend", *(f"{at}.attention.self.{p}" for p in ("query", "key", "value"))
            )
            take(f"{number}.mix", f"{at}.attention.output.dense")
            take(f"{number}.mixed", f"{at}.attention.output.LayerNorm")
            take(f"{number}.widen", f"{at}.intermediate.dense")
            take(f"{number}.narrow", f"{at}.output.dense")
            take(f"{number}.done", f"{at}.output.LayerNorm")
        # Words are frozen, so that one that was never seen stays near those that were.
        self.weights = {n: nn.Parameter(torch.tensor(v), n != "words") for n, v in found.items()}

    def forward(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        encoded = [torch.tensor(pieces(text, self.vocabulary)) for text in texts]
        ids = nn.utils.rnn.pad_sequence(encoded, batch_first=True, padding_value=-1)
        present, (count, length) = ids >= 0, ids.shape
        with torch.autocast("cpu", torch.bfloat16):
            x = self._norm(self.weights["words"][ids] + self.weights["places"][:length], "norm")
            x = functional.dropout(x, 0.1, self.training)
            for layer in range(self.layers):
                parts = self._dense(x, f"{layer}.attend").view(count, length, 3, HEADS, -1)
                mixed = functional.scaled_dot_product_attention(
                    *parts.permute(2, 0, 3, 1, 4), attn_mask=present[:, None, None]
                )
                mixed = self._dense(mixed.transpose(1, 2).reshape(x.shape), f"{layer}.mix")
                x = self._norm(x + mixed, f"{layer}.mixed")
                wide = self._dense(x, f"{layer}.widen")
                wide = functional.silu(1.702 * wide) / 1.702
                x = self._norm(x + self._dense(wide, f"{layer}.narrow"), f"{layer}.done")
        pooled = (x.float() * present[..., None]).sum(1) / present.sum(1, keepdim=True)
        return self._dense(pooled, "label"), functional.normalize(self._dense(pooled, "meaning"))

    def _dense(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, self.weights[name], self.weights[f"{name}.bias"])

    def _norm(self, x: Tensor, name: str) -> Tensor:
        scale, bias = self.weights[name], self.weights[f"{name}.bias"]
        return functional.layer_norm(x, scale.shape, scale, bias, 1e-12)

    def save(self, path: Path) -> None:
        stored = {"vocabulary": np.frombuffer("\n".join(self.vocabulary).encode(), np.uint8)}
        for name, weight in self.weights.items():
            stored[name] = values = weight.detach().numpy()
            if values.ndim == 2:
                largest = LARGEST_WEIGHT if len(values) > MOST_PIECES else 127
                scale = stored[f"{name}.scale"] = np.abs(values).max(1, keepdims=True) / largest
                stored[name] = np.rint(values / scale).astype(np.int8)
        save(stored, path)


def common_pieces(whole: Network, texts: Iterable[str]) -> list[str]:
    """Every Latin character, then the pieces most used in the texts and in English at large."""
    every = list(whole.vocabulary)
    used = Counter(every[number] for text in texts for number in pieces(text, whole.vocabulary))
    used.update(dict.fromkeys(every[1996:4000], 3))  # BERT lists words by frequency
    letters = [p for p in every if p.isascii() and len(p.removeprefix("##")) == 1]
    ranked = ["[UNK]", "[CLS]", "[SEP]", *letters, *(piece for piece, _ in used.most_common())]
    return list(dict.fromkeys(ranked))[:PIECES]


def meanings(whole: Network, texts: Iterable[str]) -> dict[str, Tensor]:
    """The whole model's vectors. Learning to repeat them keeps rewordings close together."""
    ordered, found = sorted(set(texts), key=lambda text: (len(text), text)), {}
    whole.eval()
    with torch.no_grad():
        for start in range(0, len(ordered), 64):
            batch = ordered[start : start + 64]
            found.update(zip(batch, whole(batch)[1], strict=True))
    return found


def fit(examples: list[Example], vocabulary: list[str], meant: dict[str, Tensor]) -> Network:
    torch.manual_seed(0)
    network, chance = Network(LAYERS, vocabulary), random.Random(0)
    batches = [batch for _ in range(EPOCHS) for batch in _epoch(examples, network, chance)]
    learning = {name: each for name, each in network.weights.items() if each.requires_grad}
    heads = [learning.pop(name) for name in ("label", "label.bias", "meaning", "meaning.bias")]
    groups = [{"params": [*learning.values()], "lr": RATE}, {"params": heads, "lr": 10 * RATE}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 60, 1 - step / len(batches))
    )
    for batch in batches:
        scores, vectors = network([mistyped(each.text, chance) for each in batch])
        drift = 1 - (vectors * torch.stack([meant[each.text] for each in batch])).sum(1)
        (_loss(scores, batch) + MEANING_WEIGHT * drift.mean()).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return network


def _loss(scores: Tensor, batch: list[Example]) -> Tensor:
    """Every example teaches its group, and an invented one also its label within the group."""
    chances = scores.softmax(1)
    in_group = (chances @ _MEMBERS).log()
    loss = -(in_group * (0.97 * torch.tensor([each.groups for each in batch]) + 0.01)).sum(1)
    rows = [row for row, each in enumerate(batch) if each.label]
    labels = [LABELS.index(batch[row].label) for row in rows]
    within = chances.log() - in_group @ _MEMBERS.T
    loss[rows] -= 0.5 * within[rows, labels]
    return (loss * torch.tensor([each.weight for each in batch])).mean()


def _epoch(
    examples: list[Example], network: Network, chance: random.Random
) -> Iterator[list[Example]]:
    """Batches of like length. Scarce, hard examples come twice, and half the tidy ones rest."""
    examples = [x for x in examples if x.source != "plain" or chance.random() < 0.5]
    twice = [x for x in examples if x.is_scarce]
    drawn = sorted(
        examples + twice,
        key=lambda x: len(pieces(x.text, network.vocabulary)) + 3 * chance.random(),
    )
    batches = [drawn[start : start + _BATCH] for start in range(0, len(drawn), _BATCH)]
    yield from chance.sample(batches, len(batches))
