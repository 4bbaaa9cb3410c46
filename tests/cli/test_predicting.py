"""`predict`: its inputs, its outputs, and the same findings as `nlp` gives."""

import csv
import json
import pickle
import random
import re
import shutil
from pathlib import Path

import openpyxl
import pytest
import spacy
from pipeline import firms, toy
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_partial import Annotation
from spacy_partial.cli import app
from spacy_partial.formats import read_corpus, write_corpora
from spacy_partial.workflows.predicting import corpora, running, tables

OTHER = "the cat chased Mary ."


@pytest.fixture(scope="module")
def pipelines(tmp_path_factory, chunker, labeller, orderer):
    """`chunks` is the chunker, `three` has links too, and `rules` has nothing of ours."""
    folder, three = tmp_path_factory.mktemp("pipelines"), pickle.loads(pickle.dumps(chunker))
    chunker.to_disk(folder / "chunks")
    for nlp in (labeller, orderer):
        [(name, pipe)] = nlp.pipeline
        three.add_pipe(name).from_bytes(pipe.to_bytes())
    three.to_disk(folder / "three")
    rules = spacy.blank("xx")
    rules.add_pipe("entity_ruler").add_patterns([{"label": "PER", "pattern": "Mary"}])
    odd = [{"label": "<i>", "pattern": [{"TEXT": {"REGEX": "^[=@]|cat"}}]}]
    rules.add_pipe("span_ruler").add_patterns(odd)
    rules.to_disk(folder / "rules")
    return folder


@pytest.fixture(autouse=True)
def _folder(pipelines, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(pipelines, tmp_path / "work"))
    Path("texts.txt").write_text(f"{toy.TEXT}\n\n{OTHER}\n")


def run(arguments, status=0, **settings):
    result = CliRunner().invoke(app, f"predict {arguments}", catch_exceptions=False, **settings)
    assert result.exit_code == status, result.output
    return result.output


def rows(name, *columns):
    if name.endswith(".xlsx"):
        header, *cells = openpyxl.load_workbook(name).active.values
    else:
        with open(name, encoding="utf-8-sig", newline="") as file:
            header, *cells = csv.reader(file, delimiter="\t" if name.endswith(".tsv") else ",")
    return [tuple(str(row[header.index(column)]) for column in columns) for row in cells]


def records(name):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx"])
def test_a_table_has_a_row_for_each_finding(name, chunker):
    assert "Predictions in 2 texts: 10 for the task chunk." in run(f"chunks texts.txt -o {name}")
    docs = {"1": chunker(toy.TEXT), "3": chunker(OTHER)}
    found = rows(name, "line", "label", "finding", "start", "end", "probability")
    assert [(*row[:-1], float(row[-1])) for row in found] == [
        (line, s.label_, s.text, str(s.start_char), str(s.end_char), pytest.approx(p, abs=1e-4))
        for line, doc in docs.items()
        for s, p in zip(doc.spans["chunks"], doc.spans["chunks"].attrs["scores"])
    ]
    run(f"chunks texts.txt -o {name}")  # it replaces its own


def test_links_are_in_the_table_and_on_the_page():
    run("three texts.txt -o out.csv --html out.html")
    found = rows("out.csv", "task", "finding", "label", "linked")
    assert ("srl", "the baker", "ARG1", "greeted") in found
    assert ("temporal", "greeted", "BEFORE", "chased") in found
    page = Path("out.html").read_text("utf-8")
    assert "<bdi>greeted</bdi> &rarr; <small>ARG1" in page
    assert "the baker<small>NP" in page


