"""Count how many of a warm start's first 100 questions are about a real entity."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from spacy.tokens import Doc

from spacy_partial.annotation import Mark
from spacy_partial.annotation.questions import Question
from spacy_partial.errors import exiting_plainly
from spacy_partial.formats import corpus_pipeline, read_corpus
from spacy_partial.formats.terms.lists import Term
from spacy_partial.pipeline.neighbours import load
from spacy_partial.pipeline.route import with_given_tokens
from spacy_partial.tasks import get_task
from spacy_partial.workflows.asking.pool import choose_questions
from spacy_partial.workflows.asking.stock import read_label_map
from spacy_partial.workflows.asking.warm_start import Start, warm_start

Gold = Sequence[Sequence[Mark]]
_COUNT, _SEEDS = 100, 3
_HEADS = ("single questions", "on an entity", "with its edges", "sentences with an entity")


def tally(questions: Sequence[Question], gold: Gold) -> np.ndarray:
    """A count for each of `_HEADS`."""
    counts = np.zeros(len(_HEADS))
    for q in questions:
        touched = [m[1:3] for m in gold[q.doc] if m.start < q.end and q.start < m.end]
        if q.traits.is_whole:
            counts[3] += bool(touched)
        else:
            counts[:3] += 1, bool(touched), (q.start, q.end) in touched
    return counts


def examples(docs: Sequence[Doc], gold: Gold, count: int, seed: int) -> list[Term]:
    """So many different entities of each label, at random."""
    found = sorted({(d.text[m.start : m.end], m.labels) for d, g in zip(docs, gold) for m in g})
    by_label: dict[tuple[str, ...], list[Term]] = {}
    for number in np.random.default_rng(seed).permutation(len(found)):
        by_label.setdefault(found[number][1], []).append(Term(*found[number]))
    return [term for terms in by_label.values() for term in terms[:count]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path, help="a corpus with all its entities")
    parser.add_argument("--pipeline")
    parser.add_argument("--label-map", default="")
    parser.add_argument("--encoder")
    parser.add_argument("--labels", help="names in place of the corpus's, with commas")
    parser.add_argument("--examples", type=int, default=0, help="terms a label, for the encoder")
    parser.add_argument("--lang", default="en")
    options, task = parser.parse_args(), get_task("ner")
    docs = read_corpus(options.pool, corpus_pipeline(options.lang))
    gold = [[mark for mark in task.marks(doc) if mark.traits.claims] for doc in docs]
    raw = [with_given_tokens(doc, ["SENT_START"]) for doc in docs]
    named = task.stages[-1].labels(mark for marks in gold for mark in marks)
    labels = options.labels.split(",") if options.labels else sorted(named)
    start = Start(options.pipeline, read_label_map(options.label_map), options.encoder)
    nlp, counts = load(start.pipeline) if start.pipeline else None, []
    for seed in range(_SEEDS):
        if options.examples or not seed:
            terms = examples(docs, gold, options.examples, seed)
            guessers = warm_start(start, nlp, task, raw, labels, terms).guessers
        asked = choose_questions(raw, "ner", _COUNT, labels=labels, seed=seed, guessers=guessers)
        counts.append(tally(asked, gold))
    print(", ".join(f"{head}: {mean:.0f}" for head, mean in zip(_HEADS, np.mean(counts, axis=0))))


if __name__ == "__main__":
    with exiting_plainly():
        main()
