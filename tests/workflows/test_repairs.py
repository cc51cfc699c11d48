import os
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from troth import TrothError, Turn
from troth.search.neural import embedder, models
from troth.workflows.doctor import doctor


def finding(home, check):
    return next((found for found in doctor(home) if found.check == check), None)


def refusal(work, *arguments, **options):
    with pytest.raises(TrothError) as raised:
        work(*arguments, **options)
    return raised.value


@pytest.mark.parametrize("lose", [Path.unlink, lambda key: key.write_text("garbled")])
def test_a_lost_signing_key_is_replaced_and_history_is_kept(memory, home, open_troth, lose):
    kept, gone = (memory.remember(text).id for text in ("We use pnpm", "Codename is bluefinch"))
    before = memory.verify()
    lose(home / "signing.key")
    again = open_troth()
    assert "--new-key" in refusal(again.erase, gone).hint
    assert Path(again.backup().path, "troth.db").exists()
    again.rebuild(new_key=True)
    after = open_troth().verify(anchor=before.anchor)
    assert after.ok and after.public_key != before.public_key
    assert "home.key_replaced" in [entry.action for entry in again.timeline()]
    assert again.erase(gone).unfinished == []
    assert [(found.id, found.state) for found in again.learnings()] == [(kept, "approved")]


def test_a_new_key_signs_neither_a_changed_journal_nor_over_a_readable_key(memory, home):
    memory.remember("We use pnpm")
    assert refusal(memory.rebuild, new_key=True).code == "journal.key_not_lost"
    (home / "signing.key").unlink()
    with memory.connection.home.backend.writing() as db:
        db.run("UPDATE journal SET actor = 'mallory' WHERE seq = 4")
    assert refusal(memory.rebuild, new_key=True).code == "journal.broken"


def test_what_a_clock_that_was_once_ahead_misdated_is_repaired(memory, home, monkeypatch):
    early = memory.remember("Mail goes through postfix")
    between, real = datetime.now(UTC), time.time_ns
    assert finding(home, "clock") is None
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: real() + 365 * 86400 * 10**9)
        memory.edit(memory.remember("Logs go to Splunk").id, "Logs go to Loki")
    memory.remember("The timeout is 30 s")
    anchor = memory.verify().anchor
    assert "--fix-clock" in finding(home, "clock").fix
    memory.rebuild(fix_clock=True)
    memory.remember("Deploys go out on Tuesdays")
    now = {found.text for found in memory.learnings(as_of=datetime.now(UTC))}
    assert len(now) == 4 and {"Logs go to Loki", "The timeout is 30 s"} <= now
    assert [found.id for found in memory.learnings(as_of=between)] == [early.id]
    assert finding(home, "clock") is None and memory.verify(anchor=anchor).ok


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """The default model's weights in a cache of the test's own, downloaded from the real one."""
    sound = models.fetch(models.DEFAULT_MODEL, download=True)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    folder = Path(models._folder(models.DEFAULT_MODEL))
    (folder / "onnx").mkdir(parents=True)

    def download(name):
        for source, file in zip(sound, models.PINS[name].files, strict=True):
            if not (folder / file).exists():
                shutil.copyfile(source, folder / file)
        return models.find(name)

    monkeypatch.setattr(models, "_download", download)
    return download(models.DEFAULT_MODEL).weights


@pytest.mark.parametrize("damage", ["cut short", "overwritten"])
def test_a_damaged_model_is_reported_and_reindexing_repairs_it(memory, home, weights, damage):
    memory.add_session("s", [Turn("user", "The dog is called Biscuit")])
    with open(weights, "r+b") as file:
        file.seek(5_000_000)
        file.truncate() if damage == "cut short" else file.write(b"\0" * 64)
    found = finding(home, "model")
    assert found.level == "error" and "session-reindex" in found.fix
    memory.index()
    assert finding(home, "model").level == "ok" and memory.search_sessions("pet name")


def test_ingest_reads_the_model_for_damage_only_when_it_embeds(memory, home, weights):
    with open(weights, "r+b") as file:
        file.seek(5_000_000)
        file.write(b"\0" * 64)
    assert memory.ingest().embedded == 0 and finding(home, "model").level == "error"
    memory.add_session("s", [Turn("user", "The dog is called Biscuit")])
    assert memory.ingest().embedded and finding(home, "model").level == "ok"


def test_a_damaged_optimised_copy_is_made_again(weights):
    files = models.find(models.DEFAULT_MODEL)
    sound = embedder.ModelEmbedder(files).embed(["a dog"])
    [copy] = Path(models.derived_path(files.fingerprint())).glob("graph-*/model.onnx")
    os.truncate(copy, 100)
    for _ in range(2):
        assert embedder.ModelEmbedder(files).embed(["a dog"]) == pytest.approx(sound, abs=1e-5)
    assert copy.stat().st_size > 100
