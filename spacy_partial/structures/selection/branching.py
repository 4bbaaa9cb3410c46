"""Rules, which speak of several variables, as masks that share no structure."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...errors import InputError
from ..base import Allowed, Pattern, Rule

MAX_BRANCHES = 1_024  # of one unit, each of which costs as much as the unit

Branch = dict[int, frozenset[int]]  # the labels left to each variable that a rule speaks of


def branches(allowed: Allowed, unit: int) -> Allowed:
    """A unit for each way in which this one can meet its rules."""
    alone = allowed.take(np.array([unit]))
    ways = _ways(alone.mask, allowed.rules[unit])
    masks = np.tile(alone.mask, (len(ways), 1, 1))
    for mask, way in zip(masks, ways):
        for variable, labels in way.items():
            mask[variable] = np.isin(np.arange(mask.shape[1]), list(labels))
    pairs = None if alone.pairs is None else np.tile(alone.pairs, (len(ways), 1))
    return Allowed(alone.lengths.repeat(len(ways)), masks.reshape(-1, masks.shape[2]), {}, pairs)


def _ways(mask: np.ndarray, rules: Sequence[Rule]) -> list[Branch]:
    ways: list[Branch] = [{}]
    for rule in rules:
        matching, others = [], ways
        for pattern in rule.patterns:
            parts = [part for way in others for part in _divided(way, pattern, mask)]
            matching += [way for way, matches in parts if matches]
            others = [way for way, matches in parts if not matches]
        ways = matching if rule.required else others
        if len(ways) > MAX_BRANCHES:
            raise InputError(
                f"The alternatives in one sentence combine in more than {MAX_BRANCHES:,} ways. "
                "Decide some of them."
            )
    return ways


def _divided(way: Branch, pattern: Pattern, mask: np.ndarray) -> Iterator[tuple[Branch, bool]]:
    """The part that matches, and a part for each variable at which a match can first fail."""
    for variable, wanted in enumerate(pattern.label_sets, pattern.start):
        left = way.get(variable) or frozenset(np.flatnonzero(mask[variable]).tolist())
        if left - wanted:
            yield way | {variable: left - wanted}, False
            way = way | {variable: left & wanted}
        if not left & wanted:
            return
    yield way, True
