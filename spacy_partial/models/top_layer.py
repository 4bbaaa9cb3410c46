"""The small layer that is trained over a frozen encoder's vectors."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from thinc.api import Model, NumpyOps

from ..features.columns import banded
from ..problems import Problem

_VECTORS_MEASURED = 20_000  # for their mean and spread, which then stay as they are
_PRIOR_VECTORS = 20  # by which a dimension's variance leans to the usual one
_FARTHEST = int(banded(np.array(2**31)))
# Adam moves all weights at one pace, but a score sums hundreds of weights and only one bias.
_BIAS_SCALE = np.float32(10)
_BY_LABEL = ("direct", "output", "bias")  # the parameters whose last axis is the labels


class Reading(NamedTuple):
    """A problem with vectors, and in training the share of them to drop."""

    problem: Problem
    dropout: float = 0.0
    rng: np.random.Generator | None = None


def top_layer(
    n_anchors: int, width: int, hidden_width: int, n_labels: int, rng: np.random.Generator
) -> Model[Reading, np.ndarray]:
    """Scores (n_variables, n_labels): a linear function of the anchors' standardised vectors, plus
    one of the hidden units of the variable and of its two neighbours.

    Both begin at zero. The linear path learns first, so with few labels the hidden units, which
    could learn them by heart, get little to do.
    """
    hidden = rng.standard_normal((n_anchors, width, hidden_width), dtype=np.float32)
    shapes = {
        "distance": (2 * _FARTHEST + 1, hidden_width),
        "direct": (n_anchors, width, n_labels),
        "output": (hidden_width, 3, n_labels),
        "bias": (n_labels,),
    }
    params: dict[str, Any] = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    params["hidden"] = hidden / np.float32(np.sqrt(n_anchors * width))
    # For each dimension: how many vectors were seen, their sum, and the sum of their squares.
    attrs = {"moments": np.zeros((3, width))}
    return Model("top_layer", _forward, params=params, attrs=attrs, ops=NumpyOps())


def layer_state(layer: Model) -> dict[str, np.ndarray]:
    """All that the layer has learned."""
    params: dict[str, Any] = {name: layer.get_param(name) for name in layer.param_names}
    return {**params, "moments": layer.attrs["moments"]}


def layer_from_state(
    state: dict[str, np.ndarray], columns: list[int] | None = None, n_labels: int = 0
) -> Model[Reading, np.ndarray]:
    """With `columns`, the layer has `n_labels`, and those of the state go to these places."""
    params: dict[str, Any] = {name: np.array(values) for name, values in state.items()}
    for name in _BY_LABEL if columns is not None else ():
        params[name] = np.zeros((*state[name].shape[:-1], n_labels), np.float32)
        params[name][..., columns] = state[name]
    attrs = {"moments": params.pop("moments")}
    return Model("top_layer", _forward, params=params, attrs=attrs, ops=NumpyOps())


def _forward(layer: Model, reading: Reading, is_train: bool) -> tuple[np.ndarray, Callable]:
    problem, weights = reading.problem, layer_state(layer)
    assert problem.inputs.vectors
    table, rows, _ = problem.inputs.vectors
    distances = banded(problem.anchors[:, 0] - problem.anchors[:, -1]) + _FARTHEST
    hidden = _BIAS_SCALE * weights["distance"][distances]
    scores = np.tile(_BIAS_SCALE * weights["bias"], (len(problem), 1))
    # Many variables share a token, as all arguments share their predicate. It is projected once.
    read = []
    for anchor, of_anchor in enumerate(rows.T):
        distinct, places = np.unique(of_anchor, return_inverse=True)
        vectors = _standardised(table[distinct].astype(np.float32), weights["moments"], is_train)
        _drop(vectors, reading)
        hidden += (vectors @ weights["hidden"][anchor])[places]
        scores += (vectors @ weights["direct"][anchor])[places]
        read.append((vectors, places))
    slopes = _drop((hidden > 0).astype(np.float32), reading)
    hidden *= slopes
    output = weights["output"].reshape(hidden.shape[1], -1)
    to_self, to_next, to_previous = np.split(hidden @ output, 3, axis=1)
    joined = ~problem.inputs.opens_context[1:, None]
    scores += to_self
    scores[1:] += to_next[:-1] * joined
    scores[:-1] += to_previous[1:] * joined

    def backprop(d_scores: np.ndarray) -> None:
        edge = np.zeros_like(d_scores[:1])
        d_next = np.vstack([d_scores[1:] * joined, edge])
        d_previous = np.vstack([edge, d_scores[:-1] * joined])
        d_output = np.hstack([d_scores, d_next, d_previous])
        d_hidden = (d_output @ output.T) * slopes
        gradients = {
            "output": (hidden.T @ d_output).reshape(weights["output"].shape),
            "bias": _BIAS_SCALE * d_scores.sum(axis=0),
            "distance": _BIAS_SCALE * _sums(d_hidden, distances, len(weights["distance"])),
            "hidden": np.stack([x.T @ _sums(d_hidden, places, len(x)) for x, places in read]),
            "direct": np.stack([x.T @ _sums(d_scores, places, len(x)) for x, places in read]),
        }
        for name, gradient in gradients.items():
            layer.inc_grad(name, gradient)

    return scores, backprop


def _standardised(vectors: np.ndarray, moments: np.ndarray, is_train: bool) -> np.ndarray:
    """In place. A few of an encoder's dimensions are many times larger than all the others."""
    if is_train and moments[0, 0] < _VECTORS_MEASURED:
        moments[0] += len(vectors)
        moments[1:] += vectors.sum(axis=0, dtype=float), np.square(vectors).sum(axis=0, dtype=float)
    count = max(moments[0, 0], 1)
    mean = moments[1] / count
    variance = np.maximum(moments[2] / count - mean**2, 0)
    usual = variance.mean() if variance.mean() > 1e-6 else 1.0
    variance = (count * variance + _PRIOR_VECTORS * usual) / (count + _PRIOR_VECTORS)
    vectors -= mean.astype(np.float32)
    vectors *= (variance**-0.5).astype(np.float32)
    return vectors


def _drop(values: np.ndarray, reading: Reading) -> np.ndarray:
    """Dropout, in place. A random byte for each value costs a fraction of a random float."""
    if reading.rng and (limit := int(reading.dropout * 256)):
        draws = reading.rng.bit_generator.random_raw(-(-values.size // 8)).view(np.uint8)
        values *= draws[: values.size].reshape(values.shape) >= limit
        values *= np.float32(256 / (256 - limit))
    return values


def _sums(values: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """The sum of the rows in each group."""
    sums = np.zeros((n_groups, values.shape[1]), np.float32)
    NumpyOps().scatter_add(sums, groups.astype(np.int32), np.ascontiguousarray(values))
    return sums
