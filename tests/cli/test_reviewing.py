import json
import re
from pathlib import Path

import pytest
from formats.helpers import NLP, said
from pipeline import toy
from typer.testing import CliRunner

from spacy_partial.cli import app
from spacy_partial.formats import read_corpus, write_corpora

TEXT = "Ada saw a wren at Tarn Marsh"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("terms.txt").write_text("wren\nteal\n")
    Path("raw.txt").write_text(f"{TEXT}\nNothing flew\n")


def run(command, status=0):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def check(*records, status=0, options=""):
    Path("a.jsonl").write_text(
        "\n".join(json.dumps({"text": TEXT, **record}) for record in records)
    )
    return run(f"check a.jsonl {options}", status)


def test_match_marks_raw_text_and_check_warns_of_it():
    assert "Found 1 of 2 terms, 1 time in all:" in run(
        "match terms.txt raw.txt -o a.jsonl --label BIRD"
    )
    docs = read_corpus(Path("a.jsonl"), NLP)
    assert [said(doc, "ner") for doc in docs] == [[("span", "wren", "BIRD")], []]
    output = run("check a.jsonl")
    for part in ("1 of 1 marks come from a list", "BIRD are positive-only", "with no mark: 1"):
        assert part in output
    Path("more.txt").write_text("tarn marsh")
    run("match more.txt a.jsonl -o b.jsonl")
    assert "Spans from a list with no label: 1." in run("check b.jsonl")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("match terms.txt raw.txt -o a.spacy --task srl", "Give --task chunk or ner"),
        ("match birds.txt raw.txt -o a.spacy", "birds.txt is no file"),
        ("match terms.txt none.spacy -o a.spacy", "none.spacy does not exist"),
        ("match terms.txt old.spacy -o old.spacy", "would be overwritten"),
    ],
)
def test_match_refuses(command, message):
    write_corpora({Path("old.spacy"): [NLP(TEXT)]})
    assert message in run(command, status=1)
    assert not Path("a.spacy").exists()


def test_check_counts_by_label():
    rejected = {"kind": "reject", "start": 4, "end": 7, "label": "BIRD"}
    output = check({"ner": [[10, 14, "BIRD"], [18, 28, "LOC|PER"], rejected]})
    rows = {row[0]: row[1:] for row in map(str.split, output.splitlines()) if row}
    assert rows["BIRD"] == ["1", "1", "1", "2", "4"]
    assert rows["LOC"] == ["1", "0", "0", "1", "6"]
    assert "Warning" not in output


def test_check_lists_every_contradiction_and_misaligned_mark():
    several = [[0, 3, "PER"], [0, 7, "PER"], [18, 28, "LOC"], [18, 22, "A"], [23, 28, "B"]]
    misaligned = [{"ner": [[10, 12, "BIRD"]]}] * 5
    output = check({"ner": several}, *misaligned, {"ner": [[10, 14, "A"], [10, 14, "B"]]}, status=1)
    assert "contradict one another in 4 places" in output
    assert "[Ada saw] a wren" in output
    assert re.search(r"a.jsonl:7: span A on 'wren' .* and span B", output)
    assert output.count("Ada saw a [wr]en at") == 5


def test_check_passes_what_training_settles():
    listed = {"start": 10, "end": 14, "label": "B", "source": "list"}
    output = check({"ner": [[10, 14, "A"], listed, [0, 2, "A"]]})
    assert "a list over a model): 1" in output
    assert "Training can use" in output


def test_check_fails_without_annotation_or_a_table_for_the_labels():
    assert "holds no annotation" in check({}, status=1)
    assert "holds no srl annotation" in check(
        {"ner": [[0, 3, "A"]]}, status=1, options="--task srl"
    )
    relation = {"kind": "relation", "start": 0, "end": 3, "link": [4, 7], "label": "NEAR"}
    assert "--table" in check({"temporal": [relation]}, status=1)
    Path("table.json").write_text('{"inverse": {"NEAR": "NEAR"}, "compose": {}}')
    assert "NEAR" in check({"temporal": [relation]}, options="--table table.json")


def test_check_reads_every_task():
    write_corpora({Path("a.spacy"): toy.stories(NLP, ["chunk", "srl", "temporal"], 5, known=0.5)})
    output = run("check a.spacy")
    assert all(label in output for label in ("  NP ", "  ARG0 ", "Relations: the marks"))
    assert "Words: the marks" in run("check a.spacy --task segment")
    assert "  NN " in check({"tag": [[10, 14, "NN|VB"]]})


def test_evaluate_scores_a_list_beside_the_pipeline(chunker, labeller):
    chunker.to_disk("model")
    doc = NLP("Mary greeted the baker today")
    doc.spans["chunks"] = [doc.char_span(*s) for s in [(0, 4, "NP"), (5, 12, "VP"), (13, 22, "NP")]]
    write_corpora({Path("a.spacy"): [doc]})
    Path("terms.txt").write_text("term\tlabel\nmary\tNP\ngreeted\nbaker\tNP\n")
    assert "from the term list alone" in run("evaluate model a.spacy --terms terms.txt -o s.json")
    scores = json.loads(Path("s.json").read_text())
    assert scores["terms_chunk_f"] == pytest.approx(2 / 3)
    assert scores["terms_chunk_label_VP_r"] == scores["chunk_r"] == 1
    assert all(0 <= value <= 1 for value in scores.values())
    assert "overwritten" in run("evaluate model a.spacy -o a.spacy", status=1)
    labeller.to_disk("roles")
    assert "finds neither" in run("evaluate roles a.spacy --terms terms.txt", status=1)


def test_the_encoding_of_match_is_the_lists_alone():
    Path("terms.txt").write_text("Málaga\tPORT", encoding="cp1252")
    Path("raw.txt").write_text("Zoë left Málaga", encoding="utf-8")
    command = "match terms.txt raw.txt -o a.jsonl --encoding cp1252"
    run(command)
    [doc] = read_corpus(Path("a.jsonl"), NLP)
    assert (doc.text, said(doc, "ner")) == ("Zoë left Málaga", [("span", "Málaga", "PORT")])
    Path("raw.txt").write_text("Zoë left Málaga", encoding="cp1252")
    assert "convert --format text --encoding" in run(command, 1)


def test_match_in_text_without_spaces():
    Path("terms.txt").write_text("東京\niPhone\nPhone\n15\n", encoding="utf-8")
    Path("raw.txt").write_text("東京のiPhoneケースを2015年に東京で", encoding="utf-8")
    output = run("match terms.txt raw.txt -o a.jsonl")
    assert "end inside a token: 3" in output
    assert "Give its --lang" in output
    for lang in ("zh", "ja"):
        run(f"match terms.txt raw.txt -o a.jsonl --lang {lang}")
        [doc] = read_corpus(Path("a.jsonl"), NLP)
        assert [text for _, text, _ in said(doc, "ner")] == ["東京", "iPhone", "東京"]
