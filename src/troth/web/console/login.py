"""Logging in, by a key or a one-time link, and out."""

import re

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from troth.model.errors import Invalid, TrothError, Unauthenticated
from troth.ops.access import logins
from troth.web.calls import in_thread
from troth.web.console.rendering import redirect, render, url
from troth.web.console.visit import Visit, cookie_of

_LARGEST_FORM = 16 * 1024
_OWN_PAGE = re.compile(r"/ui(?:[/?][!-~]*)?")


async def log_in(request: Request) -> Response:
    home, given, headers = request.app.state.home, request.query_params, request.headers
    posted = request.method == "POST"
    # Another site may not log the browser in as someone of its choosing, so its link asks first.
    direct = request.method == "GET" and headers.get("sec-fetch-site", "none") == "none"
    try:
        if posted:
            given = await _small_form(request)
        if (link := given.get("link")) and (posted or direct):
            token = await in_thread(lambda: logins.follow_link(home, link), writes=True)
        elif posted:
            token = await in_thread(lambda: logins.log_in(home, given.get("key", "")), writes=True)
        else:
            return render("login.html", link=link, next=given.get("next"), error=None)
    except TrothError as error:
        if error.code == "auth.invalid":
            error = Unauthenticated(error.code, error.message, "Check it, or ask an admin for one.")
        elif error.code == "auth.expired":
            error.hint = "Log in with a key, or make a new link."
        return render("login.html", error.status, link=None, next=given.get("next"), error=error)

    wanted = given.get("next", "")
    response = redirect(wanted if _OWN_PAGE.fullmatch(wanted) else url(""))
    # A proxy's word needs no checking here, since it can only make the cookie stricter.
    schemes = (request.url.scheme, headers.get("x-forwarded-proto", ""), headers.get("origin", ""))
    response.set_cookie(
        cookie_of(request),
        token,
        max_age=logins.SECONDS["login"],
        path="/ui",
        secure=any(scheme.startswith("https") for scheme in schemes),
        httponly=True,
        samesite="lax",
    )
    return response


async def _small_form(request: Request) -> QueryParams:
    body = b""
    async for part in request.stream():
        if len(body := body + part) > _LARGEST_FORM:
            raise Invalid("request.too_large", "That is too long for a key.", "Paste only the key.")
    return QueryParams(body)


def log_out(visit: Visit) -> Response:
    logins.log_out(visit.home, visit.token)
    response = redirect(url("/login"))
    response.delete_cookie(cookie_of(visit.request), path="/ui")
    return response
