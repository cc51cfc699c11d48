import json
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from troth import Turn
from troth.model import shell
from troth.model.triggers import any_matches, error_matches
from troth.ops.sessions.storing import Origin

EDIT = None
FLAG = [("cargo tree --json", "error: unexpected argument '--json' found"), "cargo tree"]


@pytest.fixture
def work(memory):
    """Runs a session. A step is a command that works, one with its error, or an edit."""
    shop, minutes = memory.create_workarea("shop").path, count()

    def session(steps, name=None, cwd="/shop"):
        turns = []
        for call, step in enumerate(steps):
            at = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(minutes=next(minutes))
            command, error = step if isinstance(step, tuple) else (step, None)
            text = f"Bash\ncommand: {command}" if command else "Edit\nfile_path: /shop/a.py"
            turns.append(Turn("tool", text, at=at, kind="call", call=call))
            if error:
                turns.append(
                    Turn("tool", f"Exit code 1\n{error}", at=at, kind="failure", call=call)
                )
        name = name or f"s{next(minutes)}"
        origin = Origin(host="claude-code", path=f"/logs/{name}.jsonl", cwd=cwd)
        memory.add_session(name, turns, origin=origin, workarea=shop)
        memory.extract_sessions()
        return list(memory.inbox())

    return session


def test_a_lesson_returns_from_the_other_sessions_when_one_is_erased(memory, work):
    for name in ("first", "second", "third"):
        work(FLAG, name)
    memory.erase(session="first")
    memory.extract()
    assert [each.reason for each in memory.inbox()] == ["failed 2 times, in 2 sessions"]
    memory.erase(memory.inbox()[0].id)
    memory.extract()
    assert not memory.inbox()


def test_a_command_whose_error_is_erased_has_still_failed(memory, work):
    work(FLAG[:1])
    memory.erase("e_2")
    with memory.connection.reading() as request:
        assert request.db.column("SELECT outcome FROM work") == ["failed"]
    memory.verify()


@pytest.mark.parametrize("checkouts", [("/one", "/two"), ("/shop", "/shop")])
def test_a_step_that_new_checkouts_lack_warns_of_all_that_its_program_runs(work, checkouts):
    for cwd in checkouts:
        lessons = work(
            [("pnpm run lint", "sh: eslint: command not found"), "pnpm install"], cwd=cwd
        )
    [lesson], is_new = lessons, len(set(checkouts)) > 1
    assert lesson.text.startswith("In a new clone or worktree, run `pnpm install`") == is_new
    patterns = lesson.memory.trigger.commands
    for command in ("pnpm test", "npx tsc --noEmit"):
        assert any_matches(patterns, shell.commands(command)) == is_new
    assert any_matches(patterns, shell.commands("pnpm run lint"))
    assert not any_matches(patterns, shell.commands("pnpm install"))


