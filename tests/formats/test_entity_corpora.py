"""Corpora of entities through `convert`, `mask` and `split`."""

import json

import pytest
from formats.helpers import NLP, read, said
from spacy.tokens import Doc
from typer.testing import CliRunner

from spacy_partial.cli import app
from spacy_partial.formats import read_corpus
from spacy_partial.formats.native import docbin
from spacy_partial.formats.summary import check_and_describe
from spacy_partial.stages.corpus import encode_corpus
from spacy_partial.tasks import TASKS

WORDS = ["Zinc", "eases", "gout"]
TEXT = " ".join(WORDS)


def ents(*tags, words=WORDS):
    return Doc(NLP.vocab, words, spaces=[True] * (len(words) - 1) + [False], ents=list(tags))


def saved(*docs):
    return docbin.to_bytes(docs)


def tags(docs):
    ner = TASKS["ner"]
    problem = encode_corpus(ner.stages[0], docs, [ner.marks(doc) for doc in docs])
    structure = problem.structure
    rows = structure.possible(problem.evidence)
    return [
        "|".join(sorted({t[2:] or t for t, ok in zip(structure.labels, r) if ok})) for r in rows
    ]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(command, status=0):
        result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return invoke


def test_entities_with_missing_values_merge(tmp_path):
    files = {"a.spacy": saved(ents("B-C", "O", None)), "b.spacy": saved(ents(None, None, "B-D"))}
    docs, notes = read(tmp_path, files)
    assert tags(docs) == ["C", "O", "D"]
    assert "were replaced" not in notes


def test_raw_text_with_other_tokens_takes_nothing_from_entities(tmp_path):
    gold = saved(ents("B-C", "O", words=["Zinc eases", "gout"]))
    assert tags(read(tmp_path, {"a.jsonl": [{"text": TEXT}], "b.spacy": gold})[0]) == ["C", "O"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("person", ["b.spacy", "b.json"])
def test_a_person_beats_a_list_and_that_is_counted(tmp_path, order, person):
    listed = [{"start": s, "end": s + 4, "label": "D", "source": "list"} for s in (0, 11)]
    contents = {
        "b.spacy": saved(ents("B-C", None, None)),
        "b.json": [{"text": TEXT, "label": [[0, 4, "C"]]}],
    }
    files = [("a.jsonl", [{"text": TEXT, "ner": listed}]), (person, contents[person])]
    docs, _ = read(tmp_path, dict(files[::order]))
    assert tags(docs)[::2] == ["C", "D"]
    assert "a list over a model): 1" in "\n".join(check_and_describe(docs))


@pytest.mark.parametrize(
    ("unmarked", "expected"), [("unknown", ["C", "C|O", "C|O"]), ("outside", ["C", "O", "O"])]
)
@pytest.mark.parametrize("last", ["O", None])
def test_unmarked_applies_to_entities(tmp_path, unmarked, expected, last):
    docs, _ = read(tmp_path, {"a.spacy": saved(ents("B-C", "O", last))}, unmarked=unmarked)
    assert tags(docs) == expected


def test_entities_survive_jsonl_and_split(tmp_path, run):
    blocked = ents("B-C", None, None, words=["Tin", "eases", "gout"])
    blocked.set_ents([], blocked=[blocked[1:2]], default="unmodified")
    docs = [ents("B-C", "I-C", None), blocked, ents("O", "O", "B-D", words=["We", "had", "flu"])]
    (tmp_path / "a.spacy").write_bytes(saved(*docs))
    run("convert a.spacy -o a.jsonl")
    run("split a.jsonl -o sets --dev 34")
    again = {doc.text: said(doc, "ner") for doc in read_corpus(tmp_path / "sets", NLP)}
    assert again == {doc.text: said(doc, "ner") for doc in docs}


def test_corpora_that_are_complete_for_their_own_labels(tmp_path, run):
    (tmp_path / "c.spacy").write_bytes(saved(ents("B-C", "O", "O")))
    (tmp_path / "d.conll").write_text("Zinc O\neases O\ngout B-D\n\nTin O\nor _\nflu B-D|O\n")
    assert "add --own-labels" in run("convert c.spacy d.conll -o a.spacy --task ner", status=1)
    assert "only for D" in run("convert c.spacy d.conll -o a.spacy --task ner --own-labels")
    assert tags(read_corpus(tmp_path / "a.spacy", NLP)) == [*"COD", "C|O", "C|D|O", "C|D|O"]


def test_a_rare_label_is_no_reason_for_own_labels(tmp_path):
    many = [ents("B-C", "O", "O")] * 9 + [ents("B-D", "O", "O")]
    files = {"a.spacy": saved(*many), "b.spacy": saved(ents("B-C", words=["Tin"]))}
    assert "--own-labels" not in read(tmp_path, files)[1]


@pytest.mark.parametrize("scheme", ["mentions", "strings"])
def test_masking_down_to_spans(tmp_path, run, scheme):
    names = ["Tin", "tin", "TIN", "Zinc", "zinc", "ZINC"]
    docs = [ents("B-C", "O", words=[name, "melts"]) for name in names]
    (tmp_path / "a.spacy").write_bytes(saved(*docs))
    assert "3 of 6 entities" in run(f"mask a.spacy -o b.jsonl --budget 50 --scheme {scheme}")
    kept = [mark for doc in read_corpus(tmp_path / "b.jsonl", NLP) for mark in said(doc, "ner")]
    assert [kind for kind, _, _ in kept] == ["span"] * 3
    assert len({text.lower() for _, text, _ in kept}) == (1 if scheme == "strings" else 2)


def test_japanese_needs_no_dictionary_package(tmp_path, run):
    (tmp_path / "a.jsonl").write_text(
        json.dumps({"text": "花子は奈良へ", "label": [[3, 5, "LOC"]]})
    )
    assert "do not line up" not in run("convert a.jsonl -o a.spacy --lang ja")
    assert said(read_corpus(tmp_path / "a.spacy", NLP)[0], "ner") == [("span", "奈良", "LOC")]


@pytest.mark.parametrize("minimal", [False, True])
def test_answers_from_label_studio_say_nothing_about_the_rest(tmp_path, run, minimal):
    (tmp_path / "raw.jsonl").write_text(json.dumps({"text": TEXT}))
    (tmp_path / "terms.tsv").write_text("term\tlabel\ngout\tD\n")
    run("ask raw.jsonl -o q.json --count 1 --task ner --terms terms.tsv --format label-studio")
    [task] = json.loads((tmp_path / "q.json").read_text())
    task["annotations"] = task["predictions"]
    if minimal:
        regions = [result["value"] for result in task["annotations"][0]["result"]]
        task = {**task["data"], "id": 1, "annotator": 1, "annotation_id": 1, "label": regions}
    (tmp_path / "answers.json").write_text(json.dumps([task]))
    run("convert answers.json -o a.spacy --unmarked submitted")
    assert [said(doc, "ner") for doc in read_corpus(tmp_path / "a.spacy", NLP)] == [
        [("span", "gout", "D")]
    ]
