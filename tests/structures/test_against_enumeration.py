import math

import numpy as np
import pytest
from enumeration import (
    CASES,
    CHAINS,
    COUNTABLE,
    SUMMABLE,
    distribution,
    draw_scores,
    enumerate_unit,
    total_score,
)

from spacy_partial import Contradiction


def draws(case, count=80):
    rng = np.random.default_rng(0)
    for _ in range(count):
        allowed = case.draw(rng)
        yield allowed, draw_scores(rng, case.structure, allowed)


def units(allowed):
    return range(len(allowed.lengths))


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_best(case):
    outcomes = set()
    for allowed, scores in draws(case):
        valid = [enumerate_unit(case, allowed, unit) for unit in units(allowed)]
        tops = [
            max(
                (total_score(case, scores, allowed, unit, y) for y in valid[unit]),
                default=-math.inf,
            )
            for unit in units(allowed)
        ]
        outcomes.add(-math.inf in tops)
        if -math.inf in tops:
            with pytest.raises(Contradiction):
                case.structure.best(scores, allowed)
            continue
        best = case.structure.best(scores, allowed)
        for unit in units(allowed):
            labels = tuple(best[allowed.rows(unit)].tolist())
            assert labels in valid[unit]
            assert total_score(case, scores, allowed, unit, labels) == pytest.approx(tops[unit])
    assert outcomes == {True, False}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_count_and_possible(case):
    for allowed, _ in draws(case):
        counts = np.exp(case.structure.log_count(allowed))
        feasible, possible = case.structure.feasible(allowed), case.structure.possible(allowed)
        for unit in units(allowed):
            valid = enumerate_unit(case, allowed, unit)
            assert case not in COUNTABLE.values() or counts[unit] == pytest.approx(len(valid))
            assert feasible[unit] == bool(valid)
            used = {(t, label) for labels in valid for t, label in enumerate(labels)}
            assert set(zip(*np.nonzero(possible[allowed.rows(unit)]))) == used


@pytest.mark.parametrize("case", SUMMABLE.values(), ids=SUMMABLE)
def test_sum(case):
    for allowed, scores in draws(case):
        sums = case.structure.sum(scores, allowed)
        marginals = np.zeros(allowed.mask.shape)
        pairs = np.zeros((allowed.mask.shape[1],) * 2)
        for unit in units(allowed):
            probabilities, log_z = distribution(case, scores, allowed, unit)
            assert sums.log_z[unit] == pytest.approx(log_z)
            for labels, probability in probabilities.items():
                for t, label in enumerate(labels):
                    marginals[allowed.starts[unit] + t, label] += probability
                for pair in case.transitions(labels, allowed, unit):
                    pairs[pair] += probability
        np.testing.assert_allclose(sums.marginals.labels, marginals, atol=1e-9)
        assert not sums.marginals.labels[~case.structure.possible(allowed)].any()
        if case.structure.has_transitions:
            np.testing.assert_allclose(sums.marginals.transitions, pairs, atol=1e-9)


@pytest.mark.parametrize("case", CHAINS.values(), ids=CHAINS)
def test_probability_of_each_run(case):
    checked = 0
    for allowed, scores in draws(case):
        if (case.structure.sum(scores, allowed).log_z == -np.inf).any():
            continue
        decoding = case.structure.decode(scores, allowed)
        for unit in units(allowed):
            probabilities, _ = distribution(case, scores, allowed, unit)
            best = tuple(decoding.labels[allowed.rows(unit)].tolist())
            for t, label in enumerate(best):
                if case.structure.labels[label][0] not in "IL":
                    start = t
                run = slice(start, t + 1)
                expected = sum(p for labels, p in probabilities.items() if labels[run] == best[run])
                assert decoding.probabilities[allowed.starts[unit] + t] == pytest.approx(expected)
                checked += 1
    assert checked > 50
