from datetime import UTC, datetime, timedelta, timezone

import pytest

from troth.capture.rules.dates import resolve

SUNDAY = datetime(2024, 3, 10, 15, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "resolved", "began"),
    [
        ("We moved three days ago", "We moved on 2024-03-07", "2024-03-07"),
        ("We moved last Sunday", "We moved on 2024-03-03", "2024-03-03"),
        ("We moved last week", "We moved in the week of 2024-02-26", "2024-02-26"),
        ("We moved 3 months ago", "We moved in December 2023", "2023-12-01"),
        ("We moved last quarter", "We moved in Q4 2023", "2023-10-01"),
        ("We moved a year ago", "We moved in 2023", "2023-01-01"),
        ("We moved on 2023-05-02", "We moved on 2023-05-02", "2023-05-02"),
        ("Since Friday CI is Drone", "Since 2024-03-08 CI is Drone", "2024-03-08"),
        ("Starting Monday we use uv", "Starting 2024-03-11 we use uv", "2024-03-11"),
        ("As of today we use uv", "As of 2024-03-10 we use uv", "2024-03-10"),
        ("We use npm until next month", "We use npm until April 2024", None),
        ("The licence expires tomorrow", "The licence expires on 2024-03-11", None),
    ],
)
def test_a_relative_date_is_spelled_out_and_only_a_beginning_sets_valid_from(text, resolved, began):
    expected = began and datetime.fromisoformat(began).replace(tzinfo=UTC)
    assert resolve(text, SUNDAY) == (resolved, expected)


@pytest.mark.parametrize(
    "text",
    [
        "Reports always compare against last month",
        "Invoices are generated for last month",
        "The dashboard shows orders from yesterday",
        "We pinned the Stripe API version 2023-10-16",
        "We renamed today() to now()",
        "We moved the job to scripts/yesterday.sh",
        "We moved on 2024-13-45",
        "We moved last frıday",
        "Deploys are frozen on the last Friday of the month",
    ],
)
def test_words_that_name_no_single_day_are_left_alone(text):
    assert resolve(text, SUNDAY) == (text, None)


def test_yesterday_is_the_speakers_yesterday():
    tokyo = timezone(timedelta(hours=9))
    text, began = resolve("We moved yesterday", datetime(2024, 3, 10, 1, tzinfo=tokyo))
    assert (text, began) == ("We moved on 2024-03-09", datetime(2024, 3, 9, tzinfo=tokyo))
