"""Precision, recall and speed of extraction with no language model.

    python benchmarks/capture.py DATA_FOLDER               # reads DATA_FOLDER/capture.jsonl
    python benchmarks/capture.py training/held-out.jsonl

A message counts as found only when its statements hold every one of its `must_keep` words.
"""

import argparse
import time
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from troth.capture.rules import extract


class Case(msgspec.Struct):
    text: str
    durable: bool
    must_keep: list[str] = []


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure extraction on labelled messages.")
    parser.add_argument("data", type=Path, help="a folder holding capture.jsonl, or such a file")
    data = parser.parse_args().data
    file = data / "capture.jsonl" if data.is_dir() else data
    cases = msgspec.json.Decoder(Case).decode_lines(file.read_bytes())

    started = time.perf_counter()
    results = extract([(case.text, datetime(2025, 6, 11, tzinfo=UTC)) for case in cases])
    seconds = time.perf_counter() - started

    durable = sum(case.durable for case in cases)
    print(f"{len(cases)} messages, {durable} durable, {seconds / len(cases) * 1000:.2f} ms each")
    for name, floor in (("all proposals", 0), ("certainty >= 0.85", 0.85)):
        proposed = right = faithful = 0
        for case, statements in zip(cases, results, strict=True):
            if text := " ".join(each.text for each in statements if each.certainty >= floor):
                proposed += 1
                right += case.durable
                faithful += case.durable and all(w.lower() in text.lower() for w in case.must_keep)
        print(
            f"{name}: precision {right / max(proposed, 1):.3f} ({right}/{proposed}), "
            f"recall {faithful / durable:.3f} ({faithful}/{durable}), "
            f"{right - faithful} lost a must_keep word"
        )


if __name__ == "__main__":
    main()
