"""The layer over a frozen encoder's vectors."""

import numpy as np
import pytest

from spacy_partial import Chain
from spacy_partial.models.top_layer import Reading, layer_from_state, layer_state, top_layer
from spacy_partial.problems import Inputs, Problem, TokenTable, Vectors

OPENS = np.array([1, 0, 0, 1, 0, 0, 0], dtype=bool)


def problem_of(table, rows, opens=OPENS):
    chain = Chain(["A", "B"])
    inputs = Inputs(np.empty((len(rows), 0), np.uint64), opens, Vectors(table, rows))
    return Problem("stage", chain, TokenTable(), rows, chain.allow([["A"] * len(rows)]), inputs)


def random_layer(n_anchors, rng):
    layer = top_layer(n_anchors, 5, 4, 2, rng)
    for name in layer.param_names:
        layer.get_param(name)[:] = rng.normal(size=layer.get_param(name).shape) / 3
    layer.attrs["moments"][:] = [[1e6], [2e5], [2e6]]  # so many that training adds no more
    return layer


@pytest.mark.parametrize("n_anchors", [1, 3])
@pytest.mark.parametrize("name", ["hidden", "distance", "direct", "output", "bias"])
def test_the_gradient(n_anchors, name):
    rng = np.random.default_rng(0)
    layer, d_scores = random_layer(n_anchors, rng), rng.normal(size=(7, 2)).astype("f")
    problem = problem_of(rng.normal(size=(6, 5)), rng.integers(6, size=(7, n_anchors)))

    def forward():
        return layer.begin_update(Reading(problem, 0.25, np.random.default_rng(1)))

    forward()[1](d_scores)
    weights = layer.get_param(name)
    start, direction, losses = weights.copy(), rng.normal(size=weights.shape), []
    for step in (3e-4, -3e-4):
        weights[:] = start + step * direction
        losses.append((forward()[0] * d_scores).sum(dtype=float))
    numeric = (losses[0] - losses[1]) / 6e-4
    assert abs(numeric) > 0.1
    assert (layer.get_grad(name) * direction).sum() == pytest.approx(numeric, rel=0.03)


def test_neighbours_are_read_within_a_context_only():
    rng = np.random.default_rng(0)
    layer, table, rows = random_layer(1, rng), rng.normal(size=(7, 5)), np.arange(7)[:, None]
    layer.get_param("distance")[:] = 1  # every hidden unit is active
    before = layer.predict(Reading(problem_of(table, rows)))
    table[3] += 1
    changed = ~np.isclose(layer.predict(Reading(problem_of(table, rows))), before).all(axis=1)
    assert np.flatnonzero(changed).tolist() == [3, 4]


def test_training_measures_the_vectors_so_their_units_do_not_matter():
    rng = np.random.default_rng(0)
    state, table = layer_state(random_layer(1, rng)), rng.normal(size=(7, 5))
    state["moments"][:], scores = 0, []
    for vectors in (table, 40 * table + 100):
        layer, reading = (
            layer_from_state(state),
            Reading(problem_of(vectors, np.arange(7)[:, None])),
        )
        layer.begin_update(reading)
        scores.append(layer.predict(reading))
    np.testing.assert_allclose(*scores, atol=1e-3)
