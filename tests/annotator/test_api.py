"""Answers as the server takes them, with no browser and no second process."""

import json
import sqlite3

import pytest
import spacy
from annotator.folders import Site, make_folder, shorten_training
from annotator.harbour import LABELS, news, ruler, text_of, true_answer, true_marks
from pipeline.toy import SMALL_ENCODER
from spacy.cli.train import train
from thinc.api import Config

from spacy_partial import Annotation, InputError, Mark
from spacy_partial.annotation.questions import Question
from spacy_partial.annotator.recording import Conflict
from spacy_partial.annotator.scores import Scorer, estimate_gain
from spacy_partial.annotator.store import Round
from spacy_partial.formats import read_corpus
from spacy_partial.pipeline.config import generate_config
from spacy_partial.pipeline.pipe import PartialPipe
from spacy_partial.stages import Counts
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.asking.warm_start import Start
from spacy_partial.workflows.planning.pace import pace_for

TEXT = "Ines Harlow sang, rowed and slept."
NAME, INES, SANG, ROWED, SLEPT = (0, 11), (0, 4), (12, 16), (18, 23), (28, 33)


def one_passage(tmp_path, task="ner", labels=LABELS):
    return Site(make_folder(tmp_path, [TEXT], task=task, labels=labels))


def say(site, kind, edges, verdict="yes", link=None, proposal=None, **request):
    question = Question(site.store.tasks[-1].name, kind, 1, *edges, link, (0, len(TEXT)), proposal)
    return site.call("answer", question=question._asdict(), verdict=verdict, **request)


def marks(site):
    return [mark for _, mark in site.store.marks(1).values()]


def corpus(site, name):
    return read_corpus(site.folder / f"{name}.spacy", spacy.blank("xx"))


def test_a_retry_is_stored_once_even_after_undo(tmp_path):
    site = one_passage(tmp_path)
    for _ in range(2):
        say(site, "span", NAME, labels=["PERSON"], key="k")
    assert marks(site) == [Mark("span", *NAME, ("PERSON",))]
    for _ in range(2):
        site.call("undo", key="k")
    say(site, "span", NAME, labels=["PERSON"], key="k")
    assert marks(site) == []


def test_a_contradiction_is_refused_or_replaces_only_what_it_contradicts(tmp_path):
    site = one_passage(tmp_path)
    say(site, "span", NAME, labels=["PERSON"])
    say(site, "span", SANG, "none")
    before = marks(site)
    with pytest.raises(Conflict) as conflict:
        say(site, "span", INES, labels=["SHIP"])
    assert conflict.value.earlier == ["“\u2068Ines Harlow\u2069” is PERSON"]
    assert marks(site) == before
    say(site, "span", INES, labels=["SHIP"], replace=True, key="k")
    assert marks(site) == [before[1], Mark("span", *INES, ("SHIP",))]
    site.call("undo", key="k")
    assert marks(site) == before


def test_undo_never_brings_back_a_contradiction(tmp_path):
    site = one_passage(tmp_path)
    say(site, "span", NAME, labels=["PERSON"])
    say(site, "span", INES, labels=["SHIP"], replace=True, key="k")
    say(site, "span", (5, 11), labels=["PORT"])
    with pytest.raises(Conflict, match="cannot be undone"):
        site.call("undo", key="k")
    assert [mark.labels for mark in marks(site)] == [("SHIP",), ("PORT",)]


def test_a_cycle_of_events_is_refused_in_a_question_and_in_a_whole_passage(tmp_path):
    site = one_passage(tmp_path, "temporal", None)
    cycle = [(SANG, ROWED, "BEFORE"), (ROWED, SLEPT, "BEFORE"), (SANG, SLEPT, "AFTER")]
    for source, target, label in cycle[:2]:
        say(site, "relation", source, link=target, labels=[label])
    with pytest.raises(Conflict) as conflict:
        say(site, "relation", SANG, link=SLEPT, labels=["AFTER"])
    assert len(conflict.value.earlier) == 1
    whole = [{"start": a[0], "end": a[1], "link": b, "label": label} for a, b, label in cycle]
    with pytest.raises(Conflict, match=r"cannot all be true.*BEFORE.*BEFORE.*AFTER"):
        site.call("complete", number=1, seen=[], marks=whole)
    assert len(marks(site)) == 2


