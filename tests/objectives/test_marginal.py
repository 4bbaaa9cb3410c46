import numpy as np
import pytest
from enumeration import CASES, draw_scores, finite_differences

from spacy_partial import Chain, Contradiction, MarginalLikelihood, Scores


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_gradient(case):
    rng, objective, checked = np.random.default_rng(1), MarginalLikelihood(), 0
    while checked < 6:
        allowed = case.draw(rng)
        if not case.structure.feasible(allowed).all() or allowed.mask.all():
            continue
        scores = draw_scores(rng, case.structure, allowed, extreme=False)

        def loss(scores=scores, allowed=allowed):
            return objective(case.structure, scores, allowed)[0]

        for values, gradient in zip(scores, objective(case.structure, scores, allowed)[1]):
            if values is not None:
                np.testing.assert_allclose(gradient, finite_differences(loss, values), atol=1e-6)
        checked += 1


def test_penalty_gradient():
    objective, weights = MarginalLikelihood(l2=0.7), np.array([1.0, -2.0])
    assert objective.penalty(weights)[0] == pytest.approx(1.75)
    numeric = finite_differences(lambda: objective.penalty(weights)[0], weights)
    np.testing.assert_allclose(objective.penalty(weights)[1], numeric)


def test_nothing_known_teaches_nothing():
    chain = Chain.from_tags(["O", "B", "I"])
    scores = Scores(np.random.default_rng(0).normal(size=(4, 3)))
    loss, gradient = MarginalLikelihood()(chain, scores, chain.allow([[None] * 4]))
    assert loss == 0
    assert not gradient.labels.any()


def test_a_contradiction_is_an_error_and_not_nan():
    chain = Chain.from_tags(["O", "B", "I"])
    with pytest.raises(Contradiction, match="unit 1"):
        MarginalLikelihood()(chain, Scores(np.zeros((3, 3))), chain.allow([["B"], ["O", "I"]]))
