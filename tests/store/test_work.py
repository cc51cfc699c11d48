import pytest

from troth import Turn
from troth.ops.sessions.storing import Origin
from troth.store.queries import work

ORIGIN = Origin(host="claude-code", path="/logs/s1.jsonl", cwd="/code/shop", branch="tax")
TURNS = [
    Turn("tool", "Read\nfile_path: /code/shop/app/tax.py", kind="call", call=1),
    Turn("tool", "Read\nfile_path: /etc/hosts", kind="call", call=2),
    Turn("tool", "Edit\nfile_path: /code/shop/app/cart.py", kind="call", call=3),
    Turn("tool", "String not found", kind="failure", call=3),
    Turn("tool", "Write\nfile_path: /code/shop/docs/tax.py\ncontent: x", kind="call", call=4),
    Turn("tool", "Bash\ncommand: deploy --zebra\ndescription: Ship", kind="call", call=5),
    Turn("tool", "Bash\ncommand: rg tax | head", kind="call", call=6),
    Turn("tool", "Bash\ncommand: make", kind="call", call=7),
    Turn("tool", "Exit code 2\nerror: unknown flag: --zebra", kind="failure", call=5),
    Turn("tool", "/bin/bash: line 1: rg: command not found", kind="result", call=6),
    Turn("tool", "No.", kind="declined", call=7),
    Turn("tool", "Bash\ncommand: deploy", kind="call", call=8),
]
RUNS = [
    ("deploy --zebra", "failed", "error: unknown flag: --zebra"),
    ("rg tax | head", "failed", "rg: command not found"),
    ("make", "stopped", None),
    ("deploy", "ok", None),
]


@pytest.fixture
def shop(memory):
    return memory.create_workarea("shop").path


def record(client, path):
    with client.connection.reading() as request:
        view = request.view("search", at=path)
        sessions = work.sessions(view, [path])
        return (
            [each.path for each in work.edits(view, sessions)],
            [(run.command, run.outcome, run.error) for run in work.runs(view, list(sessions))],
        )


@pytest.mark.parametrize("cut", [1, 3, 8, 12])
def test_the_record_is_the_same_however_the_turns_arrive(memory, shop, cut):
    memory.add_session("s1", TURNS[:cut], origin=ORIGIN, workarea=shop)
    memory.add_session("s1", TURNS, origin=ORIGIN, workarea=shop)
    assert record(memory, shop) == (["docs/tax.py"], RUNS)
    with memory.connection.reading() as request:
        read = request.db.column("SELECT subject FROM work WHERE action = 'read' ORDER BY episode")
    assert read == ["/code/shop/app/tax.py", "/etc/hosts"]
    assert memory.verify().ok


def test_nobody_else_reads_it(memory, member, shop):
    memory.add_session("s1", TURNS, origin=ORIGIN, workarea=shop)
    assert record(member("bob", grants=[shop]), shop) == ([], [])


@pytest.mark.parametrize(
    ("target", "left"),
    [("s1", []), ("s1:5", RUNS[1:]), ("s1:8", [("deploy --zebra", "failed", None), *RUNS[1:]])],
)
def test_what_is_erased_leaves_the_record(memory, shop, target, left):
    memory.add_session("s1", TURNS, origin=ORIGIN, workarea=shop)
    name, _, index = target.partition(":")
    hits = memory.search_sessions("zebra", mode="keyword", workarea=shop)
    memory.erase(next((hit.id for hit in hits if str(hit.index) == index), name))
    assert record(memory, shop)[1] == left
    assert memory.verify().ok