def test_nested_spans_and_their_relations_reach_every_output(english):
    def docs(nlp):
        return firms.reports(nlp, ["span", "relation"], 40)

    nlp = toy.trained("partial_span_recognizer", docs)
    relations = toy.trained("partial_relation_extractor", docs)
    nlp.add_pipe("partial_relation_extractor", source=relations)
    nlp.to_disk("firms")
    Path("texts.txt").write_text(firms.TEXT)
    for options in ("-o out.csv --html out.html", "-o out.jsonl", "-o out.spacy"):
        run(f"firms texts.txt {options}")
    spans = [(*span, "") for span in firms.SPANS]
    assert rows("out.csv", "finding", "label", "linked") == spans + firms.RELATIONS
    [doc] = DocBin().from_disk("out.spacy").get_docs(english.vocab)
    assert (firms.spans(doc), firms.relations(doc)) == (firms.SPANS, firms.RELATIONS)
    [doc] = read_corpus(Path("out.jsonl"), english)
    links = [mark for mark in Annotation(doc, "relation").marks if mark.link]
    assert [doc.text[slice(*mark.link)] for mark in links] == ["Bank of Lima", "Dara"]
    page = Path("out.html").read_text("utf-8")
    assert all(f">{name}<small>" in page for name in ("Bank of Lima", "Lima"))
    assert "<bdi>Ada</bdi> &rarr; <small>works_for" in page
    assert len(set(re.findall(r"hsl\([\d.]+", page))) == 3


def test_json_lines_are_a_corpus_of_a_models_marks(english):
    run("three texts.txt -o out.jsonl")
    nlp, (doc, _) = spacy.load("three"), read_corpus(Path("out.jsonl"), english)
    for _, pipe in nlp.pipeline:
        marks, expected = Annotation(doc, pipe.task.name).marks, pipe.task.output(nlp(toy.TEXT))
        found = {(*m[:5], m.link): m.probability for m in marks if m.kind != "complete"}
        expected = {(*m[:5], m.link): m.probability for m in expected}
        assert found == pytest.approx(expected, abs=1e-4) != {}
    assert records("out.jsonl")[1]["meta"] == {
        "file": "texts.txt",
        "line": 3,
        "predicted_by": "three",
    }


def test_a_docbin_in_parts_holds_what_nlp_gives(monkeypatch):
    monkeypatch.setattr(running, "_CHARACTERS_A_BATCH", 1)
    monkeypatch.setattr(running, "_NEW_STRINGS", -1)  # which reloads the pipeline each time
    for _ in range(2):
        run("three texts.txt -o out.spacy")
    docs = list(DocBin().from_disk("out.spacy").get_docs(spacy.Vocab()))
    assert list(map(toy.outputs, docs)) == [
        toy.outputs(doc) for doc in spacy.load("three").pipe([toy.TEXT, OTHER])
    ]
    assert docs[1].user_data["meta"]["line"] == 3


def test_every_kind_of_input_keeps_its_place_and_columns(english):
    Path("notes/old").mkdir(parents=True)
    Path("notes/old/a.txt").write_bytes(b"\xef\xbb\xbfHello,\r\nMary")
    Path("notes/a.png").touch()
    Path("notes/~$open.xlsx").touch()
    Path("a.csv").write_text('Survey\nid;Text;label\n7;"Yes;\nMary";x\n8;;y\n')
    Path("a.jsonl").write_text('{"text": "Mary", "id": 9, "meta": {"label": [1]}}\n')
    Path("a.json").write_text('["No one", "Oh Mary"]')
    write_corpora({Path("a.spacy"): [english("So, Mary")]})
    printed = run("rules notes a.csv a.jsonl a.json a.spacy - -o out.csv", input="\n Mary\n")
    assert rows("out.csv", "file", "line", "start", "id", "input_label") == [
        (str(Path("notes/old/a.txt")), "1", "7", "", ""),
        ("a.csv", "3", "5", "7", "x"),
        ("a.jsonl", "1", "0", "9", "[1]"),
        ("a.json", "2", "3", "", ""),
        ("a.spacy", "1", "4", "", ""),
        ("stdin", "2", "1", "", ""),
    ]
    for said in ("a.png", "a.csv:5", "Texts with no finding, which have no row: 1."):
        assert said in printed


