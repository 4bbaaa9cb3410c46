"""One run of "partial or complete?": buy labels, learn, and score."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .. import defaults
from ..budget.schemes import SCHEMES, buy
from ..errors import InputError, quote
from ..learning import Batch, Learner, self_train
from ..models import SparseModel
from ..objectives import MarginalLikelihood, Objective, Perceptron
from ..structures import Allowed, Structure
from ..tasks import Counts, Stage
from ..tasks.corpus import StageCorpus

RECORD_VERSION = 1
LEARNERS = {
    "marginal": "marginal likelihood over the labels that are known",
    "sspan": "a local averaged perceptron, with one round of constrained self-training (SSPAN, "
    "which on untouched structures is CoDL)",
}

# A perceptron loses up to ten points of F1 with the larger batch. AdaGrad loses none.
_VARIABLES_A_BATCH = {"marginal": 200, "sspan": 30}


class Run(NamedTuple):
    budget: float
    repeat: int
    scheme: str


@dataclass
class Study:
    """The corpora as arrays, with their attributes extracted once. The first test set decides."""

    task: str
    stage: Stage
    structure: Structure
    learner: str
    features: Sequence[str]
    seed: int
    initial: Batch
    pool: Batch
    tests: Mapping[str, Batch]

    def __post_init__(self) -> None:
        if self.learner not in LEARNERS:
            choices = ", ".join(LEARNERS)
            raise InputError(f"Unknown learner {quote(self.learner)}. Choose from: {choices}.")

    def run(self, run: Run) -> dict[str, Any]:
        """A run's randomness depends on its place in the grid alone."""
        place = [self.seed, SCHEMES.index(run.scheme), round(run.budget * 1000), run.repeat]
        rng = np.random.default_rng(place)
        bought = buy(self.pool.allowed, run.budget, run.scheme, rng)
        said = self.answers_to(bought)
        if self.learner == "sspan":
            learner = self_train(
                lambda corpora: self._learn(corpora, Perceptron(local=True), 0.0, rng),
                Learner.complete,
                self.initial,
                Batch(self.pool.inputs, self.stage.implied(self.structure, said)),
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
        return self.pool.allowed.with_mask(self._answers | ~bought[:, None])

    def learn_from(self, said: Allowed, rng: np.random.Generator) -> Learner:
        """By marginal likelihood, from the initial set and what is said about the pool."""
        pool = Batch(self.pool.inputs, self.stage.implied(self.structure, said))
        objective = MarginalLikelihood(defaults.L2[self.task])
        return self._learn([self.initial, pool], objective, defaults.DROPOUT, rng)

    def score(self, learner: Learner, test: str = "test") -> float:
        inputs, gold = self.tests[test]
        return self._judges[test](learner.best(Batch(inputs, gold.unconstrained()))).f

    def settings(self) -> dict[str, Any]:
        """All that a run's result depends on, but for its place in the grid."""
        first, *others = self.tests
        batches = {"initial": self.initial, "pool": self.pool, "test": self.tests[first]}
        return {
            "task": self.task,
            "learner": self.learner,
            "features": list(self.features),
            "seed": self.seed,
            "label_names": list(self.structure.labels),
            **{name: _digest(batch) for name, batch in batches.items()},
            "also_test": {name: _digest(self.tests[name]) for name in others},
        }

    def _learn(
        self,
        corpora: Sequence[Batch],
        objective: Objective,
        dropout: float,
        rng: np.random.Generator,
    ) -> Learner:
        model = new_model(self.task, self.features)
        model.start_stage(self.stage, self.structure)
        learner = Learner(self.structure, model, objective)
        unit_size = self.pool.allowed.lengths.mean()
        batch_size = math.ceil(_VARIABLES_A_BATCH[self.learner] / unit_size)
        learner.fit(Batch.join(corpora), defaults.EPOCHS, batch_size, dropout, rng)
        return learner

    @cached_property
    def _answers(self) -> np.ndarray:
        return self.stage.answers(self.structure, self.pool.allowed.mask)

    @cached_property
    def _judges(self) -> dict[str, Callable[[np.ndarray], Counts]]:
        return {
            name: self.stage.judge(self.structure, test.allowed)
            for name, test in self.tests.items()
        }

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if not key.startswith("_")}


def new_model(task: str, features: Sequence[str]) -> SparseModel:
    word_dropout = defaults.WORD_DROPOUT.get(task, 0.0)
    return SparseModel(features, defaults.LEARN_RATE[task], defaults.MAX_ROWS, word_dropout)


def batch_of(task: str, stage: Stage, corpus: StageCorpus) -> Batch:
    """With the features of words alone."""
    columns = new_model(task, ["words"]).columns(stage)
    return Batch(stage.inputs(corpus.tokens, corpus.encoded, columns), corpus.encoded.allowed)


def _digest(batch: Batch) -> str:
    digest = hashlib.sha256()
    for array in (*batch.inputs[1:], batch.allowed.lengths, batch.allowed.mask):
        digest.update(np.asarray(array).tobytes())
    if batch.allowed.pairs is not None:
        digest.update(batch.allowed.pairs.tobytes())
    for unit, rules in sorted(batch.allowed.rules.items()):
        digest.update(repr((unit, rules)).encode())
    return digest.hexdigest()[:16]
