import numpy as np
import pytest
from annotator.harbour import entities, news

from spacy_partial import MarginalLikelihood
from spacy_partial.annotation.questions import Answer, Found, Question
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.sweep.preparation import prepare_pool
from spacy_partial.workflows.sweep.records import read_records
from spacy_partial.workflows.sweep.study import Run
from studies.simulation import loop as simulation
from studies.simulation import minutes, minutes_report, stopping
from studies.simulation import report as simulation_report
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


def test_a_sentence_costs_its_reading_and_its_spans_and_a_question_its_answer():
    spans = (Found(0, 1), Found(2, 3), Found(4, 5))
    assert minutes.seconds_for(TASKS["ner"], 20, [Answer(found=spans)]) == 5 + 7.5
    assert minutes.seconds_for(TASKS["ner"], 20, [Answer(found=())]) == 5
    assert minutes.seconds_for(TASKS["ner"], 20, [Answer("none"), Answer()]) == 5 + 5


def news_among_notices(english, seed):
    """Most sentences hold no name, or the same one."""
    docs = [english(text) for text in news(60, seed)]
    docs += [english(f"Norvik expects {n} boats before the herring season .") for n in range(240)]
    for doc in docs:
        doc.ents = [doc.char_span(*entity) for entity in entities(doc.text)]
    return docs


def test_chosen_questions_beat_random_sentences_in_the_same_time(english, tmp_path, monkeypatch):
    for module in (minutes, minutes_report):
        monkeypatch.setattr(module, "ROUNDS", (1, 2, 3))
        monkeypatch.setattr(module, "REPORTED", (3,))
    monkeypatch.setattr("spacy_partial.defaults.BATCHES_AN_EPOCH", 15)
    pool, test = news_among_notices(english, 0), news_among_notices(english, 1)[:60]
    loop = minutes.TimedLoop(TASKS["ner"], "en", pool, test, "sparse")
    table = minutes_report.simulate_minutes(loop, {}, 2, tmp_path)
    records = list(read_records(tmp_path / "runs.jsonl").values())
    chosen, random = (minutes_report.curves(records, m)[1][:, -1] for m in ("chosen", "random"))
    assert (chosen > random + 5).all()
    assert f"{chosen.mean():.1f}" in table[1]
    assert all(180 <= record["points"][-1]["seconds"] < 195 for record in records)


def test_a_fall_counts_from_the_best_earlier_round():
    assert minutes_report.worst_fall(np.array([[1, 9, 8, 6, 12], [1, 2, 3, 4, 5]])) == 3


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
