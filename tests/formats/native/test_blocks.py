"""Reading in blocks gives what reading whole gives, in another order."""

import json
from random import Random

import pytest
from pipeline import toy
from spacy.tokens import DocBin

from spacy_partial import Annotation, InputError, spacy_internals
from spacy_partial.annotation.origin import origin_of
from spacy_partial.formats import read_corpus, write_corpora
from spacy_partial.formats.native import blocks


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "_TOKENS_A_BLOCK", 40)
    monkeypatch.setattr(blocks, "_BYTES_A_BLOCK", 900)
    monkeypatch.setattr(spacy_internals, "_BYTES_A_READ", 900)
    monkeypatch.setattr(spacy_internals, "_BYTES_IN_MEMORY", 999)


def streamed(path, nlp):
    return [doc for block in blocks.read_blocks(path, nlp, Random(0)) for doc in block]


def contents(docs):
    return [
        (origin_of(doc), doc.to_json(), doc.user_data, Annotation(doc, "chunk").marks)
        for doc in docs
    ]


def assert_shuffles(path, nlp):
    whole, parts = contents(read_corpus(path, nlp)), contents(streamed(path, nlp))
    assert whole != parts
    assert sorted(whole, key=str) == sorted(parts, key=str)


@pytest.mark.parametrize("names", [["a.spacy"], ["a.jsonl"], ["a.spacy", "b.JSONL", "c.spacy"]])
def test_every_document_comes_once_with_its_place(names, english, tmp_path):
    for seed, name in enumerate(names):
        docs = [english(""), *toy.stories(english, ["chunk"], 20, seed), english("")]
        docs[3].user_data["meta"] = {"id": "\ufffd é"}
        write_corpora({tmp_path / name: docs})
    assert_shuffles(tmp_path, english)


def test_a_plain_docbin_keeps_its_attributes(english, tmp_path):
    docs = toy.stories(english, [], 20)
    for doc in docs[::3]:
        doc[1].tag_, doc[1].dep_, doc[1].head, doc.cats = "N", "det", doc[2], {"sea": 1.0}
        doc.ents = [doc.char_span(0, len(doc[0]), "X")]
    DocBin(docs=docs).to_disk(path := tmp_path / "a.spacy")
    assert_shuffles(path, english)
    stock = DocBin().from_disk(path).get_docs(english.vocab)
    assert [doc.to_json() for doc in read_corpus(path, english)] == [doc.to_json() for doc in stock]
    DocBin().to_disk(path)
    assert streamed(path, english) == []


@pytest.mark.parametrize(("start", "end"), [("\ufeff", "\r\n"), ("", "\n\n")])
def test_lines_keep_their_numbers(start, end, english, tmp_path):
    lines = [json.dumps({"text": f"Line\u2028{k} " * 9}, ensure_ascii=False) for k in range(60)]
    (tmp_path / "a.jsonl").write_bytes((start + end.join(lines)).encode())
    assert_shuffles(tmp_path, english)


@pytest.mark.parametrize(
    ("last", "message"),
    [(b"{", "a.jsonl:201: .* not JSON"), (b"\xe9", "a.jsonl:201: .* not utf-8")],
)
def test_a_bad_line_is_named(last, message, english, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b'{"text": "A line"}\n' * 200 + last)
    with pytest.raises(InputError, match=message):
        streamed(tmp_path, english)


@pytest.mark.parametrize("kept", [slice(0), slice(-40), slice(9, None)])
def test_a_damaged_docbin_is_refused(kept, english, tmp_path):
    (tmp_path / "a.spacy").write_bytes(DocBin(docs=[english("A text")]).to_bytes()[kept])
    with pytest.raises(InputError, match="is damaged"):
        streamed(tmp_path, english)
