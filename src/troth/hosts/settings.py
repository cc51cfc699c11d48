"""Troth's entries in a host's settings file: are they there, put them in, take them out."""

import json
import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import ndiff
from functools import reduce
from pathlib import Path
from typing import Any

from msgspec import Struct

from troth.hosts import jsonc

Keys = tuple[str | int, ...]

_OUR_HOOK = re.compile(r"troth(?:\.exe)?['\"]? hook ", re.IGNORECASE)
_BOM = "\ufeff"
MARK = "Written by `troth connect`"


class Own(Struct):
    """A whole file that Troth writes. One without Troth's mark is the user's, and stays theirs."""

    path: Path
    text: str
    empty: str = ""

    def holds(self, text: str) -> bool:
        return text == self.add(text)

    def containers(self, text: str) -> list[Keys]:
        return []

    def add(self, text: str) -> str:
        return self.remove(text, ()) or self.text

    def remove(self, text: str, keep: Collection[Keys]) -> str:
        return "" if MARK in text else text


class Settings(Struct):
    """Its methods raise ValueError for text that is not such a file."""

    path: Path
    members: dict[Keys, Any] = {}  # values that are wholly Troth's
    hooks: dict[Keys, Any] = {}  # an element for each of these lists, which others share
    empty: str = "{}\n"
    hooks_off: tuple[Keys, object] | None = None  # the host's switch that stops every hook
    listed: dict[Keys, list[str]] = {}  # texts for each of these lists, which others share too

    def holds(self, text: str) -> bool:
        """Whether all the entries are there. What the user added to them may stay."""
        data = self._read(text)
        if any(self._unlisted(data)):
            return False
        return all(_within(value, _at(data, keys)) for keys, value in self.members.items()) and all(
            [_within(hook, _at(data, found[: len(keys) + 1])) for found in _our_hooks(data, keys)]
            == [True]
            for keys, hook in self.hooks.items()
        )

    def entries(self) -> list[str]:
        """For a person to read."""
        lines = [f"{'.'.join(map(str, k))} = {json.dumps(v)}" for k, v in self.members.items()]
        lines += [f"{'.'.join(map(str, k))}: {', '.join(v)}" for k, v in self.listed.items()]
        if hook := next(iter(self.hooks.values()), None):
            events = ", ".join(str(keys[-1]) for keys in self.hooks)
            lines.append(f"hook on {events}: {hook.get('hooks', [hook])[0]['command']}")
        return lines

    def placed_hooks(self, text: str) -> Iterator[tuple[str, str, Any, Any]]:
        """Each of Troth's grouped hooks: its event, its two positions, its group, and itself."""
        data = self._read(text)
        for keys in self.hooks:
            for number, group in enumerate(_at(data, keys) or ()):
                for *_, index in _our_hooks(data, (*keys, number, "hooks")):
                    yield str(keys[-1]), f"{number}:{index}", group, group["hooks"][index]

    def switched_off(self, text: str) -> str:
        """The switch that stops every hook, if the text sets it."""
        keys, value = self.hooks_off or ((), False)
        return ".".join(map(str, keys)) if _at(self._read(text), keys) is value else ""

    def containers(self, text: str) -> list[Keys]:
        """The tables and lists on the way to the entries that exist already."""
        data = self._read(text)
        return [keys for keys in self._ways() if _at(data, keys) is not None]

    def add(self, text: str) -> str:
        plain = _plain(self.remove(text, keep=self._ways()))
        if not self._is_toml and not jsonc.has_value(plain):
            plain += ("\n" if plain.strip() else "") + self.empty
        others, kept = self._read(plain), self.containers(plain)
        for keys, value in self.members.items():
            plain = self._put(plain, keys, value)
        for keys, item in (*self.hooks.items(), *self._unlisted(others)):
            plain = self._put(plain, (*keys, len(_at(self._read(plain), keys) or ())), item)
        if not self.holds(plain) or self._read(self.remove(plain, kept)) != others:
            raise ValueError("its layout is one that Troth cannot add to")
        return _like(text, plain)

    def remove(self, text: str, keep: Collection[Keys]) -> str:
        """Take the entries out, and the containers that this empties, apart from `keep`."""
        plain = _plain(text)
        data = self._read(plain)
        found = [keys for keys in self.members if _at(data, keys) is not None]
        for keys in self.hooks:
            found += reversed(list(_our_hooks(data, keys)))
        for keys, ours in self.listed.items():
            items = reversed([*enumerate(_list_at(data, keys))])
            found += [(*keys, index) for index, item in items if item in ours]
        for keys in found:
            plain = self._delete(plain, keys)
        if found:
            for keys in self._ways():
                if keys not in keep and _at(self._read(plain), keys) in ({}, []):
                    plain = self._delete(plain, keys)
        return _like(text, plain)

    def _unlisted(self, data: Any) -> Iterator[tuple[Keys, str]]:
        for keys, ours in self.listed.items():
            yield from ((keys, item) for item in ours if item not in _list_at(data, keys))

    def _ways(self) -> list[Keys]:
        """Innermost first."""
        inner = [*(keys[:-1] for keys in self.members), *self.hooks, *self.listed]
        ways = {keys[:depth]: None for keys in inner for depth in range(1, len(keys) + 1)}
        return sorted(ways, key=len, reverse=True)

    @property
    def _is_toml(self) -> bool:
        return self.path.suffix == ".toml"

    def _read(self, text: str) -> Any:
        plain = _plain(text)
        data = tomllib.loads(plain) if self._is_toml else jsonc.loads(plain)
        if not isinstance(data, dict):
            raise ValueError("it does not contain an object")
        return data

    def _put(self, text: str, keys: Keys, value: object) -> str:
        data = self._read(text)
        while (parent := _at(data, keys[:-1])) is None and len(keys) > 1:
            if isinstance(above := _at(data, keys[:-2]), dict) and keys[-2] in above:
                break  # a null
            keys, value = keys[:-1], [value] if isinstance(keys[-1], int) else {keys[-1]: value}
        if not isinstance(parent, list if isinstance(keys[-1], int) else dict):
            raise ValueError(f"`{'.'.join(map(str, keys[:-1]))}` has the wrong type")
        if not self._is_toml:
            return jsonc.put(text, keys, value)
        import tomlkit

        # At the end if it can be, since tomlkit may put it between a table and its comment.
        nested = reduce(lambda inner, key: {key: inner}, reversed(keys[1:]), value)
        appended = text + ("\n" if text else "") + tomlkit.dumps({str(keys[0]): nested})
        with suppress(ValueError):
            self._read(appended)
            return appended
        document = tomlkit.parse(text)
        _at(document, keys[:-1])[keys[-1]] = value
        return document.as_string()

    def _delete(self, text: str, keys: Keys) -> str:
        if not self._is_toml:
            return jsonc.delete(text, keys)
        import tomlkit

        document = tomlkit.parse(text)
        del _at(document, keys[:-1])[keys[-1]]
        # To tomlkit, the comments above the next table belong to this one.
        lines = ndiff(text.splitlines(True), document.as_string().splitlines(True))
        return "".join(line[2:] for line in lines if re.match(r"[ +]|- \s*#", line))


