import numpy as np
import pytest

from spacy_partial.errors import InputError
from spacy_partial.structures import Allowed
from spacy_partial.workflows.schemes import SCHEMES, buy

LENGTHS = np.array([1, 2, 3, 5, 8, 13, 21, 47])
GOLD = Allowed(LENGTHS, np.eye(3, dtype=bool)[np.arange(100) % 3])


def bought(budget, scheme, seed, gold=GOLD):
    return buy(gold, budget, scheme, np.random.default_rng(seed))


def by_unit(flags):
    return np.add.reduceat(flags.astype(int), GOLD.starts[:-1])


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_cost_is_exact(scheme):
    assert [bought(budget, scheme, budget).sum() for budget in range(101)] == list(range(101))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_an_unknown_label_is_never_bought(scheme):
    gold = Allowed(LENGTHS, GOLD.mask | (np.arange(100) < 20)[:, None])
    flags = bought(50, scheme, 0, gold)
    assert (flags.sum(), flags[:20].sum()) == (40, 0)


def test_complete_cuts_one_unit_short_at_most():
    for seed in range(50):
        counts = by_unit(bought(30, "complete", seed))
        assert ((counts > 0) & (counts < LENGTHS)).sum() <= 1


def test_espa_spreads_evenly_over_units_and_places():
    draws = np.array([bought(30, "espa", seed) for seed in range(500)])
    assert all(np.abs(by_unit(flags) - 0.3 * LENGTHS).max() < 2.5 for flags in draws)
    assert draws.mean(axis=0) == pytest.approx(np.full(100, 0.3), abs=0.08)


def test_an_unknown_scheme():
    with pytest.raises(InputError, match="Choose from: complete, espa"):
        bought(30, "random", 0)
