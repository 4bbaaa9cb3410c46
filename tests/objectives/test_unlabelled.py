from itertools import pairwise, product

import numpy as np
import pytest
from enumeration import finite_differences

from spacy_partial import InputError, MarginalLikelihood, Scores
from spacy_partial.objectives import ExpectedEntityRatio, PositiveUnlabelled
from spacy_partial.structures.sequence.span_tags import span_tags

TAGS = span_tags(("X", "Y"))
MARKED = TAGS.allow([[None, "U-X", None, None]])


@pytest.fixture
def scores():
    rng = np.random.default_rng(0)
    return Scores(rng.normal(size=(4, 9)), rng.normal(size=(9, 9)))


def weighted_paths(scores):
    for path in product(range(9), repeat=4):
        pairs = list(pairwise(path))
        if TAGS.first[path[0]] and TAGS.last[path[-1]] and all(TAGS.legal[p] for p in pairs):
            total = scores.labels[range(4), path].sum() + sum(scores.transitions[p] for p in pairs)
            yield [TAGS.labels[tag] for tag in path], np.exp(total)


def test_an_unmarked_span_costs_the_chance_of_being_overlooked(scores):
    paths, rates = list(weighted_paths(scores)), {"X": 0.3}
    likelihood = sum(
        weight * 0.7 ** (tags.count("U-X") + tags.count("B-X") - 1)
        for tags, weight in paths
        if tags[1] == "U-X"
    ) / sum(weight for _, weight in paths)
    loss, _ = PositiveUnlabelled().assuming(rates)(TAGS, scores, MARKED)
    assert loss == pytest.approx(-np.log(likelihood))


@pytest.mark.parametrize("ratio", [0.05, 0.95])
def test_the_ratio_is_a_hinge_on_the_expected_share(scores, ratio):
    paths = list(weighted_paths(scores))
    inside = sum(weight * sum(tag[2:] == "X" for tag in tags) for tags, weight in paths)
    share = inside / sum(weight for _, weight in paths) / 4
    loss, _ = ExpectedEntityRatio(margin=0.01, weight=2).assuming({"X": ratio})(
        TAGS, scores, MARKED
    )
    plain, _ = MarginalLikelihood()(TAGS, scores, MARKED)
    assert loss - plain == pytest.approx(2 * 4 * (abs(share - ratio) - 0.01), rel=1e-4)


@pytest.mark.parametrize("kind", [PositiveUnlabelled, ExpectedEntityRatio])
@pytest.mark.parametrize("said", [[None, "U-X", None, None], ["B-X|U-X", None, "O|U-Y", None]])
def test_gradient(scores, kind, said):
    objective, allowed = kind().assuming({"X": 0.02, "Y": 0.03}), TAGS.allow([said])
    for values, gradient in zip(scores, objective(TAGS, scores, allowed)[1]):
        numeric = finite_differences(lambda: objective(TAGS, scores, allowed)[0], values)
        np.testing.assert_allclose(gradient, numeric, atol=1e-5)


@pytest.mark.parametrize("kind", [PositiveUnlabelled, ExpectedEntityRatio])
def test_with_no_assumption_it_is_the_marginal_likelihood(scores, kind):
    assert kind()(TAGS, scores, MARKED)[0] == MarginalLikelihood()(TAGS, scores, MARKED)[0]
    assert not kind().reads_unmarked


def test_a_suggested_span_costs_nothing(scores):
    allowed = TAGS.allow([["O", "O|U-X|U-Y", "O", "O"]])
    loss, _ = PositiveUnlabelled().assuming({"X": 0.9, "Y": 0.9})(TAGS, scores, allowed)
    assert loss == pytest.approx(MarginalLikelihood()(TAGS, scores, allowed)[0])


def test_per_cent_is_refused():
    with pytest.raises(InputError, match="from 0 up to 1"):
        PositiveUnlabelled(rate=25)
    with pytest.raises(InputError, match="between 0 and 1"):
        ExpectedEntityRatio(ratio=15)
