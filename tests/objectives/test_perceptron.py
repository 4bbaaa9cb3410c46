import numpy as np
import pytest
import spacy
from enumeration import CASES, draw_scores, enumerate_unit, total_score
from pipeline import toy
from toy_problems import FEATURES, toy_problem

from spacy_partial import Allowed, Chain, Contradiction, Scores
from spacy_partial.learning import Learner
from spacy_partial.models import SparseModel
from spacy_partial.objectives import Perceptron

every_structure = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
both_kinds = pytest.mark.parametrize("local", [False, True], ids=["structured", "local"])


def problems(case, count):
    """Scores without ties, where the loss is differentiable, and where it is not zero."""
    rng = np.random.default_rng(1)
    while count:
        allowed = case.draw(rng)
        scores = draw_scores(rng, case.structure, allowed, extreme=False)
        guessed = allowed.mask[np.arange(len(allowed.mask)), scores.labels.argmax(axis=1)]
        if case.structure.feasible(allowed).all() and not guessed.all():
            count -= 1
            yield scores, allowed


@both_kinds
@every_structure
def test_subgradient(case, local):
    objective, step = Perceptron(local), 1e-6
    for scores, allowed in problems(case, 3):
        loss, gradients = objective(case.structure, scores, allowed)
        for values, gradient in zip(scores, gradients):
            if values is None:
                continue
            numeric = np.zeros(values.shape)
            for at in np.ndindex(values.shape):
                values[at] += step
                numeric[at] = (objective(case.structure, scores, allowed)[0] - loss) / step
                values[at] -= step
            np.testing.assert_allclose(numeric, 0 if gradient is None else gradient, atol=1e-5)


@every_structure
def test_the_loss_is_the_gap_between_two_best_structures(case):
    def best(scores, allowed):
        return sum(
            max(
                total_score(case, scores, allowed, unit, y)
                for y in enumerate_unit(case, allowed, unit)
            )
            for unit in range(len(allowed.lengths))
        )

    for scores, allowed in problems(case, 2):
        gap = best(scores, allowed.unconstrained()) - best(scores, allowed)
        assert Perceptron()(case.structure, scores, allowed)[0] == pytest.approx(gap)


def test_only_the_structured_loss_knows_that_no_chunk_starts_with_i():
    chain = Chain.from_tags(["O", "B", "I"])
    scores, allowed = Scores(np.array([[0.0, 1.0, 3.0]])), chain.allow([["B"]])
    assert Perceptron()(chain, scores, allowed)[0] == 0
    loss, gradient = Perceptron(local=True)(chain, scores, allowed)
    assert (loss, gradient.labels.tolist()) == (2, [[0, -1, 1]])


@both_kinds
def test_nothing_known_teaches_nothing(local):
    chain = Chain.from_tags(["O", "B", "I"])
    scores = Scores(np.random.default_rng(0).normal(size=(4, 3)))
    loss, gradient = Perceptron(local)(chain, scores, chain.allow([[None] * 4]))
    assert loss == 0
    assert not gradient.labels.any()


def test_a_contradiction_is_an_error():
    chain = Chain.from_tags(["O", "B", "I"])
    with pytest.raises(Contradiction, match="unit 1"):
        Perceptron()(chain, Scores(np.zeros((3, 3))), chain.allow([["B"], ["O", "I"]]))


def naive_mean(history):
    """A row that a later step added was zero until then."""
    total = np.zeros(history[-1].shape)
    for weights in history:
        total[: len(weights)] += weights
    return total / len(history)


@both_kinds
def test_predictions_use_the_mean_of_all_steps_even_after_loading(local):
    rng, chain = np.random.default_rng(0), Chain(["A", "B", "C"])
    model, loaded = (SparseModel(["lower[0]", "lower[-1]"], 0.25, 1000) for _ in range(2))
    model.start_stage("toy", FEATURES, chain)
    learner, head, history = Learner(model, Perceptron(local)), model.heads["toy"], []
    for step in range(40):
        words = rng.integers(1, 3 + step, (4, 1)).astype(np.uint64)
        mask = np.eye(3, dtype=bool)[words.ravel() % 3]
        batch = toy_problem(chain, words, Allowed(np.array([4]), mask))
        learner.update(batch, 0.0)
        model.finish_update()
        model.predict(batch)  # a mean that was cached here must not go stale
        history.append([t.weights[: t.n_rows].copy() for t in (head.table, head.transitions)])
    weights, transitions = map(naive_mean, zip(*history))
    assert not np.allclose(weights, history[-1][0])
    assert transitions.any() != local
    rows = head.table.rows(head.features.keys(batch.inputs))
    weights = np.rint(weights / head.grain) * head.grain
    expected = (weights[rows] * (rows >= 0)[..., None]).sum(axis=1)
    for each in (model, loaded.from_bytes(model.to_bytes())):
        np.testing.assert_allclose(each.predict(batch).labels, expected, atol=1e-5)
        np.testing.assert_allclose(each.predict(batch).transitions, transitions, atol=1e-5)


@both_kinds
def test_a_component_takes_it_from_its_config(local, tmp_path):
    objective = {"@misc": "spacy_partial.Perceptron.v1", "local": local}
    nlp = toy.trained(
        "partial_chunker", lambda nlp: toy.stories(nlp, ["chunk"], known=0.6), objective=objective
    )
    [head] = nlp.get_pipe("partial_chunker").model.heads.values()
    assert not np.allclose(head.table.final_weights(), head.table.weights[: head.table.n_rows])
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded.get_pipe("partial_chunker").objective.local == local
    assert toy.chunks(loaded(toy.TEXT)) == toy.CHUNKS
    assert toy.outputs(loaded(toy.TEXT)) == toy.outputs(nlp(toy.TEXT))
