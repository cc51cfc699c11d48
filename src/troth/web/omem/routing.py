"""From a request to a handler. `?project=` names the workarea, and `agent` is only a label."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, get_type_hints

import msgspec
from msgspec import structs
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from troth.client import Troth
from troth.model.errors import Invalid
from troth.runtime.arguments import Arguments
from troth.runtime.caller import Caller
from troth.web import health
from troth.web.calls import answer, caller_of, check_query, json_response
from troth.web.omem import PREFIX, scopes
from troth.web.omem.shapes import Json, Moment, moment

Handler = TypeVar("Handler", bound=Callable[..., Json])

ROUTES = [Route(f"{PREFIX}/health", health.ready)]
# In OMEM these say who is looking. Here the key says that, and they can only narrow it.
_IDENTITIES = ("agent", "viewer", "user")


def shape_of(handler: Callable[..., Json]) -> Any:
    """A handler takes the request's fields by name, or all of them as one struct, `asked`."""
    return get_type_hints(handler).get("asked") or Arguments(handler).shape


def route(
    method: str, path: str, *, writes: bool = False, erases: bool = False, brief: bool = False
) -> Callable[[Handler], Handler]:
    """A request's fields come from its path, its query and its body.

    A read or an erasure refuses a field that it does not know, since that may be meant as a filter.
    A write leaves such a field out. `as_of` and `valid_at` reach the handler in ISO 8601.
    A write answers 201, unless its answer begins with `"stored": false`.
    """

    def declare(handler: Handler) -> Handler:
        shape, whole = shape_of(handler), "asked" in handler.__annotations__
        fields = shape.__struct_fields__
        known = dict.fromkeys((*fields, "project", "scope", *_IDENTITIES))

        def work(request: Request, caller: Caller, body: bytes) -> Json:
            try:
                given = msgspec.json.decode(body, type=dict[str, Any])
                given = {**request.query_params, **given, **request.path_params}
                given = {name: value for name, value in given.items() if value is not None}
                values = {name: given[name] for name in fields if name in given}
                for name in values.keys() & {"as_of", "valid_at"}:
                    values[name] = moment(msgspec.convert(values[name], Moment))
                asked = msgspec.convert(values, shape, strict=False)
            except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
                message = f"The request is wrong: {str(error)[:200]}."
                raise Invalid("request.invalid", message, "Correct that and try again.") from error
            check_query(request, *known)
            if "scope" not in fields:
                scopes.check_shared(given.get("scope"))
            project = request.query_params.get("project")
            if "workarea" in given or given.get("project") != project:
                hint = "Name the workarea in the address, as ?project=NAME."
                raise Invalid("request.invalid", "The body cannot choose a workarea.", hint)
            if (unknown := given.keys() - known.keys()) and (erases or not writes):
                message = f"This route takes no {min(unknown)[:80]!r}."
                raise Invalid("request.invalid", message, f"It takes {', '.join(known)}.")
            return handler(Troth(caller), **({"asked": asked} if whole else structs.asdict(asked)))

        async def endpoint(request: Request) -> Response:
            caller = caller_of(request, workarea=request.query_params.get("project"))
            task = partial(work, request)
            body = await answer(
                request, caller, task, writes=writes, stepwise=erases, erases=erases, brief=brief
            )
            created = writes and not erases and not body.startswith(b'{"stored":false')
            return json_response(body, 201 if created else 200)

        ROUTES.append(Route(PREFIX + path, endpoint, methods=[method], name=handler.__name__))
        return handler

    return declare
