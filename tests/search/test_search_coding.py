"""Search in sessions where an agent used tools, and the passages that are shown of its results."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import troth
from troth.mcp import tools
from troth.render.text import tokens
from troth.search import corpus
from troth.search.excerpts import Result, excerpts

FILLER = "The formatter was run again on every package, and it left them as they were. "
TODOS = [("tool", f"TodoWrite\ntodos: fix the invoice export crash, step {n}") for n in range(30)]


def found(store, query, **options):
    return [hit.no for hit in store.episodes(query, **options).hits]


def session_search(agent, query, **arguments):
    return tools.call(agent, "session_search", json.dumps({"query": query, **arguments}).encode())


@pytest.mark.parametrize("mode", ["keyword", "semantic"])
def test_an_answer_is_found_by_its_prompt_across_the_tools_between_them(store, mode):
    store.session("Tidy the readme", ("assistant", "It has three sections now."))
    prompt, *_, answer = store.session(
        "Why does the invoice export crash on Mondays?",
        *TODOS,
        (
            "assistant",
            "The week's folder is made by a job that runs an hour later, so it is absent.",
        ),
    )
    query = "what caused the invoice export to crash on Mondays?"
    assert found(store, query, mode=mode)[:2] == [prompt, answer]


def test_a_word_of_like_meaning_finds_a_message(store):
    *_, huge = store.session(*TODOS, ("assistant", "The archive was enormous"))
    store.session(("assistant", "The archive was uploaded"))
    store.index.embed_pending()
    [hit, *_] = store.episodes("something huge", explain=True).hits
    assert hit.no == huge and hit.signals["meaning"] > 0
    assert found(store, "something huge", mode="keyword") == []


def test_a_tools_turn_is_never_embedded_and_a_pasted_error_still_finds_it(store):
    *_, output, _ = store.session(
        "The upload to the bucket is refused, can you look at the credentials?",
        ("tool", "fatal: upload refused because the bucket quota ran out"),
        ("assistant", "The bucket refused the upload, so I will check how much storage is left."),
    )
    assert store.status().pending == store.index.embed_pending() == 2
    assert found(store, "fatal: upload refused because the bucket quota ran out")[0] == output


def test_a_prompt_comes_with_the_last_word_on_it(memory, agent):
    said = [
        ("user", "Which port does the ledger use?"),
        ("assistant", "Let me look."),
        ("tool", "listening"),
        ("assistant", "It is 7013."),
        ("user", "Thanks, and is the ledger port open?"),
    ]
    memory.add_session("s1", [troth.Turn(role, text) for role, text in said])
    question = "which port does the ledger use"
    asked, reply = memory.search_sessions(question, mode="keyword", limit=1, replies=True)
    assert (asked.index, reply.index, reply.reply_to) == (0, 3, asked.id)
    assert len(memory.search_sessions(question, mode="keyword", limit=1)) == 1
    assert len(memory.search_sessions("thanks", mode="keyword", replies=True)) == 1
    assert "It is 7013." in session_search(agent, question, mode="keyword", limit=1)


@pytest.mark.parametrize("budget", [300, 2000])
def test_an_agent_gets_the_passage_that_answers_from_deep_in_a_long_reply(memory, agent, budget):
    answer = "The ledger timed out. Its pool had one connection."
    for n in range(12):
        text = f"Run {n} of the ledger. {FILLER * 40}{answer if n == 5 else ''} {FILLER * 40}"
        memory.add_session(f"s{n}", [troth.Turn("tool", "ok"), troth.Turn("assistant", text)])
    shown = session_search(agent, "why did the ledger time out", mode="keyword", max_tokens=budget)
    assert answer in shown and tokens(shown) <= budget


def test_a_passage_that_two_results_share_is_shown_once():
    plan = f"The ledger moves to its own schema. {FILLER}".strip()
    assert excerpts("ledger", [Result(plan, 2, 10), Result(plan, 1, 10)], 1000) == [plan, ""]


@given(
    st.lists(st.text("ab é漢.\n", max_size=300), max_size=4), st.text("ab "), st.integers(0, 3000)
)
def test_excerpts_fit_their_room_and_are_parts_of_their_texts(texts, query, room):
    texts = [text * 5 for text in texts]
    shown = excerpts(query, [Result(text, 1, 20) for text in texts], room)
    assert sum(20 + len(line.encode()) for line in shown if line) <= room
    for line, text in zip(shown, texts, strict=True):
        assert all(part.strip() in " ".join(text.split()) for part in line.split("…"))


def test_a_process_lets_go_of_shelves_that_it_searched_earlier(store, monkeypatch):
    monkeypatch.setattr(corpus, "SPARE_BYTES", 20_000)
    shelves = {n: store.session(*[f"entry {i}" for i in range(100)], shelf=n) for n in range(1, 21)}
    for shelf, nos in [*shelves.items(), (1, shelves[1])]:
        assert found(store, "entry 42", shelves=[shelf], mode="keyword")[0] == nos[42]
        assert len(store.index._started()._corpora["search_episodes"]["no"]) <= 400
    assert len(found(store, "42", shelves=shelves, mode="keyword", limit=50)) == 20
