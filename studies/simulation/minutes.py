"""The loop for entities, from no labels: F1 after so many modelled minutes of annotating."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from spacy.tokens import Doc

from spacy_partial.annotation import Annotation
from spacy_partial.annotation.marks import AT_RANDOM, BY_DOUBT
from spacy_partial.annotation.questions import Answer, Question, marks_of
from spacy_partial.encoders import default_encoder
from spacy_partial.learning import Learner, fit
from spacy_partial.pipeline.route import with_given_tokens
from spacy_partial.stages.corpus import encode_corpus, in_batches
from spacy_partial.tasks import Task
from spacy_partial.workflows.asking.pool import choose_questions
from spacy_partial.workflows.asking.warm_start import Start, warm_start
from spacy_partial.workflows.sweep.study import RECORD_VERSION, Run

from ..component import Component
from .oracle import Oracle

METHODS = ("chosen", "least-confident", "random")
ROUNDS = (2.5, 5, 10, 15, 20, 30, 45, 60)  # minutes, after each of which a new model is trained
REPORTED = (10, 30, 60)
_FEWEST_TOKENS = 8  # that a question is taken to cost, in asking for enough of them


def seconds_for(task: Task, n_read: int, answers: Sequence[Answer]) -> float:
    """One visit to a sentence: its reading, each single answer, and each span of a whole one."""
    n_labels = sum(1 if answer.found is None else len(answer.found) for answer in answers)
    return n_read * task.effort.token_seconds + n_labels * task.effort.label_seconds


class TimedLoop:
    """`pool` and `test` are complete. `model` is that of `spacy partial config`."""

    def __init__(
        self, task: Task, lang: str, pool: Sequence[Doc], test: Sequence[Doc], model: str
    ) -> None:
        self.task, self._stage = task, task.stages[-1]
        marks, test_marks = ([task.marks(doc) for doc in docs] for docs in (pool, test))
        self._labels = sorted(self._stage.labels(mark for said in marks for mark in said))
        self._docs = [with_given_tokens(doc, ["SENT_START"]) for doc in pool]
        self._component = Component(task, lang, self._labels, self._docs, model)
        # `annotate --encoder` both trains a frozen model and finds the first candidates.
        encoder = default_encoder(lang) if model == "frozen" else None
        self._start = warm_start(Start(encoder=encoder), None, task, self._docs, self._labels)
        self._gold = encode_corpus(self._stage, self._docs, marks, self._component.structure)
        self._oracle = Oracle(self._gold)
        self._test = self._component.problem(test, test_marks)
        self._scorer = self._stage.scorer(self._test)

    def run(self, run: Run) -> dict[str, Any]:
        points = list(self._points(run.scheme, run.repeat))
        return {"version": RECORD_VERSION, **run._asdict(), "f": points[-1]["f"], "points": points}

    def _points(self, method: str, seed: int) -> Iterator[dict[str, Any]]:
        for doc in self._docs:
            Annotation(doc, self.task.name).clear()
        rng, seconds, learner = np.random.default_rng(seed), 0.0, None
        order, done = rng.permutation(self._gold.n_units).tolist(), set[tuple]()
        counts = {"sentences": 0, "single": 0}
        for minutes in REPORTED if method == "random" else ROUNDS:
            questions: Iterable[Question]
            if method == "chosen":
                questions = self._chosen(learner, 60 * minutes - seconds, seed)
            elif method == "least-confident" and learner:
                questions = self._sentences(self._by_confidence(), BY_DOUBT)
            else:
                questions = self._sentences(order, AT_RANDOM)
            new = (question for question in questions if question.position not in done)
            for _, visit in groupby(new, lambda question: question.group):
                if seconds >= 60 * minutes:
                    break
                asked = list(visit)
                seconds += self._answer(asked)
                done.update(question.position for question in asked)
                counts["sentences" if asked[0].traits.is_whole else "single"] += len(asked)
            learner = self._learn(rng)
            score = self._scorer(learner.best(self._test.unconstrained())).f
            yield {"minutes": minutes, "seconds": seconds, **counts, "f": score}

    def _chosen(self, learner: Learner | None, seconds: float, seed: int) -> list[Question]:
        """What `ask` writes, with `--pipeline` once there is one. It is more than there is time
        for, unless most are sentences of a word or two.
        """
        count = int(seconds / (_FEWEST_TOKENS * self.task.effort.token_seconds)) + 1
        pipe = self._component.pipe if learner else None
        asked, guessers = (self._docs, self.task.name, count), self._start.guessers
        return choose_questions(
            *asked, pipe=pipe, labels=self._labels, seed=seed, guessers=guessers
        )

    def _sentences(self, units: Sequence[int], chosen: str) -> Iterator[Question]:
        tokens, starts, kind = self._gold.tokens, self._gold.evidence.starts, "sentence"
        for unit in units:
            first, last = starts[unit], starts[unit + 1] - 1
            edges = int(tokens.starts[first]), int(tokens.ends[last])
            doc = int(self._gold.owners[first])
            yield Question(
                self.task.name, kind, doc, *edges, context=edges, group=unit, chosen=chosen
            )

    def _by_confidence(self) -> list[int]:
        """The sentences, by the probability of their best labels."""
        logs = []
        for docs in (self._docs[batch] for batch in in_batches(self._docs)):
            problem, scores = self._component.pipe.beliefs(docs, self._stage, [()] * len(docs))
            structure, free = problem.structure, problem.evidence
            best = np.eye(len(structure.labels), dtype=bool)[structure.best(scores, free)]
            sums = (structure.sum(scores, allowed) for allowed in (free.with_mask(best), free))
            logs.append(np.subtract(*(each.log_z for each in sums)))
        return np.argsort(np.concatenate(logs), kind="stable").tolist()

    def _answer(self, visit: Sequence[Question]) -> float:
        """Mark the gold answers to the questions on one sentence. Returns their seconds."""
        doc, answers = self._docs[visit[0].doc], []
        for question in visit:
            answer = self._oracle(question)
            assert answer, "the pool is complete"
            answers.append(answer)
            Annotation(doc, self.task.name).add(marks_of(question, answer))
        n_read = len(self._gold.tokens.grid(visit[0].doc).touched(*visit[0].context))
        return seconds_for(self.task, n_read, answers)

    def _learn(self, rng: np.random.Generator) -> Learner:
        """As the page does: the generated config, on the Docs that have marks."""
        marked = [(doc, marks) for doc in self._docs if (marks := self.task.marks(doc))]
        problem = self._component.problem(*zip(*marked))
        learner = fit(problem, self._component.recipe, rng)
        self._component.pipe.model = learner.model
        return learner
