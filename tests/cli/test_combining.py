"""Named sources from file to file: convert, match, fill, check, combine and ask --review."""

import json
from pathlib import Path

import pytest
import spacy
from crowd import findings, gold_corpus, mislabelled
from formats.helpers import NLP
from typer.testing import CliRunner

from spacy_partial import Annotation
from spacy_partial.cli import app
from spacy_partial.formats import read_corpus, write_corpora
from spacy_partial.formats.terms import expressions
from spacy_partial.stages.corpus import encode_corpus

TEXT = "Ada saw a wren at Tarn Marsh"
COLUMNS = "Ada B-PER B-PER B-LOC\nsaw O O O\nTarn B-LOC O B-LOC\n\nBob B-PER ? B-PER\nran O ? O\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("raw.txt").write_text(f"{TEXT}\n")
    Path("three.conll").write_text(COLUMNS)


def run(command, status=0):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def write(name, *records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def lines(name):
    return list(map(json.loads, Path(name).read_text().splitlines()))


def spans(name, task="ner"):
    """The maker, the words and the label of each."""
    return [
        (mark.by, doc.text[mark.start : mark.end], *mark.labels)
        for doc in read_corpus(Path(name), NLP)
        for mark in Annotation(doc, task).marks
        if mark.traits.claims
    ]


def test_columns_are_checked_for_agreement_and_combined():
    run("convert three.conll --task ner --columns word,label:ann,label:bob,label:cy -o a.spacy")
    assert [s for s in spans("a.spacy") if s[0] == "bob"] == [("bob", "Ada", "PER")]
    rows = [" ".join(line.split()) for line in run("check a.spacy").splitlines()]
    # Ann and Bob share 1 of 2 + 1 spans, and 2 of 3 tokens, where chance would give 1.
    assert rows[rows.index("ann and bob 3 0.67 0.50") + 1 :][:2] == [
        "LOC 0.00 0.00",
        "PER 1.00 1.00",
    ]
    assert "1 'Ada' as PER (ann) against 'Ada' as LOC (cy)" in rows
    assert "1 'Tarn' as LOC (ann) against none (bob)" in rows
    for method in ("model", "vote"):
        run(f"combine a.spacy -o b.jsonl --report report.json --method {method}")
        assert spans("b.jsonl") == [
            (None, "Ada", "PER"),
            (None, "Tarn", "LOC"),
            (None, "Bob", "PER"),
        ]
        sources = json.loads(Path("report.json").read_text())["sources"]
        assert sources["ann"]["precision"] > sources["cy"]["precision"]
        assert sources["ann"]["recall"] > sources["bob"]["recall"]
    assert "Training can use" in run("check b.jsonl")


@pytest.mark.parametrize(
    ("header", "names"), [("", "annotator1 annotator2 annotator3"), ("word a b c\n", "a b c")]
)
@pytest.mark.parametrize("task", ["ner", "tag"])
def test_all_further_columns_are_named_by_a_header_or_by_number(header, names, task):
    Path("three.conll").write_text(header + COLUMNS)
    run(f"convert three.conll --task {task} --columns word,labels -o a.spacy")
    assert [by for by, words, _ in spans("a.spacy", task) if words == "Ada"] == names.split()


@pytest.mark.parametrize(
    ("task", "right", "wrong"),
    [
        ("tag", [[0, 3, "N"]], [[0, 3, "V"]]),
        ("segment", [[0, 3, None], [4, 7, None]], [[0, 2, None], [2, 3, None]]),
    ],
)
def test_tags_and_words_are_checked_combined_and_reviewed(task, right, wrong):
    said = {"a": right, "b": right, "c": wrong}
    marks = [{"start": a, "end": b, "label": x, "by": by} for by in said for a, b, x in said[by]]
    write("a.jsonl", {"text": TEXT, task: marks})
    assert "a and c" in run("check a.jsonl")
    run("combine a.jsonl -o b.jsonl")
    assert [[m["start"], m["end"], m.get("label")] for m in lines("b.jsonl")[0][task]] == right
    run("ask a.jsonl --review --count 1 -o q.jsonl")
    assert {"a", "c"} <= {mark["by"] for mark in lines("q.jsonl")[0]["marks"]}


def test_each_input_gets_its_name_and_source():
    for name, label in (("a", "PER"), ("b", "LOC")):
        Path(f"{name}.conll").write_text(f"Ada B-{label}\nran O\n")
    both = "convert a.conll b.conll --task ner -o c.jsonl"
    assert "name each with --by" in run(both, 1)
    run(f"{both} --by x --by y --source model")
    assert spans("c.jsonl") == [("x", "Ada", "PER"), ("y", "Ada", "LOC")]
    assert {mark["source"] for mark in lines("c.jsonl")[0]["ner"]} == {"model"}
    assert "3 times, for 2 inputs" in run(f"{both} --by x --by y --by z", 1)
    assert "Unknown source 'robot'" in run(f"{both} --source robot", 1)


@pytest.mark.parametrize("tool", ["prodigy", "doccano", "label-studio"])
def test_exports_keep_their_annotators(tool):
    said = {"ann": "PER", "bob": "LOC"}.items()
    value = {"start": 0, "end": 3}
    records = {
        "prodigy": [
            {
                "text": TEXT,
                "spans": [{**value, "label": label}],
                "answer": "accept",
                "_annotator_id": by,
            }
            for by, label in said
        ],
        "doccano": [
            {"text": TEXT, "entities": [{**value, "label": x, "user": by} for by, x in said]}
        ],
        "label-studio": [
            {
                "data": {"text": TEXT},
                "annotations": [
                    {"completed_by": {"email": by}, "result": [{"value": {**value, "labels": [x]}}]}
                    for by, x in said
                ],
            }
        ],
    }
    write("export.json", *records[tool])
    run(f"convert export.json --format {tool} --unmarked submitted -o a.spacy")
    assert spans("a.spacy") == [("ann", "Ada", "PER"), ("bob", "Ada", "LOC")]


def test_two_peoples_answers_convert_and_check_shows_where_they_differ():
    question = {
        "text": TEXT,
        "start": 18,
        "end": 28,
        "task": "ner",
        "proposal": "LOC",
        "chosen": "doubt",
    }
    write("ann.jsonl", {**question, "answer": "yes"})
    write("bob.jsonl", {**question, "answer": "no"})
    assert "named after them: ann, bob" in run("convert ann.jsonl bob.jsonl -o a.spacy")
    assert "'Tarn Marsh' as LOC (ann) against none (bob)" in run("check a.spacy")


@pytest.mark.parametrize(
    "answer",
    [
        {"entities": [{"text": "tarn marsh", "type": "LOC"}, {"text": "Oslo", "label": "LOC"}]},
        {"entities": {"LOC": ["Tarn Marsh", "Oslo", "Marsh", "Ad"], "PER": None}},
        {"answer": [["Tarn Marsh", "LOC"], ["Oslo", "LOC"]]},
        {"response": 'Sure!\n```json\n{"entities": {"Tarn Marsh": "LOC", "Oslo": "LOC"}}\n```'},
    ],
)
def test_a_models_strings_are_placed_and_the_others_counted(answer):
    write("llm.jsonl", {"text": TEXT, **answer})
    output = run("convert llm.jsonl -o a.jsonl" + " --format strings" * ("response" in answer))
    assert "that the text does not contain: 1 (the first at llm.jsonl:1, 'Oslo')" in output
    assert spans("a.jsonl") == [("llm", "Tarn Marsh", "LOC")]
    assert lines("a.jsonl")[0]["ner"][-1]["kind"] == "complete"


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"entities": [{"text": "Ada", "score": 85}]}, "bad.jsonl:1: The probability 85"),
        (
            {"ner": [{"start": 0, "end": 3, "probability": -0.1}]},
            "bad.jsonl:1: The probability -0.1",
        ),
        ({"entities": [{"label": "PER"}]}, "is no entity"),
    ],
)
def test_bad_answers(record, message):
    write("bad.jsonl", {"text": TEXT, **record})
    assert message in run("convert bad.jsonl -o a.jsonl", 1)


