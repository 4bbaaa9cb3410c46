"""The best labels that avoid some clashes, as an integer program for PuLP and HiGHS."""

from collections.abc import Collection
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from .clashes import Clash

_LARGEST_COST = 1e12  # HiGHS takes much larger numbers for infinite


class Solution(NamedTuple):
    """`proven` says that the labels are the best, or, if they are None, that there are none."""

    labels: np.ndarray | None
    proven: bool


def solve(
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
