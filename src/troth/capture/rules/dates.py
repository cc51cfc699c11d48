"""Relative dates, resolved against the time a thing was said."""

import re
from datetime import UTC, datetime, timedelta

from troth.capture.compare.lexicon import DAYS, NUMBERS
from troth.model.patterns import lazy

_COUNTS = NUMBERS.split()
_DAYS = DAYS.split()
_OFFSETS = {
    "the day before yesterday": -2,
    "the day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "this morning": 0,
    "tomorrow": 1,
}
_STEPS = {"last": -1, "this": 0, "next": 1}
_UNIT = "day|week|month|quarter|year"
_WEEKDAY = "|".join(_DAYS)
_WHEN = lazy(
    r"(?<![\w/`'\"$.=-])(?P<before>(?:since|from|as of|starting(?: from| on)?|effective|until"
    r"|till|by|before|after|through|for|on|in|to|than|of|is|was) )?"
    rf"(?:(?P<named>{'|'.join(_OFFSETS)})"
    rf"|(?P<count>\d{{1,3}}|an?|{'|'.join(_COUNTS)}) (?P<units>{_UNIT})s? ago"
    rf"|(?<!the )(?<!every )(?P<step>last|this|next) (?P<unit>{_UNIT}|{_WEEKDAY})"
    rf"|(?:(?<=since )|(?<=starting )|(?<=as of ))(?P<weekday>{_WEEKDAY})"
    r"|(?P<iso>\d{4}-\d\d-\d\d))(?![\w/`'’\"(-]|\.\w)",
    re.IGNORECASE | re.ASCII,
)
# Every match has one of these, and a hook then seldom has to compile the pattern above.
_HINTS = lazy(r"day|night|morning|tomorrow|week|month|quarter|year|-\d\d-")
_BEGINS = ("since", "as of", "starting", "effective")
# "We compare against last month" is about every month: only an event or a bound has one date.
_EVENT = lazy(
    r"\b(?:(?<!is )(?<!are )(?!need)[a-z]{2,20}ed"
    r"|went|left|took|got|became|began|chose|made|froze|built|split"
    r"|was|were|will|ends?|starts?|ships?|expires?|due|deadline|moving|switching|leaving|goes)\b",
    re.IGNORECASE,
)


def resolve(text: str, said: datetime) -> tuple[str, datetime | None]:
    """The text with its relative dates spelled out, and the date from which it says it is true."""
    if not _HINTS.search(text.lower()):
        return text, None
    today = said.replace(hour=0, minute=0, second=0, microsecond=0)
    is_event = _EVENT.search(text) is not None
    beginnings = []

    def spell(match: re.Match[str]) -> str:
        before = (match["before"] or "").lower()
        # "From" opens a period only at the head of a sentence, unlike "orders from yesterday".
        begins = before.startswith(_BEGINS) or (before == "from " and match.start() == 0)
        is_identifier = match["iso"] and not before
        if is_identifier or not (is_event or begins or before.startswith(("until", "till"))):
            return match[0]
        try:
            start, unit = _period(match, today)
        except (ValueError, OverflowError):  # 2024-13-45 is an identifier, not a date
            return match[0]
        if begins or (before in ("", "on ") and start <= today):
            beginnings.append(start)
        if match["iso"]:
            return match[0]
        return (match["before"] or ("on " if unit == "day" else "in ")) + _name(start, unit)

    return _WHEN.sub(spell, text), max(beginnings, default=None)


def _period(match: re.Match[str], today: datetime) -> tuple[datetime, str]:
    if match["iso"]:
        return datetime.fromisoformat(match["iso"]).replace(tzinfo=UTC), "day"
    if match["named"]:
        return today + timedelta(_OFFSETS[match["named"].casefold()]), "day"
    if count := (match["count"] or "").casefold():
        unit = match["units"].casefold()
        back = int(count) if count.isdigit() else _COUNTS.index(count) if count in _COUNTS else 1
        return _shift(today, unit, -back), unit
    if match["weekday"]:
        unit, step = match["weekday"].casefold(), 1 if "starting" in match[0].lower() else -1
    else:
        unit, step = match["unit"].casefold(), _STEPS[match["step"].casefold()]
    if unit not in _DAYS:
        return _shift(today, unit, step), unit
    gap = _DAYS.index(unit) - today.weekday()
    return today + timedelta(step * (step * gap % 7 or 7) if step else gap), "day"


def _shift(today: datetime, unit: str, steps: int) -> datetime:
    """The first day of the period that lies so many steps from today's."""
    if unit == "day":
        return today + timedelta(steps)
    if unit == "week":
        return today + timedelta(7 * steps - today.weekday())
    length = {"month": 1, "quarter": 3, "year": 12}[unit]
    year, month = divmod(((today.year * 12 + today.month - 1) // length + steps) * length, 12)
    return today.replace(year=year, month=month + 1, day=1)


def _name(start: datetime, unit: str) -> str:
    return {
        "day": f"{start:%Y-%m-%d}",
        "week": f"the week of {start:%Y-%m-%d}",
        "month": f"{start:%B %Y}",
        "quarter": f"Q{(start.month + 2) // 3} {start.year}",
        "year": str(start.year),
    }[unit]
