"""Prodigy, doccano and Label Studio."""

import json

import pytest
from formats.helpers import NLP, read, said

from spacy_partial.errors import InputError
from spacy_partial.formats import Reading, convert, read_corpus

TEXT = "Ada left Peel"
ADA, PEEL = {"start": 0, "end": 3, "label": "PER"}, {"start": 9, "end": 13, "label": "LOC"}
SAID_ADA, COMPLETE = ("span", "Ada", "PER"), ("complete", TEXT, "")


def marks(tmp_path, content, format=None, **options):
    docs, notes = read(tmp_path, {"a.json": content}, format, **options)
    return [said(doc, "ner") for doc in docs], notes


def task(answer, *spans, view="ner", text=TEXT):
    return {"text": text, "spans": spans, "answer": answer, "_view_id": view}


def test_prodigy_manual(tmp_path):
    tasks = [
        task("accept", ADA, view="ner_manual"),
        task("accept", view="ner_manual", text="No one"),
        task("ignore", ADA, view="ner_manual", text="Ada?"),
        task("reject", ADA, view="ner_manual", text="Ada!"),
        task(None, ADA, view="ner_manual", text="Ada."),
    ]
    assert marks(tmp_path, tasks)[0] == [[SAID_ADA], [], [], [], []]
    found, notes = marks(tmp_path, tasks, unmarked="submitted")
    assert found == [[SAID_ADA, COMPLETE], [("complete", "No one", "")], [], [], []]
    assert "Spans left out with those tasks: 2" in notes
    assert "their task has no answer: 1" in notes


@pytest.mark.parametrize("view", ["ner", None])
def test_prodigy_binary_answers_on_one_text_unite_and_are_never_complete(tmp_path, view):
    tasks = [task("accept", ADA, view=view), task("reject", PEEL, view=view)]
    found, _ = marks(tmp_path, tasks, unmarked="submitted")
    assert found == [[SAID_ADA, ("reject", "Peel", "LOC")]]


@pytest.mark.parametrize(
    ("tasks", "kept", "note"),
    [
        ([task("accept", ADA), task("reject", ADA)], [], "both accepted and rejected: 2"),
        ([task("reject", ADA, PEEL)], [], "rejected together, and any may be right: 2"),
        ([task("ignore", ADA)], [], "the answer is ignore: 1"),
        ([task("reject", {**ADA, "answer": "accept"})], [SAID_ADA], "own answer was taken"),
        ([{"text": TEXT, "spans": [ADA]}], [SAID_ADA], "No task has an answer"),
        ([{"text": TEXT, "spans": [{**ADA, "score": 0.9}]}], [], "Suggested spans left out"),
    ],
)
def test_prodigy_doubts(tmp_path, tasks, kept, note):
    found, notes = marks(tmp_path, tasks, "prodigy")
    assert (found, note in notes) == ([kept], True)


OFFSETS = {"start_offset": 0, "end_offset": 3, "label": "PER"}


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "label": [[0, 3, "PER"]], "Comments": []},
        {"data": TEXT, "label": [[0, 3, "PER"]]},
        {"text": TEXT, "labels": [[0, 3, "PER"]], "meta": {}},
        {"text": TEXT, "entities": [[0, 3, "PER"]]},
        {"text": TEXT, "entities": [[41, 0, 3, "PER"]]},
        {"text": TEXT, "entities": [OFFSETS], "relations": []},
        {"text": TEXT, "annotations": [{**OFFSETS, "user": 1}]},
    ],
)
def test_doccano_key_names_and_layouts(tmp_path, record):
    for content in ([record], json.dumps(record, indent=2), "\ufeff" + json.dumps([record])):
        assert marks(tmp_path, content)[0] == [[SAID_ADA]]


def test_doccano_users_and_what_is_left_out(tmp_path):
    spans = [{**OFFSETS, "user": 1}, {**OFFSETS, "label": 7, "user": 2}]
    found, notes = marks(tmp_path, [{"text": TEXT, "annotations": spans, "relations": [{}, {}]}])
    assert found == [[SAID_ADA, ("span", "Ada", "7")]]
    assert "Relations left out: 2" in notes
    assert "doccano's number" in notes


