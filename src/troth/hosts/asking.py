"""The one line by which the prompt hook asks an agent to propose what it was just taught."""

import json
import os

from troth.capture import whose
from troth.capture.corrections import likely_corrects
from troth.capture.injected import FENCE
from troth.hosts.shown import Shown

_MARK = "asked-to-propose"  # among the ids of what a session was shown
_LINE = (
    f"<{FENCE}>If this message corrects how you work in a way that will matter in other tasks, also"
    f" propose that rule in one sentence with Troth's memory_write tool.</{FENCE}>"
)


def request_to_propose(home: str, host: str, prompt: str, shown: Shown) -> str:
    """At most once a session, and otherwise empty."""
    if not likely_corrects(whose.typed(prompt, host)) or not _has_tools(home, host):
        return ""
    if _MARK in shown.read():
        return ""
    return _LINE if shown.add([_MARK]) else ""  # a session with no id would be asked every time


def _has_tools(home: str, host: str) -> bool:
    """`connect` gives every host but Agent Zero the tools. A hook alone may be set up by hand."""
    try:
        with open(os.path.join(home, "hosts", "connections.json"), "rb") as file:
            return host != "agent-zero" and host in json.load(file)["links"]
    except (OSError, ValueError, LookupError, TypeError):
        return False
