"""The one learner, which components and experiments both run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from thinc.api import set_dropout_rate

from ..errors import InputError
from ..models import SparseModel
from ..objectives import Objective
from ..structures import Allowed, Decoding, Scores, Structure
from ..tasks import Inputs

_UNLEARNED_MARGIN = 30.0  # nats by which a label that the model lacks trails its worst label


class Batch(NamedTuple):
    """Units of one stage: what the model reads, and which labels are allowed."""

    inputs: Inputs
    allowed: Allowed

    def take(self, units: np.ndarray) -> "Batch":
        rows = self.allowed.variables(units)
        stage, columns, opens_context = self.inputs
        return Batch(Inputs(stage, columns[rows], opens_context[rows]), self.allowed.take(units))

    def informative(self) -> "Batch":
        """Without the units that nothing is known about: their gradient is zero."""
        informative = self.allowed.informative()
        return self if informative.all() else self.take(np.flatnonzero(informative))

    @staticmethod
    def join(parts: Sequence["Batch"]) -> "Batch":
        inputs = Inputs(
            parts[0].inputs.stage,
            np.concatenate([part.inputs.columns for part in parts]),
            np.concatenate([part.inputs.opens_context for part in parts]),
        )
        return Batch(inputs, Allowed.join([part.allowed for part in parts]))


@dataclass
class Learner:
    """corpus_size: the variables in all informative units. A batch bears its share of the L2."""

    structure: Structure
    model: SparseModel
    objective: Objective
    corpus_size: int = 0

    def instructive(self, batch: Batch) -> Batch:
        return batch if self.objective.reads_unmarked else batch.informative()

    def update(self, batch: Batch, dropout: float, weight: float = 1.0) -> float:
        """Gather the batch's gradient for `model.finish_update`, and return its loss."""
        inputs, allowed = self.instructive(batch)
        if not len(allowed.mask):
            return 0.0
        set_dropout_rate(self.model, dropout)
        scores, backprop = self.model.begin_update(inputs)
        loss, gradient = self.objective(self.structure, scores, allowed)
        if weight != 1:
            labels, transitions = gradient
            gradient = Scores(
                labels * weight, None if transitions is None else transitions * weight
            )
        backprop(gradient)
        head = self.model.heads[inputs.stage]
        head.averaged = self.objective.averaged
        if self.objective.l2:
            if not self.corpus_size:
                raise InputError("L2 is spread over the corpus. Pass it to nlp.initialize.")
            share = len(allowed.mask) / self.corpus_size
            head.decay(self.objective.l2 * share)
        return loss * weight

    def fit(
        self, corpus: Batch, epochs: int, batch_size: int, dropout: float, rng: np.random.Generator
    ) -> None:
        corpus = self.instructive(corpus)
        self.corpus_size, self.model.rng = len(corpus.allowed.mask), rng
        for _ in range(epochs):
            order = rng.permutation(len(corpus.allowed.lengths))
            for start in range(0, len(order), batch_size):
                self.update(corpus.take(order[start : start + batch_size]), dropout)
                self.model.finish_update()

    def complete(self, batch: Batch) -> Batch:
        """The batch with its best allowed structures as its only ones."""
        mask = np.eye(len(self.structure.labels), dtype=bool)[self.best(batch)]
        return Batch(batch.inputs, batch.allowed.with_mask(mask))

    def best(self, batch: Batch) -> np.ndarray:
        return self.structure.best(self.scores(batch.inputs), batch.allowed)

    def decode(self, batch: Batch) -> Decoding:
        return self.structure.decode(self.scores(batch.inputs), batch.allowed)

    def marginals(self, batch: Batch) -> np.ndarray:
        return self.structure.sum(self.scores(batch.inputs), batch.allowed).marginals.labels

    def scores(self, inputs: Inputs) -> Scores:
        """The structure may have labels that the model lacks. Only a mark makes it choose one."""
        scores, learned = self.model.predict(inputs), self.model.heads[inputs.stage].labels
        if learned == self.structure.labels:
            return scores
        n_labels = len(self.structure.labels)
        columns = [self.structure.index[label] for label in learned]
        worst = scores.labels.min(axis=1, keepdims=True)
        labels = np.repeat(worst - _UNLEARNED_MARGIN, n_labels, axis=1)
        labels[:, columns] = scores.labels
        if scores.transitions is None:
            return Scores(labels)
        transitions = np.zeros((n_labels, n_labels))
        transitions[np.ix_(columns, columns)] = scores.transitions
        return Scores(labels, transitions)
