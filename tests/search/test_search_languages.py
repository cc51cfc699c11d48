"""Offering and choosing a model for sessions that are not in English."""

import json

import pytest

from troth.search.neural import models
from troth.search.text import are_foreign

GERMAN = [
    "Wir veröffentlichen immer dienstags, weil dann die meisten Leute im Büro sind",
    "Bitte schreib die Fehlermeldungen so, dass auch ein Anfänger sie versteht",
    "Die Datenbank für die Tests läuft auf einem eigenen Rechner im Keller",
    "Warum ist der Export der Rechnungen seit gestern so langsam geworden?",
    "Kannst du die alten Zweige löschen, die schon zusammengeführt worden sind?",
]
CHINESE = "我们每周二部署，因为那天大多数人都在办公室"


@pytest.fixture
def transcript(tmp_path):
    path = tmp_path / "sitzung.jsonl"
    path.write_text("".join(json.dumps({"role": "user", "content": x}) + "\n" for x in GERMAN))
    return path


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (GERMAN, True),
        ([CHINESE] * 5, True),
        (GERMAN[:4], False),
        (GERMAN + ["Please run the tests again and tell me which of them fail"] * 11, False),
        (
            ["ok", "npm run build 2>&1 | tee /tmp/a.log && cat a.log | grep -c E404 | wc -l"] * 9,
            False,
        ),
    ],
)
def test_prompts_in_another_language_are_told_from_english_and_from_commands(texts, expected):
    assert are_foreign(texts) is expected


def test_the_model_is_offered_when_such_prompts_are_embedded(cli, transcript):
    assert "--model multilingual" in cli("session-sync", transcript).err
    assert cli("session-sync", transcript).err == ""


def test_choosing_a_model_ends_the_offer(cli, transcript):
    ran = cli("session-reindex", transcript, "--model", "english", "--yes", "--json")
    assert (ran.json["embedded"], ran.json["notice"]) == (len(GERMAN), None)


def test_a_model_that_cannot_be_loaded_is_not_saved(cli, home, transcript, tmp_path):
    ran = cli("session-reindex", transcript, "--model", tmp_path, "--yes", "--json")
    assert ran.json["error"]["code"] == "model.missing"
    assert cli("session-sync", transcript, "--json").json["embedded"] == len(GERMAN)


@pytest.mark.skipif(not models.find(models.MULTILINGUAL), reason="It needs a model of 480 MB.")
def test_one_command_makes_sessions_searchable_across_languages(cli, transcript):
    cli("session-sync", transcript)
    ran = cli("session-reindex", transcript, "--model", "multilingual", "--yes", "--json")
    assert ran.json["embedded"] == len(GERMAN)
    for query, index in (("发票导出很慢", 3), ("delete merged branches", 4)):
        found = cli("session-search", query, "--json").json
        assert (found["results"][0]["index"], found["notice"]) == (index, None)


@pytest.mark.skipif(not models.find(models.RERANKER), reason="It needs a model of 91 MB.")
def test_a_model_of_another_kind_is_reported_and_keywords_still_work(cli, monkeypatch):
    cli("remember", "We deploy on Tuesdays")
    monkeypatch.setenv("TROTH_MODEL", models.RERANKER)
    found = cli("search", "deploy", "--json").json
    assert len(found["results"]) == 1 and "gives no vector" in found["notice"]
    assert "embedding model" in " ".join(cli("doctor").out.split())


def test_a_short_name_in_a_setting_is_answered_with_the_full_one(cli, monkeypatch):
    cli("remember", "We deploy on Tuesdays")
    monkeypatch.setenv("TROTH_MODEL", "multilingual")
    monkeypatch.setattr(models, "_download", lambda name: None)
    assert models.MULTILINGUAL in cli("search", "deploy", "--json").json["notice"]
