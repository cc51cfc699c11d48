"""What each host calls the moments of a session, and how it takes an answer."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from troth.model.errors import Invalid

Moment = Literal["start", "prompt", "stop", "compact", "end"]


class Event(NamedTuple):
    name: str
    session: str
    cwd: str
    prompt: str
    transcript: str
    resumed: bool  # the agent still has what it was shown before


def _nested(event: str, context: str, notice: str) -> dict[str, object]:
    answer: dict[str, object] = {"systemMessage": notice} if notice else {}
    if context:
        answer["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    return answer


def _flat(event: str, context: str, notice: str) -> dict[str, object]:
    return {"additional_context": context} if context else {}


class Dialect(NamedTuple):
    moments: dict[str, Moment]
    answer: Callable[[str, str, str], dict[str, object]] = _nested


# Codex speaks it too, and so do Troth's own extensions. Cursor also runs Claude Code's hooks, but
# under its own names for the events, so they do not fire twice.
CLAUDE = Dialect(
    {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "Stop": "stop",
        "PreCompact": "compact",
        "SessionEnd": "end",
    }
)
_OTHERS = {
    "gemini": Dialect(
        {
            "SessionStart": "start",
            "BeforeAgent": "prompt",
            "AfterAgent": "stop",
            "PreCompress": "compact",
            "SessionEnd": "end",
        }
    ),
    "cursor": Dialect(
        {"sessionStart": "start", "stop": "stop", "preCompact": "compact", "sessionEnd": "end"},
        _flat,
    ),
    "windsurf": Dialect({"post_cascade_response_with_transcript": "stop"}),
}


def dialect(host: str) -> Dialect:
    return _OTHERS.get(host, CLAUDE)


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
