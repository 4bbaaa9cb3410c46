import json
from pathlib import Path

import numpy as np
import pytest
from pipeline.toy_words import blank, trained_segmenter
from typer.testing import CliRunner

from spacy_partial.cli import app
from spacy_partial.formats import read_corpus
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.asking.occurrences import ranking

ASK = "ask a.jsonl -o q.jsonl --terms terms.txt --count 50"
QUESTION = {"text": "山道が川", "start": 0, "end": 2, "word": "山道"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def write(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def ask(records, terms, options=""):
    write("a.jsonl", [{"text": r} if isinstance(r, str) else r for r in records])
    Path("terms.txt").write_bytes(terms.encode() if isinstance(terms, str) else terms)
    run(f"{ASK} {options}")
    return [json.loads(line) for line in Path("q.jsonl").read_bytes().splitlines()]


def places(questions):
    return sorted((question["start"], question["end"]) for question in questions)


def test_a_question_shows_its_word_in_context():
    text = "川が山道を"
    assert ask([{"text": text, "id": 7}], "山道") == [
        {"answer": None, "left": "川が", "word": "山道", "right": "を", "start": 2, "end": 4}
        | {"chosen": "list", "version": 2, "meta": {"id": 7, "raw_tokens": True}, "text": text}
    ]


@pytest.mark.parametrize(
    ("encoding", "options"),
    [("utf-8-sig", ""), ("utf-16", "--encoding utf-16"), ("cp932", "--encoding cp932")],
)
def test_lists_as_people_save_them(encoding, options):
    terms = "山道\r\n\r\n 道が\u3000\r\n山道\r\n川\tかわ\t12\r\n川 を".encode(encoding)
    assert places(ask(["山道が川を"], terms, options)) == [(0, 2), (1, 3), (3, 4)]


def test_no_grapheme_is_split_and_accents_match_in_either_form():
    assert places(ask(["かか\u3099👩‍👧👩x"], "か\nが\n👩")) == [(0, 1), (1, 3), (6, 7)]


def test_what_is_decided_is_not_asked():
    marks = [{"start": 0, "end": 2}, {"kind": "reject", "start": 3, "end": 5}]
    marks.append({"kind": "boundary", "start": 7, "label": "yes"})
    text = "ab-ab-ab-ab c"
    questions = ask([text, {"text": text, "segment": marks}], "ab\nb\nc")
    assert places(questions) == [(4, 5), (7, 8), (9, 11), (10, 11)]


def test_random_order_follows_its_seed():
    first, again, other = (ask(["ab" * 30], "a", f"--seed {s} --count 9") for s in (1, 1, 2))
    assert first == again != other
    assert len(first) == 9


def test_a_model_asks_first_about_what_it_does_not_know():
    trained_segmenter(blank()).to_disk("model")
    questions = ask(["学生が森みる。", "学生が川をみる。"], "学生\n森み", "--pipeline model")
    assert [question["word"] for question in questions] == ["森み", "学生", "学生"]


def test_repeats_of_a_word_wait():
    order = ranking(list("aaab"), np.array([4, 5, 3, 2.5]), np.random.default_rng(0))
    assert order.tolist() == [1, 3, 0, 2]


@pytest.mark.parametrize("options", ["", "--task segment --lang ja"])
def test_answers_become_marks_that_say_nothing_else(options):
    questions = ask(["ab-ab-ab x", "abc"], "ab")
    for question in questions:
        if question["text"] != "abc":
            question["answer"] = {0: " Yes", 3: False, 6: ""}[question["start"]]
    write("q.jsonl", questions)
    assert "no answer: 2" in run(f"convert q.jsonl -o b.spacy {options}")
    [doc] = read_corpus(Path("b.spacy"), blank())
    marks = sorted(mark[:3] for mark in TASKS["segment"].marks(doc))
    assert marks == [("reject", 3, 5), ("word", 0, 2)]
    assert not TASKS["segment"].token_gold(doc)
    assert "holds answers" in run(ASK, 1)
    run(f"convert a.jsonl q.jsonl -o both.spacy {options}")
    assert "2 questions" in run("ask both.spacy -o next.jsonl --terms terms.txt --count 9")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer": "maybe"}, "The answer is 'maybe'"),
        ({"word": "海"}, "'海' is not in its text"),
        ({"end": 9}, "0 <= start < end <= 4"),
        ({"text": None}, "Give a string for text"),
        ({"version": 3}, "Upgrade"),
    ],
)
def test_a_bad_answer_is_located(change, message):
    write("q.jsonl", [QUESTION, {**QUESTION, "answer": "yes", **change}])
    output = run("convert q.jsonl -o b.spacy", 1)
    assert "q.jsonl:2: " in output
    assert message in output


def test_answers_that_clash_or_lack_quotes():
    write("q.jsonl", [{**QUESTION, "answer": answer} for answer in ("yes", "no")])
    assert "q.jsonl:1" in run("convert q.jsonl -o b.spacy --task segment", 1)
    Path("q.jsonl").write_text('{"answer": yes}')
    assert 'Write "yes"' in run("convert q.jsonl -o b.spacy", 1)


def test_what_ask_refuses():
    ask(["ab"], "a")
    assert "Add --terms" in run("ask a.jsonl -o q.jsonl --count 1", 1)
    assert "is an input" in run(f"{ASK} -o a.jsonl", 1)
    assert "is no file" in run(f"{ASK} --terms lost.txt", 1)
    blank().to_disk("model")
    assert "has no partial_segmenter" in run(f"{ASK} --pipeline model", 1)
    for terms, message in [("\n", "holds no words"), ("z", "No word of terms.txt occurs")]:
        Path("terms.txt").write_text(terms)
        assert message in run(ASK, 1)
