"""brat and WebAnno."""

import pytest
from formats.helpers import NLP, marked, read, said

from spacy_partial.errors import InputError
from spacy_partial.formats import Reading, convert


@pytest.mark.parametrize(
    ("text", "offsets"),
    [
        ("Log\n\nAda left", "5 8"),
        ("Log\r\n\r\nAda left", "7 10"),
        ("Log\r\n\r\nAda left", "5 8"),
        ("Log\n\nAda left", "7 10"),
        ("Log\r\n\nAda left", "6 9"),
        ("\ufeffLog\n\nAda left", "6 9"),
    ],
)
def test_brat_offsets_with_any_line_ends(tmp_path, text, offsets):
    [doc], _ = read(tmp_path, {"a.txt": text, "a.ann": f"T1\tPER {offsets}\tAda\r\n"})
    assert (doc.text, marked(doc, "ner")) == ("Log\n\nAda left", "Ada/PER")


def test_brat_fragments_and_other_lines(tmp_path):
    lines = [
        "T1\tLOC 0 4;5 9\tPort Erin",
        "T2\tLOC 13 18;29 32\tNorth Bay",
        "R1\tNear Arg1:T1 Arg2:T2",
        "#1\tAnnotatorNotes T1\tsure",
        "*\tEquiv T1 T2",
    ]
    files = {"a.txt": "Port\nErin or North and South Bay", "a.ann": "\n".join(lines)}
    [doc], notes = read(tmp_path, files, unmarked="submitted")
    assert said(doc, "ner") == [
        ("span", "Port\nErin", "LOC"),
        ("complete", "Port\nErin or ", ""),
        ("complete", " and South ", ""),
    ]
    for what in ("whose words are unknown: 1", "Relations left out: 2", "Notes left out: 1"):
        assert what in notes


def test_a_half_finished_brat_folder(tmp_path):
    files = {"a.txt": "Ada", "a.ann": "T1\tPER 0 3\tAda", "b.txt": "Bo", "b.ann": "", "c.txt": "Cy"}
    read(tmp_path, files, "brat")
    docs = convert([tmp_path], "brat", Reading(NLP, unmarked="submitted"))
    assert [(doc.text, len(said(doc, "ner"))) for doc in docs] == [("Ada", 2), ("Bo", 0), ("Cy", 0)]


def test_bad_brat(tmp_path):
    with pytest.raises(InputError, match=r"Put a\.txt beside it"):
        read(tmp_path, {"a.ann": ""})
    with pytest.raises(InputError, match=r"a\.ann:2: .* is no brat annotation"):
        read(tmp_path, {"a.txt": "Ada", "a.ann": "\nT1\tPER three\tAda"})


WEBANNO = r"""#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value
#T_SP=webanno.custom.Ship|
#T_RL=webanno.custom.Link|type|BT_webanno.custom.Ship


#Text=🚢 Port\_Erin Bay
#Text=is Manxish
1-1 0-2 🚢 _ _ _ * _ _
1-2 3-12 Port\_Erin N *[1]|*[2] LOC[1]|A\|B[2] _ on 1-1
1-3 13-16 Bay N *[1] LOC[1] _ _ _
1-4 17-19 is _ _ _ _ _ _
1-5 20-27 Manxish _ _ _ _ _ _
1-5.1 20-24 Manx _ * MISC _ _ _

#Text=Ada
2-1 28-31 Ada N * * _ _ _
"""
WEBANNO = "\n".join(x if x[:1] == "#" else x.replace(" ", "\t") for x in WEBANNO.split("\n"))


@pytest.mark.parametrize("saved", [WEBANNO, "\ufeff" + WEBANNO.replace("\n", " \r\n")])
def test_webanno(tmp_path, saved):
    [doc], notes = read(tmp_path, {"a.tsv": saved}, align="strict")
    assert [sentence.text for sentence in doc.sents] == ["🚢 Port_Erin Bay\nis Manxish", "Ada"]
    assert marked(doc, "ner") == "Port_Erin Bay/LOC Manx/MISC Ada"
    for what in ("POS left out: 3", "Ship left out: 1", "Link left out: 1", "--overlaps): 1"):
        assert what in notes


def test_webanno_layers_can_be_chosen(tmp_path):
    assert marked(read(tmp_path, {"a.tsv": WEBANNO}, column="ship")[0][0], "ner") == "🚢/Ship"
    with pytest.raises(InputError, match=r"NamedEntity\.value, Ship"):
        read(tmp_path, {"a.tsv": WEBANNO}, column="Boat")


def test_a_span_listed_on_a_token_and_on_its_part_has_the_edges_of_the_part(tmp_path):
    saved = WEBANNO.replace("Manxish\t_\t_\t_", "Manxish\t_\t*[3]\tMISC[3]")
    [doc], _ = read(tmp_path, {"a.tsv": saved.replace("*\tMISC", "*[3]\tMISC[3]")}, align="strict")
    assert " Manx/MISC " in marked(doc, "ner")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("TSV 3.3", "TSV 2", "Export the document as WebAnno TSV v3"),
        ("Bay\tN\t", "Bay\t", r"a\.tsv:12: .* the 9 columns"),
        ("13-16", "13-15", "offsets of 'Bay' cover 2"),
        ("28-31", "99999999990-99999999993", "the limit is"),
    ],
)
def test_bad_webanno(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, {"a.tsv": WEBANNO.replace(old, new)}, "webanno")


def test_one_layer_is_chosen_for_all_the_files(tmp_path):
    mood = "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Mood|value\n\n"
    mood += "#Text=Grim\n1-1\t0-4\tGrim\tbad"
    docs, notes = read(tmp_path, {"a.tsv": mood, "b.tsv": WEBANNO}, unmarked="submitted")
    assert not marked(docs[0], "ner")
    assert "Files without the layer 'NamedEntity': 1" in notes
