"""The structures that a corpus offers for annotation, whether it is marked or raw."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...errors import InputError
from ...tasks import Task, Tokens
from ...tasks.corpus import StageCorpus, encode_corpus, in_batches
from ...tasks.links.stage import LinkStage
from ..information.corpus import shapes_curve
from ..information.curve import Curve
from ..questions.candidates import contexts
from ..questions.knowledge import known, with_pairs

# What raw text is taken to hold. The densities are those of PropBank's WSJ sample and of MATRES.
_N_LABELS = {"chunk": 11, "ner": 4, "tag": 17, "srl": 20}
_TOKENS_AN_ANCHOR = {"srl": 10, "temporal": 18}
_ARGUMENTS = (2, 3, 3, 2, 3)
_TRIALS = 100


class Workload(NamedTuple):
    """size, reading: a structure's mean number of labels, and of tokens to read.

    finding: the mean number of answers that it takes to find its predicate and spans, or events.
    """

    unit: str
    n_units: int
    size: float
    reading: float
    finding: float
    curve: Curve
    assumptions: list[str]


def structures(corpus: StageCorpus) -> tuple[np.ndarray, np.ndarray]:
    """Each structure's variables, which lie in a row, and the tokens that must be read for it."""
    anchors, lengths = corpus.encoded.anchors, corpus.encoded.allowed.lengths
    groups, shown = contexts(corpus.tokens, anchors)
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
    stage, marks, assumptions = task.stages[-1], [task.marks(doc) for doc in docs], []
    names = stage.labels(mark for own in marks for mark in own).union(labels)
    if not names and task.name in _N_LABELS:
        names = {f"ARG{k}" for k in range(_N_LABELS[task.name])}
        assumptions.append(f"There are {len(names)} labels. Name yours with --labels.")
    if n_marked := sum(bool(known(task, doc)) for doc in docs):
        assumptions.append(
            f"The corpus is annotated from the start, although {n_marked:,} of its {len(docs):,} "
            "documents have annotation already. To plan what is left, give only the other texts."
        )
    is_linked = isinstance(stage, LinkStage)
    linked = sum(len(doc) for doc, own in zip(docs, marks) if any(mark.link for mark in own))
    is_guessed = is_linked and linked < sum(map(len, docs)) / 2
    structure, sizes, reading, n_anchors = stage.structure(names), [], [], 0
    graphs: list[np.ndarray] = []
    for batch in in_batches(docs):
        # Only the shapes matter, so no label is kept.
        own = [task.questions(each, len(task.stages) - 1) for each in marks[batch]]
        if is_guessed:
            own = _guessed(task.name, Tokens(docs[batch]), rng)
            n_anchors += sum(map(len, own))
            own = list(with_pairs(stage, docs[batch], own))
        corpus = encode_corpus(stage, docs[batch], own, structure)
        if len(corpus.encoded.anchors):
            counts, tokens = structures(corpus)
            sizes += counts.tolist()
            reading += tokens.tolist()
            if (pairs := corpus.encoded.allowed.pairs) is not None:
                graphs += np.split(pairs, counts.cumsum()[:-1])
    if not sizes:
        raise InputError(f"{name} has too little text to hold any {stage.variables}. Give more.")
    unit = {"srl": "predicate", "temporal": "document"}.get(task.name, "sentence")
    if is_guessed:
        found = "a predicate, with two or three arguments" if task.name == "srl" else "an event"
        assumptions.append(
            f"One token in {_TOKENS_AN_ANCHOR[task.name]} is {found}, as in English news. Finding "
            "each takes as long as a label."
        )
    elif is_linked:
        assumptions.append(f"The {stage.variables} are those that the corpus marks.")
    curve = shapes_curve(structure, sizes, graphs, name, _TRIALS, rng)
    means = float(np.mean(sizes)), float(np.mean(reading)), n_anchors / len(sizes)
    return Workload(unit, len(sizes), *means, curve, assumptions)


def _guessed(task: str, tokens: Tokens, rng: np.random.Generator) -> list[list[Mark]]:
    """Random events, or predicates whose arguments are the tokens beside them."""
    marks: list[list[Mark]] = [[] for _ in tokens.docs]
    edges, step = list(zip(tokens.starts.tolist(), tokens.ends.tolist())), _TOKENS_AN_ANCHOR[task]
    rows = np.sort(rng.choice(len(tokens), round(len(tokens) / step), replace=False))
    for k, (row, doc) in enumerate(zip(rows.tolist(), tokens.owners(rows).tolist())):
        marks[doc].append(Mark("predicate" if task == "srl" else "event", *edges[row]))
        if task == "srl":
            passage = tokens.passages[row]
            near = [r for r in range(row - 3, min(row + 4, len(tokens))) if r != row]
            near = [r for r in near if tokens.passages[r] == passage]
            arguments = near[: _ARGUMENTS[k % len(_ARGUMENTS)]]
            marks[doc] += [Mark("role", *edges[r], link=edges[row]) for r in arguments]
    return marks
