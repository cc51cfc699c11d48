"""The questions about one project, and what was said in its sessions.

questions.tsv is model-written. Messages of 200 characters or more were drawn at random, and then
a stretch of each. Where the stretch held a fact, a question asks for it in other words. The answer
is a record's uuid and two offsets into its text, so none of the sessions' text is kept here. The
sessions and their licences are listed in ../capture/labels/README.md.
"""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.capture.history import History


class Message(NamedTuple):
    record: str
    role: str
    text: str
    prompt: str  # the last that the user sent before it


class Question(NamedTuple):
    text: str
    answer: str

    def is_answered_by(self, result: str) -> bool:
        return " ".join(self.answer.split()) in " ".join(result.split())


def messages(folder: Path) -> Iterator[Message]:
    """What the user and the agent said. A record that a resumed session repeats counts once."""
    seen = set()
    for path in sorted(folder.glob("*.jsonl")):
        prompt = ""
        for record in map(json.loads, path.read_bytes().splitlines()):
            if record.get("type") not in ("user", "assistant") or record.get("isMeta"):
                continue
            text = record["message"]["content"]
            if not isinstance(text, str):
                text = "\n".join(block["text"] for block in text if block["type"] == "text")
            if text and record["uuid"] not in seen:
                seen.add(record["uuid"])
                yield Message(record["uuid"], record["type"], text, prompt)
            if text and record["type"] == "user":
                prompt = text


def questions(folder: Path, table: str = "questions.tsv") -> list[Question]:
    # A person's words may also stand in the result of a call that they refused.
    texts = {uuid: record.text for uuid, record in History(folder).records.items()}
    texts |= {message.record: message.text for message in messages(folder)}
    with open(Path(__file__).with_name(table), encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [
        Question(row["question"], texts[row["uuid"]][int(row["start"]) : int(row["end"])])
        for row in rows
        if row["project"] == folder.name
    ]
