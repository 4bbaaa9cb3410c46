"""pairs, huggingface and gliner."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from formats.helpers import marked, read

from spacy_partial.errors import InputError
from spacy_partial.formats import base, parquet

TEXT = "Ada Lind left Oslo"
WORDS = TEXT.split()
SPANS = [[0, 8, "PER"], [14, 18, "LOC"]]
TAGS = ["B-PER", "I-PER", "O", "B-LOC"]
NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
FOUND = "Ada Lind/PER Oslo/LOC"
COMPLETE = f"{FOUND} {TEXT}"


def one(tmp_path, content, name="a.json", **options):
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    docs, notes = read(tmp_path, {name: content}, **{"task": "ner", **options})
    return marked(docs[0], options.get("task") or "ner"), notes


@pytest.mark.parametrize(
    ("format", "content", "expected"),
    [
        ("pairs", [[TEXT, {"entities": SPANS}]], COMPLETE),
        ("pairs", [TEXT, {"entities": SPANS}], COMPLETE),
        ("pairs", [[TEXT, SPANS]], COMPLETE),
        ("pairs", [[TEXT, {"spans": {"sc": SPANS}}]], COMPLETE),
        ("pairs", {"classes": [], "annotations": [None, [TEXT, {"entities": SPANS}]]}, COMPLETE),
        ("pairs", [{"content": TEXT, "entities": SPANS}], FOUND),
        ("pairs", {"text": TEXT, "entities": [["Oslo", 14, 18, "LOC"]]}, "Oslo/LOC"),
        ("pairs", {"text": TEXT, "spans": [{"start": 14, "end": 18, "type": "LOC"}]}, "Oslo/LOC"),
        (
            "pairs",
            {"content": TEXT, "annotation": [{"label": ["X"], "points": [{"start": 0, "end": 2}]}]},
            "Ada/X",
        ),
        ("pairs", [[TEXT, {"entities": [[14, 18, "Oslo", "LOC"]]}]], f"Oslo/LOC {TEXT}"),
        ("pairs", [[TEXT, [["LOC", "Oslo", 14, 18]]]], f"Oslo/LOC {TEXT}"),
        ("pairs", [[TEXT, [[14, 18, "LOC", "Q585"]]]], f"Oslo/LOC {TEXT}"),
        ("doccano", {"text": TEXT, "entities": [[14, 18, "Oslo", "LOC"]]}, "Oslo/LOC"),
        ("pairs", {"TRAIN_DATA": [[TEXT, {"entities": SPANS}]]}, COMPLETE),
        ("pairs", repr([(TEXT, {"entities": SPANS})]), COMPLETE),
        ("pairs", {"text": TEXT, "annotation": {"entities": SPANS}}, FOUND),
        ("pairs", {key: {"content": TEXT, "entities": SPANS} for key in "ab"}, FOUND),
        ("doccano", {"text": {"0": TEXT}, "entities": {"0": SPANS}}, FOUND),
        *(
            ("pairs", {"text": TEXT, "entities": [span]}, "Oslo/LOC")
            for span in [
                {"startOffset": 14, "endOffset": 18, "label": "LOC"},
                {"name": "Oslo", "span": [14.0, "18"], "type": "LOC"},
                {"offset": 14, "length": 4.0, "category": "LOC"},
                {"start": 14, "end": 18, "entity": "Oslo", "tag": "LOC"},
                {"start": 14, "end": 17, "text": "Oslo", "label": "LOC"},
            ]
        ),
        (
            "huggingface",
            {"tokens": WORDS, "tags": ["PER", "O", "O", "LOC"]},
            f"Ada/PER Oslo/LOC {TEXT}",
        ),
        ("huggingface", {"sentence": TEXT, "word_labels": ",".join(TAGS)}, COMPLETE),
        ("huggingface", {"text": TEXT, "tags": TAGS}, COMPLETE),
        ("huggingface", [list(zip(WORDS, TAGS))], COMPLETE),
        ("huggingface", [[WORDS, TAGS]], COMPLETE),
        ("huggingface", {"id": "0", "tokens": WORDS, "ner_tags": TAGS}, COMPLETE),
        ("huggingface", [{"tokens": WORDS, "tags": TAGS}], COMPLETE),
        ("huggingface", {"words": WORDS, "ner": TAGS}, COMPLETE),
        ("huggingface", {"data": [{"tokens": WORDS, "labels": TAGS}]}, COMPLETE),
        ("huggingface", {"tokens": [WORDS], "ner_tags": [TAGS]}, COMPLETE),
        ("huggingface", {"tokens": {"0": WORDS}, "ner_tags": {"0": TAGS}}, COMPLETE),
        (
            "huggingface",
            {"tokens": WORDS, "ner_tags": [None, -100, "O", "B-LOC"]},
            "left/O Oslo/LOC",
        ),
        ("gliner", [{"tokenized_text": WORDS, "ner": [[0, 1, "PER"], [3, 3, "LOC"]]}], COMPLETE),
    ],
)
def test_each_shape_is_recognised_and_read(tmp_path, format, content, expected):
    found, notes = one(tmp_path, content)
    assert found == expected
    assert f"recognised as --format {format}" in notes


@pytest.mark.parametrize("typed", ["per", "PER.", "\uff30\uff25\uff32"])
def test_a_label_typed_another_way(tmp_path, typed):
    record = {"tokens": [*WORDS, "Bo", "!"], "labels": ["PER", typed, "O", "O", "PER", "O"]}
    found, notes = one(tmp_path, record, unmarked="unknown")
    assert found == "Ada Lind/PER Bo/PER"
    assert "is read as PER" in notes


def test_python_is_parsed_and_never_run(tmp_path):
    code = f"import x\nLABELS = ['PER']\nDATA = [\n  ({TEXT!r}, {{'entities': [(0, 8, 'PER')]}}),\n"
    assert one(tmp_path, code + "]", "a.py", unmarked="unknown")[0] == "Ada Lind/PER"
    with pytest.raises(InputError, match=r"a\.py:5: .* never run"):
        one(tmp_path, code + "  (print(), {})]", "a.py")


def test_spacys_labels_for_unknown_and_rejected(tmp_path):
    docs, _ = read(tmp_path, {"a.jsonl": [[TEXT, {"entities": [[0, 8, "!LOC"], [14, 18, "-"]]}]]})
    assert marked(docs[0], "ner") == "Ada Lind/LOC Ada Lind left "


def test_gliner_keeps_its_tokens(tmp_path):
    record = {"tokenized_text": ["New York", "", "isn't", "U.S."], "ner": [[3, 3, "LOC"]]}
    [doc], _ = read(tmp_path, {"a.jsonl": [record]}, unmarked="unknown")
    assert [token.text for token in doc] == ["New York", "isn't", "U.S."]
    assert marked(doc, "ner") == "U.S./LOC"


def test_the_task_chooses_among_columns_of_tags(tmp_path):
    record = {"tokens": ["Ada"], "pos_tags": ["NNP"], "chunk_tags": ["B-NP"], "ner_tags": ["B-PER"]}
    assert one(tmp_path, record, task="tag")[0] == "Ada/NNP"
    assert one(tmp_path, record, task="chunk")[0] == "Ada/NP Ada"
    assert one(tmp_path, record, task=None)[0] == "Ada/PER Ada"
    assert one(tmp_path, record, column="chunk_tags")[0] == "Ada/NP Ada"
    [doc], _ = read(tmp_path, {"a.jsonl": [{"tokens": ["Ada"], "tags": ["NNP"]}]})
    assert doc[0].tag_ == "NNP"


@pytest.mark.parametrize(
    "names",
    [
        "\ufeff" + "\r\n".join(NAMES) + "\r\n",
        json.dumps(NAMES),
        json.dumps({name: k for k, name in enumerate(NAMES)}),
        json.dumps({"model_type": "bert", "id2label": dict(enumerate(NAMES))}),
    ],
)
def test_label_names(tmp_path, names):
    (tmp_path / "names").write_bytes(names.encode())
    record = {"tokens": WORDS, "tags": [1, 2, 0, 3]}
    assert one(tmp_path, record, label_names=tmp_path / "names")[0] == COMPLETE
    with pytest.raises(InputError, match="the number 4"):
        one(tmp_path, record | {"tags": [1, 2, 0, 4]}, label_names=tmp_path / "names")


def as_parquet(columns, metadata=None):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns).replace_schema_metadata(metadata), sink)
    return sink.getvalue().to_pybytes()


def test_parquet_names_its_own_numbers(tmp_path):
    info = {"info": {"features": {"ner_tags": {"feature": {"names": NAMES}}}}}
    data = as_parquet(
        {"tokens": [WORDS], "ner_tags": [[1, 2, 0, 3]]}, {"huggingface": json.dumps(info)}
    )
    assert one(tmp_path, data, "a.parquet")[0] == COMPLETE
    with pytest.raises(InputError, match="damaged"):
        one(tmp_path, data[:-20], "a.parquet")


def test_parquet_may_hold_offsets(tmp_path):
    spans = [dict(zip(("start", "end", "label"), span)) for span in SPANS]
    assert one(tmp_path, as_parquet({"text": [TEXT], "entities": [spans]}), "a.parquet")[0] == FOUND


def test_parquet_past_the_limits(tmp_path, monkeypatch):
    deep = "x"
    for _ in range(parquet.MAX_NESTING + 1):
        deep = [deep]
    with pytest.raises(InputError, match="nested more than 8"):
        one(tmp_path, as_parquet({"tokens": [deep]}), "a.parquet")
    monkeypatch.setattr(base, "MAX_BYTES", 100_000)
    repeated = as_parquet({"tokens": [["x" * 1000] * 200]})
    assert len(repeated) < 10_000
    with pytest.raises(InputError, match="limit is 100,000"):
        one(tmp_path, repeated, "a.parquet")
    monkeypatch.setattr(parquet, "MAX_VALUES", 199)
    with pytest.raises(InputError, match="holds 200 values"):
        one(tmp_path, repeated, "a.parquet")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            {"tokens": WORDS, "ner_tags": [1, 2, 0, 3]},
            "a.json:1: ner_tags holds numbers.*--label-n",
        ),
        ({"tokens": WORDS, "ner_tags": list("1203")}, "holds numbers.*--label-names"),
        ([[TEXT, [[0, 2, "PER"], [3, 4, "LOC"]]]], "count tokens.*--offsets characters"),
        ([{"tokens": [w], "tags": [t]} for w, t in zip(WORDS, TAGS)], "one token in each record"),
        (
            {"tokens": [{"text": w, "label": t} for w, t in zip(WORDS, TAGS)]},
            "nor does its content",
        ),
        ({"tokens": WORDS, "gold": TAGS}, "--column .* 'gold'"),
        ([{"tokens": WORDS, "tags": t} for t in (TAGS, TAGS[1:])], "item 2: tags has 3 entries"),
        ([{"tokenized_text": WORDS, "ner": [[3, 4, "LOC"]]}], "token 4 lies outside"),
        ([[TEXT, {"entities": TAGS}]], "'B-PER' is no entity with offsets"),
        ([[TEXT, {"entities": [[14, 19, "LOC"]]}]], "mark no part of the text"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        one(tmp_path, content)
