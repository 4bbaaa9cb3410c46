import numpy as np
import pytest
import spacy
from scipy.optimize import minimize
from toy_problems import FEATURES, lone_words, toy_problem

from spacy_partial import Allowed, Chain, InputError, MarginalLikelihood, Scores
from spacy_partial.learning import Learner, Recipe, Schedule, fit
from spacy_partial.models import SparseModel
from spacy_partial.models.hashing import FeatureHasher
from spacy_partial.models.table import WeightTable
from spacy_partial.problems import Inputs, Problem

CHAIN = Chain(["A", "B", "C"])
RATE = 0.25


class SharingChain(Chain):
    def __init__(self, parts):
        super().__init__(CHAIN.labels)
        self.parts = parts

    def label_parts(self, label):
        return self.parts.get(label, [label])


def problem(seed=0, first_word=1):
    """Six sentences of four words, with a partial label on most."""
    rng = np.random.default_rng(seed)
    words = rng.integers(first_word, first_word + 3, (24, 1)).astype(np.uint64)
    mask = rng.random((24, 3)) < 0.2
    mask[np.arange(24), rng.integers(3, size=24)] = True
    return toy_problem(CHAIN, words, Allowed(np.full(6, 4), mask))


def learner_for(batch, parts=None, l2=0.0, rate=RATE):
    """With a row for each of the batch's features."""
    model = SparseModel(["lower[0]", "lower[-1]"], rate, 1000)
    model.start_stage("toy", FEATURES, SharingChain(parts or {}))
    head = model.heads["toy"]
    head.table.add(head.features.keys(batch.inputs))
    return Learner(model, MarginalLikelihood(l2), len(batch)), head


def fitted(learner, batch, epochs, dropout):
    recipe = Recipe(learner.model, learner.objective, Schedule.of_epochs(epochs, 2, dropout))
    return fit(batch, recipe, np.random.default_rng(0))


def loss(learner, batch):
    return learner.objective(CHAIN, learner.model.begin_update(batch)[0], batch.evidence)[0]


def finite_differences(learner, batch, table, step=1e-2):
    gradient = np.zeros((table.n_rows, 3))
    for at in np.ndindex(gradient.shape):
        weight = table.weights[at]
        for sign in (1, -1):
            table.weights[at] = weight + sign * step
            gradient[at] += sign * loss(learner, batch) / (2 * step)
        table.weights[at] = weight
    return gradient


@pytest.mark.parametrize(
    ("parts", "sharing"),
    [
        ({}, np.eye(3)),
        ({"A": ["A", "both"], "B": ["B", "both"]}, [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]]),
    ],
)
def test_a_step_follows_the_gradient_of_the_loss(parts, sharing):
    batch, rng = problem(), np.random.default_rng(1)
    learner, head = learner_for(batch, parts)
    tables = head.table, head.transitions
    for table in tables:
        table.weights[: table.n_rows] = rng.normal(0, 0.2, (table.n_rows, 3))
    features, transitions = (finite_differences(learner, batch, table) for table in tables)
    before = [table.weights[: table.n_rows].copy() for table in tables]
    learner.update(batch, 0.0)
    learner.model.finish_update()
    for table, old, expected in zip(tables, before, [features @ sharing, transitions]):
        scale = np.sqrt(table.squares[: table.n_rows, None]) / RATE
        assert (old - table.weights[: table.n_rows]) * scale == pytest.approx(expected, abs=2e-3)


def test_only_touched_rows_change():
    first, second = problem(), problem(seed=1, first_word=10)
    learner, head = learner_for(Problem.join([first, second]))
    learner.update(first, 0.0)
    learner.model.finish_update()
    before = head.table.weights.copy()
    learner.update(second, 0.0)
    assert np.array_equal(head.table.weights, before)
    learner.model.finish_update()
    changed = np.flatnonzero((head.table.weights[: len(before)] != before).any(axis=1))
    assert set(changed) == set(head.table.rows(head.features.keys(second.inputs)).ravel())


def test_l2_reaches_the_penalised_optimum():
    batch, l2 = problem(), 2.0
    learner, head = learner_for(batch, l2=l2, rate=0.1)
    rows = head.table.rows(head.features.keys(batch.inputs))

    def penalised(flat):
        weights = flat.reshape(-1, 3)
        scores = Scores(weights[rows].sum(axis=1), weights[-3:])
        return learner.objective(CHAIN, scores, batch.evidence)[0] + l2 / 2 * flat @ flat

    best = minimize(penalised, np.zeros(3 * (head.table.n_rows + 3)))
    head = fitted(learner, batch, 500, 0.0).model.heads["toy"]
    learned = [table.state()["weights"] for table in (head.table, head.transitions)]
    assert np.concatenate(learned).ravel() == pytest.approx(best.x, abs=0.03)


def test_a_growing_table_keeps_its_rows_and_stops_at_max_rows():
    keys = np.random.default_rng(0).integers(2**63, 2**64, (600, 1), dtype=np.uint64)
    table = WeightTable(1, RATE, max_rows=500)
    for start in range(0, 600, 20):
        table.add(keys[: start + 20])
        table.weights[start : table.n_rows, 0] = np.arange(start, table.n_rows) + 1
    assert table.n_rows == len(table.weights) == 500
    assert table.rows(keys).ravel().tolist() == [*range(500), *[-1] * 100]
    assert table.weights.ravel().tolist() == list(range(1, 501))


def test_keys_of_one_bucket_spill_into_the_next_and_round_the_end():
    keys = np.arange(2**37, 2**37 + 60, dtype=np.uint64) << np.uint64(26) | np.uint64(2**26 - 1)
    table = WeightTable(1, RATE, max_rows=500)
    table.add(np.repeat(keys[:40], 2))
    assert table.rows(np.append(keys, np.uint64(0))).tolist() == [*range(40), *[-1] * 21]


