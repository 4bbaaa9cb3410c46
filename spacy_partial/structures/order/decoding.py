"""The best valid labels for one document, by adding constraints only as they are broken."""

from collections import defaultdict
from collections.abc import Iterator
from time import monotonic

import numpy as np

from .clashes import Clash, path_clashes, triangle_clashes
from .closure import Closure, SearchTooLong
from .composition import CompositionTable
from .ilp import Solution, solve

MAX_CLASHES = 50_000  # bounds memory, however long the time limit


def decode_document(
    table: CompositionTable, pairs: np.ndarray, values: np.ndarray, time_limit: float
) -> Solution:
    """`values` holds -inf for what is not allowed. Labels, if there are any, are always valid."""
    allowed = values > -np.inf
    if not allowed.all():
        allowed = Closure(table, pairs, allowed @ table.bits).mask()
        if not allowed.any():
            return Solution(None, True)
        values = np.where(allowed, values, -np.inf)
    labels, proven = values.argmax(axis=1), True
    known: set[Clash] = set()
    deadline = monotonic() + time_limit
    while new := triangle_clashes(table, pairs, labels) or set(
        path_clashes(table, pairs, labels, deadline)
    ):
        known |= new
        if not proven or monotonic() >= deadline or len(known) > MAX_CLASHES:
            return _repair(table, pairs, values, labels)
        for variables, clashes in _components(known, new):
            solution = solve(values, variables, clashes, deadline)
            if solution.labels is not None:
                labels[variables] = solution.labels
            elif solution.proven:
                return solution
            proven &= solution.proven
    return Solution(labels, proven)


def _components(known: set[Clash], new: set[Clash]) -> Iterator[tuple[list[int], list[Clash]]]:
    """The groups of clashes that share variables and hold a new clash, the smallest first."""
    touching = defaultdict(list)
    for clash in known:
        for variable, _ in clash:
            touching[variable].append(clash)
    groups, seen = [], set()
    for first in sorted({clash[0][0] for clash in new}):
        if first in seen:
            continue
        seen.add(first)
        variables, clashes = [first], set()
        for variable in variables:
            clashes.update(touching[variable])
            reached = {other for clash in touching[variable] for other, _ in clash} - seen
            seen |= reached
            variables.extend(reached)
        groups.append((sorted(variables), sorted(clashes)))
    return iter(sorted(groups, key=lambda group: len(group[1])))


def _repair(
    table: CompositionTable, pairs: np.ndarray, values: np.ndarray, labels: np.ndarray
) -> Solution:
    """Keep the surest of `labels`, and give each other pair the best label that still fits."""
    allowed, rows = values > -np.inf, np.arange(len(labels))
    others = values.copy()
    others[rows, labels] = -np.inf
    margins = values[rows, labels] - others.max(axis=1)
    others[rows, labels] = np.inf
    choices = table.bits[np.argsort(-others, axis=1, kind="stable")]
    # Pairs that may take any label come last: they are the least likely to be left with none.
    order = np.lexsort((-margins, allowed.all(axis=1)))
    closure = Closure(table, pairs, allowed @ table.bits)
    # Chosen labels can lead into a dead end, which the vague label, implying least, seldom does.
    for attempt in (choices[order], cautious_choices(table, len(order))):
        try:
            found = closure.complete(order, attempt)
        except SearchTooLong:
            continue
        if found is None:
            return Solution(None, True)
        labels[order] = np.searchsorted(table.bits, found)
        return Solution(labels, False)
    return Solution(None, False)


def cautious_choices(table: CompositionTable, n_pairs: int) -> np.ndarray:
    """For each pair, every label as a set, with the vague one first."""
    first = np.argsort([label != table.vague for label in table.labels], kind="stable")
    return np.tile(table.bits[first], (n_pairs, 1))
