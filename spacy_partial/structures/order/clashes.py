"""Small reasons why a labelling of one document's pairs is not valid."""

from collections.abc import Iterator
from functools import lru_cache
from time import monotonic

import numpy as np

from .closure import Closure, renumbered
from .composition import CompositionTable

# Variables, each with a set of labels. They cannot all take a label from their sets.
Clash = tuple[tuple[int, int], ...]

_MAX_TRIANGLES = 5000  # in one round


def triangle_clashes(table: CompositionTable, pairs: np.ndarray, labels: np.ndarray) -> set[Clash]:
    """The clashes among three listed pairs."""
    from . import closure_kernels

    n_events, (sources, targets) = pairs.max() + 1, pairs.T
    matrix = np.full((n_events, n_events), -1, dtype=np.int8)
    matrix[sources, targets], matrix[targets, sources] = labels, table.inverse_columns[labels]
    triangles = np.empty((_MAX_TRIANGLES, 3), dtype=np.int64)
    found = closure_kernels.broken_triangles(pairs, matrix, table.composition, triangles)
    if not found:
        return set()
    variables = np.empty(matrix.shape, dtype=np.int32)
    variables[sources, targets] = variables[targets, sources] = np.arange(len(pairs))
    starts, ends = triangles[:found, [0, 1, 0]], triangles[:found, [1, 2, 2]]
    sides = variables[starts, ends]
    flipped = sources[sides] != starts
    return {
        tuple(sorted(zip(three, sets)))
        for three, said, flips in zip(sides.tolist(), labels[sides].tolist(), flipped.tolist())
        for sets in _widened_triangle(table, tuple(said), tuple(flips))
    }


def path_clashes(
    table: CompositionTable, pairs: np.ndarray, labels: np.ndarray, deadline: float
) -> Iterator[Clash]:
    """Clashes of any size: at least one, unless the labelling is valid."""
    sets, every = table.bits[labels], table.bits.sum()
    while not (closure := Closure(table, pairs, sets)).consistent:
        blamed = closure.blamed()
        blamed = blamed[sets[blamed] != every]
        widened = _widened(table, pairs[blamed], sets[blamed], deadline)
        needed = widened != every
        yield tuple(zip(blamed[needed].tolist(), widened[needed].tolist()))
        if monotonic() >= deadline:
            return
        sets[blamed[needed]] = every


def _widened(
    table: CompositionTable, pairs: np.ndarray, sets: np.ndarray, deadline: float = np.inf
) -> np.ndarray:
    """Contradictory sets, grown while they stay so: one constraint then rules out more."""
    pairs, sets = renumbered(pairs)[1], sets.copy()
    # Freeing whole pairs comes first, since a short clash is worth more than a wide one.
    for additions in ([table.bits.sum()], table.bits):
        for variable in range(len(pairs)):
            for addition in additions:
                if addition & ~(before := sets[variable]) and monotonic() < deadline:
                    sets[variable] |= addition
                    if Closure(table, pairs, sets).consistent:
                        sets[variable] = before
    return sets


@lru_cache(maxsize=4096)
def _widened_triangle(
    table: CompositionTable, labels: tuple[int, ...], flips: tuple[bool, ...]
) -> set[tuple[int, ...]]:
    """Forbidden sets around the labels of (a, b), (b, c) and (a, c), grown from each side."""
    views = [table.inverse_columns if flip else np.arange(len(table.labels)) for flip in flips]
    allowed, boxes = table.composition[np.ix_(*views)], set()
    for first in range(3):
        box = [np.array([label]) for label in labels]
        for side in (first, (first + 1) % 3, (first + 2) % 3):
            box[side] = np.arange(len(table.labels))
            others = tuple(axis for axis in range(3) if axis != side)
            box[side] = np.flatnonzero(~allowed[np.ix_(*box)].any(axis=others))
        boxes.add(tuple(int(table.bits[columns].sum()) for columns in box))
    return boxes
