"""The stage that gives each token one label."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from spacy.tokens import Doc

from ..annotation import Mark
from ..annotation.kinds import TAG
from ..annotation.marks import by_precedence
from ..annotation.questions import QuestionKind
from ..errors import InputError, listing
from ..features import presets
from ..features.columns import FeatureSet
from ..features.tokens import Tokens
from ..problems import Problem, Skipped
from ..structures import Allowed, Assignment, Chain, Decoding, Structure
from .base import Comparison, MarksByDoc, Stage
from .constraints import MISALIGNED, Constraint, constrain
from .counts import Counts, Verdict, count_links, label_scorer, label_sets, link_verdicts
from .findings import findings_by_doc

MAX_TAGS = 2_000
MAX_TAGS_WITH_TRANSITIONS = 150  # they cost time in proportion to the square of the number

TAG_QUESTION = QuestionKind("tag", TAG, "Which tag has {here}?", "Is {here} tagged {label}?")


@lru_cache(maxsize=32)
def _structure(labels: tuple[str, ...]) -> Structure:
    if len(labels) > MAX_TAGS:
        raise InputError(
            f"There are {len(labels):,} tags ({listing(labels, 5)}), and at most {MAX_TAGS:,} fit. "
            "Check that this column holds tags, or merge the rare ones."
        )
    return Chain(labels) if len(labels) <= MAX_TAGS_WITH_TRANSITIONS else Assignment(labels, ())


class TagStage(Stage):
    """A variable for each token. `findings` is what messages call the labels, such as "tags"."""

    variables, layout = "tokens", "tokens"
    mark, mark_kinds, question = TAG, (TAG,), TAG_QUESTION

    def __init__(self, name: str, findings: str, features: FeatureSet | None = None) -> None:
        self.name, self.findings = name, findings
        self.features = features or FeatureSet(presets.TAGS)

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return {label for mark in marks for label in mark.labels}

    def structure(self, labels: Iterable[str]) -> Structure:
        return _structure(tuple(sorted(set(labels))) or ("X",))

    def encode(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        constraints, skipped = [], []
        for doc, doc_marks in enumerate(marks):
            if not doc_marks:
                continue
            grid, offset = tokens.grid(doc), int(tokens.offsets[doc])
            for mark in doc_marks:
                placed = grid.exactly(mark.start, mark.end)
                if placed and len(placed) == 1:
                    labels = frozenset(structure.index[label] for label in mark.labels)
                    constraints.append(Constraint(doc, mark, offset + placed[0], (labels,)))
                else:
                    skipped.append(Skipped(doc, mark, MISALIGNED))
        starts = np.flatnonzero(tokens.opens_sentence)
        mask = np.ones((len(tokens), len(structure.labels)), dtype=bool)
        free = Allowed(np.diff(starts, append=len(tokens)), mask)
        allowed, overridden = constrain(structure, free, constraints, tokens.docs, reach=1)
        anchors = np.arange(len(tokens))[:, None]
        return Problem(self.name, structure, tokens, anchors, allowed, skipped=skipped + overridden)

    def decode(self, tokens: Tokens, problem: Problem, decoding: Decoding) -> MarksByDoc:
        names, rows = [(label,) for label in problem.structure.labels], np.arange(len(tokens))
        return findings_by_doc(TAG.name, tokens, (rows, rows), names, *decoding[:2], tokens.offsets)

    def masked(self, problem: Problem, mask: np.ndarray, gold: MarksByDoc) -> list[list[Mark]]:
        return tag_marks(problem, mask)

    def scorer(self, gold: Problem) -> Callable[[np.ndarray], Counts]:
        return label_scorer(gold.evidence, None)

    def comparison(self, name: str) -> Comparison:
        return Comparison(name, self.findings, self, _count, _verdicts, measure="acc")


def tag_marks(problem: Problem, mask: np.ndarray) -> list[list[Mark]]:
    """A tag mark on each token that the mask says anything about."""
    known, answers = np.flatnonzero(~mask.all(axis=1)), np.array(problem.structure.answers)
    rows, tokens = problem.anchors[known, 0], problem.tokens
    marks = [
        Mark(TAG.name, start, end, tuple(sorted(set(answers[allowed].tolist()))))
        for start, end, allowed in zip(
            tokens.starts[rows].tolist(), tokens.ends[rows].tolist(), mask[known]
        )
    ]
    return problem.by_doc(known, marks)


def _count(
    docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Sequence[str]
) -> Counts:
    """A tag in the gold set is right. A gold token that the tokenizer missed is wrong."""
    counts = Counts()
    for doc, marked, found in zip(docs, gold, predicted):
        said, tags = _by_offsets(marked, found)
        n_tokens = max(sum(not token.is_space for token in doc), len(said))
        counts += replace(count_links(said, tags), variables=n_tokens)
    return counts


def _verdicts(
    docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Sequence[str]
) -> list[Verdict]:
    return [
        Verdict(doc, start, end, tags, outcome)
        for doc, (marked, found) in enumerate(zip(gold, predicted))
        for (start, end), tags, outcome in link_verdicts(*_by_offsets(marked, found))
    ]


def _by_offsets(gold: Sequence[Mark], found: Sequence[Mark]) -> tuple[dict, dict]:
    """A tag is scored like a link with one end."""
    said = label_sets((mark[1:3], mark.labels) for mark in by_precedence(gold))
    return said, {mark[1:3]: mark.labels[0] for mark in found}
