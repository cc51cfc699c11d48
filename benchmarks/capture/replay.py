"""A model that answers from a folder of recordings: python replay.py FOLDER, as LLM_COMMAND.

A prompt with no answer yet is saved as NAME.prompt, and the command fails. Put a model's answer to
it in NAME.json and run the benchmark again. Both hold the sessions' text, so keep the folder out of
the project.
"""

import json
import sys
from hashlib import sha256
from pathlib import Path


def name_of(prompt: str) -> str:
    """From the instructions and how each turn begins, so that a small change keeps its answer."""
    instructions, _, data = prompt.partition("</troth-extraction>")
    lines = (line for line in data.split("\n") if line)
    asked = [line[:80] for line in lines if not json.loads(line).keys() & {"id", "earlier"}]
    return sha256("\n".join([instructions, *asked]).encode()).hexdigest()[:12]


def main(folder: Path) -> None:
    prompt = sys.stdin.buffer.read().decode()
    answer = folder / f"{name_of(prompt)}.json"
    if not answer.exists():
        # One at a time, since each prompt lists what the earlier answers proposed.
        if all(asked.with_suffix(".json").exists() for asked in folder.glob("*.prompt")):
            answer.with_suffix(".prompt").write_text(prompt, encoding="utf-8")
        sys.exit(f"There is no recorded answer {answer.name}.")
    sys.stdout.buffer.write(answer.read_bytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
