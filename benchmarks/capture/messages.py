"""A check that plain statements are still proposed, on single model-written messages.

A message counts as found only when its proposals hold every one of its `must_keep` words.
"""

import json
from datetime import UTC, datetime

from benchmarks.harness import Options
from troth.capture.rules.remarks import Message, remarks


def main(options: Options) -> None:
    lines = (options.data / "capture.jsonl").read_bytes().splitlines()
    durable = proposed = right = whole = 0
    for case in map(json.loads, lines):
        found = remarks(Message(case["text"], datetime(2025, 6, 11, tzinfo=UTC)))
        durable += case["durable"]
        if text := " ".join(each.text for each in found if each.is_enough).lower():
            proposed += 1
            right += case["durable"]
            whole += case["durable"] and all(x.lower() in text for x in case.get("must_keep", ()))
    print(f"precision {right / max(proposed, 1):.2f} ({right}/{proposed})")
    print(f"recall {whole / durable:.2f} ({whole}/{durable})")
