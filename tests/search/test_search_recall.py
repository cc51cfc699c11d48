"""Guards on the ranking's quality, with model-written examples."""

import tomllib
from datetime import date
from pathlib import Path

import pytest

import troth
from troth.search.dates import DAY
from troth.search.query import Filters
from troth.search.relevant import relevant

EXAMPLES = tomllib.loads(Path(__file__).with_name("examples.toml").read_text("utf-8"))
MEMORIES = EXAMPLES["memories"]


def injected(store, prompt, valid_at=1):
    with store.backend.reading() as db:
        return relevant(db, prompt, shelves=frozenset([1]), valid_at=valid_at)


def recall(store, find):
    nos = store.remember(*MEMORIES)
    store.index.embed_pending()
    found = [
        no in find(prompt)
        for no, prompts in zip(nos, MEMORIES.values(), strict=True)
        for prompt in prompts
    ]
    return sum(found) / len(found)


@pytest.mark.parametrize(("mode", "floor"), [("keyword", 0.85), ("semantic", 0.95), ("deep", 0.95)])
def test_memories_are_found_from_the_prompts_they_bear_on(store, mode, floor):
    def top_three(prompt):
        return [hit.no for hit in store.memories(prompt, mode=mode, limit=3).hits]

    assert recall(store, top_three) >= floor


def test_the_hook_finds_what_bears_on_a_prompt_and_is_otherwise_silent(store):
    assert recall(store, lambda prompt: injected(store, prompt)) >= 0.8
    silent = [not injected(store, prompt) for prompt in EXAMPLES["unrelated"]]
    assert sum(silent) / len(silent) >= 0.95


def test_the_hook_needs_no_vectors_and_sees_only_what_holds(store):
    mail, pnpm = store.remember("Mail goes through the postfix relay", "We use pnpm, not npm")
    store.remember("Postfix is patched by Ana", shelf=2)
    store.remember("Postfix runs on the old host", holds_until=1)
    assert injected(store, "postfix") == [mail]
    assert injected(store, "banana bread") == []
    assert injected(store, "which package manager?") == [pnpm]
    assert injected(store, "add lodash to the project") == [pnpm]
    assert injected(store, "x" * 1_000_000 + "\nWhy does the postfix relay refuse mail?") == [mail]


@pytest.mark.parametrize("mode", ["keyword", "semantic", "deep"])
class TestTurnsAreRankedInContext:
    @pytest.fixture(autouse=True)
    def other_talk(self, store, mode):
        store.session(*EXAMPLES["unrelated"][:30])
        self.top = lambda query, limit=1: [
            hit.no for hit in store.episodes(query, mode=mode, limit=limit).hits
        ]

    def test_an_answer_is_found_by_the_question_before_it(self, store):
        _, answer = store.session(
            ("assistant", "Which region should the bucket go in?"), "Frankfurt, as the law demands"
        )
        assert answer in self.top("what region did we choose for the bucket?", 2)

    def test_a_named_speaker_comes_first(self, store):
        ana, ben = store.session(
            ("user", "I play chess", "Ana"), ("assistant", "I play golf", "Ben")
        )
        assert self.top("what does Ben play?") == [ben]
        assert self.top("what does Ana play?") == [ana]

    def test_i_means_the_person_and_you_the_assistant(self, store):
        [mine] = store.session("The best name for the boat is Heron")
        [yours] = store.session(("assistant", "The best name for the boat could well be Petrel"))
        assert self.top("what name did I give the boat?") == [mine]
        [hit] = store.episodes(
            "what name did you give the boat?",
            limit=9,
            explain=True,
            filters=Filters(role="assistant"),
        ).hits
        assert hit.no == yours
        assert hit.signals["voice"] > 0

    def test_a_named_day_comes_first(self, store):
        days = [(date(2024, month, 9) - date(1970, 1, 1)).days for month in (3, 7)]
        march, july = (store.session("The importer crashed", at=day * DAY) for day in days)
        assert self.top("importer crash on 9 March 2024") == march
        assert self.top("importer crash in July 2024") == july

    def test_an_identifier_leads_to_the_one_turn_that_has_it_however_long(self, store):
        log = "".join(f"worker {n} finished batch {n * 7}\n" for n in range(30_000))
        _, tool, _ = store.session(
            "Please look into why the nightly reconciliation of ledger entries keeps failing",
            ("tool", log + "E4471 raised by flush_ledger_queue"),
            ("assistant", "The nightly job stops early, so I will add a retry around it"),
        )
        assert self.top("flush_ledger_queue") == self.top("E4471") == [tool]


