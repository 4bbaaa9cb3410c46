"""What `evaluate` reports, on predictions that are written out here."""

from collections import Counter

import numpy as np
import pytest
from pipeline import toy

from spacy_partial import Annotation
from spacy_partial.annotation import Mark
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.evaluation.report import Report
from spacy_partial.workflows.evaluation.tally import Tally, by_group

TEXT = "Ada saw a wren at Tarn Marsh and a teal too ."
GOLD = {"Ada": "PER", "wren": "BIRD", "Tarn Marsh": "LOC", "teal": "BIRD"}
FOUND = {"Ada": "LOC", "wren": "BIRD", "Marsh": "LOC", "too": "BIRD"}


def spans(labels):
    return [Mark("span", TEXT.index(s), TEXT.index(s) + len(s), (labels[s],)) for s in labels]


def report(nlp, others, found=FOUND, copies=1, task="ner"):
    docs = [nlp(TEXT) for _ in range(copies)]
    gold = [Annotation(doc, task).add(others).marks for doc in docs]
    predicted = spans(found) if isinstance(found, dict) else found
    tally = Tally(TASKS[task].comparisons[0], lambda text: text in ("wren", "Ada"), True)
    tally.add(docs, gold, [predicted] * copies, [])
    return Report(tally.comparison, tally, True, True)


def test_complete_marks(english):
    result = report(english, [*spans(GOLD), Mark("complete", 0, len(TEXT))], copies=30)
    scores, text = result.scores(), "\n".join(result.lines())
    assert scores["ents_f"] == scores["ents_f_low"] == scores["ents_f_high"] == 0.25
    assert scores["ents_label_BIRD_p"] == scores["ents_label_BIRD_r"] == 0.5
    assert "ents_label_PER_p" not in scores
    assert (scores["ents_seen_r"], scores["ents_unseen_r"]) == (0.5, 0)
    assert "over 30 documents" in text
    assert "Errors: 30 wrong label, 30 wrong edges, 30 missed, 30 spurious" in text
    assert "wrong label: 'Ada': predicted LOC, marked PER\n      [Ada] saw a wren" in text
    assert "cannot be measured" not in text
    assert text.count("The document,") == 6
    assert "\n".join(result.lines(all_errors=True)).count("The document,") == 120


def test_marks_on_spans_only(english):
    result = report(english, spans(GOLD))
    scores, text = result.scores(), "\n".join(result.lines())
    assert text.startswith("ents_r 25.00   ents_merit 25.00   (entities)\n")
    assert "Precision and F1 cannot be measured" in text
    assert scores["ents_label_BIRD_r"] == 0.5
    assert {"ents_label_BIRD_p", "ents_unseen_f", "ents_r_low"}.isdisjoint(scores)


def test_rejections(english):
    rejected = spans({"too": "BIRD", "saw": "BIRD", "Marsh": "PER"})
    marks = [*spans({"wren": "BIRD"}), *(mark._replace(kind="reject") for mark in rejected)]
    result = report(english, marks)
    text = "\n".join(result.lines())
    assert "1 of the 3 entities that the marks reject are still predicted" in text
    assert "between 25.00 and 75.00" in text
    assert result.scores()["ents_rejected"] == 1 / 3
    assert "PER: 0 of 1" in text
    assert result.scores()["ents_label_BIRD_rejected"] == 1 / 2


def test_gold_from_a_list_is_called_so(english):
    lines = report(english, [mark._replace(source="list") for mark in spans(GOLD)]).lines()
    assert "4 of 4 marks come from a list" in "".join(lines)


def test_nothing_predicted_and_nothing_marked(english):
    result = report(english, [Mark("complete", 0, len(TEXT))], found={})
    assert result.scores()["ents_f"] == 0
    assert result.lines()[0].startswith("ents_f 0.00")


def test_tags(english):
    gold = [m._replace(kind="tag") for m in spans({"Ada": "N", "saw": "V", "wren": "N"})]
    found = [m._replace(kind="tag") for m in spans({"Ada": "N", "saw": "N", "wren": "N"})]
    scores = report(english, gold, found, copies=5, task="tag").scores()
    assert scores["tag_acc"] == scores["tag_acc_low"] == scores["tag_label_N_p"] == 2 / 3
    assert scores["tag_label_V_r"] == 0


def test_few_documents_are_resampled_by_sentence(english):
    doc = english("A wren sang. A teal swam. " * 3)
    gold = [Mark("span", t.idx, t.idx + len(t), ("BIRD",)) for t in list(doc)[1::4]]
    tally = Tally(TASKS["ner"].comparisons[0], lambda text: None, True)
    tally.add([doc], [gold], [gold[::2]], [])
    units, n_units, name = tally.units()
    assert (units.tolist(), n_units, name) == ([0, 1, 2, 3, 4, 5], 6, "sentences")
    assert tally.seen() is None


@pytest.mark.parametrize("n_units", [400, 6_400])
def test_intervals_are_the_binomial_ones_and_widen_for_clusters(n_units):
    outcomes = np.where(np.random.default_rng(0).random(n_units) < 0.5, "right", "missed").tolist()

    def interval(copies):
        units = np.tile(np.arange(n_units), copies)
        return by_group(["A"] * len(units), outcomes * copies, units, n_units)["A"].scores["r"][1]

    low, high = interval(1)
    assert high - low == pytest.approx(2 * 1.96 * 0.5 / n_units**0.5, rel=0.1)
    assert interval(4) == pytest.approx((low, high))  # copies within a unit are no new evidence


@pytest.mark.parametrize("fixture", ["chunker", "labeller", "orderer"])
def test_verdicts_add_up_to_the_counts(fixture, request):
    nlp = request.getfixturevalue(fixture)
    pipe = nlp.pipeline[-1][1]
    links = {"before": "AFTER", "after": "AFTER", "while": "VAGUE"}
    examples = toy.as_examples(nlp, toy.stories(nlp, [pipe.task.name], 20, known=0.7, links=links))
    for example in examples:
        example.predicted = nlp(example.predicted)
    for comparison, *compared in pipe.pairings(examples):
        tally = Tally(comparison, lambda text: None, False)
        tally.add(*compared)
        outcomes, counts = Counter(v.outcome for v in tally.verdicts), tally.counts
        assert counts.right == outcomes["right"] > 0
        assert counts.wrong == outcomes["wrong"]
        assert counts.gold == outcomes["right"] + outcomes["missed"]
        assert counts.predicted == outcomes.total() - outcomes["missed"]
