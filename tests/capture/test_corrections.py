import pytest

from troth.capture.corrections import likely_corrects


@pytest.mark.parametrize(
    "prompt",
    [
        "why are you still using the old client?",
        "Why didn’t you run the formatter",
        "I already told you where the fixtures are",
        "no, stop amending my commits",
        "don't touch the lock file",
        "you keep adding comments that say nothing",
        "from here on, put types beside the code",
    ],
)
def test_a_reproach_is_a_likely_correction(prompt):
    assert likely_corrects(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "don't worry about that",
        "why is the build failing?",
        "can you make the worker stop polling at night",
        'change the banner to "you forgot your password"',
        "what does this mean?\n```\nwarning: you should not run this as root\n```",
        "> I told you so\nwho wrote that?",
        "Add a page. " * 60 + "You never know.",
    ],
)
def test_a_task_or_quoted_text_is_none(prompt):
    assert not likely_corrects(prompt)
