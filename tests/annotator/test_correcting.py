"""Changing, withdrawing and finding earlier answers, and changing their labels."""

import pytest
from annotator.folders import Site, make_folder, span
from annotator.harbour import LABELS, news, true_marks

from spacy_partial import InputError, Mark
from spacy_partial.annotation.marks import either
from spacy_partial.annotator.passages import TaskMark
from spacy_partial.annotator.recording import Conflict
from spacy_partial.annotator.relabelling import Change
from spacy_partial.tasks import TASKS

TEXT = "Ines Harlow sailed the Grey Heron"


@pytest.fixture
def site(tmp_path):
    return Site(make_folder(tmp_path, [TEXT], labels="A,B,AB"))


def say(site, part, label, **request):
    site.call("answer", question=site.question(part), verdict="yes", labels=[label], **request)


def whole(site, *marks, **request):
    seen = site.call("passage", number=1)["card"]["seen"]
    found = [[mark.start, mark.end, *mark.labels] for mark in marks]
    site.call("complete", number=1, seen=seen, marks=found, **request)


def states(site):
    return {each["key"]: each["state"] for each in site.call("history", count=9)["answers"]}


def test_a_changed_answer_keeps_replacing_what_it_replaced(site):
    say(site, "Ines", "A", key="first")
    say(site, "Ines Harlow", "B", key="second", replace=True)
    say(site, "Harlow", "B", key="third", changes="second")
    assert site.marks() == [span(TEXT, "Harlow", "B")]
    assert states(site) == {"first": "replaced", "second": "changed", "third": "stands"}
    with pytest.raises(Conflict, match="meanwhile"):
        say(site, "Grey", "B", changes="second")
    site.call("undo", key="third")
    assert site.marks() == [span(TEXT, "Ines Harlow", "B")]
    assert site.call("redo", key="third")["displaced"] == "second"
    site.call("withdraw", key="third")
    assert site.marks() == [span(TEXT, "Ines", "A")]
    assert site.call("status")["answers"] == site.store.effort().answers == 1


def test_withdrawing_brings_back_nothing_that_a_later_answer_rules_out(site):
    say(site, "Ines Harlow", "A")
    say(site, "Ines", "B", key="middle", replace=True)
    say(site, "Harlow", "B", key="last")
    site.call("withdraw", key="middle")
    assert site.marks() == [span(TEXT, "Harlow", "B")]
    whole(site, key="empty")
    whole(site, span(TEXT, "Grey", "A"), key="whole")
    site.call("withdraw", key="empty")
    assert site.marks() == [span(TEXT, "Grey", "A"), span(TEXT, TEXT, kind="complete")]
    assert site.call("open", key="last")["card"]["changes"] == "whole"


def test_an_entity_does_not_go_without_its_relations(tmp_path):
    line = {"text": TEXT, "ner": [[0, 11, "A"], [23, 33, "B"]]}
    line["relation"] = [{"start": 0, "end": 11, "link": [23, 33], "label": "ON"}]
    site = Site(make_folder(tmp_path, [line], task="relation"))
    say(site, "Grey Heron", "A", replace=True)
    assert len(site.marks()) == 3
    with pytest.raises(Conflict) as conflict:
        say(site, "Heron", "B")
    assert "is ON" in conflict.value.earlier[1]
    say(site, "Heron", "B", replace=True)
    assert site.marks() == [span(TEXT, "Ines Harlow", "A"), span(TEXT, "Heron", "B")]


def test_history_is_filtered_by_whole_labels_and_comes_in_pages(site):
    for part, label in [("Ines", "A"), ("Harlow", "AB"), ("Grey", "A|B")]:
        say(site, part, label, key=part)

    def found(**filters):
        return [each["key"] for each in site.call("history", **{"count": 9, **filters})["answers"]]

    assert (found(label="A"), found(label="B")) == (["Grey", "Ines"], ["Grey"])
    assert (found(skip=1, count=1), found(find="%"), len(found(find="GREY  h"))) == (
        ["Harlow"],
        [],
        3,
    )


def test_a_draft_is_one_person_s_and_a_late_request_does_not_undo_a_newer_one(site):
    for stamp, end in [(2, 11), (1, 4)]:
        site.call("draft", number=1, marks=[[0, end, "A"]], stamp=stamp, me="ann")
    site.call("relabel", label="A", to="C", apply=True)
    drafts = [site.call("passage", number=1, me=me)["card"]["draft"] for me in ("ann", "bo")]
    assert drafts == [[{"kind": "span", "start": 0, "end": 11, "label": "C"}], None]


def marked(kind, labels):
    return labels and Mark(kind, 0, 1, tuple(labels.split("|")))


