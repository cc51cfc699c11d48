import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from troth.model.errors import Unavailable
from troth.search import pending, searcher
from troth.search.neural import bert_graph, embedder, models
from troth.search.query import Filters
from troth.search.text import count_terms

MODES = ["keyword", "semantic", "deep"]
FACTS = ["Deploys go out on Tuesdays", "My dog is called Biscuit", "The deploy script is in ops/"]


def nos(ranked):
    return [hit.no for hit in ranked.hits]


@pytest.mark.parametrize("mode", MODES)
def test_hidden_rows_change_neither_results_nor_scores(open_shelves, mode):
    def answers(hidden):
        store = open_shelves()
        for fact in FACTS:
            store.remember(*hidden, shelf=2)
            store.remember(fact)
            store.session(*hidden, ("user", "hello", "Deploy"), shelf=2)
            store.session(fact, "and that is all there is to say")
        store.index.embed_pending()
        for search in (store.memories, store.episodes):
            search("deploy", shelves=[2])  # another reader of the same process
            hits = search("when do we deploy?", mode=mode, explain=True).hits
            assert hits
            yield [(hit.score, hit.signals) for hit in hits]

    assert list(answers([])) == list(answers([f"We deploy on day {n}" for n in range(9)]))


@pytest.mark.parametrize("mode", MODES)
def test_one_old_match_is_first_among_many_that_are_hidden_or_filtered_out(store, mode):
    [old] = store.remember("The cache was once cleared by hand", kind="decision")
    [turn] = store.session("The cache was once cleared by hand", host="codex", at=5)
    near = [f"Clear the cache {n}" for n in range(100)]
    store.remember(*near, shelf=2)
    store.session(*near, host="pi", at=9)
    options = {"mode": mode, "limit": 3}
    assert nos(store.memories("clear the cache", **options)) == [old]
    only_decisions = Filters(kind="decision")
    assert nos(store.memories("clear the cache", [1, 2], filters=only_decisions, **options)) == [
        old
    ]
    for filters in (Filters(host="codex"), Filters(after=5, before=9)):
        assert nos(store.episodes("clear the cache", filters=filters, **options)) == [turn]
    assert nos(store.episodes("clear the cache", filters=Filters(role="tool"), **options)) == []


def test_a_memory_is_found_only_while_it_holds(store):
    [no] = store.remember("CI is Jenkins", holds_from=10, holds_until=20)
    found = [nos(store.memories("jenkins", valid_at=at)) for at in (9, 10, 19, 20, 15, 0)]
    assert found == [[], [no], [no], [], [no], []]


def test_a_memory_moves_with_its_shelf_and_keeps_its_vector(store):
    [no] = store.remember("Deploys go out on Tuesdays", shelf=2)
    assert nos(store.memories("release day", [2])) == [no]
    store.change("memories", no, shelf=1)
    assert store.status().pending == 0
    assert nos(store.memories("release day", [2])) == []
    assert nos(store.memories("release day")) == [no]


def test_a_search_of_the_past_sees_exactly_the_memories_named(store):
    retired, _ = store.remember("CI is Jenkins", "CI is Buildkite")
    store.change("memories", retired, shelf=None)
    assert retired not in nos(store.memories("jenkins"))
    assert nos(store.memories("which CI?", only=[retired])) == [retired]
    assert nos(store.memories("which CI?", only=[])) == []


def test_another_processs_writes_are_seen_without_loading_the_rest_again(open_shelves):
    reader, writer = open_shelves("home"), open_shelves("home")
    first, _, _ = writer.remember(*FACTS)
    assert first in nos(reader.memories("tuesdays", mode="keyword"))
    with writer.backend.writing() as db:  # a reload would now find nothing
        db.run("DELETE FROM search_memories")
    [added] = writer.remember("Tuesdays are for reviews")
    assert sorted(nos(reader.memories("tuesdays", mode="keyword"))) == [first, added]


