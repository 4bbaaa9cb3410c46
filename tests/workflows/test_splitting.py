import numpy as np
import pytest
from formats.helpers import NLP, TEXT

from spacy_partial import Annotation
from spacy_partial.errors import InputError
from spacy_partial.workflows.splitting import (
    COMPLETE,
    PARTIAL,
    UNANNOTATED,
    completeness,
    split_corpus,
)


def chunked(text, level=COMPLETE):
    doc = NLP(text)
    if level == PARTIAL:
        Annotation(doc, "chunk").outside(doc[0])
    if level == COMPLETE:
        Annotation(doc, "chunk").span(doc[0], "NP").complete()
    return doc


def split(docs, dev, test=0, seed=0):
    shares, rng = {"dev": dev, "test": test}, np.random.default_rng(seed)
    return split_corpus(docs, completeness(docs), "a.spacy", shares, rng)


def test_every_stage_counts_towards_completeness():
    docs = [NLP(TEXT) for _ in range(5)]
    Annotation(docs[0], "srl").predicate(docs[0][2])
    Annotation(docs[1], "temporal").event(docs[1][2])
    Annotation(docs[2], "srl").role(docs[2][2], docs[2][:2], "A0").complete().complete(
        of=docs[2][2]
    )
    Annotation(docs[3], "temporal").relation(docs[3][2], docs[3][5], "BEFORE").complete()
    assert completeness(docs).tolist() == [PARTIAL, PARTIAL, COMPLETE, COMPLETE, UNANNOTATED]


def test_shares_are_of_annotated_documents_and_complete_ones_go_first():
    levels = [COMPLETE] * 3 + [PARTIAL] * 17 + [UNANNOTATED] * 20
    docs = [chunked(f"Crew {k}", level) for k, level in enumerate(levels)]
    sets = split(docs, 10, 20)
    assert sorted(k for part in sets.values() for k in part) == list(range(40))
    assert [levels[k] for k in sets["dev"]] == [COMPLETE] * 2
    assert [levels[k] for k in sets["test"]] == [COMPLETE] + [PARTIAL] * 3
    assert sets == split(docs, 10, 20) != split(docs, 10, 20, seed=1)


def test_equal_texts_stay_together_whatever_their_spaces():
    docs = [chunked(f"Crew {k}{end}") for end in (".", " .", ". ") for k in range(10)]
    for part in split(docs, 20, 20).values():
        assert len(part) == 3 * len({k % 10 for k in part})


@pytest.mark.parametrize(("dev", "test"), [(1, 1), (60, 10), (10, 80)])
def test_three_documents_give_three_sets(dev, test):
    sets = split([chunked(f"Crew {k}") for k in range(3)], dev, test)
    assert sorted(sets.values()) == [[0], [1], [2]]


@pytest.mark.parametrize(
    ("docs", "dev", "test", "message"),
    [
        ([chunked("Crew 1")] * 5, 10, 0, "too few different annotated documents: 1"),
        (
            [chunked("Crew 1"), chunked("Crew 2")],
            10,
            10,
            "documents: 2, for train and dev and test",
        ),
        ([chunked("Crew 1", UNANNOTATED)], 10, 0, "holds no annotation"),
        ([chunked("Crew 1")], 50, 50, "nothing to train on"),
    ],
)
def test_what_cannot_be_split(docs, dev, test, message):
    with pytest.raises(InputError, match=message):
        split(docs, dev, test)
