"""The neural model: an encoder's vectors add their scores to those of a few sparse features."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import Linear, Maxout, Model, chain, zero_init

from .. import defaults
from ..checksums import sealed, unsealed
from ..errors import InputError
from ..features.columns import FeatureSet
from ..problems import Problem
from ..structures import Scores, Structure
from .embedding import Embedding
from .sparse import SparseModel

FORMAT_VERSION = 2


class NeuralModel(SparseModel):
    """A variable is scored from the vectors of the tokens that it is about. The sparse part keeps
    the transitions, and what an encoder cannot see, such as the distance to a predicate.
    """

    kind = "neural"
    trial_share = 1 / 4  # so that all the trials cost about as much as training

    def __init__(
        self, tok2vec: Model, hidden_width: int, templates: Sequence[str], learn_rate: float
    ) -> None:
        if hidden_width < 1:
            raise InputError(f"hidden_width is {hidden_width}. Give a positive number, as 128.")
        super().__init__(templates, learn_rate, defaults.MAX_ROWS)
        self.hidden_width = hidden_width
        self.layers.append(tok2vec)
        self.set_ref("tok2vec", tok2vec)  # where spaCy's tools look for a listener
        self.dense: dict[str, Model] = {}
        self._shapes: dict[str, tuple[int, int, int]] = {}  # anchors, width and labels

    def prepare(self, docs: Sequence[Doc]) -> None:
        super().prepare(docs)
        self.dense = {}
        self.layers[0].initialize(X=list(docs) or None)

    def start_stage(
        self, stage: str, features: FeatureSet, structure: Structure, lang: str = "en"
    ) -> None:
        old, labels = self.dense.get(stage), self.heads[stage].labels if stage in self.heads else ()
        super().start_stage(stage, features, structure, lang)
        width = self._shapes[stage][1] if old else self._width()
        self._build(stage, features.n_anchors, width, len(structure.labels))
        rows, output = (
            [structure.index[label] for label in labels],
            self.dense[stage].get_ref("output"),
        )
        new: Any
        for new, learned in zip(self.dense[stage].walk(), old.walk() if old else ()):
            for name in new.param_names:
                new.get_param(name)[rows if new is output else ...] = learned.get_param(name)

    def take_over(self, other: SparseModel) -> None:
        super().take_over(other)
        self._load_dense(other._dense_state())  # type: ignore[attr-defined]

    def embed(self, docs: Sequence[Doc], is_train: bool) -> Embedding:
        return Embedding(self.layers[0], docs, is_train)

    def for_fitting(self, problem: Problem, docs: Sequence[Doc]) -> Problem:
        """The encoder learns too, so it must read the Docs again at each step."""
        return replace(problem, inputs=problem.inputs._replace(docs=docs))

    def _score_variables(self, problem: Problem, is_train: bool) -> tuple[Scores, Callable]:
        scores, backprop_sparse = super()._score_variables(problem, is_train)
        if not len(problem):
            return scores, backprop_sparse
        if not (vectors := problem.inputs.vectors):
            raise InputError("This model reads an encoder's vectors, and the problem has none.")
        layer = self.dense[problem.stage]
        ops: Any = layer.ops
        rows = ops.asarray1i(vectors.rows.astype(np.int32).ravel())
        read = ops.asarray2f(vectors.table[rows]).reshape(len(problem), -1)
        added, backprop_dense = layer(read, is_train)

        def backprop(d_scores: Scores, weight: float = 1.0) -> None:
            d_read = backprop_dense(ops.asarray2f((weight * d_scores.labels).astype(np.float32)))
            if vectors.gradient is not None:
                ops.scatter_add(
                    vectors.gradient, rows, ops.as_contig(d_read.reshape(len(rows), -1))
                )
            backprop_sparse(d_scores, weight)

        return scores._replace(labels=scores.labels + ops.to_numpy(added)), backprop

    def finish_update(self, optimizer: Any = None) -> None:
        super().finish_update()
        if optimizer:
            Model.finish_update(self, optimizer)

    def to_bytes(self) -> bytes:
        parts = {"sparse": super().to_bytes(), "encoder": self.layers[0].to_bytes()}
        return sealed({"neural": FORMAT_VERSION, "dense": self._dense_state(), **parts})

    def from_bytes(self, bytes_data: bytes) -> "NeuralModel":
        with unsealed(bytes_data, "neural", FORMAT_VERSION, first_sealed=2) as saved:
            super().from_bytes(saved["sparse"])
            self.layers[0].from_bytes(saved["encoder"])
            self._load_dense(saved["dense"])
        return self

    def _build(self, stage: str, n_anchors: int, width: int, n_labels: int) -> None:
        """How two tokens relate is no sum of what each is, so several need a hidden layer."""
        if n_anchors == 1:
            layer = output = Linear(n_labels, width, init_W=zero_init)
        else:
            output = Linear(n_labels, self.hidden_width, init_W=zero_init)
            hidden = Maxout(self.hidden_width, n_anchors * width, normalize=True, dropout=0.0)
            layer = chain(hidden, output)
        layer.set_ref("output", output)
        self.dense[stage], self._shapes[stage] = layer.initialize(), (n_anchors, width, n_labels)
        self.layers[1:] = self.dense.values()

    def _dense_state(self) -> dict[str, Any]:
        return {name: [self._shapes[name], layer.to_bytes()] for name, layer in self.dense.items()}

    def _load_dense(self, state: dict[str, Any]) -> None:
        for stage, (shape, weights) in state.items():
            self._build(stage, *shape)
            self.dense[stage].from_bytes(weights)

    def _width(self) -> int:
        encoder = self.layers[0]
        listener = encoder.maybe_get_ref("listener") if encoder.has_ref("listener") else None
        return (listener or encoder).get_dim("nO")
