import math
from itertools import product

import numpy as np
import pytest

from spacy_partial import Allowed, Chain, InputError, Pattern, Rule, Scores
from spacy_partial.structures.sequence.span_tags import span_tags

BIO = Chain.from_tags(["O", "B", "I"])


def test_long_counts_are_fibonacci_numbers():
    a, b = 1, 1
    for _ in range(2 * 5000):
        a, b = b, a + b
    assert BIO.log_count(BIO.allow([[None] * 5000]))[0] == pytest.approx(math.log(a))


def test_a_label_that_one_of_very_many_paths_uses_is_possible():
    chain = Chain.from_tags(["O", "B-X", "I-X", "B-Y", "I-Y"])
    allowed = chain.allow([["B-X|O", *["I-X|O|B-Y|I-Y"] * 2000]])
    assert chain.possible(allowed)[1:, chain.index["I-X"]].all()


@pytest.mark.parametrize("lengths", [[3], [1, 0, 2], [0, 2, 1, 0]])
def test_complete_labels_are_feasible_just_where_they_are_counted(lengths):
    chain = span_tags(("X",))
    masks = [np.eye(5, dtype=bool)[list(path)] for path in product(range(5), repeat=3)]
    as_many_in_all = np.array([[1, 0, 1, 0, 0], [0, 0, 0, 0, 0], [1, 0, 0, 0, 0]])
    for mask in [*masks, as_many_in_all]:
        allowed = Allowed(np.array(lengths), mask)
        log_z, marginals = chain.sum(Scores(np.zeros((3, 5))), allowed)
        assert np.array_equal(chain.feasible(allowed), log_z > -np.inf)
        assert np.array_equal(chain.possible(allowed), marginals.labels > 0)


@pytest.mark.parametrize("n_types", [2, 4, 11])
def test_chains_of_many_blocks_agree_with_the_pass_in_log_space(n_types):
    """A rule that always holds sends a unit there. Enumeration judges it on small chains."""
    chain, rng = span_tags(tuple("ABCDEFGHIJK"[:n_types])), np.random.default_rng(0)
    lengths, n_labels = np.array([1, 2, 30, 0, 9]), len(chain.labels)
    scores = Scores(rng.normal(0, 4, (42, n_labels)), rng.normal(0, 2, (n_labels, n_labels)))
    mask = rng.random((42, n_labels)) < rng.choice([0.02, 0.5, 1], (42, 1))
    free = Allowed(lengths, np.ones_like(mask))
    mask[np.arange(42), chain.best(Scores(rng.normal(size=mask.shape)), free)] = True
    always = (Rule(True, (Pattern(0, (frozenset(range(n_labels)),)),)),)
    fast = Allowed(lengths, mask)
    slow = fast.with_mask(mask, dict.fromkeys([0, 1, 2, 4], always))
    results = [
        (sums.log_z, *sums.marginals, *chain.decode(scores, allowed)[:2])
        for allowed in (fast, slow)
        for sums in [chain.sum(scores, allowed)]
    ]
    for found, expected in zip(*results):
        np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-300)


def test_a_path_forced_through_terrible_scores_keeps_its_weight():
    scores = Scores(np.array([[0.0, -5000, 0], [0, 0, 0]]))
    sums = BIO.sum(scores, BIO.allow([[None, "I"]]))
    assert sums.log_z.tolist() == [-5000]
    assert sums.marginals.labels.tolist() == [[0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (Scores(np.zeros((3, 3))), "shape"),
        (Scores(np.zeros((2, 3)), np.zeros((2, 2))), "shape"),
        (Scores(np.full((2, 3), np.nan)), "NaN"),
    ],
)
def test_unusable_scores_are_refused(scores, message):
    with pytest.raises(InputError, match=message):
        BIO.best(scores, BIO.allow([[None, None]]))


def test_a_mask_must_fit_its_lengths():
    with pytest.raises(InputError, match="add up to 3"):
        Allowed([3], np.ones((2, 3), dtype=bool))


def test_too_many_entangled_alternatives_are_refused():
    begin = (frozenset({1}),)
    rules = tuple(Rule(True, (Pattern(t, begin), Pattern(t + 30, begin))) for t in range(30))
    with pytest.raises(InputError, match="combinations"):
        BIO.log_count(Allowed([60], np.ones((60, 3), dtype=bool), {0: rules}))
