import logging

import numpy as np
import pytest
import spacy
from enumeration import finite_differences
from pipeline.firms import SPANS, TEXT, reports, spans
from pipeline.toy import as_examples, trained
from spacy.tokens import Span
from spacy.training import Example

from spacy_partial import Annotation, InputError, Scores
from spacy_partial.models.pooling import add_pooled

FACTORY = "partial_span_recognizer"


@pytest.fixture(scope="module")
def recognizer():
    return trained(FACTORY, lambda nlp: reports(nlp, ["span"]))


def test_it_finds_spans_inside_spans(recognizer, tmp_path):
    recognizer.to_disk(tmp_path)
    for nlp in (recognizer, spacy.load(tmp_path)):
        doc = nlp(TEXT)
        assert spans(doc) == SPANS
        assert all(0.5 < score <= 1 for score in doc.spans["sc"].attrs["scores"])
        assert spans(nlp(doc)) == SPANS
    assert spans(recognizer("")) == spans(recognizer(" \n")) == []


def test_marks_on_half_of_the_spans_suffice():
    nlp = trained(FACTORY, lambda nlp: reports(nlp, ["span"], 100, share=0.5), epochs=3)
    assert nlp.evaluate(as_examples(nlp, reports(nlp, ["span"], 20, 1)))["spans_sc_f"] > 0.9


def test_given_spans_stand_even_if_wide_or_new(recognizer):
    doc = recognizer.make_doc(TEXT)
    doc.spans["sc"] = [Span(doc, 0, 11, "CLAUSES"), Span(doc, 0, 1, "X"), Span(doc, 0, 1, "PER")]
    Annotation(doc, "span").reject(doc[4])
    given = {(TEXT[:-2], "CLAUSES"), ("Ada", "X")}
    assert set(spans(recognizer(doc))) == {*SPANS, *given} - {("Lima", "LOC")}


def test_it_learns_from_a_spancat_corpus_with_two_labels_on_a_span(caplog):
    def docs(nlp):
        for text in ["the Oslo office", "our Oslo staff", "a b c d e f g"] * 10:
            doc = nlp.make_doc(text)
            places = [(1, 2, "LOC"), (1, 2, "ORG")] if "Oslo" in text else [(0, 7, "ORG")]
            doc.spans["sc"] = [Span(doc, *place) for place in places]
            yield doc

    with caplog.at_level(logging.WARNING):
        nlp = trained(FACTORY, docs, max_width=3)
    assert (
        "wider than max_width, so that they can be neither learned nor predicted: 10" in caplog.text
    )
    assert nlp.get_pipe(FACTORY).labels == ("LOC", "ORG")
    assert spans(nlp("the Oslo staff")) == [("Oslo", "LOC"), ("Oslo", "ORG")]
    assert spans(trained(FACTORY, docs)("a b c d e f g")) == [("a b c d e f g", "ORG")]


def test_scores_equal_those_of_spacy_and_count_crossing_gold(recognizer):
    def with_spans(*places):
        doc = recognizer.make_doc("a b c d e")
        doc.spans["sc"] = [Span(doc, *place) for place in places]
        return doc

    gold = with_spans((0, 3, "X"), (2, 4, "X"), (0, 1, "Y"), (0, 1, "X"), (1, 2, "Y"))
    examples = [Example(with_spans((0, 3, "X"), (0, 1, "Y"), (1, 2, "X"), (4, 5, "X")), gold)]
    scores = recognizer.get_pipe(FACTORY).score(examples)
    assert (scores["spans_sc_p"], scores["spans_sc_r"]) == (2 / 4, 2 / 5)
    assert scores["spans_sc_inner_r"] == 1 / 3
    theirs = spacy.pipeline.spancat.spancat_score(examples, spans_key="sc")
    assert scores["spans_sc_f"] == pytest.approx(theirs["spans_sc_f"])


def test_the_gradient_of_pooling(recognizer):
    pipe, rng = recognizer.get_pipe(FACTORY), np.random.default_rng(0)
    doc = recognizer.make_doc("a b c d e f g h")
    marks = Annotation(doc, "span").span(doc[:], "LOC").marks
    problem, scores = pipe.beliefs([doc], pipe.task.stages[0], [marks])
    tags, slopes = Scores(rng.normal(size=(8, 13))), rng.normal(size=scores.labels.shape)

    def pooled():
        total = Scores(np.zeros(slopes.shape))
        return total.labels, add_pooled(total, tags, problem, pipe.model.heads)

    expected = finite_differences(lambda: (pooled()[0] * slopes).sum(), tags.labels)
    np.testing.assert_allclose(pooled()[1](Scores(slopes)).labels, expected, atol=1e-6)


def test_an_impossible_width_is_refused():
    with pytest.raises(InputError, match="Give 1 to 200 tokens"):
        spacy.blank("en").add_pipe(FACTORY, config={"max_width": 0})
