"""Every structure's I_k, against the definition applied to a list of all valid structures."""

import itertools
import math

import numpy as np
import pytest
from enumeration import allow_pairs, valid_bio, valid_order

from spacy_partial.errors import InputError
from spacy_partial.structures import TABLES, Chain, Order
from spacy_partial.structures.information.entropy import assignment_information, chain_information
from spacy_partial.structures.information.particles import count_and_draw, order_trial
from spacy_partial.structures.information.ranking import (
    count_rankings,
    ranking_information,
    ranking_trial,
)

MATRES = TABLES["matres"]
BAND = [(0, 1), (2, 0), (1, 2), (1, 3), (3, 2)]
RING = [(7, 1), (1, 4), (4, 3), (3, 7)]


def by_definition(structures):
    structures = np.unique(list(structures), return_inverse=True)[1].reshape(len(structures), -1)

    def left(known):
        keys = structures[:, known] @ (structures.max() + 1) ** np.arange(len(known))
        counts = np.unique(keys, return_counts=True)[1]
        return counts @ np.log2(counts) / len(structures)

    places = range(structures.shape[1])
    means = [
        np.mean([left(list(known)) for known in itertools.combinations(places, k)])
        for k in range(len(places) + 1)
    ]
    return np.log2(len(structures)) - means


def assert_within_errors(trials, expected):
    errors = np.std(trials, axis=0, ddof=1) / np.sqrt(len(trials))
    assert (np.abs(np.mean(trials, axis=0) - expected) <= 4 * errors + 1e-9).all()


def all_pairs(n_events):
    return np.array(list(itertools.combinations(range(n_events), 2)))


def estimate(pairs, sets, rng):
    return count_and_draw(MATRES, pairs, np.broadcast_to(sets, len(pairs)).copy(), rng)


@pytest.mark.parametrize(("types", "length"), [("X", 1), ("X", 2), ("X", 7), ("XY", 5), ("XYZ", 3)])
def test_bio(types, length):
    tags = ["O", *(f"{prefix}-{name}" for name in types for prefix in "BI")]
    valid = list(filter(valid_bio, itertools.product(tags, repeat=length)))
    assert chain_information(Chain.from_tags(tags), length) == pytest.approx(by_definition(valid))


def test_a_chain_with_a_rule_for_its_end():
    chain = Chain("abc", legal=np.triu(np.ones((3, 3))), last=np.array([False, True, True]))
    valid = [y for y in itertools.combinations_with_replacement("abc", 5) if y[-1] != "a"]
    assert chain_information(chain, 5) == pytest.approx(by_definition(valid))


def test_a_long_chain_ends_at_its_count():
    chain = Chain.from_tags("OBI")
    bits = chain_information(chain, 1000)
    assert bits[-1] == pytest.approx(chain.log_count(chain.allow([[None] * 1000]))[0] / np.log(2))
    assert (np.diff(bits, 2) < 0).all()


@pytest.mark.parametrize(
    ("size", "n_unique", "n_free"),
    [(1, 1, 0), (4, 6, 0), (4, 4, 0), (5, 2, 2), (3, 5, 1), (3, 0, 3)],
)
def test_assignment(size, n_unique, n_free):
    every = itertools.product(range(n_unique + n_free), repeat=size)
    valid = [y for y in every if all(y.count(label) < 2 for label in range(n_unique))]
    assert assignment_information(size, n_unique, n_free) == pytest.approx(by_definition(valid))


@pytest.mark.parametrize("n_items", [2, 3, 4, 5])
def test_ranking(n_items):
    ranks = itertools.permutations(range(n_items))
    valid = [[rank[a] < rank[b] for a, b in all_pairs(n_items)] for rank in ranks]
    assert ranking_information(n_items) == pytest.approx(by_definition(valid))


def test_linear_extensions():
    rng = np.random.default_rng(0)
    pairs = rng.permutation(6)[rng.permutation(all_pairs(6))]
    ranks = np.array(list(itertools.permutations(range(6))))
    agree = np.cumprod(ranks[:, pairs[:, 0]] < ranks[:, pairs[:, 1]], axis=1)
    assert count_rankings(6, pairs).tolist() == [720, *agree.sum(axis=0)]
    assert count_rankings(20, np.array([[3, 1]]))[1] == math.factorial(20) // 2


def test_sampled_ranking():
    rng = np.random.default_rng(0)
    assert_within_errors([ranking_trial(6, rng) for _ in range(2000)], ranking_information(6))


@pytest.mark.parametrize(
    ("name", "pairs"), [("matres", all_pairs(4)), ("matres", BAND), ("interval", RING)]
)
def test_sampled_order(name, pairs):
    table, rng = TABLES[name], np.random.default_rng(0)
    every = itertools.product(table.labels, repeat=len(pairs))
    valid = [y for y in every if valid_order([(*pair, label) for pair, label in zip(pairs, y)])]
    known = np.arange(len(pairs) + 1)
    trials = [order_trial(table, np.array(pairs), known, rng) for _ in range(400)]
    assert_within_errors(trials, by_definition(valid))


def test_sampled_counts_of_a_graph_too_large_to_list():
    # With every pair listed, the labellings are the preorders, whose number is known.
    rng, pairs = np.random.default_rng(0), all_pairs(10)
    pairs = pairs[np.lexsort((-pairs[:, 0], pairs[:, 1]))]
    bits = np.array([estimate(pairs, 15, rng)[0] for _ in range(300)])
    assert_within_errors(2**bits, 8_977_053_873_043)
    assert bits.mean() == pytest.approx(np.log2(8_977_053_873_043), rel=0.015)


def test_sampled_counts_and_draws_respect_what_is_known():
    rng, pairs, order = np.random.default_rng(1), all_pairs(6), Order(MATRES)
    truth = estimate(pairs, 15, rng)[1]
    sets = np.where(np.arange(len(pairs)) % 3 == 0, truth, 15)
    free = allow_pairs(order, [[None] * len(pairs)], pairs)
    log_count = order.log_count(free.with_mask(sets[:, None] & MATRES.bits > 0))[0]
    bits, draws = zip(*(estimate(pairs, sets, rng) for _ in range(200)))
    assert_within_errors(2 ** np.array(bits), np.exp(log_count))
    for drawn in draws:
        assert (drawn & sets).all()
        names = [MATRES.labels[label] for label in np.searchsorted(MATRES.bits, drawn)]
        assert valid_order([(*pair, name) for pair, name in zip(pairs.tolist(), names)])


def test_a_contradiction_has_no_sample():
    cycle, before = np.array([(0, 1), (1, 2), (2, 0)]), 1 << MATRES.labels.index("BEFORE")
    with pytest.raises(InputError, match="no valid labels"):
        estimate(cycle, before, np.random.default_rng(0))
