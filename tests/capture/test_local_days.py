"""Relative days are those of the person's clock."""

import time
from datetime import date

import pytest
from capture.transcript_samples import write

from troth.model.dates import parse_time, to_micros
from troth.search.dates import named_spans

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs time.tzset")


@pytest.fixture
def set_zone(monkeypatch):
    with monkeypatch.context() as patch:
        yield lambda zone: (patch.setenv("TZ", zone), time.tzset())
    time.tzset()


@pytest.mark.parametrize(
    ("zone", "stamp", "day"),
    [
        ("PDT+7", "2026-03-11T02:30:00Z", "2026-03-09"),
        ("JST-9", "2026-03-10T20:30:00Z", "2026-03-10"),
        ("JST-9", "2026-03-10T19:30:00-07:00", "2026-03-09"),
        ("PDT+7", "2026-03-11 02:30", "2026-03-10"),
    ],
)
def test_yesterday_is_fixed_where_it_was_read(open_troth, set_zone, tmp_path, zone, stamp, day):
    memory = open_troth()
    said = {"role": "user", "content": "We dropped MySQL yesterday", "timestamp": stamp}
    set_zone(zone)
    memory.sync_sessions(write(tmp_path / "log", [said]))
    set_zone("UTC")
    memory.extract_sessions()
    assert [proposal.text for proposal in memory.inbox()] == [f"We dropped MySQL on {day}"]


def test_a_querys_yesterday_begins_at_local_midnight(set_zone):
    set_zone("PDT+7")
    span = tuple(to_micros(parse_time(f"2026-03-{day}T07:00Z")) for day in ("09", "10"))
    assert named_spans("yesterday", date(2026, 3, 10)) == [span]
    assert parse_time("yesterday").hour == 7
