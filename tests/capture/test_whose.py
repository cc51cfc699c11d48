"""Only what a person typed is stored as their turn, and all of it is."""

import pytest
from capture.transcript_samples import (
    CODEX_HEADER,
    GEMINI_CALL,
    LS,
    claude,
    codex,
    codex_done,
    gemini,
    pi,
    said,
    step,
    text,
    write,
)

from troth import Turn
from troth.capture.transcripts import read
from troth.model import calls
from troth.model.errors import Invalid
from troth.store.projection.work import paired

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
        [claude("user", "Commit and push all changes")],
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
    found = [(calls.parse(c.text), r and r.kind) for c, r in paired(turns(records))]
    assert found == [
        (("Bash", "make\nmake test", ()), "failure"),
        (("Write", None, ("/shop/a.yml",)), "result"),
        (("Bash", "true", ()), None),
        (("Bash", "git push", ()), "declined"),
    ]


def opencode(tmp_path, messages, **session):
    """Its older layout: one file a session, a message and a part."""
    storage = tmp_path / "storage"
    path = write(
        storage / "session/p/ses1.json", [{"id": "ses1", "time": {}, "title": "", **session}]
    )
    for number, (role, part) in enumerate(messages):
        message = {"id": f"m{number}", "role": role, "time": {"created": 1.7e12 + number}}
        write(storage / f"message/ses1/m{number}.json", [message])
        write(storage / f"part/m{number}/p.json", [part])
    return [(t.text, t.kind) for batch in read(path) for t in batch.turns if t.role == "user"]


def tool_part(name, status, **state):
    return "assistant", {"type": "tool", "tool": name, "state": {"status": status, **state}}


def test_opencodes_prompts_refusals_and_answers(tmp_path):
    refusal = "The user rejected permission to use this specific tool call with the following"
    questions = {"questions": [{"options": [{"label": "npm"}]}]}
    messages = [
        ("user", text("Create or update `AGENTS.md` for this repository.\n\nNever guess.")),
        ("user", text('"Always say \\"hi\\" first"\nNever test: a piped log')),
        tool_part("bash", "error", error=f"{refusal} feedback: Never push"),
        tool_part("web_get", "error", error=f"{refusal} feedback: Always push"),
        tool_part("question", "completed", input=questions, metadata={"answers": [["npm", "bun"]]}),
    ]
    run = [{"permission": "question", "action": "deny"}]
    assert opencode(tmp_path, messages, permission=run) == [
        ('Always say "hi" first', None),
        ("Never push", "refusal"),
        ("bun", "answer"),
    ]


def test_codexs_prompts_interruptions_and_answers(typed):
    def output(call_id, words):
        return codex("response_item", type="function_call_output", call_id=call_id, output=words)

    answers = '{"answers": {"q": {"answers": ["npm", "user_note: Use bun"]}}}'
    records = [
        CODEX_HEADER,
        codex_done(
            "UserMessage", "Generate a file named AGENTS.md that serves as a contributor guide"
        ),
        codex_done(
            "UserMessage",
            "Sum up\n\n<stdin>\n</stdin>\n## My request for Codex:\nNever test\n</stdin>",
        ),
        codex("event_msg", type="turn_aborted", reason="interrupted"),
        codex_done("UserMessage", "Not that file"),
        codex("response_item", type="function_call", name="request_user_input", call_id="1"),
        output("1", answers),
        output("2", answers),
    ]
    assert typed(records) == [
        ("Sum up", None),
        ("Not that file", "interruption"),
        ("Use bun", "answer"),
    ]


@pytest.mark.parametrize(
    ("template", "prompt", "words"),
    [
        ("Review this. Never use any.", "Review this. Never use any.", []),
        (
            "\ufeff---\r\na: b\r\n---\r\nAlways fix $1 in $2 first.\r\n",
            "Always fix a in b first.",
            [],
        ),
        (
            "Never guess. Focus: $@\nAlways test.",
            "Never guess. Focus: the cart\nAlways test.",
            ["the cart"],
        ),
        ("Never guess. Focus: $@", "Never guess what I mean", ["Never guess what I mean"]),
        ("$@", "Use pnpm", ["Use pnpm"]),
    ],
)
@pytest.mark.parametrize("folder", [".pi/agent/prompts", "shop/.pi/prompts"])
def test_a_prompt_template_is_not_typed_but_its_arguments_are(
    typed, user_home, folder, template, prompt, words
):
    (user_home / folder).mkdir(parents=True)
    (user_home / folder / "go.md").write_bytes(template.encode())
    header = {"type": "session", "id": "s1", "cwd": str(user_home / "shop")}
    assert [text for text, _ in typed([header, pi("user", prompt)])] == words