@pytest.mark.parametrize(
    ("task", "kind", "labels", "renamed", "merged", "removed"),
    [
        ("ner", "span", "A", "Z", "B", None),
        ("ner", "span", "A|C", "C|Z", "B|C", None),
        ("ner", "reject", "A|C", "C|Z", "C", "C"),
        ("ner", "reject", "B", "B", None, "B"),
        ("ner", "reject", "A|B", "B|Z", "B", "B"),
        ("ner", "complete", "A", "Z", None, None),
        ("tag", "tag", "A|C", "C|Z", "B|C", "C"),
        ("chunk", "tag", "B-A|I-C", "B-Z|I-C", "B-B|I-C", "I-C|O"),
    ],
)
def test_a_change_of_labels_never_makes_a_mark_say_more(
    task, kind, labels, renamed, merged, removed
):
    for new, expected in [("Z", renamed), ("B", merged), (None, removed)]:
        after = Change(TASKS[task], "A", new, new == "B")(TaskMark(task, marked(kind, labels)))
        assert (after and after.mark) == marked(kind, expected)


def test_alternatives_follow_a_change_of_labels():
    said = TaskMark("ner", either([Mark("span", 0, 1, ("A",)), Mark("span", 0, 1, ("B",))]))
    assert Change(TASKS["ner"], "A", "B", True)(said).mark == Mark("span", 0, 1, ("B",))
    assert Change(TASKS["ner"], "A", None, False)(said) is None
    assert [o.labels for o in Change(TASKS["ner"], "A", "Z", False)(said).mark.options] == [
        ("B",),
        ("Z",),
    ]


def test_a_renamed_label_is_counted_first_and_keeps_the_curve(tmp_path):
    site = Site(make_folder(tmp_path, news(12), steps=30, labels=LABELS))
    for number in range(1, 13):
        card = site.call("passage", number=number)["card"]
        site.call("complete", number=number, seen=[], marks=true_marks(card))
    site.trainer.work(["training"])
    [before], n_ports = site.call("status")["scores"]["points"], site.call("labels")["labels"][1]
    assert site.call("relabel", label="PORT", to="TOWN")["marks"] == n_ports["marks"] > 0
    assert site.labels == ["PERSON", "PORT", "SHIP"]
    with pytest.raises(InputError, match="is no label"):
        site.call("relabel", label="PORT", to="A|B", apply=True)
    site.call("relabel", label="PORT", to="TOWN", apply=True)
    site.call(
        "withdraw", key=site.store.answers(min({1, 2, 3, 4, 5} - site.trainer.held_out))[0].key
    )
    site.trainer.work(site.messages)
    assert site.call("status")["scores"]["points"][0] == before
    assert set(site.trainer.leader.pipes["ner"].labels) == {"PERSON", "TOWN", "SHIP"}


def test_the_share_of_questions_that_is_set_goes_to_a_second_person(tmp_path):
    site = Site(
        make_folder(tmp_path, news(90), task="tag", labels="A,B", annotators="a,b,c", overlap=0.25)
    )
    site.api.start()
    for me, count in [("a", 120), ("b", 45), ("c", 5)]:
        for k in range(count):
            [card] = site.cards(me=me)
            label = "B" if me == "b" and k < 3 else "A"
            site.call("answer", question=card["question"], verdict="yes", labels=[label], me=me)
    first, second = site.call("team")["pairs"]
    assert (first["names"], second["names"]) == (["a", "b"], ["b", "c"])
    assert 20 <= first["questions"] == first["same"] + 3 <= 40


def test_review_finds_the_wrong_mark_and_its_answer_overrules_it(tmp_path):
    site = Site(make_folder(tmp_path, news(45), labels=LABELS))
    numbers, wrong = sorted(set(range(1, 46)) - site.trainer.held_out), None
    for number in numbers:
        marks = true_marks(site.call("passage", number=number)["card"])
        if not wrong and (ports := [mark for mark in marks if mark["label"] == "PORT"]):
            ports[0]["label"], wrong = "SHIP", (number, ports[0]["start"])
        site.call("complete", number=number, seen=[], marks=marks)
    assert site.call("review")["working"]
    site.trainer._train = lambda *_: None
    site.trainer.work(site.messages)
    before = site.call("review")
    asked = before["cards"][0]["question"]
    assert (asked["doc"], asked["start"]) == wrong
    site.call("answer", question=asked, verdict="yes", labels=["PORT"])
    [mark] = [m for _, m in site.store.marks(wrong[0]).values() if m[:2] == ("span", wrong[1])]
    assert (mark.labels, site.call("review")["left"]) == (("PORT",), before["left"] - 1)