def test_the_end_of_a_long_turn_is_found_by_meaning(store):
    store.session(*EXAMPLES["unrelated"])
    long = "The quarterly report lists revenue by region and by product line. " * 60
    found = store.session(
        long + "My puppy was ill, so I took her to the vet for an injection. " * 3
    )
    assert [store.episodes("sick dog", limit=1).hits[0].no] == found


def test_the_parts_of_an_explained_score_add_up_to_it(store):
    store.session(*MEMORIES)
    for hit in store.episodes("when do we deploy?", explain=True).hits:
        assert sum(hit.signals.values()) == pytest.approx(hit.score, abs=1e-4)


def test_a_deep_search_reads_which_text_answers(store):
    _, answer = store.remember("Berlin has many museums", "Berlin has 3.5 million inhabitants")
    ranked = store.memories("how many people live in Berlin?", mode="deep", explain=True)
    first, second = ranked.hits
    assert ranked.notice is None
    assert first.no == answer
    assert first.signals["reading"] > second.signals["reading"] + 3


def test_every_backend_ranks_as_the_embedded_index_does(store, open_troth):
    memory = open_troth()
    store.session(*MEMORIES)
    memory.add_session("talk", [troth.Turn("user", text) for text in MEMORIES])
    for mode in ("keyword", "semantic", "deep"):
        expected = store.episodes("when do we deploy?", mode=mode).hits
        found = memory.search_sessions("when do we deploy?", mode=mode)
        assert expected
        assert [(hit.index + 1, hit.score) for hit in found] == [hit[:2] for hit in expected]


def test_a_search_of_memories_finds_nothing_when_none_bears_on_it(store):
    store.remember(*MEMORIES)
    store.index.embed_pending()
    empty = [not store.memories(prompt).hits for prompt in EXAMPLES["unrelated"]]
    assert sum(empty) / len(empty) >= 0.7
    assert store.memories("what is the capital of Australia?").hits == []


OTHER_SCRIPTS = [
    "Деплой только по вторникам",
    "Миграции базы данных пишем только через alembic",
    "部署只在周二进行",
    "金额一律用整数分存储",
    "デプロイは火曜日だけに行ってください",
]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("сделай деплой", [0]),
        ("напиши миграции для базы данных", [1]),
        ("周二可以部署吗", [2]),
        ("金额怎么存储", [3]),
        ("デプロイしてください", [4]),
        ("把这些金额加起来", [3]),
        ("напиши стихотворение только про кота", []),
        ("写一首诗", []),
        ("テストを直してください", []),
    ],
)
def test_a_prompt_in_another_script_gets_the_memory_that_shares_its_words(store, prompt, expected):
    nos = store.remember(*OTHER_SCRIPTS)
    assert injected(store, prompt) == [nos[each] for each in expected]


def test_the_english_model_does_not_take_texts_in_another_script_for_alike(store):
    nos = store.remember(*OTHER_SCRIPTS, "Invoices are numbered by year")
    store.index.embed_pending()
    for query in ("какая завтра погода?", "明天北京的天气怎么样", "Τι ώρα είναι"):
        assert store.memories(query).hits == []
    assert store.memories("когда деплой?").hits[0].no == nos[0]
    assert store.memories("как мы делаем billing numbers").hits[0].no == nos[-1]


def test_a_query_means_the_same_whichever_keyboard_typed_it(store):
    nos = store.remember(*OTHER_SCRIPTS, "Deploys go out on Tuesdays", "The physician comes Friday")
    store.index.embed_pending()
    for query in ("doctor's schedule", "doctor’s schedule", "doctor’s", "ｄｏｃｔｏｒ"):
        assert store.memories(query).hits[0].no == nos[-1]
    assert store.memories("🚀").hits == []


@pytest.mark.parametrize("apostrophe", "'’")
def test_an_apostrophe_does_not_make_a_word_foreign(store, apostrophe):
    store.remember(*OTHER_SCRIPTS, "Alice runs the billing team")
    assert injected(store, f"Rename the variable in the team{apostrophe}s dashboard widget") == []
