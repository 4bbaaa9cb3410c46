"""Relations and nested spans, from every format that has them."""

import json

import pytest
from formats.helpers import linked, marked, read

from spacy_partial import Annotation
from spacy_partial.errors import InputError
from spacy_partial.formats.summary import check_and_describe

TEXT = "Ada left Bank of Peel"
WORDS = TEXT.split()
SPANS = [(0, 3, "PER"), (9, 21, "ORG"), (17, 21, "LOC")]
TOKENS = [(0, 0, "PER"), (2, 4, "ORG"), (4, 4, "LOC")]
LINKS = [(0, 1, "LEFT"), (1, 2, "IN")]
OBJECTS = [{"start": start, "end": end, "label": label} for start, end, label in SPANS]
REGIONS = [
    {"id": f"r{k}", "type": "labels", "value": {"start": start, "end": end, "labels": [label]}}
    for k, (start, end, label) in enumerate(SPANS)
]
WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=webanno.custom.Name|value
#T_RL=webanno.custom.Link|value|BT_webanno.custom.Name

#Text=Ada left Bank of Peel
1-1\t0-3\tAda\tPER\t_\t_
1-2\t4-8\tleft\t_\t_\t_
1-3\t9-13\tBank\tORG[1]\tLEFT\t1-1[0_1]
1-4\t14-16\tof\tORG[1]\t_\t_
1-5\t17-21\tPeel\tORG[1]|LOC[2]\tIN\t1-3[1_2]
"""
BRAT = "".join(f"T{k}\t{x} {a} {b}\t{TEXT[a:b]}\n" for k, (a, b, x) in enumerate(SPANS))


def doccano(links=LINKS, spans=SPANS):
    return {
        "text": TEXT,
        "entities": [
            {"id": k, "start_offset": a, "end_offset": b, "label": label}
            for k, (a, b, label) in enumerate(spans)
        ],
        "relations": [{"from_id": a, "to_id": b, "type": label} for a, b, label in links],
    }


def arrow(source, target, label, direction):
    ends = {"from_id": f"r{source}", "to_id": f"r{target}"}
    return {"type": "relation", **ends, "direction": direction, "labels": [label]}


def label_studio(*arrows):
    return {"data": {"text": TEXT}, "annotations": [{"result": [*REGIONS, *arrows]}]}


def prodigy(relations, **more):
    task = {"text": TEXT, "spans": OBJECTS, "answer": "accept", "_view_id": "relations"}
    return {**task, "relations": relations, **more}


RECORDS = {
    "doccano": doccano(),
    "label-studio": label_studio(arrow(0, 1, "LEFT", "right"), arrow(2, 1, "IN", "left")),
    "prodigy": prodigy(
        [{"head_span": OBJECTS[a], "child_span": OBJECTS[b], "label": x} for a, b, x in LINKS]
    ),
    "dygie": {
        "sentences": [WORDS],
        "ner": [TOKENS],
        "relations": [[[*TOKENS[a][:2], *TOKENS[b][:2], label] for a, b, label in LINKS]],
    },
    "spert": {
        "tokens": WORDS,
        "entities": [{"start": a, "end": b + 1, "type": label} for a, b, label in TOKENS],
        "relations": [{"head": a, "tail": b, "type": label} for a, b, label in LINKS],
    },
    "oneie": {
        "tokens": WORDS,
        "entity_mentions": [
            {"id": f"e{k}", "start": a, "end": b + 1, "entity_type": label}
            for k, (a, b, label) in enumerate(TOKENS)
        ],
        "relation_mentions": [
            {"relation_type": x, "arguments": [{"entity_id": f"e{a}"}, {"entity_id": f"e{b}"}]}
            for a, b, x in LINKS
        ],
    },
}
FILES = {name: {"a.json": [record]} for name, record in RECORDS.items()} | {
    "webanno": {"a.tsv": WEBANNO},
    "brat": {"a.txt": TEXT, "a.ann": BRAT + "R1\tLEFT Arg1:T0 Arg2:T1\t\nR2\tIN Arg2:T2 Arg1:T1"},
}
LEFT, IN = ("Ada", "LEFT", "Bank of Peel"), ("Bank of Peel", "IN", "Peel")
NESTED = f"Ada/PER Bank of Peel/ORG Peel/LOC {TEXT}"


def relations(folder, *records, **options):
    files = {f"{k}.json": [record] for k, record in enumerate(records)}
    [doc], notes = read(folder, files, **{"task": "span,relation", **options})
    check_and_describe([doc])
    return linked("relation", doc, "relation"), doc, notes


@pytest.mark.parametrize("format", FILES)
def test_each_format_gives_its_relations_and_nested_spans(tmp_path, format):
    [doc], notes = read(tmp_path, FILES[format], task="span,relation", unmarked="submitted")
    assert marked(doc, "span") == NESTED
    assert linked("relation", doc, "relation") == [LEFT, IN]
    assert linked("relation", doc, "complete") == [(TEXT, "", None)]
    assert "left out" not in notes
    _, notes = read(tmp_path, FILES[format], task="ner")
    assert "Relations left out: 2" in notes
    assert "give --task span,relation" in notes


def test_flat_entities_lose_the_relations_of_inner_spans_aloud(tmp_path):
    found, doc, notes = relations(tmp_path, doccano(), task="relation")
    assert (found, marked(doc, "ner")) == ([LEFT], "Ada/PER Bank of Peel/ORG")
    assert "overlaps another or is in doubt: 1" in notes
    assert "give --task span,relation" in notes
    flat = {"a.json": [doccano(LINKS[:1], SPANS[:2])]}
    assert "give --task ner,relation" in read(tmp_path, flat)[1]


def test_a_relation_follows_its_spans_when_their_edges_move(tmp_path):
    assert relations(tmp_path, doccano(LINKS[:1], [(0, 2, "PER"), (8, 21, "ORG")]))[0] == [LEFT]


def test_a_text_is_complete_for_relations_only_where_they_were_asked_for(tmp_path):
    task = prodigy(None, _view_id="ner_manual")
    assert not marked(relations(tmp_path, task, unmarked="submitted")[1], "relation")
    assert not linked("relation", relations(tmp_path, doccano())[1], "complete")


def test_annotators_who_disagree_give_a_probability(tmp_path):
    other = doccano(LINKS[:1], SPANS[:2])
    _, doc, _ = relations(tmp_path, doccano(), other, unmarked="submitted")
    for task, expected in [("span", [None, None, 0.5, None]), ("relation", [None, 0.5, None])]:
        assert [mark.probability for mark in Annotation(doc, task).marks] == expected


def test_two_labels_and_crossing_spans_are_kept(tmp_path):
    spans = [(0, 8, "A"), (4, 13, "B"), (4, 13, "C")]
    assert marked(relations(tmp_path, doccano([], spans))[1], "span") == (
        "Ada left/A left Bank/B left Bank/C"
    )


def test_an_arrow_with_two_heads_and_one_between_tokens(tmp_path):
    found, _, _ = relations(tmp_path, label_studio(arrow(0, 2, "NEAR", "bi")))
    assert found == [("Ada", "NEAR", "Peel"), ("Peel", "NEAR", "Ada")]
    tokens = [{"start": TEXT.index(word), "end": TEXT.index(word) + len(word)} for word in WORDS]
    task = prodigy([{"head": 1, "child": 3, "label": "OBJ"}], tokens=tokens)
    found, _, notes = relations(tmp_path, task)
    assert (found, "became spans: 1" in notes) == ([("left", "OBJ", "Bank of Peel")], True)


def test_brat_equivalences_and_events(tmp_path):
    lines = BRAT + "*\tSame T0 T2\nE1\tORG:T1 Agent:T0 Site2:T2\nR1\tLEFT Arg1:T0 Arg2:E1"
    [doc], _ = read(tmp_path, {"a.txt": TEXT, "a.ann": lines}, task="span,relation")
    assert linked("relation", doc, "relation") == [
        LEFT,
        ("Ada", "Same", "Peel"),
        ("Bank of Peel", "Agent", "Ada"),
        ("Bank of Peel", "Site", "Peel"),
    ]


def test_a_relation_to_no_span(tmp_path):
    record = doccano([*LINKS, (0, 7, "X")])
    with pytest.raises(InputError, match=r"0\.json:1: the relation 'X' joins '7'"):
        relations(tmp_path, record)
    found, doc, _ = relations(tmp_path, record, drop_contradictions=True, unmarked="outside")
    assert (found, linked("relation", doc, "complete")) == ([LEFT, IN], [])


def test_dygie_counts_tokens_through_the_document(tmp_path):
    record = {"sentences": [["Fog", "."], WORDS], "ner": [[], [[2, 2, "PER"]]]}
    [doc], _ = read(tmp_path, {"a.json": [record]})
    assert [sentence.text for sentence in doc.sents] == ["Fog .", TEXT]
    assert marked(doc, "ner") == f"Ada/PER Fog . {TEXT}"
    with pytest.raises(InputError, match="from the start of the document"):
        read(tmp_path, {"a.json": [record | {"ner": [[], [[0, 0, "PER"]]]}]})


@pytest.mark.parametrize(
    ("files", "task", "message"),
    [
        ({"a.conll": "a B-X"}, "ner,relation", "conll input holds no relations"),
        ({"a.conll": "a B-X"}, "ner,chunk", "one of spans with the relations"),
        ({"a.json": json.dumps(RECORDS["spert"]).replace(": 5", ": 6")}, "span", "outside the rec"),
    ],
)
def test_bad_tasks_and_offsets(tmp_path, files, task, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files, task=task)


LEVELS = "#\tlog\t[1901]\n1\tAda\tB-PER\tO\n2\tleft\tO\tO\n3\tBank\tB-ORG\tO\n4\tof\tI-ORG\tO\n"
LEVELS += "5\tPeel\tI-ORG\tB-LOC\n\n1\tPeel\tB-LOC\tO\n2\tslept\tO\t_\n"


@pytest.mark.parametrize("columns", [None, "_,word,label,label"])
def test_a_column_for_each_level(tmp_path, columns):
    docs, _ = read(tmp_path, {"a.conll": LEVELS}, task="span", columns=columns)
    assert [marked(doc, "span") for doc in docs] == [NESTED, "Peel/LOC Peel "]
    docs, notes = read(tmp_path, {"a.conll": LEVELS}, task="ner", columns=columns)
    assert marked(docs[0], "ner") == f"Ada/PER Bank of Peel/ORG {TEXT}"
    assert "inner levels left out: 1" in notes
    assert "give --task span." in notes


def test_levels_as_a_spreadsheet_saves_them(tmp_path):
    rows = "1.0;Ada;B-PER;O\n2.0;Peel;I-PER;B-LOC"
    [doc], _ = read(tmp_path, {"a.conll": rows}, task="span")
    assert marked(doc, "span") == "Ada Peel/PER Peel/LOC Ada Peel"
    with pytest.raises(InputError, match="word,labels for annotators"):
        read(tmp_path, {"a.conll": "Ada B-PER B-PER\nleft O O"}, task="span")


def test_annotators_and_chunks_are_not_taken_for_levels(tmp_path):
    for rows in ("Ada B-PER B-PER\nleft O O", "Ada B-NP B-PER\nleft B-VP O"):
        [doc], notes = read(tmp_path, {"a.conll": rows}, task="ner")
        assert (marked(doc, "ner"), "levels" in notes) == ("Ada/PER Ada left", False)