def test_no_leaves_every_other_label_of_the_folder(tmp_path):
    site = one_passage(tmp_path, "tag", "N,V")
    site.call("label", label="ADJ")
    say(site, "tag", SANG, "no", proposal="N")
    assert marks(site) == [Mark("tag", *SANG, ("ADJ", "V"))]


def test_a_whole_passage_does_not_overwrite_another_tab_unasked(tmp_path):
    site = one_passage(tmp_path)
    seen = site.call("passage", number=1)["card"]["seen"]
    say(site, "span", NAME, labels=["PERSON"], tab="two")
    with pytest.raises(Conflict, match="Another tab"):
        site.call("complete", number=1, seen=seen, marks=[])
    site.call("complete", number=1, seen=seen, marks=[], replace=True)
    with pytest.raises(Conflict, match="annotated completely"):
        say(site, "span", NAME, labels=["PERSON"], tab="two")
    assert marks(site) == [Mark("complete", 0, len(TEXT))]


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
    site = one_passage(tmp_path)
    with pytest.raises(InputError, match=message):
        say(site, "span", NAME, **request_)
    assert site.store.answers() == []


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    site = one_passage(tmp_path)
    site.store.db.execute(
        "CREATE TRIGGER full BEFORE INSERT ON marks BEGIN SELECT raise(ABORT, 'disk full'); END"
    )
    with pytest.raises(sqlite3.Error):
        say(site, "span", NAME, labels=["PERSON"])
    assert site.store.answers() == []
    assert (site.store.one("PRAGMA synchronous"), site.store.one("PRAGMA fullfsync")) == (2, 1)


def test_questions_that_are_skipped_or_implied_are_not_shown(tmp_path):
    site = one_passage(tmp_path, "chunk")
    site.trainer.work(["questions"])

    def asked():
        return {(c["question"]["start"], c["question"]["end"]) for c in site.cards(50)}

    before = asked()
    say(site, "span", INES, labels=["PERSON"], spans=[NAME], key="k")
    say(site, "span", SANG, "skip")
    assert before - asked() == {INES, (5, 11), SANG}
    site.call("undo", key="k")
    site.trainer.work(["questions"])
    assert before - asked() == {SANG}


def test_the_list_groups_keywords_and_a_search_finds_what_is_undecided(tmp_path):
    (tmp_path / "terms.txt").write_text("Petrel\tSHIP\nNorvik\tPORT\n")
    site = Site(make_folder(tmp_path, news(90), terms=tmp_path / "terms.txt"))
    site.trainer.work(["questions"])
    proposals = [card["question"]["proposal"] for card in site.cards(50, by_keyword=True)]
    assert set(proposals) == {"SHIP", "PORT"}
    assert proposals == sorted(proposals, key=proposals.index)
    first, *others = site.cards(50, find="grey heron")
    assert others
    assert all("Grey Heron" in text_of(card) for card in others)
    site.call("answer", question=first["question"], verdict="no")
    assert len(site.cards(50, find="grey heron")) == len(others)


def test_rounds_are_scored_on_a_dev_set_made_afterwards(tmp_path):
    site = Site(make_folder(tmp_path, news(150), steps=80, labels=LABELS))
    site.trainer.work(["questions"])
    n_labels = 0
    for count in (16, 60):
        for _ in range(count):
            [card] = site.cards()
            site.call("answer", question=card["question"], **(answer := true_answer(card)))
            n_labels += len(answer.get("marks", [answer]))
        site.trainer.work()
    assert site.call("status")["scores"]["points"] == []
    while card := site.call("passage")["card"]:
        site.call("complete", number=card["number"], seen=[], marks=true_marks(card))
    site.trainer.work()
    status = site.call("status")
    first, second = status["scores"]["points"]
    assert (first["seconds"], second["seconds"], status["pace"]) == (32, 152, 30)
    assert status["scores"]["verdict"] is None  # two rounds may differ by luck
    assert second["low"] < second["score"] <= second["high"]
    assert second["score"] > max(first["score"], 0.6)

    dev = corpus(site, "dev")
    assert len(dev) == status["dev"] == 20
    assert not {doc.text for doc in dev} & {doc.text for doc in corpus(site, "train")}
    nlp = spacy.load(site.folder / "model")
    found = {(d.text, e.start_char, e.end_char, e.label_) for d in dev for e in nlp(d.text).ents}
    spans = [(d.text, m) for d in dev for m in Annotation(d, "ner").marks if m.kind == "span"]
    gold = {(text, mark.start, mark.end, *mark.labels) for text, mark in spans}
    assert second["score"] == pytest.approx(2 * len(found & gold) / (len(found) + len(gold)))
    visits = json.loads((site.folder / "pace.json").read_text())["visits"]
    assert sum(visit["answers"] for visit in visits) == n_labels > 76
    assert "from a pilot" in pace_for("ner", site.folder, None, None).source


