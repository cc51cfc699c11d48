"""All of OMEM's routes. Importing a module declares those in it."""

from troth.web.omem import overview, reads, unsupported, writes
from troth.web.omem.routing import ROUTES

__all__ = ["ROUTES", "overview", "reads", "unsupported", "writes"]
