"""Problems that hold both vectors and log-weights."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from enumeration import CASES, distribution
from thinc.api import Model, fix_random_seed
from toy_problems import FEATURES, toy_problem

from spacy_partial import Allowed, InputError, MarginalLikelihood, Scores
from spacy_partial.learning import Learner, Recipe, Schedule, fit
from spacy_partial.models import SparseModel
from spacy_partial.models.neural import NeuralModel
from spacy_partial.problems import Problem, Vectors

WIDTH, N_ROWS = 3, 4
NAMES = ["biluo-one-type", "free", "few-unique", "matres"]
each_structure = pytest.mark.parametrize("name", NAMES)


def draw(name, seed=0, n_anchors=1):
    """There are more variables than vectors, so that some share one. A chain has rules."""
    case, rng = CASES[name], np.random.default_rng(seed)
    while True:
        allowed = case.draw(rng)
        is_rich = len(allowed.mask) > N_ROWS and np.count_nonzero(allowed.lengths) > 1
        has_rules = allowed.rules or not case.structure.has_transitions
        if is_rich and has_rules and case.structure.feasible(allowed).all():
            break
    size, table = len(allowed.mask), rng.normal(size=(N_ROWS, WIDTH)).astype(np.float32)
    vectors = Vectors(table, rng.integers(N_ROWS, size=(size, n_anchors)), np.zeros_like(table))
    evidence = replace(allowed, log_weights=rng.normal(size=allowed.mask.shape))
    words = rng.integers(1, 4, (size, 1)).astype(np.uint64)
    return toy_problem(case.structure, words, evidence, vectors)


def parameters(model):
    return [(node, name) for node in model.dense["toy"].walk() for name in node.param_names]


def model_for(problem):
    fix_random_seed(0)
    encoder, rng = Model("unused", None, dims={"nO": WIDTH}), np.random.default_rng(1)
    model = NeuralModel(encoder, 4, ["lower"], 0.1)
    features = replace(FEATURES, n_anchors=problem.inputs.vectors.rows.shape[1])
    model.start_stage("toy", features, problem.structure)
    for node, name in parameters(model):
        node.get_param(name)[:] = rng.normal(size=node.get_param(name).shape)
    return model


def loss_of(model, problem):
    scores, _ = model.score(problem, is_train=False)
    return MarginalLikelihood()(problem.structure, scores, problem.evidence)[0]


def slopes(function, values, step=2e-3):
    """Finite differences with a step that single precision can resolve."""
    gradient = np.zeros(values.shape)
    for at in np.ndindex(values.shape):
        original = values[at]
        for sign in (1, -1):
            values[at] = original + sign * step
            gradient[at] += sign * function() / (2 * step)
        values[at] = original
    return gradient


@pytest.mark.parametrize("n_anchors", [1, 2])
@each_structure
def test_the_gradients_of_the_vectors_and_the_dense_weights(name, n_anchors):
    problem, weight = draw(name, n_anchors=n_anchors), 0.5
    model, vectors = model_for(problem), problem.inputs.vectors
    Learner(model, MarginalLikelihood()).update(problem, 0.0, weight)
    dense = [(node.get_param(key), node.get_grad(key)) for node, key in parameters(model)]
    for values, gradient in [(vectors.table, vectors.gradient), *dense]:
        expected = slopes(lambda: weight * loss_of(model, problem), values)
        assert np.abs(expected).max() > 0.02
        np.testing.assert_allclose(gradient, expected, atol=3e-3, rtol=3e-3)


@pytest.mark.parametrize("name", NAMES[:-1])
def test_the_model_weighs_each_structure_by_its_vectors_and_the_evidence(name):
    problem = draw(name)
    model, vectors, evidence = model_for(problem), problem.inputs.vectors, problem.evidence
    weights, bias = map(model.dense["toy"].get_param, "Wb")
    scores = Scores(vectors.table[vectors.rows[:, 0]] @ weights.T + bias + evidence.log_weights)
    expected = np.zeros(evidence.mask.shape)
    for unit in range(problem.n_units):
        for labels, chance in distribution(CASES[name], scores, evidence, unit)[0].items():
            expected[np.arange(len(problem))[evidence.rows(unit)], list(labels)] += chance
    marginals = Learner(model, MarginalLikelihood()).marginals(problem)
    np.testing.assert_allclose(marginals, expected, atol=1e-5)


@each_structure
def test_pickling_slicing_and_joining_keep_the_loss_of_each_unit(name):
    first, second = draw(name), draw(name, seed=1)
    plain, model = second.given(second.evidence.unweighted()), model_for(first)

    def losses(problem):
        return [loss_of(model, problem.take(np.array([u]))) for u in range(problem.n_units)]

    joined = pickle.loads(pickle.dumps(Problem.join([first, plain, second]).detached()))
    expected = losses(first) + losses(plain) + losses(second)
    assert losses(plain) != pytest.approx(losses(second), abs=1e-2)
    assert losses(joined) == pytest.approx(expected, abs=1e-4)
    assert loss_of(model, joined) == pytest.approx(sum(expected), abs=1e-4)
    backwards = joined.take(np.arange(joined.n_units)[::-1])
    assert losses(backwards) == pytest.approx(expected[::-1], abs=1e-4)
    assert joined.owners.tolist() == [0] * len(first) + [1] * len(plain) + [2] * len(second)


def test_log_weights_alone_teach_a_model():
    chain, words = CASES["free"].structure, np.arange(1, 4, dtype=np.uint64)[:, None]
    evidence = Allowed([1, 1, 1], np.ones((3, 3)), log_weights=np.log(0.1 + 0.7 * np.eye(3)[::-1]))
    problem, model = toy_problem(chain, words, evidence), SparseModel(["lower"], 0.25, 100)
    model.start_stage("toy", FEATURES, chain)
    recipe = Recipe(model, MarginalLikelihood(), Schedule.of_epochs(5, 3, 0.0))
    learner = fit(problem, recipe, np.random.default_rng(0))
    assert learner.best(problem.unconstrained()).tolist() == [2, 1, 0]


def test_a_neural_model_refuses_a_problem_without_vectors():
    problem = draw("free")
    bare = replace(problem, inputs=problem.inputs._replace(vectors=None))
    with pytest.raises(InputError, match="the problem has none"):
        model_for(problem).predict(bare)
