import pytest
from hosts.sessions import PNPM, claude_says, context

from troth.render.text import tokens
from troth.store.working import deliveries

ROW = '[["owner", %s, "universe.owner", "codex", "s1", "start", "told", null, 5]]'


def log_of(memory):
    memory.connection.home.store_deliveries()
    with memory.connection.reading() as request:
        return deliveries.given(request.lookup_view())


def test_each_answer_is_logged_with_its_memories_and_its_tokens(hook, open_troth, memory, shop):
    id = open_troth(cwd=shop).remember("Mail goes through the postfix relay").id
    said = context(hook("UserPromptSubmit", shop, prompt="postfix", session_id="s1"))
    assert hook("UserPromptSubmit", shop, prompt="banana bread", session_id="s1") is None

    rest, given = log_of(memory)
    assert given[1:7] == ("universe.owner.shop", "claude-code", "s1", "prompt", "told", id)
    assert (rest.memory, rest.at) == (None, given.at)
    assert given.tokens > 0
    assert rest.tokens + given.tokens == tokens(said)


def test_the_log_is_its_persons_alone(hook, memory, member, shop):
    memory.remember("Mail goes through the postfix relay")
    hook("SessionStart", shop, session_id="s1")
    hook("SessionStart", None, session_id="s1")
    assert log_of(memory)
    assert log_of(member("ana")) == []


def test_erasure_takes_the_rows_of_a_memory_and_of_a_session(hook, open_troth, memory, shop):
    id = open_troth(cwd=shop).remember("Mail goes through the postfix relay").id
    hook("Stop", shop, transcript_path=claude_says(shop, PNPM))
    session = memory.search_sessions("pnpm")[0].session
    for name in (session, "other"):
        hook("SessionStart", shop, session_id=name)

    memory.erase(session=session)
    assert [(row.session, row.memory) for row in log_of(memory)] == [("other", None), ("other", id)]
    memory.erase(id)
    assert [row.memory for row in log_of(memory)] == [None]


@pytest.mark.sqlite_only
def test_an_answer_is_logged_once_although_another_process_is_writing(hook, open_troth, shop):
    memory = open_troth(cwd=shop)
    memory.remember("Mail goes through the postfix relay")
    with memory.connection.home.backend.writing():
        hook("SessionStart", shop, session_id="s1")
    assert [memory.report().deliveries for _ in range(2)] == [1, 1]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "content",
    ["", "{}", "[1]", '[["owner", 5]]', *(ROW % at for at in ("null", "[]", '"a"', "9" * 20))],
)
def test_a_damaged_file_of_the_log_stops_no_write(memory, home, content):
    (home / "deliveries").mkdir()
    (home / "deliveries/a.json").write_text(content)
    assert memory.remember(PNPM).state == "approved"
    assert (log_of(memory), [*(home / "deliveries").iterdir()]) == ([], [])
