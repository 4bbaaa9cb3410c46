"""What marks allow, against a slow reading of each one's meaning."""

import random
from functools import cache
from itertools import product

import numpy as np
import pytest
from spacy.tokens import Doc, Span

from spacy_partial import Annotation, Contradiction, Mark
from spacy_partial.annotation import set_origin
from spacy_partial.features.tokens import Tokens
from spacy_partial.stages.constraints import MISALIGNED, OVERRIDDEN
from spacy_partial.tasks import get_task

STAGE = get_task("chunk").stages[0]
LABELS = ("X", "Y")
TAGS = STAGE.structure(LABELS)


@cache
def structures(length, start=0):
    """Every set of labelled spans that do not overlap."""
    if start == length:
        return [()]
    return structures(length, start + 1) + [
        ((start, end, label), *rest)
        for end, label in product(range(start + 1, length + 1), LABELS)
        for rest in structures(length, end)
    ]


def bio(spans, token):
    for start, end, label in spans:
        if start <= token < end:
            return f"{'B' if token == start else 'I'}-{label}"
    return "O"


def holds(spans, start, end, labels):
    return any((start, end, label) in spans for label in labels or LABELS)


def accepts(said, spans):
    """Whether some choice among each mark's alternatives makes every mark true."""
    offers = [places for kind, places in said if kind in ("span", "either")]
    return any(
        all(holds(spans, *place) for place in chosen) and accepts_rest(said, spans, chosen)
        for chosen in product(*offers)
    )


def accepts_rest(said, spans, chosen):
    marked = {token for start, end, _ in chosen for token in range(start, end)}
    marked |= {places[0][0] for kind, places in said if kind == "tag"}
    for kind, ((start, end, labels), *_) in said:
        inside = {t for t in range(start, end) if bio(spans, t)[2:] in (labels or LABELS)}
        if (
            (kind == "reject" and holds(spans, start, end, labels))
            or (kind == "tag" and bio(spans, start) not in labels)
            or (kind == "outside" and inside)
            or (kind == "complete" and inside - marked)
        ):
            return False
    return True


def draw(rng, length):
    def place():
        start = rng.randrange(length)
        return start, rng.randint(start + 1, length), rng.choice([(), ("X",), ("Y",), LABELS])

    said = []
    for kind in rng.choices(["span", "either", "reject", "outside", "complete", "tag"], k=4):
        places = [place()]
        if kind == "either":
            places = sorted({*places, place(), *[place()][: rng.randrange(2)]})
        if kind == "tag":
            tags = rng.sample(["O", "B-X", "I-X", "B-Y", "I-Y"], rng.randint(1, 3))
            places = [(places[0][0], places[0][0] + 1, tuple(tags))]
        if (kind != "either" or len(places) > 1) and (kind, places) not in said:
            said.append((kind, places))
    return said[: rng.randint(1, 4)]


def annotate(vocab, length, said):
    doc = Doc(vocab, list("abcde"[:length]))
    annotation = Annotation(doc, "chunk")
    for kind, places in said:
        start, end, labels = places[0]
        if kind == "either":
            annotation.either(*(Span(doc, s, e, "|".join(names)) for s, e, names in places))
        else:
            getattr(annotation, kind)(doc[start] if kind == "tag" else doc[start:end], labels)
    return annotation


def encode(*annotations):
    docs, marks = [a.doc for a in annotations], [a.marks for a in annotations]
    return STAGE.encode(Tokens(docs), marks, TAGS)


def path_of(spans, length):
    tags = ["O"] * length
    for start, end, label in spans:
        prefixes = "U" if end - start == 1 else f"B{'I' * (end - start - 2)}L"
        tags[start:end] = [f"{prefix}-{label}" for prefix in prefixes]
    return [TAGS.index[tag] for tag in tags]


def is_allowed(allowed, path):
    def matches(pattern):
        return all(path[k] in tags for k, tags in enumerate(pattern.label_sets, pattern.start))

    return all(allowed.mask[k, tag] for k, tag in enumerate(path)) and all(
        any(map(matches, rule.patterns)) == rule.required for rule in allowed.rules.get(0, ())
    )


def allowed_structures(annotation):
    length, allowed = len(annotation.doc), encode(annotation).evidence
    found = [spans for spans in structures(length) if is_allowed(allowed, path_of(spans, length))]
    assert np.exp(TAGS.log_count(allowed)[0]) == pytest.approx(len(found))
    return found


def cases(seed, count=150):
    rng = random.Random(seed)
    for _ in range(count):
        length = rng.randint(1, 5)
        said = draw(rng, length)
        yield length, said, [spans for spans in structures(length) if accepts(said, spans)]


def shares_tokens_between_alternatives(said):
    """In a complete region, a token that two either marks offer stays unknown."""
    offered = [
        {token for start, end, _ in places for token in range(start, end)}
        for kind, places in said
        if kind == "either"
    ]
    shared = sum(map(len, offered)) > len(set().union(*offered))
    return shared and any(kind == "complete" for kind, _ in said)


@pytest.mark.parametrize("seed", range(6))
def test_marks_allow_what_they_mean(english, seed):
    for length, said, expected in cases(seed):
        annotation = annotate(english.vocab, length, said)
        if shares_tokens_between_alternatives(said):
            assert not expected or set(expected) <= set(allowed_structures(annotation)), said
        elif expected:
            assert allowed_structures(annotation) == expected, said
        else:
            with pytest.raises(Contradiction):
                encode(annotation)


