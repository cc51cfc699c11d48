"""An operation is declared once. The library, CLI, MCP server and HTTP API all reach it."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    Literal,
    ParamSpec,
    Protocol,
    TypeVar,
    overload,
)

if TYPE_CHECKING:
    from troth.runtime.arguments import Arguments
    from troth.runtime.caller import Caller, Standpoint

P = ParamSpec("P")
R = TypeVar("R")

# `governs` decides, erases, imports or changes access: a command asks first, and no tool can.
Effect = Literal["reads", "writes", "governs"]


class Connection(Protocol):
    """A way to run operations as someone: on a local home, or through a server."""

    standpoint: "Standpoint"
    local: bool  # whether the store is the user's own, and not a server's
    progress: Callable[[int, int], None]  # told how much of a long step is done, out of how much
    # Shown each operation with its arguments as JSON, a workflow's too. It may raise to stop it.
    before_call: "Callable[[Operation[..., Any], bytes], None]"

    def call(self, operation: "Operation[P, R]", /, *args: P.args, **kwargs: P.kwargs) -> R: ...

    def close(self) -> None: ...


class Client:
    def __init__(self, connection: Connection, home: str) -> None:
        self.connection = connection
        self.home = home  # where this machine keeps its settings, whoever keeps the store
        self.after_deciding: Callable[[], object] = lambda: None


class Operation(Generic[P, R]):
    def __init__(
        self,
        function: "Callable[Concatenate[Caller, P], R]",
        effect: Effect,
        stepwise: bool,
        decides: bool | str,
    ) -> None:
        self.function = function
        self.name = function.__name__
        self.effect = effect
        self.stepwise = stepwise
        self.decides = decides
        self.__doc__ = function.__doc__

    def __call__(self, caller: "Caller", /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run with arguments that are already of the declared types."""
        return self.function(caller, *args, **kwargs)

    @overload
    def __get__(self, client: None, owner: type) -> "Operation[P, R]": ...
    @overload
    def __get__(self, client: Client, owner: type) -> Callable[P, R]: ...
    def __get__(self, client: Client | None, owner: type) -> Any:
        if client is None:
            return self

        def method(*args: Any, **kwargs: Any) -> R:
            result = client.connection.call(self, *args, **kwargs)
            if kwargs.get(self.decides) if isinstance(self.decides, str) else self.decides:
                client.after_deciding()
            return result

        return update_wrapper(method, self.function, assigned=("__name__", "__doc__"), updated=())

    @cached_property
    def arguments(self) -> "Arguments":
        from troth.runtime.arguments import Arguments

        return Arguments(self.function)


def operation(
    effect: Effect, *, stepwise: bool = False, decides: bool | str = False
) -> "Callable[[Callable[Concatenate[Caller, P], R]], Operation[P, R]]":
    """`stepwise` work is long, or must commit before it ends, and is safe to run again.

    A server makes any other write one transaction, from its first change to its answer.

    `decides` says that it can change what is approved: always, or when given the keyword named.
    """
    return lambda function: Operation(function, effect, stepwise, decides)
