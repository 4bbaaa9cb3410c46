"""Every command works with the task in outside_task.py, installed as another package would be.

The commands run in a process of their own, since a task cannot leave the registry.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

WORDS = {
    "de": ["ich", "habe", "heute", "keine", "Zeit", "und", "morgen", "nicht"],
    "en": ["the", "meeting", "was", "really", "boring", "weekend", "sorry"],
}
LANGUAGES = {word: language for language, words in WORDS.items() for word in words}
SWEEP = "--initial dev.spacy --pool train.spacy --test test.spacy --budgets 5,100 --repeats 1"

# It never imports the task: spaCy and the registry must find it by its entry point.
SCRIPT = f"""
import json
from pathlib import Path

import spacy
from spacy.cli._util import app
from typer.testing import CliRunner

from spacy_partial.cli import app as partial

said = {{}}

def run(command, app=partial):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == 0, (command, result.output)
    said[command.split()[0]] = result.output

for name in ("train", "dev", "test", "raw"):
    run(f"convert {{name}}.jsonl -o {{name}}.spacy --task language")
run("mask train.spacy -o masked.jsonl --budget 50")
run("config config.cfg --task language")
paths = "--paths.train masked.jsonl --paths.dev dev.spacy --output model"
run(f"train config.cfg {{paths}} --training.max_steps 60 --training.eval_frequency 60", app)
doc = spacy.load("model/model-best")("sorry ich habe the meeting")
said["predicted"] = [(span.text, span.label_) for span in doc.spans["partial_language_output"]]
run("evaluate model/model-best test.spacy -o scores.json")
run("ask raw.spacy -o asked.jsonl --count 5 --pipeline model/model-best")
asked = map(json.loads, Path("asked.jsonl").read_text().splitlines())
answers = [{{**question, "answer": {LANGUAGES}[question["word"]]}} for question in asked]
Path("answers.jsonl").write_text("\\n".join(map(json.dumps, answers)))
run("convert answers.jsonl -o answered.jsonl")
run("check answered.jsonl")
run("plan raw.spacy --hours 0.01 --task language --labels de,en")
run("sweep {SWEEP} --output sweep")
Path("said.json").write_text(json.dumps(said))
"""


def record(rng):
    words, marks, start = rng.sample(sorted(LANGUAGES), 6), [], 0
    for word in words:
        marks.append([start, start + len(word), LANGUAGES[word]])
        start += len(word) + 1
    return {"text": " ".join(words), "language": marks}


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    site, folder, rng = *map(tmp_path_factory.mktemp, ("site", "work")), random.Random(0)
    shutil.copy(Path(__file__).with_name("outside_task.py"), site)
    (info := site / "outside_task-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: outside_task\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[spacy_factories]\nword_language = outside_task:LanguageTask\n"
    )
    for name, count in {"train": 40, "dev": 1, "test": 10, "raw": 10}.items():
        records = [record(rng) for _ in range(count)]
        records = [{"text": each["text"]} for each in records] if name == "raw" else records
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="module")
def said(folder):
    return json.loads((folder / "said.json").read_text())


def marked_words(path):
    return [
        (record["text"][mark["start"] : mark["end"]], mark["label"])
        for record in lines(path)
        for mark in record.get("language", ())
    ]


def test_masking_keeps_half_of_the_labels(folder):
    kept = marked_words(folder / "masked.jsonl")
    assert len(kept) == 120
    assert set(kept) <= LANGUAGES.items()


def test_a_trained_pipeline_loads_predicts_and_is_scored(folder, said):
    words = ["sorry", "ich", "habe", "the", "meeting"]
    assert said["predicted"] == [[word, LANGUAGES[word]] for word in words]
    assert "LANGUAGE_ACC" in said["train"]
    assert json.loads((folder / "scores.json").read_text())["language_acc"] == 1


def test_answers_become_marks(folder, said):
    asked = lines(folder / "asked.jsonl")
    assert [question["task"] for question in asked] == ["language"] * 5
    expected = [(question["word"], LANGUAGES[question["word"]]) for question in asked]
    assert sorted(marked_words(folder / "answered.jsonl")) == sorted(expected)
    assert "language" in said["check"]
    assert "Training can use this corpus." in said["check"]


def test_plans_and_sweeps(folder, said):
    assert "take all labels of each sentence (6.0 of 6.0" in said["plan"]
    runs = lines(folder / "sweep/runs.jsonl")
    assert [(run["task"], run["labels"]) for run in runs] == [
        ("language", count) for count in (12, 12, 240, 240)
    ]
    assert runs[0]["f"] < runs[-1]["f"] == 1
