"""Fit the two sentence models, and write their weights into the package.

    pip install -e '.[train]'
    python -m training.train HISTORIES
    python -m training.train HISTORIES --without entire-cli    # to measure on that project

HISTORIES is as for `python -m benchmarks`. Only its tuning projects are read.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from msgspec import Raw, msgpack
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import TUNING
from training import sentences
from training.sentences import Example
from troth.capture.rules import classifier
from troth.capture.rules.encoder import WEIGHTS
from troth.capture.rules.labels import GROUPS

INVERSE_PENALTY = 0.25
SMALLEST_WEIGHT = 3


def fit_words(examples: list[Example]) -> classifier.Model:
    rows = [classifier.features(each.text) for each in examples]
    seen = Counter(name for row in rows for name in row)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {name: classifier.strength(row) for name in row if seen[name] > 1} for row in rows
    )
    regression = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, max_iter=1000)
    regression.fit(
        matrix,
        [np.argmax(each.groups) for each in examples],
        [each.weight * (2 if each.is_scarce else 1) for each in examples],
    )
    weights = np.rint(regression.coef_.T * classifier.SCALE).astype(int).tolist()
    named = zip(vectorizer.feature_names_, weights, strict=True)
    kept = {name: row for name, row in named if max(map(abs, row)) >= SMALLEST_WEIGHT}
    return classifier.Model(list(GROUPS), {n: Raw(msgpack.encode(row)) for n, row in kept.items()})


def main() -> None:
    from training import encoder

    parser = argparse.ArgumentParser(description="Fit the sentence models.")
    parser.add_argument("histories", type=Path)
    parser.add_argument("--without", nargs="+", default=[], choices=TUNING, metavar="PROJECT")
    options = parser.parse_args()
    examples, talk = sentences.invented(), []
    for folder in (options.histories / name for name in TUNING if name not in options.without):
        examples += sentences.real(folder) + sentences.explanations(folder)
        replies = (t for t in sentences.turns_of(folder) if t.role == "assistant" and not t.kind)
        talk += [line for reply in replies for line in reply.text.splitlines()[:3]]
    texts = [each.text for each in examples]
    classifier.WEIGHTS.write_bytes(msgpack.encode(fit_words(examples)))
    whole = encoder.Network(layers=6)
    vocabulary = encoder.common_pieces(whole, texts * 2 + talk)
    encoder.fit(examples, vocabulary, encoder.meanings(whole, texts)).save(WEIGHTS)
    print(f"Fitted to {len(examples):,} sentences.")


if __name__ == "__main__":
    main()
