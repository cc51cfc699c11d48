"""Which of Troth's hooks Codex skips. It runs one only after its person has trusted it as it is."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator

from troth.hosts.settings import Settings


def untrusted(hooks: Settings, hooks_text: str, config_text: str) -> Iterator[str]:
    """The events whose hook is not trusted, has changed since, or is switched off."""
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