def test_a_whole_sentence_asks_before_dropping_a_span_that_it_did_not_show(tmp_path):
    site = one_passage(tmp_path)
    say(site, "span", NAME, labels=["PERSON"])
    found = [{"start": SANG[0], "end": SANG[1], "label": "SHIP"}]
    with pytest.raises(Conflict) as conflict:
        say(site, "sentence", (0, 17), marks=found)
    assert conflict.value.earlier == ["“\u2068Ines Harlow\u2069” is PERSON"]
    say(site, "sentence", (0, 17), marks=found, replace=True)
    assert marks(site) == [Mark("span", *SANG, ("SHIP",)), Mark("complete", 0, 17)]


def test_with_no_model_the_first_questions_are_about_names(tmp_path):
    site = Site(make_folder(tmp_path, news(60), labels=LABELS))
    site.trainer.work(["questions"])
    asked = [
        (card["question"], true_marks(card)) for card in site.cards(12) if not card["is_whole"]
    ]
    exact = [any((m["start"], m["end"]) == (q["start"], q["end"]) for m in ms) for q, ms in asked]
    assert sum(exact) > 6


def test_a_skipped_sentence_is_not_asked_for_again(tmp_path):
    site = Site(make_folder(tmp_path, ["we sang, rowed and slept."], labels=LABELS))
    for is_whole in (True, False):
        site.trainer.work(["questions"])
        [card] = site.cards()
        assert card["is_whole"] == is_whole
        site.call("answer", question=card["question"], verdict="skip")


def test_a_round_that_is_clearly_worse_does_not_choose(tmp_path):
    def answer(count, say):
        for card in site.cards(count):
            site.call("answer", question=card["question"], replace=True, **say(card))
        site.trainer.work(["training"])

    site = Site(make_folder(tmp_path, news(100), steps=60, labels=LABELS))
    while card := site.call("passage")["card"]:
        site.call("complete", number=card["number"], seen=[], marks=true_marks(card))
    site.trainer.work(["questions"])
    answer(40, true_answer)
    good = site.trainer.leader
    shorten_training(site.folder, 1)
    answer(1, true_answer)
    assert site.trainer.leader is good
    resumed = Site(site.folder).trainer
    resumed.work()
    assert resumed.leader.predictions == good.predictions != resumed.rounds[-1].predictions
    shorten_training(site.folder, 60)
    answer(1, true_answer)
    assert site.trainer.leader is not good
    assert not (site.folder / "model-best").exists()


def test_any_pipeline_starts_a_folder_and_chooses_until_there_are_answers(tmp_path):
    start = Start(ruler(tmp_path), {"VESSEL": "SHIP"})
    site = Site(make_folder(tmp_path, news(200), start=start))
    assert site.labels == ["SHIP"]
    site.call("label", label="PORT")
    site.call("label", label="PERSON")
    site.trainer.work(["questions"])
    assert site.cards()[0]["question"]["proposal"] == "SHIP"
    for count, chosen in [(20, "likely"), (20, "doubt")]:
        for card in site.cards(count):
            site.call("answer", question=card["question"], **true_answer(card))
        site.trainer.work(["training"])
        assert {card["question"]["chosen"] for card in site.cards(9)} == {chosen}
    stored = (m for doc in corpus(site, "train") for m in Annotation(doc, "ner").marks)
    assert {mark.chosen for mark in stored} == {"likely"}


