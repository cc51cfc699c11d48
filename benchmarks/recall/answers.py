"""How often the answer to a question is in the first 2,000 tokens that a search gives an agent.

`--histories` holds a folder of Claude Code sessions for each project. questions.py says how the
questions were made. A token is four bytes, and an answer counts only if it is there word for word.
`--translated` asks cc-backend's questions in German, Spanish and Chinese.
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Options
from benchmarks.recall.questions import messages, questions
from benchmarks.recall.systems import Bm25, Deja, Troth

_BYTES = 4 * 2000


def measure(sessions: Path, homes: Path, options: Options) -> Counter[str]:
    systems: dict[str, Troth | Bm25 | Deja] = {
        f"Troth, {mode}": Troth(sessions, homes / sessions.name, mode) for mode in options.modes
    }
    systems["BM25"] = Bm25((each.text, each.prompt) for each in messages(sessions))
    if options.deja_vu:
        systems["deja-vu"] = Deja(
            sessions, homes / f"deja-{sessions.name}", options.deja_vu.resolve()
        )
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


def arguments(add) -> None:
    add("--deja-vu", type=Path, help="deja-vu's binary")
    add("--modes", nargs="+", default=["semantic", "keyword"])
    add("--homes", type=Path, help="keep each project's home in this folder")
    add("--show", action="store_true", help="list Troth's misses")
    add("--translated", action="store_true", help="ask in other languages")


def main(options: Options) -> None:
    rows, total = {}, Counter[str]()
    for folder in options.project_folders():
        name = folder.name
        with TemporaryDirectory() as scratch:
            homes = (options.homes or Path(scratch)).resolve()
            homes.mkdir(exist_ok=True)
            rows[name] = measure(folder, homes, options)
        total.update(rows[name])
    print("| Project |", " | ".join(total), "|\n|---|" + "--:|" * len(total))
    for name, found in (rows | {"Together": total}).items():
        print(f"| {name} |", " | ".join(str(found[column]) for column in total), "|")
