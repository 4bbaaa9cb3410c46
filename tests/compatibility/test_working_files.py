"""Stored configs, questions and records. Never remake them."""

import json
import shutil
from pathlib import Path

import pytest
from test_documentation import ROOT, run

from spacy_partial import Annotation
from spacy_partial.formats import read_corpus
from spacy_partial.workflows.sweep.records import Records
from spacy_partial.workflows.sweep.statistics import compare
from studies.simulation.report import Outcome

FOLDER = Path(__file__).parent


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    for folder in ("config-v1", "questions-v1", "records-v1"):
        shutil.copytree(FOLDER / folder, tmp_path, dirs_exist_ok=True)
    shutil.copy(ROOT / "assets/sample/dev.conll", tmp_path)
    monkeypatch.chdir(tmp_path)


def stored(name):
    return json.loads(Path(name).read_text("utf-8"))


def resumed(folder):
    return list(Records(Path(folder), stored(f"{folder}/settings.json")).finished.values())


def test_an_earlier_config_trains():
    run("spacy partial convert dev.conll --output dev.spacy")
    steps = "--training.max_steps 80 --training.eval_frequency 80"
    run(f"spacy train chunk.cfg --paths.train dev.spacy --paths.dev dev.spacy -o model {steps}")
    assert stored("model/model-best/meta.json")["performance"]["chunk_f"] > 0.8


@pytest.mark.parametrize("name", ["questions.jsonl", "label-studio.json"])
def test_answers_give_the_same_marks(name, english):
    run(f"spacy partial convert {name} --output answers.spacy")
    docs = read_corpus(Path("answers.spacy"), english)
    for task, marks in stored("expected.json")[name].items():
        assert [m.describe(doc.text) for doc in docs for m in Annotation(doc, task).marks] == marks


@pytest.mark.parametrize(
    "name", ["questions.jsonl", "label-studio.json", "marks.jsonl", "marks.spacy"]
)
def test_answers_still_say_how_they_were_chosen(name, english):
    run(f"spacy partial convert {FOLDER}/answers-v2/{name} --output answers.spacy")
    docs = read_corpus(Path("answers.spacy"), english)
    found = [[m.describe(d.text), m.chosen] for d in docs for m in Annotation(d, "ner").marks]
    assert found == stored(FOLDER / "answers-v2/expected.json")[name]


def test_a_sweep_s_records_give_the_same_answer():
    assert "+0.80 ± 15.17 F1" in compare(resumed("sweep"), None).answer()


def test_a_simulation_s_records_give_the_same_costs():
    outcome = Outcome(resumed("simulation"))
    assert outcome.reached("chosen", 0.1).costs == [pytest.approx(103.4, abs=0.05)]
    assert outcome.reached("espa", 0.0).costs == [pytest.approx(94.6, abs=0.05)]


def test_a_curve_keeps_its_keys_and_their_meanings():
    run("spacy partial information --structure bio --size 4 --output new.json")
    old, new = stored("curve.json"), stored("new.json")
    for key in old.keys() - {"subject", "method"}:
        assert new[key] == pytest.approx(old[key]), key


def test_a_pace_gives_the_same_costs():
    run("spacy partial convert dev.conll --output dev.spacy")
    said = run("spacy partial plan dev.spacy --task ner --hours 1 --pilot pace.json")
    assert "A label takes 3.94 s" in said


@pytest.mark.parametrize("suffix", ["spacy", "jsonl"])
def test_only_probabilities_from_version_3_on_count(english, suffix):
    def opened(name):
        [doc] = read_corpus(FOLDER / f"sources-v3/{name}.{suffix}", english)
        return [(m.by, m.chosen, m.probability, m.is_unsure) for m in Annotation(doc, "ner").marks]

    assert opened("earlier") == [(None, None, 0.3, False)]
    assert opened("marks") == [
        (None, None, 0.3, False),
        ("llm", None, 0.3, True),
        (None, None, 0.8, True),
        ("ann", "review", None, False),
    ]
