import math

import numpy as np
import pytest

from spacy_partial import Allowed, InputError, Pattern, Rule, Scores
from spacy_partial.structures import Assignment

ROLES = [f"R{k}" for k in range(20)]
NO_ROLE_TWICE = Assignment(ROLES, ROLES)


def test_counts_at_the_cap_are_permutations():
    allowed = NO_ROLE_TWICE.allow([[None] * 14])
    assert NO_ROLE_TWICE.log_count(allowed)[0] == pytest.approx(math.log(math.perm(20, 14)))


def test_few_unique_labels_allow_any_number_of_arguments():
    roles = Assignment(ROLES, ROLES[:1])
    allowed = roles.allow([[None] * 600])
    assert roles.log_count(allowed)[0] == pytest.approx(math.log(19**600 + 600 * 19**599))
    assert roles.possible(allowed).all()


def test_past_the_cap_only_sums_are_refused():
    allowed = NO_ROLE_TWICE.allow([[None, None], ["R0|R1", "R0|R1", *[None] * 13]])
    scores = Scores(np.zeros(allowed.mask.shape))
    with pytest.raises(InputError, match=r"Unit 1 .* 15 arguments"):
        NO_ROLE_TWICE.sum(scores, allowed)
    decoding = NO_ROLE_TWICE.decode(scores, allowed)
    assert len(set(decoding.labels[2:])) == 15
    assert decoding.probabilities == pytest.approx([0.05] * 2 + [0.5] * 2 + [0.05] * 13)
    assert NO_ROLE_TWICE.possible(allowed).sum(axis=1).tolist() == [20, 20, 2, 2, *[18] * 13]
    crowded = NO_ROLE_TWICE.allow([[None] * 20, [None] * 21])
    assert NO_ROLE_TWICE.feasible(crowded).tolist() == [True, False]


def test_a_role_forced_through_terrible_scores_keeps_its_weight():
    roles = Assignment("ab", "a")
    sums = roles.sum(Scores(np.array([[0.0, -5000], [0, 0]])), roles.allow([[None, "a"]]))
    assert sums.log_z.tolist() == [-5000]
    assert sums.marginals.labels.tolist() == [[0, 1], [1, 0]]


def test_an_unknown_unique_label_is_refused():
    with pytest.raises(InputError, match="'A0' is unknown"):
        Assignment(ROLES, ["A0"])


def test_rules_are_refused_and_not_ignored():
    rules = {0: (Rule(True, (Pattern(0, (frozenset({1}),)),)),)}
    with pytest.raises(InputError, match="rules"):
        NO_ROLE_TWICE.feasible(Allowed([1], np.ones((1, 20)), rules))
