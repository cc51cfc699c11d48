"""Users' text, made safe to put among other text."""

from troth.model.patterns import lazy

# Control characters, the marks that reorder what a person reads, and the tag characters, which
# a model reads and a reviewer cannot see.
_UNPRINTABLE = lazy(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029"
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)


def printable(text: str) -> str:
    """The text with each control character spelled out, apart from tabs and line ends."""
    plain = text.replace("\r\n", "\n")
    if plain.isprintable():  # which spares a hook the pattern
        return plain
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), plain)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def tokens(text: str) -> int:
    """The budget's unit: four bytes of UTF-8, close to what models' tokenizers count."""
    return (len(text.encode()) + 3) // 4