def test_an_erased_text_leaves_no_term_or_vector_in_the_file(store):
    [memory] = store.remember("Codename is bluefinch")
    [turn] = store.session("Codename is bluefinch")
    assert nos(store.memories("bluefinch")) and nos(store.episodes("bluefinch"))
    with store.backend.reading() as db:
        traces = db.column("SELECT vectors FROM search_memories")
        traces += db.column("SELECT vectors FROM search_episodes")
    traces += [struct.pack("I", term) for term in count_terms("bluefinch")]

    def left():
        store.backend.purge()
        return [trace in Path(store.backend.path).read_bytes() for trace in traces]

    assert all(left())
    store.change("memories", memory, text="", shelf=None)
    store.change("episodes", turn, text=None, shelf=None)
    assert not any(left())
    assert nos(store.memories("bluefinch", only=[memory])) == nos(store.episodes("bluefinch")) == []
    assert store.status().pending == 0


def test_a_vector_made_while_its_text_was_erased_is_not_kept(store):
    [no] = store.remember("Codename is bluefinch")
    model, table = embedder.load(), pending.MEMORIES
    with store.backend.reading() as db:
        done = pending.embed(model, table, pending.jobs(db, table, [no]))
    store.change("memories", no, text="Codename is")
    with store.backend.writing() as db:
        pending.save(db, table, done, "any", model.fingerprint)
    assert store.status().pending == 1


def test_a_dropped_index_is_rebuilt_with_the_same_answers(store):
    store.session(*FACTS)
    before = store.episodes("deploy script", explain=True)
    with store.backend.writing() as db:
        db.run("DROP TABLE search_episodes")
        store.index.reset(db)
    assert store.status().pending == 3
    assert store.episodes("deploy script", explain=True) == before


def test_embedding_resumes_after_an_interruption(store, monkeypatch):
    monkeypatch.setattr(pending, "_PAGE", 2)
    store.session(*FACTS * 3)

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.index.embed_pending(interrupt)
    assert store.status().pending == 7
    assert store.index.embed_pending() == 7
    assert store.status().pending == 0


def test_a_search_with_a_backlog_says_so_and_still_embeds_the_newest(store, monkeypatch):
    monkeypatch.setattr(searcher, "_CATCH_UP", 0.001)
    old, *_ = store.session(*(f"build {n} passed" for n in range(80)))
    [new] = store.session("My dog is called Biscuit")
    ranked = store.episodes("pet name")
    assert nos(ranked)[0] == new
    assert "not embedded yet" in ranked.notice
    assert nos(store.episodes("build 0"))[0] == old


def test_a_search_of_the_past_counts_no_backlog_but_its_own(store, monkeypatch):
    monkeypatch.setattr(searcher, "_CATCH_UP", 0.01)
    [seen] = store.remember("CI is Jenkins", shelf=2)
    store.remember(*(f"Hidden service {n} listens on its own port" for n in range(80)), shelf=2)
    ranked = store.memories("jenkins", only=[seen])
    assert (nos(ranked), ranked.notice) == ([seen], None)


def test_a_fresh_memory_is_found_by_meaning_while_the_store_is_locked(open_shelves):
    reader, writer = open_shelves("home"), open_shelves("home")
    dog = writer.remember(*FACTS)[1]
    with writer.backend.writing():
        assert nos(reader.memories("pet name"))[0] == dog


def test_threads_write_and_search_one_index(store):
    def work(n):
        [no] = store.remember(f"Service svc{n} listens on its own port", shelf=1 + n % 3)
        return nos(store.memories(f"svc{n}", [1 + n % 3, 4 + n], limit=1)) == [no]

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(60)))


def test_without_the_model_keyword_search_works_and_says_so(open_shelves, tmp_path):
    store = open_shelves(model=str(tmp_path))
    dog = store.remember(*FACTS)[1]
    ranked = store.memories("biscuit")
    assert nos(ranked) == [dog]
    assert "keyword only" in ranked.notice
    assert not store.status().model_available
    with pytest.raises(Unavailable) as refusal:
        store.index.embed_pending()
    assert refusal.value.code == "model.missing"


