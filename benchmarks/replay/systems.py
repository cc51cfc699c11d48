"""Each system, behind the hooks that it installs in Claude Code."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import troth
from troth.hosts.hook import Hook


class Troth:
    """The real hook, in this process. Each proposed memory is approved after its session."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.memory = troth.open(home)
        self.cited: dict[str, list[str]] = {}  # by lesson, when each of its failures began

    def send(self, event: dict[str, Any]) -> dict[str, Any]:
        reply = Hook(["claude-code", "--home", str(self.home)]).answer(event)
        return json.loads(reply.output) if reply and reply.output else {}

    def learn(self, transcript: Path) -> None:
        self.memory.sync_sessions(transcript)
        self.memory.extract_sessions(session=str(transcript))
        for proposal in self.memory.inbox(limit=1000):
            if proposal.memory:
                self.memory.approve(proposal.id)
                if proposal.memory.kind == "lesson":
                    self.cited[proposal.id] = [
                        e.said_at.isoformat()[:19] for e in proposal.evidence
                    ]
        self.send({"hook_event_name": "Stop", "transcript_path": str(transcript)})


class DejaVu:
    """Its binary, with no network: it would otherwise look for an embedder on local ports."""

    _COMMANDS = (
        ("SessionStart", "hook-context"),
        ("UserPromptSubmit", "hook-prompt"),
        ("PreToolUse", "hook-tool"),
    )

    def __init__(self, binary: Path, user_home: Path) -> None:
        self.command = ["unshare", "--map-root-user", "--net", str(binary)]
        self.user_home = user_home
        self.cited: dict[str, list[str]] = {}

    def send(self, event: dict[str, Any]) -> dict[str, Any]:
        if not (command := dict(self._COMMANDS).get(event["hook_event_name"])):
            return {}
        if command == "hook-context":  # it would do this in the background, a session late
            self._run("hook-refresh", event)
        return json.loads(self._run(command, event) or "{}")

    def learn(self, transcript: Path) -> None:
        self._run("index", {})

    def _run(self, command: str, event: dict[str, Any]) -> str:
        environment = {"HOME": str(self.user_home), "PATH": os.environ["PATH"]}
        if "cwd" in event:
            environment["CLAUDE_PROJECT_DIR"] = event["project"]
        return subprocess.run(
            [*self.command, command],
            input=json.dumps(event),
            env=environment,
            cwd=self.user_home,
            capture_output=True,
            encoding="utf-8",
            check=True,
        ).stdout
