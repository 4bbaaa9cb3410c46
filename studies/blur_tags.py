"""Blur a share of a corpus's tags into pairs: the gold tag and a random other one."""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

from spacy.tokens import Doc

from spacy_partial import Annotation, InputError
from spacy_partial.annotation import label_set
from spacy_partial.errors import exiting_plainly
from spacy_partial.formats import blank_pipeline, read_corpus, write_corpora
from spacy_partial.formats.corpus import CORPUS, check_corpus_name, corpus_files
from spacy_partial.overwriting import refuse_overwriting
from spacy_partial.tasks import TASKS


def blur(docs: Sequence[Doc], share: float, rng: random.Random) -> int:
    """Returns how many tags it blurs. The Docs keep no ordinary gold that would give them away."""
    task = TASKS["tag"]
    gold = [task.marks(doc) for doc in docs]
    tags = sorted({tag for marks in gold for mark in marks for tag in mark.labels})
    if len(tags) < 2:
        raise InputError(f"The corpus has {len(tags)} different tags. Give one with two or more.")
    others = {tag: [other for other in tags if other != tag] for tag in tags}
    single = [(marks, k) for marks in gold for k, mark in enumerate(marks) if len(mark.labels) == 1]
    chosen = rng.sample(single, round(share * len(single)))
    for marks, k in chosen:
        pair = [*marks[k].labels, rng.choice(others[marks[k].labels[0]])]
        marks[k] = marks[k]._replace(labels=label_set(pair))
    for doc, marks in zip(docs, gold):
        task.hide(doc)
        Annotation(doc, task.name).add(marks)
    return len(chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--share", type=float, default=1 / 3, help="default: a third")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not 0 <= arguments.share <= 1:
        parser.error(f"--share is {arguments.share}. Give 0 to 1.")
    check_corpus_name(arguments.output)
    refuse_overwriting(corpus_files(arguments.corpus), arguments.output, CORPUS)
    docs = read_corpus(arguments.corpus, blank_pipeline("xx"))
    count = blur(docs, arguments.share, random.Random(arguments.seed))
    write_corpora({arguments.output: docs})
    print(f"Wrote {arguments.output}, with {count:,} tags blurred into pairs.")


if __name__ == "__main__":
    with exiting_plainly():
        main()
