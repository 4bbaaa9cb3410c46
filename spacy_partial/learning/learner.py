"""A model with its loss: the one training step, and the ways to decode."""

from dataclasses import dataclass

import numpy as np
from thinc.api import set_dropout_rate

from ..errors import InputError
from ..models import SparseModel
from ..models.embedding import Embedding
from ..objectives import Objective
from ..problems import Problem
from ..structures import Decoding, Scores

_UNLEARNED_MARGIN = 30.0  # nats by which a label that the model lacks trails its worst label
_VARIABLES_ENCODED_AT_ONCE = 4_000


@dataclass
class Learner:
    """corpus_size: the variables in all instructive units. A batch bears its share of the L2."""

    model: SparseModel
    objective: Objective
    corpus_size: int = 0

    def instructive(self, problem: Problem) -> Problem:
        """Without the units whose gradient is zero."""
        return problem if self.objective.reads_unmarked else problem.informative()

    def update(self, problem: Problem, dropout: float, weight: float = 1.0) -> float:
        """Gather the gradient for `model.finish_update`, and return the loss."""
        problem = self.instructive(problem)
        if not len(problem):
            return 0.0
        set_dropout_rate(self.model, dropout)
        problem, embedding = self._with_vectors(problem, is_train=True)
        scores, backprop = self.model.score(problem, is_train=True)
        loss, gradient = self.objective(problem.structure, scores, problem.evidence)
        backprop(gradient, weight)
        if embedding:
            embedding.backprop()
        if self.objective.l2 and not self.corpus_size:
            raise InputError("L2 is spread over the corpus. Pass it to nlp.initialize.")
        for head in self.model.heads_of(problem.stage):
            head.averaged = self.objective.averaged
            if self.objective.l2:
                head.decay(self.objective.l2 * (len(problem) / self.corpus_size))
        return loss * weight

    def complete(self, problem: Problem) -> Problem:
        """The problem with its best allowed structures as its only ones."""
        return problem.with_mask(
            np.eye(len(problem.structure.labels), dtype=bool)[self.best(problem)]
        )

    def best(self, problem: Problem) -> np.ndarray:
        return problem.structure.best(self.scores(problem), problem.evidence)

    def decode(self, problem: Problem) -> Decoding:
        return problem.structure.decode(self.scores(problem), problem.evidence)

    def marginals(self, problem: Problem) -> np.ndarray:
        return problem.structure.sum(self.scores(problem), problem.evidence).marginals.labels

    def scores(self, problem: Problem) -> Scores:
        """The structure may have labels that the model lacks. Only a mark makes it choose one."""
        scores, structure = self._model_scores(problem), problem.structure
        learned = self.model.heads[problem.stage].labels
        if learned == structure.labels:
            return scores
        n_labels = len(structure.labels)
        columns = [structure.index[label] for label in learned]
        worst = scores.labels.min(axis=1, keepdims=True)
        labels = np.repeat(worst - _UNLEARNED_MARGIN, n_labels, axis=1)
        labels[:, columns] = scores.labels
        if scores.transitions is None:
            return Scores(labels)
        transitions = np.zeros((n_labels, n_labels))
        transitions[np.ix_(columns, columns)] = scores.transitions
        return Scores(labels, transitions)

    def _model_scores(self, problem: Problem) -> Scores:
        if not problem.inputs.docs or not len(problem):
            return self.model.predict(problem)
        blocks = problem.evidence.starts[:-1] // _VARIABLES_ENCODED_AT_ONCE
        parts = (problem.take(np.flatnonzero(blocks == block)) for block in np.unique(blocks))
        scores = [self.model.predict(self._with_vectors(part, False)[0]) for part in parts]
        return scores[0]._replace(labels=np.concatenate([part.labels for part in scores]))

    def _with_vectors(self, problem: Problem, is_train: bool) -> tuple[Problem, Embedding | None]:
        """Run the encoder, if the problem brings Docs in place of vectors."""
        if not (docs := problem.inputs.docs):
            return problem, None
        used = np.unique(problem.owners)
        embedding = self.model.embed([docs[number] for number in used], is_train)
        assert embedding, "only a model with an encoder asks for Docs"
        return embedding.attach(problem, used.searchsorted(np.arange(len(docs)))), embedding
