"""The doctor's checks of each connection, and of what hooks have logged."""

import hashlib
import json
import os
import re
import subprocess
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from troth.hosts import wiring
from troth.hosts.catalogue import Link
from troth.hosts.hook import TIME_LIMIT
from troth.hosts.log import failures
from troth.hosts.settings import Settings
from troth.model.errors import TrothError, Unavailable
from troth.model.health import Finding
from troth.model.hosts import HOSTS
from troth.runtime.home import StrPath, home_path
from troth.store.pairs import grouped
from troth.workflows.doctor import failed

_RECENT = 86400  # seconds


def examine(given: StrPath | None = None) -> list[Finding]:
    """Try each connection as its host would, and change nothing."""
    home = home_path(given)
    try:
        links = wiring.read_ledger(home).links.values()
    except TrothError as error:
        return [failed("hosts", error), *_logged(home)]
    return [*map(_connection, links), *_logged(home)]


def _connection(link: Link) -> Finding:
    again = f"Run `troth connect {link.host}`."
    try:
        for file in link.files():
            with wiring.parsing(file.path):
                text = wiring.read(file.path)
                if text is None or not file.holds(text):
                    message = f"Troth's part of {file.path} is missing or out of date."
                    if text and _lacks_tool_hooks(link, text):
                        message += " It has no hook for tool calls, so no rule is enforced."
                    return Finding(link.host, "error", message, again)
                if isinstance(file, Settings) and (switch := file.switched_off(text)):
                    message = f"{file.path} turns every hook off."
                    return Finding(link.host, "warning", message, f"Remove `{switch}` from it.")
        _run([*link.hook(), "--check"], {"hook_event_name": "check"}, again)
        _run([*link.mcp(), "--call", "memory_read", "--json"], {"max_tokens": 50}, again)
        if link.host == "codex" and (skipped := _skipped_by_codex(link)):
            message = f"Codex skips Troth's hooks on {skipped}: they are not trusted, or are off."
            return Finding(link.host, "warning", message, "Start Codex and trust them in /hooks.")
    except TrothError as error:
        return failed(link.host, error)
    except OSError as error:
        # Windows does not say which program it could not start.
        message = f"{error.filename or link.program[0]} cannot be used: {error.strerror}."
        return Finding(link.host, "error", message, again)
    return Finding(link.host, "ok", f"{HOSTS[link.host].title} reaches the memory as {link.key}.")


def _skipped_by_codex(link: Link) -> str:
    hooks, config = (file for file in link.files() if isinstance(file, Settings))
    texts = wiring.read(hooks.path) or "", wiring.read(config.path) or ""
    return ", ".join(untrusted(hooks, *texts))


def _lacks_tool_hooks(link: Link, text: str) -> bool:
    """As in a connection that an older Troth made."""
    events = HOSTS[link.host].events
    hooked = {events[name] for name in events if f'"{name}"' in text}
    return "stop" in hooked and "before" not in hooked and "before" in events.values()


def _run(command: list[str], sent: dict[str, Any], fix: str) -> None:
    """As a host would: from another folder, and with none of this shell's settings for Troth."""
    try:
        done = subprocess.run(
            command,
            input=json.dumps(sent).encode(),
            capture_output=True,
            cwd=Path.home().anchor,
            env={name: text for name, text in os.environ.items() if not name.startswith("TROTH_")},
            timeout=2 * TIME_LIMIT,
        )
        answer = json.loads(done.stdout or "{}")
    except (subprocess.TimeoutExpired, ValueError) as error:
        raise Unavailable("host.broken", f"{command[0]} gives no answer.", fix) from error
    if "error" in answer:
        raise TrothError(**answer["error"])
    if done.returncode:
        raise Unavailable("host.broken", f"{command[0]} fails with status {done.returncode}.", fix)


def _logged(home: str) -> Iterator[Finding]:
    recent = [failure for failure in failures(home) if failure.at > time.time() - _RECENT]
    for (host, code), same in grouped(((each.host, each.code), each) for each in recent).items():
        times = "once" if len(same) == 1 else f"{len(same)} times"
        message = f"The {host} hook failed {times} in the last day: {same[-1].message}"
        yield Finding("hooks", "warning", f"{message} [{code}]", same[-1].hint)


def untrusted(hooks: Settings, hooks_text: str, config_text: str) -> Iterator[str]:
    """The events whose hook Codex skips: it is not trusted, has changed since, or is off."""
    match tomllib.loads(config_text.removeprefix("\ufeff")):
        case {"hooks": {"state": dict(states)}}:
            pass
        case _:
            states = {}
    for event, place, group, handler in hooks.placed_hooks(hooks_text):
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
        identity = {**group, "event_name": name, "hooks": [{"async": False, **handler}]}
        canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        digest = f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"
        if not any(
            key.endswith(f"hooks.json:{name}:{place}")
            and isinstance(state, dict)
            and state.get("trusted_hash") == digest
            and state.get("enabled", True)
            for key, state in states.items()
        ):
            yield event
