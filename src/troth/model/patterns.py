"""The word lists and patterns that several modules share, and `lazy`, which compiles on first use.

A hook imports many modules and uses few of their patterns. Compiling them all would take a
quarter of its time.
"""

import re

# The mark that ends a sentence within a line. Every reader of sentences builds on this.
SENTENCE_END = (
    r"[.!?](?<!\b[DM]r.)(?<!\bMs.)(?<!\bMrs.)(?<!\bSt.)(?<!\bvs.)(?<!\be\.g.)(?<!\bi\.e.)"
    r"[\"”')]?(?=\s)|[。！？]"
)
COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"  # in a terminal's output

# Alternatives in lower case. A pattern that needs more adds its own beside them.
FROM_NOW_ON = "from now on|from here on|going forward"
IN_FUTURE = f"{FROM_NOW_ON}|in (?:the )?future"  # which may also be about a mere plan
NEGATION = r"n't\b|\b(?:not|no longer|never|dont|cant|cannot)\b"
AGAINST = "never|not|no|avoid|stop|without"
ASSENT = "yes|yeah|yep|ok(?:ay)?|sure|great|thanks|please"
OPENING_FILLER = (
    "ok(?:ay)?|oh|ah|hm+|um+|ugh|hey|hi|yes|yeah|yep|btw|by the way|also|and|but|so|anyway"
    "|honestly|alright|one more thing|(?:just )?to (?:be clear|clarify)"
)

EDITING = ("edit", "write", "patch", "replace", "create", "delete", "insert")  # in a tool's name

TYPE_CHECKING = False  # a silent hook does not import `typing`
if TYPE_CHECKING:

    def lazy(pattern: str, flags: int = 0) -> re.Pattern[str]: ...

else:

    class lazy:
        """Has a compiled pattern's methods. The functions of `re` do not accept it."""

        def __init__(self, pattern: str, flags: int = 0) -> None:
            self.pattern, self._flags = pattern, flags

        def __getattr__(self, name: str) -> object:
            found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
            return found


_SENTENCE_OR_LINE_END = lazy(rf"{SENTENCE_END}|\n")


def sentence_spans(
    text: str, end: re.Pattern[str] = _SENTENCE_OR_LINE_END, start: int = 0
) -> list[tuple[int, int]]:
    """Where each sentence is, with its closing mark and without the space around it."""
    # Most prompts are one sentence, and a hook then need not compile the pattern.
    has_several = any(map(text[:-1].__contains__, ".!?。！？\n"))
    marks = end.finditer(text, start) if has_several else ()
    spans = []
    for stop in [*(mark.end() for mark in marks), len(text)]:
        if sentence := text[start:stop].lstrip():
            first = stop - len(sentence)
            spans.append((first, first + len(sentence.rstrip())))
        start = stop
    return spans
