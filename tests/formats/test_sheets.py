import io
import zipfile

import openpyxl
import pytest
from formats.helpers import marked, read

from spacy_partial.annotation import Annotation
from spacy_partial.errors import InputError
from spacy_partial.formats import sheets
from spacy_partial.formats.base import Notes

TEXTS = ["Oars, sails; ropes", 'A "fine"\nday']


def cells(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content.encode())
    return [row.cells for row in sheets.read_rows(tmp_path / "a.csv", "utf-8", Notes())]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("above", ["", "\ufeff", "sep=,\n", "Ship's log\n,\n\n", "Text\n"])
def test_a_table_reads_alike_however_it_was_saved(tmp_path, separator, above):
    saved = (above + 'id, Text \n7,"{}"\n,\n8,"A ""fine""\nday"\n9,\n').replace(",", separator)
    docs, notes = read(tmp_path, {"a.csv": saved.format(TEXTS[0]).replace("\n", "\r\n")}, "table")
    assert [(doc.text, doc.user_data["meta"]["id"]) for doc in docs] == list(zip(TEXTS, "78"))
    assert "Rows left out, since they have no text: 1" in notes


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("1,2-diol\nsalt\nsoda\n", [["1,2-diol"], ["salt"], ["soda"]]),
        ('"1,2-diol"\nsalt\n', [["1,2-diol"], ["salt"]]),
        ('"5 inch\tSIZE\na,b\tX\n', [['"5 inch', "SIZE"], ["a,b", "X"]]),
    ],
)
def test_commas_and_quotes_that_are_text(tmp_path, content, rows):
    assert cells(tmp_path, content) == rows


@pytest.mark.parametrize(
    ("content", "column"),
    [("text\nAye, sir\nNo, sir\n", None), ("1;Aye, sir\n2;No, sir\n", "2")],
)
def test_one_column_or_no_header(tmp_path, content, column):
    docs, _ = read(tmp_path, {"a.csv": content}, "table", column=column)
    assert [doc.text for doc in docs] == ["Aye, sir", "No, sir"]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Log"], [], ["No", "Entry"], [1.0, TEXTS[0]], [2, 1851]]:
        book.active.append(row)
    book.create_sheet("Notes", 0).append(["A cover sheet"])
    book.save(tmp_path / "made")
    docs, notes = read(tmp_path, {"a.xlsx": (tmp_path / "made").read_bytes()}, column="entry")
    assert [doc.text for doc in docs] == [TEXTS[0], "1851"]
    assert docs[0].user_data["meta"] == {"file": "a.xlsx", "line": 4, "No": "1", "raw_tokens": True}
    assert "sheet 'Notes'" in notes


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "id,body\n1,x\n"}, r"no column 'text'.*'id', 'body'"),
        ({"a.csv": "id,text\n1,x\n2,y, z\n"}, "a.csv:3: This row has 3 cells"),
        ({"a.csv": 'id,text\n1,x\n2,"y\n3,z\n'}, "a.csv:3: the quotation marks"),
        ({"a.csv": "text,Text\nx,y\n"}, "two columns"),
        ({"a.xlsx": "id,text"}, "not an xlsx workbook"),
        ({"a.xls": ""}, "Save it as .xlsx"),
    ],
)
def test_bad_tables(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files, "table")


def test_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_partial.formats.base.MAX_BYTES", 5)
    with pytest.raises(InputError, match="the limit is 5"):
        cells(tmp_path, "a,b\nc,d\n")


