"""One side of `against`: library calls in a warm process, which may have any version of Troth.

It reads the sentences to use, and then a call's name on each line. It answers each with the mean
milliseconds of CPU, so that a few slow calls count as much as they cost.
"""

import json
import sys
import time
from itertools import count, cycle, islice
from tempfile import mkdtemp

import troth

CLAIMS_A_SUBJECT = 10
REPEATS = 20  # calls behind one answer


def fill(size: int, said: list[str]) -> None:
    """Half are sentences and half claims. An agent's tenth is held, and 1% are in conflict."""
    with troth.open(cwd=".") as person, troth.open(cwd=".", agent="codex") as agent:
        for number, text in enumerate(islice(cycle(said), size // 2)):
            writer = agent if number % 10 == 0 else person
            writer.remember(f"{text} ({number // len(said)})" if number >= len(said) else text)
            claim = "not:fact_8" if number % 50 == 49 else f"fact_{number % CLAIMS_A_SUBJECT}"
            writer.remember(about=f"customer:{number // CLAIMS_A_SUBJECT}", claim=claim)
        person.index()


class Calls:
    """In the order that they are timed: those that add to the home come last."""

    def __init__(self, said: list[str]) -> None:
        self.memory, self.numbers = troth.open(cwd="."), count()
        self.said, self.asked = cycle(said), cycle(text for text in said if text.endswith("?"))
        self.ids = cycle(each.id for each in self.memory.recall("customer:3").results)
        self.file = f"{mkdtemp()}/export.jsonl"

    def read(self):
        self.memory.read(next(self.ids))

    def why(self):
        self.memory.why(next(self.ids))

    def believes(self):
        self.memory.believes("customer:3", "fact_4")

    def recall(self):
        self.memory.recall("customer:3")

    def conflicts(self):
        self.memory.conflicts(limit=50)

    def inbox(self):
        self.memory.inbox(limit=20)

    def search(self):
        self.memory.search(next(self.asked))

    def verify(self):
        self.memory.verify()

    def export(self):
        self.memory.export(self.file)

    def import_(self):
        with troth.open(mkdtemp()) as fresh:
            fresh.import_(self.file)

    def remember_and_index(self):
        self.remember_a_text()
        self.memory.index()

    def remember_a_text(self):
        self.memory.remember(next(self.said))

    def remember_a_claim(self):
        self.memory.remember(about=f"new:{next(self.numbers)}", claim="plan=gold")

    def add_session(self):
        turns = [troth.Turn("user", text) for text in islice(self.said, 20)]
        self.memory.add_session(f"new-{next(self.numbers)}", turns)

    def rebuild(self):
        self.memory.rebuild()


NAMES = [name for name in vars(Calls) if not name.startswith("_")]
WHOLE_STORE = ("verify", "export", "import_", "rebuild")


def answer(said: list[str]) -> None:
    calls = Calls(said)
    for line in sys.stdin:
        name, began = line.strip(), time.process_time()
        times = 1 if name in WHOLE_STORE else REPEATS
        for _ in range(times):
            getattr(calls, name)()
        print(1000 * (time.process_time() - began) / times, flush=True)


if __name__ == "__main__":
    sentences = json.loads(input())
    fill(int(sys.argv[1]), sentences) if sys.argv[1:] else answer(sentences)
