"""What each journal entry does to the tables. Writing and replaying share this code.

A handler reads only its entry, the texts and the tables: no clock, no chance. A text may have
been erased by a later entry, so a handler is given what is left of it, which may be nothing.
"""

from troth.store.projection import access, episodes, erasure, moves, proposals, undoing
from troth.store.projection.change import Change

__all__ = ["Change", "access", "episodes", "erasure", "moves", "proposals", "undoing"]
