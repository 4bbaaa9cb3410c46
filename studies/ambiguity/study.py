"""Table 5 of Tsuboi et al. 2008: learn from sets of tags as they are, or choose one tag first?"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from spacy.tokens import Doc

from spacy_partial.annotation import Mark, describe_document, label_set
from spacy_partial.annotation.origin import META
from spacy_partial.errors import InputError
from spacy_partial.files import read_text
from spacy_partial.learning import Schedule, fit
from spacy_partial.problems import Problem
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.sweep.records import Record
from spacy_partial.workflows.sweep.study import RECORD_VERSION

from ..component import Component

METHODS = {
    "marginal": "keeps each set, and learns by marginal likelihood",
    "random": "chooses a tag of each set at random",
    "first": "chooses the tag that the annotator wrote first",
    "frequent": "chooses the tag that is most frequent in the trial's training data",
    "discarded": "leaves out the ambiguous sentences",
}
EPOCHS, _SENTENCES_A_BATCH = 4, 8
_TASK = TASKS["tag"]
_STAGE = _TASK.stages[0]

Sentences = list[tuple[Doc, list[Mark]]]


class AmbiguityStudy:
    """All ambiguous sentences and some clean ones to learn from, and clean ones to score on.

    written: the word/TAG file that `train` came from. Marks sort their sets, so only that file
    knows which tag came first. Without it, that method is left out.
    """

    def __init__(self, train: Sequence[Doc], held_out: Sequence[Doc], written: Path | None) -> None:
        ambiguous, clean = _divided(train)
        test = _divided(held_out)[1]
        if not (ambiguous and clean and test):
            raise InputError(
                f"The training data has {len(ambiguous):,} sentences with a set of tags and "
                f"{len(clean):,} with one tag on each token, and the test data has {len(test):,} "
                "of the latter. Give corpora with some of each."
            )
        labels = _STAGE.labels(mark for _, marks in ambiguous + clean + test for mark in marks)
        self._component = component = Component(_TASK, "en", labels, train)
        schedule = Schedule.of_epochs(EPOCHS, _SENTENCES_A_BATCH, component.recipe.schedule.dropout)
        self._recipe = component.recipe._replace(schedule=schedule)
        self.structure = component.structure
        self.ambiguous, self.clean, self.test = map(self._problem, (ambiguous, clean, test))
        self.methods = [method for method in METHODS if written or method != "first"]
        sizes = self.ambiguous.evidence.mask.sum(axis=1)
        self.sets = np.flatnonzero((sizes > 1) & np.array(_are_marked(ambiguous)))
        if written:
            self._first = [self.structure.index[tag] for tag in first_tags(ambiguous, written)]
        words, self._test_words = _words(ambiguous), _words(test)
        self.ambiguous_words = np.intersect1d(words[self.sets], self._test_words)
        if not len(self.ambiguous_words):
            raise InputError(
                "No word that has a set of tags occurs in the test data, so there is no APA. Give "
                "a larger test corpus of the same domain."
            )

    def runs(self, sizes: Sequence[int], trials: int) -> list[tuple[int, int, str]]:
        available = self.clean.n_units
        if trials < 1 or not 0 < min(sizes) <= max(sizes) <= available:
            raise InputError(
                f"Cannot run {trials} trials with {list(sizes)} clean sentences. Give 1 trial or "
                f"more, and 1 to {available:,} sentences."
            )
        return [(s, t, m) for s in sorted(set(sizes)) for t in range(trials) for m in self.methods]

    def run(self, size: int, trial: int, method: str) -> Record:
        """The methods of a trial share their clean sentences, and so can be compared in pairs."""
        rng = np.random.default_rng([size, trial])
        clean = self.clean.take(rng.permutation(self.clean.n_units)[:size])
        # A generator of its own leaves the methods the same order of training too.
        ambiguous = self.resolved(method, clean, rng.spawn(1)[0])
        problem = clean if method == "discarded" else Problem.join([clean, ambiguous])
        learner = fit(problem, self._recipe, rng)
        right = learner.best(self.test.unconstrained()) == self.test.evidence.mask.argmax(axis=1)
        return {
            "version": RECORD_VERSION,
            "clean_sentences": size,
            "trial": trial,
            "method": method,
            "accuracy": float(right.mean()),
            "apa": apa(right, self._test_words, self.ambiguous_words),
        }

    def resolved(self, method: str, clean: Problem, rng: np.random.Generator) -> Problem:
        """The ambiguous sentences, with the tag that the method chooses from each set."""
        mask = self.ambiguous.evidence.mask.copy()
        if method == "first":
            chosen = np.array(self._first)
        elif method == "random":
            chosen = np.where(mask[self.sets], rng.random(mask[self.sets].shape), -1).argmax(axis=1)
        elif method == "frequent":
            counts = clean.evidence.mask.sum(axis=0) + mask[mask.sum(axis=1) == 1].sum(axis=0)
            chosen = np.where(mask[self.sets], counts, -1).argmax(axis=1)
        else:
            return self.ambiguous
        mask[self.sets] = np.eye(mask.shape[1], dtype=bool)[chosen]
        return self.ambiguous.with_mask(mask)

    def _problem(self, sentences: Sentences) -> Problem:
        docs, marks = zip(*sentences)
        return self._component.problem(docs, marks)


def apa(right: np.ndarray, words: np.ndarray, ambiguous_words: np.ndarray) -> float:
    """The mean, over the ambiguous words, of the accuracy on each one's occurrences."""
    return float(np.mean([right[words == word].mean() for word in ambiguous_words]))


def first_tags(sentences: Sentences, written: Path) -> Iterator[str]:
    """The tag written first in each set, from the lines that `convert` recorded."""
    lines = dict(enumerate(read_text(written).split("\n"), start=1))
    for doc, marks in sentences:
        line = lines.get(doc.user_data.get(META, {}).get("line"), "")
        tags = [piece.rpartition("/")[2] for piece in line.split() if "/" in piece]
        sets = [tag.split("|") for tag in tags if "|" in tag.strip("|")]
        if list(map(label_set, sets)) != [m.labels for m in sorted(marks) if len(m.labels) > 1]:
            raise InputError(
                f"{written} lacks the sets of {describe_document(doc)}. Give the word/TAG file "
                "that the training corpus was converted from."
            )
        yield from (members[0] for members in sets)


def _divided(docs: Sequence[Doc]) -> tuple[Sentences, Sentences]:
    """Those with a set of tags, and those with one tag on each token."""
    ambiguous, clean = [], []
    for doc in docs:
        marks = _TASK.marks(doc)
        if any(len(mark.labels) > 1 for mark in marks):
            ambiguous.append((doc, marks))
        elif marks and all(_are_marked([(doc, marks)])):
            clean.append((doc, marks))
    return ambiguous, clean


def _are_marked(sentences: Sentences) -> list[bool]:
    flags = []
    for doc, marks in sentences:
        starts = {mark.start for mark in marks}
        flags += [token.idx in starts for token in doc if not token.is_space]
    return flags


def _words(sentences: Sentences) -> np.ndarray:
    lower = [token.lower for doc, _ in sentences for token in doc if not token.is_space]
    return np.array(lower, dtype=np.uint64)
