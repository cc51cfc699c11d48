"""Stand-ins for the modules of `troth.ops`, so that a command imports only what it calls."""

import os
from importlib import import_module
from typing import Any


class Module:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, member: str) -> "Member":
        return Member(self._name, member)


class Member:
    """A class attribute that puts the real function in its place when first used."""

    def __init__(self, module: str, member: str) -> None:
        self._module = module
        self._member = member

    def __set_name__(self, owner: type, name: str) -> None:
        self._attribute = name

    def __get__(self, instance: object, owner: type) -> Any:
        real = getattr(import_module(f"troth.ops.{self._module}"), self._member)
        setattr(owner, self._attribute, real)
        return real.__get__(instance, owner)


def modules() -> dict[str, Module]:
    names = (file.removesuffix(".py") for file in os.listdir(os.path.dirname(__file__)))
    return {name: Module(name) for name in names if not name.startswith("_")}
