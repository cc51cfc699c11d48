from collections import Counter
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth.search.dates import DAY, named_spans
from troth.search.pending import passages
from troth.search.query import snippet
from troth.search.text import count_terms, terms, words

TEXTS = [
    "部署前先备份redis数据",
    "Never edit src/gen-api.ts",
    "The engine is written in C++",
    "The client is written in C#",
    "Call getUserById for one person",
    "Đã sửa lỗi ở café của Søren",
    "デプロイは火曜日です",
    "배포는 화요일에 합니다",
    "Set MAX_RETRY_COUNT to 7",
    "We bought PostgreSQL support",
    "Релизы выходят по вторникам",
    "Reverted in 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "שָׁלוֹם עולם",
    "مَرْحَبًا بكم",
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("备份", 0),
        ("redis", 0),
        ("why NOT touch src/gen-api.ts?", 1),
        ("gen-api.ts", 1),
        ("C++", 2),
        ("c#", 3),
        ("getUserById", 4),
        ("get_user_by_id", 4),
        ("user id", 4),
        ("cafe", 5),
        ("cafe\u0301", 5),
        ("soren", 5),
        ("火曜日", 6),
        ("화요일", 7),
        ("retry count", 8),
        ("ＭＡＸ＿ＲＥＴＲＹ＿ＣＯＵＮＴ", 8),
        ("postgresql", 9),
        ("what did we buy?", 9),
        ("РЕЛИЗЫ", 10),
        ("9fceb02d0ae598e95dc970b74767f19372d61af8", 11),
        ("שלום", 12),
        ("مرحبا", 13),
    ],
)
def test_identifiers_paths_accents_and_unspaced_scripts_are_found_by_keyword(
    store, query, expected
):
    nos = store.remember(*TEXTS)
    assert store.memories(query, mode="keyword").hits[0].no == nos[expected]


def test_any_text_is_a_safe_query(store):
    store.remember(*TEXTS)
    store.session(*TEXTS)

    @given(st.text(st.characters()) | st.sampled_from(['"', "NOT", "a AND (", "*", "\ud800", "\0"]))
    def search(query):
        for ranked in (store.memories(query), store.episodes(query, explain=True)):
            scores = [hit.score for hit in ranked.hits]
            assert scores == sorted(scores, reverse=True)
            assert all(abs(score) < 1000 for score in scores)

    search()


@pytest.mark.parametrize("unit", ["a", "a.", "aB", "1a", "-", "字", "é ", "may 1 "])
def test_one_endless_word_is_read_to_its_end(unit):
    text = unit * 200_000 + " needle"
    assert count_terms("needle").keys() <= count_terms(text).keys()
    assert "needle" in snippet(text, "needle")


@given(st.text(), st.text(max_size=20), st.integers(1, 60))
def test_a_snippet_is_one_line_within_its_width(text, query, width):
    found = snippet(text, query, width)
    assert len(found) <= width
    assert len(found.splitlines()) <= 1


def test_a_snippet_shows_where_the_query_words_meet():
    filler = "nothing to see here. " * 40
    text = f"The cache is warm. {filler}We cleared the redis caches today. {filler}"
    found = snippet(text, "redis cache", 80)
    assert "the redis caches today" in found
    assert found[0] == found[-1] == "…"


@given(st.text("ab é字", min_size=1, max_size=60), st.integers(1, 400))
def test_passages_reach_from_a_texts_start_to_its_end(unit, times):
    text = unit * times
    parts = passages(text)
    assert 1 <= len(parts) <= 24
    assert text.startswith(parts[0])
    assert parts[-1]
    assert text.endswith(parts[-1])


@pytest.mark.parametrize(
    ("query", "first_day", "days"),
    [
        ("what broke on 3 June, 2023?", date(2023, 6, 3), 1),
        ("on June 3rd 2023", date(2023, 6, 3), 1),
        ("since 2023-06-03", date(2023, 6, 3), 1),
        ("in feb 2024", date(2024, 2, 1), 29),
        ("in December", date(2025, 12, 1), 31),
        ("trips in 2022", date(2022, 1, 1), 365),
        ("what did I do yesterday", date(2025, 3, 9), 1),
    ],
)
def test_a_date_in_a_question_is_a_span_of_days(query, first_day, days):
    start = (first_day - date(1970, 1, 1)).days * DAY
    assert named_spans(query, date(2025, 3, 10))[-1] == (start, start + days * DAY)


@pytest.mark.parametrize("query", ["it may fail", "port 2023", "on 31 February 2023", "0000-00-00"])
def test_what_only_looks_like_a_date_is_none(query):
    assert named_spans(query) == []


@given(st.text(st.characters(max_codepoint=127) | st.sampled_from("→’é\u0338\u00a0部署\ud800")))
def test_cutting_a_text_into_runs_changes_none_of_its_terms(text):
    whole = Counter(term for word in words(text) for term in terms(word))
    assert list(count_terms(text).items()) == list(whole.items())
