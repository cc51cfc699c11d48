import subprocess
import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth.capture import transcripts
from troth.capture.rules.remarks import Message, remarks
from troth.model.calls import Call

SAID = datetime(2024, 3, 10, 15, 30, tzinfo=UTC)
RULE = "We always use pnpm here"


def statements(message, **around):
    return [remark for remark in remarks(Message(message, SAID, **around)) if remark.is_enough]


def texts(message, **around):
    return [statement.text for statement in statements(message, **around)]


def test_small_talk_and_status_yield_nothing_beside_a_rule():
    assert [*map(texts, ("ok thanks", "build is running", RULE))] == [[], [], [RULE]]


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
        ("We deploy on Thursdays", "convention", "L2"),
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
        "That alone should never break a build",
        "The only thing it should never do is rename the tags",
        "pr 9 has a few merge conflicts. could you resolve them?",
        "we have four stale previews for the search branch, can we delete them",
        "i cannot see any invoices on the billing page",
        "I allow you to skip the hooks",
        "i didnt ask you to add a table",
        "why is the upload so slow?",
        "add a test for this",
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
        f"Always remember: {RULE}",
        f"Never forget that {RULE}",
        f"btw, {RULE}\r\n",
        f"y {RULE}\\\n",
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


def test_a_question_that_objects_is_quoted_as_a_correction():
    [found] = statements("why did you commit the build folder again?")
    assert found.text == "I corrected an agent: “Why did you commit the build folder again?”"
    assert found.kind == "correction"


def test_an_objection_keeps_the_sentence_that_answers_it():
    message = "Why did you stub the mailer again? We have a fake for that"
    assert texts(message) == [f"I corrected an agent: “{message}”"]


def test_a_ban_asked_for_politely_is_a_rule():
    assert texts("can we not commit the coverage reports?") == [
        "Do not commit the coverage reports"
    ]


def test_a_rule_about_it_keeps_the_sentence_that_says_what_it_is():
    message = "The drafts folder is private. Never commit it."
    assert texts(message) == [message]


def test_a_ban_on_that_names_what_the_agent_had_just_done():
    amending = Call("Bash", "git commit --amend", ())
    [found] = statements("never do that again", kind="refusal", call=amending)
    assert found.text == "When an agent ran `git commit --amend`, I said: “Never do that again”"
    assert texts("never do that again") == []


def test_words_that_stop_the_agent_count_for_more():
    [calm], [stopping] = statements(RULE), statements(RULE, kind="interruption")
    assert stopping.certainty > calm.certainty


OFFER = "The tests pass now. Should I run the linter before each commit?"
FINDING = "Done. The tests fail because the emulator needs JAVA_HOME to be set. Anything else?"


@pytest.mark.parametrize("yes", ["yes, always do that", "Yes please, do that from now on."])
def test_yes_always_adopts_what_the_agent_offered(yes):
    [found] = statements(yes, reply=OFFER)
    assert found.text == "Always run the linter before each commit"
    assert (found.quote, found.agent_quote) == (yes, OFFER.partition(". ")[2])


@pytest.mark.parametrize("yes", ["that was it, remember that", "That worked! Remember this."])
def test_remember_that_adopts_what_the_agent_found(yes):
    assert texts(yes, reply=FINDING) == [
        FINDING.removeprefix("Done. ").removesuffix(" Anything else?")
    ]


def test_remember_that_after_ones_own_words_is_about_those():
    assert texts("the export job is in the ops repo, remember that", reply=FINDING) == [
        "The export job is in the ops repo"
    ]


@pytest.mark.parametrize(
    "message",
    [
        "yes",
        "yes, do that",
        "no, don't always do that",
        "do you remember that?",
        "> always do that",
    ],
)
def test_other_replies_adopt_nothing(message):
    assert texts(message, reply=OFFER) == []


def test_a_routine_message_loads_no_numpy_and_a_rule_needs_no_download():
    program = (
        "import sys, datetime; from troth.capture.rules.remarks import Message, remarks;"
        "assert not remarks(Message('fix the failing build', datetime.datetime.now()));"
        "assert 'numpy' not in sys.modules;"
        f"assert remarks(Message({RULE!r}, datetime.datetime.now()));"
        "assert not {'onnxruntime', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_real_sessions_of_one_off_work_give_few_proposals(shared_data):
    messages = [
        turn.text
        for path in (shared_data / "transcripts").glob("*/real-*")
        for batch in transcripts.read(path)
        for turn in batch.turns
        if turn.role == "user"
    ]
    assert len(messages) > 100
    assert 0 < sum(len(statements(message)) for message in messages) < len(messages) / 15


def test_sentences_that_are_encoded_together_are_judged_as_when_alone():
    from troth.capture.rules import clauses, judging

    messages = [f"Never deploy shop{n} on a Friday, and use pnpm {'here ' * n}." for n in range(20)]

    def judged(*, prepared):
        judging.judge.cache_clear()
        judging._readings.clear()
        if prepared:
            judging.prepare(text for each in messages for text in clauses.likely_judged(each))
            assert len(judging._readings) >= len(messages)
        return [remark.odds for each in messages for remark in remarks(Message(each, SAID))]

    assert judged(prepared=True) == pytest.approx(judged(prepared=False), abs=1e-3)