def test_match_takes_lists_expressions_and_patterns():
    Path("birds.txt").write_text("wren\nre:T\\w{2,4} Marsh\n")
    write(
        "rules.jsonl",
        {"label": "LOC", "regex": "Marsh$"},
        {"label": "PER", "pattern": [{"TEXT": {"REGEX": "^A"}}]},
    )
    run("match birds.txt rules.jsonl raw.txt --label BIRD --by birds --by rules -o a.spacy")
    assert spans("a.spacy") == [
        *(("birds", "wren", "BIRD"), ("birds", "Tarn Marsh", "BIRD")),
        *(("rules", "Ada", "PER"), ("rules", "Marsh", "LOC")),
    ]
    run("match birds.txt rules.jsonl raw.txt --label BIRD -o b.spacy")
    assert [words for _, words, _ in spans("b.spacy")] == ["Ada", "wren", "Tarn Marsh"]


@pytest.mark.parametrize(
    "form", [lambda x: {"regex": x}, lambda x: {"pattern": [{"LOWER": {"REGEX": x}}]}]
)
@pytest.mark.parametrize(
    ("expression", "message"), [("(a", "does not compile"), ("^(a|aa)+$", "takes more than")]
)
def test_bad_expressions(form, expression, message, monkeypatch):
    monkeypatch.setattr(expressions, "MAX_SECONDS", 0.02)
    Path("raw.txt").write_text("a" * 80 + "b")
    write("rules.jsonl", {"label": "X", **form(expression)})
    output = run("match rules.jsonl raw.txt -o a.spacy", 1)
    assert f"rules.jsonl:1: the regular expression {expression!r} {message}" in output
    assert not Path("a.spacy").exists()


