"""One run of "partial or complete?": buy labels, learn, and score."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...learning import Learner, Recipe, Schedule, fit, self_train
from ...objectives import MarginalLikelihood, Perceptron
from ...problems import Problem
from ...stages import Counts, Stage
from ...structures import Allowed
from ..schemes import SCHEMES, buy

RECORD_VERSION = 1
LEARNERS = {
    "marginal": "marginal likelihood over the labels that are known",
    "sspan": "a local averaged perceptron, with one round of constrained self-training (SSPAN, "
    "which on untouched structures is CoDL)",
}

# With no config, a run is short, since a sweep makes a thousand.
_EPOCHS = 6
# A perceptron loses up to ten points of F1 with the larger batch. AdaGrad loses none.
_VARIABLES_A_BATCH = {"marginal": 200, "sspan": 30}


class Run(NamedTuple):
    budget: float
    repeat: int
    scheme: str


def short_recipe(recipe: Recipe, learner: str, pool: Problem) -> Recipe:
    """The recipe's model under the learner's loss, for a few epochs of small batches."""
    batch_size = math.ceil(_VARIABLES_A_BATCH[learner] / pool.evidence.lengths.mean())
    if learner == "sspan":
        return Recipe(
            recipe.model, Perceptron(local=True), Schedule.of_epochs(_EPOCHS, batch_size, 0)
        )
    schedule = Schedule.of_epochs(_EPOCHS, batch_size, recipe.schedule.dropout)
    return Recipe(recipe.model, MarginalLikelihood(recipe.objective.l2), schedule)


@dataclass
class Study:
    """The corpora as arrays, with their attributes extracted once. The first test set decides.

    recipe: how every run learns. `features` are the templates of its model, for the report.
    config: a digest of the user's config, if the recipe comes from one.
    """

    task: str
    stage: Stage
    learner: str
    recipe: Recipe
    features: Sequence[str]
    seed: int
    initial: Problem
    pool: Problem
    tests: Mapping[str, Problem]
    config: str | None = None

    def run(self, run: Run) -> dict[str, Any]:
        """A run's randomness depends on its place in the grid alone."""
        position = [self.seed, SCHEMES.index(run.scheme), round(run.budget * 1000), run.repeat]
        rng = np.random.default_rng(position)
        bought = buy(self.pool.evidence, run.budget, run.scheme, rng)
        said = self.answers_to(bought)
        if self.learner == "sspan":
            learner = self_train(
                lambda corpora: fit(Problem.join(corpora), self.recipe, rng),
                Learner.complete,
                self.initial,
                self._pool_given(said),
            )
        else:
            learner = self.learn_from(said, rng)
        scores = {name: self.score(learner, name) for name in self.tests}
        return {
            "version": RECORD_VERSION,
            **run._asdict(),
            "labels": int(bought.sum()),
            "f": scores.pop(next(iter(self.tests))),
            "other_f": scores,
            "task": self.task,
            "learner": self.learner,
        }

    def answers_to(self, bought: np.ndarray) -> Allowed:
        return self.pool.evidence.with_mask(self._answers | ~bought[:, None])

    def learn_from(self, said: Allowed, rng: np.random.Generator) -> Learner:
        """From the initial set, and what is said about the pool."""
        return fit(Problem.join([self.initial, self._pool_given(said)]), self.recipe, rng)

    def score(self, learner: Learner, test: str = "test") -> float:
        return self._scorers[test](learner.best(self.tests[test].unconstrained())).f

    def settings(self) -> dict[str, Any]:
        """All that a run's result depends on, but for its place in the grid."""
        first, *others = self.tests
        problems = {"initial": self.initial, "pool": self.pool, "test": self.tests[first]}
        return {
            "task": self.task,
            "learner": self.learner,
            "features": list(self.features),
            "config": self.config,
            "seed": self.seed,
            "label_names": list(self.pool.structure.labels),
            **{name: _digest(problem) for name, problem in problems.items()},
            "also_test": {name: _digest(self.tests[name]) for name in others},
        }

    def _pool_given(self, said: Allowed) -> Problem:
        return self.pool.given(self.pool.structure.propagate(said))

    @cached_property
    def _answers(self) -> np.ndarray:
        return self.pool.structure.as_answered(self.pool.evidence.mask)

    @cached_property
    def _scorers(self) -> dict[str, Callable[[np.ndarray], Counts]]:
        return {name: self.stage.scorer(test) for name, test in self.tests.items()}

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if not key.startswith("_")}


def _digest(problem: Problem) -> str:
    digest = hashlib.sha256()
    for array in (*problem.inputs[:2], problem.evidence.lengths, problem.evidence.mask):
        digest.update(np.asarray(array).tobytes())
    if problem.evidence.pairs is not None:
        digest.update(problem.evidence.pairs.tobytes())
    for unit, rules in sorted(problem.evidence.rules.items()):
        digest.update(repr((unit, rules)).encode())
    return digest.hexdigest()[:16]
