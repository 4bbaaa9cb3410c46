import numpy as np
import pytest

from spacy_partial import MarginalLikelihood
from spacy_partial.annotation.questions import Answer, Question
from spacy_partial.workflows.sweep.preparation import prepare_pool
from spacy_partial.workflows.sweep.study import Run
from studies.simulation import loop as simulation
from studies.simulation import report as simulation_report
from studies.simulation import stopping
from studies.simulation.loop import Simulation
from studies.simulation.oracle import Oracle


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    monkeypatch.setattr(simulation, "ROUNDS", (30, 100))
    monkeypatch.setattr(simulation, "DRAWS", (30, 100))
    monkeypatch.setattr("spacy_partial.workflows.sweep.study._EPOCHS", 2)


def prepared(english, corpora, task, initial=None):
    return prepare_pool(initial, corpora[1:], english, task, "marginal", ["words"], 0)


@pytest.mark.parametrize("task", ["chunk", "srl", "temporal"])
def test_asking_everything_ends_with_all_the_gold(english, corpora, task):
    study, _, pool, marks = prepared(english, corpora, task)
    loop = Simulation(study, pool, marks)
    start, some, every = loop.run(Run(100, 0, "chosen-0.3"), 2.0)["points"]
    assert start["labels"] < some["labels"] < every["labels"] == loop.n_labels
    assert some["answers"] <= some["labels"] <= 0.5 * loop.n_labels
    assert every["visits"] > len(marks) - 1
    assert every["read"] >= len(pool.tokens)


def test_the_oracle_moves_edges_to_the_gold_span(english, corpora):
    _, _, pool, marks = prepared(english, corpora, "chunk")
    doc, span = next((k, m) for k, gold in enumerate(marks) for m in gold if m.end - m.start > 10)
    last = pool.tokens.docs[doc].char_span(span.start, span.end)[-1]
    answer = Oracle(pool)(Question("chunk", "span", doc, last.idx, span.end))
    assert answer == Answer(labels=span.labels, spans=(span[1:3],))


def test_spans_are_learned_by_plain_marginal_likelihood(english, corpora):
    study, _, pool, marks = prepared(english, corpora, "chunk")
    assert type(Simulation(study, pool, marks).study.recipe.objective) is MarginalLikelihood


def test_a_crossing_is_the_last_one():
    costs, scores = np.array([0, 10, 20, 30]), np.array([0.5, 0.9, 0.6, 1.0])
    assert simulation_report.crossing(costs, scores, 0.8) == pytest.approx(25)
    assert simulation_report.crossing(costs[:3], scores[:3], 0.8) is None


def test_the_report_is_written_and_resumed(english, corpora, tmp_path, monkeypatch):
    study, _, pool, marks = prepared(english, corpora, "chunk")
    loop = Simulation(study, pool, marks)
    table = simulation_report.simulate(loop, 1, tmp_path)
    assert "Time is modelled" in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    monkeypatch.setattr(loop, "run", None)
    monkeypatch.setattr(simulation_report, "_plot", lambda outcome: b"")
    assert simulation_report.simulate(loop, 1, tmp_path) == table


def test_every_share_gets_the_same_time():
    sizes, rng = np.full(100, 10), np.random.default_rng(0)
    for share, n_structures in [(20, 30), (100, 10)]:
        bought = stopping._bought(sizes, np.full(100, 2), share, 120, rng).reshape(100, 10)
        assert sorted(bought.sum(axis=1))[::-1] == [share // 10] * n_structures + [0] * (
            100 - n_structures
        )


def test_the_planner_is_compared_with_the_best_share(english, corpora, tmp_path, monkeypatch):
    monkeypatch.setattr(stopping, "SHARES", (50, 100))
    findings = stopping.compare_stopping(prepared(english, corpora, "srl", corpora[0]), 1, tmp_path)
    assert [finding.reading for finding in findings] == [0, 0.1, 0.3]
    for _, plan, scores, best, loss in findings:
        assert loss.mean == pytest.approx(scores[best].mean - scores[plan.choice.share].mean)
        assert scores[best].mean == max(score.mean for score in scores.values())
