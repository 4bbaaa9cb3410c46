"""A mark's probability in the loss."""

import math

import numpy as np
import pytest
from crowd import gold_corpus
from enumeration import finite_differences
from spacy.training import Example

from spacy_partial import Annotation, MarginalLikelihood, Mark, Scores
from spacy_partial.annotation.marks import Firm
from spacy_partial.learning.span_evidence import weigh_evidence
from spacy_partial.objectives import PositiveUnlabelled
from spacy_partial.pipeline.examples.gold import TrainingData
from spacy_partial.stages.skipped import SkippedMarks
from spacy_partial.stages.weighing import EMPHASIS
from spacy_partial.tasks import get_task


def for_training(doc, name, marks, labels=()):
    """The last stage's problem, by the route that `nlp.update` takes."""
    task, reference = get_task(name), doc.copy()
    task.hide(reference)
    Annotation(reference, name).add(marks)
    stage = task.stages[-1]
    structure = stage.structure(stage.labels(marks).union(labels))
    examples, tokens = [Example(doc, reference)], stage.tokens([doc])
    return TrainingData(task).problem(stage, structure, examples, tokens, SkippedMarks())


def test_the_loss_sums_each_structure_with_the_odds_of_the_marks_that_it_obeys(english):
    marks = [Mark("tag", 0, 1, ("A",), probability=0.8), Mark("tag", 0, 1, ("B",), probability=0.3)]
    problem = for_training(english("a b"), "tag", [*marks, Mark("tag", 2, 3, ("B", "C"))])
    scores = np.random.default_rng(0).normal(size=(2, 3))
    odds = [4**EMPHASIS, (3 / 7) ** EMPHASIS, 1]
    paths = {(i, j): math.exp(scores[0, i] + scores[1, j]) for i in range(3) for j in range(3)}
    known = sum(weight * odds[i] / odds[0] for (i, j), weight in paths.items() if j)
    loss, _ = MarginalLikelihood()(problem.structure, Scores(scores), problem.evidence)
    assert loss == pytest.approx(math.log(sum(paths.values()) / known))


@pytest.mark.parametrize("name", ["chunk", "srl", "temporal", "tag", "segment"])
def test_a_likelier_mark_pulls_harder_in_every_task(english, name):
    if name in ("tag", "segment"):
        doc = english("a b")
        gold = [Mark("tag", 0, 1, ("A",))]
        if name == "segment":
            doc, gold = english.make_doc("ab"), [Mark("word", 0, 2)]
    else:
        _, [doc], [gold] = gold_corpus(english, name, 1)
    more = {"tag": ["B"], "srl": ["ARGM-TMP"]}.get(name, ())
    sure = for_training(doc, name, gold, more)
    scores = Scores(np.zeros(sure.evidence.mask.shape))
    right = sure.evidence.mask & ~sure.evidence.mask.all(axis=1, keepdims=True)

    def pull(probability):
        marks = [
            m._replace(probability=probability) if m.traits.claims or name == "segment" else m
            for m in gold
        ]
        problem = for_training(doc, name, marks, more)
        return (
            -MarginalLikelihood()(problem.structure, scores, problem.evidence)[1]
            .labels[right]
            .sum()
        )

    assert pull(0.1) < pull(0.6) < pull(0.9) < pull(1.0) == pull(Firm(0.1)) == pull(None)


def test_a_complete_region_takes_an_unlikely_span_for_outside(english):
    marks = [
        Mark("span", 0, 1, ("X",), probability=0.2),
        Mark("span", 2, 3, ("X",), probability=0.8),
    ]
    problem = for_training(english("a b c"), "ner", [*marks, Mark("complete", 0, 5)], ["Y"])
    labels = np.array(problem.structure.labels)
    assert [labels[row].tolist() for row in problem.evidence.likeliest()] == [["O"], ["U-X"], ["O"]]
    assert problem.evidence.mask.all(axis=1).tolist() == [True, True, False]


def test_unsure_spans_alone_get_the_span_only_loss_with_its_gradient(english):
    marks = [Mark("span", 0, 3, ("X",), probability=0.9)]
    problem = for_training(english("a b c d e f"), "ner", marks)
    assert weigh_evidence(problem).span_only == ("X",)
    objective = PositiveUnlabelled().assuming({"X": 0.3})
    values = np.random.default_rng(0).normal(size=problem.evidence.mask.shape)

    def loss():
        return objective(problem.structure, Scores(values), problem.evidence)

    assert loss()[1].labels == pytest.approx(
        finite_differences(lambda: loss()[0], values), abs=1e-5
    )
