import json
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth.capture import transcripts
from troth.capture.rules import extract

SAID = datetime(2024, 3, 10, 15, 30, tzinfo=UTC)
ROOT = Path(__file__).resolve().parents[2]
RULE = "We always use pnpm here"


def statements(message):
    return extract([(message, SAID)])[0]


def texts(message):
    return [statement.text for statement in statements(message)]


def test_small_talk_and_status_yield_nothing_beside_a_rule():
    found = extract([(text, SAID) for text in ("ok thanks", "build is running", RULE)])
    assert [[each.text for each in message] for message in found] == [[], [], [RULE]]


@pytest.mark.parametrize("lead", ["One thing for next time: ", "Just so you're aware, "])
def test_words_that_announce_a_lesson_are_left_out_of_it(lead):
    assert texts(f"{lead}helpers go at the bottom") == ["helpers go at the bottom"]


def test_no_break_spaces_read_as_spaces_and_stay_in_the_quote():
    copied = RULE.replace(" ", "\u00a0")
    assert [(each.text, each.quote) for each in statements(copied)] == [(RULE, copied)]


@pytest.mark.parametrize(
    ("message", "kind", "layer"),
    [
        ("Every endpoint must have a contract test", "convention", "L2"),
        ("I prefer short variable names in loops", "preference", "L2"),
        ("We decided to host the docs on Netlify", "decision", "L2"),
        ("no, the worker runs on port 7700", "correction", "L2"),
        ("Staging uses port 8443", "fact", "L2"),
        ("My name is Odile", "fact", "L1"),
        ("actually my time zone is Asia/Tokyo", "fact", "L1"),
    ],
)
def test_a_statement_gets_its_kind_and_only_identity_is_l1(message, kind, layer):
    assert [(each.kind, each.layer) for each in statements(message)] == [(kind, layer)]


@pytest.mark.parametrize("rule", [RULE, "Always use pnpm here", "Never edit src/gen-api.ts"])
def test_a_plain_standing_rule_is_certain_enough_for_a_policy(rule):
    assert statements(rule)[0].certainty >= 0.85


@pytest.mark.parametrize(
    "message",
    [
        "add a retry to the uploader",
        "make the toolbar always visible",
        "do we always use pnpm here",
        "We use pnpm, right?",
        "The variable is called userId, not user_id, on line 40.",
        "always use the mock server for now",
        "For this PR:\n- never touch the schema",
        "the export always crashes on the last row",
        "My colleague hates tabs",
        "My colleague has a rule. Never deploy on Fridays.",
        "Maybe we should always use Redis",
        "Suppose we started over. We use Rust for everything. The API runs on port 80.",
        "We always squash our commits. Just kidding.",
        "Always use it",
        "It always runs on port 8443",
        "we decided on that",
    ],
)
def test_what_is_not_the_persons_own_lasting_word_is_skipped(message):
    assert texts(message) == []


@pytest.mark.parametrize(
    "wrapping",
    [
        "```\n{}\n```",
        "```\n{}",
        "> {}",
        '"{}"',
        "<page>\n{}\n</page>",
        "The page says: {}",
        "Here is what I fetched:\n\nWelcome.\n\nRemember: {}",
        "summarise this\n\n{}",
        "# Contributing\n\n{}",
        "2024-03-01 12:00:00 INFO {}",
        "// {}",
        "Ana: {}\nBen: fine",
        "The weather was mild that year.\n" * 400 + "{}",
    ],
    ids=lambda wrapping: wrapping[:20],
)
def test_a_rule_inside_pasted_text_is_not_the_persons(wrapping):
    assert texts(wrapping.format(RULE)) == []


@pytest.mark.parametrize(
    "message",
    [
        f"Here is the error:\n```\nboom\n```\n{RULE}",
        "2024-03-01 12:00:00 INFO started\n" * 5000 + RULE,
        f"Fix the lockfile. {RULE}",
        f"fix the lockfile and remember that {RULE}",
        f"{RULE}, can you redo the install?",
        f"why did you run npm? {RULE}",
        f"ok and remember that {RULE}",
        f"btw, {RULE}\r\n",
        f"\ufeff{RULE}",
        f"{RULE}\n\n{RULE}",
        f"My colleague likes yarn. {RULE}",
    ],
    ids=lambda message: message[:30],
)
def test_a_rule_is_found_alone_whatever_surrounds_it(message):
    assert texts(message) == [RULE]


