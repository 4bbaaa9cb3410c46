import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from spacy_partial.cli import app
from spacy_partial.formats import Reading, read_corpus
from spacy_partial.formats.native import jsonl
from spacy_partial.tasks import TASKS

TEXT = "Rain fell. 😀 We left New York <b>today</b>."
QUESTION = {"text": TEXT, "start": 25, "end": 29, "task": "ner", "labels": ["LOC", "N"]}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.jsonl").write_text(json.dumps({"text": TEXT}))
    Path("terms.tsv").write_text("term\tlabel\nYork\tL&C\n")


def run(command, status=0):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def marks(docs, task="ner"):
    return [(TEXT[m.start : m.end], m.kind, *m.labels) for d in docs for m in TASKS[task].marks(d)]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"answer": " loc "}, [("York", "span", "LOC")]),
        ({"answer": ["LOC", "N"]}, [("York", "span", "LOC", "N")]),
        ({"answer": "N"}, [("York", "span", "N")]),
        ({"answer": False}, [("York", "reject")]),
        ({"answer": "O"}, [("York", "outside")]),
        ({"answer": "Yes", "proposal": "LOC", "edges": "New  York"}, [("New York", "span", "LOC")]),
        ({"answer": "LOC", "edges": ["York", [21, 29]]}, [("New York", "either")]),
        ({"answer": "skip"}, []),
    ],
)
def test_answers_as_people_type_them(english, change, expected):
    Path("q.jsonl").write_text(json.dumps(QUESTION | change))
    assert marks(jsonl.read(Path("q.jsonl"), Reading(english))) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer": "n"}, "may mean no, or the label N"),
        ({"answer": None, "edges": "New York"}, "edges, but no answer"),
        ({"answer": "LOC", "edges": "Rain"}, "in 0 places"),
        ({"answer": "LOC", "edges": [25, 99]}, "start < end"),
        ({"answer": "LOC", "kind": "role"}, "has no question 'role'"),
    ],
)
def test_answers_that_are_unclear(english, change, message):
    Path("q.jsonl").write_text(json.dumps(QUESTION | change))
    with pytest.raises(ValueError, match=rf"q\.jsonl:1: .*{message}"):
        list(jsonl.read(Path("q.jsonl"), Reading(english)))


SENTENCE = QUESTION | {"kind": "sentence", "start": 13, "end": len(TEXT), "chosen": "doubt"}
WHOLE = (TEXT[13:], "complete")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"answer": {"New  York": "loc"}}, [("New York", "span", "LOC"), WHOLE]),
        ({"answer": [["York", ["LOC", "N"]]]}, [("York", "span", "LOC", "N"), WHOLE]),
        ({"answer": [[21, 24, "N"]]}, [("New", "span", "N"), WHOLE]),
        ({"answer": {"b": "N"}}, [("b", "span", "N"), ("b", "span", "N"), WHOLE]),
        ({"answer": "none"}, [WHOLE]),
        ({"answer": []}, [WHOLE]),
        # As a program would answer that knows only questions about one span
        ({"answer": "LOC", "edges": "New York"}, [("New York", "span", "LOC")]),
        ({"answer": "yes"}, []),
    ],
)
def test_answers_about_a_whole_sentence(english, change, expected):
    Path("q.jsonl").write_text(json.dumps(SENTENCE | change))
    docs = list(jsonl.read(Path("q.jsonl"), Reading(english)))
    assert marks(docs) == expected
    assert all(mark.chosen == "doubt" for doc in docs for mark in TASKS["ner"].marks(doc))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer": {"Rain": "N"}}, "'Rain' is not in the sentence"),
        ({"answer": [[0, 4, "N"]]}, "not in the sentence"),
        ({"answer": {"York": "N", "New York": "LOC"}}, "only within another"),
        ({"answer": [[21, 29, "N"], [25, 29, "N"]]}, "overlap"),
        ({"answer": {"York": None}}, "is no label"),
        ({"answer": [["York"]]}, "is no span"),
        ({"answer": [["York", "N"]], "kind": "span"}, "about one span"),
        ({"answer": "none", "chosen": "well"}, "chosen is 'well'"),
    ],
)
def test_sentences_that_are_unclear(english, change, message):
    Path("q.jsonl").write_text(json.dumps(SENTENCE | change))
    with pytest.raises(ValueError, match=rf"q\.jsonl:1: .*{message}"):
        list(jsonl.read(Path("q.jsonl"), Reading(english)))


