"""Adapting a segmenter to a new domain from a word list: the first study of Tsuboi et al. 2008."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from spacy.tokens import Doc

from spacy_partial import defaults
from spacy_partial.annotation import Mark
from spacy_partial.errors import InputError
from spacy_partial.formats import blank_pipeline, read_corpus
from spacy_partial.learning import Learner, Schedule, fit
from spacy_partial.problems import Problem
from spacy_partial.structures import Scores
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.asking.occurrences import WordList, ranking, undecided, worth
from spacy_partial.workflows.masking import require_complete
from spacy_partial.workflows.sweep.records import Record
from spacy_partial.workflows.sweep.study import RECORD_VERSION

from ..component import Component

BUDGETS = (2, 5, 10, 20)  # per cent of the pool's words. Each is a round of questions.
METHODS = {
    "sentences": "Whole sentences",
    "random": "Random occurrences",
    "selected": "Selected occurrences",
    "filled": "Selected, the rest filled in",
}
RUNS_A_REPEAT = 2 + len(METHODS) * len(BUDGETS)

_TASK = TASKS["segment"]
_STAGE = _TASK.stages[0]
_EPOCHS = 6

Marks = list[list[Mark]]


class Adaptation:
    """The target's first half is the pool, and its second half the test set."""

    def __init__(self, source: Path, target: Path) -> None:
        (old, old_gold), (new, new_gold) = _read(source), _read(target)
        half = len(new) // 2
        self.pool, self.gold = new[:half], new_gold[:half]
        component = Component(_TASK, "xx", (), old)
        self._recipe, self.source = component.recipe, component.problem(old, old_gold)
        self.test = component.problem(new[half:], new_gold[half:])
        seen, words = _words(old, old_gold), _words(self.pool, self.gold)
        listed = WordList(set(words).difference(seen))
        if not listed.words:
            raise InputError(
                f"The first half of {target} has no word that {source} lacks, so the word list is "
                "empty. Give a target of several documents, from another domain."
            )
        self._unmarked = component.problem(self.pool, [[] for _ in self.pool])
        self._tokens = _STAGE.tokens(self.pool)
        self._occurrences = list(listed.occurrences(self.pool, self._tokens))
        self._gold_words = {(k, m.start, m.end) for k, marks in enumerate(self.gold) for m in marks}
        self._scorer = _STAGE.scorer(self.test)
        self.sizes = {
            "source": len(seen),
            "pool": len(words),
            "test": sum(map(len, new_gold[half:])),
            "list": len(listed.words),
            "occurrences": len(self._occurrences),
        }

    def repeat(self, repeat: int) -> Iterator[Record]:
        """Every run of one repeat, from training the source model on."""
        rng = np.random.default_rng(repeat)
        base = self._learn([], rng)

        def run(method: str, budget: int, marks: Marks) -> tuple[Learner, Record]:
            learner, said = base, self._said(marks).informative()
            if method != "source":
                said = base.complete(said) if method == "filled" else said
                learner = self._learn([said], rng, base)
            return learner, {
                "version": RECORD_VERSION,
                "method": method,
                "budget": budget,
                "repeat": repeat,
                "words": _count(marks, "word"),
                "looked_at": sum(map(len, marks)),
                "f": self._scorer(learner.best(self.test.unconstrained())).f,
            }

        unmarked: list[Marks] = [[[] for _ in self.pool] for _ in range(3)]
        sentences, random, selected = unmarked
        yield run("source", 0, sentences)[1]
        yield run("all", 100, self.gold)[1]
        adapted, order = base, rng.permutation(len(self.pool))
        for budget in BUDGETS:
            n_words = math.ceil(self.sizes["pool"] * budget / 100)
            left = n_words
            for doc in order:  # the last sentence is cut to fit
                sentences[doc] = self.gold[doc][:left]
                left -= len(sentences[doc])
            self._ask(random, n_words, None, rng)
            self._ask(selected, n_words, adapted, rng)
            adapted, record = run("selected", budget, selected)
            yield record
            for method, marks in [
                ("sentences", sentences),
                ("random", random),
                ("filled", selected),
            ]:
                yield run(method, budget, marks)[1]

    def _ask(
        self, marks: Marks, n_words: int, learner: Learner | None, rng: np.random.Generator
    ) -> None:
        """Answer from the gold, in the order of `ask`, until `marks` hold that many words."""
        problem = self._said(marks)
        found, worths = undecided(self._occurrences, problem, marks), None
        if learner:
            worths = worth(found, problem, learner.marginals(problem))
        left = n_words - _count(marks, "word")
        for chosen in ranking([each.word for each in found], worths, rng):
            if not left:
                break
            doc, start, end = position = found[chosen][:3]
            marks[doc].append(
                Mark("word" if position in self._gold_words else "reject", start, end)
            )
            left -= position in self._gold_words

    def _said(self, marks: Marks) -> Problem:
        encoded = _STAGE.encode(self._tokens, marks, self._unmarked.structure)
        return self._unmarked.given(encoded.evidence)

    def _learn(
        self, corpora: Sequence[Problem], rng: np.random.Generator, base: Learner | None = None
    ) -> Learner:
        """As a generated config does: with --base, from its saved weights and with its corpus."""
        recipe, problem = self._recipe, Problem.join([*corpora, self.source])
        if base:
            recipe = recipe._replace(model=recipe.model.copy().from_bytes(base.model.to_bytes()))
        batch_size = math.ceil(problem.n_units / defaults.BATCHES_AN_EPOCH)
        schedule = Schedule.of_epochs(_EPOCHS, batch_size, recipe.schedule.dropout)
        return fit(problem, recipe._replace(schedule=schedule), rng)


def _read(path: Path) -> tuple[list[Doc], Marks]:
    """The Docs and their words, however the corpus states those."""
    docs = read_corpus(path, blank_pipeline("xx", graphemes=True))
    tokens = _STAGE.tokens(docs)
    gold = _STAGE.encode(tokens, list(map(_TASK.marks, docs)), _STAGE.structure(()))
    require_complete(_STAGE, docs, gold, path)
    decoding = gold.structure.decode(Scores(np.zeros(gold.evidence.mask.shape)), gold.evidence)
    found = _STAGE.decode(tokens, gold, decoding)
    return docs, [[Mark("word", mark.start, mark.end) for mark in words] for words in found]


def _words(docs: Sequence[Doc], marks: Marks) -> list[str]:
    texts = [doc.text for doc in docs]
    return [text[mark.start : mark.end] for text, words in zip(texts, marks) for mark in words]


def _count(marks: Marks, kind: str) -> int:
    return sum(mark.kind == kind for doc_marks in marks for mark in doc_marks)
