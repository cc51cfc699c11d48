"""How hosts send a hook its event, and how they take its answer."""

from typing import Any, NamedTuple

from troth.model.errors import Invalid
from troth.model.hosts import Host


class Event(NamedTuple):
    name: str
    session: str
    cwd: str
    prompt: str
    transcript: str
    resumed: bool  # the agent still has what it was shown before


def answer(host: Host, event: str, context: str, notice: str) -> dict[str, object]:
    if host.answer == "flat":
        return {"additional_context": context} if context else {}
    said: dict[str, object] = {"systemMessage": notice} if notice else {}
    if context:
        said["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    return said


def read_event(sent: Any) -> Event:
    match sent:
        case {"tool_info": dict(details)}:  # Windsurf
            sent = {**sent, **details}
        case {"workspace_roots": list(roots)}:  # Cursor, whose hooks do not run in the project
            sent = {**sent, "cwd": sent.get("cwd") or next(iter(roots), "/")}

    def text(*names: str) -> str:
        values = map(sent.get, names) if isinstance(sent, dict) else ()
        return next((value for value in values if value and isinstance(value, str)), "")

    if not (name := text("hook_event_name", "agent_action_name")):
        raise Invalid(
            "hook.no_event",
            "The hook was sent no event.",
            "Send one JSON object with a hook_event_name on standard input.",
        )
    return Event(
        name,
        text("session_id", "conversation_id", "trajectory_id"),
        text("cwd"),
        text("prompt").encode(errors="replace").decode(),  # JSON can hold half a character
        text("transcript_path"),
        text("source") == "resume",
    )
