"""Sheets with a token a row: headers, sentence numbers, and labels that are not BIO."""

import io

import openpyxl
import pytest
from formats.helpers import marked, read, said

from spacy_partial.errors import InputError

ROWS = [
    (1, 1, "Ada", "B-PER", "PER"),
    (1, 2, "Lind", "I-PER", "PER"),
    (1, 3, "left", "O", "Other"),
    (1, 4, "us", "O", "OTHER"),
    (2, 1, "Oslo", "B-LOC", "LOC"),
    (2, 2, "froze", "O", "OTHER"),
]
MEANING = ["Ada Lind/PER Ada Lind left us", "Oslo/LOC Oslo froze"]


def sheet(header, row):
    lines = (
        row.format(s=s, t=t, w=w, bio=bio, plain=plain, first=f"Sentence: {s}" * (t == 1))
        for s, t, w, bio, plain in ROWS
    )
    return "\n".join([header, *lines]).lstrip("\n")


def found(tmp_path, content, name="a.csv", format=None, **options):
    docs, _ = read(tmp_path, {name: content}, format, task="ner", **options)
    return [marked(doc, "ner") for doc in docs]


@pytest.mark.parametrize(
    ("header", "row", "columns"),
    [
        ("Sentence #,Word,POS,Tag", "{first},{w},X,{bio}", None),
        ("Our list\n\n NER Tag ; token ; sent_id", "{bio} ; {w} ; {s}", None),
        (",sentence_id,words,labels,comment", "{t},{s}.0,{w},{plain},seen", None),
        ("doc_id,token,chunk,ner", "d{s},{w},B-NP,{bio}", None),
        ("id,token,entity", "{s},{w},{bio}", None),
        ("id,token,entity", "{t},{w},{bio}", None),
        ("", "{s}\t{w}\t{plain}", "_,word,label"),
        ("", "{w},{bio},{first}", "word,label,sentence"),
    ],
)
def test_sentences_and_columns_are_found(tmp_path, header, row, columns):
    format = columns and "conll"
    assert found(tmp_path, sheet(header, row), format=format, columns=columns) == MEANING


def test_a_workbook_with_an_empty_row_between_sentences(tmp_path):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for _, t, word, tag, _ in ROWS:
        for row in [[]] * (t == 1) + [[None, word, tag]]:
            book.active.append(row)
    book.save(data)
    assert found(tmp_path, data.getvalue(), "a.xlsx") == MEANING


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Ada PER-B\nLind PER-I\nleft O\n", "Ada Lind/PER Ada Lind left"),
        ("Ada B-null\nLind I-null\nleft O\n", "Ada Lind Ada Lind left"),
        ("Ada -X- _ B-Crew Member\nleft -X- _ O\nus -X- _ O\n", "Ada/Crew Member Ada left us"),
        ("Ada _\nLind PER\nleft O\n", "Lind/B-PER|I-PER left/O"),
    ],
)
def test_other_ways_to_write_tags(tmp_path, content, expected):
    assert found(tmp_path, content, "a.conll") == [expected]


def test_a_token_that_sounds_like_a_header(tmp_path):
    [doc], _ = read(tmp_path, {"a.conll": "text CLASS\nor O\nword CLASS\n. O\n"})
    assert [text for kind, text, _ in said(doc) if kind == "span"] == ["text", "word"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (sheet("word,ann label,bo label", "{w},{bio},{bio}"), "a.csv:1: .*--columns word,_,label"),
        (sheet("Wort,Klasse", "{w},{plain}"), "a.csv:1: .*If this is a header"),
        (sheet("Wort,Klasse", "{w},{bio}"), "a.csv:1: .*If this is a header"),
        (sheet("sent,word,tag", "{s},{w},{bio}") + "\n#REF!,a,O", "a.csv:8: '#REF!' is no number"),
        ("Ada,BPER\nLind,IPER\nleft,O\nus,O", "in no known tag scheme"),
        ("Ada,1\nleft,O\nus,O", "in no known tag scheme"),
        ("1,Ada,B-X,-\n2,left,O,-\n3,us,O,-", "--columns _,word,label,_"),
    ],
)
def test_what_is_in_doubt_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        found(tmp_path, content, format="conll")
