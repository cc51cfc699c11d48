"""Fit the pair model that flags conflicts: python training/fit_conflicts.py

It needs PyTorch and the embedding model, and takes about three minutes on one core.

Each row of conflict_pairs.tsv is a fact, one that conflicts with it, one that is compatible with it
and a paraphrase of it. Each row of conflict_singles.tsv is one pair, more freely reworded. All are
model-written and model-labelled. The last rows of the first and the marked rows of the second are
held out to choose the design by. conflict_sealed.tsv is for benchmarks/conflicts.py alone.
"""

import csv
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import conflict_frames
import numpy as np
import torch
from numpy.typing import NDArray

from troth.capture.compare import compare, lexicon, network, point
from troth.capture.compare.senses import KNOWN_WORDS, terms_in
from troth.capture.compare.wording import rough_words, stem

HERE = Path(__file__).parent
HELD_OUT = 60
NETWORKS, WIDTH, DIMENSIONS = 6, 48, 64
EPOCHS, BATCH, RATE = 10, 48, 5e-3
MADE_UP = 3000
Pair = tuple[str, str, str]


def table(name: str) -> list[dict[str, str]]:
    with (HERE / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def labelled_pairs(held_out: bool) -> list[Pair]:
    singles = [r for r in table("conflict_singles.tsv") if (r["split"] == "held out") == held_out]
    pairs = [(row["a"], row["b"], row["label"]) for row in singles]
    rows = table("conflict_pairs.tsv")
    for row in rows[-HELD_OUT:] if held_out else rows[:-HELD_OUT]:
        pairs.append((row["fact"], row["paraphrase"], "paraphrase"))
        for label in ("conflict", "compatible"):
            pairs += [(row[side], row[label], label) for side in ("fact", "paraphrase")]
    return pairs


def neighbours(texts: list[str], among: list[str], count: int) -> Iterator[Pair]:
    """Texts that only happen to share words, as most real neighbours do."""
    having = defaultdict(list)
    for other in among:
        for word in sorted(rough_words(other)):
            having[word].append(other)
    for text in texts:
        shares: dict[str, float] = defaultdict(float)
        for other in (other for word in sorted(rough_words(text)) for other in having[word]):
            shares[other] += 1 / len(rough_words(other) | rough_words(text))
        shares.pop(text, None)
        nearest = sorted(shares, key=shares.__getitem__, reverse=True)[:count]
        yield from ((text, other, "compatible") for other in nearest)


def strangers(facts: list[str]) -> list[Pair]:
    """The manual's sentences beside each other, and passing talk beside facts."""
    pages = (" ".join(page.read_text().split()) for page in sorted(HERE.parent.glob("docs/*.md")))
    parts = {part.strip() for page in pages for part in re.split(r"(?<=\.) |\|", page)}
    manual = sorted(part for part in parts if 20 < len(part) < 130 and "```" not in part)
    files = (file for file in sorted(HERE.rglob("*.txt")) if file.stem in ("task", "status"))
    talk = [line for file in files for line in file.read_text().splitlines() if len(line) < 130]
    rules = (file for file in sorted(HERE.rglob("*.txt")) if file.stem == "convention")
    kept = [line for file in rules for line in file.read_text().splitlines() if len(line) < 130]
    others = [pair for pair in neighbours(kept, kept + facts, 2) if not may_be_rivals(pair)]
    return [
        *others,
        *neighbours(manual, manual, 1),
        *neighbours(talk, facts, 1),
        *neighbours(talk, manual, 1),
    ]


def may_be_rivals(pair: Pair) -> bool:
    """Unrelated rules sometimes do conflict, so these are not taught as compatible."""
    one, other = ({term.meaning: term for term in terms_in(text)} for text in pair[:2])
    own = [
        terms[meaning]
        for terms in (one, other)
        for meaning in terms
        if (meaning in one) != (meaning in other)
    ]
    kinds = Counter(term.kind for term in own if term.has_rivals)
    return max(kinds.values(), default=0) > 1 or bool(kinds.keys() & {"denial", "change"})


def disguised(pair: Pair, chance: random.Random) -> Pair:
    """The pair with unknown names for its products, so that the lexicon is not relied on."""
    names: dict[str, str] = {}

    def rename(word: re.Match[str]) -> str:
        if terms_in(word[0])[0].word_class != "product":
            return word[0]
        name = names.setdefault(word[0].lower(), conflict_frames.letters(chance))
        return name.title() if word[0][0].isupper() else name

    return re.sub("[A-Za-z]+", rename, pair[0]), re.sub("[A-Za-z]+", rename, pair[1]), pair[2]


def word_vectors() -> tuple[list[str], NDArray[np.int8]]:
    """The embedding model's vector for each whole word that it knows, made small."""
    from troth.search.neural import embedder, models

    model, files = embedder.load(), models.fetch(models.DEFAULT_MODEL, download=True)
    pieces = json.loads(Path(files.tokenizer).read_bytes())["model"]["vocab"]
    listed = [*pieces, *sorted(map(str.lower, KNOWN_WORDS))]
    words = [word for word in dict.fromkeys(listed) if re.fullmatch("[a-z]{2,}", word)]
    full = model.embed(words)
    full -= full.mean(axis=0)
    small = embedder.unit(full @ np.linalg.svd(full, full_matrices=False)[2][:DIMENSIONS].T)
    return words, np.rint(127 * np.vstack([small, np.zeros(DIMENSIONS)])).astype(np.int8)


def frequent_stems(pairs: list[Pair]) -> list[str]:
    texts = {text for pair in pairs for text in pair[:2]}
    counts = Counter(stem(term.word) for text in texts for term in terms_in(text))
    small = f"{lexicon.FILLER} {lexicon.AUXILIARIES} {lexicon.LIGHT_VERBS}"
    grammar = set(map(stem, small.split()))
    often = {word for word, n in counts.items() if n >= (3 if word in grammar else 25)}
    often |= set(map(stem, conflict_frames.TELLING.split()))
    return sorted(word for word in often if word and not word[0].isdigit())


def first_weights(rows: int) -> dict[str, torch.Tensor]:
    weights = {"rows": 0.15 * torch.randn(NETWORKS, rows, WIDTH)}
    for name, (inputs, outputs) in {
        "start": (network.READ_DIMENSIONS + network.LINKS, WIDTH),
        "near": (3 * WIDTH, WIDTH),
        "far": (3 * WIDTH, WIDTH),
        "query": (WIDTH, WIDTH),
        "link": (network.LINKS, 1),
        "compare": (3 * WIDTH + network.LINKS, WIDTH),
        "pair": (4 * WIDTH, WIDTH),
        "odds": (WIDTH, 1),
    }.items():
        weights[name] = torch.randn(NETWORKS, inputs, outputs) / (3 * inputs) ** 0.5
        weights[f"{name}.bias"] = torch.zeros(NETWORKS, 1, outputs)
    weights["link"][..., 0] = torch.tensor([5.0, 0, 3, 1, 3, 1, 1, 1, 1])  # start by aligning
    return {name: each.requires_grad_() for name, each in weights.items()}


def fit(pairs: list[Pair], vocabulary: network.Vocabulary) -> dict[str, NDArray[np.float16]]:
    chance = random.Random(0)
    texts = {text: network.encode(point(text), vocabulary) for pair in pairs for text in pair[:2]}
    pairs = chance.sample(pairs, len(pairs))
    pairs.sort(key=lambda pair: max(len(texts[text].marks) for text in pair[:2]))
    batches = []
    for part in (pairs[at : at + BATCH] for at in range(0, len(pairs), BATCH)):
        given = network.batch([(texts[a], texts[b]) for a, b, _ in part])
        truth = torch.tensor([0.98 if label == "conflict" else 0.02 for *_, label in part])
        batches.append(({name: torch.tensor(each) for name, each in given.items()}, truth))
    weights = first_weights(max(vocabulary.frequent.values()) + 1)
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.05, fused=True)
    steps = EPOCHS * len(batches)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.15)
    for _ in range(EPOCHS):
        for given, truth in chance.sample(batches, len(batches)):
            # Some words are hidden each time, as an unknown word will be.
            rows, luck = given["rows"].clone(), torch.rand(2, *given["present"].shape)
            rows[..., :1].masked_fill_(luck[0] < 0.1, 0)
            hidden = {"rows": rows, "vectors": given["vectors"].masked_fill(luck[1] < 0.3, 0)}
            odds = network.forward(weights, given | hidden, torch)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, truth.expand_as(odds))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return {name: each.detach().numpy().astype(np.float16) for name, each in weights.items()}