def test_offline_a_deep_search_without_its_model_is_semantic_and_says_so(store, monkeypatch):
    dog = store.remember(*FACTS)[1]
    store.index.embed_pending()
    store.memories("load the embedder")
    attempts = []
    monkeypatch.setattr(models, "find", lambda name: None)
    monkeypatch.setattr(models, "_download", attempts.append)
    for _ in range(2):
        ranked = store.memories("pet name", mode="deep")
        assert nos(ranked)[0] == dog
        assert "semantic mode" in ranked.notice
    assert attempts == [models.RERANKER]


def narrow_graph():
    """A model whose vectors are 12 wide: a random one for each word piece."""
    graph, field = bert_graph._Graph({}), bert_graph._field
    table = np.random.default_rng(0).normal(size=(30_522, 12)).astype(np.float32)
    output = graph.op("Gather", graph.constant(table), "input_ids")
    ends = [
        field(number, field(1, name) + field(2, field(1, field(1, kind))))
        for number, name, kind in ((11, "input_ids", 7), (12, output, 1))
    ]
    body = b"".join([*graph._parts, field(2, "narrow"), *ends])
    return field(1, 8) + field(8, field(2, 17)) + field(7, body)


@pytest.mark.parametrize("same_width", [True, False])
def test_vectors_of_two_models_are_never_mixed(open_shelves, tmp_path, same_width):
    first = open_shelves("home")
    dog = first.session(*FACTS)[1]
    first.index.embed_pending()
    files = models.find(models.DEFAULT_MODEL)
    graph = Path(files.weights).read_bytes() if same_width else narrow_graph()
    (tmp_path / "model.onnx").write_bytes(graph)
    (tmp_path / "tokenizer.json").write_bytes(b" " + Path(files.tokenizer).read_bytes())
    second = open_shelves("home", model=str(tmp_path))
    second.session("Lunch is at noon")
    ranked = second.episodes("biscuit", explain=True)
    assert nos(ranked) == [dog]
    assert "meaning" not in ranked.hits[0].signals
    assert "reindex" in ranked.notice
    assert second.status().needs_reindex
    assert second.index.embed_pending() == 4
    assert not second.status().needs_reindex
    assert second.episodes("pet name").notice is None
    assert "reindex" in first.episodes("pet name").notice


def test_neighbours_are_the_readers_memories_that_share_rare_words(store):
    timeout, *_ = store.remember("The upload timeout is 30 s", *FACTS)
    [hidden] = store.remember("The upload timeout is 90 s", shelf=2)
    store.memories("timeout", [2])
    both = store.index.neighbours("Upload timeout", shelves=frozenset([1]), hidden={2}, limit=1)
    assert both == [timeout, hidden]
    assert store.index.neighbours("Upload timeout: 90 s", shelves=frozenset([1])) == [timeout]
    assert store.index.neighbours("the", shelves=frozenset([1])) == []


def test_writing_and_the_prompt_hook_import_nothing_heavy(store):
    store.remember(*FACTS)
    store.index.embed_pending()
    script = """if True:
        import sys
        from troth.search.index import Index
        from troth.search.relevant import relevant
        from troth.store.sqlite import SqliteBackend
        backend = SqliteBackend(sys.argv[1])
        with backend.writing() as db:
            print(relevant(db, "my dog", shelves=frozenset([1]), valid_at=1))
            Index(backend).reset(db)
        print(*{"numpy", "onnxruntime", "msgspec", "huggingface_hub"} & set(sys.modules))
    """
    output = subprocess.check_output([sys.executable, "-c", script, store.backend.path], text=True)
    assert output.strip() == "[2]"


def test_with_nothing_to_embed_the_model_is_not_loaded(store, monkeypatch):
    store.remember(*FACTS)
    assert store.index.embed_pending() == len(FACTS)
    monkeypatch.setattr(embedder, "load", lambda name: pytest.fail("It loaded the model."))
    assert store.index.embed_pending() == 0
