import json

import numpy as np
import pytest
from pipeline.tagged import sentences

from spacy_partial import InputError
from spacy_partial.formats import Reading, convert, read_corpus, write_corpora
from spacy_partial.tasks import TASKS
from studies.ambiguity.report import answer, tabulate
from studies.ambiguity.study import METHODS, AmbiguityStudy, apa

AMBIGUOUS = ["a/DET green/ADJ|DET cat/_ ./PUNCT", "the/DET bird/VERB|ADJ watched/VERB a/b/DET|ADJ"]


@pytest.fixture
def corpora(english, tmp_path):
    clean = sentences(english, 20, gold="tags")
    lines = [" ".join(f"{token.text}/{token.tag_}" for token in doc) for doc in clean]
    (tmp_path / "train.pos").write_text("\n".join([*lines, "", *AMBIGUOUS]))
    train = convert([tmp_path / "train.pos"], "slashed", Reading(english))
    test = sentences(english, 10, seed=1)
    write_corpora({tmp_path / "train.spacy": train, tmp_path / "test.spacy": test})
    return train, test


def test_each_method_chooses_as_it_says(corpora, tmp_path):
    study = AmbiguityStudy(*corpora, tmp_path / "train.pos")

    def chosen(method, seed=0):
        mask = study.resolved(method, study.clean, np.random.default_rng(seed)).evidence.mask
        assert mask[2].all()  # the unknown tag is no set
        return ["|".join(np.array(study.structure.labels)[row]) for row in mask[study.sets]]

    assert chosen("marginal") == ["ADJ|DET", "ADJ|VERB", "ADJ|DET"]
    assert chosen("first") == ["ADJ", "VERB", "DET"]
    assert chosen("frequent")[::2] == ["DET", "DET"]
    assert {chosen("random", seed)[1] for seed in range(10)} == {"ADJ", "VERB"}


def test_apa_weighs_words_alike():
    right, words = np.array([1, 1, 1, 0, 0], dtype=bool), np.array([7, 7, 7, 8, 9])
    assert apa(right, words, np.array([7, 8])) == 0.5


def test_the_answer_follows_the_paired_intervals():
    records = [
        {"clean_sentences": 9, "trial": t, "method": method, "accuracy": 0.9, "apa": t / 9 + lead}
        for t in range(3)
        for method, lead in [("marginal", 0.02), ("random", 0.01), ("first", 0.03)]
    ]
    assert "better in 1 of 2 comparisons, worse in 1" in answer(tabulate(records))
    assert "all words, keeping the sets is within noise" in answer(tabulate(records))
    assert "One trial cannot tell" in answer(tabulate(records[:3]))


@pytest.mark.parametrize("written", [[], ["--written", "train.pos"]])
def test_the_study_writes_its_runs_and_report(run_study, corpora, tmp_path, written):
    options = ["--trials", "2", "--clean", "10", *written]
    run_study("ambiguity", "train.spacy", "test.spacy", "out", *options)
    runs = list(map(json.loads, (tmp_path / "out/runs.jsonl").read_text().splitlines()))
    assert [run["method"] for run in runs] == [m for m in METHODS if written or m != "first"] * 2
    assert min(run["accuracy"] for run in runs) > 0.7
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert page.index("keeping the sets") < page.index("data:image/png")
    assert ("is left out" in page) != bool(written)


def test_unfit_data_is_refused(corpora, tmp_path):
    train, test = corpora
    with pytest.raises(InputError, match="0 sentences with a set"):
        AmbiguityStudy(test, test, None)
    with pytest.raises(InputError, match="1 to 20 sentences"):
        AmbiguityStudy(train, test, None).runs([21], 1)
    (tmp_path / "other.pos").write_text("\n".join(AMBIGUOUS))
    with pytest.raises(InputError, match="lacks the sets"):
        AmbiguityStudy(train, test, tmp_path / "other.pos")


def test_blurring_keeps_the_gold_tag_in_a_pair_and_nowhere_else(run_study, english, tmp_path):
    gold = sentences(english, gold="tags")
    write_corpora({tmp_path / "gold.spacy": gold})
    run_study("blur_tags", "gold.spacy", "blurred.spacy")
    docs = read_corpus(tmp_path / "blurred.spacy", english)
    sets = [mark.labels for doc in docs for mark in TASKS["tag"].marks(doc)]
    assert all(
        t.tag_ in tags for t, tags in zip((t for doc in gold for t in doc), sets, strict=True)
    )
    assert sum(len(tags) == 2 for tags in sets) == round(len(sets) / 3)
    assert not any(doc.has_annotation("TAG") for doc in docs)
