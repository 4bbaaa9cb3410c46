"""The two annotation schemes of Ning et al. 2019 (figure 5), at exactly equal cost."""

import numpy as np

from ..errors import InputError, quote
from ..structures import Allowed

SCHEMES = ("complete", "espa")


def buy(gold: Allowed, budget: float, scheme: str, rng: np.random.Generator) -> np.ndarray:
    """bool (n_variables,): which labels `budget` per cent of those in `gold` buys.

    complete: whole units in random order, the last one cut short.
    espa: the same share of every unit, at random places.
    """
    if scheme not in SCHEMES:
        raise InputError(f"Unknown scheme {quote(scheme)}. Choose from: {', '.join(SCHEMES)}.")
    n_units = len(gold.lengths)
    labelled = np.flatnonzero(~gold.mask.all(axis=1))
    unit = np.repeat(np.arange(n_units), gold.lengths)[labelled]
    if scheme == "complete":
        turn = rng.permutation(n_units)[unit]
    else:
        # A unit's labels fall due at even steps from a random start, in random order.
        sizes = np.bincount(unit, minlength=n_units)
        rank = (
            np.argsort(np.lexsort((rng.random(len(unit)), unit))) - (sizes.cumsum() - sizes)[unit]
        )
        turn = (rank + rng.random(n_units)[unit]) / sizes[unit]
    bought = np.zeros(len(gold.mask), dtype=bool)
    bought[labelled[np.argsort(turn, kind="stable")[: round(len(labelled) * budget / 100)]]] = True
    return bought
