"""A model is shown all that a person typed, and little else."""

import json

from hypothesis import given
from hypothesis import strategies as st

from troth.capture.llm.answers import json_lines
from troth.capture.llm.excerpts import GAP, exchanges, typed_part
from troth.store.queries.extracting import Said


def shown(*said, start=0):
    turns = [
        Said(n, text, "user", 0, None, n, role, kind[0] if kind else None)
        for n, (role, text, *kind) in enumerate(said)
    ]
    return [line.text for each in exchanges(turns, start) for line in (*each.context, each.last)]


def test_a_correction_comes_with_what_the_agent_had_just_said_and_done():
    assert shown(
        ("user", "Fix the footer"),
        ("assistant", "Let me look around."),
        ("assistant", "I will install it."),
        ("tool", "Bash\ncommand: npm install left-pad", "call"),
        ("user", "not like that", "refusal"),
    ) == ["Fix the footer", "I will install it.", "Bash npm install left-pad", "not like that"]


def test_a_cause_that_the_agent_found_and_its_last_words_are_shown():
    cause = "The root cause is that the proxy drops idle sockets."
    said = [("assistant", text) for text in ("Looking.", f"Aha. {cause}", "Testing.", "Done.")]
    assert shown(("user", "ok, go ahead"), *said) == [cause, "Done."]


def test_a_reply_that_was_read_before_is_only_context_for_a_new_message():
    said = [("user", "Hello"), ("assistant", "Shall I squash them?"), ("user", "Always do that")]
    assert shown(*said, start=2) == ["Shall I squash them?", "Always do that"]
    assert shown(*said[:2], start=2) == []


def test_a_rule_between_two_pasted_logs_is_kept_and_the_logs_are_not():
    log = "".join(f"1/2/2026, 8:06:{n} the queue is full and {n} were dropped\n" for n in range(60))
    kept = typed_part(f"{log}Never restart the broker by hand.\n{log}")
    assert "Never restart the broker by hand." in kept and len(kept) < 600


@given(
    st.lists(
        st.sampled_from(["We use it. ", "\n", "$ ls\n", "```\n", "é。", "a" * 90]), max_size=150
    )
)
def test_an_excerpt_holds_only_the_messages_own_words(pieces):
    text = "".join(pieces)
    assert all(part in text for part in typed_part(text).split(GAP))


def test_no_agent_can_take_a_mention_for_a_file_to_attach():
    line = json_lines([{"text": "see @~/notes.txt and \\@x"}])
    assert "@" not in line and json.loads(line) == {"text": "see @~/notes.txt and \\@x"}
