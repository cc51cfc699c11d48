"""How much happened on each recent day, among what the reader may see."""

from datetime import date
from typing import Annotated

from msgspec import Meta, Struct

from troth.core.waiting import inbox_of
from troth.model.dates import from_micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.store.queries import episodes, memories

_DAY = 86_400_000_000


class Day(Struct):
    day: date  # in UTC
    memories: int  # recorded that day, and approved now
    waiting: int  # proposed that day, and in the inbox now
    turns: int  # of the person's own sessions


@operation("reads")
def activity(
    caller: Caller, *, days: Annotated[int, Meta(ge=1, le=3660)] = 30, workarea: str | None = None
) -> list[Day]:
    """Counts for each of the last days, oldest first, of what a search or the inbox covers."""
    with caller.reading(workarea) as request:
        view, today = request.view("search"), request.now // _DAY
        first = today - days + 1
        series = (
            memories.approved_per_period(view, _DAY, first * _DAY),
            inbox_of(request, request.key).per_period(_DAY),
            episodes.per_period(view, _DAY, first * _DAY),
        )
        return [
            Day(from_micros(day * _DAY).date(), *(counts.get(day, 0) for counts in series))
            for day in range(first, today + 1)
        ]
