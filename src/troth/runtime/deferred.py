"""Lets the library name every operation while a command imports only those that it calls."""

from importlib import import_module
from typing import Any


class Deferred:
    """A dotted name. As a class attribute, it imports the function when that is first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, member: str) -> "Deferred":
        return Deferred(f"{self._name}.{member}")

    def __set_name__(self, owner: type, name: str) -> None:
        self._attribute = name

    def __get__(self, instance: object, owner: type) -> Any:
        module, _, member = self._name.rpartition(".")
        real = getattr(import_module(module), member)
        setattr(owner, self._attribute, real)
        return real.__get__(instance, owner)
