import pytest
from pipeline.toy_words import NEW_NOUNS, blank, sentences

from spacy_partial.errors import InputError
from spacy_partial.formats import write_corpora
from studies.adaptation.report import summarize, write_report
from studies.adaptation.study import RUNS_A_REPEAT, Adaptation


@pytest.fixture
def corpora(tmp_path):
    nlp, source, target = blank(), tmp_path / "source.spacy", tmp_path / "target.spacy"
    write_corpora({source: sentences(nlp, 8), target: sentences(nlp, 26, 1, NEW_NOUNS, joined=3)})
    return source, target


def test_the_methods_spend_equal_budgets_and_the_report_opens_with_the_answer(corpora, tmp_path):
    study = Adaptation(*corpora)
    records = list(study.repeat(0))
    assert len(records) == RUNS_A_REPEAT
    assert records == list(study.repeat(0))
    points = summarize(records)
    assert points["all", 100].words == study.sizes["pool"] == 130
    assert {point.words for (_, budget), point in points.items() if budget == 10} == {13}
    assert points["filled", 20].looked_at == points["selected", 20].looked_at >= 26
    assert points["selected", 20].f.mean > points["source", 0].f.mean + 10
    answer = write_report(study.sizes, records, tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index(answer) < page.index("data:image/png")
    assert (tmp_path / "plot.png").exists()
    flat = [{**record, "f": 0.5} for record in records]
    assert write_report(study.sizes, flat, tmp_path).startswith("No answer")


def test_a_target_needs_new_words(corpora):
    with pytest.raises(InputError, match="word list is empty"):
        Adaptation(corpora[0], corpora[0])
