"""Every operation as `POST /api/NAME`, and their OpenAPI description."""

import inspect
from functools import cache
from importlib.metadata import version

import msgspec
from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from troth.client import operations, user_operations
from troth.model.errors import NotFound, TrothError
from troth.render.hints import with_arguments
from troth.web.calls import Stated, answer, caller_of, check_query, in_thread, json_response

_BRIEF = ("believes", "read", "whoami", "why")


class Fault(Struct):
    code: str
    message: str
    hint: str


class Failure(Struct):
    error: Fault


async def call(request: Request) -> Response:
    query = request.query_params
    caller = caller_of(request, workarea=query.get("workarea") or query.get("project"))
    check_query(request, "workarea", "project")
    operation = operations().get(request.path_params["name"])
    if operation is None:
        raise NotFound(
            "operation.not_found",
            "This server has no such operation.",
            "See /openapi.json, or bring the client and the server to one version.",
        )
    caller.serves_users = operation.name in user_operations()
    request.scope["measured_as"] = f"/api/{operation.name}"
    try:
        body = await answer(
            request,
            caller,
            lambda caller, body: caller.call_json(operation, body),
            writes=operation.effect != "reads",
            stepwise=operation.stepwise,
            erases=operation.name in ("erase_stored", "user_forget"),
            brief=operation.name in _BRIEF,
        )
    except TrothError as error:
        names = ("workarea", *operation.arguments.shape.__struct_fields__)
        error.hint = with_arguments(error.hint, names)
        raise
    return json_response(body)


@cache
def openapi() -> bytes:
    shapes = [s for op in operations().values() for s in (op.arguments.shape, op.arguments.result)]
    (failure, stated, *schemas), components = msgspec.json.schema_components(
        [Failure, Stated, *shapes], ref_template="#/components/schemas/{name}"
    )

    def content(schema: object, **more: object) -> dict[str, object]:
        return {"content": {"application/json": {"schema": schema}}, **more}

    standpoint = content(stated, name="Troth-Standpoint", **{"in": "header"})
    idempotency = {"name": "Idempotency-Key", "in": "header", "schema": {"type": "string"}}
    user = idempotency | {"name": "Troth-User", "description": "A user's id, percent-encoded."}
    paths = {}
    for op, arguments, result in zip(
        operations().values(), schemas[::2], schemas[1::2], strict=True
    ):
        summary, _, description = inspect.cleandoc(op.__doc__ or "").partition("\n\n")
        headers = [standpoint] if op.effect == "reads" else [standpoint, idempotency]
        post = {
            "operationId": op.name,
            "tags": [op.effect],
            "summary": summary,
            "description": description,
            "parameters": [*headers, user] if op.name in user_operations() else headers,
            "requestBody": content(arguments),
            "responses": {
                "200": content(result, description="Done."),
                "default": content(failure, description="Not done."),
            },
        }
        paths[f"/api/{op.name}"] = {"post": post}
    return msgspec.json.encode(
        {
            "openapi": "3.1.0",
            "info": {"title": "Troth", "version": version("troth")},
            "security": [{"key": []}],
            "paths": paths,
            "components": {
                "schemas": components,
                "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            },
        }
    )


async def describe(request: Request) -> Response:
    return json_response(await in_thread(openapi))


ROUTES = [Route("/api/{name}", call, methods=["POST"]), Route("/openapi.json", describe)]