def test_a_full_table_warns_once(caplog):
    for max_rows, n_warnings in [(1000, 0), (5, 1)]:
        model = SparseModel(["lower[0]", "lower[-1]"], RATE, max_rows)
        model.start_stage("toy", FEATURES, CHAIN)
        fitted(Learner(model, MarginalLikelihood()), problem(), 3, 0.0)
        assert caplog.text.count("The weight table is full") == n_warnings
    assert "with 5 features" in caplog.text
    assert "Raise max_rows" in caplog.text


def test_a_loaded_model_learns_on_as_the_original_does():
    batch = problem()
    learner, _ = learner_for(batch, l2=1.0)
    learner = fitted(learner, batch, 2, 0.1)
    loaded, _ = learner_for(batch, l2=1.0)
    loaded.model.from_bytes(learner.model.to_bytes())
    more = problem(seed=1, first_word=2)
    learner, loaded = (fitted(each, more, 2, 0.1) for each in (learner, loaded))
    assert loss(loaded, batch) == pytest.approx(loss(learner, batch), rel=1e-3)


@pytest.mark.parametrize(("spread", "dtype"), [(10, np.int16), (1000, np.float32)])
def test_saving_changes_no_score_and_leaves_out_rows_that_add_nothing(monkeypatch, spread, dtype):
    monkeypatch.setattr("spacy_partial.models.packing._ROWS_AT_ONCE", 70)
    rng, chain = np.random.default_rng(0), Chain("ABCDEFGHIJK")
    model, loaded = (SparseModel(["lower"], RATE, 1000) for _ in range(2))
    model.start_stage("toy", FEATURES, chain)
    head, words = model.heads["toy"], np.arange(1, 300, dtype=np.uint64)[:, None]
    batch = lone_words(chain, words)
    head.table.add(head.features.keys(batch.inputs))
    weights = rng.normal(size=(300, 11)) * np.repeat([1e-5, 0.01, spread], 100)[:, None]
    weights[100, :4] = np.array([-128, -127, 127, 128]) * head.grain
    head.table.weights[:300] = weights
    loaded.from_bytes(model.to_bytes())
    assert loaded.heads["toy"].table.n_rows == 200
    assert np.array_equal(loaded.predict(batch).labels, model.predict(batch).labels)
    assert model.predict(batch).labels == pytest.approx(weights[1:], abs=head.grain)
    assert loaded.heads["toy"].table._stored.dtype == dtype
    # Training widens the weights, and changes none by that.
    assert np.array_equal(loaded.begin_update(batch)[0].labels, model.predict(batch).labels)
    assert np.array_equal(loaded.predict(batch).labels, model.predict(batch).labels)


def test_word_dropout_hides_all_that_gives_a_word_away_at_once():
    templates = ["lower", "lower[-1]+suffix4", "suffix3", "suffix2", "lower[1]"]
    model = SparseModel(templates, RATE, 1000, word_dropout=0.4)
    model.start_stage("toy", FEATURES, CHAIN)
    head = model.heads["toy"]
    batch = lone_words(CHAIN, np.ones((2000, 4), dtype=np.uint64))
    head.table.add(head.features.keys(batch.inputs))
    head.table.weights[:6, 0] = 2 ** np.arange(6)
    sums, counts = np.unique(model.begin_update(batch)[0].labels[:, 0], return_counts=True)
    assert sums.tolist() == [63 - 2 - 4 - 8, 63 - 2 - 4, 63]
    assert counts / 2000 == pytest.approx([0.2, 0.2, 0.6], abs=0.03)
    assert set(model.predict(batch).labels[:, 0]) == {63}


@pytest.mark.parametrize("size", [0, 1, 64, 150])
def test_keys_are_those_of_one_variable_and_template_at_a_time(size):
    rng = np.random.default_rng(size)
    hasher = FeatureHasher(["lower", "shape[-2]+lower[1]", "lower[70]", "shape[-99]+shape"])
    parts = [[], [(0, 0)], [(1, -2), (0, 1)], [(0, 70)], [(1, -99), (1, 0)]]
    columns, opens = rng.integers(2**64, size=(size, 2), dtype=np.uint64), np.zeros(size, bool)
    opens[5:30:4] = True
    contexts = dict(enumerate(opens.cumsum()))

    def key(variable, template):
        key = int(hasher._seeds[template])
        for column, offset in parts[template]:
            inside = contexts.get(variable + offset) == contexts[variable]
            key ^= int(columns[variable + offset, column]) if inside else 2**64 - 1
            key = key * 0x9E3779B97F4A7C15 % 2**64
            key ^= key >> 32
        return key | 2**63

    expected = [[key(variable, template) for template in range(5)] for variable in range(size)]
    assert hasher.keys(Inputs(columns, opens)).tolist() == expected


def test_features_do_not_look_into_another_context():
    words = np.array([[1], [2], [3], [2], [1], [2]], dtype=np.uint64)
    inputs = Inputs(words, np.array([1, 1, 0, 1, 0, 0], dtype=bool))
    keys = FeatureHasher(["lower[-1]+lower[0]"]).keys(inputs)[:, -1]
    assert keys[1] == keys[3] != keys[5]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        *(
            ({"templates": [template]}, "is no feature template")
            for template in ["wrods", "lower[", "lower[0]+", "lower[100]", "suffix0", "rank", ""]
        ),
        ({"templates": []}, "Give some templates"),
        ({"learn_rate": 0.0}, "positive rate"),
        ({"max_rows": 0}, "max_rows=0"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(InputError, match=message):
        spacy.blank("en").add_pipe("partial_chunker", config={"model": settings})