@pytest.mark.pretrained
def test_an_encoder_starts_a_folder_whose_rounds_share_its_files(tmp_path):
    pytest.importorskip("transformers", reason="needs the transformers extra")
    site = Site(make_folder(tmp_path, news(30), labels=LABELS, start=Start(encoder=SMALL_ENCODER)))
    site.trainer.work(["questions"])
    assert site.cards()[0]["question"]["proposal"] in site.labels
    copies = []
    for _ in range(2):
        for card in site.cards(4):
            site.call("answer", question=card["question"], **true_answer(card))
        site.trainer.work(["training"])
        copies += [file.stat().st_ino for file in site.folder.glob("model/*/encoder/config.json")]
    assert copies[0] == copies[1]
    assert spacy.load(site.folder / "model").pipeline[0][1].model.kind == "frozen"


def test_a_gain_pays_only_if_it_outlasts_resampling():
    missed, found = Counts(gold=1), Counts(right=1, gold=1)
    before = [found] * 10 + [missed] * 10
    assert estimate_gain(before, [found] * 20)["paid"] == "yes"
    assert estimate_gain(before, [missed] * 9 + [found] * 11)["paid"] == "unclear"
    assert estimate_gain(before, [missed] * 11 + [found] * 9)["paid"] == "unclear"
    assert estimate_gain(before, before) == {"gain": 0, "error": 0, "paid": "no"}


@pytest.mark.parametrize(
    ("task", "labels", "kinds"),
    [
        ("ner", "A,B", {"sentence"}),
        ("span", "A,B", {"sentence"}),
        ("chunk", "A,B", {"tag"}),
        ("tag", "A,B", {"tag"}),
        ("segment", None, {"boundary"}),
        ("srl", "ARGM-TMP,ARG0", {"predicate", "argument"}),
        ("temporal", "INCLUDES", {"event", "relation"}),
    ],
)
def test_every_task_asks_learns_and_trains_with_no_dev_set(tmp_path, task, labels, kinds):
    lines = [f"{who} sang, {did}" for who in ("We", "Mo") for did in ("rowed", "slept", "ate")]
    site, asked = Site(make_folder(tmp_path, lines, task=task, labels=labels)), set()
    site.api.warm_up()
    for message in ("questions", "training"):
        site.trainer.work([message])
        for _ in range(12):
            for card in site.cards():
                question, text = card["question"], text_of(card)
                asked.add(question["kind"])
                chosen = site.labels[:1] if card["takes_labels"] else []
                is_verb = text[question["start"] : question["end"]].islower()
                verdict = "yes" if chosen or is_verb else "no"
                site.call("answer", question=question, verdict=verdict, labels=chosen, replace=True)
    assert asked >= kinds
    assert corpus(site, "dev") == []
    paths = {f"paths.{name}": str(site.folder / f"{name}.spacy") for name in ("train", "dev")}
    train(site.folder / "config.cfg", tmp_path / "trained", overrides=paths)
    best, last = (spacy.load(tmp_path / "trained" / name) for name in ("model-best", "model-last"))
    assert best.pipeline[0][1].to_bytes() == last.pipeline[0][1].to_bytes()

    card = site.call("passage")["card"]
    first = {"start": 0, "end": 2, "label": "A" if labels == "A,B" else None}
    site.call("complete", number=card["number"], seen=[], marks=[first])
    site.trainer.work()
    assert site.call("status")["scores"]["points"]


def test_a_search_ignores_case_in_any_script_and_keeps_to_whole_tokens(tmp_path):
    site = Site(make_folder(tmp_path, ["Паром Ладога ушёл", "Ладогами зовут"], labels="A"))
    assert [text_of(card) for card in site.cards(9, find="ладога")] == ["Паром Ладога ушёл"]


def test_more_questions_are_requested_once_when_one_answer_empties_the_queue(tmp_path):
    site = Site(make_folder(tmp_path, [" ".join(news(3))], task="chunk", labels=LABELS))
    site.trainer.work(["questions"])
    assert len(site.cards(50)) > 30
    site.call("complete", number=1, seen=[], marks=[])
    assert site.cards() == site.cards() == []
    assert site.messages == ["answers", "questions"]


