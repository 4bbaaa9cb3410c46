"""The best valid labels for one document: an integer program for PuLP and HiGHS, whose
constraints are added only as they are broken.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from .clashes import Clash, path_clashes, triangle_clashes
from .closure import Closure, SearchTooLong
from .composition import CompositionTable

_LARGEST_COST = 1e12  # HiGHS takes much larger numbers for infinite
MAX_CLASHES = 50_000  # bounds memory, however long the time limit


class Solution(NamedTuple):
    """`proven` says that the labels are the best, or, if they are None, that there are none."""

    labels: np.ndarray | None
    proven: bool


def _solve(
    values: np.ndarray, variables: list[int], clashes: Collection[Clash], deadline: float
) -> Solution:
    """Label `variables`, which are rows of `values` and include all that the clashes name."""
    import pulp

    costs = values[variables].max(axis=1, keepdims=True) - values[variables]
    allowed = costs < np.inf
    # The solver's tolerances are absolute.
    if largest := costs[allowed].max():
        costs = costs / largest * np.clip(largest, 1.0, _LARGEST_COST)
    problem = pulp.LpProblem("order", pulp.LpMinimize)
    chosen: dict[int, dict[int, Any]] = {variable: {} for variable in variables}
    for row, label in np.argwhere(allowed).tolist():
        column = problem.add_variable(f"x{row}_{label}", 0, 1, cat="Integer")
        chosen[variables[row]][label] = column
    columns = [column for row in chosen.values() for column in row.values()]
    problem += pulp.lpSum(cost * column for cost, column in zip(costs[allowed].tolist(), columns))
    for options in chosen.values():
        problem += pulp.lpSum(options.values()) == 1
    for clash in clashes:
        terms = [x for v, labels in clash for k, x in chosen[v].items() if labels >> k & 1]
        problem += pulp.lpSum(terms) <= len(clash) - 1
        if monotonic() >= deadline:
            return Solution(None, False)

    # The relaxation costs a tenth as much, and its answer is usually whole already.
    shares = np.zeros(costs.shape)
    for integer in (False, True):
        found, proven = _run(problem, integer, deadline)
        if not found:
            return Solution(None, proven)
        shares[allowed] = [column.varValue for column in columns]
        if shares.max(axis=1).min() > 1 - 1e-6:
            break
    return Solution(shares.argmax(axis=1), proven)


def _run(problem: Any, integer: bool, deadline: float) -> tuple[bool, bool]:
    """Whether the problem's variables now hold a solution, and whether the solver finished."""
    import highspy
    import pulp

    if (seconds := deadline - monotonic()) <= 0:
        return False, False
    options = {} if integer else {"presolve": "off"}
    solver = pulp.HiGHS(
        mip=integer, msg=False, threads=1, gapRel=0, gapAbs=0, timeLimit=seconds, **options
    )
    # Worker threads hang a forked process, hence one thread. But HiGHS keeps its pool of threads
    # and refuses to solve with another number, so we neither inherit a pool nor leave one.
    highspy.Highs.resetGlobalScheduler(False)
    try:
        result = problem.solve(solver)
    finally:
        highspy.Highs.resetGlobalScheduler(False)
    if hasattr(result, "has_solution"):  # PuLP 4
        return bool(result.has_solution), result.status in (1, -1)
    return problem.sol_status in (1, 2), problem.sol_status in (1, -1)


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
            solution = _solve(values, variables, clashes, deadline)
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
