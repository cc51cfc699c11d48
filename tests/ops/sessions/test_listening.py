from datetime import UTC, datetime, timedelta

import pytest

from troth import Turn

START = datetime(2025, 3, 3, 9, tzinfo=UTC)
CHANGELOG = [
    "commit this and update the changelog",
    "looks good, please update the changelog too",
    "can you update the changelog?",
    "update the changelog as well",
]


def say(memory, *sessions, one_by_one=True):
    """Each session is a message, or a list of messages and turns."""
    for session in sessions:
        number = say.count = getattr(say, "count", 0) + 1
        turns = [
            Turn("user", each, at=START + timedelta(hours=number))
            if isinstance(each, str)
            else each
            for each in ([session] if isinstance(session, str) else session)
        ]
        memory.add_session(f"s{number}", turns)
        if one_by_one:
            memory.extract_sessions()
    memory.extract_sessions()
    return memory.inbox()


@pytest.mark.parametrize("one_by_one", [True, False])
def test_a_habit_is_proposed_once_with_all_its_quotes(memory, one_by_one):
    [habit] = say(memory, *CHANGELOG, one_by_one=one_by_one)
    assert habit.text == "I often ask: “Update the changelog”"
    assert len({each.session for each in habit.evidence}) == 4
    assert all("changelog" in each.quote and "commit" not in each.quote for each in habit.evidence)


def test_a_request_is_no_habit_within_one_session_nor_in_two(memory):
    assert say(memory, CHANGELOG[:3], CHANGELOG[3]) == []


def test_routine_commands_are_no_habit_however_often_they_come(memory):
    assert say(memory, *["commit and push", "fix the failing tests", "please continue"] * 5) == []


def test_a_habit_is_counted_within_one_project(memory):
    for number, message in enumerate(CHANGELOG):
        area = memory.create_workarea(f"project{number}")
        memory.add_session(f"p{number}", [Turn("user", message)], workarea=area.path)
    assert memory.extract_sessions().proposed == 0


def test_a_rule_stated_after_a_habit_is_proposed_in_its_own_words(memory):
    inbox = say(memory, *CHANGELOG, "Always update the changelog")
    assert "Always update the changelog" in [each.text for each in inbox]


def test_rewordings_of_a_correction_reinforce_it(memory):
    [rule] = say(
        memory,
        "no, dont modify the vendor directory",
        "you edited the vendor directory again",
        "you should not be editing files in the vendor directory",
    )
    assert (len(rule.evidence), rule.conflicts) == (3, [])


@pytest.mark.parametrize(
    "pair",
    [
        ("We deploy on Thursdays", "We deploy on Tuesdays"),
        ("Staging uses port 8443", "Staging uses port 9443"),
        ("Never commit the lockfile", "Always commit the lockfile"),
        ("Always write tests for new endpoints", "Always write docs for new endpoints"),
        ("We use pnpm, not yarn", "We use yarn, not pnpm"),
        ("Never force push", "Never force push to main"),
    ],
)
def test_another_rule_in_like_words_is_never_taken_for_a_repeat(memory, pair):
    assert {each.text for each in say(memory, *pair)} == set(pair)


def test_a_rejected_habit_does_not_return_in_other_words(memory):
    [habit] = say(memory, *CHANGELOG)
    memory.reject(habit.id)
    assert say(memory, *["also update the changelog file", "now update changelog.md"] * 3) == []


def test_an_approved_habit_gathers_later_quotes(memory):
    [habit] = say(memory, *CHANGELOG[:3])
    memory.approve(habit.id)
    assert say(memory, CHANGELOG[3]) == []
    assert len(memory.why(habit.id).evidence) == 4


def test_reading_stops_after_a_few_messages_when_time_is_up_and_goes_on_later(memory):
    memory.add_session("s", [Turn("user", text) for text in [*CHANGELOG, "Never force push"]])
    assert memory.extract_sessions(seconds=0).proposed == 0
    assert memory.extract_sessions().proposed == 1


def test_agreement_cites_both_turns_and_no_policy_approves_the_agents_words(memory):
    memory.set_policy("all-eligible")
    offer = "Should I run the linter before each commit?"
    [rule] = say(memory, [Turn("assistant", f"It builds. {offer}"), "yes, always do that"])
    assert (rule.text, rule.state) == ("Always run the linter before each commit", "held")
    assert [(each.quote, each.source, each.index) for each in rule.evidence] == [
        ("yes, always do that", "user", 1),
        (offer, "agent", 0),
    ]


@pytest.mark.parametrize(
    "finding",
    [
        "The flake comes from the shared folder: tests must use tmp_path.",
        "It fails because the cache is shared between workers.",
    ],
)
def test_a_request_to_remember_keeps_the_finding_however_it_is_put(memory, finding):
    [kept] = say(memory, [Turn("assistant", finding), "that's it. remember this for next time"])
    assert kept.text == finding


def test_a_reply_that_was_read_in_an_earlier_call_is_still_agreed_to(memory):
    turns = [Turn("user", "go on"), Turn("assistant", "Shall I squash the commits before merging?")]
    memory.add_session("long", turns)
    memory.extract_sessions()
    memory.add_session("long", [*turns, Turn("user", "yes, always do that")])
    memory.extract_sessions()
    assert [each.text for each in memory.inbox()] == ["Always squash the commits before merging"]