def annotation(*labels, **more):
    values = [{"start": 0, "end": 3, "text": "Ada", "labels": [label]} for label in labels]
    return {"result": [{"type": "labels", "to_name": "t", "value": v} for v in values], **more}


@pytest.mark.parametrize(
    ("keys", "kept"),
    [
        ({"annotations": [annotation("PER")]}, [SAID_ADA, COMPLETE]),
        ({"completions": [annotation("PER")]}, [SAID_ADA, COMPLETE]),
        ({"annotations": [annotation()], "predictions": [annotation("PER")]}, [COMPLETE]),
        ({"predictions": [annotation("PER")], "drafts": [annotation("PER")]}, []),
        ({"annotations": [{"result": [{"type": "taxonomy", "value": ADA}]}]}, []),
        ({"annotations": [annotation("PER", was_cancelled=True)]}, []),
        ({"annotations": [annotation("PER", reviews=[{"accepted": False}])]}, []),
        (
            {"annotations": [annotation("ORG"), annotation("PER")]},
            [("span", "Ada", "ORG|PER"), COMPLETE],
        ),
        (
            {"annotations": [annotation("ORG"), annotation("PER", ground_truth=True)]},
            [SAID_ADA, COMPLETE],
        ),
    ],
)
def test_label_studio(tmp_path, keys, kept):
    tasks = [{"id": 1, "data": {"body": TEXT, "by": "me"}, **keys}]
    assert marks(tmp_path, json.dumps(tasks), unmarked="submitted")[0] == [kept]


def test_label_studio_finds_the_text_by_its_spans(tmp_path):
    data = {"text": "A longer field that was not shown", "body": TEXT}
    stored = {**annotation("PER"), "task": {"id": 1, "data": data}}
    assert marks(tmp_path, json.dumps(stored))[0] == [[SAID_ADA]]
    with pytest.raises(InputError, match="text fields: text, body"):
        marks(tmp_path, json.dumps(stored), column="story")


def test_label_studio_json_min(tmp_path):
    def row(id, text, *labels, **more):
        spans = [result["value"] for result in annotation(*labels)["result"]]
        return {"id": id, "text": text, **({"label": spans} if spans else {}), **more}

    rows = [
        row(1, TEXT, "PER", annotator=1, annotation_id=5),
        row(1, TEXT, "ORG", annotator=2, annotation_id=6),
        row(2, "No one", annotator=1, annotation_id=7),
        row(3, "Unseen"),
    ]
    found, _ = marks(tmp_path, json.dumps(rows), unmarked="submitted")
    by_each = [SAID_ADA, COMPLETE, ("span", "Ada", "ORG"), COMPLETE]
    assert found == [by_each, [("complete", "No one", "")], []]


def test_an_export_is_never_taken_for_our_own_format(tmp_path):
    lines = [{"text": "No one", "answer": "accept"}, task("accept", ADA)]
    docs, notes = read(tmp_path, {"a.jsonl": lines})
    assert said(docs[1], "ner") == [SAID_ADA]
    assert "recognised as --format prodigy" in notes
    with pytest.raises(InputError, match="convert --format prodigy"):
        read_corpus(tmp_path / "a.jsonl", NLP)
    with pytest.raises(InputError, match="its --format, such as"):
        read(tmp_path, {"a.jsonl": [{"text": TEXT, "label": []}]})
    assert "look like --format prodigy" in read(tmp_path, {"a.jsonl": lines}, "doccano")[1]


@pytest.mark.parametrize(
    ("format", "content", "message"),
    [
        ("prodigy", '{"text": "a"}\n{"text": ', "a.json:2: this is not JSON"),
        ("prodigy", [task("maybe")], "a.json:1: The answer is 'maybe'"),
        ("doccano", "[" * 100_000, "nested too deeply"),
        ("doccano", '{"text": "\\ud83d"}', "surrogate"),
        ("doccano", [{"text": TEXT, "label": [[0, "x", "PER"]]}], "whole number for a span's end"),
        ("label-studio", "[3]", "item 1: Give an object"),
    ],
)
def test_bad_exports(tmp_path, format, content, message):
    with pytest.raises(InputError, match=message):
        marks(tmp_path, content, format)


