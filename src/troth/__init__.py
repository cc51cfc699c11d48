"""Memory for AI agents that a person can trust."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from troth.asynchronous import AsyncTroth as AsyncTroth
    from troth.asynchronous import AsyncUser as AsyncUser
    from troth.asynchronous import open_async as open_async
    from troth.client import Troth as Troth
    from troth.client import open as open
    from troth.model.episode import Turn as Turn
    from troth.model.errors import TrothError as TrothError
    from troth.model.memory import Memory as Memory
    from troth.model.memory import Proposal as Proposal
    from troth.user import User as User
    from troth.workflows.summary import inject_memory_prompt as inject_memory_prompt
    from troth.workflows.summary import read_memory_summary as read_memory_summary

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
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'troth' has no attribute {name!r}")
    from importlib import import_module

    return globals().setdefault(name, getattr(import_module(f"troth.{_MODULES[name]}"), name))
