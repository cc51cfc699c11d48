"""Extraction with no language model: the durable statements in a person's messages."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from troth.capture.rules.dates import resolve

Kind = Literal["convention", "preference", "decision", "correction", "fact"]


class Statement(Struct, frozen=True):
    """Something worth remembering. `quote` is an exact part of the message; `text` stands alone."""

    text: str
    quote: str
    kind: Kind
    layer: Literal["L1", "L2"]
    certainty: float
    valid_from: datetime | None = None


_CUES: dict[Kind, str] = {
    "preference": r"i (?:prefer|like|hate|dislike)\b",
    "decision": r"we(?:'ve)? (?:decided|dropped|chose|switched|moved|agreed)\b",
    "convention": r"(?:we )?(?:always|never)\b|we (?:use|deploy)\b|from now on|use \S+ (?:here|for)",
    "fact": r"my (?:name|time ?zone) is|(?:the |our )?\w+(?: \w+)? (?:runs on|uses|lives in)\b",
}


def extract(messages: Sequence[tuple[str, datetime]]) -> list[list[Statement]]:
    """The statements in each of a person's messages, given with the time it was said."""
    return [_statements(message, said) for message, said in messages]


def _statements(message: str, said: datetime) -> list[Statement]:
    found = []
    for quote in re.split(r"(?<=[.!?])\s+|\n", message[:4000]):
        words = re.sub(r"(?i)^(?:(?:no|btw|ok|also|and|remember(?: that)?)[,: ]+)+", "", quote)
        for kind, cue in _CUES.items():
            if re.match(cue, words, re.IGNORECASE) and not words.endswith("?"):
                text, valid_from = resolve(words, said)
                is_identity = words.lower().startswith("my ")
                found.append(
                    Statement(text, quote, kind, "L1" if is_identity else "L2", 0.9, valid_from)
                )
                break
    return found
