"""All of OMEM's routes. A method of its SDK with no counterpart here is refused by its name."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from troth.model.errors import NotFound
from troth.web.omem import PREFIX, overview, reads, writes
from troth.web.omem.routing import ROUTES

__all__ = ["ROUTES", "overview", "reads", "writes"]  # importing a module declares its routes

# What to do instead, and the methods that it is said of.
_UNSUPPORTED = {
    "A workarea says who reads a memory. See `troth move` and `troth keys grant`.": {
        "share": "POST /memory/share",
        "set_team": "POST /teams",
    },
    "Propose a merge with `corefer`. A person decides it in `troth inbox`.": {
        "resolve": "POST /memory/resolve",
        "merge_proposals": "GET /memory/merge-proposals",
        "approve_merge": "POST /memory/merge-proposals/{id}/approve",
        "reject_merge": "POST /memory/merge-proposals/{id}/reject",
    },
    "Any claim about two subjects is a relation. Remember a conclusion with `because`.": {
        "relations": "GET /relations",
        "declare_rule": "POST /rules",
        "rules": "GET /rules",
        "deactivate_rule": "POST /rules/{id}/deactivate",
        "infer": "POST /memory/infer",
    },
    "Give the claim a value, as in employer=acme. Two values then show in `conflicts`.": {
        "declare_constraint": "POST /constraints",
        "constraints": "GET /constraints",
        "deactivate_constraint": "POST /constraints/{id}/deactivate",
        "check": "POST /memory/check",
        "tensions": "GET /memory/tensions",
        "resolve_tension": "POST /memory/tensions/{id}/resolve",
        "dismiss_tension": "POST /memory/tensions/{id}/dismiss",
    },
    "Troth keeps only what was said, and makes no guesses. Use `recall`.": {
        "leap": "POST /memory/leap",
        "interrogate": "POST /memory/interrogate",
        "expects": "GET /memory/expectations",
        "answer_expectation": "POST /memory/expectations/{id}/answer",
        "calibration": "GET /memory/calibration",
        "priors": "GET /memory/priors",
        "learn_priors": "POST /memory/priors/learn",
    },
    "Troth connects to no other service. Pass each message to `observe`.": {
        "connect_gmail": "POST /oauth/gmail/begin",
        "sources": "GET /connectors",
    },
    "Troth learns lessons from the failures in sessions. See `troth ingest`.": {
        "healing": "GET,POST /healing/{rest:path}",
    },
}


def _refusing(name: str, address: str, hint: str) -> Route:
    async def endpoint(request: Request) -> Response:
        # The SDK shows only the message, and would retry a 501.
        raise NotFound("omem.unsupported", f"Troth does not support OMEM's `{name}`. {hint}", hint)

    methods, path = address.split()
    return Route(PREFIX + path, endpoint, methods=methods.split(","), name=name)


ROUTES.extend(
    _refusing(name, address, hint)
    for hint, methods in _UNSUPPORTED.items()
    for name, address in methods.items()
)