def _plain(text: str) -> str:
    return (text.replace("\r\n", "\n") if _is_crlf(text) else text).removeprefix(_BOM)


def _like(original: str, plain: str) -> str:
    text = plain.replace("\n", "\r\n") if _is_crlf(original) else plain
    return _BOM + text if original.startswith(_BOM) else text


def _is_crlf(text: str) -> bool:
    return text.count("\r\n") == text.count("\n") > 0


def _at(data: Any, keys: Keys) -> Any:
    for key in keys:
        try:
            data = data[key]
        except (LookupError, TypeError):
            return None
    return data


def _list_at(data: Any, keys: Keys) -> list[Any]:
    return found if isinstance(found := _at(data, keys), list) else []


def _within(ours: Any, theirs: Any) -> bool:
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return bool(ours == theirs)
    return all(
        any(_within(value[0], handler) for handler in theirs.get(key) or ())
        if key == "hooks" and isinstance(value, list)
        else _within(value, theirs.get(key))
        for key, value in ours.items()
    )


def _our_hooks(data: Any, keys: Keys) -> Iterator[Keys]:
    """Where Troth's hooks are in a list: a whole group, or one handler among the user's."""
    for index, hook in enumerate(_list_at(data, keys)):
        inside = list(_our_hooks(data, (*keys, index, "hooks")))
        whole = inside and len(inside) == len(hook["hooks"])
        if whole or _OUR_HOOK.search(str(_at(hook, ("command",)))):
            yield (*keys, index)
        else:
            yield from inside
