"""The main job, on the example sessions, in a scratch home that is removed afterwards."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

SESSIONS = Path(__file__).resolve().parent / "sessions"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        outside = ("TROTH_", "LLM_", "MEMORY_ROOT")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(outside)}
        environment["TROTH_HOME"] = f"{scratch}/home"

        def troth(*arguments: str, event: dict[str, object] | None = None) -> str:
            quiet = "--json" in arguments or event
            if not quiet:
                print(f"\n$ troth {shlex.join(arguments)}", flush=True)
            return subprocess.run(
                [sys.executable, "-m", "troth", *arguments],
                input=json.dumps(event or {}),
                stdout=subprocess.PIPE if quiet else None,
                encoding="utf-8",
                cwd=scratch,
                env=environment,
                check=True,
            ).stdout

        def ids(*arguments: str) -> list[str]:
            return [item["id"] for item in json.loads(troth(*arguments, "--json"))["results"]]

        question = "which package manager?"
        troth("ingest", str(SESSIONS))
        troth("inbox")
        troth("review", "approve", "--ids", ",".join(ids("inbox")), "--yes")
        troth("search", question, "--limit", "1")
        troth("why", "--id", ids("search", question)[0])
        troth("trigger", ids("search", question)[0], "--enforce", "deny")

        def hook(name: str, **fields: object) -> dict[str, str]:
            event = {"hook_event_name": name, "session_id": "next", "cwd": "/example/shop"}
            answer = json.loads(troth("hook", "claude-code", event=event | fields))
            return answer["hookSpecificOutput"]

        print("\nThe next session starts. The agent is told what failed in the last two:")
        print(hook("SessionStart")["additionalContext"])

        print("\nIt reaches for `npm install`, as the first session did. The call never runs:")
        given = hook("PreToolUse", tool_name="Bash", tool_input={"command": "npm install"})
        print(given["permissionDecisionReason"])


if __name__ == "__main__":
    main()
