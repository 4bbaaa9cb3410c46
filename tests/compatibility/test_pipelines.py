"""Stored models, predictions and marks beyond those of v1 and v2. Never remake them."""

import json
from pathlib import Path

import numpy as np
import pytest
import spacy
from pipeline import toy
from spacy.tokens import DocBin
from spacy.util import load_config, load_model_from_config
from spacy.vocab import Vocab
from thinc.api import Adam

from spacy_partial import Annotation, register_extensions
from spacy_partial.formats import read_corpus

FOLDER = Path(__file__).parent


def expected(folder):
    return json.loads((FOLDER / folder / "expected.json").read_text("utf-8"))


def component(nlp, folder, factory, **config):
    return nlp.add_pipe(factory, config=config).from_bytes(
        (FOLDER / folder / f"{factory}.bin").read_bytes(), exclude=["vocab"]
    )


def predicted(folder):
    register_extensions()
    return list(DocBin().from_disk(FOLDER / folder / "predicted.spacy").get_docs(Vocab()))


def shown(doc):
    """What a reader of predictions sees, through the public attributes."""
    chunks = doc.spans.get("chunks", [])
    return {
        "chunks": [[s.text, s.label_, chunks.attrs["scores"][k]] for k, s in enumerate(chunks)],
        "entities": [[span.text, span.label_, span._.entity_probability] for span in doc.ents],
        "tokens": [[t.text, t.tag_, t._.tag_probability, t._.word_probability] for t in doc],
        "frames": [
            [frame.predicate.text, frame.probability, span.text, span.label_, probability]
            for frame in doc._.frames
            for span, probability in zip(frame.arguments, frame.probabilities)
        ],
        "relations": [
            [r.source.text, r.label, r.target.text, r.probability] for r in doc._.temporal_relations
        ],
        "timeline": [[e.text, p] for e, p in zip(doc._.timeline, doc._.timeline_probabilities)],
    }


def near(rows):
    return [pytest.approx(row, abs=1e-3) for row in rows]


def test_an_entity_recogniser_keeps_its_predictions_names_and_rates():
    nlp, stored = spacy.blank("en"), expected("entities-v1")
    pipe = component(nlp, "entities-v1", "partial_entity_recognizer")
    for doc in (nlp(stored["text"]), *predicted("entities-v1")):
        assert shown(doc)["entities"] == near(stored["entities"]) != []
    assert (pipe.knows("TARN MARSH"), pipe.knows("merlin")) == (True, False)
    # Only an assumed rate makes a text with no marks cost anything.
    unmarked = toy.as_examples(nlp, [nlp.make_doc(stored["text"])])
    assert nlp.update(unmarked)[pipe.name] > 0.1


@pytest.mark.parametrize("name", ["corpus.spacy", "corpus.jsonl"])
def test_entity_marks_are_kept(name, english):
    [doc] = read_corpus(FOLDER / "entities-v1" / name, english)
    marks = [mark.describe(doc.text) for mark in Annotation(doc, "ner").marks]
    assert marks == expected("entities-v1")["marks"]


def test_nested_spans_and_relations_are_predicted_as_they_were():
    nlp, stored = spacy.blank("en"), expected("candidates-v1")
    component(nlp, "candidates-v1", "partial_span_recognizer")
    component(nlp, "candidates-v1", "partial_relation_extractor", spans_key="sc")
    for doc in (nlp(stored["text"]), *predicted("candidates-v1")):
        spans = zip(doc.spans["sc"], doc.spans["sc"].attrs["scores"])
        assert [[s.text, s.label_, p] for s, p in spans] == near(stored["spans"]) != []
        links = [[r.source.text, r.label, r.target.text, r.probability] for r in doc._.relations]
        assert links == near(stored["relations"]) != []


@pytest.mark.parametrize("name", ["corpus.spacy", "corpus.jsonl"])
def test_marks_of_nested_spans_and_relations_are_kept(name, english):
    [doc] = read_corpus(FOLDER / "candidates-v1" / name, english)
    for task, marks in expected("candidates-v1")["marks"].items():
        assert [mark.describe(doc.text) for mark in Annotation(doc, task).marks] == marks


def test_components_on_a_cnn_predict_as_they_did_and_learn_on():
    stored = expected("neural-v1")
    nlp = load_model_from_config(load_config(FOLDER / "neural-v1/config.cfg"), auto_fill=True)
    nlp.from_bytes((FOLDER / "neural-v1/pipeline.bin").read_bytes(), exclude=["vocab"])
    found = shown(nlp(stored["text"]))
    assert (found["chunks"], found["frames"]) == (near(stored["chunks"]), near(stored["frames"]))
    examples, adam = toy.as_examples(nlp, toy.stories(nlp, ["chunk", "srl"], 8, seed=1)), Adam()
    losses = [nlp.update(examples, sgd=adam)["partial_srl"] for _ in range(3)]
    assert losses[-1] < losses[0]


def test_the_same_vectors_give_a_saved_model_the_same_features():
    nlp, stored = spacy.blank("en"), expected("vectors-v1")
    for word, vector in stored["vectors"].items():
        nlp.vocab.set_vector(word, np.array(vector, dtype=np.float32))
    component(nlp, "vectors-v1", "partial_chunker")
    assert shown(nlp(stored["text"]))["chunks"] == near(stored["chunks"])


def test_predicted_docs_keep_their_outputs_and_are_not_taken_for_gold():
    docs = predicted("outputs-v1")
    assert list(map(shown, docs)) == expected("outputs-v1")
    task = spacy.blank("en").add_pipe("partial_chunker").task
    assert task.constraints(docs[0]) == []
    assert {mark.source for mark in task.marks(docs[0])} == {"model"}
