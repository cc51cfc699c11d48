"""How often the prompt hook helps, and stays silent: python benchmarks/tune_hook.py DATA_FOLDER

The memories are the sentences of devmembench's user turns. A hit is a question that brings up one
from its own session. The hook was tuned on the odd questions, the test suite's unrelated prompts
and LongMemEval's odd lines; the other rows are held out.
"""

import json
import lzma
import re
import sys
import tempfile
import tomllib
from pathlib import Path

import troth

EXAMPLES = Path(__file__).parents[1] / "tests" / "search" / "examples.toml"


def statements(session):
    for turn in session["messages"]:
        if turn["role"] == "user":
            yield from (x for x in re.split(r"(?<=[.!?])\s+", turn["content"]) if len(x) > 25)


def unrelated_prompts(folder):
    with lzma.open(folder / "longmemeval-s-94.jsonl.xz") as lines:
        everyday = [json.loads(line)["question"] for line in lines]
    chats = json.loads((folder / "locomo10.json").read_bytes())[5:]
    return {
        "the test suite's prompts": tomllib.loads(EXAMPLES.read_text("utf-8"))["unrelated"],
        "LongMemEval, odd lines": everyday[::2],
        "LongMemEval, even lines": everyday[1::2],
        "LoCoMo, last five": [qa["question"] for chat in chats for qa in chat["qa"]],
    }


def main(folder):
    sessions = json.loads((folder / "devmembench" / "sessions.json").read_bytes())
    questions = json.loads((folder / "devmembench" / "questions.json").read_bytes())
    said = {session["sessionId"]: list(statements(session)) for session in sessions}
    with tempfile.TemporaryDirectory() as home, troth.open(home) as memory:
        area = memory.create_workarea("shop").path
        ids = {
            session: {memory.remember(text, workarea=area).id for text in texts}
            for session, texts in said.items()
        }
        memory.index()

        def shown(prompt):
            return set(memory.prompt_context(prompt, workarea=area).ids)

        for name, half in (("odd", questions[::2]), ("even", questions[1::2])):
            hits = [
                any(shown(item["question"]) & ids[session] for session in gold)
                for item in half
                if (gold := item["haystackSessionIds"])
            ]
            print(f"Hits on {name} questions: {sum(hits)} of {len(hits)}")
        for name, prompts in unrelated_prompts(folder).items():
            print(f"Silent on {name}: {sum(not shown(x) for x in prompts)} of {len(prompts)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
