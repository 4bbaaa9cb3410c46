"""The annotation loop with gold answers: ask, learn, score, and ask again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from spacy_partial.annotation import Mark
from spacy_partial.annotation.questions import marks_of
from spacy_partial.features.tokens import Tokens
from spacy_partial.learning import Learner
from spacy_partial.objectives import MarginalLikelihood
from spacy_partial.problems import Problem
from spacy_partial.structures import Allowed, Order, Scores, SpanTags
from spacy_partial.tasks import get_task
from spacy_partial.workflows.asking.candidates import Candidates, choose, contexts
from spacy_partial.workflows.sweep.study import RECORD_VERSION, Run, Study

from .oracle import Oracle

READINGS = (0.0, 0.1, 0.3)
CHOSEN = {f"chosen-{reading:g}": reading for reading in READINGS}
METHODS = ("all", *CHOSEN, "espa", "least-confident", "random")
NEAR = 0.005  # of F1: this close to the fully supervised model is the goal

# Per cent of the pool's labels: at the start, after each round, and for methods without rounds
START = 1
ROUNDS = (2, 3, 4, 6, 8, 10, 12, 14, 17, 20, 25, 30, 36, 43, 50, 60, 70, 85, 100)
DRAWS = (3, 10, 20, 35, 50, 65, 80, 100)


@dataclass
class _Progress:
    """What the annotator has said, and the work so far."""

    mask: np.ndarray
    answers: int = 0
    read: int = 0
    visits: int = 0
    asked: set[tuple] = field(default_factory=set)


class Simulation:
    """`study`: its pool is asked about, and its initial set is not used.

    gold: the pool's last stage, with its Docs. marks: the pool's gold marks.
    """

    def __init__(self, study: Study, gold: Problem, marks: Sequence[Sequence[Mark]]) -> None:
        # Every method gets the same loss, even where its answers are mostly on spans.
        recipe = study.recipe._replace(objective=MarginalLikelihood(study.recipe.objective.l2))
        self.study, self._gold, self._oracle = replace(study, recipe=recipe), gold, Oracle(gold)
        task = get_task(study.task)
        self._given = [task.given(doc_marks, len(task.stages) - 1) for doc_marks in marks]
        groups, shown = contexts(gold.tokens, gold.anchors)
        self._sentences = np.unique(groups, return_inverse=True)[1]
        self._sizes = np.bincount(self._sentences)
        self._lengths = np.zeros_like(self._sizes)
        np.maximum.at(self._lengths, self._sentences, np.diff(shown)[:, 0])
        self.n_labels = len(groups)

    def run(self, run: Run, goal: float) -> dict[str, Any]:
        """Points on a method's curve, until two in a row reach `goal`."""
        points: list[dict[str, Any]] = []
        for point in self._points(run.scheme, run.repeat):
            points.append(point)
            if len(points) > 1 and min(points[-2]["f"], points[-1]["f"]) >= goal:
                break
        return {"version": RECORD_VERSION, **run._asdict(), "f": points[-1]["f"], "points": points}

    def _points(self, method: str, repeat: int) -> Iterator[dict[str, Any]]:
        """Within a repeat, every method starts from the same few complete sentences."""
        rng = np.random.default_rng([self.study.seed, repeat])
        order = rng.permutation(len(self._sizes))
        start = _Progress(np.ones_like(self._gold.evidence.mask))
        self._complete(start, order, self._count(100 if method == "all" else START))
        state, learner = start, self._learn(start, rng)
        yield (point := self._point(start, learner))
        has_rounds = method in (*CHOSEN, "least-confident")
        for share in () if method == "all" else ROUNDS if has_rounds else DRAWS:
            if not has_rounds:  # drawn at one go, so that no sentence is read twice
                state = replace(start, mask=start.mask.copy(), asked=set())
            count = self._count(share) - (point["labels"] if has_rounds else start.answers)
            if count <= 0:
                continue
            if method == "random":
                self._complete(state, order, count)
            elif method == "espa":
                self._ask(state, count, None, 0.0, rng)
            elif method == "least-confident":
                self._complete(state, self._by_confidence(learner), count)
            else:
                scores = learner.scores(self.study.pool)
                self._ask(state, count, scores, CHOSEN[method], rng)
            learner = self._learn(state, rng)
            yield (point := self._point(state, learner))

    def _count(self, share: float) -> int:
        return max(round(self.n_labels * share / 100), 1)

    def _allowed(self, state: _Progress) -> Allowed:
        return self._gold.evidence.with_mask(state.mask)

    def _complete(self, state: _Progress, order: np.ndarray, count: int) -> None:
        """Annotate whole sentences in this order, until they hold `count` labels."""
        gold = self._gold.evidence.mask
        order = order[np.isin(order, self._sentences[(state.mask != gold).any(axis=1)])]
        taken = order[: np.searchsorted(self._sizes[order].cumsum(), count) + 1]
        rows = np.isin(self._sentences, taken)
        state.mask[rows] = gold[rows]
        state.answers += int(rows.sum())
        state.read += int(self._lengths[taken].sum())
        state.visits += len(taken)

    def _ask(
        self,
        state: _Progress,
        count: int,
        scores: Scores | None,
        reading: float,
        rng: np.random.Generator,
    ) -> None:
        """What `ask` does, and then what `convert` does with the answers."""
        stage, tokens = self.study.stage, cast(Tokens, self._gold.tokens)
        candidates = Candidates(self.study.task, stage, self._gold.with_mask(state.mask), scores)
        candidates.restrict(state.asked, keep=False)
        questions = choose([candidates], count, reading, rng)
        marks = [list(given) for given in self._given]
        for question in questions:
            answer = self._oracle(question)
            marks[question.doc] += marks_of(question, answer) if answer else []
            if not answer or len(answer.labels) > 1:
                state.asked.add(question.position)
        state.mask &= stage.encode(tokens, marks, self._gold.structure).evidence.mask
        state.answers += len(questions)
        for doc, (start, end) in {q.group: (q.doc, q.context) for q in questions}.values():
            starts = tokens.starts[tokens.rows(doc)]
            state.read += int(starts.searchsorted(end) - starts.searchsorted(start))
            state.visits += 1

    def _by_confidence(self, learner: Learner) -> np.ndarray:
        """The sentences, by the probability of their best labels."""
        structure, free = self._gold.structure, self._gold.evidence.unconstrained()
        scores = learner.scores(self.study.pool)
        sums = structure.sum(scores, free)
        if isinstance(structure, Order):  # its unit is a document, and its sum is pair by pair
            logs = np.log(sums.marginals.labels.max(axis=1))
        else:
            best = np.eye(len(structure.labels), dtype=bool)[structure.best(scores, free)]
            by_unit = structure.sum(scores, free.with_mask(best)).log_z - sums.log_z
            logs = np.repeat(by_unit / np.maximum(free.lengths, 1), free.lengths)
        return np.argsort(np.bincount(self._sentences, logs), kind="stable")

    def _learn(self, state: _Progress, rng: np.random.Generator) -> Learner:
        return self.study.learn_from(self._allowed(state), rng)

    def _point(self, state: _Progress, learner: Learner) -> dict[str, Any]:
        """Among spans, `labels` counts every token whose tag the answers give or imply."""
        structure, labels = self._gold.structure, state.answers
        if isinstance(structure, SpanTags):
            bio = np.array(structure.answers)[:, None] == np.unique(structure.answers)
            possible = structure.possible(self._allowed(state)).astype(np.float32)
            decided = np.count_nonzero(possible @ bio, axis=1) == 1
            labels = max(labels, int(decided.sum()))
        work = {"answers": state.answers, "read": state.read, "visits": state.visits}
        return {"labels": labels, **work, "f": self.study.score(learner)}
