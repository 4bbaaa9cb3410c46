import itertools
import multiprocessing

import numpy as np
import pulp
import pytest
from enumeration import allow_pairs, valid_order

from spacy_partial import Allowed, Contradiction, InputError, MarginalLikelihood, Scores
from spacy_partial.structures import TABLES, Order
from spacy_partial.structures.order import closure
from spacy_partial.structures.order import decoding as order_decoding

MATRES, INTERVAL = Order(TABLES["matres"]), Order(TABLES["interval"])


def ring(size):
    return [(event, (event + 1) % size) for event in range(size)]


def band(n_events, width):
    return [(a, b) for a in range(n_events) for b in range(a + 1, min(a + width + 1, n_events))]


def free(order, pairs):
    return allow_pairs(order, [[None] * len(pairs)], pairs)


def names(order, labels):
    return [order.labels[label] for label in labels]


def is_valid(order, pairs, labels):
    return valid_order([(*pair, name) for pair, name in zip(pairs, names(order, labels))])


def decode_ring(said):
    """Decode scores that favour these labels around a ring, and the last one least."""
    allowed = allow_pairs(MATRES, [said], ring(len(said)))
    scores = allowed.mask * 5.0
    scores[-1] /= 5
    return MATRES.decode(Scores(scores), allowed.unconstrained())


@pytest.mark.parametrize(
    "said",
    [
        ["BEFORE"] * 4,
        ["BEFORE", "BEFORE", "BEFORE", "VAGUE"],
        ["EQUAL", "BEFORE", "EQUAL", "EQUAL", "BEFORE"],
        ["BEFORE"] * 70,
    ],
    ids=["chordless", "vague", "through-equal", "long"],
)
def test_contradictions_that_no_triangle_shows(said):
    allowed = allow_pairs(MATRES, [said], ring(len(said)))
    assert not MATRES.feasible(allowed)[0]
    assert not MATRES.propagate(allowed).mask.any()
    with pytest.raises(Contradiction, match="unit 0"):
        MATRES.best(Scores(np.zeros(allowed.mask.shape)), allowed)
    implied = MATRES.propagate(allow_pairs(MATRES, [[*said[:-1], None]], allowed.pairs))
    assert names(MATRES, np.flatnonzero(implied.mask[-1])) == ["AFTER"]
    decoding = decode_ring(said)
    assert is_valid(MATRES, ring(len(said)), decoding.labels)
    assert decoding.unproven == ()


def test_consistent_labels_need_no_solver(monkeypatch):
    monkeypatch.delattr(pulp, "LpProblem")
    said = ["BEFORE", "BEFORE", "EQUAL", "AFTER"]
    assert names(MATRES, decode_ring(said).labels) == said


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("time_limit", [0, 0.3])
def test_at_the_time_limit_labels_are_valid_and_unproven(table, time_limit):
    order, rng, pairs = Order(TABLES[table], time_limit), np.random.default_rng(0), band(30, 30)
    said = [rng.choice(["BEFORE", "BEFORE|VAGUE", None], p=[0.02, 0.1, 0.88]) for _ in pairs]
    allowed = allow_pairs(order, [[None], said], [(0, 1), *pairs])
    decoding = order.decode(Scores(rng.normal(size=allowed.mask.shape)), allowed)
    assert decoding.unproven == (1,)
    assert allowed.mask[np.arange(len(allowed.mask)), decoding.labels].all()
    assert is_valid(order, pairs, decoding.labels[1:])


def test_a_thousand_events_end_consistent():
    order, allowed = Order(TABLES["matres"], time_limit=0.2), free(MATRES, band(1000, 6))
    labels = order.best(Scores(np.random.default_rng(0).normal(size=allowed.mask.shape)), allowed)
    assert sorted(order.timeline(1000, allowed.pairs, labels)) == list(range(1000))


