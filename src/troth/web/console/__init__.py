"""The console: pages under /ui, rendered on the server from what operations return."""

from starlette.responses import RedirectResponse
from starlette.routing import Route

from troth.web.console import access, inbox, login, memories, pages
from troth.web.console.rendering import static
from troth.web.console.visit import page

_BOTH = ["GET", "POST"]

ROUTES = [
    Route("/", RedirectResponse("/ui", 303), methods=["GET"]),
    Route("/ui", page(pages.overview)),
    Route("/ui/", page(pages.overview)),
    Route("/ui/inbox", page(inbox.show, inbox.decide), methods=_BOTH),
    Route("/ui/search", page(pages.search)),
    Route("/ui/memories/new", page(memories.blank, memories.add), methods=_BOTH),
    Route("/ui/memories/{id}", page(memories.show, memories.change), methods=_BOTH),
    Route("/ui/erase", page(memories.preview_erasure, memories.erase), methods=_BOTH),
    Route("/ui/sessions", page(pages.sessions)),
    Route("/ui/session", page(pages.session)),
    Route("/ui/agents", page(pages.agents)),
    Route("/ui/workareas", page(access.show, access.change), methods=_BOTH),
    Route("/ui/journal", page(pages.journal)),
    Route("/ui/login", login.log_in, methods=_BOTH),
    Route("/ui/logout", page(pages.missing, login.log_out), methods=["POST"]),
    Route("/ui/static/{name}", static),
    Route("/ui/{rest:path}", page(pages.missing)),
]
