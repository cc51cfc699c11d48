"""Which reader a record belongs to. Only that reader is imported."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from troth.capture.transcripts.reader import Reader
from troth.capture.transcripts.records import Record

_OF_VSCODE = {"sessionId", "responderUsername", "creationDate"}


def reader_for(record: Record, path: Path) -> Reader | None:
    if (name := _format_of(record)) is None:
        return None
    if name == "generic" and path.name == "api_conversation_history.json":
        name = "cline"  # its first message need not show that it is Cline's
    reader = reader_type(name)(host=name.replace("_", "-"))
    reader.locate(path.resolve())
    return reader


def reader_type(name: str) -> type[Reader]:
    """The one that a module of `readers` defines."""
    where = module(name).__name__
    return next(kind for kind in Reader.__subclasses__() if kind.__module__ == where)


def module(name: str) -> ModuleType:
    return import_module(f"{__package__}.readers.{name}")


def format_name(reader: Reader) -> str:
    return type(reader).__module__.rpartition(".")[2]


def _format_of(record: Record) -> str | None:
    match record:
        case {"type": "session.start" | "user.message" | "assistant.message", "data": dict()}:
            return "copilot"
        case {"requests": list()} if record.keys() & _OF_VSCODE:
            return "vscode"
        case {"agent": "lead" | "subagent" | "teammate", "messages": list()}:
            return "cline"
        case {"working_dir": str()} if record.keys() & {"message_count", "conversation"}:
            return "goose"
        case {"mapping": dict()} if record.keys() & {"title", "current_node"}:
            return "chat_export"
        case {"chat_messages": list()}:
            return "chat_export"
        case {"aider": str()} | {"specstory": str()} if len(record) == 1:
            return next(iter(record))
        case {"type": "user" | "assistant" | "human", "message": dict()}:
            return "claude_code"
        case {"type": "session_meta" | "response_item" | "event_msg", "payload": dict()}:
            return "codex"
        case {"record_type": "state"}:
            return "codex"
        case {"id": str(), "timestamp": _, **rest} if rest.keys() <= {"instructions", "git"}:
            return "codex"
        case {"type": "session", "id": _} | {"type": "title", "pad": _}:
            return "pi"
        case {"type": "message", "message": dict()}:
            return "pi"
        case {"sessionId": _, "projectHash": _} | {"sessionId": _, "startTime": _} | {"$set": _}:
            return "gemini"
        case {"type": "user" | "gemini", "id": _, "content": _} if "role" not in record:
            return "gemini"
        case {"sessionId": str(), "type": str(), "uuid": _} if "role" not in record:
            return "claude_code"
        case {"role": str(), "message": {"content": _}}:
            return "cursor"
        case {"type": "user_input" | "planner_response" as step} if step in record:
            return "windsurf"
        case {"agents": [{"history": _}, *_]}:
            return "agent_zero"
        case {"id": str(name), "time": dict(), "title": _} if name.startswith("ses"):
            return "opencode"
    from troth.capture.transcripts.readers import generic

    return "generic" if generic.recognises(record) else None
