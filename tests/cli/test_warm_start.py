"""`ask` before there is a model of ours."""

import json
from pathlib import Path

import pytest
import spacy
from annotator.harbour import entities, news, ruler
from pipeline.toy import SMALL_ENCODER
from typer.testing import CliRunner

from spacy_partial.cli import app


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in news(80)))


def run(options, status=0):
    command = f"ask a.jsonl -o q.jsonl --count 12 {options}"
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def written(kind="span"):
    lines = map(json.loads, Path("q.jsonl").read_bytes().splitlines())
    return [question for question in lines if question["kind"] == kind]


def is_right(question):
    return (question["start"], question["end"], question["proposal"]) in entities(question["text"])


def test_with_no_model_spelling_finds_the_names():
    assert "by their spelling" in run("--task ner --labels PERSON,PORT,SHIP")
    assert (len(written()), len(written("sentence"))) == (9, 3)
    on_names = [
        q for q in written() if any(e[:2] == (q["start"], q["end"]) for e in entities(q["text"]))
    ]
    assert len(on_names) >= 8
    assert not any("proposal" in q or "probability" in q for q in written())
    assert {question["chosen"] for question in written()} == {"likely"}


@pytest.mark.parametrize("factory", ["entity_ruler", "span_ruler"])
def test_another_pipeline_proposes_under_the_user_s_labels(tmp_path, factory):
    pipeline = ruler(tmp_path, factory)
    said = run(f"--pipeline {pipeline} --labels PORT,PERSON --label-map VESSEL=SHIP")
    assert "Its labels DAY are not used" in said
    assert {question["proposal"] for question in written()} == {"PORT", "SHIP"}
    assert all(map(is_right, written()))
    assert sorted(written("sentence")[0]["labels"]) == ["PERSON", "PORT", "SHIP"]


def test_with_no_labels_the_pipeline_s_are_taken(tmp_path):
    assert "suggests DAY, VESSEL, port." in run(f"--pipeline {ruler(tmp_path)}")


def test_a_pipeline_that_sets_tags_proposes_them():
    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "the"}]], {"TAG": "DT", "POS": "DET"})
    nlp.to_disk("tagger")
    run("--pipeline tagger --task tag --labels NOUN --label-map DT=ARTICLE --count 999")
    proposed = {(q["word"].lower(), q["proposal"]) for q in written("tag") if "proposal" in q}
    assert proposed == {("the", "ARTICLE")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pipeline {} --labels DRUG", "as in --label-map"),
        ("--pipeline {} --label-map SHIP=VESSEL", "Put its label first"),
        ("--pipeline {} --label-map VESSEL", "as in PERSON=PER"),
        ("--pipeline {} --label-map VESSEL=B-SHIP", "is a tag"),
        ("--pipeline {} --task tag", "sets no tags"),
        ("--pipeline {} --task srl", "has no partial_srl"),
        ("--task ner --label-map A=B", "Add --pipeline"),
        ("--encoder any", "Add --labels"),
        ("--encoder any --task tag --labels A", "Leave it out"),
        ("--encoder . --labels A", "holds no encoder"),
    ],
)
def test_starts_that_are_refused(tmp_path, options, message):
    assert message in run(options.format(ruler(tmp_path)), 1)


@pytest.mark.pretrained
def test_an_encoder_finds_what_is_like_the_examples():
    pytest.importorskip("transformers", reason="needs the transformers extra")
    Path("terms.csv").write_text("Ines Harlow,PERSON\nMilo Vance,PERSON\nNorvik,PORT\nPetrel,SHIP")
    run(f"--encoder {SMALL_ENCODER} --terms terms.csv")
    # Names are denser here than it expects, so it may take only a part of one.
    right = [
        q["word"]
        for q in written()
        for start, end, label in entities(q["text"])
        if start <= q["start"] < end and label == q["proposal"]
    ]
    assert len(right) > 2 * len(written()) / 3
    assert any(word not in Path("terms.csv").read_text() for word in right)
