"""The command `export`: what each format is given, and what it refuses."""

import json

import pytest
from formats.helpers import NLP, read, said
from spacy.training import Example
from typer.testing import CliRunner

from spacy_partial import Annotation, Mark
from spacy_partial.cli import app
from spacy_partial.errors import InputError
from spacy_partial.formats import Reading, convert, write_corpora
from spacy_partial.formats.writing.export import export_corpus


def ada(task="ner", complete=False, **maker):
    doc = NLP("Ada left Port Erin")
    marks = Annotation(doc, task, **maker).span(doc[0], "PER")
    if complete:
        marks.span(doc[2:], "LOC").complete()
    return doc


def export(folder, docs, format, name="out.jsonl", **options):
    """Returns the file's text, or its records, and what was said."""
    write_corpora({folder / "corpus.spacy": docs})
    notes = "\n".join(export_corpus(folder / "corpus.spacy", folder / name, format, **options))
    text = (folder / name).read_text("utf-8") if "." in name else ""
    return list(map(json.loads, text.splitlines())) if name.endswith(".jsonl") else text, notes


def tags(folder, doc, **options):
    text, _ = export(folder, [doc], "conll", "out.conll", **options)
    return " ".join(text.split()[1::2])


@pytest.mark.parametrize("format", ["pairs", "gliner", "doccano", "brat"])
def test_unknown_text_needs_a_flag_where_the_format_cannot_say_it(tmp_path, format):
    docs, name = [ada(complete=True), ada()], "out" if format == "brat" else "out.jsonl"
    with pytest.raises(InputError, match=r"1 of 2 documents .* document 2 .* --unknown outside"):
        export(tmp_path, docs, format, name)
    assert not (tmp_path / name).exists()
    assert "1 document, 2 spans" in export(tmp_path, docs, format, name, unknown="skip")[1]
    _, notes = export(tmp_path, docs, format, f"all{name}", unknown="outside")
    assert "2 documents, 3 spans" in notes


def test_tags_say_what_is_unknown(tmp_path):
    assert tags(tmp_path, ada(complete=True)) == "B-PER O B-LOC I-LOC"
    assert tags(tmp_path, ada()) == "U-PER _ _ _"
    assert tags(tmp_path, ada(), unknown="outside") == "B-PER O O O"
    [record], _ = export(tmp_path, [ada()], "huggingface")
    assert record["ner_tags"] == ["B-PER", None, None, None]


def test_no_doubt_becomes_outside(tmp_path):
    either, unlikely, for_one_label = ada(), ada(), ada()
    Annotation(either, "ner").either(either[2:], either[3:], labels="LOC").complete()
    Annotation(unlikely, "ner").add([Mark("span", 9, 18, ("LOC",), probability=0.2)]).complete()
    Annotation(for_one_label, "ner").span(for_one_label[3], "LOC").complete(labels="PER")
    assert tags(tmp_path, either) == tags(tmp_path, unlikely) == "B-PER O _ _"
    assert tags(tmp_path, for_one_label) == "U-PER _ _ U-LOC"
    _, notes = export(tmp_path, [either, unlikely], "pairs", unknown="outside")
    assert "kind either that pairs cannot hold: 1" in notes
    assert "probability is under a half: 1" in notes


def test_a_list_gives_way_to_a_person(tmp_path):
    doc = ada(complete=True)
    Annotation(doc, "ner", "list").span(doc[1], "ACT").span(doc[3], "PER")
    assert tags(tmp_path, doc) == "B-PER O B-LOC I-LOC"


def test_several_makers_are_not_mixed(tmp_path):
    doc = ada(complete=True, by="ann")
    Annotation(doc, "ner", by="bob").complete()
    with pytest.raises(InputError, match="marks by ann, bob"):
        tags(tmp_path, doc)
    assert tags(tmp_path, doc, by="bob") == "O O O O"


