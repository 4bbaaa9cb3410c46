"""What marks allow of nested spans and of relations, against their meaning spelt out."""

import itertools
import random

import numpy as np
import pytest
from enumeration import cross

from spacy_partial import Annotation, Contradiction
from spacy_partial.stages.candidates.nested import NestedStage
from spacy_partial.stages.corpus import encode_corpus
from spacy_partial.tasks import get_task

N_TOKENS = 3
PLACES = list(itertools.combinations_with_replacement(range(N_TOKENS), 2))


def nestings():
    for labels in itertools.product(["", "X", "Y"], repeat=len(PLACES)):
        spans = {place: label for place, label in zip(PLACES, labels) if label}
        if not any(cross(*pair) for pair in itertools.combinations(spans, 2)):
            yield spans


def random_marks(said, rng):
    """Adds marks on different places, and returns a test of a labelling for each."""
    doc, tests, claimed = said.doc, [], []
    places = rng.sample(PLACES, 4)

    def at(place):
        return doc[place[0] : place[1] + 1]

    def has(place, labels):
        return lambda spans: spans.get(place, "?") in (labels or "XY")

    for kind in rng.sample(["span", "either", "reject"], rng.randint(1, 3)):
        place, labels = places.pop(), rng.choice(["", "X", "Y"])
        if kind == "either":
            options = [place, places.pop()]
            said.either(*map(at, options), labels=labels)
            tests.append(lambda s, o=options, names=labels: any(has(p, names)(s) for p in o))
            claimed.append(options)
        else:
            getattr(said, kind)(at(place), labels)
            tests.append(lambda s, t=has(place, labels), k=kind: t(s) == (k == "span"))  # noqa: B008
            claimed += [[place]] * (kind == "span")
    kind, labels = rng.choice(["outside", "complete", "outer", None]), rng.choice(["", "X"])
    named, denied = {place for options in claimed for place in options}, labels or "XY"
    if kind == "outside":
        said.outside(doc[token := rng.randrange(N_TOKENS)], labels)
        tests.append(lambda s: not any(a <= token <= b and s[a, b] in denied for a, b in s))
    elif kind == "outer":
        said.complete(labels=labels, outer=True)
        hulls = [(min(a for a, _ in each), max(b for _, b in each)) for each in claimed]
        tests.append(
            lambda s: all(
                any(c <= a <= b <= d for c, d in hulls) for a, b in s if s[a, b] in denied
            )
        )
    elif kind:
        said.complete(labels=labels)
        tests.append(lambda s: all(place in named for place in s if s[place] in denied))
        for options in (each for each in claimed if len(each) > 1):
            chosen = next(mark for mark in said.marks if mark.options).options[0].labels
            tests.append(
                lambda s, o=options, names=chosen: any(
                    has(a, names)(s) and s.get(b, "?") not in denied for a, b in (o, o[::-1])
                )
            )
    return tests


def test_nested_spans_under_random_marks(english):
    stage, rng, every, outcomes = NestedStage("span"), random.Random(0), list(nestings()), set()
    structure = stage.structure("XY")
    for _ in range(150):
        said = Annotation(english("a b c"), "span")
        tests = random_marks(said, rng)
        valid = [spans for spans in every if all(test(spans) for test in tests)]
        try:
            problem = encode_corpus(stage, [said.doc], [said.marks], structure)
        except Contradiction:
            outcomes.add("contradiction")
            assert not valid
            continue
        outcomes.add("valid")
        assert np.exp(structure.log_count(problem.evidence)) == pytest.approx([len(valid)])
        used = {(*place, spans.get(place, "O")) for spans in valid for place in PLACES}
        possible = np.argwhere(structure.possible(problem.evidence))
        assert {(*problem.anchors[v], structure.labels[y]) for v, y in possible} == used
    assert outcomes == {"contradiction", "valid"}


def allowed(said):
    """The labels left to each candidate that the marks speak of."""
    problem = encode_corpus(get_task(said.task).stages[0], [said.doc], [said.marks])
    names, possible = (
        np.array(problem.structure.labels),
        problem.structure.possible(problem.evidence),
    )
    return {
        " ".join(said.doc[k].text for k in dict.fromkeys(rows)): set(names[row].tolist())
        for rows, row in zip(problem.anchors.tolist(), possible)
        if not row.all()
    }


def test_tags_speak_of_the_outermost_spans(english):
    doc = english("a b c d")
    said = Annotation(doc, "span").tag(doc[0], "B-X").tag(doc[1], "I-X").tag(doc[2], "O")
    assert allowed(said)["a b"] == {"X"}
    assert {"a", "b", "d"}.isdisjoint(allowed(said))
    open_ended = Annotation(english("a b c"), "span")
    open_ended.tag(open_ended.doc[1], "B-X")
    problem = encode_corpus(NestedStage("span"), [open_ended.doc], [open_ended.marks])
    with_x = [s for s in nestings() if "Y" not in s.values() and ((1, 1) in s or (1, 2) in s)]
    assert np.exp(problem.structure.log_count(problem.evidence)) == pytest.approx([len(with_x)])


def test_two_marks_give_a_span_two_labels(english):
    doc = english("a b")
    said = Annotation(doc, "span").span(doc[0], "X").span(doc[0], "Y").span(doc[1], "X|Y")
    assert allowed(said) == {"a": {"X|Y"}, "b": {"X", "Y"}}


def test_crossing_spans_are_counted_and_left_unknown(english):
    doc = english("a b c")
    said = Annotation(doc, "span").span(doc[0:2], "X").span(doc[1:3], "X").complete()
    assert allowed(said).keys() == {"a", "b", "c", "a c"}
    skipped = encode_corpus(NestedStage("span"), [doc], [said.marks]).skipped
    assert [each.reason.startswith("cross") for each in skipped] == [True, True]


def test_a_person_overrides_a_list(english):
    doc = english("a b c")
    Annotation(doc, "span", "list").span(doc[1:3], "X")
    assert allowed(Annotation(doc, "span").span(doc[0:2], "X")) == {"a b": {"X"}, "b c": {"O"}}


@pytest.fixture
def pairs(english):
    doc = english("a b c")
    for token in doc:
        Annotation(doc, "ner").span(token, "T")
    return Annotation(doc, "relation").relation(doc[1], doc[0], "r")


def test_marks_on_pairs(pairs):
    doc = pairs.doc
    pairs.reject(doc[0], of=doc[2]).reject(doc[2], "r", of=doc[1])
    assert allowed(pairs) == {"a b": {"r (reversed)"}, "a c": {"O"}, "b c": {"O", "r"}}
    with pytest.raises(Contradiction, match="reject"):
        allowed(pairs.reject(doc[0], of=doc[1]))


@pytest.mark.parametrize(
    ("say", "unrelated"),
    [
        (lambda said: said.complete(), {"a c", "b c"}),
        (lambda said: said.complete(said.doc[1:]), {"b c"}),
        (lambda said: said.complete(of=said.doc[0]), {"a c"}),
        (lambda said: said.outside(said.doc[2]), {"a c", "b c"}),
    ],
)
def test_regions_of_pairs(pairs, say, unrelated):
    assert allowed(say(pairs)) == {"a b": {"r (reversed)"}} | {pair: {"O"} for pair in unrelated}