def test_a_users_text_stays_text():
    Path("a.csv").write_text("text,=head,n\n=1+1 <script> @cat,+cmd,-2.5\n")
    run("rules a.csv -o out.csv --html out.html")
    assert rows("out.csv", "finding", "'=head", "n", "context")[-1] == (
        *("'@cat", "'+cmd", "-2.5", "'=1+1 <script> @cat"),
    )
    page = Path("out.html").read_text("utf-8")
    assert ("<script>" in page, "<i>" in page, "&lt;script&gt;" in page) == (False, False, True)
    run("rules a.csv -o out.xlsx")
    cells = [cell for row in openpyxl.load_workbook("out.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if str(cell.value).startswith("=")} == {"s"}


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_any_cell_is_read_back_as_it_was(name):
    rng = random.Random(0)
    cells = ["a" + "".join(rng.choices('a ,;"\t\r\né', k=rng.randrange(6))) for _ in range(200)]
    lines = (json.dumps({"text": f"{cell} Mary", 'a, "b"': cell}) for cell in cells)
    Path("a.jsonl").write_text("\n".join(lines))
    run(f"rules a.jsonl -o {name}")
    assert rows(name, 'a, "b"', "probability", "context") == [
        (cell, "", f"{cell} Mary".replace("\n", " ")) for cell in cells
    ]


def test_processes_keep_the_order(monkeypatch):
    monkeypatch.setattr(running, "_CHARACTERS_A_BATCH", 1)
    Path("many.txt").write_text("".join(f"{'a ' * k}Mary\n" for k in range(9)))
    run("rules many.txt -o out.csv --n-process 2")
    assert rows("out.csv", "line", "start") == [(str(k + 1), str(2 * k)) for k in range(9)]


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        ("rules a.jsonl", b'{"text": "Mary"}\n{"text": ', "a.jsonl:2"),
        ("rules a.jsonl", b'{"body": "Mary"}', "--column"),
        ("rules a.jsonl", b'{"text": "\\ud800"}', "a.jsonl:1"),
        ("rules a.csv", b"id,body\n1,Mary", "--column"),
        ("rules a.txt", b"Mary\ncaf\xe9", "a.txt:2: this is not utf-8"),
        ("rules a.txt", b" \n", "no text"),
        ("rules a.spacy", b"Mary", "a.spacy"),
        ("rules a.pdf", b"Mary", "no file of texts"),
        ("nothing a.txt", b"Mary", "not a pipeline"),
        ("rules -", b'{"text": "Mary"}', "looks like JSON"),
        ("rules -", b"caf\xe9", "--encoding"),
    ],
)
def test_bad_input_writes_nothing(arguments, content, message):
    Path(arguments.split()[1]).write_bytes(content)
    assert message in run(f"{arguments} -o out.csv", 1, input=content)
    assert not list(Path().glob("*out.csv*"))


def test_what_a_file_cannot_hold_is_refused(monkeypatch):
    monkeypatch.setattr(tables, "MAX_SHEET_ROWS", 2)
    monkeypatch.setattr(corpora, "MAX_DOCBIN_TOKENS", 2)
    assert "Write a .csv" in run("rules texts.txt -o out.xlsx", 1)
    assert "write a .jsonl" in run("rules texts.txt -o out.spacy", 1)
    assert not list(Path().glob("*out.*"))


def test_predictions_that_a_person_has_worked_on_stay():
    for _ in range(2):
        run("chunks texts.txt -o out.jsonl")
    first, second = records("out.jsonl")
    del second["chunk"][0]["source"]
    Path("out.jsonl").write_text(f"{json.dumps(first)}\n{json.dumps(second)}\n")
    assert "would be lost" in run("chunks texts.txt -o out.jsonl", 1)
    run("chunks texts.txt -o out.csv")
    Path("out.csv").write_bytes(Path("out.csv").read_bytes().replace(b"context", b"context,right"))
    assert "would be lost" in run("chunks texts.txt -o out.csv", 1)
