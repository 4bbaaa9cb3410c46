import random

import numpy as np
import pytest
from formats.helpers import NLP, TEXT

from spacy_partial import Annotation
from spacy_partial.errors import InputError
from spacy_partial.formats.base import Notes
from spacy_partial.formats.native import docbin, jsonl
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.masking import mask_corpus
from spacy_partial.workflows.schemes import SCHEMES

VARIABLES = {"chunk": 120, "srl": 40, "temporal": 40}


def corpus(seed=0):
    """The texts, arguments and pairs are fixed. The seed picks the labels."""
    rng, docs = random.Random(seed), [NLP(TEXT) for _ in range(20)]
    for doc in docs:
        start = rng.randrange(3)
        doc.spans["chunks"] = [doc.char_span(doc[start].idx, 19, rng.choice(["NP", "VP"]))]
        roles, order = Annotation(doc, "srl").complete(), Annotation(doc, "temporal").complete()
        for argument, role in zip([doc[:2], doc[3]], rng.sample(["ARG0", "ARG1", "ARG2"], 2)):
            roles.role(doc[2], argument, role).complete(of=doc[2])
        for event in (doc[1], doc[5]):
            pair = rng.sample([doc[2], event], 2)
            order.relation(*pair, rng.choice(["BEFORE", "AFTER"]))
    return docs


def mask(docs, task, budget, scheme="espa"):
    return mask_corpus(docs, "a.spacy", TASKS[task], budget, scheme, np.random.default_rng(0))


def labelled(docs, task):
    return {(k, m) for k, doc in enumerate(docs) for m in TASKS[task].marks(doc) if m.labels}


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("task", VARIABLES)
def test_the_budget_buys_exactly_its_share_of_true_labels(task, scheme):
    docs, whole = corpus(), corpus()
    bought, notes = mask(docs, task, 50, scheme)
    mask(whole, task, 100)
    kept = labelled(docs, task)
    assert (len(kept), bought.sum(), notes) == (VARIABLES[task] / 2, VARIABLES[task] / 2, [])
    assert kept < labelled(whole, task)
    assert len({k for k, _ in kept}) == (20 if scheme == "espa" else 10)
    for other in VARIABLES.keys() - {task}:
        assert labelled(docs, other) == labelled(corpus(), other)


def test_a_whole_budget_gives_the_gold_labels():
    docs = corpus()
    for task in VARIABLES:
        mask(docs, task, 100)
    assert labelled(docs, "srl") == labelled(corpus(), "srl")
    for doc, gold in zip(docs, corpus()):
        [span] = gold.spans["chunks"]
        tags = ["O"] * span.start + [f"B-{span.label_}"] + [f"I-{span.label_}"] * (len(span) - 1)
        assert [m.labels[0] for m in TASKS["chunk"].marks(doc)] == [*tags, "O", "O"]


def test_hidden_labels_leave_no_trace():
    written = []
    for docs in (corpus(0), corpus(1)):
        for task in VARIABLES:
            mask(docs, task, 0)
        written.append((jsonl.to_bytes(docs, Notes()), docbin.to_bytes(docs)))
    assert written[0] == written[1]
    assert b'"role"' in written[0][0]


def test_marks_that_cannot_be_kept_are_named():
    docs = corpus()
    docs[0].spans["chunks"] = []
    Annotation(docs[0], "chunk").add([TASKS["chunk"].marks(docs[1])[0]._replace(start=1, end=3)])
    [note] = mask(docs, "chunk", 100)[1]
    assert "do not line up with the tokens" in note


def test_a_partial_corpus_is_refused():
    docs = corpus()
    mask(docs, "chunk", 50)
    with pytest.raises(InputError, match=r"a.spacy is not completely annotated.*--unmarked"):
        mask(docs, "chunk", 50)
