import math

import numpy as np
import pytest

from spacy_partial.workflows.sweep.statistics import Estimate, Point, compare, estimate


def records(scores):
    """From {budget: (complete's F1 by repeat, ESPA's)}."""
    return [
        {"budget": budget, "repeat": repeat, "scheme": scheme, "labels": 10 * budget}
        | {"f": f / 100, "other_f": {"half": f / 200}}
        for budget, pair in scores.items()
        for scheme, values in zip(("complete", "espa"), pair)
        for repeat, f in enumerate(values)
    ]


def test_the_interval_is_students():
    # The standard deviation is 2, and t(0.975) with two degrees of freedom is 4.3027.
    assert estimate(np.array([1.0, 3, 5])) == pytest.approx((3, 4.3027 * 2 / 3**0.5), rel=1e-4)
    assert estimate(np.array([1.0, 3, 5])).text("+") == "+3.00 ± 4.97"
    assert estimate(np.array([7.0])).text() == "7.00"


def test_one_budget_by_hand():
    runs = records({20: ([50, 51, 52], [53, 55, 57])})
    [point] = compare([*runs[:3], *runs[:2:-1]]).points
    assert (point.budget, point.labels, point.stars) == (20, 200, "+")
    assert (point.complete.mean, point.espa.mean) == pytest.approx((51, 55))
    assert point.gain == pytest.approx((4, 4.3027 / 3**0.5), rel=1e-4)
    # The rank sum is 15, where chance gives 10.5 with a variance of 5.25.
    assert point.p == pytest.approx(math.erfc(4.5 / 5.25**0.5 / 2**0.5))
    assert compare(runs, "half").gain.mean == pytest.approx(2)


@pytest.mark.parametrize(
    ("gain", "p", "stars"), [(1, 0.05, ""), (1, 0.01, "+"), (1, 0.009, "++"), (-1, 0.009, "−−")]
)
def test_marks(gain, p, stars):
    assert Point(10, 1, None, None, Estimate(gain, 0), p).stars == stars


def test_the_answer_averages_the_budgets_at_which_the_schemes_differ():
    same = ([0, 0], [90, 90])
    curves = compare(records({0: same, 10: ([0, 0], [1, 2]), 50: ([0, 0], [3, 4]), 100: same}))
    assert curves.gain == pytest.approx((2.5, 12.706 * 0.5), rel=1e-4)


@pytest.mark.parametrize(
    ("budget", "espa", "verdict"),
    [
        (30, [52, 52.1, 51.9], "Partial annotation wins, clearly"),
        (30, [51.5, 52, 52.5], "Partial annotation wins, probably"),
        (30, [48, 48.1, 47.9], "Complete annotation wins, clearly"),
        (30, [45, 52, 56], "Too close to call"),
        (30, [60], "One repeat cannot tell"),
        (100, [52, 52.1, 51.9], "No answer"),
    ],
)
def test_verdicts(budget, espa, verdict):
    assert compare(records({budget: ([50] * len(espa), espa)})).answer().startswith(verdict)


@pytest.mark.parametrize(("last", "middle"), [(50, 17), (55, 35)])
def test_only_even_steps_are_smoothed(last, middle):
    # The middle weight of a quadratic filter over five points is 17/35.
    scores = {budget: ([35 * (budget == 30)], [0]) for budget in (10, 20, 30, 40, last)}
    assert compare(records(scores)).smoothed("complete")[2] == pytest.approx(middle)


@pytest.mark.parametrize(
    ("espa", "saved"),
    [([55, 65, 75], [None, 50, 50]), ([45, 55, 65], [-50, -50, None])],
)
def test_labels_saved(espa, saved):
    scores = {budget: ([40 + budget], [f]) for budget, f in zip((10, 20, 30), espa)}
    assert compare(records(scores)).labels_saved() == pytest.approx(saved)


def test_no_labels_are_saved_beside_a_loss_or_a_gain_that_may_be_luck():
    espa = {10: [56, 56], 20: [66, 66], 30: [69, 69], 40: [86, 76], 50: [96, 96]}
    curves = compare(records({budget: ([40 + budget] * 2, espa[budget]) for budget in espa}))
    assert curves.smoothed("espa")[2] > curves.smoothed("complete")[2]
    saved = curves.labels_saved()
    assert saved[2:4] == [None, None]
    assert min(saved[1], saved[4]) > 0
