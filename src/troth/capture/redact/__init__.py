"""Replace secrets with `[redacted:kind]` before text is stored or sent.

A pattern is compiled only once its clue is seen, and cannot fail after an unbounded repeat,
so the time is linear. The work is on UTF-8 bytes, where lower-casing moves nothing.
"""

from troth.capture.injected import spliced
from troth.capture.redact.assignments import ASSIGNED, is_placeholder
from troth.capture.redact.forms import PLACED
from troth.capture.redact.layouts import LAID_OUT, behind_margins
from troth.capture.redact.screen import Clues, Finders, Span, Text, text_of
from troth.capture.redact.tokens import provider_tokens

_MARK = b"[redacted:"
_LONGEST_MARK = 40

# What a second process has just made of some texts: see `transcripts/ahead.py`.
done_ahead: dict[str, str] = {}


def redact(text: str) -> str:
    """The text with each secret replaced. Redacting the result changes nothing."""
    if done_ahead and (done := done_ahead.get(text)):
        return done
    data = original = text.encode("utf-8", "surrogatepass")
    # A replacement can change how its neighbours read, so look again until nothing is left.
    while spans := _secrets(data):
        data = spliced(
            data, [(start, end, _MARK + f"{kind}]".encode()) for start, end, kind in spans]
        )
    return text if data is original else data.decode("utf-8", "surrogatepass")


def _secrets(data: bytes) -> list[Span]:
    found = provider_tokens(data)
    if (likely := _CLUES.likely_in(data)) and (text := text_of(data, likely)).clues:
        found += _placed(text) + _OTHERS.find(text)
    return found and [span for span in found if not _touches_a_mark(data, span[0], span[1])]


def _placed(text: Text) -> list[Span]:
    found = _PLACED.find(text)
    return found and [span for span in found if not is_placeholder(text.data[span[0] : span[1]])]


_OTHER_RULES = (*ASSIGNED, (LAID_OUT, lambda text: behind_margins(text, _placed)))
_CLUES = Clues((*PLACED, *_OTHER_RULES))
_PLACED, _OTHERS = Finders(PLACED), Finders(_OTHER_RULES)


def _touches_a_mark(data: bytes, start: int, end: int) -> bool:
    at = data.rfind(_MARK, max(0, start - _LONGEST_MARK), end + len(_MARK) - 1)
    return at >= 0 and data.find(b"]", at, at + _LONGEST_MARK) >= start
