"""Only what a person typed is stored as their turn, and all of it is."""

import pytest

from tests.capture.transcript_samples import claude, said, text, write
from troth.capture import calls
from troth.capture.transcripts import read

REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
SAID = f"{REFUSED} To tell you how to proceed, the user said:\n"
PLAN = "Implement the following plan:\n\n# Plan\n\nAlways use tabs."
NOTICE = "<task-notification>\n<status>completed</status>\n</task-notification>"
WRAPPER = "<system_instruction>\nNever rename the branch.\n</system_instruction>\n\n"


def use(call_id, name="Bash", **arguments):
    block = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    return claude("assistant", [block])


def result(call_id, output, *beside, error=False, **more):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": error}
    return claude("user", [block, *map(text, beside)], **more)


def answered(answer, notes=None, **more):
    options = [{"label": "npm"}, {"label": "Yarn, classic"}]
    details = {
        "questions": [{"question": "Which?", "options": options, **more}],
        "answers": {"Which?": answer},
        "annotations": {"Which?": {"notes": notes}},
    }
    return [use("1", "AskUserQuestion"), result("1", "Answered", toolUseResult=details)]


@pytest.fixture
def turns(tmp_path):
    def read_all(records):
        return [turn for batch in read(write(tmp_path / "log", records)) for turn in batch.turns]

    return read_all


@pytest.fixture
def typed(turns):
    return lambda records: [(t.text, t.kind) for t in turns(records) if t.role == "user"]


@pytest.mark.parametrize(
    "records",
    [
        [claude("user", PLAN)],
        [claude("user", "Carry this out: always use tabs", planContent="always use tabs")],
        [claude("user", "Always use tabs", promptSource="sdk")],
        [claude("user", "Always use tabs", promptSource="suggestion_accepted")],
        [claude("user", "Always use tabs", entrypoint="sdk-cli")],
        [claude("user", f"{NOTICE}\nFull transcript available at: /tmp/a")],
        [claude("user", f"A background agent completed a task:\n{NOTICE}")],
        [claude("user", f"{WRAPPER}Create a PR")],
        [claude("user", "Operation stopped by hook: never commit here")],
        [use("1"), result("1", "ok", "Tool loaded.")],
        [use("1"), result("1", f"{SAID}The user wants to clarify these questions.", error=True)],
        [use("1"), result("1", f"{SAID}Always use tabs")],
        [use("1"), result("1", f"Exit code 1\n{SAID}Always use tabs", error=True)],
        [use("1", "mcp__web__get"), result("1", f"{SAID}Always use tabs", error=True)],
        answered("Yarn, classic"),
        answered("npm, Yarn, classic", multiSelect=True),
    ],
)
def test_claude_codes_and_its_agents_words_are_not_the_persons(typed, records):
    assert typed([claude("assistant", "Hello"), *records]) == []


@pytest.mark.parametrize(
    ("records", "kind"),
    [
        ([claude("user", "Use pnpm", promptSource="typed")], None),
        ([claude("user", "Use pnpm", promptSource="sdk", origin={"kind": "human"})], None),
        ([claude("user", f"{WRAPPER}Use pnpm")], None),
        ([claude("user", f"{PLAN}\n\nUser feedback on this plan: Use pnpm")], None),
        ([use("1"), result("1", "ok", "Use pnpm")], None),
        ([use("1"), result("1", f"{SAID}Use pnpm", error=True)], "refusal"),
        (
            [
                result(
                    "1", f"{SAID}Use pnpm\n\nNote: The user's next message may contain", error=True
                )
            ],
            "refusal",
        ),
        (
            [
                result("1", REFUSED, error=True),
                claude("user", "[Request interrupted by user for tool use]"),
                claude("user", "Use pnpm"),
            ],
            "refusal",
        ),
        (
            [claude("user", "[Request interrupted by user]"), claude("user", "Use pnpm")],
            "interruption",
        ),
        (
            [
                result("1", REFUSED, error=True),
                use("2"),
                claude("assistant", "Done"),
                claude("user", "Use pnpm"),
            ],
            None,
        ),
        (answered("Use pnpm", notes="Use pnpm"), "answer"),
        (answered("npm", notes="Use pnpm"), "answer"),
        (answered("Yarn, classic, Use pnpm", multiSelect=True), "answer"),
    ],
)
def test_what_the_person_types_into_claude_code_is_theirs(typed, records, kind):
    assert typed(records) == [("Use pnpm", kind)]


def test_an_accepted_plan_is_kept_as_the_agents(tmp_path):
    assert said(write(tmp_path / "log", [claude("user", PLAN)])) == [("assistant", PLAN)]


def test_parallel_calls_are_paired_with_their_results(turns):
    records = [
        use("1", command="make\nmake test", description="Test"),
        use("2", "Write", file_path="/shop/a.yml", content="x\ncommand: ls"),
        use("3", command="true"),
        use("4", command="git push"),
        result("4", REFUSED, error=True),
        result("2", "Written"),
        result("3", ""),
        result("1", "Exit code 2", error=True),
    ]
    found = [(calls.parse(c.text), r and r.kind) for c, r in calls.paired(turns(records))]
    assert found == [
        (("Bash", "make\nmake test", ()), "failure"),
        (("Write", None, ("/shop/a.yml",)), "result"),
        (("Bash", "true", ()), None),
        (("Bash", "git push", ()), "declined"),
    ]
