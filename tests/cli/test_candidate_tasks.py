"""The commands on nested spans and on relations."""

import json
import random
from contextlib import chdir
from pathlib import Path

import pytest
import spacy
from pipeline.firms import reports
from spacy.cli._util import app as spacy_app
from typer.testing import CliRunner

from spacy_partial import Annotation
from spacy_partial.cli import app
from spacy_partial.formats import read_corpus, write_corpora

SCORES = {"span": "spans_sc_f", "relation": "relation_f"}


def run(command, app=app):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def marks(path, task):
    return [Annotation(doc, task).marks for doc in read_corpus(Path(path), spacy.blank("en"))]


def findings(path, task):
    return [{(*m[1:4], m.link) for m in each if m.kind == task} for each in marks(path, task)]


@pytest.fixture(scope="module", params=[["span"], ["ner", "relation"]], ids=SCORES)
def project(request, english, tmp_path_factory):
    folder, tasks = tmp_path_factory.mktemp("firms"), request.param
    docs = list({doc.text: doc for doc in reports(english, tasks, 90)}.values())
    raw = reports(english, tasks[:-1], 10, seed=1)
    sets = {"dev": docs[:8], "test": docs[8:20], "train": docs[20:], "raw": raw}
    write_corpora({folder / f"{name}.spacy": part for name, part in sets.items()})
    with chdir(folder):
        run(f"config config.cfg --task {','.join(reversed(tasks))}")
        paths = "--paths.train train.spacy --paths.dev dev.spacy --output model"
        steps = "--training.max_steps 150 --training.eval_frequency 150"
        run(f"train config.cfg {paths} {steps}", spacy_app)
    return folder, tasks[-1]


@pytest.fixture
def task(project, monkeypatch):
    monkeypatch.chdir(project[0])
    return project[1]


def test_check_and_evaluate(task):
    assert "The marks cover all" in run(f"check train.spacy --task {task}")
    run("evaluate model/model-best test.spacy -o scores.json")
    assert json.loads(Path("scores.json").read_text())[SCORES[task]] > 0.85


@pytest.mark.parametrize("scheme", ["espa", "complete", "mentions"])
def test_masking_keeps_some_of_the_gold_and_filling_the_rest(task, scheme):
    run(f"mask test.spacy -o {scheme}.jsonl --task {task} --budget 50 --scheme {scheme}")
    run(f"fill model/model-best {scheme}.jsonl -o filled-{scheme}.jsonl")
    gold, kept, filled = (
        {(doc, *sorted([m[:2], m[3] or ()]), m[2]) for doc, each in enumerate(found) for m in each}
        for found in (
            findings(p, task) for p in ("test.spacy", f"{scheme}.jsonl", f"filled-{scheme}.jsonl")
        )
    )
    assert set() < kept < gold
    assert kept < filled
    assert len(filled ^ gold) < 0.25 * len(gold)
    assumes = run(f"check {scheme}.jsonl --task {task}")
    assert ("are positive-only" in assumes) == (scheme == "mentions")


@pytest.mark.parametrize("model", ["", "--pipeline model/model-best"])
def test_answers_become_marks_and_are_not_asked_again(task, model):
    label = {"span": "PER", "relation": "works_for (reversed)"}[task]
    name, ask = f"asked{len(model)}", f"--task {task} --count 8 --labels {label.split()[0]} {model}"
    run(f"ask raw.spacy -o {name}.jsonl {ask}")
    asked = list(map(json.loads, Path(f"{name}.jsonl").read_text().splitlines()))
    assert len(asked) == 8
    asked = [question for question in asked if question["kind"] == task]
    answers = [{**q, "answer": label if k == 0 else "none"} for k, q in enumerate(asked)]
    Path(f"{name}-answers.jsonl").write_text("\n".join(map(json.dumps, answers)))
    run(f"convert raw.spacy {name}-answers.jsonl -o {name}.spacy")
    assert [m[2] for each in findings(f"{name}.spacy", task) for m in each] == [(label.split()[0],)]
    run(f"ask {name}.spacy -o {name}-again.jsonl {ask}")
    again = map(json.loads, Path(f"{name}-again.jsonl").read_text().splitlines())

    def place(question):
        return str([question.get(key) for key in ("text", "start", "end", "link")])

    assert set(map(place, asked)).isdisjoint(map(place, again))


def test_information_and_plan(task):
    run(f"information test.spacy --task {task} --trials 4 -o curve.json")
    strength = json.loads(Path("curve.json").read_text())["strength"]
    assert strength > 0 if task == "span" else strength == 0
    assert "Partial or complete?" in run(f"plan dev.spacy --task {task} --hours 0.05")


@pytest.mark.usefixtures("no_plots")
def test_sweep(task):
    corpora = "--initial dev.spacy --pool train.spacy --test test.spacy"
    run(f"sweep {corpora} --task {task} --budgets 100 --repeats 1 --learner marginal -o sweep")
    records = map(json.loads, Path("sweep/runs.jsonl").read_text().splitlines())
    assert [record["f"] > 0.8 for record in records] == [True, True]


@pytest.mark.parametrize("method", ["vote", "model"])
def test_combining_makes_up_for_what_each_maker_missed(task, english, method):
    docs = read_corpus(Path("test.spacy"), english)
    rng = random.Random(0)
    for number, doc in enumerate(docs):
        gold = Annotation(doc, task).marks
        Annotation(doc, task).clear()
        for maker in range(3):
            missed = rng.choice(gold)[1:3] if number % 3 == maker else ()
            said = [m for m in gold if m.kind != task or missed not in (m[1:3], m.link)]
            Annotation(doc, task, by=f"maker {maker}").add(said)
    write_corpora({Path("crowd.spacy"): docs})
    run(f"combine crowd.spacy --task {task} --method {method} -o {method}.jsonl")
    assert findings(f"{method}.jsonl", task) == findings("test.spacy", task)
    run(f"ask crowd.spacy --task {task} --review --count 3 -o review-{method}.jsonl")


def test_distilling(task):
    run("distill model/model-best train.spacy -o student")
    run("evaluate student test.spacy -o distilled.json")
    assert json.loads(Path("distilled.json").read_text())[SCORES[task]] > 0.85