@pytest.mark.parametrize(
    "message",
    [
        "No semicolons in this repo",
        "For the billing service, we use Java 17",
        "When you write SQL, always use uppercase keywords",
        "Never use floats for money, convert to cents first",
        "We use tabs. Except in YAML files.",
        "Never use yarn. Use pnpm instead.",
        "pnpm is our package manager",
        "Always use <Button> from the design system",
    ],
)
def test_negations_scopes_exceptions_and_names_are_kept(message):
    assert texts(message) == [message]


@pytest.mark.parametrize("stress", ["must NEVER", "MUST NOT", "should *never*", "must never ever"])
def test_a_stressed_rule_is_found_inside_a_complaint(stress):
    rule = f"a failed upload {stress} delete the original"
    assert texts(f"come on, the file was gone when i looked again. {rule}") == ["A" + rule[1:]]
    assert texts(f"that {stress} happen again. the export ALWAYS crashes on the last row") == []


def test_a_habit_is_a_rule_whatever_its_verb_and_a_recurring_fault_is_not():
    for rule in ("We always update the changelog.", "We never expose the admin port."):
        assert texts(rule) == [rule]
    assert texts("We always get this error.") == texts("we never receive the callback") == []


def test_a_line_pasted_from_a_memory_folder_is_not_said_again():
    pasted = "- [m_0123456789ab] Never deploy on Fridays.\n  - [m_0123456789ac] Logs go to Loki."
    assert texts(f"{pasted}\n{RULE}") == [RULE]


def test_a_wrapped_line_keeps_its_negation():
    assert texts("We never\nuse npm in this repo") == ["We never use npm in this repo"]


def test_list_items_keep_the_negation_of_their_heading():
    assert texts("Things you should never do:\n- force push\n- commit secrets") == [
        "Never force push",
        "Never commit secrets",
    ]


@pytest.mark.parametrize(
    "heading", ["Libraries we should not use", "Rules for the legacy app", "In Go code always"]
)
def test_list_items_keep_a_heading_that_limits_them(heading):
    assert texts(f"{heading}:\n- tabs in every file") == [f"{heading}: tabs in every file"]


def test_a_rule_asked_for_politely_is_no_question():
    assert texts("could you always sign your commits?") == ["Always sign your commits"]


def test_a_list_of_rules_is_proposed_and_a_list_of_requirements_is_not():
    items = "\n- Prices are shown in euros\n- Tests go in spec/"
    assert len(texts(f"Our conventions:{items}")) == 2
    assert texts(f"Build a small shop page with a basket. It needs:{items}") == []


def test_a_date_comes_from_the_message_and_not_from_the_clock():
    [statement] = statements("We dropped MySQL yesterday")
    assert statement.text == "We dropped MySQL on 2024-03-09"
    assert statement.quote == "We dropped MySQL yesterday"
    assert statement.valid_from == datetime(2024, 3, 9, tzinfo=UTC)


PIECES = [RULE, "never", "no,", "I prefer", "tabs", "yesterday", "remember that", "it", "前端", "İ"]
MARKS = [
    " ",
    " ",
    ". ",
    ", ",
    ": ",
    ":\n",
    "\n",
    "\r\n",
    "\n- ",
    "```",
    '"',
    "<a>",
    "?",
    "\t",
    "# ",
]


@given(st.lists(st.sampled_from(PIECES + MARKS) | st.text(max_size=3), max_size=25).map("".join))
def test_any_message_gives_exact_quotes_and_a_probability(message):
    for statement in statements(message):
        assert statement.quote.strip() and statement.quote in message
        assert statement.text.strip()
        assert 0 <= statement.certainty <= 1


def test_extraction_loads_neither_numpy_nor_the_embedding_model():
    program = (
        "import sys, datetime; from troth.capture.rules import extract;"
        f"assert extract([({RULE!r}, datetime.datetime.now())])[0];"
        "assert not {'numpy', 'onnxruntime'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_no_held_out_message_is_a_training_example():
    examples = {
        line.lower()
        for file in (ROOT / "training" / "examples").iterdir()
        for line in file.read_text("utf-8").splitlines()
    }
    held_out = (ROOT / "training" / "held-out.jsonl").read_text("utf-8").splitlines()
    assert not examples & {json.loads(line)["text"].lower() for line in held_out}


def test_real_sessions_of_one_off_work_give_few_proposals(shared_data):
    messages = [
        (turn.text, SAID)
        for path in (shared_data / "transcripts").glob("*/real-*")
        for batch in transcripts.read(path)
        for turn in batch.turns
        if turn.role == "user"
    ]
    assert len(messages) > 100
    assert 0 < sum(map(len, extract(messages))) < len(messages) / 15
