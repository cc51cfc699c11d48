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


def modules(package: str = "") -> dict[str, Module]:
    """By file name, which no two modules of `troth.ops` and its packages share."""
    found = {}
    for entry in os.scandir(os.path.join(os.path.dirname(__file__), package)):
        name = entry.name.removesuffix(".py")
        if name.startswith("_"):
            continue
        if entry.is_dir():
            found.update(modules(name))
        else:
            found[name] = Module(f"{package}.{name}" if package else name)
    return found