def test_a_whole_sentence_comes_back_from_label_studio_complete(english):
    Path("b.jsonl").write_text(json.dumps({"text": "we left the old town"}))
    run("ask b.jsonl -o q.json --count 1 --task ner --labels LOC --format label-studio")
    [task] = json.loads(Path("q.json").read_bytes())
    assert "predictions" not in task
    town = {"value": {"start": 16, "end": 20, "text": "town", "labels": ["LOC"]}}
    Path("export.json").write_text(json.dumps([task | {"annotations": [{"result": [town]}]}]))
    run("convert b.jsonl export.json --task ner -o b.spacy")
    [doc] = read_corpus(Path("b.spacy"), english)
    said = [mark[:4] for mark in TASKS["ner"].marks(doc)]
    assert said == [("span", 16, 20, ("LOC",)), ("complete", 0, 20, ())]


def test_a_label_that_was_not_offered_is_kept_aloud(english):
    Path("q.jsonl").write_text(json.dumps(QUESTION | {"answer": "LCO"}))
    reading = Reading(english)
    assert marks(jsonl.read(Path("q.jsonl"), reading)) == [("York", "span", "LCO")]
    assert "'LCO', which their question does not offer: 1" in reading.notes.lines()[0]


def test_rounds_lead_from_raw_text_through_events_to_relations(english):
    def answer(name, answers):
        lines = [json.loads(line) for line in Path(name).read_bytes().splitlines()]
        Path(name).write_text("\n".join(json.dumps(q | {"answer": answers(q)}) for q in lines))
        return [line["kind"] for line in lines]

    assert "Ask again" in run("ask a.jsonl -o 1.jsonl --count 99 --task temporal")
    assert set(answer("1.jsonl", lambda q: q["word"] in ("fell", "left"))) == {"event"}
    run("convert a.jsonl 1.jsonl -o b.spacy")
    run("ask b.spacy -o 2.jsonl --count 99")
    assert answer("2.jsonl", lambda q: "before") == ["relation"]
    run("convert b.spacy 2.jsonl -o c.spacy")
    assert ("fell", "relation", "BEFORE") in marks(
        read_corpus(Path("c.spacy"), english), "temporal"
    )
    assert "leaves nothing to ask" in run("ask c.spacy -o 3.jsonl --count 99", 1)


def test_label_studio_tasks_come_back_as_partial_marks(english):
    run("ask a.jsonl -o q.json --count 9 --task ner --terms terms.tsv --format label-studio")
    [task] = json.loads(Path("q.json").read_bytes())
    [region] = task["predictions"][0]["result"]
    shown, value = task["data"]["text"], region["value"]
    assert shown[value["start"] : value["end"]] == "York"
    assert [x.get("value") for x in ElementTree.parse("q.xml").iter("Label")] == ["L&C"]
    [choice] = ElementTree.parse("q.xml").iter("Choice")
    nothing = {"type": "choices", "value": {"choices": [choice.get("value")]}}
    start = len(shown[: shown.index("New")].encode("utf-16-le")) // 2
    moved = region | {"value": value | {"start": start, "end": start + 8, "text": "New York"}}
    for result, expected in [
        ([region], ("York", "span", "L&C")),
        ([moved], ("New York", "span", "L&C")),
        ([], ("York", "reject", "L&C")),
        ([region, nothing], ("York", "outside")),
    ]:
        Path("export.json").write_text(json.dumps([task | {"annotations": [{"result": result}]}]))
        run("convert a.jsonl export.json --task ner -o b.spacy")
        assert marks(read_corpus(Path("b.spacy"), english)) == [expected]
    again = "ask a.jsonl -o export.json --count 9 --task ner --format label-studio"
    assert "holds answers" in run(again, 1)
    assert "Add --labels" in run(f"{again} -o other.json", 1)


