"""The days that a question names."""

import re
from datetime import UTC, date, datetime, time, timedelta

DAY = 86_400_000_000
_EPOCH = date(1970, 1, 1)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DATE = re.compile(
    r"\b(?:(?P<iso_year>\d{4})[-/](?P<iso_month>\d\d?)(?:[-/](?P<iso_day>\d\d?))?"
    rf"|(?P<lead>(?:in|of|during|last|early|late|mid)[ -])?"
    rf"(?:(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})\b\.?"
    r"(?: (?P<late_day>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?P<year>\d{4}))?"
    r"|(?:in|during|of) (?P<only_year>(?:19|20)\d\d)(?![-/])"
    r"|(?P<relative>today|yesterday|(?:this|last) (?:week|month)))\b",
    re.IGNORECASE,
)
# Days before today: where the span starts, and where it ends.
_RELATIVE = {
    "today": (0, -1),
    "yesterday": (1, 0),
    "this week": (6, -1),
    "last week": (13, 0),
    "this month": (30, -1),
    "last month": (61, 0),
}
_YEARS_BACK = 12  # a date without a year may be in any of these


def named_spans(query: str, today: date | None = None) -> list[tuple[int, int]]:
    """Half-open spans in microseconds. A date is a day in UTC, and "yesterday" a local one."""
    spans = []
    for match in list(_DATE.finditer(query))[:4]:
        midnight = _local_midnight if match["relative"] else _utc_midnight
        days = _spans(match, today or datetime.now(UTC).astimezone().date())
        spans += [(midnight(start), midnight(end)) for start, end in days]
    return spans


def _utc_midnight(day: date) -> int:
    return (day - _EPOCH).days * DAY


def _local_midnight(day: date) -> int:
    return int(datetime.combine(day, time()).astimezone().timestamp()) * 1_000_000


def _spans(match: re.Match[str], today: date) -> list[tuple[date, date]]:
    if relative := match["relative"]:
        first, last = _RELATIVE.get(relative.casefold(), (0, 0))
        return [(today - timedelta(first), today - timedelta(last))]
    if year := match["only_year"]:
        return [(date(int(year), 1, 1), date(int(year) + 1, 1, 1))]
    year = match["iso_year"] or match["year"]
    day = match["iso_day"] or match["day"] or match["late_day"]
    if not (year or day or match["lead"]):
        return []  # "may" and "march" are also verbs
    month = int(match["iso_month"] or _MONTHS.find(match["month"][:3].casefold()) // 4 + 1)
    spans = []
    for each in [int(year)] if year else range(today.year - _YEARS_BACK, today.year + 1):
        try:
            start = date(each, month, int(day or 1))
            end = start + timedelta(1) if day else (start + timedelta(31)).replace(day=1)
        except (ValueError, OverflowError):
            continue  # no such day
        spans.append((start, end))
    return spans