@pytest.mark.parametrize("seed", range(3))
def test_scores_claim_only_what_the_marks_decide(english, seed):
    rng = random.Random(seed)
    for length, said, expected in cases(seed):
        if not expected or shares_tokens_between_alternatives(said):
            continue
        annotation = annotate(english.vocab, length, said)
        for spans in (rng.choice(expected), rng.choice(structures(length))):
            found = [Mark("span", 2 * s, 2 * e - 1, (label,), "model") for s, e, label in spans]
            counts = STAGE.comparison("chunk").counts(
                [annotation.doc], [annotation.marks], [found], LABELS
            )
            impossible = sum(
                all(span not in spans_allowed for spans_allowed in expected) for span in spans
            )
            assert counts.wrong <= impossible, (said, spans)
            assert counts.right <= min(counts.gold, len(spans) - impossible), (said, spans)
            if spans in expected:
                assert counts.right == counts.gold, (said, spans)
                assert counts.agreeing == counts.known, (said, spans)


@pytest.mark.parametrize(
    ("said", "predicted", "right_wrong_gold"),
    [
        ([("span", [(0, 2, "X")])], [(0, 2, "X"), (3, 4, "Y")], (1, 0, 1)),
        ([("span", [(0, 2, "X")])], [(0, 2, "Y")], (0, 1, 1)),
        ([("span", [(0, 2, "X")])], [(0, 1, "X"), (1, 3, "X")], (0, 2, 1)),
        ([("span", [(0, 2, None)])], [(0, 2, "Y")], (1, 0, 1)),
        ([("span", [(0, 2, "X")]), ("complete", [(0, 5, None)])], [(3, 4, "Y")], (0, 1, 1)),
        ([("complete", [(0, 5, "X")])], [(0, 1, "X"), (3, 4, "Y")], (0, 1, 0)),
        ([("reject", [(0, 2, "X")])], [(0, 2, "X")], (0, 1, 0)),
        ([("reject", [(0, 2, "X")])], [(0, 3, "X")], (0, 0, 0)),
        ([("either", [(0, 2, "X"), (1, 3, "X")])], [(1, 3, "X")], (1, 0, 1)),
        ([("either", [(0, 2, "X"), (1, 3, "X")])], [(0, 3, "X")], (0, 1, 1)),
        ([("tag", [(1, 2, "O")])], [(0, 3, "X")], (0, 0, 0)),
        ([("tag", [(1, 2, "O")]), ("tag", [(2, 3, "O")])], [(1, 2, "X")], (0, 1, 0)),
        ([("tag", [(1, 2, "B-X")])], [(1, 2, "X")], (0, 0, 0)),
        ([("tag", [(1, 2, "B-X")]), ("tag", [(2, 3, "O")])], [(1, 2, "X")], (1, 0, 1)),
    ],
)
def test_counts_on_partial_marks(english, said, predicted, right_wrong_gold):
    annotation = annotate(english.vocab, 5, said)
    found = [Mark("span", 2 * s, 2 * e - 1, (label,), "model") for s, e, label in predicted]
    counts = STAGE.comparison("chunk").counts([annotation.doc], [annotation.marks], [found], LABELS)
    assert (counts.right, counts.wrong, counts.gold) == right_wrong_gold


def test_a_contradiction_names_the_document_and_only_the_marks_at_fault(english):
    fine, doc = english("All is well"), english("one two three four five " * 60)
    set_origin(doc, "farm.jsonl, line 7")
    annotation = Annotation(doc, "chunk")
    for start in range(0, len(doc), 5):
        annotation.span(doc[start : start + 2], "X").outside(doc[start + 4])
    annotation.span(doc[251:253], "Y")
    with pytest.raises(Contradiction, match=r"farm\.jsonl, line 7.*'one two'.*'two three'") as e:
        encode(Annotation(fine, "chunk"), annotation)
    assert [mark.labels for mark in e.value.marks] == [("X",), ("Y",)]


@pytest.mark.parametrize(
    ("high", "low"), [("person", "list"), ("person", "model"), ("list", "model")]
)
def test_the_lower_source_gives_way_only_where_it_clashes(english, high, low):
    doc = english("a b c d")
    Annotation(doc, "chunk", low).span(doc[1:3], "Y").span(doc[3], "Y")
    annotation = Annotation(doc, "chunk", high).span(doc[0:2], "X").outside(doc[2])
    assert allowed_structures(annotation) == [((0, 2, "X"), (3, 4, "Y"))]
    assert [(s.mark, s.reason) for s in encode(annotation).skipped] == [
        (annotation.marks[0], OVERRIDDEN)
    ]


def test_a_misaligned_span_leaves_its_tokens_unknown(english):
    annotation = Annotation(english("ab cd ef"), "chunk").add([Mark("span", 1, 5, ("X",))])
    assert set(allowed_structures(annotation.complete())) == set(structures(2))
    assert [skipped.reason for skipped in encode(annotation).skipped] == [MISALIGNED]


def test_a_tag_covers_all_the_pieces_of_its_word(english):
    said = [Mark("tag", 0, 5, ("B-X",)), Mark("tag", 6, 8, ("O",))]
    assert allowed_structures(Annotation(english("can't go"), "chunk").add(said)) == [
        ((0, 2, "X"),)
    ]


def test_a_span_across_a_sentence_boundary_joins_the_sentences(english):
    doc = Doc(english.vocab, list("abcdef"), sent_starts=[1, 0, 1, 0, 1, 0])
    problem = encode(Annotation(doc, "chunk").span(doc[1:3], "X"))
    assert problem.evidence.lengths.tolist() == [4, 2]
