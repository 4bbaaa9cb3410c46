import sys
import zipfile
from functools import partial

import pytest
from formats.helpers import linked, read_with

from spacy_partial.errors import InputError
from spacy_partial.formats.roles import propbank

read, said = partial(read_with, propbank), partial(linked, "srl")


TREES = """( (S (NP (NP (DT The) (NN raft)) (SBAR (WHNP-1 (WDT that))
    (S (NP (-NONE- *T*-1)) (VP (VBD drifted) (PP (TO to) (NP (NN sea)))))))
  (VP (VBD broke) (PRT (RP up)))) )
( (S (NP (NNS Gulls)) (PRN (NP (PRP she)) (VP (VBD said) (NP (-NONE- *)))) (VP (VBP bite))) )
"""
POINTERS = """x/a.mrg 0 4 gold drift.01 ----- 0:1*2:1*3:1-ARG1 4:0-rel 5:1-ARG2-to
x/a.mrg 0 7 gold break.08 ----- 0:2-ARG1 7:0,8:1-rel
x/a.mrg 1 2 gold say.01 ----- 1:1-ARG0 2:0-rel 0:1,4:1-ARG1 3:1-ARGM-LOC
x/b.mrg 0 1 gold go.01 ----- 0:1-ARG0 1:0-rel
"""


@pytest.fixture(params=["folder", "zip"])
def trees(request, tmp_path):
    pytest.importorskip("nltk")
    if request.param == "folder":
        (tmp_path / "a.mrg").write_text(TREES)
        return tmp_path
    with zipfile.ZipFile(tmp_path / "trees.zip", "w") as archive:
        archive.writestr("combined/A.MRG", TREES)
    return tmp_path / "trees.zip"


def test_pointers(tmp_path, trees):
    (first, second), notes = read(tmp_path, POINTERS, text=trees)
    assert [token.tag_ for token in second] == ["NNS", "PRP", "VBD", "VBP"]
    assert said(first, "role") == [
        ("The raft", "ARG1", "drifted"),
        ("that", "R-ARG1", "drifted"),
        ("to sea", "ARG2", "drifted"),
        ("The raft that drifted to sea", "ARG1", "broke up"),
    ]
    assert said(second, "role") == [
        ("Gulls", "ARG1", "said"),
        ("she", "ARG0", "said"),
        ("bite", "C-ARG1", "said"),
    ]
    assert "tree is absent, skipped: 1" in notes
    assert "only empty elements, left out: 1" in notes


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0:2-ARG1", "0:9-ARG1", ":2: .*no node 0:9"),
        ("0:2-ARG1", "40:0-ARG1", ":2: .*no node 40:0"),
        ("0:2-ARG1", "0:2-", ":2: .*no role"),
        ("0:2-ARG1", "ARG1", ":2: .*no PropBank I line"),
        ("0 7 gold", "0 6 gold", ":2: .*no word 6"),
        ("a.mrg", "c.mrg", "No line"),
    ],
)
def test_bad_input(tmp_path, trees, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, POINTERS.replace(old, new), text=trees)


def test_unbalanced_tree(tmp_path):
    pytest.importorskip("nltk")
    (tmp_path / "a.mrg").write_text(TREES.replace("bite)", "bite"))
    with pytest.raises(InputError, match=r"a\.mrg:4: .*no tree"):
        read(tmp_path, POINTERS, text=tmp_path)


def test_without_nltk(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "nltk.corpus.reader.propbank", None)
    with pytest.raises(InputError, match=r"spacy_partial\[propbank\]"):
        read(tmp_path, POINTERS, text=tmp_path)
