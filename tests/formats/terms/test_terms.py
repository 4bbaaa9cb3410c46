"""Term lists in the forms that people save, and what `match` makes of them."""

import json

import openpyxl
import pytest
from spacy.tokens import Doc

from spacy_partial import Annotation
from spacy_partial.errors import InputError
from spacy_partial.formats.base import Notes
from spacy_partial.formats.summary import check_and_describe
from spacy_partial.formats.terms.lists import Term, read_terms
from spacy_partial.formats.terms.marking import describe_matches, mark_terms
from spacy_partial.formats.terms.matching import TermMatcher
from spacy_partial.tasks import TASKS

LIST = [("grey heron", "Bird"), ("Tarn, upper", "Place"), ("wren", "Bird"), ("teal", "Bird")]
ROWS = 'grey heron,Bird\n"Tarn, upper",Place\nwren,Bird\nteal,Bird\n'


def read(tmp_path, text, name="terms.csv", label=None):
    (tmp_path / name).write_bytes(text.encode())
    notes = Notes()
    terms = read_terms(tmp_path / name, "utf-8", notes, label)
    return [(term.text, "|".join(term.labels)) for term in terms], "\n".join(notes.lines())


def lines(template):
    return "".join(template.format(*row) + "\n" for row in LIST)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", ROWS),
        ("a.txt", ROWS),
        ("a.csv", "term,label\n" + ROWS),
        ("a.csv", "\ufeffTerms,Entity type\r\n" + ROWS.replace("\n", "\r\n")),
        ("a.csv", "Our list,\nof 2 May,\n,\nName,Category\n" + ROWS + ",\n"),
        ("a.csv", "Our list\n\n" + ROWS),
        ("a.csv", "text,entity\n" + ROWS + "text,entity\n"),
        ("a.json", json.dumps([{"pattern": a, "label": b} for a, b in LIST], indent=2)),
        ("a.csv", "Species,type\n" + ROWS),
        ("a.csv", "type;term\n" + lines("{1};{0}")),
        ("a.csv", "id;label;note;text\n" + lines("7;{1};seen;{0}")),
        ("a.csv", lines("12;{0};{1}")),
        ("a.txt", lines("{1}\t{0}")),
        ("a.tsv", lines(" {0} \t{1}\t\n")),
        ("a.jsonl", lines('{{"label": "{1}", "pattern": "{0}", "id": "x"}}')),
    ],
)
def test_every_form_gives_the_same_terms(tmp_path, name, text):
    assert read(tmp_path, text, name)[0] == LIST


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Our list"], [], [None, "Label", "Term"], *([None, b, a] for a, b in LIST)]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    terms = read_terms(tmp_path / "a.xlsx", "utf-8", Notes())
    assert [(term.text, *term.labels) for term in terms] == LIST
    assert terms[0].origin.endswith("a.xlsx:4")


@pytest.mark.parametrize(
    "terms",
    [
        ["1,2-diol", "2,4-dione", "wren"],
        ["Moss, Ada", "Reed, Tom", "Lark, Eve"],
        ['6" nail', "wren", "teal", "coot", "rook", "jay", "name", "class"],
    ],
)
def test_a_term_a_line_stays_whole(tmp_path, terms):
    assert read(tmp_path, "\n".join(terms), "a.txt", "X")[0] == [(term, "X") for term in terms]


def test_a_first_term_that_sounds_like_a_header(tmp_path):
    assert read(tmp_path, "Word,APP\nExcel,APP\n")[0] == [("Word", "APP"), ("Excel", "APP")]


def test_lists_with_and_without_labels_in_one_file(tmp_path):
    terms, _ = read(tmp_path, lines("{1}\t{0}") + "coot\nrook\n", "a.txt")
    assert terms == [*LIST, ("coot", ""), ("rook", "")]


def test_what_is_not_read_is_said(tmp_path):
    _, notes = read(tmp_path, "Birds\nterm,label,synonyms\nwren,B,jenny\n,B,\n", label="X")
    for part in ("not read: synonyms", "Title rows left out: 1", "no term: 1", "--label has no"):
        assert part in notes
    assert "a.csv:1 is read as a term" in read(tmp_path, "Art,Gruppe\n" + ROWS * 2, "a.csv")[1]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "wren,bird\ntarn,place\n", "which column holds the terms"),
        ("a.csv", "term,label\nTarn, upper,Place\n", "a.csv:2: .* more cells than the header"),
        ("a.csv", "term,label\nwren,O\n", "a.csv:2: 'O' is no label"),
        ("a.csv", "term,label\n", "holds no terms"),
        ("a.txt", "\n", "holds no terms"),
        ("a.jsonl", '{"text": "A wren."}', "a.jsonl:1: .* no entity_ruler pattern"),
    ],
)
def test_refusals(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, name)


def terms_of(*entries):
    return [Term(text, tuple(labels)) for text, *labels in (e.split("/") for e in entries)]


def found(nlp, doc, terms):
    doc = nlp(doc) if isinstance(doc, str) else Doc(nlp.vocab, words=doc)
    return [(doc.text[m.start : m.end], *m.labels) for m in TermMatcher(terms, nlp)(doc)]


