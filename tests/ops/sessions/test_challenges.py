from datetime import UTC, datetime

import pytest

import troth

OLD = [
    "The API listens on port 8080",
    "Use Jest for tests",
    "Deploys go out on Tuesdays",
    "Never commit to main",
]


def say(memory, text, at=None):
    for old in OLD:
        memory.remember(old)
    memory.add_session("s1", [troth.Turn("user", text, at=at)])
    memory.extract_sessions()
    return {memory.read(id).text for proposal in memory.inbox() for id in proposal.memory.conflicts}


@pytest.mark.parametrize(
    ("said", "old"),
    [
        ("Actually the API is on port 9000 now", OLD[0]),
        ("That fails. The API moved to port 9000. Fix the client and rerun it.", OLD[0]),
        ("We switched from Jest to Vitest because it starts so much sooner.", OLD[1]),
        ("We deploy on Thursdays", OLD[2]),
        ("make the API listen on port 9000 from now on", OLD[0]),
        ("The API is on port 9000 now so you can stop the tunnel", OLD[0]),
        ("I changed my mind, use Vitest for tests", OLD[1]),
    ],
)
def test_a_change_of_mind_is_proposed_once_against_the_old_memory(memory, said, old):
    assert say(memory, said) == {old}
    assert len(memory.inbox()) == 1


@pytest.mark.parametrize(
    "said",
    [
        "Is the API on port 9000 now?",
        "The API is slow now",
        "Commit to main now.",
        "Maybe the API is on port 9000 now",
        "The log says:\n```\nThe API is on port 9000 now\n```",
    ],
)
def test_questions_requests_and_pasted_text_challenge_nothing(memory, said):
    assert say(memory, said) == set()


def test_a_waiting_challenge_marks_the_memory_without_its_own_words(memory):
    say(memory, "Actually the API is on port 9000 now")
    for context in (memory.opening_context().context, memory.prompt_context("which API port?")):
        [line] = [line for line in context.text.splitlines() if "challenged" in line]
        assert "8080" in line and "9000" not in context.text
    memory.reject(memory.inbox()[0].id)
    assert "challenged" not in memory.opening_context().context.text


def test_what_was_said_before_a_memory_does_not_challenge_it(memory):
    say(memory, "Actually the API is on port 9000 now", at=datetime(2020, 1, 1, tzinfo=UTC))
    assert "challenged" not in memory.opening_context().context.text
