"""`session-reindex` is how a person gets a model that is missing."""

from troth.search.neural import embedder, models


def test_it_asks_for_the_model_though_no_memory_waits(cli, monkeypatch):
    def out_of_reach(name):
        raise models.missing(name)

    monkeypatch.setattr(embedder, "load", out_of_reach)
    assert cli("session-sync", "--json").json["notice"] is None
    assert "not on this machine" in cli("session-reindex", "--yes", "--json").json["notice"]
