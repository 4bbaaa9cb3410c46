"""`fit`: training on a Problem that is in memory, step for step as `spacy train` does on Docs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
from spacy.util import minibatch
from thinc.api import Optimizer, fix_random_seed

from ..errors import InputError
from ..models import SparseModel
from ..objectives import Objective, SpanOnlyLikelihood
from ..problems import Problem
from .learner import Learner
from .span_only import assume

Batcher = Callable[[Iterable[Any]], Iterable[Sequence[Any]]]


class Schedule(NamedTuple):
    """The `[training]` block of a config. A limit of 0 is none.

    batcher, optimizer: functions that make them, since each may keep count of its steps.
    """

    batcher: Callable[[], Batcher]
    max_steps: int
    max_epochs: int
    dropout: float
    optimizer: Callable[[], Optimizer] | None = None

    @staticmethod
    def of_epochs(epochs: int, batch_size: int, dropout: float) -> "Schedule":
        """`batch_size` counts units."""
        return Schedule(partial(partial, minibatch, size=batch_size), 0, epochs, dropout)


class Recipe(NamedTuple):
    """All that decides what is learned from a problem. `model` has its stage started."""

    model: SparseModel
    objective: Objective
    schedule: Schedule


def fit(problem: Problem, recipe: Recipe, rng: np.random.Generator) -> Learner:
    """Train a copy of the recipe's model. The problem has the inputs that this model reads."""
    objective, schedule = recipe.objective, recipe.schedule
    if isinstance(objective, SpanOnlyLikelihood) and not objective.assumed:
        assumption = assume(objective, problem, lambda: (problem, partial(fit_trial, recipe)))
        objective = objective.assuming(assumption.values) if assumption else objective
    learner = Learner(recipe.model.copy(), objective)
    problem = learner.instructive(problem)
    learner.corpus_size, learner.model.rng = len(problem), rng
    optimizer = None
    if schedule.optimizer and learner.model.layers:
        fix_random_seed(int(rng.integers(2**31)))  # Thinc's dropout draws from NumPy's global one
        optimizer = schedule.optimizer()
    for units in islice(_batches(problem, schedule, rng), schedule.max_steps or None):
        learner.update(problem.take(units), schedule.dropout)
        learner.model.finish_update(optimizer)
        if optimizer:
            optimizer.step_schedules()
    return learner


def fit_trial(recipe: Recipe, problem: Problem, objective: Objective) -> Learner:
    """One of the fits that choose what to assume of unmarked text."""
    return fit(problem, recipe._replace(objective=objective), np.random.default_rng(0))


def _batches(
    problem: Problem, schedule: Schedule, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The units of each step, in a new order each epoch."""
    if not problem.n_units:
        return
    # A batcher asks its items only for their length, and a range can hold its unit's number too.
    units = [range(k, k + size) for k, size in enumerate(problem.evidence.lengths.tolist())]
    batcher = schedule.batcher()
    for _ in range(schedule.max_epochs) if schedule.max_epochs else count():
        batches = list(batcher([units[k] for k in rng.permutation(len(units)).tolist()]))
        if not batches:
            raise InputError("The batcher leaves out every example. Set discard_oversize = false.")
        yield from (np.array([unit.start for unit in batch]) for batch in batches)
