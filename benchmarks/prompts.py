"""Whether the prompt hook brings up the memory that a prompt bears on, and is otherwise silent.

In a real history, the memories are the first labelled span of each topic. A prompt is related if
it has a label of that topic and is from another session. Another project's prompts stand for
unrelated ones, although some, such as "run the tests", bear on any project's memories.
"""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import troth
from benchmarks.capture.history import History
from benchmarks.harness import REPORTING, TUNING, print_table
from benchmarks.peers import datasets
from troth.capture import whose

_LONGEST_MEMORY = 500
_COMMAND = re.compile(r"<command-(?:name|args)>(.*?)</command-", re.DOTALL)


class Trial(NamedTuple):
    memories: dict[object, list[str]]  # by topic or session
    related: list[tuple[str, list[object]]]
    elsewhere: list[str]  # another project's prompts


def as_sent(prompt: str) -> str:
    """A transcript has a slash command in tags, and the hook is sent it as it was typed."""
    return " ".join(_COMMAND.findall(prompt)) or prompt


def typed(history: History) -> list[str]:
    said = (whose.request(each.text) for each in history.records.values() if each.is_prompt)
    return list(dict.fromkeys(filter(None, said)))


def real(folder: Path, other: Path) -> Trial:
    history, memories, related = History(folder), {}, {}
    for topic, labels in enumerate(history.topics()):
        first, *later = sorted((x.span for x in labels), key=lambda s: history.records[s.record].at)
        record = history.records[first.record]
        memories[topic] = [record.text[first.start : first.end][:_LONGEST_MEMORY]]
        for again in (history.records[span.record] for span in later):
            if again.is_prompt and again.session != record.session and again.text != record.text:
                related.setdefault(as_sent(again.text), []).append(topic)
    return Trial(memories, [*related.items()], typed(History(other)))


def share(marks: list[bool]) -> str:
    return f"{sum(marks) / len(marks):.1%} of {len(marks)}" if marks else ""


def measure(trial: Trial, everyday: list[str], home: Path) -> list[str]:
    with troth.open(home, workarea="owner") as memory:
        ids = {key: {memory.remember(t).id for t in texts} for key, texts in trial.memories.items()}
        memory.index()

        def shown(prompt: str) -> set[str]:
            return set(memory.prompt_context(prompt).ids)

        hits = [any(shown(prompt) & ids[key] for key in keys) for prompt, keys in trial.related]
        silences = ([not shown(prompt) for prompt in each] for each in (everyday, trial.elsewhere))
        return [str(len(set().union(*ids.values()))), share(hits), *map(share, silences)]


def main(options) -> None:
    chats = datasets.longmemeval(options.data)[1::2] + datasets.locomo(options.data)[5:]
    everyday = [question.text for each in chats for question in each.questions]
    folders = options.project_folders(REPORTING + TUNING)
    following = dict(pairwise((*REPORTING, *TUNING, REPORTING[0])))
    trials = {each.name: real(each, each.with_name(following[each.name])) for each in folders}
    trials["devmembench, synthetic"] = Trial(*datasets.coding(options.data), [])
    headers = ["Project", "Memories", "Hits on related prompts", "Silent on everyday questions"]
    print_table(
        [*headers, "Silent on another project's prompts"],
        ([name, *measure(each, everyday, options.scratch / name)] for name, each in trials.items()),
    )
