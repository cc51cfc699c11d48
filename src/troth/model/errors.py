"""Every failure that a user can act on: a stable code, the cause, and the next step."""


class TrothError(Exception):
    status = 500  # what HTTP calls this kind of failure

    def __init__(self, code: str, message: str, hint: str) -> None:
        # Either may quote a path or an argument that is not valid Unicode.
        message, hint = (t.encode(errors="backslashreplace").decode() for t in (message, hint))
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}"

    def as_json(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message, "hint": self.hint}}


class Invalid(TrothError):
    """The input is wrong."""

    status = 400


class Unauthenticated(TrothError):
    """The key is missing, unknown or revoked."""

    status = 401


class Refused(TrothError):
    """The caller may not do this."""

    status = 403


class NotFound(TrothError):
    """The thing is absent, or hidden from the caller: the two look the same."""

    status = 404


class Conflict(TrothError):
    """The thing's present state does not allow this."""

    status = 409


class Unavailable(TrothError):
    """The store, a model or a server cannot be used right now."""

    status = 503
