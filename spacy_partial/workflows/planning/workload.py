"""The structures that a corpus offers for annotation, whether it is marked or raw."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ...errors import InputError
from ...features.tokens import Tokens
from ...problems import Problem
from ...stages import MarksByDoc
from ...stages.corpus import encode_corpus, in_batches
from ...tasks import Task
from ..asking.candidates import contexts
from ..asking.knowledge import known
from ..information.corpus import shapes_curve
from ..information.curve import Curve

_TRIALS = 100
_FEWEST_SPANS = 20


class Workload(NamedTuple):
    """size, reading: a structure's mean number of labels, and of tokens to read.

    finding: the mean number of answers that it takes to find its predicate and spans, or events.
    charged: the share of the labels that take time. Nobody marks each token outside an entity.
    """

    unit: str
    n_units: int
    size: float
    reading: float
    finding: float
    curve: Curve
    assumptions: list[str]
    charged: float = 1.0


def structures(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Each structure's variables, which lie in a row, and the tokens that must be read for it."""
    anchors, lengths = problem.anchors, problem.evidence.lengths
    groups, shown = contexts(problem.tokens, anchors)
    if anchors.shape[1] == 1:  # a unit may be a whole document, but a person reads sentences
        sizes = np.unique(groups, return_counts=True)[1]
        return sizes, sizes
    sizes = lengths[lengths > 0]
    starts = sizes.cumsum() - sizes
    return sizes, np.maximum.reduceat(shown[:, 1], starts) - np.minimum.reduceat(
        shown[:, 0], starts
    )


def workload(
    docs: Sequence[Doc], name: object, task: Task, labels: Collection[str], rng: np.random.Generator
) -> Workload:
    stage, marks, assumptions = (
        task.stages[-1],
        [task.marks(doc) + task.context(doc) for doc in docs],
        [],
    )
    names = stage.labels(chain.from_iterable(marks)).union(labels)
    if not names and task.effort.n_labels:
        names = {f"ARG{k}" for k in range(task.effort.n_labels)}
        assumptions.append(f"There are {len(names)} labels. Name yours with --labels.")
    if n_marked := sum(len(known(task, doc)) > len(task.context(doc)) for doc in docs):
        assumptions.append(
            f"The corpus is annotated from the start, although {n_marked:,} of its {len(docs):,} "
            "documents have annotation already. To plan what is left, give only the other texts."
        )
    is_linked = stage.mark.needs_link
    linked = sum(
        len(doc)
        for doc, given in zip(docs, marks)
        if task.context(doc) or any(m.link for m in given)
    )
    is_guessed = is_linked and linked < sum(map(len, docs)) / 2
    structure, sizes, reading, n_anchors = stage.structure(names), [], [], 0
    graphs: list[np.ndarray] = []
    for batch in in_batches(docs):
        # Only the shapes matter, so no label is kept.
        given = [task.given(each, len(task.stages) - 1) for each in marks[batch]]
        if is_guessed:
            given = task.guess_links(Tokens(docs[batch]), rng)
            n_anchors += sum(map(len, given))
            given = list(map(list, task.to_ask(stage, docs[batch], given)))
        problem = encode_corpus(stage, docs[batch], given, structure)
        if len(problem):
            counts, tokens = structures(problem)
            sizes += counts.tolist()
            reading += tokens.tolist()
            if (pairs := problem.evidence.pairs) is not None:
                graphs += np.split(pairs, counts.cumsum()[:-1])
    if not sizes:
        raise InputError(f"{name} has too little text to hold any {stage.variables}. Give more.")
    if is_guessed:
        assumptions.append(
            f"{task.effort.guess}, as in English news. Finding each takes as long as a label."
        )
    elif is_linked:
        assumptions.append(f"The {stage.variables} are those that the corpus marks.")
    curve = shapes_curve(structure, sizes, graphs, name, _TRIALS, rng)
    means = float(np.mean(sizes)), float(np.mean(reading)), n_anchors / len(sizes)
    charged = 1.0
    if task.effort.spans:
        charged, origin = _spans_a_token(task, docs, marks)
        assumptions.append(
            f"Only marking a span counts as a label's time, and other tokens are only read. There "
            f"is a span in {1 / charged:.0f} tokens ({origin})."
        )
        charged *= means[1] / means[0]  # a token may begin several candidates
    return Workload(task.effort.unit, len(sizes), *means, curve, assumptions, charged)


def _spans_a_token(task: Task, docs: Sequence[Doc], marks: MarksByDoc) -> tuple[float, str]:
    """Counted where a person was complete, unless a model chose the place for its spans."""
    n_spans = n_tokens = 0
    for doc, said in zip(docs, marks):
        by_people = [mark for mark in said if mark.source == "person"]
        regions = [m for m in by_people if m.traits.exhaustive and not m.labels and not m.chosen]
        if regions:
            starts = {mark.start for mark in by_people if mark.traits.claims}
            seen = [t.idx for t in doc if any(m.start <= t.idx < m.end for m in regions)]
            n_spans, n_tokens = n_spans + len(starts.intersection(seen)), n_tokens + len(seen)
    if n_spans < _FEWEST_SPANS:
        return task.effort.spans, "a guess: annotate some sentences completely to count yours"
    return n_spans / n_tokens, "as in the complete passages"
