"""`session-reindex` is how a person gets a model that is missing."""

from troth.search.neural import embedder, models


def test_it_asks_for_the_model_though_no_memory_waits(cli, monkeypatch):
    def out_of_reach(name):
        raise models.missing(name)

    monkeypatch.setattr(embedder, "load", out_of_reach)
    assert cli("session-sync", "--json").json["notice"] is None
    assert "not on this machine" in cli("session-reindex", "--yes", "--json").json["notice"]


def test_with_no_model_only_memories_are_said_to_go_by_keyword(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(models, "_download", lambda name: None)
    ran = cli("session-reindex", "--model", "english", "--yes", "--json")
    assert "then, memories are found only by keyword" in ran.json["notice"]
    assert "then, memories are found only by keyword" in " ".join(cli("doctor").out.split())
    monkeypatch.setenv("TROTH_MODEL", "someone/another")
    assert "memories and sessions" in cli("session-reindex", "--yes", "--json").json["notice"]
    assert "memories and sessions" in " ".join(cli("doctor").out.split())