@pytest.mark.parametrize("factory", ["entity_ruler", "span_ruler"])
def test_fill_takes_any_pipeline(factory):
    nlp = spacy.blank("en")
    nlp.add_pipe(factory).add_patterns([{"label": "LOC", "pattern": "Ada"}])
    nlp.to_disk("ruler")
    write("a.jsonl", {"text": TEXT, "ner": [[0, 3, "PER"]]})
    run("fill ruler a.jsonl --by rules -o b.spacy")
    assert spans("b.spacy") == [(None, "Ada", "PER"), ("rules", "Ada", "LOC")]
    assert "by 'rules' already" in run("fill ruler b.spacy --by rules -o c.spacy", 1)
    run("combine b.spacy -o c.spacy")
    assert spans("c.spacy") == [(None, "Ada", "PER")]


def test_with_a_name_our_own_pipeline_does_not_see_the_marks(chunker):
    chunker.to_disk("model")
    task, docs, gold = gold_corpus(NLP, "chunk", 1)
    Annotation(docs[0], "chunk").add(mislabelled(gold, None, 1.0, 0)[0])
    write_corpora({Path("a.spacy"): docs})
    run("fill model a.spacy --by ours -o b.spacy")
    marks = task.marks(read_corpus(Path("b.spacy"), NLP)[0])
    assert findings([[mark for mark in marks if mark.by == "ours"]]) == findings(gold)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TEXT.replace("wren", "Wren"), "", "b.jsonl:1 ('Ada saw a Wren at Tarn Marsh') differs"),
        ("Bob ran", "", "has no text in common"),
        (TEXT, "--method mean", "Unknown method"),
        (TEXT, "--report a.jsonl", "is an input"),
    ],
)
def test_combine_refuses(text, options, message):
    for by, each in (("a", TEXT), ("b", text)):
        write(
            f"{by}.jsonl", {"text": each, "ner": [{"start": 0, "end": 3, "label": "X", "by": by}]}
        )
    assert message in run(f"combine a.jsonl b.jsonl -o c.spacy {options}", 1)
    assert not Path("c.spacy").exists()


@pytest.mark.parametrize("name", ["chunk", "srl"])
def test_a_review_finds_wrong_marks_and_its_answers_overrule_them(name):
    task, docs, gold = gold_corpus(NLP, name, 30)
    marks = mislabelled(gold, None, 0.04, 0)
    for doc, given in zip(docs, marks):
        Annotation(doc, name).add(given)
    write_corpora({Path("a.spacy"): docs})
    run("ask a.spacy --review --count 4 -o q.jsonl")
    wrong = {(docs[k].text, *m[1:3], m.link): m for k, m in findings(marks) - findings(gold)}
    right = {(docs[k].text, *m[1:3], m.link): m for k, m in findings(gold)}
    questions = lines("q.jsonl")
    keys = [(q["text"], q["start"], q["end"], tuple(q.get("link", ())) or None) for q in questions]
    for question, key in zip(questions, keys):
        assert question["marks"][0]["label"] == wrong[key].labels[0]
        assert f"Marked: “{question['word']}” is {question['proposal']}" in question["question"]
        question["answer"] = right[key].labels[0]
    write("q.jsonl", *questions)
    run(f"convert a.spacy q.jsonl --task {name} -o b.spacy")
    after = list(map(task.marks, read_corpus(Path("b.spacy"), NLP)))
    assert findings(marks) < findings(after)
    overruled = encode_corpus(task.stages[-1], docs, after).skipped
    assert {docs[s.doc].text for s in overruled} == {key[0] for key in keys}
    assert {s.mark.chosen for s in overruled} == {None}
    run("ask b.spacy --review --count 4 -o again.jsonl")
    assert not {(q["text"], q["start"], q["end"]) for q in lines("again.jsonl")} & {
        k[:3] for k in keys
    }


def test_a_review_asks_about_a_missing_mark_and_a_dispute():
    task, docs, gold = gold_corpus(NLP, "chunk", 30)
    missing, disputed = (next(m for m in gold[k] if m.labels == ("NP",)) for k in (0, 1))
    gold[0].remove(missing)
    for doc, given in zip(docs, gold):
        Annotation(doc, "chunk", by="ann").add(given)
    write_corpora({Path("a.spacy"): docs})
    run("ask a.spacy --review --count 1 -o q.jsonl")
    [question] = lines("q.jsonl")
    assert (question["text"], question["start"], question["end"]) == (docs[0].text, *missing[1:3])
    assert question["question"].endswith("Marked: nothing.")
    Annotation(docs[1], task.name, by="bob").add([disputed._replace(labels=("VP",))])
    write_corpora({Path("a.spacy"): docs})
    run("ask a.spacy --review --count 2 -o q.jsonl")
    assert ["ann", "bob"] in [[mark["by"] for mark in q["marks"]] for q in lines("q.jsonl")]
