"""Answers as the server takes them, with no browser and no second process."""

import json
import sqlite3

import pytest
import spacy
from annotator.folders import Office, make_folder
from annotator.harbour import LABELS, news, text_of, true_answer, true_marks
from spacy.cli.train import train

from spacy_partial import Annotation, InputError, Mark
from spacy_partial.annotation.questions import Question
from spacy_partial.annotator.desk import Conflict
from spacy_partial.annotator.scores import judge
from spacy_partial.budget.planning.pace import pace_for
from spacy_partial.formats import read_corpus
from spacy_partial.tasks import Counts

TEXT = "Ines Harlow sang, rowed and slept."
NAME, INES, SANG, ROWED, SLEPT = (0, 11), (0, 4), (12, 16), (18, 23), (28, 33)


def one_passage(tmp_path, task="ner", labels=LABELS):
    return Office(make_folder(tmp_path, [TEXT], task=task, labels=labels))


def say(office, kind, edges, verdict="yes", link=None, proposal=None, **request):
    question = Question(office.desk.task, kind, 1, *edges, link, (0, len(TEXT)), proposal)
    return office.call("answer", question=question._asdict(), verdict=verdict, **request)


def marks(office):
    return list(office.store.marks(1).values())


def corpus(office, name):
    return read_corpus(office.folder / f"{name}.spacy", spacy.blank("xx"))


def test_a_retry_is_stored_once_even_after_undo(tmp_path):
    office = one_passage(tmp_path)
    for _ in range(2):
        say(office, "span", NAME, labels=["PERSON"], key="k")
    assert marks(office) == [Mark("span", *NAME, ("PERSON",))]
    for _ in range(2):
        office.call("undo", key="k")
    say(office, "span", NAME, labels=["PERSON"], key="k")
    assert marks(office) == []


def test_a_contradiction_is_refused_or_replaces_only_what_it_contradicts(tmp_path):
    office = one_passage(tmp_path)
    say(office, "span", NAME, labels=["PERSON"])
    say(office, "span", SANG, "none")
    before = marks(office)
    with pytest.raises(Conflict) as conflict:
        say(office, "span", INES, labels=["SHIP"])
    assert conflict.value.earlier == ["“\u2068Ines Harlow\u2069” is PERSON"]
    assert marks(office) == before
    say(office, "span", INES, labels=["SHIP"], replace=True, key="k")
    assert marks(office) == [before[1], Mark("span", *INES, ("SHIP",))]
    office.call("undo", key="k")
    assert marks(office) == before


def test_undo_never_brings_back_a_contradiction(tmp_path):
    office = one_passage(tmp_path)
    say(office, "span", NAME, labels=["PERSON"])
    say(office, "span", INES, labels=["SHIP"], replace=True, key="k")
    say(office, "span", (5, 11), labels=["PORT"])
    with pytest.raises(Conflict, match="cannot be undone"):
        office.call("undo", key="k")
    assert [mark.labels for mark in marks(office)] == [("SHIP",), ("PORT",)]


def test_a_cycle_of_events_is_refused_in_a_question_and_in_a_whole_passage(tmp_path):
    office = one_passage(tmp_path, "temporal", None)
    cycle = [(SANG, ROWED, "BEFORE"), (ROWED, SLEPT, "BEFORE"), (SANG, SLEPT, "AFTER")]
    for source, target, label in cycle[:2]:
        say(office, "relation", source, link=target, labels=[label])
    with pytest.raises(Conflict) as conflict:
        say(office, "relation", SANG, link=SLEPT, labels=["AFTER"])
    assert len(conflict.value.earlier) == 1
    whole = [{"start": a[0], "end": a[1], "link": b, "label": label} for a, b, label in cycle]
    with pytest.raises(Conflict, match=r"cannot all be true.*BEFORE.*BEFORE.*AFTER"):
        office.call("complete", number=1, seen=[], marks=whole)
    assert len(marks(office)) == 2


def test_no_leaves_every_other_label_of_the_folder(tmp_path):
    office = one_passage(tmp_path, "tag", "N,V")
    office.call("label", label="ADJ")
    say(office, "tag", SANG, "no", proposal="N")
    assert marks(office) == [Mark("tag", *SANG, ("ADJ", "V"))]


