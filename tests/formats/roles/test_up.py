from functools import partial

import pytest
from formats.helpers import linked, read_with

from spacy_partial.annotation import Annotation
from spacy_partial.errors import InputError
from spacy_partial.formats.roles import up

read, said = partial(read_with, up), partial(linked, "srl")


ENGLISH = (
    """# sent_id = s1
1 Otters otter NOUN NNS _ 4 nsubj _ _ _ ARG0|ARG1
2-3 don't _ _ _ _ _ _ _ _
2 do do AUX VBP _ 4 aux _ _ _ _
3 n't not PART RB _ 4 advmod _ _ _ ?
4 give give VERB VB _ 0 root _ _ give_up.02 V
4.1 give give VERB VB _ _ _ _ _
5 up up ADP RP _ 4 prt _ SpaceAfter=No _ C-V
6 . . PUNCT . _ 4 punct _ _ _ _

# propbank = no-up
1 Splash splash NOUN NN _ 0 root _ _
""".replace(" ", "\t")
    .replace("#\t", "# ")
    .replace("\t=\t", " = ")
)
FRENCH = """1 Zoé Zoé PROPN _ _ 2 nsubj _ _ A0
2 rêve rêver VERB _ _ 0 root Y dream.01 _
3-4 du _ _ _ _ _ _ _ _ _
3 de de ADP _ _ 5 case _ _ _
4 le le DET _ _ 5 det _ _ _
5 lac lac NOUN _ _ 2 nmod _ _ A1
"""


@pytest.mark.parametrize("content", [ENGLISH, "\ufeff" + ENGLISH.replace("\n", "\t\t\r\n")])
def test_english(tmp_path, content):
    (doc, unannotated), notes = read(tmp_path, content)
    assert doc.text == "Otters don't give up."
    assert (doc[0].tag_, doc[0].pos_, doc[0].lemma_) == ("NNS", "NOUN", "otter")
    assert (doc[0].dep_, doc[0].head.text) == ("nsubj", "give")
    assert doc.user_data["meta"]["id"] == "s1"
    assert said(doc, "predicate") == [("give", "give_up.02", None)]
    assert said(doc, "role") == [("Otters", "ARG0|ARG1", "give"), ("n't", "", "give")]
    assert said(doc, "complete") == [(doc.text, "", "give"), (doc.text, "", None)]
    assert not Annotation(unannotated, "srl").marks
    assert all(what in notes for what in ("(C-V), left out: 1", "Empty nodes", "no-up"))


def test_other_languages(tmp_path):
    (doc,), _ = read(tmp_path, FRENCH, unmarked="unknown")
    assert said(doc, "predicate") == [("rêve", "dream.01", None)]
    assert said(doc, "role") == [("Zoé", "A0", "rêve"), ("lac", "A1", "rêve")]
    assert not said(doc, "complete")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\tARG0|ARG1", "", ":2: .* 11 columns"),
        ("ARG0|ARG1", "ARG0\tARG1", ":2: .* 13 columns"),
        ("ARG0|ARG1", "ARG0|", ":2: .*empty member"),
        ("ARG0|ARG1", "(ARG0*)", ":2: .*is no role"),
        ("4\tnsubj", "9\tnsubj", ":2: the head '9'"),
        ("0\troot", "1\troot", "lead back"),
        ("5\tup", "7\tup", ":8: word 7"),
        ("2-3", "2-9", ":3: .*no words 2-9"),
        ("\t", ";", ":2: .*tabs"),
    ],
)
def test_bad_input(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, ENGLISH.replace(old, new))


def test_plain_conllu_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no roles"):
        read(tmp_path, "1 Splash splash NOUN NN _ 0 root _ _\n")
