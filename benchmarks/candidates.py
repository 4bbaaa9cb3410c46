"""Time and memory of nested spans and of relations, when one document grows tenfold."""

import tracemalloc
from itertools import cycle, islice

import spacy
from scale import show_growth
from spacy.tokens import Doc

from spacy_partial.formats import read_corpus

SOURCES = {"span": "genia_nested/dev.jsonlines", "ner,relation": "conll04/train_triples.json"}
FILES = list(SOURCES.values())


def long_document(bench):
    """With no full stop, so that the whole document is one sentence."""
    for task, source in SOURCES.items():
        folder = bench.prepare(source, task)
        if not (folder / "model-best").exists():
            bench.train(folder, "train.spacy", "-o", folder)
        nlp = spacy.load(folder / "model-best")
        words = [t.text for doc in read_corpus(folder / "all.spacy", nlp) for t in doc]
        _compare(bench, task, nlp, [word for word in words if word[0].isalnum()])


def _compare(bench, task, nlp, words):
    runners = [
        (nlp, lambda size=size: Doc(nlp.vocab, words=list(islice(cycle(words), size))))
        for size in (100_000, 10_000)
    ]
    seconds, docs = bench.race(*runners, passes=3)
    found = ", ".join(f"{len(doc.ents or doc.spans['sc']):,}" for doc in docs)
    measure = f"{task}: 100,000 tokens, and 10,000"
    show_growth(f"{measure}, seconds", *seconds, "< 12x", f"entities: {found}", digits=2)
    show_growth(f"{measure}, MB", *(_peak(nlp, make()) for _, make in runners), "< 12x")


def _peak(nlp, doc):
    """The megabytes of Python and NumPy."""
    tracemalloc.start()
    nlp(doc)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
