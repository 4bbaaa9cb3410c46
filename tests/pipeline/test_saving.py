"""Damage to a saved component is noticed, and older components gain checksums."""

import json
import random
import shutil
from pathlib import Path

import pytest
import spacy
import srsly
from pipeline import toy
from spacy.util import load_config, load_model_from_config

from spacy_partial import InputError
from spacy_partial.encoders.checkpoint import Checkpoint, verify_copy
from spacy_partial.pipeline.neighbours import load

STORED = Path(__file__).parents[1] / "compatibility"


@pytest.fixture
def saved(chunker, tmp_path):
    chunker.to_disk(tmp_path / "model")
    return tmp_path / "model"


def flipped(data, bit):
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


def neural_model():
    nlp = load_model_from_config(load_config(STORED / "neural-v1/config.cfg"), auto_fill=True)
    nlp.from_bytes((STORED / "neural-v1/pipeline.bin").read_bytes(), exclude=["vocab"])
    return nlp.get_pipe("partial_chunker").model


def frozen_model():
    nlp = load_model_from_config(load_config(STORED / "frozen-v1/config.cfg"), auto_fill=True)
    return (
        nlp.get_pipe("partial_srl")
        .from_disk(STORED / "frozen-v1/partial_srl", exclude=["vocab"])
        .model
    )


@pytest.mark.parametrize("make", [None, neural_model, frozen_model])
def test_any_flipped_bit_or_cut_is_noticed(make, chunker):
    model = make() if make else chunker.get_pipe("partial_chunker").model.copy()
    data, rng = model.to_bytes(), random.Random(0)
    assert model.from_bytes(data).to_bytes() == data
    n_bits = 8 * len(data)
    bits = [*range(96), *rng.sample(range(n_bits), 40), *range(n_bits - 128, n_bits)]
    for damaged in [b"", data[:500], data + b"\0", *(flipped(data, bit) for bit in bits)]:
        with pytest.raises(InputError, match="damaged"):
            model.from_bytes(damaged)


def test_a_damaged_file_is_named(saved):
    file = saved / "partial_chunker/model"
    file.write_bytes(flipped(file.read_bytes(), 4001))
    with pytest.raises(InputError, match=r"partial_chunker.model: This model is damaged"):
        spacy.load(saved)


@pytest.mark.parametrize(("old", "new"), [("ADVP", "ADVQ"), ("checksum", "checksun"), ("{", "")])
def test_damaged_labels_are_noticed(saved, chunker, old, new):
    file = saved / "partial_chunker/cfg"
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(InputError, match="cfg is damaged"):
        spacy.load(saved)
    parts = srsly.msgpack_loads(chunker.get_pipe("partial_chunker").to_bytes(exclude=["vocab"]))
    data = srsly.msgpack_dumps({**parts, "cfg": parts["cfg"].replace(old, new)})
    with pytest.raises(InputError, match="partial_chunker is damaged"):
        spacy.blank("xx").add_pipe("partial_chunker").from_bytes(data)


def test_labels_may_be_laid_out_anew(saved):
    file = saved / "partial_chunker/cfg"
    file.write_bytes(json.dumps(json.loads(file.read_bytes()), indent=1).encode() + b"\r\n")
    assert toy.chunks(spacy.load(saved)(toy.TEXT)) == toy.CHUNKS


def test_spacys_own_files_get_a_message_too(saved):
    (saved / "tokenizer").write_bytes(b"\x85")
    with pytest.raises(InputError, match=r"cannot be loaded.*damaged"):
        load(str(saved))


def test_an_earlier_model_that_is_cut_gets_a_message(chunker):
    data = srsly.msgpack_loads((STORED / "v2/partial_chunker.bin").read_bytes())["model"]
    model = chunker.get_pipe("partial_chunker").model.copy()
    for damaged in (data[:500], data.replace(b"keys", b"keyz")):
        with pytest.raises(InputError, match="damaged"):
            model.from_bytes(damaged)


def test_the_copy_of_an_encoder_is_checked(tmp_path):
    shutil.copytree(toy.TINY_ENCODER, tmp_path / "tiny")
    Checkpoint(tmp_path / "tiny", "r1").copy_to(copy := tmp_path / "copy")
    verify_copy(copy)
    weights = copy / "model.safetensors"
    weights.write_bytes(flipped(weights.read_bytes(), 20_000))
    with pytest.raises(InputError, match=r"encoder in .* is damaged"):
        verify_copy(copy)