def test_sentences_documents_and_tags_of_any_set(tmp_path):
    columns = "-DOCSTART-\tO\n\nFog\tN\n\nWe\tP\nrow\tN|V\n\n-DOCSTART-\tO\n\nOn\t_\n\n"
    docs = [NLP("Fog We row"), NLP("On")]
    docs[0][1].is_sent_start = True
    for token, tag in zip(docs[0], ["N", "P", "V|N"]):
        Annotation(docs[0], "tag").tag(token, tag)
    assert export(tmp_path, docs, "conll", "out.conll")[0] == columns
    with pytest.raises(InputError, match="gliner cannot hold tag"):
        export(tmp_path, docs, "gliner")


def test_spacy_takes_the_pairs_and_a_token_is_divided_at_a_span(tmp_path):
    [(text, gold)], _ = export(tmp_path, [ada(complete=True)], "pairs")
    assert [e.text for e in Example.from_dict(NLP(text), gold).y.ents] == ["Ada", "Port Erin"]
    doc = NLP("Manxish")
    Annotation(doc, "ner").add([Mark("span", 0, 4, ("LOC",))]).complete()
    [record], _ = export(tmp_path, [doc], "gliner", "tokens.jsonl")
    assert record == {"tokenized_text": ["Manx", "ish"], "ner": [[0, 0, "LOC"]]}


def test_parquet_and_rejections_come_back(tmp_path):
    doc = ada()
    Annotation(doc, "ner").reject(doc[2:], "PER")
    write_corpora({tmp_path / "a.spacy": [doc], tmp_path / "b.spacy": [ada(complete=True)]})
    export_corpus(tmp_path / "a.spacy", tmp_path / "a.jsonl", "prodigy")
    export_corpus(tmp_path / "b.spacy", tmp_path / "b.parquet", "huggingface")
    [back] = convert([tmp_path / "a.jsonl"], None, Reading(NLP, unmarked="submitted"))
    assert said(back, "ner") == said(doc, "ner")
    [back] = convert([tmp_path / "b.parquet"], None, Reading(NLP))
    assert said(back, "ner") == said(ada(complete=True), "ner")


def test_what_a_format_cannot_hold_is_counted(tmp_path):
    doc = ada("span", complete=True)
    Annotation(doc, "span").span(doc[3], "PER")
    Annotation(doc, "relation").relation(doc[0], doc[2:], "LEFT")
    [record], notes = export(tmp_path, [doc], "huggingface")
    assert record["ner_tags"] == ["B-PER", "O", "B-LOC", "I-LOC"]
    assert "they overlap another: 1" in notes
    assert "brat can hold: 1" in notes
    with pytest.raises(InputError, match="unknown pairs of entities"):
        export(tmp_path, [doc], "doccano", "other.jsonl")


def test_brat_gets_its_discontinuous_spans_back(tmp_path):
    lines = "T1\tPER 0 3\tAda\nT2\tLOC 8 13;24 27\tNorth Bay\nR1\tSaw Arg1:T1 Arg2:T2\n"
    files = {"a.txt": "Ada saw North and South Bay", "a.ann": lines}
    docs, _ = read(tmp_path, files, task="span,relation", unmarked="submitted")
    export(tmp_path, docs, "brat", "out")
    assert (tmp_path / "out/1.ann").read_text() == lines
    assert (
        "[entities]\nLOC\nPER\n[relations]\nSaw" in (tmp_path / "out/annotation.conf").read_text()
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o corpus.jsonl --format doccano", "is an input"),
        ("-o notes.txt --format conll", "other than a conll file"),
        ("-o other.jsonl --format prodigy", "other than a prodigy file"),
        ("-o . --format brat", "new or empty folder"),
        ("-o a.spacy --format pairs", "does not name a pairs file"),
        ("-o a.json --format xml", "Choose from: conll"),
        ("-o a.json --format pairs --task chunk", "holds no chunk annotation"),
        ("-o a.json --format pairs --unknown O", "--unknown is 'o'"),
    ],
)
def test_refusals(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_corpora(
        {tmp_path / name: [ada(complete=True)] for name in ("corpus.jsonl", "other.jsonl")}
    )
    (tmp_path / "notes.txt").write_text("Buy rope\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = CliRunner().invoke(app, ["export", "corpus.jsonl", *arguments.split()])
    assert (done.exit_code, message in done.output) == (1, True), done.output
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
