"""Lazy temporal decoding, against the integer program that holds every labelled triangle.

python benchmarks/temporal_decoding.py outputs/time/model-best outputs/time/test.spacy
"""

import argparse
import itertools
import timeit
from collections import defaultdict
from pathlib import Path

import numpy as np
import pulp
import spacy

from spacy_partial.formats import read_corpus
from spacy_partial.structures import Allowed, Order, Scores


def eager_best(order: Order, scores: Scores, allowed: Allowed) -> np.ndarray:
    """The peer: each document whose best labels break a triangle is solved with all of them."""
    values = np.where(allowed.mask, scores.labels, -np.inf)
    labels = values.argmax(axis=1)
    for unit in range(len(allowed.lengths)):
        rows = allowed.rows(unit)
        triangles = _triangles(order, allowed.pairs[rows])
        said = labels[rows].tolist()
        seen = (tuple(view[said[v]] for v, view in triangle) for triangle in triangles)
        if not all(order.table.composition[three] for three in seen):
            labels[rows] = _solve(order, values[rows], triangles)
    return labels


def compare(order: Order, scores: Scores, allowed: Allowed) -> float:
    """Print both times, each the best of three with the solver included. Returns their ratio."""
    lazy = min(timeit.repeat(lambda: order.best(scores, allowed), number=1, repeat=3))
    eager = min(timeit.repeat(lambda: eager_best(order, scores, allowed), number=1, repeat=3))
    print(f"Lazy constraints  {lazy:.3f} s")
    print(f"Every triangle    {eager:.3f} s")
    print(f"Ratio             {eager / lazy:.1f}")
    return eager / lazy


def _triangles(order: Order, pairs: np.ndarray) -> list[tuple]:
    """The sides (a, b), (b, c) and (a, c): each a variable, and its labels read that way."""
    sides, later = {}, defaultdict(list)
    for variable, (a, b) in enumerate(pairs.tolist()):
        sides[a, b] = variable, list(range(len(order.labels)))
        sides[b, a] = variable, order.table.inverse_columns.tolist()
        later[min(a, b)].append(max(a, b))
    return [
        (sides[a, b], sides[b, c], sides[a, c])
        for a, others in later.items()
        for b, c in itertools.combinations(others, 2)
        if (b, c) in sides
    ]


def _solve(order: Order, values: np.ndarray, triangles: list[tuple]) -> np.ndarray:
    problem = pulp.LpProblem("eager", pulp.LpMaximize)
    x = [
        [
            problem.add_variable(f"x{v}_{k}", 0, int(value > -np.inf), cat="Integer")
            for k, value in enumerate(row)
        ]
        for v, row in enumerate(values)
    ]
    finite = np.argwhere(values > -np.inf).tolist()
    problem += pulp.lpSum(float(values[v, k]) * x[v][k] for v, k in finite)
    for row in x:
        problem += pulp.lpSum(row) == 1
    table = order.table.composition
    entries = [(r, s, np.flatnonzero(table[r, s])) for r, s in np.argwhere(~table.all(axis=2))]
    for triangle in triangles:
        ab, bc, ac = ([x[v][k] for k in view] for v, view in triangle)
        for r, s, results in entries:
            problem += ab[r] + bc[s] - pulp.lpSum(ac[t] for t in results) <= 1
    problem.solve(pulp.HiGHS(msg=False, threads=1, gapRel=0))
    return np.array([[column.varValue for column in row] for row in x]).argmax(axis=1)


def violations(order: Order, labels: np.ndarray, allowed: Allowed) -> str:
    triangles = sum(
        not order.table.composition[tuple(view[labels[rows][v]] for v, view in triangle)]
        for rows in map(allowed.rows, range(len(allowed.lengths)))
        for triangle in _triangles(order, allowed.pairs[rows])
    )
    broken = ~order.feasible(allowed.with_mask(np.eye(len(order.labels), dtype=bool)[labels]))
    return f"{triangles} violated triangles; {broken.sum()} of {len(broken)} documents inconsistent"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline")
    parser.add_argument("corpus", type=Path)
    arguments = parser.parse_args()
    nlp = spacy.load(arguments.pipeline)
    pipe, docs = nlp.get_pipe("partial_temporal"), read_corpus(arguments.corpus, nlp)
    stage = pipe.task.stages[-1]
    pairs = [pipe.task.given(pipe.task.marks(doc), 1) for doc in docs]
    problem, scores = pipe.beliefs(docs, stage, pairs)
    order, allowed = problem.structure, problem.evidence
    print("Best labels alone:", violations(order, scores.labels.argmax(axis=1), allowed))
    print("Decoded:          ", violations(order, order.best(scores, allowed), allowed))
    compare(order, scores, allowed)


if __name__ == "__main__":
    main()
