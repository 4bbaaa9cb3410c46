"""Made-up sources that mark the toy corpus with known rates of mistakes."""

from functools import partial

import numpy as np
from pipeline.toy import stories

from spacy_partial import Mark
from spacy_partial.pipeline.consensus import consensus, judge
from spacy_partial.pipeline.trials import text_trials
from spacy_partial.tasks import get_task


def gold_corpus(nlp, name, count):
    """The task, Docs with no marks, and their gold."""
    task, docs = get_task(name), stories(nlp, [name], count)
    return task, docs, [task.take_marks(doc) for doc in docs]


def mislabelled(gold, by, rate, seed, source="person"):
    """Each labelled mark gets another label at this rate."""
    rng = np.random.default_rng(seed)
    labels = sorted({mark.labels for given in gold for mark in given if mark.labels})

    def made(mark):
        others = [each for each in labels if each != mark.labels]
        if mark.labels and rng.random() < rate:
            mark = mark._replace(labels=others[rng.integers(len(others))])
        return mark._replace(by=by, source=source)

    return [list(map(made, given)) for given in gold]


def together(*sources):
    return [[mark for given in each for mark in given] for each in zip(*sources)]


def combined(task, docs, marks, vote=False):
    text_model = None if vote else partial(text_trials, task, "en", None)
    return consensus(marks, judge(task, docs, marks, text_model))


def findings(marks):
    return {
        (k, Mark(*m[:4], link=m.link))
        for k, given in enumerate(marks)
        for m in given
        if m.traits.claims and m.labels
    }


def f1(marks, gold):
    ours, theirs = findings(marks), findings(gold)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))
