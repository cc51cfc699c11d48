"""Patterns that hooks share with capture, and regular expressions compiled when first used.

A hook imports many modules and uses few of their patterns. Compiling them all would take a
quarter of its time.
"""

import re

# The mark that ends a sentence within a line. Every reader of sentences builds on this.
SENTENCE_END = (
    r"[.!?](?<!\b[DM]r.)(?<!\bMs.)(?<!\bMrs.)(?<!\bSt.)(?<!\bvs.)(?<!\be\.g.)(?<!\bi\.e.)"
    r"[\"”')]?(?=\s)|[。！？]"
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
