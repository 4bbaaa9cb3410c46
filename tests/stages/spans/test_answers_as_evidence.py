"""The loss for marks on spans only, in a corpus that holds answers."""

import copy
import pickle

import numpy as np
import pytest
from spacy.tokens import Doc, DocBin

from spacy_partial import Annotation, Mark, Scores
from spacy_partial.learning.span_evidence import weigh_evidence
from spacy_partial.objectives import ExpectedEntityRatio, MarginalLikelihood, PositiveUnlabelled
from spacy_partial.stages.corpus import encode_corpus
from spacy_partial.tasks import TASKS

NAME, PLAIN = Mark("span", 7, 11, ("X",)), Mark("outside", 0, 2)
MARKED, YES, NONE = [NAME], [NAME.as_answer("doubt")], [PLAIN.as_answer("doubt")]
SENTENCE = [*YES, Mark("complete", 0, 30).as_answer("doubt")]


def problem(english, marks):
    docs = [english("we met Ines at the old harbour")] * len(marks)
    return encode_corpus(TASKS["ner"].stages[0], docs, marks)


def test_how_an_answer_was_chosen_outlasts_storing_and_leaves_a_mark_as_it_was(english):
    doc = Annotation(english("we met Ines"), "ner").add([*YES, PLAIN]).doc
    [stored] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(english.vocab)
    answer, plain = Annotation(Doc.from_docs([stored]), "ner").marks
    for kept in (answer, answer.shifted(1), copy.copy(answer), pickle.loads(pickle.dumps(answer))):
        assert kept.chosen == "doubt"
    assert plain.chosen is None
    assert (answer, len(answer), repr(answer)) == (NAME, 8, repr(NAME))
    assert ['"v": 2' in span.kb_id_ for span in doc.spans["partial_ner"]] == [True, False]


@pytest.mark.parametrize(
    ("marks", "is_span_only"),
    [
        ([MARKED] * 30 + [[PLAIN]] * 10, True),
        ([YES] * 30 + [NONE] * 10, False),
        ([YES] * 30 + [SENTENCE] * 5 + [[]] * 50, False),
        ([MARKED] * 5 + [YES] * 30 + [NONE] * 10, False),
        # Answers that a word is outside do not hide that the other marks need the loss.
        ([MARKED] * 30 + [NONE] * 90, True),
        ([[NAME.as_answer("list")]] * 30 + [[PLAIN.as_answer("list")]] * 10, True),
        # With no word outside, the plain loss could only learn to find spans everywhere.
        ([YES] * 30, True),
    ],
)
def test_answers_are_not_taken_for_marks_on_spans_only(english, marks, is_span_only):
    assert bool(weigh_evidence(problem(english, marks)).span_only) == is_span_only


@pytest.mark.parametrize("loss", [PositiveUnlabelled(), ExpectedEntityRatio()])
@pytest.mark.parametrize(
    ("marks", "assumed_of_the_last"),
    [([MARKED, MARKED, NONE, YES], False), ([MARKED, MARKED, MARKED + NONE], True), ([YES], True)],
)
def test_nothing_is_assumed_of_a_text_that_was_only_asked_about(
    english, loss, marks, assumed_of_the_last
):
    gold = problem(english, marks)
    assuming = loss.assuming(weigh_evidence(gold).assumed(0.1))
    last = gold.take(np.array([gold.n_units - 1]))
    scores = Scores(np.zeros(last.evidence.mask.shape))
    assumed, plain = (
        each(last.structure, scores, last.evidence)[1].labels
        for each in (assuming, MarginalLikelihood())
    )
    assert np.allclose(assumed, plain) != assumed_of_the_last
