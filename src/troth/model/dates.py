"""Moments in time: read as people spell them, kept as whole microseconds in UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from troth.model.errors import Invalid
from troth.model.patterns import lazy

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_LEAST_MILLISECONDS = 10**11  # as seconds the year 5138, as milliseconds 1973
_LONGEST = 100
_HINT = "Write it as 2026-03-25 or 2026-03-25T14:00:00Z."

_TIMESTAMP = lazy(r"(\d{9,10}|\d{13})(\.\d+)?")  # 202403051010 is no time in 1976
_LOST_PLUS = lazy(r"(T[\d:.]+) (?=\d\d:?\d\d$)")  # a URL's query turns + into a space
_TWO_TIMES = lazy(r":\d\d\S* \d\d?:\d\d")
_AGO = lazy(r"(\d+|an?) (second|minute|hour|day|week|month|year)s? ago")
_YEAR_FIRST = lazy(r"(?<![\d:+-])\d{4}[-/. ](\d\d?)[-/. ]\d")
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
# RFC 2822 defines these. Other abbreviations, such as IST, name several zones.
_ZONE_HOURS = {"UT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6}
_ZONE_HOURS |= {"PST": -8, "PDT": -7}


def parse_time(value: str | int | float | date | datetime) -> datetime:
    """The moment in UTC. No zone means UTC, and a bare date is its midnight."""
    try:
        moment = _read(value)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        shown = repr(str(value)[:_LONGEST])
        message = f"Cannot read {shown} as a date with a year, a month and a day."
        raise Invalid("date.unreadable", message, _HINT) from None


def to_micros(moment: datetime) -> int:
    return (parse_time(moment) - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


def local_time(micros: int, utc_offset: int | None) -> datetime:
    """The moment by a person's clock, which is so many minutes ahead of UTC, or this machine's."""
    zone = None if utc_offset is None else timezone(timedelta(minutes=utc_offset))
    return in_zone(from_micros(micros), zone)


def in_zone(moment: datetime, zone: tzinfo | None = None) -> datetime:
    try:
        return moment.astimezone(zone)
    except (OverflowError, ValueError, OSError):  # at the very ends of the calendar
        return moment


def parse_local_time(value: str | int | float) -> datetime:
    """As `parse_time`, in the zone that it names. A time in UTC is put in this machine's zone."""
    moment, spelled = parse_time(value), _read(value)
    if spelled.tzinfo is None:  # its day is the one that is written
        return moment
    return spelled if spelled.utcoffset() else in_zone(moment)


def _read(value: str | int | float | date | datetime) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time())
    if isinstance(value, int | float) and not isinstance(value, bool):
        if abs(value) < _LEAST_MILLISECONDS:
            return _EPOCH + timedelta(seconds=value)
        return _EPOCH + timedelta(milliseconds=value)
    text = " ".join(str(value).split())
    if len(text) > _LONGEST or _TWO_TIMES.search(text := _LOST_PLUS.sub(r"\1+", text)):
        raise ValueError
    if _TIMESTAMP.fullmatch(text):
        return _read(float(text))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return _relative(text.lower()) or _spelled(text)


def _relative(text: str) -> datetime | None:
    now = datetime.now(UTC)
    if text == "now":
        return now
    if text in _DAYS_FROM_TODAY:
        day = now.astimezone().date() + timedelta(days=_DAYS_FROM_TODAY[text])
        return datetime.combine(day, time()).astimezone()
    if ago := _AGO.fullmatch(text):
        from dateutil.relativedelta import relativedelta

        count = int(ago[1]) if ago[1].isdigit() else 1
        return now - relativedelta(**{f"{ago[2]}s": count})  # type: ignore[arg-type]
    return None


def _spelled(text: str) -> datetime:
    from dateutil.parser import parse

    # dateutil reads GMT+1 the POSIX way, as an hour behind; people and JavaScript mean ahead.
    plain = re.sub(r"(?i)(GMT|UTC)(?=[+-]\d)| \([A-Za-z ]+\)$", "", text)

    def read(default: datetime = datetime(2000, 1, 1), order: str = "mdy") -> datetime:
        day, year = order == "dmy", order == "ymd"
        return parse(plain, default=default, dayfirst=day, yearfirst=year, tzinfos=_zone)

    moment = read()
    if moment != read(default=datetime(2004, 3, 2)):  # a part came from the default
        raise ValueError
    if year_first := _YEAR_FIRST.search(plain):
        if int(year_first[1]) != moment.month:  # dateutil would turn month 13 into a day
            raise ValueError
    else:
        for order in ("dmy",) if re.search(r"(?i)[a-z]{3}[ ,-]+\d", plain) else ("dmy", "ymd"):
            if (other := read(order=order)) != moment:
                first, second = (f"{day.day} {day:%B %Y}" for day in (moment, other))
                hint = f"Write it as {moment.date()} or {other.date()}."
                raise Invalid("date.ambiguous", f"{text!r} could be {first} or {second}.", hint)
    return moment


def _zone(name: str | None, offset: int | None) -> int:
    if offset is not None or name is None:
        return offset or 0
    if name not in _ZONE_HOURS:
        raise ValueError
    return _ZONE_HOURS[name] * 3600