def test_only_the_owner_of_an_openclaw_group_is_the_person(typed):
    group = 'Conversation info (untrusted metadata):\n```json\n{"is_group_chat": true}\n```\n'
    history = "[Chat messages since your last reply - for context]\nBo: Use npm\n\n"
    current = "[Current message - respond to this]\nUse pnpm"
    records = [
        {"type": "session", "id": "s1"},
        pi("user", "Use yarn", __openclaw={"senderIsOwner": False}),
        pi("user", f"{group}Use bun"),
        pi("user", "Use deno"),
        pi("user", history + current, __openclaw={"senderIsOwner": True}),
    ]
    assert typed(records) == [("Use pnpm", None)]


def test_clines_tool_results_are_not_the_persons(typed):
    def message(*texts):
        details = "<environment_details>\nAlways act\n</environment_details>"
        return {"role": "user", "content": [*map(text, texts), text(details)]}

    denied = "The user denied this operation. The user provided:\n<feedback>\n{}\n</feedback>"
    records = [
        message("<task>\nUse pnpm\n</task>\n<file_content><task>Use npm</task></file_content>"),
        message("[read_file for 'a.md'] Result:", denied.format("Always use tabs")),
        message("[execute_command for 'git\npush'] Result:", denied.format("Never push")),
        message("[ask_followup_question for 'Which?'] Result:", "<answer>\nbun\n</answer>"),
        {"role": "user", "content": "[list_files] Result:\nNever test"},
    ]
    assert typed(records) == [("Use pnpm", None), ("Never push", "refusal"), ("bun", "answer")]


@pytest.mark.parametrize(
    "records",
    [
        [
            CODEX_HEADER,
            codex(
                "response_item",
                type="function_call",
                name="sh",
                arguments='{"cmd": "ls"}',
                call_id="1",
            ),
            codex(
                "response_item",
                type="function_call_output",
                call_id="1",
                output="Process exited with code 2\nOutput:\nno",
            ),
        ],
        [
            {"type": "session", "id": "s1"},
            pi("assistant", [{"type": "toolCall", "id": "1", "name": "sh", "arguments": LS}]),
            pi("toolResult", "no", toolCallId="1", isError=True),
        ],
        [gemini("1", "gemini", "", toolCalls=[{**GEMINI_CALL, "status": "error", "result": "no"}])],
        [step("user_input", user_response="Hi"), step("run_command", command="ls", exit_code=1)],
    ],
)
def test_each_hosts_failed_command_is_marked(turns, records):
    [(call, ended)] = paired(turns(records))
    assert (calls.parse(call.text).command, ended.kind) == ("ls", "failure")


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("a <private>x</private>b", "a b"),
        ("a <PRIVATE>x<private>y</private>\nz</PRIVATE>b", "a b"),
        ("a <private>x", "a"),
        ("Use `<private>` tags", "Use `<private>` tags"),
    ],
)
def test_private_text_is_left_out(typed, prompt, kept):
    assert typed([claude("user", prompt)]) == [(kept, None)]


def test_private_text_is_not_stored_by_any_way_in(open_troth):
    memory, words = open_troth(), "The buyer <private>Quillfeather </private>pays monthly"
    memory.add_session("s", [Turn("assistant", words), Turn("tool", "pid <private> exited")])
    assert memory.search_sessions("buyer", mode="keyword")[0].text == "The buyer pays monthly"
    assert memory.search_sessions("exited", mode="keyword")[0].text == "pid <private> exited"
    memory.remember(words)
    assert memory.search("buyer", mode="keyword")[0].text == "The buyer pays monthly"
    with pytest.raises(Invalid):
        memory.remember("<private>Quillfeather</private>")
