"""Evidence that may be wrong: log-weights, against enumeration and finite differences."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from enumeration import (
    CASES,
    CHAINS,
    COUNTABLE,
    ORDERS,
    SUMMABLE,
    distribution,
    draw_scores,
    enumerate_unit,
    finite_differences,
    total_score,
)

from spacy_partial import Allowed, Chain, InputError, MarginalLikelihood, Perceptron, Scores
from spacy_partial.objectives import ExpectedEntityRatio, PositiveUnlabelled

every_structure = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def draws(case, count):
    """Weighted evidence that can be met, scores, and the scores with the weights added.

    At least every other chain has rules.
    """
    rng = np.random.default_rng(2)
    while count:
        allowed = case.draw(rng)
        if len(allowed.mask) < 2 or not case.structure.feasible(allowed).all():
            continue
        if case in CHAINS.values() and count % 2 and not allowed.rules:
            continue
        count -= 1
        weights = rng.normal(0, 2, allowed.mask.shape)
        scores = draw_scores(rng, case.structure, allowed, extreme=False)
        summed = scores._replace(labels=scores.labels + weights)
        yield replace(allowed, log_weights=weights), scores, summed


def units(allowed):
    return range(len(allowed.lengths))


def best_by_listing(case, scores, allowed):
    return [
        max(
            enumerate_unit(case, allowed, u), key=lambda y: total_score(case, scores, allowed, u, y)
        )
        for u in units(allowed)
    ]


class Independent:
    """The sum of an order or a pairing treats its pairs as independent."""

    def valid(self, labels, allowed, unit):
        return True


@every_structure
def test_best_and_decode(case):
    changed = 0
    for allowed, scores, summed in draws(case, 6):
        expected = list(itertools.chain(*best_by_listing(case, summed, allowed)))
        decoding = case.structure.decode(scores, allowed)
        for labels in (case.structure.best(scores, allowed), decoding.labels):
            assert labels.tolist() == expected
        changed += case.structure.best(scores, allowed.unweighted()).tolist() != expected
        for unit in units(allowed):
            listed = case if case in SUMMABLE.values() else Independent()
            chances, _ = distribution(listed, summed, allowed, unit)
            best = tuple(expected[allowed.rows(unit)])
            for t, label in enumerate(best):
                if case not in CHAINS.values() or case.structure.labels[label][0] not in "IL":
                    start = t
                run = slice(start, t + 1)
                chance = sum(p for labels, p in chances.items() if labels[run] == best[run])
                assert decoding.probabilities[allowed.starts[unit] + t] == pytest.approx(chance)
    assert changed


@every_structure
def test_sum_and_marginals(case):
    listed = case if case in SUMMABLE.values() else Independent()
    for allowed, scores, summed in draws(case, 6):
        sums, marginals = case.structure.sum(scores, allowed), np.zeros(allowed.mask.shape)
        pairs = np.zeros((allowed.mask.shape[1],) * 2)
        for unit in units(allowed):
            chances, log_z = distribution(listed, summed, allowed, unit)
            assert sums.log_z[unit] == pytest.approx(log_z)
            for labels, chance in chances.items():
                for t, label in enumerate(labels):
                    marginals[allowed.starts[unit] + t, label] += chance
                for pair in case.transitions(labels, allowed, unit):
                    pairs[pair] += chance
        np.testing.assert_allclose(sums.marginals.labels, marginals, atol=1e-9)
        if case.structure.has_transitions:
            np.testing.assert_allclose(sums.marginals.transitions, pairs, atol=1e-9)


@every_structure
def test_weights_change_no_count_and_rule_out_no_label(case):
    for allowed, _, _ in draws(case, 3):
        allowed = replace(allowed, log_weights=500 * allowed.log_weights)
        counts, possible = case.structure.log_count(allowed), case.structure.possible(allowed)
        for unit in units(allowed):
            valid = enumerate_unit(case, allowed, unit)
            counted = case if case in COUNTABLE.values() else Independent()
            n_counted = len(enumerate_unit(counted, allowed, unit))
            assert counts[unit] == pytest.approx(math.log(n_counted))
            used = {(t, label) for labels in valid for t, label in enumerate(labels)}
            assert set(zip(*np.nonzero(possible[allowed.rows(unit)]))) == used
        assert np.array_equal(case.structure.propagate(allowed).log_weights, allowed.log_weights)


def check_gradient(objective, structure, scores, allowed, tolerance=1e-6):
    def loss():
        return objective(structure, scores, allowed)[0]

    for values, gradient in zip(scores, objective(structure, scores, allowed)[1]):
        if values is not None:
            numeric = finite_differences(loss, values)
            np.testing.assert_allclose(numeric, 0 if gradient is None else gradient, atol=tolerance)
    assert loss() != pytest.approx(objective(structure, scores, allowed.unweighted())[0])


@pytest.mark.parametrize(
    "objective",
    [MarginalLikelihood(), Perceptron(), Perceptron(local=True)],
    ids=["marginal", "perceptron", "local"],
)
@every_structure
def test_gradient(case, objective):
    for allowed, scores, _ in draws(case, 1 if case in ORDERS.values() else 2):
        check_gradient(objective, case.structure, scores, allowed)


@pytest.mark.parametrize("objective", [PositiveUnlabelled(), ExpectedEntityRatio()])
def test_gradient_of_the_losses_for_marks_on_spans_only(objective):
    case = CHAINS["biluo"]
    for allowed, scores, _ in draws(case, 2):
        check_gradient(objective.assuming({"X": 0.6}), case.structure, scores, allowed, 1e-4)


def test_the_loss_of_a_mark_that_may_be_wrong():
    """The model gives the labels 3/4 and 1/4, and each explains the mark with its own chance."""
    allowed = Allowed([1], np.ones((1, 2)), log_weights=np.log([[0.1, 0.9]]))
    loss, _ = MarginalLikelihood()(Chain("ab"), Scores(np.log([[3.0, 1.0]])), allowed)
    assert loss == pytest.approx(-math.log(0.75 * 0.1 + 0.25 * 0.9))


@pytest.mark.parametrize("weights", [[[0.0]], [[0, -np.inf]], [[0, np.nan]]])
def test_bad_weights_are_explained(weights):
    with pytest.raises(InputError, match="finite log_weights in the shape of the mask"):
        Allowed([1], np.ones((1, 2)), log_weights=weights)
