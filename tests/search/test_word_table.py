"""The table of word vectors that stands in for the default model."""

import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from troth.search.neural import embedder, models, word_table
from troth.search.text import count_terms

EXAMPLES = tomllib.loads(Path(__file__).with_name("examples.toml").read_text("utf-8"))
TEXTS = st.text("abcdeXY_ /.é漢9\n\ud800", max_size=80)


def test_it_comes_close_to_the_model_that_it_names():
    model, texts = embedder.load(), EXAMPLES["unrelated"]
    assert model.fingerprint == word_table.FINGERPRINT
    cosines = embedder.TableEmbedder().embed(texts) @ model.embed(texts).T
    assert cosines.diagonal().mean() > 0.75
    assert (cosines.argmax(axis=1) == np.arange(len(texts))).all()


def test_identifiers_and_accents_give_their_plain_words():
    assert word_table.rows("getUserById") == word_table.rows("get user by id")
    assert word_table.rows("CAFÉ_menu.") == word_table.rows("cafe menu")
    assert word_table.rows("42 漢字 " + "x" * 30) == []


@given(TEXTS)
def test_hooks_indexing_and_queries_agree_on_a_texts_direction(text):
    table, terms = embedder.TableEmbedder(), list(count_terms(text))
    [stored] = table.embed([text])
    in_hook = np.array(word_table.total(text) or [0] * table.width, np.float32)
    assert np.allclose(embedder.unit(in_hook), stored, atol=1e-5)
    parts = table.parts(text, terms, np.zeros(len(terms), np.float32))
    assert parts.shape == (len(terms) + 1, table.width)
    assert np.linalg.norm(parts.sum(axis=0)).round(3) == np.linalg.norm(stored).round(3)


def test_a_copy_of_the_default_model_in_a_folder_uses_it_too(tmp_path):
    files = models.fetch(models.DEFAULT_MODEL, download=True)
    for path in map(Path, files):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    assert isinstance(embedder.load_for_turns(str(tmp_path)), embedder.TableEmbedder)


def test_sessions_are_found_by_meaning_with_no_model_on_the_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    script = """if True:
        import sys, troth
        with troth.open(sys.argv[1]) as memory:
            said = ["Deploys go out on Tuesdays", "My puppy is ill", "Lunch is at noon"]
            memory.add_session("s1", [troth.Turn("user", text) for text in said])
            print(memory.index().embedded)
            found = memory.search_sessions("sick dog")
        print(found.results[0].index, found.notice)
        print(*{"onnxruntime", "tokenizers", "huggingface_hub"} & set(sys.modules))
    """
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "home"], text=True)
    assert output.split() == ["3", "1", "None"]
