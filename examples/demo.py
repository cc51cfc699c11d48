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

        def troth(*arguments: str, event: dict[str, str] | None = None) -> str:
            quiet = "--json" in arguments
            if not quiet:
                print(f"\n$ troth {shlex.join(arguments)}", flush=True)
            return subprocess.run(
                [sys.executable, "-m", "troth", *arguments],
                input=json.dumps(event or {}),
                stdout=subprocess.PIPE if quiet or event else None,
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
        prompt = "Deploy the checkout fix"
        event = {"hook_event_name": "UserPromptSubmit", "cwd": "/example/shop", "prompt": prompt}
        answer = json.loads(troth("hook", "claude-code", event=event))
        print(f"With the prompt {prompt!r}, the agent is given:")
        print(answer["hookSpecificOutput"]["additionalContext"])


if __name__ == "__main__":
    main()
