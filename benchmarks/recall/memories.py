"""Search of approved memories.

A project's memories are the spans that ../capture/labels marks as worth keeping, one a topic, in
the person's own words. memory_questions.tsv asks for some of them in other words, and is
model-written. The questions about other projects' sessions stand for what no memory answers.
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import troth
from benchmarks.capture.history import History
from benchmarks.harness import REPORTING, TUNING, Options, print_table
from benchmarks.recall.questions import questions
from benchmarks.recall.systems import Bm25


def statements(folder: Path) -> list[str]:
    history = History(folder)
    spans = (point.labels[0].span for point in history.points)
    return [history.records[record].text[start:end] for record, start, end in spans]


def measure(folder: Path, unrelated: list[str], home: str) -> Counter[str]:
    texts, counts = statements(folder), Counter[str]()
    baseline = Bm25([(text, "") for text in texts])
    with troth.open(home, cwd=home) as memory:
        for text in texts:
            memory.remember(text)
        memory.index()
        systems = {
            "Troth": lambda query: [hit.text for hit in memory.search(query)],
            "BM25": baseline.best,
        }
        for name, search in systems.items():
            for question in questions(folder, "memory_questions.tsv"):
                counts["Questions"] += name == "Troth"
                best = "\n".join(search(question.text)[:3])
                counts[f"{name}: in the best three"] += question.is_answered_by(best)
            for query in unrelated:
                counts["Unrelated questions"] += name == "Troth"
                counts[f"{name}: finds nothing"] += not search(query)
    return counts


def main(options: Options) -> None:
    histories = options.histories
    projects = [each.name for each in options.project_folders(TUNING + REPORTING)]
    asked = {name: [each.text for each in questions(histories / name)] for name in projects}
    total = Counter[str]()
    for name in projects:
        unrelated = [query for other in projects if other != name for query in asked[other]]
        with TemporaryDirectory() as home:
            total.update(measure(histories / name, unrelated, home))
    print_table(["What", "Count"], total.items())
