"""A saved frozen model, whose encoder is tiny and has random weights."""

import json
from pathlib import Path

import pytest
from pipeline import toy
from spacy.util import load_config, load_model_from_config
from thinc.api import Adam

pytestmark = pytest.mark.pretrained
pytest.importorskip("transformers", reason="needs the transformers extra")

FOLDER = Path(__file__).parent / "frozen-v1"


def test_it_predicts_as_it_did_and_learns_on():
    stored = json.loads((FOLDER / "expected.json").read_text("utf-8"))
    nlp = load_model_from_config(load_config(FOLDER / "config.cfg"), auto_fill=True)
    nlp.get_pipe("partial_srl").from_disk(FOLDER / "partial_srl", exclude=["vocab"])
    frames = nlp(stored["text"])._.frames
    assert [[span.label_ for span in frame.arguments] for frame in frames] == stored["roles"]
    found = [probability for frame in frames for probability in frame.probabilities]
    assert found == pytest.approx(stored["probabilities"], abs=1e-3)
    examples, adam = toy.as_examples(nlp, toy.stories(nlp, ["srl"], 8, seed=1)), Adam()
    losses = [nlp.update(examples, sgd=adam)["partial_srl"] for _ in range(8)]
    assert losses[-1] < losses[0]
