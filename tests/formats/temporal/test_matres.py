from functools import partial

import pytest
from formats.helpers import linked, read_with

from spacy_partial.errors import InputError
from spacy_partial.formats.temporal import matres

read, said = partial(read_with, matres), partial(linked, "temporal")


XML = """<TimeML><TEXT>We <EVENT eid="e1">rowed</EVENT>, <EVENT eid="e2">sang</EVENT> and
<EVENT eid="e3">slept</EVENT>.</TEXT>
<MAKEINSTANCE eiid="ei2" eventID="e1"/><MAKEINSTANCE eiid="ei1" eventID="e2"/></TimeML>
"""
ROW = "log.1\trowed\tsang\t2\t1\tBEFORE\n"


@pytest.fixture
def text(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "log.1.tml").write_text(XML)
    return tmp_path


@pytest.mark.parametrize(
    "content",
    [
        ROW,
        ROW.lower().replace("\t", "  "),
        "\ufeff" + ROW.replace("\t", ";").replace("\n", ";\r\n;;;;;\r\n"),
        "My pairs\ndoc,verb1,verb2,eiid1,eiid2,Label\n" + ROW.replace("\t", ","),
    ],
)
def test_rows(text, content):
    (doc,), _ = read(text, content, text=text)
    assert said(doc, "event") == [("rowed", "", None), ("sang", "", None)]
    assert said(doc, "relation") == [("rowed", "BEFORE", "sang")]


@pytest.mark.parametrize(("cell", "labels"), [("?", ""), ("_", ""), ("vague|AFTER", "AFTER|VAGUE")])
def test_partial_labels(text, cell, labels):
    (doc,), _ = read(text, ROW.replace("BEFORE", cell), text=text)
    assert said(doc, "relation") == [("rowed", labels, "sang")]


def test_each_missing_event_is_named(text):
    (doc,), notes = read(text, ROW + ROW.replace("\t2", "\t0") * 2, text=text)
    assert len(said(doc, "relation")) == 1
    assert all(f"sample:{line}: log.1.tml has no event 'ei0'" in notes for line in (2, 3))
    assert "skipped: 2" in notes


def test_timebank_dense(text):
    (doc,), notes = read(text, "log.1 e1 e2 ii\nlog.1 e1 t0 b\nlog.1 e1 e8 a\n", text=text)
    assert said(doc, "relation") == [("rowed", "IS_INCLUDED", "sang")]
    assert "times, left out: 1" in notes
    assert "lacks, skipped: 1" in notes


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2\t1", "1\t2", ":1: The event ei1 is 'rowed' here, and 'sang'"),
        ("BEFORE", "SOON", ":1: The label 'SOON'"),
        ("log.1", "log.2", ":1: The document 'log.2'"),
        ("\tBEFORE", "", ":1: .*is no relation"),
        (ROW, "", "no relations"),
    ],
)
def test_bad_input(text, old, new, message):
    with pytest.raises(InputError, match=message):
        read(text, ROW.replace(old, new), text=text)


def test_text_is_needed(tmp_path):
    with pytest.raises(InputError, match="Add --text"):
        read(tmp_path, ROW)
