"""A large workarea ranks a shortlist, and must answer as if it had ranked every row."""

import random
import tomllib
from pathlib import Path

import pytest

from troth.search import searcher, view
from troth.search.query import Filters

EXAMPLES = tomllib.loads(Path(__file__).with_name("examples.toml").read_text("utf-8"))
PROMPTS = [prompt for prompts in EXAMPLES["memories"].values() for prompt in prompts]
SIZE = 3000


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(view, "_FEW", 0)


def chatter(count, seed=0):
    chance, words = random.Random(seed), " ".join(EXAMPLES["unrelated"]).split()
    return [" ".join(chance.choices(words, k=5)) for _ in range(count)]


def nos(ranked):
    return [hit.no for hit in ranked.hits]


def test_the_best_results_are_those_of_a_full_ranking(open_shelves, monkeypatch):
    store = open_shelves("home")
    texts = [*chatter(SIZE), *EXAMPLES["memories"]]
    random.Random(1).shuffle(texts)
    store.remember(*texts)
    for start in range(0, len(texts), 30):
        store.session(*texts[start : start + 30])
    store.index.embed_pending()

    def answers():
        store = open_shelves("home")
        return {
            (search.__name__, mode): [nos(search(x, mode=mode, limit=3)) for x in PROMPTS]
            for search in (store.memories, store.episodes)
            for mode in ("keyword", "semantic")
        }

    shortlisted = answers()
    monkeypatch.setattr(view, "_FEW", 2 * SIZE)
    for kind, full in answers().items():
        pairs = list(zip(full, shortlisted[kind], strict=True))
        assert sum(len({*a} & {*b}) for a, b in pairs) >= 0.95 * sum(map(len, full)) > 0, kind


@pytest.mark.parametrize("mode", ["keyword", "semantic"])
def test_filters_and_limits_reach_past_the_shortlist(store, monkeypatch, mode):
    monkeypatch.setattr(searcher, "_CATCH_UP", 0)  # so most rows have no vector
    [old] = store.session("The cache was once cleared by hand", host="codex")
    near = store.session(*[f"Clear the cache {n}" for n in range(SIZE)], host="pi")
    assert nos(store.episodes("clear the cache", mode=mode, filters=Filters(host="codex"))) == [old]
    assert nos(store.episodes("clear the cache", mode=mode, filters=Filters(host="omp"))) == []
    assert set(nos(store.episodes("clear the cache", mode=mode, limit=2 * SIZE))) == {old, *near}


def test_an_identifier_deep_in_a_tools_output_makes_the_shortlist(store):
    store.session(*chatter(SIZE))
    log = "".join(f"worker {n} finished batch {n * 7}\n" for n in range(3000))
    *_, tool = store.session(*chatter(50, seed=1), ("tool", log + "E4471 in flush_ledger_queue"))
    store.index.embed_pending()
    assert nos(store.episodes("E4471", limit=1)) == [tool]
    assert nos(store.episodes("flush_ledger_queue E4471", limit=1)) == [tool]


def test_hidden_rows_change_neither_the_shortlist_nor_its_scores(open_shelves):
    def answers(hidden):
        store = open_shelves()
        for seed in range(10):
            store.session(*hidden, shelf=2)
            store.session(*chatter(120, seed))
        store.index.embed_pending()
        store.episodes("recipe", shelves=[2])
        return [[hit.score for hit in store.episodes(x).hits] for x in EXAMPLES["unrelated"][:5]]

    assert answers(["hello"]) == answers(EXAMPLES["unrelated"][:5])