@pytest.mark.parametrize(
    ("header", "cells", "columns"),
    [
        ("entities", "PER: Ada Lind | LOC: Oslo", None),
        ("Named entities", '"PER: Ada Lind, LOC: Oslo"', None),
        ("entities", "Ada Lind (PER); Oslo (LOC)", None),
        ("entities", "Ada Lind: PER; Oslo: LOC", None),
        ("entities", "\"[('PER', 'Ada Lind'), ('LOC', 'Oslo')]\"", None),
        ("entities,labels", "Ada Lind; Oslo,PER; LOC", None),
        ("entities,entity_types", "\"['Ada Lind', 'Oslo']\",\"['PER', 'LOC']\"", None),
        ("entity 1,label 1,entity 2,label 2", "Ada Lind,PER,Oslo,LOC", None),
        ("PER_entities,LOC_entities", "Ada Lind,Oslo", None),
        ("spans", "\"[(1, 9, 'PER'), (15, 19, 'LOC')]\"", None),
        ("ner", '"{""PER"": [""Ada Lind""], ""LOC"": [""Oslo""]}"', None),
        ("PER,LOC", "Ada Lind,Oslo", "per, loc"),
        ("start,end,label", "1,9,PER\n Ada Lind left Oslo,15,19,LOC", None),
        ("entity,type", "Ada Lind,PER\n Ada Lind left Oslo,Oslo,LOC", None),
    ],
)
def test_a_column_of_entities(tmp_path, header, cells, columns):
    files = {"a.csv": f"text,{header}\n Ada Lind left Oslo,{cells}\nFog came\n"}
    docs, _ = read(tmp_path, files, task="ner", columns=columns)
    assert [marked(doc, "ner") for doc in docs] == ["Ada Lind/PER Oslo/LOC", ""]


def test_offsets_beside_sentences(tmp_path):
    rows = "sentence,entity,entity_label,start_offset,end_offset\nAda met Ada,Ada,PER,8,11\n"
    [doc], _ = read(tmp_path, {"a.csv": rows}, task="ner")
    assert [mark[1:4] for mark in Annotation(doc, "ner").marks] == [(8, 11, ("PER",))]


@pytest.mark.parametrize(
    ("cells", "message"),
    [("0:3:PER,", "the column 'entities' lists"), ("Ada; Bo,A; B; C", "3 labels for 2 entities")],
)
def test_entities_that_cannot_be_placed(tmp_path, cells, message):
    with pytest.raises(InputError, match=f"a.csv:2: .*{message}"):
        read(tmp_path, {"a.csv": f"text,entities,labels\nAda met Bo,{cells}\n"}, task="ner")


def test_an_entity_in_a_workbook_is_not_expanded(tmp_path):
    plain, changed = io.BytesIO(), io.BytesIO()
    book = openpyxl.Workbook()
    book.active.append(["Ada"])
    book.save(plain)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            definition = b'<!DOCTYPE a [<!ENTITY x "Bo">]>' * (b">Ada<" in data)
            new.writestr(name, definition + data.replace(b">Ada<", b">&x;<"))
    with pytest.raises(InputError, match="EntitiesForbidden"):
        read(tmp_path, {"a.xlsx": changed.getvalue()})


def test_entities_are_read_only_for_a_task_of_spans(tmp_path):
    [doc], notes = read(tmp_path, {"a.csv": "text,entities\nAda left,PER: Ada\n"})
    assert doc.user_data["meta"]["entities"] == "PER: Ada"
    assert "If 'entities' holds entities, add --task ner" in notes


@pytest.mark.parametrize(
    "content",
    [
        "id,tokens,ner_tags\n1,\"['Ada', 'Lind', \"\"'s\"\"]\",\"['B-PER', 'I-PER', 'O']\"\n",
        "tokens;ner_tags\n['Ada' 'Lind' \"'s\"];['B-PER' 'I-PER' 'O']\n",
        "Text,Labels\nAda Lind 's,B-PER I-PER O\n",
    ],
)
def test_a_list_of_tokens_in_each_row(tmp_path, content):
    [doc], _ = read(tmp_path, {"a.csv": content})
    assert marked(doc, "ner") == "Ada Lind/PER Ada Lind 's"


@pytest.mark.parametrize(
    ("content", "quotes", "texts"),
    [
        ('id\ttext\n1\t"Oars\n2\tof 12"\n', False, ['"Oars', 'of 12"']),
        ('id\ttext\n1\t"Oars\n2\tof 12"\n', True, ["Oars\n2\tof 12"]),
        ('text\n"Oars\nand sails"\n"Row" he said\n', True, ["Oars\nand sails", '"Row" he said']),
    ],
)
def test_stray_quotation_marks_need_a_flag(tmp_path, content, quotes, texts):
    with pytest.raises(InputError, match=r"a\.tsv:2: a quotation mark .*--no-quotes"):
        read(tmp_path, {"a.tsv": content})
    assert [doc.text for doc in read(tmp_path, {"a.tsv": content}, quotes=quotes)[0]] == texts
