"""Seeded requests, of the declared shapes and of others: each gets a declared answer."""

import random

import jsonschema
import msgspec
import pytest

from troth.web.omem import routes, routing

ROUNDS = 12
WORDS = [
    *("", " ", "shop", "universe", "owner", "alice", "plan=gold", "not:vip", "Use pnpm here"),
    *(
        "2026-03-25",
        "03/04/2026",
        "9999-12-31T23:59:59-12:00",
        "0001-01-01",
        "e_1",
        "e_" + "9" * 30,
    ),
    *("\0", "é𝄞\u202e", "'; --", "%s {0} ? (?*)", "../..", '"*', "x" * 5000, "9" * 30),
]
NUMBERS = [0, 1, 2, -1, 2**31, 2**63, 10**30, 0.5, 1e308]
JUNK = [None, True, [], {}, [[]], {"a": None}, *NUMBERS, *WORDS]


@pytest.fixture
def invent(memory, agent):
    """Makes a value for a schema: one that fits it, bar the odd part."""
    memory.create_workarea("shop")
    ids = [who.remember(about="alice", claim=c).id for who in (memory, agent) for c in "abc"]
    chance = random.Random(0)

    def value(schema, definitions):
        if "$ref" in schema:
            schema = definitions[schema["$ref"].rpartition("/")[2]]
        if chance.random() < 0.03:
            return chance.choice(JUNK)
        match schema:
            case {"anyOf": options}:
                return value(chance.choice(options), definitions)
            case {"enum": options}:
                return chance.choice(options)
            case {"properties": fields}:
                given = [n for n in fields if n in schema["required"] or chance.random() < 0.25]
                return {name: value(fields[name], definitions) for name in given}
            case {"additionalProperties": inner}:
                return {chance.choice(WORDS): value(inner, definitions)}
            case {"prefixItems": items}:
                return [value(item, definitions) for item in items]
            case {"items": item}:
                return [value(item, definitions) for _ in range(chance.randrange(3))]
            case {"type": "string"}:
                return chance.choice(ids if chance.random() < 0.3 else WORDS)
            case {"type": "integer" | "number"}:
                return chance.choice(NUMBERS)
            case {"type": "boolean"}:
                return chance.random() < 0.5
        return chance.choice([None, *JUNK[:4]])

    return value


def test_every_operation_answers_as_its_schema_says(http, invent, caplog):
    described = http.get("/openapi.json").json()
    components, done = described["components"], 0
    for path, methods in described["paths"].items():
        post = methods["post"]
        for _ in range(ROUNDS):
            asked = post["requestBody"]["content"]["application/json"]["schema"]
            body = invent(asked, components["schemas"])
            response = http.post(path, json=body)
            assert response.status_code != 500, (path, body, caplog.text)
            declared = post["responses"].get(
                str(response.status_code), post["responses"]["default"]
            )
            schema = declared["content"]["application/json"]["schema"] | {"components": components}
            jsonschema.Draft202012Validator(schema).validate(response.json())
            done += response.is_success
    assert done > len(described["paths"]) * ROUNDS / 5


def test_omems_routes_never_fail(http, invent, caplog):
    done = 0
    handlers = vars(routes.reads) | vars(routes.writes) | vars(routes.overview)
    served = [route for route in routes.ROUTES if route.name in handlers]
    assert len(served) == 24
    for route in served:
        shape = routing.shape_of(handlers[route.name])
        [schema], definitions = msgspec.json.schema_components([shape])
        for _ in range(2 * ROUNDS):
            body = invent(schema, definitions)
            id = str(body.get("id") if isinstance(body, dict) else "")
            path = route.path_format.format(id=id if id.startswith("m_") else "m")
            response = http.request(min(route.methods), path, json=body)
            assert response.status_code < 500, (path, body, caplog.text)
            done += response.is_success
    assert done > len(served) * ROUNDS / 2