def test_a_stock_config_with_an_encoder_and_no_dev_set_chooses_the_questions(tmp_path, monkeypatch):
    site = Site(make_folder(tmp_path, news(20), labels=LABELS))
    text = generate_config([TASKS["ner"]], "en", "cnn", ["words"])
    config = Config().from_str(text, interpolate=False)
    config["training"].update(max_steps=3, eval_frequency=3)
    config.to_disk(site.folder / "config.cfg", interpolate=False)
    site.trainer.work(["questions"])
    for _ in range(4):
        [card] = site.cards()
        site.call("answer", question=card["question"], **true_answer(card))
    encoded, beliefs = [], PartialPipe.beliefs

    def spy(pipe, docs, *others):
        encoded.extend(doc.tensor.any() for doc in docs)
        return beliefs(pipe, docs, *others)

    monkeypatch.setattr(PartialPipe, "beliefs", spy)
    site.trainer.work(["training"])
    assert site.trainer.leader.nlp.pipe_names == ["tok2vec", "partial_entity_recognizer"]
    assert set(encoded) == {True}
    assert site.cards()


def test_advice_needs_several_rounds_and_more_than_a_handful_of_dev_passages(tmp_path):
    site = Site(make_folder(tmp_path, news(60), labels=LABELS))
    right = {}
    while card := site.call("passage")["card"]:
        right[str(card["number"])] = true_marks(card)
        site.call("complete", number=card["number"], seen=[], marks=true_marks(card))
    rounds = [Round(k, k, {n: marks[:k] for n, marks in right.items()}) for k in range(7)]
    dev, report = site.store.all_marks(), Scorer(site.store).report
    assert report(rounds[:3], dev)["verdict"] is None
    assert report(rounds[:4], dict(list(dev.items())[:19]))["verdict"] is None
    assert [report(rounds[:n], dev)["verdict"]["paid"] for n in (4, 7)] == ["yes", "no"]
    few, many = (report(rounds, dict(list(dev.items())[:n]))["points"][-1] for n in (5, 20))
    assert few["low"] < many["low"] < many["score"] == 1


def test_relations_are_asked_between_marked_entities_once_those_are_learned(tmp_path):
    site = Site(
        make_folder(tmp_path, news(60), steps=30, task="relation", labels=LABELS, relations="ON")
    )

    def related(card):
        ends = {mark["label"]: (mark["start"], mark["end"]) for mark in true_marks(card)}
        return (ends["PERSON"], ends["SHIP"]) if {"PERSON", "SHIP"} <= ends.keys() else ()

    while card := site.call("passage")["card"]:
        links = [
            {"start": a, "end": b, "link": to, "label": "ON"}
            for (a, b), to in filter(None, [related(card)])
        ]
        site.call("complete", number=card["number"], seen=[], marks=true_marks(card) + links)
    site.trainer.work(["questions"])
    for n_components in (1, 2):
        for _ in range(25 * n_components):
            [card] = site.cards()
            asked, answer = card["question"], true_answer(card)
            if asked["link"]:
                ends = (asked["start"], asked["end"]), tuple(asked["link"])
                assert set(ends) <= {(m["start"], m["end"]) for m in card["shown"]}
                label = {ends: "ON", ends[::-1]: "ON (reversed)"}.get(related(card))
                answer = {"verdict": "yes", "labels": [label]} if label else {"verdict": "none"}
            site.call("answer", question=asked, **answer)
        site.trainer.work(["training"])
        assert len(spacy.load(site.folder / "model").pipe_names) == n_components
    scores = site.call("status")["scores"]
    assert scores["measure"] == "F1 of relations"
    assert scores["points"][0]["score"] == 0 < scores["points"][1]["score"]


def test_the_requests_of_release_0_2_get_the_replies_that_they_did(tmp_path):
    site = one_passage(tmp_path)
    site.api.start()
    assert site.call("status").items() >= {"task": "ner", "labels": LABELS.split(",")}.items()
    assert site.cards()[0].keys() >= {"tokens", "marks", "question", "takes_labels", "about_span"}
    name = {"kind": "span", "start": 0, "end": 11, "label": "PERSON"}
    assert say(site, "span", NAME, labels=["PERSON"], key="k")["marks"] == [name]
    card = site.call("passage", number=1)["card"]
    assert (card["marks"], card["seen"], card["dev"]) == ([name], [1], False)
    assert site.call("undo", key="k")["marks"] == []
    assert site.call("label", label="NEW")["labels"][-1] == "NEW"
    assert site.call("train") == {}
