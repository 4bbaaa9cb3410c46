import itertools

import numpy as np
import pytest
import spacy

from spacy_partial import Annotation
from spacy_partial.errors import InputError
from spacy_partial.tasks import TASKS
from spacy_partial.tasks.temporal import TemporalTask
from spacy_partial.workflows.information import corpus as information_corpus
from spacy_partial.workflows.information.curve import describe
from spacy_partial.workflows.information.structures import structure_curve

NLP = spacy.blank("xx")
BIO_10 = [0, 1.485, 2.9378, 4.3585, 5.7472, 7.1042, 8.4296, 9.7235, 10.9862, 12.2176, 13.4181]
RANKING_5 = [0, 1, 1.9455, 2.8229, 3.6223, 4.3404, 4.9809, 5.5503, 6.0566, 6.5069, 6.9069]


def named(structure, size, seed=0, **settings):
    return structure_curve(structure, size, np.random.default_rng(seed), **settings)


def of_corpus(task, docs, trials=None):
    rng = np.random.default_rng(0)
    return information_corpus.corpus_curve(docs, "news.spacy", TASKS[task], rng, trials)


def sentence(length, *types):
    doc = NLP(" ".join("w" * length))
    for place, label in enumerate(types):
        Annotation(doc, "chunk").span(doc[place], label)
    return doc


def predicate(*roles):
    doc = NLP(" ".join("w" * (len(roles) + 1)))
    marks = Annotation(doc, "srl").predicate(doc[0])
    for argument, role in zip(doc[1:], roles):
        marks.role(doc[0], argument, role)
    return doc


def graph(n_events, label="BEFORE"):
    doc = NLP(" ".join("w" * n_events))
    for source, target in itertools.combinations(doc, 2):
        Annotation(doc, "temporal").relation(source, target, label)
    return doc


@pytest.mark.parametrize(
    ("structure", "size", "labels", "bits"),
    [
        ("bio", 10, None, BIO_10),
        ("ranking", 5, None, RANKING_5),
        ("assignment", 4, None, np.log2([1, 10, 90, 720, 5040])),
        ("same", 3, 4, [0, 2, 2, 2]),
        ("free", 3, 4, [0, 2, 4, 6]),
    ],
)
def test_known_curves_are_exact(structure, size, labels, bits):
    curve = named(structure, size, labels=labels)
    assert curve.exact
    assert curve.bits.value == pytest.approx(bits, abs=5e-5)
    assert not curve.bits.error.any()


def test_strength_is_the_slope_of_the_gain():
    curve = named("assignment", 4)
    slope = np.polyfit(range(4), np.log2([10, 9, 8, 7]), 1)[0]
    assert (curve.slope.value, curve.strength.value) == pytest.approx((slope, -4 * slope))
    assert named("free", 10, labels=3).strength.value == 0
    assert named("bio", 1).strength is None


def test_strengths_are_in_the_order_of_the_paper():
    curves = [named("free", 10), named("bio", 10), named("assignment", 4), named("ranking", 10)]
    assert (np.diff([curve.strength.value for curve in curves]) > 0).all()


def test_standard_errors_match_the_spread_between_seeds():
    curves = [named("ranking", 8, seed, trials=20) for seed in range(100)]
    values, errors = np.transpose([curve.strength for curve in curves])
    assert values.std() == pytest.approx(errors.mean(), rel=0.25)
    assert (named("ranking", 8, 0, trials=20).trials == curves[0].trials).all()


def test_a_long_table_is_shortened():
    lines = describe(named("free", 2000))
    assert len(lines) < 60
    assert any("2000.0000" in line for line in lines)


@pytest.mark.parametrize(
    ("structure", "size", "settings", "message"),
    [
        ("tree", 5, {}, "Choose from: bio"),
        ("ranking", 21, {}, "limit is 20 items"),
        ("ranking", 1, {}, "Give 2 to 20"),
        ("ranking", 5, {"labels": 3}, "Leave it out"),
        ("ranking", 9, {"trials": 1}, "standard error needs two"),
        ("bio", 10**30, {}, "limit is 2,000"),
        ("bio", 0, {}, "Give 1 to"),
        ("bio", 5, {"labels": 251}, "limit is 250 chunk types"),
        ("bio", 200, {"labels": 250}, "limit is 199 tokens"),
        ("assignment", 5, {"labels": 4}, "at least 5"),
        ("same", 5, {"labels": 0}, "--labels is 0"),
    ],
)
def test_refusals(structure, size, settings, message):
    with pytest.raises(InputError, match=message):
        named(structure, size, **settings)


def test_chunks_count_bio_answers_and_leave_out_unannotated_documents():
    curve = of_corpus("chunk", [sentence(10, "NP"), sentence(3)])
    assert curve.exact
    assert curve.bits.value == pytest.approx(BIO_10, abs=5e-5)
    assert "no chunk annotation: 1" in curve.method


def test_sentences_of_several_lengths_are_averaged():
    curve = of_corpus("chunk", [sentence(10, "NP"), sentence(1, "VP")])
    expected = (named("bio", 10, labels=2).bits.value + np.linspace(0, np.log2(3), 11)) / 2
    assert curve.bits.value == pytest.approx(expected)
    assert curve.k[-1] == 5.5


def test_a_very_long_sentence_is_scaled_up():
    curve = of_corpus("chunk", [sentence(1000, "NP")])
    assert curve.bits.value == pytest.approx(named("bio", 1000).bits.value[::100], rel=1e-3)
    assert "over 500 tokens (1)" in curve.method


def test_only_core_roles_are_unique():
    curve = of_corpus("srl", [predicate("ARG0", "ARGM-TMP"), predicate("ARG1", None)])
    assert curve.bits.value[-1] == pytest.approx(np.log2(3 * 3 - 2))


def test_graphs_weigh_by_their_pairs():
    curve = of_corpus("temporal", [graph(2), graph(3, None), graph(7)])
    assert not curve.exact
    expected = np.log2([4, 29, 9_535_241]).mean()
    assert curve.bits.value[-1] == pytest.approx(expected, abs=4 * curve.bits.error[-1])
    assert curve.strength.value > 4 * curve.strength.error


def test_a_large_graph_is_sampled_in_parts(monkeypatch):
    monkeypatch.setattr(information_corpus, "MAX_PAIRS", 6)
    assert "over 6 pairs (1)" in of_corpus("temporal", [graph(6)], trials=5).method


def test_corpora_without_a_structure_are_refused():
    with pytest.raises(InputError, match="holds no arguments"):
        of_corpus("srl", [predicate()])
    free = TemporalTask({"inverse": {"CAUSES": "CAUSED"}, "compose": {}})
    with pytest.raises(InputError, match="No table"):
        information_corpus.corpus_curve([graph(3, "CAUSES")], "", free, np.random.default_rng(0))
