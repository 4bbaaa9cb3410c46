"""Time and memory on one document with many events, at two sizes ten times apart.

python benchmarks/many_events.py outputs/time/model-best outputs/time/test.spacy
"""

import argparse
import math
import time
import tracemalloc
from itertools import cycle
from pathlib import Path

import spacy
from spacy.tokens import Doc

from spacy_partial import Annotation
from spacy_partial.formats import read_corpus


def measure(nlp, make_doc):
    """Seconds, and then the peak megabytes of Python and NumPy, which slows the run.

    The best of three, since one full collection of garbage takes longer than 100 events.
    """
    seconds = math.inf
    for _ in range(3):
        doc, start = make_doc(), time.perf_counter()
        doc = nlp(doc)
        seconds = min(seconds, time.perf_counter() - start)
    again = make_doc()
    tracemalloc.start()
    nlp(again)
    megabytes = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return doc, f"{seconds:6.2f} s {megabytes:6.0f} MB"


def events(nlp, corpus):
    def with_events(size):
        docs, left = [], size
        for source in cycle(corpus):
            marks = [m for m in Annotation(source, "temporal").marks if m.kind == "event"][:left]
            docs.append(Annotation(source.copy(), "temporal").clear().add(marks).doc)
            if not (left := left - len(marks)):
                return Doc.from_docs(docs, exclude=["user_data"])

    nlp(with_events(100))
    for size in (100, 1_000):
        doc, cost = measure(nlp, lambda size=size: with_events(size))
        pairs = len(doc._.temporal_relations)
        print(f"{size:7,} events {cost}  {pairs:,} pairs; proven best: {doc._.temporal_is_best}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline", help="a trained temporal pipeline")
    parser.add_argument("corpus", type=Path, help="its test set, for text")
    arguments = parser.parse_args()
    pipeline = spacy.load(arguments.pipeline)
    events(pipeline, read_corpus(arguments.corpus, pipeline))
