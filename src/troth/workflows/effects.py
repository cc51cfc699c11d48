"""A workflow that changes something without an operation declares that, as an operation does."""

from collections.abc import Callable
from typing import TypeVar

from troth.runtime.operation import Effect

Function = TypeVar("Function", bound=Callable[..., object])

EFFECTS: dict[Callable[..., object], Effect] = {}


def workflow(effect: Effect) -> Callable[[Function], Function]:
    def declare(function: Function) -> Function:
        EFFECTS[function] = effect
        return function

    return declare
