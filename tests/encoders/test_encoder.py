"""Vectors from a small real encoder."""

import shutil
import sys

import numpy as np
import pytest
from pipeline.toy import SMALL_ENCODER, TINY_ENCODER

from spacy_partial import InputError
from spacy_partial.encoders import Encoder, network
from spacy_partial.encoders.checkpoint import find_checkpoint

pytestmark = pytest.mark.pretrained
torch = pytest.importorskip("torch", reason="needs the transformers extra")
transformers = pytest.importorskip("transformers", reason="needs the transformers extra")

WORDS = ["The", "harbourmaster", "waved", "."]


@pytest.fixture(autouse=True)
def _empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("SPACY_PARTIAL_CACHE", str(tmp_path / "store"))


@pytest.fixture(scope="module")
def folder():
    return find_checkpoint(SMALL_ENCODER).folder


def test_a_word_is_the_mean_of_its_pieces_over_the_middle_layers(folder):
    split = transformers.AutoTokenizer.from_pretrained(folder)(
        WORDS, is_split_into_words=True, return_tensors="pt"
    )
    with torch.no_grad():
        model = transformers.AutoModel.from_pretrained(folder)
        layers = model(**split, output_hidden_states=True).hidden_states
    pieces = sum(layers[k][0] for k in (2, 3, 4, 5)).numpy() / 4
    owners = np.array(split.word_ids())
    assert (owners == 1).sum() > 1
    expected = [pieces[owners == word].mean(axis=0) for word in range(len(WORDS))]
    np.testing.assert_allclose(Encoder(SMALL_ENCODER).vectors([WORDS]), expected, atol=5e-3)


def test_the_rest_of_the_batch_does_not_matter(monkeypatch):
    monkeypatch.setenv("SPACY_PARTIAL_CACHE_GB", "0")
    encoder = Encoder(SMALL_ENCODER)
    among_others = encoder.vectors([["Yes"], WORDS, ["no"] * 40])[1:5]
    np.testing.assert_allclose(among_others, encoder.vectors([WORDS]), atol=5e-3)


def test_a_long_passage_goes_in_windows():
    """The encoder has 512 positions, and its tokenizer drops a zero-width space."""
    encoder, filler = Encoder(SMALL_ENCODER), ["and", "then", "more"] * 300
    vectors = encoder.vectors([[*filler, "\u200b", *WORDS]]).astype(float)
    assert np.flatnonzero(~vectors.any(axis=1)).tolist() == [900]
    likeness = encoder.vectors([WORDS]).astype(float)[1] @ vectors.T
    assert likeness.argmax() == 902


def test_stored_vectors_need_no_weights(monkeypatch):
    first = Encoder(SMALL_ENCODER).vectors([WORDS, ["Yes"]])
    network.load_network.cache_clear()
    monkeypatch.setitem(sys.modules, "transformers", None)
    again = Encoder(SMALL_ENCODER).vectors([["Yes"], WORDS])
    np.testing.assert_array_equal(again, np.roll(first, 1, axis=0))
    with pytest.raises(InputError, match=r"spacy_partial\[transformers\]"):
        Encoder(SMALL_ENCODER).vectors([["No"]])


def test_a_half_precision_folder_is_another_revision(folder, tmp_path):
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.bfloat16)
    model.save_pretrained(tmp_path / "half")
    transformers.AutoTokenizer.from_pretrained(folder).save_pretrained(tmp_path / "half")
    full, half = Encoder(SMALL_ENCODER), Encoder(str(tmp_path / "half"))
    assert 0 < np.abs(full.vectors([WORDS]) - half.vectors([WORDS])).mean() < 0.01

    (tmp_path / "half/notes.txt").write_text("changed")
    with pytest.raises(InputError, match="has changed since"):
        Encoder(half.name, half.revision).vectors([["No"]])


def test_saving_an_encoder_onto_itself_keeps_it(tmp_path):
    shutil.copytree(TINY_ENCODER, tmp_path / "tiny", ignore=shutil.ignore_patterns("revision"))
    encoder = Encoder(str(tmp_path / "tiny"))
    encoder.save(tmp_path / "tiny")
    assert Encoder("elsewhere", encoder.revision, tmp_path / "tiny").vectors([WORDS]).any()


def test_folders_that_hold_no_encoder(folder, tmp_path):
    with pytest.raises(InputError, match="holds no encoder"):
        Encoder(str(tmp_path)).vectors([WORDS])
    shutil.copytree(folder, tmp_path / "cut")
    (tmp_path / "cut/model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot be loaded"):
        Encoder(str(tmp_path / "cut")).vectors([WORDS])


def test_a_model_that_cannot_be_downloaded(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for name in ("nobody/nothing", "./no/such/folder"):
        with pytest.raises(InputError, match="could not be downloaded"):
            Encoder(name).vectors([WORDS])
