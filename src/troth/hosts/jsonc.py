"""Edit JSON as people write it, comments and JSON5 included, leaving every other byte alone."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

Path = Sequence[str | int]

_BLANK = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_TOKEN = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\w$+.-]+|[][{}:,]""", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(?:[\d.][\w.+-]*|Infinity|NaN)")
_WORDS = ("true", "false", "null")
_INDENT = re.compile(r"[ \t]*")


class _Node(NamedTuple):
    start: int  # of its key, if it has one
    opens: int
    end: int
    comma: int | None  # the one after it
    value: Any
    children: "dict[str | int, _Node]"


def has_value(text: str) -> bool:
    return next(_tokens(text))[1] < len(text)


def loads(text: str) -> Any:
    """A file of nothing but blanks and comments reads as an empty object."""
    return _parse(text).value if has_value(text) else {}


def put(text: str, path: Path, value: object) -> str:
    """Add a member or an element at the end of a container that exists."""
    root = _parse(text)
    parent = _descend(root, path[:-1])
    last = max(parent.children.values(), default=None)
    inner = text[parent.opens + 1 : parent.end - 1]
    at = parent.opens + 1 + len(inner.rstrip())
    key = f"{json.dumps(path[-1])}: " if isinstance(path[-1], str) else ""
    if last and "\n" not in inner:
        new = f" {key}{json.dumps(value, ensure_ascii=False)}"
    else:
        step = next((_indent(text, node.start) for node in root.children.values()), "") or "  "
        outer = _indent(text, parent.opens)
        new = f"\n{key}{json.dumps(value, indent=step, ensure_ascii=False)}"
        new = new.replace("\n", "\n" + (_indent(text, last.start) if last else outer + step))
        new += "" if "\n" in inner else f"\n{outer}"
    if last and last.comma is None:
        return f"{text[: last.end]},{text[last.end : at]}{new}{text[at:]}"
    return f"{text[:at]}{new}{',' if last else ''}{text[at:]}"


def delete(text: str, path: Path) -> str:
    parent = _descend(_parse(text), path[:-1])
    node = parent.children[path[-1]]
    before, after = text[: node.start].rstrip(), text[node.end :]
    if node.comma is not None:
        after = text[node.end : node.comma] + text[node.comma + 1 :]
    elif (comma := max((n.comma or 0 for n in parent.children.values()), default=0)) > 0:
        before = before[:comma] + before[comma + 1 :]
    if len(before) == parent.opens + 1 and after.lstrip().startswith(("}", "]")):
        return before + after.lstrip()
    after_comment = "//" in before.rpartition("\n")[2] and "\n" in text[len(before) : node.start]
    if after_comment and not after.lstrip(" \t").startswith("\n"):
        before += "\n"  # or what follows would become part of the comment
    return before + after


def _descend(node: _Node, path: Path) -> _Node:
    for step in path:
        node = node.children[step]
    return node


def _indent(text: str, position: int) -> str:
    found = _INDENT.match(text, text.rfind("\n", 0, position) + 1)
    return found[0] if found else ""


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    """Each token and where it starts. An empty one marks the end, or what is no token."""
    position = 0
    while blank := _BLANK.match(text, position):
        found = _TOKEN.match(text, blank.end())
        yield found[0] if found else "", blank.end()
        position = found.end() if found else blank.end()


def _parse(text: str) -> _Node:
    tokens = _tokens(text)

    def unexpected(at: int) -> ValueError:
        return ValueError(f"line {text.count(chr(10), 0, at) + 1} is not valid JSON")

    def read(start: int, token: str, opens: int) -> _Node:
        if token not in ("{", "["):
            if not (token[:1] in ("'", '"') or token in _WORDS or _NUMBER.fullmatch(token)):
                raise unexpected(opens)
            return _Node(start, opens, opens + len(token), None, _scalar(token), {})
        named, closing = token == "{", "}" if token == "{" else "]"
        children: dict[str | int, _Node] = {}
        token, at = next(tokens)
        while token != closing:
            key: str | int = str(_scalar(token)) if named else len(children)
            if named and (token in "[]{}:," or next(tokens)[0] != ":"):
                raise unexpected(at)
            children[key] = read(at, *next(tokens)) if named else read(at, token, at)
            token, at = next(tokens)
            if token == ",":
                children[key] = children[key]._replace(comma=at)
                token, at = next(tokens)
            elif token != closing:
                raise unexpected(at)
        values = {key: child.value for key, child in children.items()}
        return _Node(start, opens, at + 1, None, values if named else [*values.values()], children)

    root = read(0, *next(tokens))
    if (at := next(tokens)[1]) < len(text):
        raise unexpected(at)
    return root


def _scalar(token: str) -> object:
    try:
        return json.loads(token)
    except ValueError:  # one of JSON5's spellings. Only a key's is ever needed.
        return token.strip("'\"")
