"""Embeddings of text. These need the extra `text`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dasuite
from dasuite import InputError
from dasuite.data.text.encoder import choose_encoder
from dasuite.data.text.texts import Texts
from sentences import FILES, messages, save_messages
from support import invoke, records, refusal, write

library = pytest.importorskip("sentence_transformers", reason="the extra `text` is not installed")
torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

REAL_TEXTS = os.environ.get("DASUITE_TEST_TEXTS")


def save_model(folder="tiny", seed=0):
    """A small random model, whose tokens are letters. It reads up to 48 of them."""
    letters = [chr(ord("a") + at) for at in range(26)]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{x}" for x in letters)]
    write(f"{folder}/vocab.txt", "\n".join(tokens))
    transformers.BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(tokens), max_position_embeddings=48, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return library.SentenceTransformer(folder, device="cpu", local_files_only=True)


def test_the_embeddings_are_the_librarys_and_long_texts_are_counted():
    model, texts = save_model(), [*messages(0).text, "", "ab", "ab"]
    found, (note,) = choose_encoder("tiny").embed("a", Texts.of(texts))
    expected = model.encode(texts, normalize_embeddings=True)
    np.testing.assert_allclose(found.embeddings, expected, atol=1e-5)
    too_long = sum(len(text.replace(" ", "")) + 2 > 48 for text in texts)
    assert f"48 tokens of {too_long} longer" in note


def test_a_second_run_imports_no_network():
    save_model()
    choose_encoder("tiny").embed("a", Texts.of(["one", "two"]))
    program = """
import sys, pathlib, platformdirs
platformdirs.user_cache_path = lambda name: pathlib.Path("cache", name)
from dasuite.data.text.encoder import Texts, choose_encoder
assert choose_encoder("tiny").embed("a", Texts.of(["two"]))[0].embeddings.shape == (1, 8)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_saved_model_needs_its_own_weights_wherever_they_are():
    save_model()
    save_model("other", seed=1)
    save_messages()
    outputs = "--save-model", "m.npz", "--predictions", "p.csv", "--probabilities"
    invoke("run", "logistic", *FILES, "--backbone", "tiny", *outputs)
    predict, expected = ("predict", "m.npz", "t.csv", "--probabilities"), Path("p.csv").read_text()
    assert invoke(*predict).stdout == expected
    shutil.move("tiny", "moved")
    assert "--weights" in refusal(*predict)
    assert "other weights" in refusal(*predict, "--weights", "other")
    assert invoke(*predict, "--weights", "moved").stdout == expected


def test_a_record_is_reused_only_for_the_same_weights():
    save_model()
    save_messages()
    write("c.yaml", "src: s.csv\ntgt: t.csv\nmethods: [nn]")

    def key(*options):
        return records("sweep", "c.yaml", "--jobs", 1, *options)[0]["key"]

    keys = [key(), key("--backbone", "tiny"), key("--backbone", "tiny")]
    save_model(seed=1)
    assert keys[1] == keys[2] and len({*keys, key("--backbone", "tiny")}) == 3


def test_an_absent_or_damaged_model_or_a_wrong_device_gets_a_remedy():
    with pytest.raises(InputError, match=r"DASUITE_OFFLINE.*--weights"):
        choose_encoder("nobody/nothing")
    with pytest.raises(InputError, match="does not hold a sentence-transformers model"):
        choose_encoder(str(Path(write("empty/config.json", "{")).parent))
    save_model()
    with pytest.raises(InputError, match="device 'abacus'"):
        choose_encoder("tiny", device="abacus").embed("a", Texts.of(["one"]))


@pytest.mark.skipif(not REAL_TEXTS, reason="DASUITE_TEST_TEXTS names no folder of real sentences")
def test_minilm_on_real_sentences(monkeypatch):
    """Its weights come from the model hub, so this alone may use the network."""
    monkeypatch.delenv("DASUITE_OFFLINE")
    source, target = (pd.read_csv(Path(REAL_TEXTS, x))[:400] for x in ("amazon.csv", "yelp.csv"))
    plain = dasuite.run("loop", source, None, target)
    embedded = dasuite.run("loop", source, None, target, backbone="minilm")
    assert embedded.accuracy > max(80, plain.accuracy + 5)
