"""From a template to a response. Whatever a template prints is escaped and made printable."""

import re
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from troth.model.workarea import lineage
from troth.render.hints import without_options
from troth.render.text import printable
from troth.web.console import drawing

if TYPE_CHECKING:
    from jinja2 import Environment

HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self';"
    " img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",  # with no referrer at all, a form's Origin is null
    "x-content-type-options": "nosniff",
}
_FOR_A_TERMINAL = re.compile(r"`troth|\bterminal\b|\bTROTH_")
_STATIC = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}


def render(template: str, status: int = 200, /, **values: object) -> Response:
    return HTMLResponse(_templates().get_template(template).render(values), status, HEADERS)


def redirect(address: str) -> Response:
    return RedirectResponse(address, 303, HEADERS)


def url(path: str, **query: object) -> str:
    """A page's address, without the parameters that are empty."""
    given = urlencode({name: value for name, value in query.items() if value})
    return f"/ui{path}?{given}" if given else f"/ui{path}"


async def static(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _STATIC:
        return Response(status_code=404)
    body = (files(__package__) / "static" / name).read_bytes()
    return Response(body, 200, HEADERS | {"cache-control": "max-age=300"}, _STATIC[name])


@cache
def _templates() -> "Environment":
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        auto_reload=False,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(url=url, drawing=drawing, lineage=lineage)
    templates.filters.update(
        number="{:,}".format,
        short=lambda path: path.removeprefix("universe."),
        day=_day,
        advice=advice,
        options=lambda names: {name: name.removeprefix("universe.") for name in names},
    )
    for name in ("parts", "forms"):  # the macros that every page shares
        templates.globals[name] = templates.get_template(f"{name}.html").module
    return templates


def _shown(value: object) -> object:
    """What a macro returns is of a subclass of str, and was through here already."""
    return printable(value) if type(value) is str else "" if value is None else value


def advice(hint: str) -> str:
    """A hint without the sentences that only someone at a terminal could follow."""
    sentences = re.split(r"(?<=\.) ", without_options(hint))
    return " ".join(each for each in sentences if not _FOR_A_TERMINAL.search(each))


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b} {moment.year}"
