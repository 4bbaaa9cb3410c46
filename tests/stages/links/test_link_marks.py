"""Roles and relations: what marks allow, and how predictions are scored against them."""

import pytest

from spacy_partial import Annotation, Contradiction, Mark
from spacy_partial.features.tokens import Tokens
from spacy_partial.stages.links.roles import REPEATED
from spacy_partial.tasks.srl import RoleTask
from spacy_partial.tasks.temporal import TemporalTask

ROLES, ORDER = RoleTask(), TemporalTask("auto")
ROLE_LABELS = ["ARG0", "ARG1", "ARG2", "ARGM"]


@pytest.fixture
def doc(english):
    return english("ate bit cut dug fed")


def gold(task, annotation, labels=()):
    """The labels left to each variable, by the first words of its ends; and what was skipped."""
    stage, doc = task.stages[-1], annotation.doc
    structure = stage.structure(labels)
    problem = stage.encode_gold(Tokens([doc]), [annotation.marks], structure)
    names = [f"{doc[int(row[0])]} {doc[int(row[2])]}" for row in problem.anchors]
    sets = [{x for x, ok in zip(structure.labels, row) if ok} for row in problem.evidence.mask]
    return dict(zip(names, sets)), problem.skipped


def related(doc, *relations):
    annotation = Annotation(doc, "temporal")
    for source, label, target in relations:
        annotation.relation(doc[source], doc[target], label)
    return annotation


def counted(task, annotation, predicted, labels=()):
    """Each word has three letters and a space."""
    kind = task.stages[-1].mark.name
    found = [
        Mark(kind, 4 * source, 4 * source + 3, (label,), "model", link=(4 * other, 4 * other + 3))
        for source, label, other in predicted
    ]
    counts = task.comparisons[0].counts([annotation.doc], [annotation.marks], [found], labels)
    return counts.right, counts.wrong, counts.gold


def test_a_role_is_known_one_of_a_set_rejected_or_unknown(doc):
    said = Annotation(doc, "srl").role(doc[0], doc[1], "ARG0").role(doc[0], doc[2], "ARG1|ARGM")
    said.role(doc[0], doc[3]).reject(doc[3], "ARGM", of=doc[0]).role(doc[0], doc[4])
    assert gold(ROLES, said, ROLE_LABELS)[0] == {
        "bit ate": {"ARG0"},
        "cut ate": {"ARG1", "ARGM"},
        "dug ate": {"ARG0", "ARG1", "ARG2"},
        "fed ate": set(ROLE_LABELS),
    }


@pytest.mark.parametrize(
    ("unique", "role", "n_skipped"),
    [
        ("core", "ARG1", 2),
        ("core", "A1", 2),
        ("core", "ARGM", 0),
        ("all", "ARGM", 2),
        (["ARGM"], "ARGM", 2),
        (["ARGM"], "ARG1", 0),
    ],
)
def test_a_repeated_unique_role_is_counted_and_the_rest_is_kept(doc, unique, role, n_skipped):
    said = Annotation(doc, "srl").role(doc[0], doc[1], "ARG0")
    said.role(doc[0], doc[2], role).role(doc[0], doc[3], role)
    sets, skipped = gold(RoleTask(unique), said, {*ROLE_LABELS, role})
    assert sets["bit ate"] == {"ARG0"}
    assert [skip.reason for skip in skipped] == [REPEATED] * n_skipped


def test_two_roles_for_one_argument_are_a_contradiction(doc):
    said = Annotation(doc, "srl").role(doc[0], doc[1], "ARG0").role(doc[0], doc[1], "ARG1")
    with pytest.raises(Contradiction, match=r"ARG0 on 'bit'.*for 'ate'"):
        gold(ROLES, said, ROLE_LABELS)


def test_role_scores_count_only_decided_arguments(doc):
    said = Annotation(doc, "srl").role(doc[0], doc[1], "ARG0").role(doc[0], doc[2], "ARG1|ARGM")
    said.role(doc[0], doc[3])
    predicted = [(1, "ARG1", 0), (2, "ARGM", 0), (3, "ARG2", 0), (4, "ARGM", 0), (1, "ARG0", 4)]
    assert counted(ROLES, said, predicted) == (1, 1, 2)
    assert counted(ROLES, said.reject(doc[3], "ARG2", of=doc[0]), predicted) == (1, 2, 2)
    assert counted(ROLES, said.complete(of=doc[0]), predicted) == (1, 3, 2)
    assert counted(ROLES, said.complete(), predicted) == (1, 4, 2)


def test_implied_labels_narrow_pairs_that_nobody_marked(doc):
    sets, _ = gold(ORDER, related(doc, (0, "BEFORE", 1), (2, "AFTER", 1), (2, "EQUAL", 3)))
    assert sets["bit cut"] == sets["ate cut"] == sets["ate dug"] == {"BEFORE"}


def test_a_vague_pair_gives_way_to_a_path(doc):
    path = [(0, "BEFORE", 1), (1, "BEFORE", 2), (2, "BEFORE", 3)]
    sets, skipped = gold(ORDER, related(doc, *path, (0, "VAGUE", 3)))
    assert sets["ate dug"] == {"BEFORE"}
    assert [skip.mark.labels for skip in skipped] == [("VAGUE",)]


@pytest.mark.parametrize("length", [2, 3, 4])
def test_a_cycle_is_named_by_its_events(doc, length):
    cycle = [(k, "BEFORE", (k + 1) % length) for k in range(length)]
    with pytest.raises(Contradiction) as error:
        gold(ORDER, related(doc, *cycle, (0, "BEFORE", 4)))
    assert [f"'{token}'" in str(error.value) for token in doc] == [k < length for k in range(5)]


def test_a_models_relation_gives_way_to_a_persons(doc):
    Annotation(doc, "temporal", "model").relation(doc[2], doc[0], "BEFORE")
    assert gold(ORDER, related(doc, (0, "BEFORE", 1), (1, "BEFORE", 2)))[0]["ate cut"] == {"BEFORE"}


@pytest.mark.parametrize(
    ("said", "predicted", "right_wrong_gold"),
    [
        ((0, "BEFORE", 1), "BEFORE", (1, 0, 1)),
        ((1, "AFTER", 0), "BEFORE", (1, 0, 1)),
        ((1, "BEFORE", 0), "BEFORE", (0, 1, 1)),
        ((0, "BEFORE", 1), "VAGUE", (0, 0, 1)),
        ((0, "VAGUE", 1), "BEFORE", (0, 1, 0)),
        ((0, "VAGUE", 1), "VAGUE", (0, 0, 0)),
        ((0, "BEFORE|EQUAL", 1), "EQUAL", (1, 0, 1)),
        ((0, "BEFORE|VAGUE", 1), "VAGUE", (0, 0, 0)),
        ((0, None, 1), "BEFORE", (0, 0, 0)),
        ((2, "BEFORE", 3), "BEFORE", (0, 0, 1)),
    ],
)
def test_relation_scores(doc, said, predicted, right_wrong_gold):
    assert counted(ORDER, related(doc, said), [(0, predicted, 1)]) == right_wrong_gold


def test_a_relation_with_a_word_that_is_no_event_is_wrong(doc):
    said = related(doc, (0, "BEFORE", 1)).event(doc[2]).complete()
    assert counted(ORDER, said, [(0, "BEFORE", 2), (0, "BEFORE", 3)]) == (0, 1, 1)
