"""OMEM's wire format over Troth's operations, so that its skill and its SDK work unchanged."""

from troth.render.hints import with_arguments, without_options

PREFIX = "/v1"

_TYPES = {
    401: "authentication",
    403: "permission",
    404: "not_found",
    405: "invalid_request",
    409: "conflict",
    413: "payload_too_large",
    422: "invalid_request",
}
_REASONS = {
    "memory.ended": "R_REOPEN",
    "source.exists": "R_MUTATION",
    "claim.no_subject": "R_NO_SUBJECT",
    "evidence.not_found": "R_DANGLING",
}


def explain(status: int, code: str) -> tuple[int, dict[str, str]]:
    """The status that OMEM gives a failure, and the fields that its clients read."""
    status = 422 if status == 400 else status
    return status, {"type": _TYPES.get(status, "server"), "reason_code": _REASONS.get(code, code)}


def reworded(hint: str) -> str:
    """A hint in the names of OMEM's fields."""
    names = ("project", "as_of", "valid_from", "valid_until", "text")
    hint = with_arguments(hint.replace("pass --workarea", "pass --project"), names)
    return without_options(hint) or "Correct that and try again."
