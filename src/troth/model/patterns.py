"""Regular expressions that are compiled when first used.

A hook imports many modules and uses few of their patterns. Compiling them all would take a
quarter of its time.
"""

import re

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
