"""mem0's memories: the JSON of `get_all` or of its migration script, and its plugin's Markdown."""

import json
import re
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from troth.capture.other_systems import MAX_BYTES, Item, name_of, opening
from troth.capture.rule_files import text_of
from troth.model.dates import parse_time
from troth.model.errors import Invalid

_HINT = "Save what mem0's `get_all()` returns with `json.dump`, and import that file."
_LISTS = ("results", "records", "memories")
_SPACE = re.compile(r"\s*")
_BLOCK = re.compile(r"^---[ \t]*\n\s*(id:.*\n(?:(?:\w+:.*)?\n)*)---[ \t]*$", re.MULTILINE)


class _Record(Struct):
    memory: str
    id: str | int | None = None
    user_id: str | int | None = None
    agent_id: str | int | None = None
    run_id: str | int | None = None
    app_id: str | int | None = None
    metadata: dict[str, Any] | None = None
    categories: list[str] | None = None
    created_at: str | float | None = None
    updated_at: str | float | None = None
    expiration_date: str | None = None


def recognises(path: Path) -> bool:
    start = opening(path)
    if start.startswith(("{", "[")):
        marks = r'"memory"\s*:\s*"|"mem0_oss|\A\{\s*"results"\s*:\s*\[\s*\]'
        return bool(re.search(marks, start))
    block = _BLOCK.match(start)
    return bool(block and all(f"\n{name}:" in block[1] for name in ("created_at", "categories")))


def read(path: Path) -> list[Item]:
    """All of it is checked first, so a damaged file imports nothing."""
    text = text_of(path, MAX_BYTES)
    if not text.lstrip().startswith(("{", "[")):
        return [*_blocks(text, name_of(path))]
    items: list[Item] = []
    try:
        for record in _records(text):
            items.append(_item(msgspec.convert(record, _Record), name_of(path)))
    except (msgspec.ValidationError, Invalid, OverflowError, UnicodeError) as error:
        cause = error.message if isinstance(error, Invalid) else f"{error}."
        message = f"Memory {len(items) + 1} of {path} is not as mem0 writes it: {cause}"
        raise Invalid("import.damaged", message, _HINT) from None
    except (ValueError, RecursionError) as error:
        raise Invalid("import.damaged", f"{path} is not whole JSON: {error}.", _HINT) from None
    return [item for item in items if item.text]


def _records(text: str) -> Iterator[object]:
    """mem0 gives one user or one page at a time, so a file may have several answers."""
    decoder, at = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        value, at = decoder.raw_decode(text, space.end())
        yield from _within(value)


def _within(value: object) -> Iterator[object]:
    if isinstance(value, dict) and "memory" not in value:
        value = next((value[name] for name in (*_LISTS, "data") if name in value), value)
    if isinstance(value, list):
        for each in value:
            yield from _within(each)
    else:
        yield value


def _item(record: _Record, file: str) -> Item:
    ids = {name: getattr(record, name) for name in ("run_id", "agent_id", "app_id")}
    ids = {name: id for name, id in ids.items() if id not in (None, "")}
    # What belongs to a run or an agent may be about any user, so it is kept apart from them all.
    other = next((f"mem0:{name}={id}" for name, id in ids.items()), "")
    metadata = {**(record.metadata or {}), **ids}
    if record.categories:
        metadata["categories"] = record.categories
    said = record.updated_at or record.created_at
    last_day = record.expiration_date or metadata.pop("expiration_date", None)
    json.dumps([record.memory, record.id, metadata], ensure_ascii=False).encode()  # valid Unicode
    return Item(
        text=record.memory.strip(),
        quote=f"mem0 {record.id or file}: {record.memory.strip()}",
        said_at=parse_time(said) if said else None,
        valid_until=parse_time(last_day) + timedelta(days=1) if last_day else None,
        user=other if record.user_id in (None, "") else str(record.user_id),
        metadata=metadata,
    )


def _blocks(text: str, file: str) -> Iterator[Item]:
    """The coding plugin's export is one person's memories of one project."""
    parts = _BLOCK.split(text)
    for head, body in zip(parts[1::2], parts[2::2], strict=True):
        fields = {name: value.strip() for name, value in re.findall(r"(?m)^(\w+):(.*)", head)}
        if body := body.strip():
            yield Item(
                text=body,
                quote=f"mem0 {fields['id'] or file}: {body}",
                kind="decision" if fields.get("type") == "decision" else "fact",
                tags=tuple(re.findall(r"[^,\s]+", fields.get("categories", ""))),
                said_at=parse_time(fields["created_at"]) if fields.get("created_at") else None,
            )
