"""How often the answer to a question is in the first 2,000 tokens that a search gives an agent.

    python -m benchmarks.recall HISTORIES [--deja BINARY]    # the two reporting projects
    python -m benchmarks.recall HISTORIES cc-backend --show  # and the questions that Troth missed

HISTORIES holds a folder of Claude Code sessions for each project. questions.py says how the
questions were made. A token is four bytes, and an answer counts only if it is there word for word.
`--translated` asks cc-backend's questions in German, Spanish and Chinese. TROTH_MODEL is obeyed.
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.capture.history import REPORTING, TUNING
from benchmarks.recall.questions import messages, questions
from benchmarks.recall.systems import Bm25, Deja, Troth

_BYTES = 4 * 2000


def measure(sessions: Path, homes: Path, options: argparse.Namespace) -> Counter[str]:
    systems: dict[str, Troth | Bm25 | Deja] = {
        f"Troth, {mode}": Troth(sessions, homes / sessions.name, mode) for mode in options.modes
    }
    systems["BM25"] = Bm25((each.text, each.prompt) for each in messages(sessions))
    if options.deja:
        systems["deja-vu"] = Deja(sessions, homes / f"deja-{sessions.name}", options.deja.resolve())
    asked = questions(sessions, "translated.tsv" if options.translated else "questions.tsv")
    found = Counter({"Questions": len(asked)})
    for name, system in systems.items():
        for question in asked:
            seen = system.answer(question.text).encode()[:_BYTES].decode(errors="ignore")
            is_answered = question.is_answered_by(seen)
            found[name] += is_answered
            if options.show and isinstance(system, Troth) and not is_answered:
                print(f"{name} missed: {question.text} ({question.answer})")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure session search on real histories.")
    parser.add_argument("histories", type=Path)
    parser.add_argument("projects", nargs="*", help=f"of {', '.join(TUNING + REPORTING)}")
    parser.add_argument("--deja", type=Path, help="deja-vu's binary")
    parser.add_argument("--modes", nargs="+", default=["semantic", "keyword"])
    parser.add_argument("--homes", type=Path, help="keep each project's home in this folder")
    parser.add_argument("--show", action="store_true", help="list Troth's misses")
    parser.add_argument("--translated", action="store_true", help="ask in other languages")
    options = parser.parse_args()
    rows, total = {}, Counter[str]()
    for name in options.projects or REPORTING:
        if name not in TUNING + REPORTING or not (options.histories / name).is_dir():
            parser.error(f"{options.histories / name} is not the folder of a labelled project.")
        with TemporaryDirectory() as scratch:
            homes = (options.homes or Path(scratch)).resolve()
            homes.mkdir(exist_ok=True)
            rows[name] = measure((options.histories / name).resolve(), homes, options)
        total.update(rows[name])
    print("| Project |", " | ".join(total), "|\n|---|" + "--:|" * len(total))
    for name, found in (rows | {"Together": total}).items():
        print(f"| {name} |", " | ".join(str(found[column]) for column in total), "|")


if __name__ == "__main__":
    main()