def test_the_solver_decides_what_a_search_cannot(monkeypatch):
    monkeypatch.setattr(closure, "SEARCH_BUDGET", -1)
    allowed = allow_pairs(MATRES, [["BEFORE|AFTER"] * 4], ring(4))
    assert MATRES.feasible(allowed)[0]
    with pytest.raises(InputError, match="too entangled"):
        Order(MATRES.table, time_limit=0).feasible(allowed)


def test_too_many_constraints_end_in_a_repair(monkeypatch):
    monkeypatch.setattr(order_decoding, "MAX_CLASHES", 0)
    decoding = decode_ring(["BEFORE"] * 4)
    assert names(MATRES, decoding.labels) == ["BEFORE", "BEFORE", "BEFORE", "AFTER"]
    assert decoding.unproven == (0,)


def test_caps():
    allowed = free(MATRES, band(20, 3))
    assert MATRES.possible(allowed).all()
    with pytest.raises(InputError, match="too many labellings"):
        MATRES.log_count(allowed)
    with pytest.raises(InputError, match="3,001 events"):
        MATRES.propagate(free(MATRES, band(3001, 1)))


def test_the_loss_is_local():
    allowed = allow_pairs(MATRES, [[], ["BEFORE", "BEFORE|EQUAL", None], []], ring(3))
    loss, _ = MarginalLikelihood()(MATRES, Scores(np.zeros((3, 4))), MATRES.propagate(allowed))
    assert loss == pytest.approx(np.log(4 * 2 * 4))


def test_pairs_follow_their_variables():
    allowed = allow_pairs(MATRES, [[None], [None, None]], ring(3))
    swapped = Allowed.join([allowed.part(1, 2), allowed.take(np.array([0]))]).unconstrained()
    assert swapped.pairs.tolist() == [[1, 2], [2, 0], [0, 1]]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (None, "is None"),
        ([(0, 1)], "shape"),
        ([(4, 7), (7, 4)], "4 and 7 as a pair more than once"),
        ([(0, 1), (5, 5)], "5 with itself"),
    ],
)
def test_unusable_pairs_are_refused(pairs, message):
    with pytest.raises(InputError, match=message):
        MATRES.propagate(allow_pairs(MATRES, [[None, None]], pairs))


@pytest.mark.parametrize(
    ("order", "relations", "expected"),
    [
        (MATRES, {}, [0, 1, 2, 3, 4]),
        (MATRES, {(0, 3): "EQUAL", (4, 3): "BEFORE", (1, 2): "VAGUE"}, [1, 2, 4, 0, 3]),
        (MATRES, {(0, 4): "EQUAL", (1, 2): "AFTER"}, [0, 4, 2, 1, 3]),
        (INTERVAL, {(4, 3): "IS_INCLUDED", (3, 0): "BEFORE"}, [1, 2, 3, 4, 0]),
    ],
)
def test_timeline(order, relations, expected):
    labels = [order.index[name] for name in relations.values()]
    assert order.timeline(5, list(relations), labels) == expected


def test_a_timeline_refuses_what_it_cannot_order():
    with pytest.raises(Contradiction, match="events 0, 1, 2, 3 contradict"):
        MATRES.timeline(6, [*ring(4), (3, 5)], [0] * 5)
    with pytest.raises(InputError, match="no event 3"):
        MATRES.timeline(3, ring(4), [0] * 4)


def solves_a_fractional_problem():
    pairs = list(itertools.combinations(range(7), 2))
    scores = Scores(np.random.default_rng(0).normal(size=(len(pairs), 4)))
    return MATRES.decode(scores, free(MATRES, pairs)).unproven == ()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("parent_decodes", [True, False])
def test_solving_in_a_child_after_a_solve_with_threads(parent_decodes):
    problem = pulp.LpProblem("other")
    x = problem.add_variable("x", 0, 9, cat="Integer")
    problem += x
    problem += 2 * x >= 3
    problem.solve(pulp.HiGHS(msg=False, threads=2))
    assert x.varValue == 2
    if parent_decodes:
        assert solves_a_fractional_problem()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(solves_a_fractional_problem).get(timeout=60)
    assert solves_a_fractional_problem()
