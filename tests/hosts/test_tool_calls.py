"""Before a file, before a command and after a failure, through the hook's own process."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from hosts.sessions import claude_runs, context, git

from troth.core.evidence import Quote
from troth.core.proposing import Draft, Likeness, hold
from troth.hosts.hook import Hook
from troth.model.memory import Trigger
from troth.store.queries import work

FORCE = "Never force-push: it has cost us a day of work."
UNKNOWN_FLAG = "Exit code 2\nbuild: unknown flag --fast"


@pytest.fixture
def here(open_troth, shop):
    return open_troth(cwd=shop)


@pytest.fixture
def send(home, shop):
    """Answers an event in this process, which is quicker than the `hook` fixture."""

    def answer(name, host="claude-code", **fields):
        event = {"hook_event_name": name, "session_id": "s", "cwd": str(shop), **fields}
        reply = Hook([host]).answer(event)
        return json.loads(reply.output) if reply and reply.output else None

    return answer


@pytest.fixture
def run(send):
    def before(command, **fields):
        return send("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)

    return before


@pytest.fixture
def use(send, shop):
    def before(tool, path, **fields):
        given = {"file_path": str(shop / path)}
        return send("PreToolUse", tool_name=tool, tool_input=given, **fields)

    return before


@pytest.fixture
def lesson(here):
    def approve(sure):
        trigger = Trigger((), ("build --fast",), ("build: unknown flag --fast",), sure=sure)
        with here.connection.writing() as writing:
            quote = Quote("unknown flag --fast", "tool", "owner", writing.now)
            text = "`build` has no --fast. Use --quick."
            draft = Draft(text=text, evidence=[quote], said_at=writing.now, trigger=trigger)
            by = writing.key.service("extractor")
            id = hold(writing, draft, writing.destination().path, Likeness(), by=by).id
        here.approve(id)

    return approve


def decision(answer):
    return (answer or {}).get("hookSpecificOutput", {}).get("permissionDecision")


def reason(answer):
    return answer["hookSpecificOutput"]["permissionDecisionReason"]


def test_a_files_memories_come_once_a_session_and_again_after_compaction(here, use, send):
    here.remember("Money is in integer cents", paths=["app/billing/"])
    here.remember("Rounding in `tax.py` follows the 2019 ruling")
    assert use("Edit", "app/shipping/rates.py") is None
    first = use("Edit", "app/billing/tax.py")
    assert decision(first) is None
    assert "integer cents" in context(first)
    assert "2019 ruling" in context(first)
    assert use("Read", "app/billing/tax.py") is None
    assert "integer cents" in context(use("Read", "app/billing/a.py", session_id="other"))
    assert "integer cents" in context(use("Read", "app/billing/a.py", agent_id="helper"))
    send("PreCompact")
    assert "integer cents" in context(use("Read", "app/billing/a.py"))


def test_a_file_is_known_from_a_subfolder_a_worktree_a_patch_and_the_shell(
    here, send, run, shop, user_home
):
    here.remember("Money is in integer cents", paths=["app/billing/*.py"])
    (shop / "app").mkdir()
    git(shop, "worktree", "add", "-q", "../fix")
    patch = "*** Begin Patch\n*** Update File: app/billing/tax.py\n+git push\n*** End Patch"
    answers = [
        run("sed -n 1,40p billing/tax.py", cwd=str(shop / "app"), session_id="a"),
        run("cat app/billing/tax.py", cwd=str(user_home / "fix"), session_id="b"),
        send("PreToolUse", "codex", tool_name="apply_patch", tool_input={"command": patch}),
    ]
    assert all("integer cents" in context(answer) for answer in answers)
    assert run("cat ../other/app/billing/tax.py", session_id="c") is None


def test_a_rule_holds_every_time_however_the_command_is_written(here, run):
    here.remember(FORCE, commands=["git push --force"], enforce="deny")
    for command in ("git push -f", "make && git push origin main --force", "git push -f"):
        assert decision(answer := run(command)) == "deny"
        assert FORCE in reason(answer)
    for command in ("git push", "git commit -m 'no git push --force'", "echo git push -f"):
        assert run(command) is None


def test_a_push_that_names_no_branch_is_a_push_of_the_current_one(here, run, shop):
    here.remember("Never push directly to main", enforce="ask")
    git(shop, "checkout", "-q", "-B", "main")
    assert decision(run("git push")) == decision(run("git push -u origin HEAD")) == "ask"
    assert run("git checkout -b fix && git push -u origin HEAD") is None
    assert decision(run("git checkout README.md && git push")) == "ask"
    git(shop, "checkout", "-q", "-b", "fix")
    assert run("git push") is None
    assert decision(run("git switch main && git merge fix && git push")) == "ask"
    assert decision(run("git push origin fix:main")) == "ask"


def test_a_rule_for_files_stops_edits_and_stops_reads_only_if_it_says_so(here, use, run):
    here.remember("Never edit generated code; read the schema", paths=["gen/"], enforce="deny")
    here.remember("Never read or edit secrets", paths=[".env"], enforce="deny")
    assert decision(read := use("Read", "gen/api.ts")) is None
    assert "generated" in context(read)
    stopped = [use("Write", "gen/new.ts"), use("Read", "web/.env"), run("cat .env")]
    stopped += [run("sed -i s/a/b/ gen/api.ts"), run("echo x > gen/a.ts"), run("rm -r gen")]
    stopped += [run("grep -i key .env"), run("awk -F= '{print $2}' web/.env")]
    assert [decision(answer) for answer in stopped] == ["deny"] * 8
    assert run("grep .env .gitignore") is None
    assert run("git commit -m 'moved > gen/a.ts'") is None


def test_a_rule_holds_from_the_next_call_and_ends_at_the_next_call(here, run, send):
    here.remember("Anything")
    send("SessionStart")
    assert run("git push -f") is None
    id = here.remember(FORCE, commands=["git push --force"], enforce="deny").id
    assert decision(run("git push -f")) == "deny"
    id = here.set_trigger(id, enforce="ask").id
    assert decision(run("git push -f")) == "ask"
    id = here.edit(id, "Do not force-push").id
    id = here.remember("No force-pushing, ever", supersedes=id).id
    assert decision(run("git push -f")) == "ask"
    here.retire(id)
    assert run("git push -f") is None


@pytest.mark.parametrize(
    ("words", "blocks"),
    [
        ("Force-pushing is fine now", False),
        ("You may force-push", False),
        ("Force-pushing is allowed only for Ana", True),
        ("Add a new commit instead of force-pushing", True),
    ],
)
@pytest.mark.parametrize("how", ["edit", "supersede", "folder"])
def test_a_new_version_keeps_the_rule_unless_it_allows_the_thing(
    here, run, tmp_path, how, words, blocks
):
    id = here.remember(FORCE, commands=["git push --force"], enforce="deny").id
    if how == "folder":
        here.render(folder := tmp_path / "folder")
        file = folder / "MEMORY.md"
        file.write_text(file.read_text("utf-8").replace(FORCE, words), "utf-8")
        here.render(folder)
        here.approve(here.inbox()[0].id)
    elif how == "edit":
        here.edit(id, words)
    else:
        here.remember(words, supersedes=id)
    assert (decision(run("git push -f")) == "deny") == blocks


def test_a_rule_that_begins_later_needs_no_write_to_begin(here, run, monkeypatch):
    begins = datetime.now(UTC) + timedelta(days=1)
    here.remember(FORCE, commands=["git push --force"], enforce="deny", valid_from=begins)
    assert run("git push -f") is None
    monkeypatch.setattr("time.time_ns", lambda: int(begins.timestamp() + 1) * 10**9)
    assert decision(run("git push -f")) == "deny"


def test_an_agent_can_neither_set_nor_lift_a_rule(here, open_troth, shop, run):
    agent = open_troth(cwd=shop, agent="claude-code")
    agent.remember("Never run the tests", commands=["pytest"], enforce="deny")
    assert run("pytest") is None
    id = here.remember(FORCE, commands=["git push --force"], enforce="deny").id
    assert agent.set_trigger(id, enforce="off").state == "held"
    assert decision(run("git push -f")) == "deny"


def test_a_rule_stays_in_its_project(here, run, repository):
    here.remember(FORCE, commands=["git push --force"], enforce="deny")
    assert run("git push -f", cwd=str(repository("blog"))) is None


def test_saying_a_memory_again_with_a_trigger_gives_it_the_trigger(here, run):
    here.remember(FORCE)
    assert here.remember(FORCE, commands=["git push --force"], enforce="deny").state == "approved"
    assert len(here.learnings()) == 1
    assert decision(run("git push -f")) == "deny"


def test_a_sure_lesson_turns_a_call_back_once(lesson, run):
    lesson(sure=True)
    assert decision(answer := run("build --fast web")) == "deny"
    assert "Use --quick" in reason(answer)
    assert run("build --fast web") is None
    assert decision(run("build --fast web", session_id="")) is None


def test_a_lesson_that_is_not_sure_only_speaks(lesson, run):
    lesson(sure=False)
    assert decision(answer := run("build --fast web")) is None
    assert "Use --quick" in context(answer)


def test_a_call_that_troth_stopped_is_no_failure_to_learn_from(lesson, run, send, here, shop):
    lesson(sure=True)
    refusal = f"PreToolUse:Bash hook error: {reason(run('build --fast'))}"
    send("Stop", transcript_path=str(claude_runs(shop, "s", ("build --fast", refusal))))
    with here.connection.reading() as request:
        view = request.view("search")
        [stopped] = work.runs(view, list(work.sessions(view, [request.here])))
    assert stopped.outcome == "stopped"


def test_a_failure_brings_its_fix_even_behind_a_pipe(lesson, send):
    lesson(sure=False)
    call = {"tool_name": "Bash", "tool_input": {"command": "./ci.sh"}}
    assert send("PostToolUseFailure", **call, error="Exit code 1\nno space left") is None
    assert "Use --quick" in context(send("PostToolUseFailure", **call, error=UNKNOWN_FLAG))
    piped = {"stdout": "build: unknown flag --fast", "stderr": ""}
    assert "--quick" in context(send("PostToolUse", **call, tool_response=piped, session_id="b"))
    quoted = {"stdout": "12: // see build: unknown flag --fast"}
    assert send("PostToolUse", **call, tool_response=quoted, session_id="c") is None


def test_without_a_fix_a_failure_points_at_a_session_and_quotes_none_of_it(send, shop):
    def fails(**fields):
        call = {"tool_name": "Bash", "tool_input": {"command": "build --fast web"}}
        return context(send("PostToolUseFailure", **call, error=UNKNOWN_FLAG, **fields))

    failure = "build --fast web", UNKNOWN_FLAG
    send("Stop", transcript_path=str(claude_runs(shop, "gave-up", failure, ("ls", None))))
    assert fails(session_id="a") == ""
    mended = claude_runs(shop, "mended", failure, ("build --quick web", None))
    send("Stop", transcript_path=str(mended))
    assert "session mended got past the same error" in (said := fails())
    assert "--quick" not in said
    assert fails() == fails(session_id="mended") == ""


def test_each_host_is_answered_in_its_own_words(here, send, shop, troth_command):
    here.remember(FORCE, commands=["git push --force"], enforce="ask")
    here.remember("Money is in integer cents", paths=["tax.py"])
    push = {"tool_name": "run_shell_command", "tool_input": {"command": "git push -f"}}
    read = {"tool_name": "read_file", "tool_input": {"file_path": "tax.py"}}

    assert decision(answer := send("PreToolUse", "codex", **push)) == "deny"
    assert "ask the user" in reason(answer)
    assert send("BeforeTool", "gemini", **push)["decision"] == "deny"
    assert send("BeforeTool", "gemini", **read) is None
    assert "integer cents" in context(send("AfterTool", "gemini", **read))
    roots = {"workspace_roots": [str(shop)]}
    answer = send("beforeShellExecution", "cursor", command="git push -f", **roots)
    assert (answer["permission"], FORCE in answer["user_message"]) == ("ask", True)
    assert "integer cents" in send("postToolUse", "cursor", **read, **roots)["additional_context"]

    details = {"command_line": "git push -f", "cwd": str(shop)}
    event = json.dumps({"agent_action_name": "pre_run_command", "tool_info": details})
    command = [troth_command, "hook", "windsurf"]
    done = subprocess.run(command, input=event, capture_output=True, text=True)
    assert (done.returncode, done.stdout, FORCE in done.stderr) == (2, "", True)


def test_a_subagent_gets_the_brief_although_its_parent_had_it(here, send):
    here.remember(FORCE)
    assert FORCE in context(send("SessionStart"))
    assert FORCE in context(send("SubagentStart", agent_id="a1", agent_type="Explore"))


@pytest.mark.sqlite_only
def test_a_broken_store_lifts_no_rule_and_the_person_hears_of_it(open_troth, shop, home, run, send):
    with open_troth(cwd=shop) as here:
        id = here.remember(FORCE, commands=["git push --force"], enforce="deny").id
        send("SessionStart")
        here.remember("Anything")
    (home / "troth.db").write_bytes(b"broken" * 1000)
    assert decision(answer := run("git push -f")) == "deny"
    assert id in reason(answer)
    assert "cannot read its memory" in run("ls")["systemMessage"]
    assert run("ls") is None


@pytest.mark.sqlite_only
def test_a_call_on_which_nothing_bears_opens_no_store(here, lesson, send, shop):
    here.remember(FORCE, commands=["git push --force"], paths=["gen/"], enforce="deny")
    lesson(sure=True)
    send("SessionStart")
    program = (
        "import sys; had = set(sys.modules); from troth.hosts import hook;"
        " hook.main(['claude-code']); print(*sys.modules.keys() - had)"
    )
    for name in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
        event = {"hook_event_name": name, "cwd": str(shop), "tool_input": {"command": "git log"}}
        event["error"] = "fatal: bad revision"
        command = [sys.executable, "-c", program]
        done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True)
        loaded = set(done.stdout.split())
        assert "troth.model.cues" in loaded
        assert not {"apsw", "typing", "troth.hosts.answering"} & loaded


def test_erasing_a_rule_leaves_no_copy_of_its_trigger(here, run, home):
    id = here.remember("Never drop it", commands=["dropdb kestrel"], enforce="deny").id
    assert decision(run("dropdb kestrel")) == "deny"
    here.erase(id)
    assert not any(b"kestrel" in file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert run("dropdb kestrel") is None


def test_the_doctor_notices_a_connection_without_tool_hooks(cli, no_model, user_home):
    cli("connect", "claude-code", "--yes")
    path = user_home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    assert "Bash" in settings["hooks"].pop("PreToolUse")[0]["matcher"]
    path.write_text(json.dumps(settings))
    assert "no rule is enforced" in " ".join(cli("doctor").out.split())
    cli("connect", "claude-code", "--yes")
    assert "PreToolUse" in json.loads(path.read_text())["hooks"]


def test_approving_a_rule_beside_the_same_plain_words_keeps_the_rule(here, open_troth, shop, run):
    plain = open_troth(cwd=shop, agent="codex").remember(FORCE).id
    other = open_troth(cwd=shop, agent="gemini")
    rule = other.remember(FORCE, commands=["git push --force"], enforce="deny").id
    here.approve([plain, rule])
    for patch in here.curate():
        here.apply_patch(patch.id)
    assert decision(run("git push -f")) == "deny"
