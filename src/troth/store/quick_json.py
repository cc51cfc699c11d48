"""`json.loads` and `json.dumps` for hooks, straight from the C module that both use.

Importing `json` compiles six patterns that it never needs, and takes a tenth of a silent hook.
"""

from _json import encode_basestring_ascii, make_encoder, make_scanner
from types import SimpleNamespace

from troth.model import Any

_NUMBERS = {"parse_int": int, "parse_float": float, "parse_constant": float}
_DEFAULTS: Any = SimpleNamespace(strict=True, object_hook=None, object_pairs_hook=None, **_NUMBERS)
_scan = make_scanner(_DEFAULTS)


def loads(text: str | bytes) -> Any:
    try:
        plain = (text if isinstance(text, str) else text.decode()).strip(" \t\r\n")
        value, end = _scan(plain, 0)
        if end == len(plain):
            return value
    except (StopIteration, ValueError, SystemError):  # the last: its own error is in `json`
        pass
    import json

    return json.loads(text)  # which knows other encodings, and says what is wrong


def dumps(value: object) -> str:
    return "".join(_encode(value, 0))


def _refuse(value: object) -> None:
    raise TypeError(f"A {type(value).__name__} cannot be written as JSON.")


_encode = make_encoder(None, _refuse, encode_basestring_ascii, None, ": ", ", ", False, False, True)
