"""Fit the sentence classifier to the examples beside this file, and write its weights.

pip install -e '.[train]' && python training/train.py
"""

from collections import Counter
from pathlib import Path

import numpy as np
from msgspec import msgpack
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from troth.capture.rules import classifier, wording

EXAMPLES = Path(__file__).with_name("examples")
INVERSE_PENALTY = 0.8
SMALLEST_WEIGHT = 3


def read_examples() -> list[tuple[str, str]]:
    """Each sentence as the classifier would meet it, with its label: the name of its file."""
    return [
        (sentence, file.stem)
        for file in sorted(EXAMPLES.glob("*.txt"))
        for line in file.read_text("utf-8").splitlines()
        if (sentence := wording.core(line))
    ]


def fit(examples: list[tuple[str, str]]) -> classifier.Model:
    rows = [classifier.features(sentence) for sentence, _ in examples]
    seen = Counter(name for row in rows for name in row)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {name: classifier.strength(row) for name in row if seen[name] > 1} for row in rows
    )
    regression = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, max_iter=1000)
    regression.fit(matrix, [label for _, label in examples])
    weights = np.rint(regression.coef_.T * classifier.SCALE).astype(int).tolist()
    return classifier.Model(
        regression.classes_.tolist(),
        {
            name: row
            for name, row in zip(vectorizer.feature_names_, weights, strict=True)
            if max(map(abs, row)) >= SMALLEST_WEIGHT
        },
    )


def report_calibration(examples: list[tuple[str, str]]) -> None:
    """How often a sentence left out of training is durable, by the probability it was given."""
    skipped = ("task", "status", "musing")
    durable = np.array([label not in skipped for _, label in examples])
    given = np.zeros(len(examples))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for train, test in folds.split(examples, [label for _, label in examples]):
        model = fit([examples[index] for index in train])
        for index in test:
            chances = model.classify(examples[index][0])
            given[index] = 1 - sum(chances[label] for label in skipped)
    print(f"{len(examples)} examples, five-fold accuracy {np.mean((given > 0.5) == durable):.3f}")
    bands = [0.15, 0.5, 0.6, 0.7, 0.85, 0.95]
    for band, low in enumerate([0, *bands]):
        inside = np.digitize(given, bands) == band
        print(f"from {low:.2f}: {inside.sum():5} sentences, {durable[inside].mean():.2f} durable")


if __name__ == "__main__":
    examples = read_examples()
    report_calibration(examples)
    classifier.WEIGHTS.write_bytes(msgpack.encode(fit(examples)))