def main() -> None:
    torch.manual_seed(0)
    chance, written = random.Random(0), labelled_pairs(held_out=False)
    words, vectors = word_vectors()
    listed = {"words": " ".join(words), "frequent": " ".join(frequent_stems(written))}
    pairs = [
        *written,
        *(other for pair in written if (other := disguised(pair, chance)) != pair),
        *((conflict_frames.headed(a, chance), b, c) for a, b, c in chance.sample(written, 900)),
        *conflict_frames.pairs(MADE_UP, chance, [w for w in words[3000:15000] if len(w) > 3]),
        *strangers([pair[0] for pair in written]),
    ]
    weights = fit(pairs, network.vocabulary_of(listed["words"], vectors, listed["frequent"]))
    spelled = {name: np.frombuffer(text.encode(), np.uint8) for name, text in listed.items()}
    np.savez(network.FILE, allow_pickle=False, vectors=vectors, **spelled, **weights)
    held_out = labelled_pairs(held_out=True)
    for label in ("conflict", "compatible", "paraphrase"):
        flags = [compare(a, [b]) == ["conflict"] for a, b, truth in held_out if truth == label]
        print(f"Held out, {len(flags)} {label} pairs: {np.mean(flags):.0%} flagged")


if __name__ == "__main__":
    main()
