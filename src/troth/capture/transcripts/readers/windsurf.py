"""Windsurf: the steps that its transcript hook writes."""

from pathlib import Path
from urllib.parse import unquote

from troth.capture.transcripts.reader import Reader
from troth.capture.transcripts.records import Record, string

_OUTPUTS = ("output", "content", "result")


class Windsurf(Reader):
    first_file: str | None = None

    def locate(self, path: Path) -> None:
        if path.parent.parts[-2:] == (".windsurf", "transcripts"):
            self.name = string(path.stem)

    def read(self, entry: Record) -> None:
        kind = string(entry.get("type")) or ""
        match kind, entry.get(kind):
            case "user_input", {"user_response": str(text)}:
                self.say("user", text)
            case "planner_response", {"response": str(text)}:
                self.say("assistant", text)
            case _, dict(step) if kind not in ("user_input", "planner_response"):
                self._find_workspace(step)
                self.call(kind, {k: v for k, v in step.items() if k not in _OUTPUTS})
                output = [step.get(key) for key in _OUTPUTS]
                if step.get("user_rejected"):
                    self.decline(output)
                else:
                    self.result(
                        output, failed=step.get("exit_code") or entry.get("status") == "error"
                    )

    def _find_workspace(self, step: Record) -> None:
        """No record names it. A command's folder counts if it holds the first file touched."""
        if path := string(step.get("path")):
            self.first_file = self.first_file or unquote(path.removeprefix("file://"))
        cwd = string(step.get("cwd"))
        if cwd and not self.cwd and f"{self.first_file}/".startswith(f"{cwd}/"):
            self.cwd = cwd
