"""Windsurf: the steps that its transcript hook writes."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from troth.capture.transcripts.reader import Reader, outcome
from troth.capture.transcripts.records import Record, string
from troth.model.episode import Turn

_OUTPUTS = ("output", "content", "result")


class Windsurf(Reader):
    first_file: str | None = None

    def locate(self, path: Path) -> None:
        if path.parent.parts[-2:] == (".windsurf", "transcripts"):
            self.name = string(path.stem)

    def turns(self, entry: Record) -> Iterator[Turn]:
        kind = string(entry.get("type")) or ""
        match kind, entry.get(kind):
            case "user_input", {"user_response": str(text)}:
                yield from self.say("user", text)
            case "planner_response", {"response": str(text)}:
                yield from self.say("assistant", text)
            case _, dict(step) if kind not in ("user_input", "planner_response"):
                self._find_workspace(step)
                yield from self.call(kind, {k: v for k, v in step.items() if k not in _OUTPUTS})
                ended = outcome(failed=step.get("exit_code") or entry.get("status") == "error")
                if step.get("user_rejected"):
                    ended, self.stopped = "declined", "refusal"
                yield from self.result([step.get(key) for key in _OUTPUTS], kind=ended)

    def _find_workspace(self, step: Record) -> None:
        """No record names it. A command's folder counts if it holds the first file touched."""
        if path := string(step.get("path")):
            self.first_file = self.first_file or unquote(path.removeprefix("file://"))
        cwd = string(step.get("cwd"))
        if cwd and not self.cwd and f"{self.first_file}/".startswith(f"{cwd}/"):
            self.cwd = cwd


READER = Windsurf
