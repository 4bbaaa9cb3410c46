"""PubTator, BioC, XMI and LightTag, and the guards on XML and archives."""

import io
import json
import zipfile

import pytest
from formats.helpers import marked, read, said
from formats.samples import BIOC, BIOC_JSON, LIGHTTAG, PUBTATOR, XMI

from spacy_partial.annotation import Annotation
from spacy_partial.errors import InputError


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    "content",
    [PUBTATOR, PUBTATOR.replace("\n", "  \n"), "\ufeff\n" + PUBTATOR.replace("\n", "\r\n")],
)
def test_pubtator(tmp_path, content):
    docs, notes = read(tmp_path, {"a.txt": content})
    assert [doc.text for doc in docs] == ["Ada Lind left Oslo Oslo froze. Bo met Cy.", "Fog"]
    assert marked(docs[0], "ner") == f"Ada Lind/PER Oslo/LOC Oslo/LOC Bo/PER {docs[0].text}"
    assert said(docs[1], "ner") == [("complete", "Fog", "")]
    kept = {"label": "Left", "source": [[0, 8]], "target": [[14, 18], [19, 23]]}
    assert docs[0].user_data["meta"]["concept_relations"] == [kept]
    assert "no single pair of mentions; meta keeps them: 1 (the first at" in notes


def test_articles_with_no_mention_at_all_are_not_annotated(tmp_path):
    [doc], _ = read(tmp_path, {"a.pubtator": "1|t|Fog\n1|a|It came.\n"})
    assert (doc.text, said(doc, "ner")) == ("Fog It came.", [])


def test_bioc_counts_bytes_or_characters_within_a_passage(tmp_path):
    [doc], _ = read(tmp_path, {"a.xml": BIOC}, unmarked="unknown")
    assert doc.text == "Zoë left Oslo  Bo & Cy"
    assert marked(doc, "ner") == "Zoë/PER Oslo/LOC Cy/PER"


@pytest.mark.parametrize("content", [BIOC_JSON, [BIOC_JSON], {"PubTator3": BIOC_JSON["documents"]}])
def test_bioc_json(tmp_path, content):
    [doc], _ = read(tmp_path, {"a.json": json.dumps(content)}, unmarked="unknown")
    assert marked(doc, "ner") == "Ada/PER"


@pytest.mark.parametrize(
    "files", [{"a.xmi": XMI}, {"a.xml": XMI}, {"a.zip": zipped({"ann.xmi": XMI, "a.xml": "<a/>"})}]
)
def test_xmi_with_a_custom_layer_and_no_type_system(tmp_path, files):
    [doc], _ = read(tmp_path, files)
    assert marked(doc, "ner") == "Ada Lind/PER Oslo"
    assert [sentence.text for sentence in doc.sents] == ["🙂", "Ada Lind left Oslo"]


def test_lighttag_reviews_and_suggestions(tmp_path):
    [doc], notes = read(tmp_path, {"a.json": json.dumps(LIGHTTAG)})
    marks = [(m.kind, doc.text[m.start : m.end], m.by) for m in Annotation(doc, "ner").marks]
    assert marks == [("span", "Ada Lind", "ann"), ("span", "Oslo", "ann"), ("reject", "left", None)]
    assert "nobody accepted them: 1" in notes


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", PUBTATOR.replace("7\t31", "9\t31"), "a.txt:6: .* belongs to no title"),
        ("a.txt", PUBTATOR.replace("31\t33", "30\t32"), "cover ' B', but the span's text is 'Bo'"),
        ("a.xml", BIOC.replace("<offset>0</offset>", ""), "is not BioC"),
        ("a.xml", BIOC.replace('SYSTEM "BioC.dtd"', '[<!ENTITY e "x">]'), "defines the entity 'e'"),
        ("a.xml", BIOC.replace("&amp;", "&e;"), "a.xml:8: The entity &e; is unknown"),
        ("a.xmi", XMI.replace("\n<xmi", '<!DOCTYPE a [<!ENTITY e "x">]><xmi'), "entity 'e'"),
        ("a.xmi", XMI.replace("5 6", "5 7"), "is damaged"),
        ("a.xmi", "<a>" * 201, "nested more than 200 deep"),
        ("a.tml", "<a>" * 201, "nested more than 200 deep"),
        ("a.zip", zipped({"a.xmi": XMI, "b.zip": ""}), "archives within archives"),
        ("a.jsonl.gz", b"\x1f\x8b", "is packed. Unpack it"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_refusals(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, {name: content})


@pytest.mark.parametrize("files", [{"a.xmi": " " * 5000}, {"a.zip": zipped({"a.xmi": " " * 5000})}])
def test_the_size_limit_counts_what_is_unpacked(tmp_path, files, monkeypatch):
    monkeypatch.setattr("spacy_partial.formats.base.MAX_BYTES", 1000)
    with pytest.raises(InputError, match="holds 5,000 bytes, and the limit is 1,000"):
        read(tmp_path, files)
