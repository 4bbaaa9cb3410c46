"""One stage's part of the sparse model."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from spacy.strings import get_string_id

from ..kernels.padding import padded, padded_zeros
from ..problems import Inputs
from ..structures import Scores
from .hashing import FeatureHasher
from .packing import pack, unpack
from .table import WeightTable

# A variable that the model already gets right changes nothing, and one that it nearly gets right
# earns its features no new rows. Both are sums of absolute gradients.
_SMALLEST_UPDATE = 0.01
_SMALLEST_FOR_NEW_ROWS = 0.1
_DECAY_TOLERANCE = 0.25  # how far rows that are read but not updated may fall behind on L2
_GRAINS_A_STEP = 64  # how finely weights are kept, beside the largest step that one can take


class SparseHead:
    """Linear scores over hashed features. Transitions are a second table, a row for each label.

    A label's weight is a sum of weights for its *parts*: B-NP learns from I-NP that a word is
    nominal. The parts are never stored. A step on them is a step on their sums, along the gradient
    times the matrix of shared parts, so decoding costs nothing more.
    """

    def __init__(
        self,
        templates: Sequence[str],
        parts: Mapping[str, Sequence[str]],
        has_transitions: bool,
        learn_rate: float,
        max_rows: int,
    ) -> None:
        self.features, self.parts, self.labels = FeatureHasher(templates), dict(parts), tuple(parts)
        n_labels = len(self.labels)
        self.table = WeightTable(n_labels, learn_rate, max_rows)
        self.transitions = WeightTable(n_labels, learn_rate, n_labels)
        if has_transitions:
            keys = np.arange(1, n_labels + 1, dtype=np.uint64)  # which nothing looks up
            weights = np.zeros((n_labels, n_labels), dtype=np.float32)
            squares = np.ones(n_labels, dtype=np.float32)
            self.transitions.load({"keys": keys, "weights": weights, "squares": squares})
        # Predictions use the weights as they will be saved. A power of two scales without error.
        self.grain = float(2 ** np.floor(np.log2(learn_rate))) / _GRAINS_A_STEP
        self._said_full = False
        self.averaged = False  # as the objective asks
        self._pending: list[tuple[np.ndarray, Scores, float, float]] = []

    def predict(self, inputs: Inputs) -> Scores:
        labels = self.table.scores(self.features.keys(inputs), True, self.grain)
        return _scores(labels, self.transitions.final_weights())

    def begin_update(
        self, inputs: Inputs, dropout: float, word_dropout: float, rng: np.random.Generator
    ) -> tuple[Scores, Callable[[Scores, float], None]]:
        """`word_dropout` is the share of variables that pass for words never seen.

        The backward pass takes the gradient, and the weight of this batch's loss.
        """
        self.table.settle(_DECAY_TOLERANCE)
        keys, scale = self.features.keys(inputs), 1 / (1 - dropout)
        if dropout:
            keys *= rng.random(keys.shape, dtype=np.float32) >= dropout
        if word_dropout:
            draws = rng.random((len(keys), 1), dtype=np.float32)
            keys *= draws >= self.features.giveaways * word_dropout
        self.transitions.settle()
        scores = _scores(self.table.scores(keys, False), self.transitions.weights)
        np.multiply(scores.labels, scale, out=scores.labels)

        def backprop(d_scores: Scores, weight: float = 1.0) -> None:
            self._pending.append((keys, d_scores, scale, weight))

        return scores, backprop

    def decay(self, strength: float) -> None:
        self.table.decay(strength)
        self.transitions.decay(strength)

    def finish_update(self) -> None:
        if not self._pending:
            return
        keys, shared = map(np.concatenate, zip(*(self._shared(*batch) for batch in self._pending)))
        step = WeightTable.averaged_step if self.averaged else WeightTable.step
        step(self.table, *self.table.gradient(keys, shared))
        if d_pairs := [
            w * d.transitions for _, d, _, w in self._pending if d.transitions is not None
        ]:
            rows = np.arange(len(self.labels), dtype=np.int32)
            step(self.transitions, rows, padded(np.sum(d_pairs, axis=0), dtype=np.float32))
        self._pending.clear()
        if self.table.n_rows == self.table.max_rows and not self._said_full:
            self._said_full = True
            logging.getLogger("spacy").warning(
                "The weight table is full, with %s features, so training ignores any further "
                "ones. Raise max_rows in the config's [components.NAME.model].",
                f"{self.table.n_rows:,}",
            )

    def trust(self, column: str, labels: Mapping[str, int], weight: float) -> None:
        """Begin by favouring each value's label, wherever `column` holds that value."""
        values = np.array(list(map(get_string_id, labels)), dtype=np.uint64)[:, None]
        keys = FeatureHasher([column]).keys(Inputs(values, np.ones(len(values), dtype=bool)))[:, 1]
        self.table.add(keys)
        self.table.weights[self.table.rows(keys), list(labels.values())] = weight

    def copy_weights(self, other: "SparseHead") -> None:
        """Take over what a head with some of these labels has learned."""
        columns = [self.labels.index(label) for label in other.labels]
        state = other.table.state()
        weights = np.zeros((other.table.n_rows, len(self.labels)), dtype=np.float32)
        weights[:, columns] = state["weights"]
        self.table.load({**state, "weights": weights})
        if self.transitions.n_rows:
            state = other.transitions.state()
            self.transitions.weights[np.ix_(columns, columns)] = state["weights"]
            self.transitions.squares[columns] = state["squares"]

    def state(self) -> dict[str, Any]:
        return {
            "templates": self.features.templates,
            "parts": list(self.parts.items()),
            "grain": self.grain,
            "table": pack(self.table.state(), self.grain) if self.grain else self.table.state(),
            "transitions": self.transitions.state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], learn_rate: float, max_rows: int) -> "SparseHead":
        head = cls(state["templates"], dict(state["parts"]), False, learn_rate, max_rows)
        head.grain, table = state.get("grain", 0.0), state["table"]  # version 1 rounds nothing
        head.table.load(unpack(table, len(head.labels)) if head.grain else table, head.grain or 1.0)
        head.transitions.load(state["transitions"])
        return head

    @cached_property
    def _sharing(self) -> np.ndarray:
        parts = list(map(set, self.parts.values()))
        shared = [[len(a & b) / (len(a) * len(b)) ** 0.5 for b in parts] for a in parts]
        return padded(np.array(shared), dtype=np.float32)

    def _shared(
        self, keys: np.ndarray, d_scores: Scores, scale: float, weight: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The keys and the gradient of the variables worth a step. Makes their new rows.

        `weight` has no say in which those are, or a small one would leave nothing to learn.
        """
        from .sparse_kernels import gradient_sizes, share_gradient

        d_labels, sizes = np.ascontiguousarray(d_scores.labels), np.empty(len(keys))
        gradient_sizes(d_labels, sizes)
        self.table.add(keys[sizes > _SMALLEST_FOR_NEW_ROWS / scale])
        active = np.flatnonzero(sizes > _SMALLEST_UPDATE / scale)
        shared = padded_zeros(len(active), len(self.labels), np.float32)
        share_gradient(d_labels, active, self._sharing, shared)
        return keys[active], shared * np.float32(scale * weight)


def _scores(labels: np.ndarray, transitions: np.ndarray) -> Scores:
    return Scores(labels, transitions if len(transitions) else None)