def test_doccano_may_count_graphemes(tmp_path):
    family = "\N{ZERO WIDTH JOINER}".join("👩👩👧")
    clear = {"text": "नमस्ते मीरा जी", "label": [[4, 6, "PER"]]}
    unclear = {"text": f"{family} saw Ada and Bob", "label": [[6, 9, "PER"]]}
    expected = [[("span", "मीरा", "PER")], [SAID_ADA]]
    assert marks(tmp_path, [clear, unclear])[0] == expected
    assert marks(tmp_path, [clear | {"label": [[5, 7, "PER"]]}])[0] == expected[:1]  # before 15.1
    assert marks(tmp_path, [clear | {"label": [[7, 11, "PER"]]}])[0] == expected[:1]
    assert marks(tmp_path, [unclear], offsets="graphemes")[0] == expected[1:]


def test_an_idle_member_of_a_doccano_project_is_no_annotator(tmp_path):
    idle = {"text": TEXT, "label": [], "Comments": []}
    files = {"admin.jsonl": [idle], "eva.jsonl": [idle | {"label": [[0, 3, "PER"]]}]}
    [doc], _ = read(tmp_path, files, unmarked="outside")
    assert said(doc, "ner") == [SAID_ADA, COMPLETE]


@pytest.mark.parametrize(
    "keys",
    [
        {"entities": [[9, 13, "OLD"]], "label": [[0, 3, "PER"]]},
        {"label": [[9, 13, "OLD"]], "entities": [OFFSETS], "relations": []},
        {"label": [[9, 13, "OLD"]], "cats": [], "entities": [[0, 3, "PER"]], "Comments": []},
    ],
)
def test_spans_that_doccano_only_kept_from_the_import(tmp_path, keys):
    found, notes = marks(tmp_path, [{"text": TEXT, **keys}])
    assert (found, "left out (see --column): 1" in notes) == ([[SAID_ADA]], True)


def test_prodigy_tasks_that_asked_for_no_spans(tmp_path):
    choice = {"text": TEXT, "answer": "accept", "_input_hash": 1, "accept": ["A"]}
    for task, kept in [
        (choice, []),
        (choice | {"_view_id": "blocks"}, []),
        (choice | {"_view_id": "blocks", "tokens": []}, [COMPLETE]),
    ]:
        assert marks(tmp_path, [task], unmarked="submitted")[0] == [kept]


@pytest.mark.parametrize("format", [None, "table", "label-studio"])
@pytest.mark.parametrize("separator", [",", "\t"])
def test_label_studio_tables(tmp_path, format, separator):
    region = json.dumps([{"start": 2, "end": 5, "labels": ["PER"]}]).replace('"', '""')
    rows = [
        ["Annotation Id", "annotator", "id", "label", "text"],
        ["5", "1", "1", f'"{region}"', f'"  {TEXT}"'],
        ["6", "1", "2", "", "No one"],
        ["", "", "3", "", "Unseen"],
    ]
    table = "\r\n".join(map(separator.join, rows))
    docs, _ = read(tmp_path, {"a.csv": table}, format, unmarked="submitted")
    expected = [[SAID_ADA, ("complete", f"  {TEXT}", "")], [("complete", "No one", "")], []]
    assert [said(doc, "ner") for doc in docs] == expected
    with pytest.raises(InputError, match=r"a\.csv:2: the cell under 'label' is not whole JSON"):
        read(tmp_path, {"a.csv": table.replace("]}]", "")}, format)


def test_label_studio_choices_on_regions_and_a_storage_folder(tmp_path):
    value = annotation("PER")["result"][0]["value"]
    row = {"text": TEXT, "label": [value], "sure": ["yes", {"start": 0, "end": 3, "choices": []}]}
    assert marks(tmp_path, [row])[0] == [[SAID_ADA]]
    (tmp_path / "storage").mkdir()
    stored = {**annotation("PER"), "task": {"id": 1, "data": {"text": TEXT}}}
    (tmp_path / "storage/17").write_text(json.dumps(stored))
    for format in (None, "label-studio"):
        [doc] = convert([tmp_path / "storage"], format, Reading(NLP))
        assert said(doc, "ner") == [SAID_ADA]


def test_label_studio_texts_that_are_addresses(tmp_path):
    task = {"data": {"text": "s3://logs/1901.txt"}, "annotations": [annotation("PER")]}
    with pytest.raises(InputError, match="holds addresses and no texts"):
        marks(tmp_path, [task])
