"""The neural model: an encoder's vectors add their scores to those of a few sparse features."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import srsly
from spacy.tokens import Doc
from thinc.api import Linear, Maxout, Model, chain, zero_init

from .. import defaults
from ..errors import InputError
from ..structures import Scores, Structure
from ..tasks import Encoded, Inputs, Stage, Tokens
from .sparse import SparseModel

FORMAT_VERSION = 1


class NeuralModel(SparseModel):
    """A variable is scored from the vectors of the tokens that it is about. The sparse part keeps
    the transitions, and what an encoder cannot see, such as the distance to a predicate.
    """

    def __init__(
        self, tok2vec: Model, hidden_width: int, templates: Sequence[str], learn_rate: float
    ) -> None:
        if hidden_width < 1:
            raise InputError(f"hidden_width is {hidden_width}. Give a positive number, as 128.")
        super().__init__(templates, learn_rate, defaults.MAX_ROWS)
        self.name, self.hidden_width = "neural", hidden_width
        self._sparse_forward, self._func = self._func, _forward
        self.layers.append(tok2vec)
        self.dense: dict[str, Model] = {}
        self._shapes: dict[str, tuple[int, int, int]] = {}  # anchors, width and labels
        self._reading: _Reading | None = None

    def prepare(self, docs: Sequence[Doc]) -> None:
        self.layers[0].initialize(X=list(docs) or None)

    def start_stage(self, stage: Stage, structure: Structure) -> None:
        super().start_stage(stage, structure)
        encoder = self.layers[0]
        sized = encoder.maybe_get_ref("listener") if encoder.has_ref("listener") else None
        n_anchors = stage.encode(stage.tokens([]), [], structure).anchors.shape[1]
        self._build(stage.name, n_anchors, (sized or encoder).get_dim("nO"), len(structure.labels))

    def widen_stage(self, stage: Stage, structure: Structure) -> None:
        old, labels = self.dense[stage.name], self.heads[stage.name].labels
        new: Any
        super().widen_stage(stage, structure)
        self._build(stage.name, *self._shapes[stage.name][:2], len(structure.labels))
        rows = [structure.index[label] for label in labels]
        output = self.dense[stage.name].get_ref("output")
        for new, learned in zip(self.dense[stage.name].walk(), old.walk()):
            for name in new.param_names:
                new.get_param(name)[rows if new is output else ...] = learned.get_param(name)

    def take_over(self, other: SparseModel) -> None:
        super().take_over(other)
        self._load_dense(other._dense_state())  # type: ignore[attr-defined]

    @contextmanager
    def reading(self, docs: Sequence[Doc], is_train: bool) -> Iterator[None]:
        """The gradient goes back once, and as zeros if there was nothing to learn: a shared
        encoder waits for that of every component.
        """
        vectors, backprop = self.layers[0](list(docs), is_train)
        reading = self._reading = _Reading(docs, vectors, self.layers[0].ops, is_train)
        try:
            yield
        finally:
            self._reading = None
        if is_train:
            backprop(reading.gradient_by_doc())

    def inputs(self, stage: Stage, tokens: Tokens, encoded: Encoded) -> Inputs:
        """The last columns are the rows of the vectors."""
        inputs = super().inputs(stage, tokens, encoded)
        rows = self._read().rows(tokens)[encoded.anchors].astype(np.uint64)
        return inputs._replace(columns=np.hstack([inputs.columns, rows]))

    def finish_update(self, optimizer: Any = None) -> None:
        super().finish_update()
        if optimizer:
            Model.finish_update(self, optimizer)

    def to_bytes(self) -> bytes:
        parts = {"sparse": super().to_bytes(), "encoder": self.layers[0].to_bytes()}
        return srsly.msgpack_dumps(
            {"neural": FORMAT_VERSION, "dense": self._dense_state(), **parts}
        )

    def from_bytes(self, bytes_data: bytes) -> "NeuralModel":
        saved: Any = srsly.msgpack_loads(bytes_data)
        if saved["neural"] > FORMAT_VERSION:
            raise InputError(
                f"This model has format version {saved['neural']}. Upgrade spacy_partial."
            )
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
        return {name: [self._shapes[name], own.to_bytes()] for name, own in self.dense.items()}

    def _load_dense(self, state: dict[str, Any]) -> None:
        for stage, (shape, weights) in state.items():
            self._build(stage, *shape)
            self.dense[stage].from_bytes(weights)

    def _read(self) -> "_Reading":
        assert self._reading, "scores are asked for outside `reading`"
        return self._reading


class _Reading:
    """The vectors of a batch of Docs, end to end."""

    def __init__(self, docs: Sequence[Doc], vectors: list, ops: Any, is_train: bool) -> None:
        self._ops, self._shapes = ops, [own.shape for own in vectors]
        self._starts = dict(zip(map(id, docs), np.cumsum([0, *map(len, docs)]).tolist()))
        filled = [ops.asarray(own) for doc, own in zip(docs, vectors) if len(doc)]
        self.vectors = ops.xp.concatenate(filled) if filled else ops.alloc2f(0, 0)
        self._limits = np.cumsum([0, *map(len, docs)]).tolist()
        self.gradient = ops.xp.zeros_like(self.vectors) if is_train else None
        if len(self.vectors) != self._limits[-1] or (filled and not self.vectors.any()):
            raise InputError(
                "The encoder has not run on these documents. Keep the tok2vec or transformer "
                "component enabled, before those that listen to it; if it is frozen in training, "
                "list it in annotating_components."
            )

    def rows(self, tokens: Tokens) -> np.ndarray:
        starts = np.array([self._starts[id(doc)] for doc in tokens.docs], dtype=np.int64)
        return tokens.indices + np.repeat(starts, np.diff(tokens.offsets))

    def gradient_by_doc(self) -> list:
        return [
            self.gradient[start:end] if start < end else self._ops.alloc(shape)  # type: ignore[index]
            for start, end, shape in zip(self._limits, self._limits[1:], self._shapes)
        ]


def _forward(model: NeuralModel, inputs: Inputs, is_train: bool) -> tuple[Scores, Callable]:
    reading, layer = model._read(), model.dense[inputs.stage]
    n_anchors, width, _ = model._shapes[inputs.stage]
    features = np.ascontiguousarray(inputs.columns[:, :-n_anchors])
    scores, backprop_sparse = model._sparse_forward(
        model, inputs._replace(columns=features), is_train
    )
    if not len(features):
        return scores, backprop_sparse
    ops: Any = layer.ops
    rows = ops.asarray1i(inputs.columns[:, -n_anchors:].astype(np.int32).ravel())
    added, backprop_dense = layer(reading.vectors[rows].reshape(len(features), -1), is_train)

    def backprop(d_scores: Scores) -> None:
        d_vectors = backprop_dense(ops.asarray2f(d_scores.labels.astype(np.float32)))
        d_vectors = ops.as_contig(d_vectors.reshape(-1, width))
        ops.scatter_add(reading.gradient, rows, d_vectors)
        backprop_sparse(d_scores)

    return scores._replace(labels=scores.labels + ops.to_numpy(added)), backprop