def test_a_whole_passage_does_not_overwrite_another_tab_unasked(tmp_path):
    office = one_passage(tmp_path)
    seen = office.call("passage", number=1)["card"]["seen"]
    say(office, "span", NAME, labels=["PERSON"], tab="two")
    with pytest.raises(Conflict, match="Another tab"):
        office.call("complete", number=1, seen=seen, marks=[])
    office.call("complete", number=1, seen=seen, marks=[], replace=True)
    with pytest.raises(Conflict, match="annotated completely"):
        say(office, "span", NAME, labels=["PERSON"], tab="two")
    assert marks(office) == [Mark("complete", 0, len(TEXT))]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"labels": ["CAT"]}, "no label of this folder"),
        ({"labels": "PERSON"}, "Give a list"),
        ({"spans": [[0, 99]]}, "leaves it"),
        ({"spans": [[3]]}, "no pair of offsets"),
        ({"verdict": "maybe"}, "Give yes, no or none"),
        ({"seconds": float("nan")}, "Give a number"),
        ({"key": "\ud800"}, "not text"),
    ],
)
def test_bad_answers_are_not_stored(tmp_path, request_, message):
    office = one_passage(tmp_path)
    with pytest.raises(InputError, match=message):
        say(office, "span", NAME, **request_)
    assert office.store.answers() == []


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    office = one_passage(tmp_path)
    office.store.db.execute(
        "CREATE TRIGGER full BEFORE INSERT ON marks BEGIN SELECT raise(ABORT, 'disk full'); END"
    )
    with pytest.raises(sqlite3.Error):
        say(office, "span", NAME, labels=["PERSON"])
    assert office.store.answers() == []
    assert office.store.db.execute("PRAGMA synchronous").fetchone() == (2,)


def test_questions_that_are_skipped_or_implied_are_not_shown(tmp_path):
    office = one_passage(tmp_path)
    office.trainer.work(["questions"])

    def asked():
        return {(c["question"]["start"], c["question"]["end"]) for c in office.cards(50)}

    before = asked()
    say(office, "span", INES, labels=["PERSON"], spans=[NAME], key="k")
    say(office, "span", SANG, "skip")
    assert before - asked() == {INES, (5, 11), SANG}
    office.call("undo", key="k")
    office.trainer.work(["questions"])
    assert before - asked() == {SANG}


def test_the_list_groups_keywords_and_a_search_finds_what_is_undecided(tmp_path):
    (tmp_path / "terms.txt").write_text("Petrel\tSHIP\nNorvik\tPORT\n")
    office = Office(make_folder(tmp_path, news(90), terms=tmp_path / "terms.txt"))
    office.trainer.work(["questions"])
    proposals = [card["question"]["proposal"] for card in office.cards(50, by_keyword=True)]
    assert set(proposals) == {"SHIP", "PORT"}
    assert proposals == sorted(proposals, key=proposals.index)
    first, *others = office.cards(50, find="grey heron")
    assert others
    assert all("Grey Heron" in text_of(card) for card in others)
    office.call("answer", question=first["question"], verdict="no")
    assert len(office.cards(50, find="grey heron")) == len(others)


