"""An application's metadata on a memory. It is kept as tags, which are redacted and erased."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from troth.model.errors import Invalid

Metadata = dict[str, Any]

SAID = "said"  # the tag of a user's own words, as opposed to the application's note about them
_LARGEST = 100_000  # characters of one memory's metadata
_ORDERS = {"gt": (1,), "gte": (0, 1), "lt": (-1,), "lte": (-1, 0)}
_OPERATORS = ("eq", "ne", "in", "nin", *_ORDERS)


def as_tags(metadata: Metadata | None) -> list[str]:
    given = metadata or {}
    tags = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in given.items()]
    if sum(map(len, tags)) > _LARGEST or any("=" in name or name != name.strip() for name in given):
        raise Invalid(
            "metadata.invalid",
            f"Metadata takes up to {_LARGEST:,} characters, and no name with = or outer spaces.",
            "Shorten it, or rename the field.",
        )
    return tags


def from_tags(tags: Iterable[str]) -> Metadata:
    metadata: Metadata = {}
    for name, equals, value in (tag.partition("=") for tag in tags):
        if equals:
            metadata[name] = value
            with suppress(ValueError):  # redaction may have replaced a bare number
                metadata[name] = json.loads(value)
    return metadata


def check_filters(filters: Metadata) -> None:
    for tests in (wanted for wanted in filters.values() if isinstance(wanted, dict)):
        for operator, value in tests.items():
            if operator not in _OPERATORS or (
                operator in ("in", "nin") and type(value) is not list
            ):
                raise Invalid(
                    "filter.invalid",
                    f"{operator[:40]!r} is no operator, or lacks its list.",
                    f"Use one of {', '.join(_OPERATORS)}, as in {{'total': {{'gte': 100}}}}.",
                )


def passes(metadata: Mapping[str, Any], filters: Metadata) -> bool:
    return all(
        _holds(metadata.get(name), operator, value)
        for name, wanted in filters.items()
        for operator, value in (wanted if isinstance(wanted, dict) else {"eq": wanted}).items()
    )


def _holds(found: Any, operator: str, value: Any) -> bool:
    if operator in _ORDERS:
        with suppress(TypeError):  # a missing field, or one of another type, is in no order
            return (found > value) - (found < value) in _ORDERS[operator]
        return False
    equal = found in value if operator in ("in", "nin") else found == value
    return bool(equal) == (operator in ("eq", "in"))
