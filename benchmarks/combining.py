"""`combine` on ten times the text, and on ten times the sources."""

import numpy as np
from measuring import show

from spacy_partial import Annotation
from spacy_partial.formats import Reading, blank_pipeline, convert, write_corpora
from spacy_partial.workflows.combining.combine import combine

FILES = ["conll2003_crowd/ground_truth.txt"]
SENTENCES, SOURCES = 200, 3


def linearity(bench):
    """Each source sees all the text, and misses one gold span in five."""
    reading = Reading(blank_pipeline("en"), "ner")
    gold, rng = convert([bench.data / FILES[0]], "conll", reading), np.random.default_rng(0)

    def seconds(n_sentences, n_sources):
        docs, path = [doc.copy() for doc in gold[:n_sentences]], bench.work / "sources.spacy"
        for doc in docs:
            marks = Annotation(doc, "ner").marks
            Annotation(doc, "ner").clear().add(
                mark._replace(by=f"source{k}")
                for k in range(n_sources)
                for mark in marks
                if mark.kind != "span" or rng.random() > 0.2
            )
        write_corpora({path: docs})
        return bench.timed(combine, [path], bench.work / "combined.spacy")[0]

    seconds(SENTENCES, SOURCES)  # loads the kernels
    small = seconds(SENTENCES, SOURCES)
    for what, size in ("text", (10 * SENTENCES, SOURCES)), ("sources", (SENTENCES, 10 * SOURCES)):
        large = seconds(*size)
        measure = f"combine, seconds for ten times the {what}"
        show(measure, f"{large:.2f}", f"{small:.2f}", f"{large / small:.1f}x", "10x")
