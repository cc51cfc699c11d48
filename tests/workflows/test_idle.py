"""`ingest` skips its work only while there is nothing to do and nothing else to say."""

import json
import subprocess
import sys

import pytest
from promises import git, repository

from troth.runtime.head_note import noted_head
from troth.workflows import idle

pytestmark = pytest.mark.sqlite_only


def add(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        print(json.dumps({"role": "user", "content": text}), file=file)


@pytest.fixture
def ingest(home):
    """Runs the command, and gives what it printed and whether it opened the store."""

    def run(*arguments):
        program = (
            "import sys, troth.cli.main as cli; cli.main(sys.argv[1:]); "
            "print('apsw' in sys.modules, end='', file=sys.stderr)"
        )
        command = [sys.executable, "-c", program, "ingest", *arguments]
        ran = subprocess.run(command, check=True, capture_output=True, text=True)
        return ran.stdout, ran.stderr.endswith("True")

    return run


@pytest.fixture
def chat(user_home):
    path = user_home / ".claude" / "projects" / "shop" / "chat.jsonl"
    add(path, "Never use npm, always use pnpm.")
    return path


def test_the_second_run_says_what_a_whole_run_would(chat, ingest, home):
    ingest()
    quick = [ingest(), ingest("--json")]
    assert [opened for _, opened in quick] == [False, False]
    for (printed, _), options in zip(quick, ([], ["--json"]), strict=True):
        (home / "sheets" / "ingest").unlink()
        assert ingest(*options) == (printed, True)
    assert "1 waiting for review" in quick[0][0]


def test_a_new_turn_a_new_file_and_a_decision_are_each_noticed(chat, ingest, open_troth):
    ingest()
    add(chat, "What is the time?")
    assert "1 new turn" in ingest()[0]
    add(chat.parent.with_name("blog") / "new.jsonl", "Hello")
    assert "Read 2 files: 1 new turn" in ingest()[0]
    with open_troth() as memory:
        memory.reject([each.id for each in memory.inbox()])
    assert ingest() == ("Read 2 files: nothing new.\n", True)
    assert ingest() == ("Read 2 files: nothing new.\n", False)


@pytest.mark.parametrize("reason", ["has a folder", "has a bad file"])
def test_a_home_that_depends_on_more_is_always_looked_at(chat, ingest, memory, tmp_path, reason):
    if reason == "has a folder":
        memory.render(tmp_path / "folder")
    else:
        chat.with_name("wide.jsonl").write_text("{}", encoding="utf-16")
    assert [ingest()[1] for _ in range(3)] == [True] * 3


def commit(top):
    git(top, "add", "-A")
    git(top, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Change")


@pytest.mark.parametrize(
    ("text", "lose"),
    [
        ("Release with ship.sh", lambda top: (top / "web/tools/ship.sh").unlink()),
        ("Check it with npm run e2e", lambda top: (top / "web/package.json").write_text("{}")),
        ("Hotfixes go to the release/2 branch", lambda top: git(top, "branch", "-D", "release/2")),
    ],
)
def test_what_a_memory_names_is_watched(chat, ingest, open_troth, tmp_path, text, lose):
    top = repository(tmp_path / "shop")
    (top / "web/tools").mkdir(parents=True)
    (top / "web/tools/ship.sh").write_text("echo\n")
    (top / "web/package.json").write_text('{"scripts": {\n"e2e": "playwright"\n}}\n')
    commit(top)
    for switch in (["-b", "release/1"], ["-b", "release/2"], ["-B", "main"]):
        git(top, "checkout", "-q", *switch)
    with open_troth(cwd=top) as shop:
        shop.remember(text)
    ingest()
    (top / "notes.txt").write_text("No memory names this.")
    assert not ingest()[1]
    lose(top)
    assert "Proposed to retire 1 memory" in ingest()[0]
    assert not ingest()[1]


def test_no_note_keeps_a_path_of_a_memory_that_was_erased_meanwhile(memory, home):
    id = memory.remember("Release with bluefinch.sh").id
    note, head = idle.IdleNote(None, (), ()), noted_head(str(home))
    memory.erase(id)
    note.save({"inbox": 0}, ["bluefinch.sh"], head)
    assert not (home / "sheets" / "ingest").exists()


def test_a_note_ends_with_a_setting_a_removed_store_or_an_hour(home, monkeypatch):
    def note():
        return idle.IdleNote(None, (), ())

    home.mkdir()
    (home / "troth.db").write_text("store")
    for change in (
        lambda: (home / "config.toml").write_text("llm_agent = 'claude'"),
        lambda: monkeypatch.setenv("LLM_COMMAND", "model"),
        (home / "troth.db").unlink,
        lambda: monkeypatch.setattr(idle, "_TRUSTED_SECONDS", 0),
    ):
        note().save({"inbox": 1}, [], None)
        assert note().result() == {"inbox": 1}
        change()
        assert note().result() is None
