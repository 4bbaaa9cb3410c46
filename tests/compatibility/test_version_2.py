"""A model and its output in format version 2, made from assets/sample. Never remake them."""

import json
from pathlib import Path

import pytest
import spacy
import srsly
from pipeline import toy

from spacy_partial import InputError
from spacy_partial.formats import read_corpus

FOLDER = Path(__file__).parent
EXPECTED = json.loads((FOLDER / "v2/expected.json").read_text())


def chunker(data):
    nlp = spacy.blank("en")
    return nlp, nlp.add_pipe("partial_chunker").from_bytes(data, exclude=["vocab"])


def test_a_saved_chunker_predicts_as_it_did_and_knows_its_saved_output():
    nlp, pipe = chunker((FOLDER / "v2/partial_chunker.bin").read_bytes())
    [saved] = read_corpus(FOLDER / "v2/predicted.spacy", nlp)
    assert pipe.task.constraints(saved) == []
    for doc in (nlp(EXPECTED["text"]), saved):
        found, expected = pipe.task.output(doc), EXPECTED["partial_chunker"]
        assert [[*mark[:3], list(mark.labels)] for mark in found] == [e[:4] for e in expected]
        assert [mark.probability for mark in found] == pytest.approx([e[5] for e in expected])


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_saved_chunker_learns_on_and_is_saved_again(version):
    nlp, pipe = chunker((FOLDER / version / "partial_chunker.bin").read_bytes())
    examples = toy.as_examples(nlp, toy.stories(nlp, ["chunk"], 20))
    losses = [nlp.update(examples)["partial_chunker"] for _ in range(4)]
    assert losses[-1] < losses[0]
    again, _ = chunker(pipe.to_bytes(exclude=["vocab"]))
    assert toy.outputs(again(toy.TEXT)) == toy.outputs(nlp(toy.TEXT))


def test_a_later_model_is_refused():
    model = spacy.blank("en").add_pipe("partial_chunker").model
    with pytest.raises(InputError, match="format version 4"):
        model.from_bytes(srsly.msgpack_dumps({"version": 4}))