@pytest.mark.parametrize(
    ("doc", "entries", "expected"),
    [
        ("A Grey Heron flew", ["heron/A", "grey heron/B", "a grey"], [("Grey Heron", "B")]),
        ("NO is no gas, No", ["NO/GAS"], [("NO", "GAS")]),
        ("Unicef", ["UNICEF/ORG"], [("Unicef", "ORG")]),
        ("a cold", ["cold/A", "Cold/B", "COLD/C", "cold"], [("cold", "A", "B")]),
        ("a grey\nheron, grey\n\nheron", ["grey  heron"], [("grey\nheron",)]),
        ("herons in the rapist", ["heron", "therapist"], []),
        ("Cafe\u0301 d\u2019Or", ["caf\u00e9 d'or"], [("Cafe\u0301 d\u2019Or",)]),
        (["black", "-", "cap"], ["black-cap"], [("black - cap",)]),
        (["black-cap"], ["black - cap", "black"], [("black-cap",)]),
        (["wren-like"], ["wren"], []),
        (["Do", "n't", "Go"], ["don't go"], [("Do n't Go",)]),
        (["東京", "都", "の", "京", "都"], ["京都", "東京都"], [("東京 都",), ("京 都",)]),
    ],
)
def test_matching(english, doc, entries, expected):
    assert found(english, doc, terms_of(*entries)) == expected


def test_token_patterns(english, tmp_path):
    def patterns(*tokens):
        (tmp_path / "a.jsonl").write_text(json.dumps({"label": "RING", "pattern": tokens}))
        return read_terms(tmp_path / "a.jsonl", "utf-8", Notes())

    ring = patterns({"LOWER": "ring"}, {"ORTH": "#"}, {"IS_DIGIT": True})
    assert found(english, "Ring #12 fell", ring) == [("Ring #12", "RING")]
    assert found(english, ["Ring", "#12", "fell"], ring) == [("Ring #12", "RING")]
    with pytest.raises(InputError, match=r"a\.jsonl:1: spaCy's Matcher refuses"):
        found(english, "Ring", patterns({"COLOUR": "red"}))
    with pytest.raises(InputError, match="the corpus lacks"):
        found(english, "Ring", patterns({"POS": "NOUN"}))


def marked(nlp, doc, *lists):
    notes = Notes()
    for entries in lists:
        mark_terms([doc], terms_of(*entries), TASKS["ner"], nlp, notes)
    check_and_describe([doc])  # which refuses a contradiction
    marks = Annotation(doc, "ner").marks
    listed = [(doc.text[m.start : m.end], *m.labels) for m in marks if m.source == "list"]
    return listed, "\n".join(notes.lines())


def test_two_lists_give_their_union_in_either_order(english):
    text = "A grey heron , a wren , a teal and a coot"
    typed, other = (
        ["heron/BIRD", "wren/BIRD", "teal/BIRD"],
        ["grey heron", "wren", "teal/HUE", "coot"],
    )
    expected = [("grey heron",), ("wren", "BIRD"), ("teal", "BIRD", "HUE"), ("coot",)]
    for lists in ([typed, other], [other, typed], [typed + other], [typed, other, typed]):
        assert marked(english, english(text), *lists)[0] == expected


def test_a_person_beats_the_list(english):
    doc = english("The swift wren met a grey heron at Teal Pond by a coot")
    person = Annotation(doc, "ner").reject(doc[1]).outside(doc[5]).span(doc[8:10], "PLACE")
    before = person.complete(doc[10:]).marks
    entries = [f"{name}/BIRD" for name in ("swift", "wren", "grey heron", "heron", "teal", "coot")]
    entries.append("Teal Pond/PLACE")
    listed, notes = marked(english, doc, entries)
    assert listed == [("wren", "BIRD"), ("heron", "BIRD")]
    assert "a person's mark overrules: 3" in notes
    assert person.marks[: len(before)] == before


def test_matches_inside_a_token_are_counted(english):
    listed, notes = marked(english, Doc(english.vocab, words=["wren-like", "wren"]), ["wren"])
    assert listed == [("wren",)]
    assert "end inside a token: 1" in notes


def test_doubtful_terms(english):
    docs = [english("The 12 lead wrens may lead a bird") for _ in range(30)] + [english("coot")]
    terms = terms_of("12/A", "May/A", "lead/A", "lead/B", "bird/A", "coot/A", "rook/A")
    matches = mark_terms(docs, terms, TASKS["ner"], english, Notes())
    first, *doubts = describe_matches(terms, matches, docs, english)
    assert first == "Found 5 of 6 terms, 151 times in all: 91 A, 60 A|B."
    flagged = {"numbers": "'12'", "common": "'May'", "several": "'lead' as A|B", "often": "'bird'"}
    for doubt, term in flagged.items():
        assert any(doubt in line and term in line for line in doubts)
    assert "coot" not in "".join(doubts)


def test_every_sheet_with_a_header_is_read(tmp_path):
    book, notes = openpyxl.Workbook(), Notes()
    book.active.append(["Our lists, a sheet for each kind"])
    sheets = {"Birds": ["term", "wren"], "Places": ["name", "Tarn"], "Old": ["term", "auk"]}
    for title, (heading, term) in sheets.items():
        sheet = book.create_sheet(title)
        sheet.append([heading, "label"])
        sheet.append([term, title])
    book["Old"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    terms = read_terms(tmp_path / "a.xlsx", "utf-8", notes)
    assert [term[:2] for term in terms] == [("wren", ("Birds",)), ("Tarn", ("Places",))]
    assert terms[1].origin.endswith("a.xlsx, sheet 'Places':2")
    assert "hidden or lack the header: 2" in notes.lines()[1]
