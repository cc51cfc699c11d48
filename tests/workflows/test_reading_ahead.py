"""A large history is read in a second process, with the result of reading it in one."""

import json
import os
import sys
from contextlib import closing

import pytest

import troth
from troth.capture import redact, transcripts
from troth.capture.transcripts.ahead import Ahead, _messages
from troth.model.errors import Invalid
from troth.search import tables
from troth.search.tables import packed_terms
from troth.workflows import syncing


@pytest.fixture
def files(tmp_path):
    """Two sessions of three batches, with a file between them that is no transcript."""
    folder = tmp_path / "history"
    folder.mkdir()
    for name in "ac":
        texts = [f"Step {name}{n}" for n in range(4500)] + ["Zebra has api_key=Zq81mWx0Lp42Rt"]
        lines = [json.dumps({"role": "user", "content": text}) for text in texts]
        (folder / f"{name}.jsonl").write_text("\n".join(lines) + "\n")
    (folder / "b.jsonl").write_text('{"shopping": "list"}\n')
    return sorted(folder.iterdir())


@pytest.mark.parametrize("python", [sys.executable, "no-such-python"])
def test_it_stores_and_reports_the_same(files, tmp_path, monkeypatch, python):
    def sync(home):
        with troth.open(tmp_path / home) as memory:
            synced = memory.sync_sessions(files[0].parent)
            return synced, [hit.text for hit in memory.search_sessions("zebra", mode="keyword")]

    alone = sync("one")
    monkeypatch.setattr(syncing, "_WORTH_A_PROCESS", 0)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(sys, "executable", python)
    assert sync("two") == alone
    assert len(alone[0].problems) == 1
    assert set(alone[1]) == {"Zebra has api_key=[redacted:secret]"}
    assert not redact.done_ahead
    assert not tables.done_ahead


def test_terms_that_were_counted_ahead_are_those_of_the_redacted_text(files):
    *_, (_, _, counts), _ = _messages(files[:1], lambda: True)
    clean = "Zebra has api_key=[redacted:secret]"
    assert counts[clean] == packed_terms(clean)
    assert not any("Zq81" in text for text in counts)


def test_a_secret_that_was_counted_ahead_and_redacted_here_is_not_indexed(
    files, memory, monkeypatch
):
    *_, (batch, clean, counts), _ = _messages(files[:1], lambda: False)
    assert not clean
    monkeypatch.setattr(tables, "done_ahead", counts)
    memory.add_session("a", batch.turns)
    assert len(memory.search_sessions("zebra", mode="keyword")) == 1
    assert not memory.search_sessions("Zq81mWx0Lp42Rt", mode="keyword")


def test_a_file_that_is_left_midway_does_not_leak_into_the_next(files):
    with closing(Ahead(files)) as ahead:
        next(ahead.read(files[0], None, ""))
        assert "Step a0" in tables.done_ahead
        with pytest.raises(Invalid, match="no turn"):
            list(ahead.read(files[1], None, ""))
        assert list(ahead.read(files[2], None, "")) == list(transcripts.read(files[2]))


def test_reading_goes_on_here_when_the_second_process_dies(files):
    with closing(Ahead(files[::2])) as ahead:
        batches = ahead.read(files[0], None, "")
        first = next(batches)
        ahead._process.kill()
        assert [first, *batches] == list(transcripts.read(files[0]))
        assert list(ahead.read(files[2], None, "")) == list(transcripts.read(files[2]))
