"""How much happened on each recent day, among what the reader may see."""

from datetime import date
from typing import Annotated

from msgspec import Meta, Struct

from troth.core.waiting import inbox_of
from troth.model.dates import from_micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.store.queries import episodes, memories

DAY = 86_400_000_000
Days = Annotated[int, Meta(ge=1, le=3660)]


class Day(Struct):
    day: date  # in UTC
    memories: int  # recorded that day, and approved now
    waiting: int  # proposed that day, and in the inbox now
    turns: int  # of the person's own sessions


def last_days(request: Request, days: int) -> range:
    """Their numbers since 1970, today's last."""
    return range(request.now // DAY + 1 - days, request.now // DAY + 1)


@operation("reads")
def activity(caller: Caller, *, days: Days = 30, workarea: str | None = None) -> list[Day]:
    """Counts for each of the last days, oldest first, of what a search or the inbox covers."""
    with caller.reading(workarea) as request:
        view, listed = request.view("search"), last_days(request, days)
        series = (
            memories.approved_per_period(view, DAY, listed[0] * DAY),
            inbox_of(request, request.key).per_period(DAY),
            episodes.per_period(view, DAY, listed[0] * DAY),
        )
        return [
            Day(from_micros(day * DAY).date(), *(counts.get(day, 0) for counts in series))
            for day in listed
        ]
