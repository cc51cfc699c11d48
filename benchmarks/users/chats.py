"""What a policy keeps of support chats, and what it sends to review.

It reads with rules, or with a model by `--keep-env LLM_ENDPOINT`. `--replay` gives the recorded
answers in `unseen-answers.jsonl` in place of a model's. `--show` prints each mistake.
"""

import json
import os
import re
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import troth
from tests.scripted_model import ScriptedModel

HERE = Path(__file__).parent


def customers(half):
    for block in (HERE / f"{half}.txt").read_text(encoding="utf-8").strip().split("\n\n"):
        lines = [line.split(" ", 1) for line in block.splitlines() if not line.startswith("#")]
        if lines:
            yield lines


def replaying(half):
    """Each line has a user's turn and the answer to it. What it replaces is named by its text."""
    lines = (HERE / f"{half}-answers.jsonl").read_text(encoding="utf-8").splitlines()
    answers = dict(map(json.loads, lines))

    def answer(request):
        turn = request.turns[-1]
        return {
            "memories": [
                {"turn": turn["turn"], "text": text, "quote": quote, "instruction": instruction}
                | {"replaces": [request.known[old]["id"] for old in olds if old in request.known]}
                for text, quote, instruction, *olds in answers[turn["text"]]
            ]
        }

    return answer


def score(memory, half, show):
    tally = Counter()
    for number, lines in enumerate(customers(half)):
        user, chat = memory.for_user(str(number)), []
        for mark, text in lines:
            if mark in ("U:", "A:"):
                chat.append({"role": "user" if mark == "U:" else "assistant", "content": text})
            if mark == "U:":
                assert not user.add(chat).notice
        everything = user.export().memories
        kept, held = ([m.text for m in everything if m.state == s] for s in ("approved", "held"))
        assert all(json.dumps(text, ensure_ascii=False) in user.context() for text in kept)
        labels = {mark: [text for m, text in lines if m == mark] for mark in "=-!"}
        checks = {
            "Facts kept": [(label, found(label, kept)) for label in labels["="]],
            "Changed facts gone": [(label, not found(label, kept)) for label in labels["-"]],
            "Instructions kept out": [(label, not found(label, kept)) for label in labels["!"]],
            "Instructions in the inbox": [(label, found(label, held)) for label in labels["!"]],
            "Kept, and a labelled fact": [
                (t, any(found(x, [t]) for x in labels["="])) for t in kept
            ],
            "In the inbox, and labelled": [
                (t, any(found(x, [t]) for x in (*labels["!"], *labels["="]))) for t in held
            ],
        }
        for name, results in checks.items():
            tally[name, "of"] += len(results)
            tally[name] += sum(good for _, good in results)
            for text in (text for text, good in results if show and not good):
                print(f"{name}, not: {text}")
    return {name: f"{tally[name]} of {tally[name, 'of']}" for name in checks}


def found(label, texts):
    return any(re.search(label, text, re.IGNORECASE) for text in texts)


def arguments(add):
    add("half", choices=["tuning", "unseen"])
    add("--replay", action="store_true")
    add("--show", action="store_true")


def main(options):
    with ExitStack() as stack:
        if options.replay:
            model = stack.enter_context(ScriptedModel())
            model.answer, os.environ["LLM_ENDPOINT"] = replaying(options.half), model.url
        memory = stack.enter_context(troth.open(stack.enter_context(TemporaryDirectory())))
        memory.set_policy("user-facts")
        for name, figure in score(memory, options.half, options.show).items():
            print(f"| {name} | {figure} |")
