"""Keeping what a base pipeline does well, while it is adapted to a new corpus.

A few corrections in a new domain teach rules, such as "a capitalised word is a drug", that are
wrong in the old one. So the earlier label of a *settled* word is much harder to overturn: a word
that the earlier pipeline met in its own training, and that no mark in our corpus is about.
"""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..annotation import Mark
from ..annotation.restricting import denies_all
from ..errors import listing
from ..features.tokens import Tokens
from ..features.words import word_attributes
from ..problems import Problem
from ..stages import MarksByDoc, Stage
from .examples.gold import TrainingData

FIRMNESS = 8.0  # nats in favour of a settled word's earlier label


def known_words(vocab: Vocab, n_strings: int) -> str:
    """Checksums of a vocabulary's first strings. A trained pipeline keeps all that it has met."""
    strings = [string for string in islice(vocab.strings, n_strings) if string.strip()]
    return _packed(word_attributes(strings, ("word",))[:, 0].astype("<u4"))


def without_marked(settled: str, docs: Sequence[Doc], marks: MarksByDoc) -> str:
    """The settled words, less those that a mark is about, in any of their usual cases."""
    marked = {
        spelling
        for doc, doc_marks in zip(docs, marks)
        for mark in doc_marks
        if not mark.traits.exhaustive
        for token in doc.char_span(mark.start, mark.end, alignment_mode="expand") or ()
        for spelling in (token.text, token.text.lower(), token.text.capitalize())
    }
    checksums = word_attributes(sorted(marked), ("word",))[:, 0].astype("<u4")
    return _packed(np.setdiff1d(_unpacked(settled), checksums))


def favouring_settled(problem: Problem, stage: Stage, tokens: Tokens, settled: str) -> Problem:
    """The problem, with log-weights for the earlier labels of the settled words."""
    correction, checksums = stage.features.correction, _unpacked(settled)
    if not correction or not len(checksums):
        return problem
    words = tokens.attributes(["word"])[problem.anchors[:, 0], 0].astype("<u4")
    is_settled = checksums[checksums.searchsorted(words) % len(checksums)] == words
    earlier = stage.features.read(tokens, problem, [correction.column]).columns[:, 0]
    log_weights = np.zeros(problem.evidence.mask.shape)
    for value in np.unique(earlier[is_settled]).tolist():
        if (label := correction.kept_as(problem.structure, value)) is not None:
            log_weights[is_settled & (earlier == value), label] = FIRMNESS
    return problem.given(replace(problem.evidence, log_weights=log_weights))


def keep_unnamed_labels(
    data: TrainingData, labels: Sequence[str], marks: Sequence[Mark]
) -> str | None:
    """A corpus that never names some of the base's `labels` was not annotated for those.

    Returns what to tell the user, if that changes what the marks say.
    """
    named = data.task.stages[-1].labels(marks)
    unnamed = set(labels) - named
    if not (data.task.is_search and named and unnamed and any(map(denies_all, marks))):
        return None
    data.restrict(tuple(sorted(named)), unnamed)
    return (
        f"The complete documents never use the base's {listing(sorted(unnamed), 30)}. So that "
        "these labels are not forgotten, unmarked text counts only against "
        f"{listing(sorted(named), 30)}, as after `spacy partial convert --own-labels`. If the text "
        "really has none of them, name them in a complete mark."
    )


def _packed(checksums: np.ndarray) -> str:
    return b64encode(np.unique(checksums).tobytes()).decode()


@lru_cache(maxsize=4)
def _unpacked(settled: str) -> np.ndarray:
    return np.frombuffer(b64decode(settled), dtype="<u4")
