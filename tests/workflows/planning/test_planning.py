import json

import numpy as np
import pytest

from spacy_partial import InputError
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.information.curve import Curve
from spacy_partial.workflows.planning import workload as workloads
from spacy_partial.workflows.planning.pace import Pace, pace_for
from spacy_partial.workflows.planning.plan import stopping_point
from spacy_partial.workflows.planning.workload import Workload, workload

K = np.arange(11)


def plan(bits, token, seconds=100, n_structures=1000):
    work = Workload("sentence", 1000, 10, 10, 0, Curve("", "", K, bits[None], "sentence"), [])
    verdict, choice, _ = stopping_point(work, Pace(1, token), seconds, n_structures)
    return verdict, choice.share, round(choice.covered)


def test_the_stopping_point_is_where_bits_per_second_peak():
    # The square root of k, over k plus the reading, peaks where k equals the reading.
    assert plan(np.sqrt(K), 0.3) == ("partial", 30, 17)
    assert plan(np.sqrt(K), 3.0) == ("complete", 100, 2)


def test_shares_within_a_twentieth_of_the_best_are_as_good():
    work = Workload("sentence", 1000, 10, 10, 0, Curve("", "", K, np.sqrt(K)[None], "sentence"), [])
    # The square root of k over k + 3 is 0.250, 0.283, 0.289, 0.286, 0.280 and 0.272 for k = 1 to 6.
    assert stopping_point(work, Pace(1, 0.3), 100, 1000).as_good == [20, 30, 40, 50]


def test_labels_that_imply_nothing():
    assert plan(K * 1.0, 0.0) == ("too close to call", 100, 10)
    assert plan(K * 1.0, 0.1)[0] == "complete"


def test_a_small_corpus_is_annotated_more_deeply():
    assert plan(np.sqrt(K), 0.0, n_structures=20) == ("partial", 50, 20)
    assert plan(np.sqrt(K), 0.0, n_structures=5) == ("complete", 100, 5)


@pytest.mark.parametrize(
    ("task", "count", "size"),
    [("ner", 40, 9), ("tag", 40, 9), ("segment", 40, 25), ("srl", 36, 2.6), ("temporal", 2, 7)],
)
def test_raw_text_has_structures_for_every_task(english, monkeypatch, task, count, size):
    monkeypatch.setattr(workloads, "_TRIALS", 2)
    docs = [english("We all left the old town at ten . " * 20)] * 2
    work = workload(docs, "raw", TASKS[task], (), np.random.default_rng(0))
    assert work.n_units == count
    assert work.size == pytest.approx(size, rel=0.3)
    assert work.assumptions or task == "segment"


def pilot(folder, visits, version=1):
    rows = [dict(zip(("answers", "tokens", "seconds"), visit)) for visit in visits]
    (folder / "pace.json").write_text(json.dumps({"version": version, "visits": rows}))
    return folder


def test_a_pilot_gives_both_costs(tmp_path):
    visits = [(a, t, 1.5 * a + 0.4 * t) for a in (1, 2, 5) for t in (8, 15, 22, 40)]
    assert pace_for("ner", pilot(tmp_path, visits), None, None)[:2] == pytest.approx((1.5, 0.4))
    assert pace_for("ner", tmp_path, None, 0.0)[:2] == pytest.approx((1.5, 0))


def test_a_pilot_that_cannot_tell_them_apart_gives_their_sum(tmp_path):
    pace = pace_for("ner", pilot(tmp_path, [(1, 10, 10.0)] * 12), None, None)
    assert pace[:2] == pytest.approx((5, 0.5))
    assert "ratio is a guess" in pace.source


@pytest.mark.parametrize(
    ("visits", "version", "message"),
    [([(1, 9, 3)], 1, "needs 10"), ([], 2, "Upgrade"), ([(1, 9)], 1, "no record of a pace")],
)
def test_pilots_that_will_not_do(tmp_path, visits, version, message):
    with pytest.raises(InputError, match=message):
        pace_for("ner", pilot(tmp_path, visits, version), None, None)