def test_a_pipeline_tells_the_task(chunker):
    chunker.to_disk("model")
    assert "most instructive" in run("ask a.jsonl -o q.jsonl --count 3 --pipeline model")
    lines = [json.loads(line) for line in Path("q.jsonl").read_bytes().splitlines()]
    assert [(q["task"], q["text"][q["start"] : q["end"]]) for q in lines] == [
        ("chunk", q["word"]) for q in lines
    ]
    assert len(lines) == 3


def test_plan_from_raw_text():
    Path("b.jsonl").write_text(json.dumps({"text": "We left the old town at noon . " * 500}))
    plan = "plan b.jsonl --task chunk --labels NP --hours 0.5"
    assert "complete? Partial." in run(f"{plan} --token-seconds 0")
    said = run(f"{plan} --label-seconds 2 --token-seconds 2")
    assert "complete? Complete." in said
    # A sentence takes 32 s, so the half hour is 11 for the dev set and 45 more.
    assert "annotate 11 sentences" in said
    assert "covers 45 of the other 489" in said
    assert "whole corpus" in run(f"{plan} --hours 99")
    assert "Give more --hours" in run(f"{plan} --hours 0.001", 1)
    assert "Give --task" in run("plan b.jsonl --hours 1", 1)


def test_plan_charges_for_reading_and_for_each_entity():
    line = {"text": "We left the old town at noon , tired .", "ner": [[12, 20, "LOC"]]}
    plan = "plan b.jsonl --task ner --hours 1 --label-seconds 6 --token-seconds 1"
    Path("b.jsonl").write_text(f"{json.dumps(line)}\n" * 500)
    # Ten tokens and a guess of 10/12 entities take 15 s, and the dev set gets 12 minutes.
    assert "annotate 48 sentences" in run(plan)
    line["ner"] += [[24, 28, "TIME"], {"kind": "complete"}]
    Path("b.jsonl").write_text(f"{json.dumps(line)}\n" * 500)
    said = run(plan)
    assert "annotate 33 sentences" in said
    assert "a span in 5 tokens (as in the complete passages)" in said


def test_what_is_refused(monkeypatch):
    ask = "ask a.jsonl -o q.jsonl --count 3 --task tag"
    assert "Give 0 or more" in run(f"{ask} --reading nan", 1)
    assert "are about spans" in run(f"{ask} --format label-studio -o q.json", 1)
    monkeypatch.setattr("spacy_partial.workflows.asking.command.MAX_CHARACTERS", 100)
    assert "Divide the documents" in run(ask, 1)
    assert not Path("q.jsonl").exists()


@pytest.mark.parametrize(
    ("name", "terms", "task"),
    [
        ("t.csv", "York,LOC", "ner"),
        ("t.tsv", "term\tlabel\nYork\tLOC", "ner"),
        ("t.tsv", "York\tNOUN", "segment"),
    ],
)
def test_a_list_tells_the_task(name, terms, task):
    Path(name).write_text(terms)
    assert f"taken to be {task}." in run(f"ask a.jsonl -o q.jsonl --count 1 --terms {name}")


def test_o_alone_is_not_offered_and_plan_notices_annotation():
    run("ask a.jsonl -o q.jsonl --count 1 --task chunk")
    assert "labels" not in json.loads(Path("q.jsonl").read_bytes())
    Path("b.jsonl").write_text(json.dumps({"text": TEXT, "ner": [{"start": 0, "end": 4}]}))
    assert "1 of its 1 documents have annotation" in run("plan b.jsonl --hours 1")
