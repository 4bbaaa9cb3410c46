import pytest
from pipeline import toy
from spacy.tokens import Doc

from spacy_partial import Annotation
from spacy_partial.annotation.questions import Answer, marks_of
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.asking.knowledge import is_open
from spacy_partial.workflows.asking.pool import choose_questions


def asked(doc, task, count=99, nlp=None, **options):
    return choose_questions([doc], task, count, pipe=nlp and nlp.pipeline[-1][1], **options)


def words(doc, questions, kind=None):
    return sorted(doc.text[q.start : q.end] for q in questions if kind in (None, q.kind))


@pytest.mark.parametrize("task", TASKS)
def test_answering_comes_to_an_end_and_nothing_is_asked_twice(english, task):
    doc, seen = english("So Mary greeted bakers"), []
    labels = [] if task == "temporal" else ["A", "B"]
    for earlier in TASKS[task].builds_on[:1]:
        Annotation(doc, earlier).span(doc[0], "X").span(doc[1], "X").span(doc[3], "X")
    while questions := asked(doc, task, 2, labels=labels, seed=len(seen)):
        question = questions[0]
        assert (question.kind, question.position) not in seen
        assert is_open(doc, question)
        seen.append((question.kind, question.position))
        answer = (
            Answer(found=()) if question.traits.is_whole else Answer(labels=question.labels[:1])
        )
        Annotation(doc, task).add(marks_of(question, answer))
        assert not is_open(doc, question)
    assert len(seen) >= 2


def test_what_is_implied_is_not_asked(english):
    doc = english("so the old ferry left")
    said = Annotation(doc, "chunk").tag(doc[0], "O").tag(doc[2], "I-NP").tag(doc[4], "O|B-VP")
    said.source = "model"
    said.tag(doc[3], "I-NP")
    assert words(doc, asked(doc, "chunk")) == ["ferry"]


def test_a_model_asks_about_what_it_has_not_seen(chunker):
    doc = chunker.make_doc("Mary greeted the baker . Mary zorped the cat .")
    [question] = asked(doc, "chunk", 1, chunker, labels=["PRT"])
    assert doc.text[slice(*question.context)] == "Mary zorped the cat ."
    assert (words(doc, [question]), question.proposal) == (["zorped"], question.labels[0])
    assert {"B-PRT", "B-NP", "O"} < set(question.labels)
    [other] = asked(doc, "chunk", 1, chunker, excluded=[question.position])
    assert other.position != question.position


def test_entities_are_proposed_whole_and_not_again_once_rejected():
    def docs(nlp):
        stories = toy.stories(nlp, ["chunk"], 30)
        for doc in stories:
            spans = [m for m in Annotation(doc, "chunk").marks if m.labels == ("NP",)]
            Annotation(doc, "ner").add(spans).complete()
        return stories

    nlp = toy.trained("partial_entity_recognizer", docs)
    doc = nlp.make_doc("the old sailor chased a small bird")
    questions = asked(doc, "ner", nlp=nlp)
    assert words(doc, questions) == ["a small bird", "chased", "the old sailor"]
    Annotation(doc, "ner").add(marks_of(questions[0], Answer("no")))
    assert questions[0].position not in [q.position for q in asked(doc, "ner", nlp=nlp)]


def test_predicates_come_first_and_then_arguments_with_their_roles(labeller):
    doc = labeller.make_doc("the old sailor chased Mary")
    assert {q.kind for q in asked(doc, "srl", nlp=labeller)} == {"predicate"}
    assert words(doc, asked(doc, "srl", 1, labeller)) == ["chased"]
    Annotation(doc, "srl").predicate(doc[3])
    questions = asked(doc, "srl", nlp=labeller)
    proposed = {doc.text[q.start : q.end]: q.proposal for q in questions if q.link}
    assert (proposed["the old sailor"], proposed["Mary"]) == ("ARG0", "ARG1")
    assert len({q.group for q in questions}) == 1


def test_a_unique_role_that_is_taken_is_not_offered(labeller):
    doc = labeller.make_doc("Mary chased the cat")
    Annotation(doc, "srl").role(doc[1], doc[0], "ARG0").role(doc[1], doc[2:])
    [question] = [q for q in asked(doc, "srl", nlp=labeller) if q.kind == "role"]
    assert question.labels == ("ARG1", "ARGM-TMP")


@pytest.mark.parametrize("with_model", [False, True])
def test_pairs_that_follow_from_others_are_not_asked(orderer, with_model):
    doc = orderer.make_doc("chased watched greeted followed")
    said = Annotation(doc, "temporal").event(doc[3])
    said.relation(doc[0], doc[1], "BEFORE").relation(doc[2], doc[1], "AFTER")
    questions = asked(doc, "temporal", nlp=orderer if with_model else None)
    assert [(q.kind, q.link) for q in questions] == [("relation", (23, 31))] * 3


def test_terms_are_asked_about_with_their_labels(english):
    doc = english("Aspirin and folic acid, or aspirin.")
    Annotation(doc, "ner").span(doc[6], "DRUG")
    questions = asked(doc, "ner", terms={"aspirin": "DRUG", "folic acid": None})
    found = sorted((doc.text[q.start : q.end], q.proposal, q.labels) for q in questions)
    assert found == [("Aspirin", "DRUG", ("DRUG",)), ("folic acid", None, ("DRUG",))]


def test_a_passage_without_end_is_shown_in_parts(english):
    doc = Doc(english.vocab, words=["ab"] * 1000)
    for question in asked(doc, "tag", 30):
        first, last = question.context
        assert first <= question.start < question.end <= last <= first + 300


def test_empty_documents(english, chunker):
    for nlp in (None, chunker):
        assert asked(english(""), "chunk", nlp=nlp) == asked(english(" "), "chunk", nlp=nlp) == []
