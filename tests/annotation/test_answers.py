import pytest

from spacy_partial import InputError
from spacy_partial.annotation.marks import check_mark
from spacy_partial.annotation.questions import Answer, Question, marks_of

SPAN = Question("ner", "span", 0, 4, 8, proposal="LOC", labels=("LOC", "ORG"))
CHUNK = Question("chunk", "tag", 0, 4, 8, proposal="I-NP", labels=("I-NP", "B-NP", "O"))
TAG = Question("tag", "tag", 0, 4, 8, proposal="NN", labels=("NN", "JJ", "VB"))
BOUNDARY = Question("segment", "boundary", 0, 4, 6)
WORD = Question("segment", "word", 0, 4, 8)
EVENT = Question("temporal", "event", 0, 4, 8)
ARGUMENT = Question("srl", "argument", 0, 4, 8, (9, 12), proposal="ARG0")
ROLE = ARGUMENT._replace(kind="role")
PAIR = Question("temporal", "relation", 0, 4, 8, (9, 12), (0, 12), "AFTER", ("AFTER", "BEFORE"))


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        (SPAN, Answer(), ("span", 4, 8, ("LOC",))),
        (SPAN, Answer("no"), ("reject", 4, 8, ("LOC",))),
        (SPAN, Answer("none"), ("outside", 4, 8, ())),
        (SPAN, Answer(labels=("ORG", "LOC")), ("span", 4, 8, ("LOC", "ORG"))),
        (SPAN, Answer(spans=((0, 8),)), ("span", 0, 8, ("LOC",))),
        (SPAN, Answer(spans=((0, 8), (4, 12))), ("either", 0, 12, ())),
        (CHUNK, Answer(), ("tag", 4, 8, ("I-NP",))),
        (CHUNK, Answer("no"), ("tag", 4, 8, ("B-NP", "O"))),
        (CHUNK, Answer(labels=("VP",)), ("tag", 4, 8, ("B-VP", "I-VP"))),
        (CHUNK, Answer(spans=((0, 8),)), ("span", 0, 8, ("NP",))),
        (TAG, Answer("no"), ("tag", 4, 8, ("JJ", "VB"))),
        (BOUNDARY, Answer("no"), ("boundary", 4, 5, ("no",))),
        (WORD, Answer("no"), ("reject", 4, 8, ())),
        (EVENT, Answer(), ("event", 4, 8, ())),
        (EVENT, Answer("no"), ("outside", 4, 8, ())),
        (ARGUMENT, Answer(spans=((0, 8),)), ("role", 0, 8, ("ARG0",))),
        (ARGUMENT, Answer("no"), ("reject", 4, 8, ())),
        (ROLE, Answer("no"), ("reject", 4, 8, ("ARG0",))),
        (PAIR, Answer("no"), ("relation", 4, 8, ("BEFORE",))),
    ],
)
def test_an_answer_says_only_what_it_means(question, answer, expected):
    [mark] = marks_of(question, answer)
    check_mark(mark, question.task, 12)
    assert (mark[:4], mark.link, mark.source) == (expected, question.link, "person")


def test_a_reversed_label_turns_the_pair_round():
    [mark] = marks_of(PAIR, Answer(labels=("CAUSES (reversed)",)))
    assert (mark[1:4], mark.link) == ((9, 12, ("CAUSES",)), (4, 8))


@pytest.mark.parametrize(
    ("question", "answer", "message"),
    [
        (TAG._replace(proposal=None), Answer(), "Answer with a label"),
        (TAG._replace(proposal=None), Answer("no"), "Give a label"),
        (TAG, Answer("none"), "None is no answer"),
        (PAIR, Answer(spans=((0, 3),)), "cannot be moved"),
        (EVENT, Answer(labels=("X",)), 'Write "yes" or "no"'),
        (ARGUMENT, Answer(spans=((0, 8), (4, 8))), "one pair of edges"),
        (SPAN, Answer("no", ("ORG",)), "takes no label"),
    ],
)
def test_answers_that_mean_nothing(question, answer, message):
    with pytest.raises(InputError, match=message):
        marks_of(question, answer)
