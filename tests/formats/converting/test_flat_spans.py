"""Annotation of one level under the task span, and the other way round."""

import pytest
from formats.helpers import NLP, read, said
from spacy.tokens import Span

from spacy_partial import Annotation
from spacy_partial.errors import InputError
from spacy_partial.formats import Reading, write_corpora
from spacy_partial.formats.converting.convert import convert_corpus
from spacy_partial.formats.corpus import read_corpus
from spacy_partial.formats.writing.export import export_corpus
from spacy_partial.stages.corpus import encode_corpus
from spacy_partial.tasks import TASKS

TEXT = "Port Erin froze"
PORT = ("span", "Port Erin", "LOC")
FLAT = [
    {"a.conll": "Port B-LOC\nErin I-LOC\nfroze O"},
    {"a.jsonl": [{"text": TEXT, "label": [[0, 9, "LOC"]]}]},
    {"a.jsonl": [{"text": TEXT, "ner": [[0, 9, "LOC"]]}]},
    {"a.jsonl": [{"tokens": TEXT.split(), "ents": ["B-LOC", "I-LOC", "O"]}]},
]


def open_spans(doc):
    task = TASKS["span"]
    problem = encode_corpus(task.stages[0], [doc], [task.marks(doc)])
    is_open = problem.evidence.mask.sum(axis=1) > 1
    return [doc[first : last + 1].text for first, last in problem.anchors[is_open]]


@pytest.mark.parametrize("files", FLAT)
def test_outer_leaves_open_what_lies_inside_a_span(tmp_path, files):
    [doc], _ = read(tmp_path, files, task="span", unmarked="outer")
    assert said(doc, "span") == [PORT, ("outer", TEXT, "")]
    assert (open_spans(doc), said(doc, "ner")) == (["Port", "Erin"], [])
    [doc], _ = read(tmp_path, files, task="span", unmarked="outside")
    assert (said(doc, "span"), open_spans(doc)) == ([PORT, ("complete", TEXT, "")], [])


def test_outer_for_submitted_texts_only(tmp_path):
    files = {"a.jsonl": [*FLAT[1]["a.jsonl"], {"text": "Peel slept", "label": []}]}
    docs, _ = read(tmp_path, files, task="span", unmarked="submitted,outer")
    assert [said(doc, "span") for doc in docs] == [[PORT, ("outer", TEXT, "")], []]


@pytest.mark.parametrize(
    ("task", "unmarked", "message"),
    [
        ("ner", "outer", "Add --task span"),
        ("span", "unknown,outer", "both unknown and outer"),
        ("span", "inner", "submitted, outer"),
    ],
)
def test_outer_where_it_means_nothing(tmp_path, task, unmarked, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, FLAT[0], task=task, unmarked=unmarked)


def test_an_export_does_not_take_outer_for_complete(tmp_path):
    [doc], _ = read(tmp_path, FLAT[0], task="span", unmarked="outer")
    Annotation(doc, "span", "list").span(doc[1], "PER").span(doc[2], "ACT")
    write_corpora({tmp_path / "a.spacy": [doc]})
    export_corpus(tmp_path / "a.spacy", tmp_path / "b.conll", "conll")
    rows = "Port\tB-LOC\t_\nErin\tI-LOC\tB-PER\nfroze\tO\tO\n\n"
    assert (tmp_path / "b.conll").read_text() == rows
    with pytest.raises(InputError, match="leave something unknown"):
        export_corpus(tmp_path / "a.spacy", tmp_path / "b.json", "pairs")


def test_spancats_gold_survives_json_lines_and_is_no_entity(tmp_path):
    doc, inputs, output = NLP(TEXT), [tmp_path / "a.spacy"], tmp_path / "a.jsonl"
    doc.spans["sc"] = [Span(doc, 0, 2, "LOC"), Span(doc, 1, 2, "PER")]
    write_corpora({inputs[0]: [doc]})
    assert "only a .spacy" not in str(convert_corpus(inputs, None, Reading(NLP), True, output))
    [back] = read_corpus(output, NLP)
    assert said(back, "span") == [PORT, ("span", "Erin", "PER"), ("complete", TEXT, "")]
    with pytest.raises(InputError, match="Give --task span"):
        convert_corpus(inputs, None, Reading(NLP, "ner", "outside"), True, output)
