"""What `convert` says where it would otherwise lose or misread something."""

import json

import pytest
from formats.helpers import NLP, marked, read
from formats.samples import SAMPLES, TEXT, as_text

from spacy_partial.errors import InputError
from spacy_partial.formats import Reading
from spacy_partial.formats.base import Notes
from spacy_partial.formats.converting.convert import convert_corpus


def run(tmp_path, name, content, format=None, **options):
    (tmp_path / name).write_text(as_text(content), "utf-8")
    reading = Reading(NLP, **options)
    return "\n".join(convert_corpus([tmp_path / name], format, reading, True, tmp_path / "o.jsonl"))


@pytest.mark.parametrize(
    ("format", "name", "task", "content"),
    [sample for sample in SAMPLES if sample[2] == "ner"],
    ids=lambda value: value if isinstance(value, str) and len(value) < 13 else "",
)
def test_each_format_of_entities_is_recognised(tmp_path, format, name, task, content):
    (tmp_path / "a.txt").write_text(TEXT)
    assert f"Unmarked text in {format} input" in run(tmp_path, name, content, task=task)


@pytest.mark.parametrize(
    ("name", "content", "format", "named"),
    [
        ("a.csv", f"text,PER,id\n{TEXT},Ada,1\n", None, "'PER'"),
        ("a.jsonl", {"text": TEXT, "gold": "B-PER I-PER O O"}, None, "'gold'"),
        ("a.txt", "[Ada](PER) left\n", "text", "markup in the texts, such as '.Ada..PER.',"),
        ("a.jsonl", {"tokens": ["Ada", "left"], "tags": ["PER", "O"]}, "jsonl", "'tags'"),
        ("a.jsonl", {"tokens": ["Ada"], "tags": ["B-PER"]}, "jsonl", "'tags'"),
        ("a.jsonl", [TEXT, {"names": [[0, 3, "PER"]]}], None, "'names'"),
    ],
)
def test_no_entity_from_what_looks_like_some(tmp_path, name, content, format, named):
    with pytest.raises(InputError, match=f"finds no span, but {named} may hold some"):
        run(tmp_path, name, content, format, task="ner")
    assert not (tmp_path / "o.jsonl").exists()
    assert "1 document" in run(tmp_path, name, content, format)


def test_rows_of_tokens_are_recognised_in_a_named_file(tmp_path):
    assert "2 span" in run(tmp_path, "eng.testa", "Ada B-PER\nleft O\nOslo B-_\n", task="ner")


def test_a_stray_tab_after_a_header(tmp_path):
    assert "1 span" in run(tmp_path, "a.csv", "word,label\t\nAda,B-PER\nleft,O\n", task="ner")


def test_plain_texts_are_no_error(tmp_path):
    content = f"text,title,year\n{TEXT},Ada,1901\n"
    assert "None is annotated" in run(tmp_path, "a.csv", content, task="ner")


def test_a_json_file_in_no_format_is_described(tmp_path):
    with pytest.raises(InputError, match=r"which begins \{'body'.*Add --format"):
        run(tmp_path, "a.json", [{"body": TEXT}])
    with pytest.raises(InputError, match=r"a\.json:2: this is not JSON"):
        run(tmp_path, "a.json", "[\n{,}]")


def test_verbose_lists_all_that_is_left_out(tmp_path):
    record = {"text": TEXT, "label": [[0, 8, "PER"], [0, 3, "X"], [4, 8, "Y"]]}
    assert "Add --verbose" in run(tmp_path, "a.jsonl", record)
    lines = run(tmp_path, "a.jsonl", record, notes=Notes(verbose=True))
    assert "a.jsonl:1, span X on 'Ada' (0-3)\n" in lines
    assert "a.jsonl:1, span Y on 'Lind' (4-8)\n" in lines
    assert "Add --verbose" not in lines


def test_our_own_offsets_are_repaired_only_on_request(tmp_path):
    wide = [{"text": "🙂 Ada", "ner": [{"start": 3, "end": 6, "label": "PER", "text": "Ada"}]}]
    with pytest.raises(InputError, match=r"count UTF-16 units.*--offsets utf-16"):
        read(tmp_path, {"a.jsonl": wide})
    assert marked(read(tmp_path, {"a.jsonl": wide}, offsets="utf-16")[0][0], "ner") == "Ada/PER"
    inside = {"a.jsonl": [{"text": TEXT, "ner": [[0, 6, "PER"]]}]}
    for align, words in [(None, "Ada Li"), ("expand", "Ada Lind"), ("contract", "Ada")]:
        assert marked(read(tmp_path, inside, align=align)[0][0], "ner") == f"{words}/PER"


@pytest.mark.parametrize("label", ["-", "!PER"])
def test_spacys_signs_are_no_labels_unless_we_stored_them(tmp_path, label):
    record = {"text": TEXT, "ner": [[0, 3, label]]}
    with pytest.raises(InputError, match="is spaCy's sign"):
        read(tmp_path, {"a.jsonl": [record]})
    [doc], _ = read(tmp_path, {"a.jsonl": json.dumps(record | {"version": 1})})
    assert marked(doc, "ner") == f"Ada/{label}"


def test_a_tree_that_is_not_finished_is_left_out(tmp_path):
    rows = "1 Ada _ PROPN _ _ 2 nsubj _ _\n2 left _ VERB _ _ _ _ _ _\n"
    [doc], notes = read(tmp_path, {"a.conllu": rows})
    assert (marked(doc, "tag"), doc.has_annotation("DEP")) == ("Ada/PROPN left/VERB", False)
    assert "Trees left out" in notes


def test_during_is_simultaneous(tmp_path):
    [doc], _ = read(tmp_path, {"a.xml": SAMPLES[-1][3]})
    assert marked(doc, "temporal").endswith("Go/SIMULTANEOUS")


def test_kyteas_tags_may_hold_an_ideographic_space(tmp_path):
    [doc], _ = read(tmp_path, {"a.txt": "海/名詞|\u3000/空白/\u3000|だ/助動詞\n"}, "kytea")
    assert doc.text == "海\u3000だ"
