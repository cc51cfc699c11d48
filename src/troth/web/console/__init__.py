"""The console: pages under /ui, rendered on the server from what operations return."""

from starlette.responses import RedirectResponse
from starlette.routing import Route

from troth.web.console import inbox, login, pages
from troth.web.console.rendering import static
from troth.web.console.visit import page

ROUTES = [
    Route("/", RedirectResponse("/ui", 303), methods=["GET"]),
    Route("/ui", page(pages.overview)),
    Route("/ui/", page(pages.overview)),
    Route("/ui/inbox", page(inbox.show)),
    Route("/ui/inbox", page(inbox.decide), methods=["POST"]),
    Route("/ui/search", page(pages.search)),
    Route("/ui/memories/{id}", page(pages.memory)),
    Route("/ui/workareas", page(pages.workareas)),
    Route("/ui/journal", page(pages.journal)),
    Route("/ui/login", login.log_in, methods=["GET", "POST"]),
    Route("/ui/logout", page(login.log_out), methods=["POST"]),
    Route("/ui/static/{name}", static),
    Route("/ui/{rest:path}", page(pages.missing)),
]
