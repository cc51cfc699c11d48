"""How much happened on each recent day, among what the reader may see."""

from datetime import date

from msgspec import Struct

from troth.core.waiting import inbox_of
from troth.model.dates import from_micros
from troth.ops.past.report import DAY, Days
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.store.queries import episodes, memories


class Day(Struct):
    day: date  # in UTC
    memories: int  # recorded that day, and approved now
    waiting: int  # proposed that day, and in the inbox now
    turns: int  # of the person's own sessions


@operation("reads")
def activity(caller: Caller, *, days: Days = 30, workarea: str | None = None) -> list[Day]:
    """Counts for each of the last days, oldest first, of what a search or the inbox covers."""
    with caller.reading(workarea) as request:
        view, today = request.view("search"), request.now // DAY
        first = today - days + 1
        series = (
            memories.approved_per_period(view, DAY, first * DAY),
            inbox_of(request, request.key).per_period(DAY),
            episodes.per_period(view, DAY, first * DAY),
        )
        return [
            Day(from_micros(day * DAY).date(), *(counts.get(day, 0) for counts in series))
            for day in range(first, today + 1)
        ]