def test_failures_that_meet_by_a_join_become_a_lesson(memory):
    paths = [memory.create_workarea(name).path for name in ("copy", "shop")]
    for path in paths:
        call = Turn("tool", f"Bash\ncommand: {FLAG[0][0]}", kind="call", call=1)
        turns = [call, Turn("tool", FLAG[0][1], kind="failure", call=1)]
        memory.add_session(path, turns, workarea=path)
    assert memory.extract().proposed == 0
    memory.join_workareas(paths[:1], into=paths[1])
    assert [memory.extract().proposed for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(
    ("steps", "says", "warned", "spared"),
    [
        (
            FLAG,
            "`cargo tree --json` fails with \"unexpected argument '--json' found\"."
            " It worked without `--json`.",
            "cd api && cargo tree -p web --json | head",
            "cargo tree",
        ),
        (
            [("python run.py", "bash: python: command not found"), "python3 run.py"],
            "What worked next: `python3 run.py`.",
            "python other.py",
            "python3 other.py",
        ),
        (
            [("git add app/[id]/a.ts", "(eval):1: no matches found: app/[id]/a.ts")],
            "Quote any path that has square brackets.",
            "cat app/[slug]/b.ts",
            "cat 'app/[slug]/b.ts'",
        ),
        (
            [("ls app/(shop)/", "bash: syntax error near unexpected token `('")],
            "Quote any path that has parentheses.",
            "cat app/(admin)/b.ts",
            "echo $(ls app)",
        ),
        (
            [("pytest", "E   KeyError: 'DB_URL'\nFAILED tests/a.py"), "DB_URL=sqlite:// pytest"],
            "It worked with `DB_URL=sqlite://`.",
            "pytest tests/b.py",
            "DB_URL=x pytest",
        ),
        (
            [("rake test", "3 failures"), "RAILS_ENV=test rake test"],
            "needs `RAILS_ENV` set",
            "rake test",
            "export RAILS_ENV=test; rake test",
        ),
        (
            [
                "cd web && ls",
                ("git add web/a.ts", "fatal: pathspec 'web/a.ts' did not match any files"),
            ],
            "The shell stays in `web`",
            "cd api && cat api/b.py",
            "git add web/a.ts",
        ),
        (
            [("npm run dev", "sh: vite: command not found"), "npm install", "npm run dev"],
            "Run `npm install` first.",
            "npm run preview",
            "npm install",
        ),
        (
            [("make check", "make: *** No rule to make target 'check'.  Stop."), "make test"],
            "`make check` fails",
            "make -j4 check",
            "make test",
        ),
        (
            [("sed -i 's/a/b/' x.py", 'sed: 1: "x.py": extra characters at the end of x command')],
            "`sed -i` fails",
            "sed -i 's/c/d/' y.py",
            "sed -n 1p y.py",
        ),
    ],
)
def test_a_mistake_of_two_sessions_is_a_lesson(work, steps, says, warned, spared):
    assert work([*steps, *steps]) == []
    [lesson] = work(steps)
    assert says in lesson.text
    assert (lesson.state, lesson.memory.kind, len(lesson.evidence)) == ("held", "lesson", 3)
    assert any_matches(lesson.memory.trigger.commands, shell.commands(warned))
    assert not any_matches(lesson.memory.trigger.commands, shell.commands(spared))


@pytest.mark.parametrize(
    "steps",
    [
        [("pytest", "FAILED tests/a.py - AssertionError: unknown option"), EDIT, "pytest"],
        [("cargo build", "error[E0425]: cannot find value `x`"), EDIT, "cargo build"],
        [("ruff check", "a.py:1:1: F401 unused import\nFound 1 error.")],
        [("./run", "Error: Missing API_KEY"), EDIT, "./run"],
        [("git fetch", "fatal: unable to access: Could not resolve host: example.com")],
        [("ls notes.md", "ls: notes.md: No such file or directory")],
        [("npm test", "Error: the suite failed")],
    ],
)
def test_ordinary_work_is_no_lesson(work, steps):
    assert [work(steps) for _ in range(3)] == [[], [], []]


def test_a_subagent_s_failure_is_in_its_parent_s_session(work):
    work(FLAG, "parent")
    assert work(FLAG, "parent.agent") == []


def test_later_failures_are_counted_and_make_no_twin(memory, work):
    work(FLAG)
    [first] = work(FLAG)
    [same] = work(FLAG)
    assert (same.id, len(same.evidence)) == (first.id, 3)
    assert same.memory.trigger.sure
    assert error_matches(same.memory.trigger.errors, FLAG[0][1])
    memory.approve([first.id])
    assert work(FLAG) == []
    assert len(memory.why(first.id).evidence) == 4
    assert memory.verify().ok


@pytest.mark.parametrize("end", ["reject", "erase"])
def test_a_lesson_that_was_turned_down_does_not_return(memory, work, end):
    work(FLAG[:1])
    [lesson] = work(FLAG[:1])
    getattr(memory, end)([lesson.id] if end == "reject" else lesson.id)
    assert [work(FLAG) for _ in range(3)] == [[], [], []]


def test_a_fix_found_later_replaces_the_waiting_lesson(work):
    work(FLAG[:1])
    work(FLAG[:1])
    [lesson] = work(FLAG)
    assert lesson.text.endswith("It worked without `--json`.")
    assert len(lesson.evidence) == 3


def test_a_wider_trigger_for_an_approved_lesson_waits_for_review(memory, work):
    work(FLAG)
    [first] = work(FLAG)
    memory.approve([first.id])
    [wider] = work([("cargo doc --json", FLAG[0][1])])
    assert (wider.action, [each.id for each in wider.targets]) == ("supersede", [first.id])
    assert wider.memory.trigger.commands == ("cargo tree --json", "cargo doc --json")
    memory.reject([wider.id])
    assert work([("cargo run --json", FLAG[0][1])]) == []


def test_a_trigger_that_often_worked_is_not_sure(work):
    failing = ("pytest", "E   KeyError: 'DB_URL'")
    work(["pytest", failing, failing])
    [lesson] = work(["pytest", failing])
    assert not lesson.memory.trigger.sure


def test_the_capture_hook_proposes_it(memory, troth_command, user_home):
    folder = user_home / ".claude" / "projects" / "shop"
    folder.mkdir(parents=True)
    call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": FLAG[0][0]}}
    result = {"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": FLAG[0][1]}
    for day in (1, 2):
        common = {
            "sessionId": f"s{day}",
            "cwd": str(folder),
            "timestamp": f"2026-03-0{day}T10:00:00Z",
        }
        records = [
            {
                **common,
                "type": role,
                "uuid": f"{role}{day}",
                "message": {"role": role, "content": [block]},
            }
            for role, block in (("assistant", call), ("user", result))
        ]
        path = folder / f"s{day}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        event = {"hook_event_name": "Stop", "transcript_path": str(path), "cwd": str(folder)}
        hook = [troth_command, "hook", "claude-code"]
        subprocess.run(hook, input=json.dumps(event), text=True, check=True)
    [lesson] = memory.inbox()
    assert lesson.memory.trigger.commands == ("cargo tree --json",)


def test_an_erased_lesson_does_not_return_with_the_next_line_of_its_error(memory, work):
    error = "error: unrecognized subcommand 'bun'\n\nUsage: rtk [OPTIONS] <COMMAND>"
    steps = [("rtk bun run test", error), "bun run test"]
    work(steps)
    [lesson] = work(steps)
    memory.erase(lesson.id)
    assert not work(steps)
