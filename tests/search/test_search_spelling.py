"""A slip of the finger still finds the text, and the search says what it looked for."""

import pytest

from troth import Turn

TEXTS = [
    "Lunch is at noon. " * 30 + "The database migration adds an index",
    "We profiled the performance of the exporter",
    "Every kubernetes cluster has a checkpoint",
    "Raise the limit on Fridays",
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [("databse migraton", 0), ("perfomance", 1), ("checkpiont", 2), ("kubernettes?", 2)],
)
def test_a_misspelt_word_finds_turns_and_memories(store, query, expected):
    turns = [store.session(text, ("tool", "ls"))[0] for text in TEXTS]
    memories = store.remember(*TEXTS)
    assert store.episodes(query).hits[0].no == turns[expected]
    assert store.memories(query).hits[0].no == memories[expected]


def test_the_correction_is_named_and_shown_in_the_snippet(cli, memory):
    memory.add_session("s", [Turn("user", TEXTS[0])])
    found = memory.search_sessions("the dtaabase")
    assert (found.corrected, found.notice) == ("the database", None)
    assert 'searched for "the database"' in cli("session-search", "the dtaabase").err
    asked = cli("mcp", "--call", "session_search", stdin='{"query": "dtaabase"}')
    assert 'searched for "database"' in asked.out
    assert "database" in found[0].snippet


@pytest.mark.parametrize(
    "query", ["rinse", "braise", "src/databse.py", "databse_url", "Databse", "exporterr"]
)
def test_real_words_names_and_words_that_occur_stay_as_typed(store, query):
    store.session(*TEXTS, "The exporterr typo is fixed")
    assert store.episodes(query).corrected is None


@pytest.mark.parametrize(
    "query", ["neater", "wording", "which index made the nightly exporter slow in perfomance tests"]
)
def test_a_word_with_an_ending_or_one_slip_among_many_words_stays_too(store, query):
    store.session(*TEXTS, "The negater is working")
    assert store.episodes(query).corrected is None


def test_a_keyword_search_is_exact(store):
    store.session(*TEXTS)
    assert store.episodes("perfomance", mode="keyword") == ([], None, None)


def test_no_correction_comes_from_hidden_text(store):
    store.session(*TEXTS, shelf=2)
    store.session("Lunch is at noon")
    assert store.episodes("kubernettes") == ([], None, None)


def test_a_common_word_among_made_up_ones_finds_nothing(store):
    store.session(*TEXTS)
    assert store.episodes("flurble the snorkwix").hits == []


def test_a_search_that_finds_nothing_names_its_filters(cli):
    cli("note", "We deploy on Tuesdays")
    assert "with --host claude." in cli("session-search", "deploy", "--host", "claude").out
