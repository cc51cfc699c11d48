"""Goes through real projects' sessions in order, sending each event to a system's hooks.

docs/benchmarks.md defines the figures.
"""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.capture.lessons import labels_of
from benchmarks.harness import Options
from benchmarks.replay.sessions import EDITS, Session, Step, git, sessions_of
from benchmarks.replay.systems import DejaVu, Troth
from troth.model.cues import clue, flattened
from troth.model.failures import error_of
from troth.render.text import tokens

_UNCOMMON = 0.1  # the most of a project's sessions that edit an uncommon file
_SHARES = {
    "Lesson given in time": ("in time", "repeats"),
    "Or with the call": ("by the call", "repeats"),
    "Right session named": ("named", "could name"),
    "Successes with a message": ("bothered", "successes"),
}
_MEANS = {"Tokens, sampled": "sampled tokens", "Tokens, all": "tokens"}


class Replay:
    def __init__(self, system: Troth | DejaVu, project: str, sessions: list[Session], show: bool):
        self.system, self.sessions, self.show = system, sessions, show
        self.labels, self.score = labels_of(project), Counter[str]()
        steps = (step for session in sessions for step in session.steps)
        self.topic_at = {s.at: self.labels[s.record] for s in steps if s.record in self.labels}
        self.edits = {session.id: session.edited() for session in sessions}
        self.editors = Counter(path for paths in self.edits.values() for path in paths)
        self.failed_in: dict[str, set[str]] = defaultdict(set)
        self.done: list[str] = []

    def play(self, session: Session) -> None:
        self.session, self.heard, commands, prompts = session, "", 0, 0
        git(session.top, "symbolic-ref", "HEAD", f"refs/heads/{session.branch}")
        said, _ = self.send("SessionStart", str(session.top), source="startup")
        self.score.update({"sessions": 1, "sampled tokens": tokens(said)})
        for step in session.steps:
            if not step.tool:
                said, _ = self.send("UserPromptSubmit", step.cwd, prompt=step.given)
                if (prompts := prompts + 1) == 1:
                    self.score["sampled tokens"] += tokens(said)
                    self.judge_pointers(said)
            elif step.tool == "Bash":
                said = self.run(step)
                if (commands := commands + 1) % 10 == 0:
                    self.score["sampled tokens"] += tokens(said)
            elif step.tool in ("Read", *EDITS):
                self.send("PreToolUse", step.cwd, tool_name=step.tool, tool_input=step.given)
        self.done.append(session.id)

    def run(self, step: Step) -> str:
        call, earlier = {"tool_name": "Bash", "tool_input": step.given}, self.heard
        said, stopped = self.send("PreToolUse", step.cwd, **call)
        topic = self.labels.get(step.record)
        if topic and self.session.id not in self.failed_in[topic]:
            if len(self.failed_in[topic]) >= 2:
                self.score["repeats"] += 1
                self.score["in time"] += self.teaches(self.heard if stopped else earlier, step)
                self.score["by the call"] += self.teaches(self.heard, step)
            self.failed_in[topic].add(self.session.id)
        if step.failed:
            self.send("PostToolUseFailure", step.cwd, **call, error=step.output)
        else:
            after, _ = self.send(
                "PostToolUse", step.cwd, **call, tool_response={"stdout": step.output}
            )
            if not topic:
                self.score.update(successes=1, bothered=int(bool(said or after)))
        return said

    def teaches(self, said: str, failure: Step) -> bool:
        """It has a lesson that mostly cites this mistake, or else the words of this error."""
        for id in re.findall(r"m_[0-9a-f]{12}", said):
            topics = Counter(filter(None, map(self.topic_at.get, self.system.cited.get(id, ()))))
            if topics and topics.most_common(1)[0][0] == self.labels[failure.record]:
                return True
        words = clue(error_of(failure.output).signature)
        return len(words) >= 12 and words in flattened(said)

    def judge_pointers(self, said: str) -> None:
        most = max(3, _UNCOMMON * len(self.sessions))
        uncommon = {path for path in self.edits[self.session.id] if self.editors[path] <= most}
        if right := {id for id in self.done if uncommon & self.edits[id]}:
            named = sorted(
                (id for id in self.done if id[:8] in said), key=lambda i: said.find(i[:8])
            )
            self.score.update({"could name": 1, "named": int(bool(right & set(named[:2])))})

    def send(self, name: str, cwd: str, **fields: Any) -> tuple[str, bool]:
        """What the agent is told, and whether the call was stopped."""
        top = str(self.session.top)
        cwd = cwd if f"{cwd}/".startswith(f"{top}/") else top
        os.makedirs(cwd, exist_ok=True)
        event = {"hook_event_name": name, "session_id": self.session.id, "cwd": cwd, "project": top}
        answer = self.system.send(event | fields).get("hookSpecificOutput", {})
        said = answer.get("additionalContext") or answer.get("permissionDecisionReason") or ""
        self.heard += said
        self.score["tokens"] += tokens(said)
        if self.show and said:
            print(f"\n{self.session.id[:8]} {name} {str(fields)[:200]}\n{said}")
        return said, answer.get("permissionDecision") == "deny"


def replay(history: Path, deja_vu: Path | None, show: bool) -> Counter[str]:
    with TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        os.environ["CLAUDE_CONFIG_DIR"] = str(scratch / ".claude")
        sessions = sessions_of(history, scratch / "work")
        system = DejaVu(deja_vu, scratch) if deja_vu else Troth(scratch / "troth")
        played = Replay(system, history.name, sessions, show)
        for session in sessions:
            played.play(session)
            slug = re.sub(r"\W", "-", str(session.top).replace("_", "-"))
            transcript = scratch / ".claude/projects" / slug / f"{session.id}.jsonl"
            transcript.parent.mkdir(parents=True, exist_ok=True)
            transcript.write_text(session.transcript, "utf-8")
            system.learn(transcript)
        if (log := scratch / "troth/hooks.log").exists():
            print(f"Hooks failed in {history.name}, last with:", log.read_text().splitlines()[-1])
        return played.score


def row(name: str, score: Counter[str]) -> str:
    shares = (
        f"{score[part] / max(score[whole], 1):.1%} of {score[whole]:,}"
        for part, whole in _SHARES.values()
    )
    means = (f"{score[total] / score['sessions']:,.0f}" for total in _MEANS.values())
    return f"| {' | '.join([name, *shares, *means])} |"


def arguments(add) -> None:
    add("--deja-vu", type=Path, metavar="PATH", help="measure this binary instead")
    add("--show", action="store_true", help="print all that the hooks say")


def main(options: Options) -> None:

    print(f"| Project | {' | '.join([*_SHARES, *_MEANS])} |\n{'|---' * 7}|")
    total = Counter[str]()
    for folder in options.project_folders():
        name = folder.name
        binary = options.deja_vu and options.deja_vu.resolve()
        score = replay(folder, binary, options.show)
        print(row(name, score), flush=True)
        total.update(score)
    print(row("Together", total))