def test_rounds_are_scored_on_a_dev_set_made_afterwards(tmp_path):
    office = Office(make_folder(tmp_path, news(150), steps=80, labels=LABELS))
    office.trainer.work(["questions"])
    for count in (16, 60):
        for _ in range(count):
            [card] = office.cards()
            office.call("answer", question=card["question"], **true_answer(card))
        office.trainer.work()
    assert office.call("status")["scores"]["points"] == []
    while card := office.call("passage")["card"]:
        office.call("complete", number=card["number"], seen=[], marks=true_marks(card))
    office.trainer.work()
    status = office.call("status")
    first, second = status["scores"]["points"]
    assert (first["seconds"], second["seconds"], status["pace"]) == (32, 152, 30)
    assert status["scores"]["verdict"]["gain"] == pytest.approx(second["score"] - first["score"])
    assert second["score"] > max(first["score"], 0.6)

    dev = corpus(office, "dev")
    assert len(dev) == status["dev"] == 15
    assert not {doc.text for doc in dev} & {doc.text for doc in corpus(office, "train")}
    nlp = spacy.load(office.folder / "model")
    found = {(d.text, e.start_char, e.end_char, e.label_) for d in dev for e in nlp(d.text).ents}
    spans = [(d.text, m) for d in dev for m in Annotation(d, "ner").marks if m.kind == "span"]
    gold = {(text, mark.start, mark.end, *mark.labels) for text, mark in spans}
    assert second["score"] == pytest.approx(2 * len(found & gold) / (len(found) + len(gold)))
    visits = json.loads((office.folder / "pace.json").read_text())["visits"]
    assert sum(visit["answers"] for visit in visits) == 76
    assert pace_for("ner", office.folder, None, None)[:2] == pytest.approx((2, 0), abs=0.01)


def test_a_gain_pays_only_if_it_outlasts_resampling():
    missed, found = Counts(gold=1), Counts(right=1, gold=1)
    before = [found] * 10 + [missed] * 10
    assert judge(before, [found] * 20)["paid"] == "yes"
    assert judge(before, [missed] * 9 + [found] * 11)["paid"] == "unclear"
    assert judge(before, before) == {"gain": 0, "error": 0, "paid": "no"}


@pytest.mark.parametrize(
    ("task", "labels", "kinds"),
    [
        ("ner", "A,B", {"span"}),
        ("chunk", "A,B", {"tag"}),
        ("tag", "A,B", {"tag"}),
        ("segment", None, {"boundary"}),
        ("srl", "ARGM-TMP,ARG0", {"predicate", "argument"}),
        ("temporal", "INCLUDES", {"event", "relation"}),
    ],
)
def test_every_task_asks_learns_and_trains_with_no_dev_set(tmp_path, task, labels, kinds):
    lines = [f"{who} sang, {did}" for who in ("We", "Mo") for did in ("rowed", "slept", "ate")]
    office, asked = Office(make_folder(tmp_path, lines, task=task, labels=labels)), set()
    office.desk.warm_up()
    for wish in ("questions", "training"):
        office.trainer.work([wish])
        for _ in range(12):
            for card in office.cards():
                question, text = card["question"], text_of(card)
                asked.add(question["kind"])
                chosen = office.desk.labels[:1] if card["takes_labels"] else []
                is_verb = text[question["start"] : question["end"]].islower()
                verdict = "yes" if chosen or is_verb else "no"
                office.call(
                    "answer", question=question, verdict=verdict, labels=chosen, replace=True
                )
    assert asked >= kinds
    assert corpus(office, "dev") == []
    paths = {f"paths.{name}": str(office.folder / f"{name}.spacy") for name in ("train", "dev")}
    train(office.folder / "config.cfg", tmp_path / "trained", overrides=paths)
    best, last = (spacy.load(tmp_path / "trained" / name) for name in ("model-best", "model-last"))
    assert best.pipeline[0][1].to_bytes() == last.pipeline[0][1].to_bytes()

    card = office.call("passage")["card"]
    first = {"start": 0, "end": 2, "label": "A" if labels == "A,B" else None}
    office.call("complete", number=card["number"], seen=[], marks=[first])
    office.trainer.work()
    assert office.call("status")["scores"]["points"]


def test_a_search_ignores_case_in_any_script_and_keeps_to_whole_tokens(tmp_path):
    office = Office(make_folder(tmp_path, ["Паром Ладога ушёл", "Ладогами зовут"], labels="A"))
    assert [text_of(card) for card in office.cards(9, find="ладога")] == ["Паром Ладога ушёл"]


def test_more_questions_are_wished_for_once_when_one_answer_empties_the_queue(tmp_path):
    office = Office(make_folder(tmp_path, [" ".join(news(3))], labels=LABELS))
    office.trainer.work(["questions"])
    assert len(office.cards(50)) > 30
    office.call("complete", number=1, seen=[], marks=[])
    assert office.cards() == office.cards() == []
    assert office.wishes == ["answers", "questions"]
