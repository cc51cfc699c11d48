"""An operation's arguments as JSON, checked the same way for every surface."""

import inspect
import os
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from typing import Annotated, Any, Unpack, get_args, get_origin

import msgspec

from troth.model.dates import parse_time, to_micros
from troth.model.errors import Invalid

When = str | datetime | date  # any ordinary spelling of a moment
Limit = Annotated[int, msgspec.Meta(ge=1, le=2**31)]
Offset = Annotated[int, msgspec.Meta(ge=0, le=2**31)]
Micros = Annotated[int, msgspec.Meta(ge=to_micros(datetime.min), le=to_micros(datetime.max))]

_ESCAPED_NUL = re.compile(rb"(\\\\)|\\u0000")


def micros(when: When | None) -> int | None:
    return None if when is None else to_micros(parse_time(when))


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Those after the caller. Each key of `**group: Unpack[SomeTypedDict]` is an optional one."""
    found = list(inspect.signature(function).parameters.values())[1:]
    if found and get_origin(found[-1].annotation) is Unpack:
        [group] = get_args(found.pop().annotation)
        found += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in group.__annotations__.items()
        ]
    return found


class Arguments:
    def __init__(self, function: Callable[..., Any]) -> None:
        parameters = parameters_of(function)
        self._operation = function.__name__
        self._positional = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
        self.result: Any = inspect.signature(function).return_annotation
        self.shape = msgspec.defstruct(
            f"{function.__name__}_arguments",
            [
                (
                    p.name,
                    str | None if p.annotation == When | None else p.annotation,
                    msgspec.NODEFAULT if p.default is p.empty else p.default,
                )
                for p in parameters
            ],
            kw_only=True,
            forbid_unknown_fields=True,
        )
        self._decoder = msgspec.json.Decoder(self.shape)

    def encode(self, args: Sequence[object], kwargs: Mapping[str, object]) -> bytes:
        if len(args) > len(self._positional):
            raise self._invalid(f"it takes {len(self._positional)} by position")
        try:
            named = dict(zip(self._positional, args, strict=False), **kwargs)
            return msgspec.json.encode(named, enc_hook=os.fspath)
        except UnicodeEncodeError as error:
            raise self._invalid("some text is not valid Unicode") from error

    def decode(self, body: bytes) -> dict[str, Any]:
        if b"\\u0000" in body:  # PostgreSQL cannot store a NUL
            body = _ESCAPED_NUL.sub(lambda found: found[1] or b"\\ufffd", body)
        try:
            return msgspec.structs.asdict(self._decoder.decode(body))
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
            raise self._invalid(str(error)[:200]) from error

    def _invalid(self, cause: str) -> Invalid:
        return Invalid(
            "request.invalid",
            f"The arguments of {self._operation} are wrong: {cause}.",
            "Correct that and try again.",
        )
