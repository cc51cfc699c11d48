import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth.model.dates import from_micros, parse_time, to_micros
from troth.model.errors import Invalid

MIDNIGHT = datetime(2026, 3, 25, tzinfo=UTC)
AFTERNOON = MIDNIGHT.replace(hour=14)


@pytest.mark.parametrize(
    "value",
    [
        *("2026-03-25", " 2026-03-25\r\n", "20260325", "2026/03/25", "2026.3.25", "2026-3-25"),
        *("March 25, 2026", "25 Mar 2026", "25th of march 2026", "25-Mar-26", "25-MAR-2026"),
        *("25/03/2026", "25.03.2026", "3/25/2026", "3/25/26", date(2026, 3, 25)),
    ],
)
def test_a_bare_date_is_midnight_utc(value):
    assert parse_time(value) == MIDNIGHT


@pytest.mark.parametrize(
    "value",
    [
        *("2026-03-25T14:00:00Z", "2026-03-25t14:00:00z", "2026-03-25 14:00"),
        *("2026-03-25T19:30:00+05:30", "2026-03-25 14:00:00 UTC", "March 25, 2026 at 2pm"),
        *("Wed, 25 Mar 2026 15:00:00 +0100", "Wed, 25 Mar 2026 09:00:00 EST"),
        "Wed Mar 25 2026 15:00:00 GMT+0100 (Central European Standard Time)",
        *(1774447200, 1774447200.0, 1774447200000, "1774447200", "1774447200000"),
        datetime(2026, 3, 25, 14),
        datetime(2026, 3, 25, 6, tzinfo=timezone(timedelta(hours=-8))),
    ],
)
def test_every_spelling_of_a_moment_gives_it_in_utc(value):
    assert parse_time(value) == AFTERNOON
    assert parse_time(value).tzinfo is UTC


@given(st.dates(date(1970, 1, 1), date(2100, 1, 1)))
def test_a_leading_year_or_a_named_month_is_never_ambiguous(day):
    for spelling in ("%Y/%m/%d", "%Y.%m.%d 00:00", "%d %b %Y", "%B %d, %Y", "%a, %d %b %Y"):
        assert parse_time(day.strftime(spelling)).date() == day


def test_relative_dates_count_back_from_now():
    before = datetime.now(UTC)
    now, earlier, today = parse_time("Now"), parse_time("3 days ago"), parse_time("today")
    yesterday = parse_time("yesterday")
    after = datetime.now(UTC)
    assert before <= now <= earlier + timedelta(days=3) <= after
    midnights = {parse_time(before.date()), parse_time(after.date())}
    assert {today, yesterday + timedelta(days=1)} <= midnights


@pytest.mark.parametrize("value", ["01/02/2024", "1.2.2024", "01-02-2024 10:00"])
def test_an_ambiguous_date_is_refused_with_both_readings(value):
    with pytest.raises(Invalid) as refusal:
        parse_time(value)
    assert refusal.value.code == "date.ambiguous"
    for part in (value, "2 January 2024", "1 February 2024"):
        assert part in refusal.value.message


@pytest.mark.parametrize(
    "value",
    [
        *("", "banana", "March 3", "March 2026", "2026", "14:00", "Tuesday", "2026-02-30"),
        *("2026-13-01", "2026/25/03", "2026-03-25 14:00 IST", "9" * 5000, "99999 years ago"),
        *(float("nan"), float("inf"), 10**30, True, None),
    ],
)
def test_junk_and_partial_dates_are_refused(value):
    with pytest.raises(Invalid) as refusal:
        parse_time(value)
    assert refusal.value.code == "date.unreadable"


@given(st.text("0123456789-/.:+ TZamMarch", max_size=24) | st.text())
def test_any_text_gives_a_moment_or_a_refusal(text):
    try:
        assert parse_time(text).tzinfo is UTC
    except Invalid as refusal:
        assert refusal.code in ("date.unreadable", "date.ambiguous")


@given(st.datetimes(timezones=st.just(UTC)))
def test_microseconds_lose_nothing(moment):
    assert from_micros(to_micros(moment)) == moment


def test_microseconds_count_from_1970():
    assert to_micros(AFTERNOON.replace(microsecond=1)) == 1774447200_000001


def test_iso_dates_do_not_load_the_date_parser():
    code = (
        "import sys; from troth.model.dates import parse_time; parse_time('2026-03-25T14:00Z');"
        "sys.exit('dateutil' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_offset_whose_plus_a_url_lost_is_still_an_offset():
    assert parse_time("2027-01-03T10:00:00 02:00") == parse_time("2027-01-03T08:00:00Z")


@pytest.mark.parametrize("text", ["2027-01-03 10:00 11:00", "202403051010"])
def test_a_spelling_that_would_be_misread_is_refused(text):
    with pytest.raises(Invalid):
        parse_time(text)
