"""Memory for AI agents that a person can trust."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from troth.asynchronous import AsyncTroth, AsyncUser, open_async
    from troth.client import Troth, open
    from troth.model.episode import Turn
    from troth.model.errors import TrothError
    from troth.model.memory import Memory, Proposal
    from troth.user import User
    from troth.workflows.summary import inject_memory_prompt, read_memory_summary

__all__ = [
    "AsyncTroth",
    "AsyncUser",
    "Memory",
    "Proposal",
    "Troth",
    "TrothError",
    "Turn",
    "User",
    "inject_memory_prompt",
    "open",
    "open_async",
    "read_memory_summary",
]

# Imported on first use, so that a hook's process pays for none of them.
_MODULES = {
    "Troth": "client",
    "User": "user",
    "open": "client",
    "AsyncTroth": "asynchronous",
    "AsyncUser": "asynchronous",
    "open_async": "asynchronous",
    "Turn": "model.episode",
    "TrothError": "model.errors",
    "Memory": "model.memory",
    "Proposal": "model.memory",
    "inject_memory_prompt": "workflows.summary",
    "read_memory_summary": "workflows.summary",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'troth' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"troth.{_MODULES[name]}"), name)
