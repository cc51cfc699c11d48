"""Logs what a hook gave an agent, so that `troth report` can say whether it helped."""

from typing import Literal

from troth.model.errors import Invalid
from troth.model.review import check_writer
from troth.runtime.caller import Caller
from troth.runtime.operation import operation

GivenAt = Literal["start", "subagent", "prompt", "file", "command", "failure"]
Effect = Literal["told", "turned_back", "ask", "deny"]

_LONGEST_NAME = 200  # characters kept of a session's name


@operation("writes")
def log_delivery(
    caller: Caller,
    session: str,
    moment: GivenAt,
    memories: dict[str, int],
    tokens: int,
    *,
    effect: Effect = "told",
    workarea: str | None = None,
) -> None:
    """Note one answer of a hook: the tokens of each memory in it by id, and `tokens` in all."""
    if not all(0 <= count < 2**31 for count in (tokens, *memories.values())):
        raise Invalid("usage", "A count of tokens is out of range.", "Give what the answer took.")
    with caller.reading(workarea) as request:
        check_writer(request.key, request.root)
        host = caller.standpoint.agent or ""
        shared = request.now, request.here, host, session[:_LONGEST_NAME], moment, effect
    parts = [*memories.items(), (None, max(tokens - sum(memories.values()), 0))]
    caller.home.log_deliveries([(request.key.person, *shared, *part) for part in parts])
