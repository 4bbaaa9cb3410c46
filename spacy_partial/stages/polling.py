"""From the marks of several makers to votes on one stage's variables, and back to single marks."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from spacy.tokens import Doc

from ..annotation import Mark
from ..annotation.marks import IN_REVIEW
from ..features.tokens import Tokens
from ..learning.votes import SILENT, Votes
from ..problems import Problem, Skipped
from ..progress import progress
from ..structures import Decoding
from .base import MarksByDoc, Stage
from .corpus import in_batches
from .weighing import EMPHASIS, Weight

Ballots = Sequence[dict[str, list[Mark]]]  # for each Doc, the marks of each source


class Poll:
    """One stage of a corpus. `sure` lays out the variables, and is the problem's evidence.

    parts: the tokens and the problem of each batch of Docs.
    skipped: the marks that could not vote.
    variables: given a Doc's number and a mark, those that it is about.
    names: of the sources, by their number in `votes`.
    """

    def __init__(self, stage: Stage, docs: Sequence[Doc], sure: MarksByDoc, ballots: Ballots):
        self.stage, self.ballots = stage, ballots
        self.names = list(dict.fromkeys(chain.from_iterable(ballots)))
        structure = stage.structure_for(chain(sure, *(given.values() for given in ballots)))
        frames = [
            [*marks, *stage.placeholders(chain.from_iterable(given.values()))]
            for marks, given in zip(sure, ballots)
        ]
        self.parts: list[tuple[Tokens, Problem]] = []
        self.skipped: list[Skipped] = []
        self._sets = {np.ones(len(structure.labels), dtype=bool).tobytes(): SILENT}
        self._numbers = {name: number for number, name in enumerate(self.names)}
        rows: list[tuple[np.ndarray, ...]] = [(*np.zeros((3, 0), dtype=np.int64), np.zeros(0))]
        checked, n_earlier, batches = [], 0, list(in_batches(docs))
        for batch in progress(batches, "Batches of marks compared", len(batches)):
            tokens = stage.tokens(docs[batch])
            problem = stage.encode(tokens, frames[batch], structure)
            if frames[batch] != sure[batch] and not np.any(problem.evidence.log_weights):
                problem = problem.given(problem.evidence.unweighted())
            self.parts.append((tokens, problem))
            checked.append(np.zeros(len(problem), dtype=bool))
            variables, said, _ = self._read(tokens, problem, sure[batch], batch.start)
            checked[-1][variables] = said != SILENT
            for name in dict.fromkeys(chain.from_iterable(ballots[batch])):
                marks = [given.get(name, []) for given in ballots[batch]]
                variables, *vote = self._read(tokens, problem, marks, batch.start)
                rows.append(
                    (np.full(len(variables), self._numbers[name]), variables + n_earlier, *vote)
                )
            n_earlier += len(problem)
        self.problem = Problem.join([problem for _, problem in self.parts])
        self.variables = stage.locator(self.problem)
        columns = list(map(np.concatenate, zip(*rows)))
        order = np.lexsort((columns[1], columns[0]))
        sets = np.array([np.frombuffer(key, dtype=bool) for key in self._sets])
        sources, variables, said, strengths = (column[order] for column in columns)
        reviewed = np.array([any(m.chosen == IN_REVIEW for m in given) for given in sure])
        kinds = {name: marks[0].source for given in ballots for name, marks in given.items()}
        self.votes = Votes(
            self.problem,
            sources,
            variables,
            said,
            strengths,
            sets,
            np.concatenate(checked),
            np.concatenate(checked) & ~reviewed[self.problem.owners],
            np.array([kinds[name] for name in self.names], dtype=str),
        )

    def findings(self, decoding: Decoding) -> list[list[Mark]]:
        """A label for each variable, as marks for each Doc."""
        found: list[list[Mark]] = []
        first = 0
        for tokens, part in self.parts:
            rows, first = slice(first, first + len(part)), first + len(part)
            labels = Decoding(decoding.labels[rows], decoding.probabilities[rows])
            found += map(
                list, self.stage.decode(tokens, part, labels) if len(part) else [[]] * tokens.n_docs
            )
        return found

    def votes_of(self, name: str, variables: Sequence[int]) -> np.ndarray:
        """The rows of `votes` for a source and these variables, where it has any."""
        wanted = self._numbers[name] * len(self.problem) + np.array(variables, dtype=np.int64)
        rows = self._keys.searchsorted(wanted) % max(len(self._keys), 1)
        return rows[self._keys[rows] == wanted] if len(self._keys) else rows[:0]

    @cached_property
    def _keys(self) -> np.ndarray:
        return self.votes.sources * len(self.problem) + self.votes.variables

    def _read(
        self, tokens: Tokens, frame: Problem, marks: MarksByDoc, first_doc: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The variables of `frame` in the Docs with marks, the sets voted for, and how firmly.

        As weights, marks cannot clash, and a rejected span becomes a vote on each of its tokens.
        """
        weighed = [
            [
                m._replace(probability=Weight(m.probability or 0 if m.is_unsure else 1))
                for m in given
            ]
            for given in marks
        ]
        problem = self.stage.encode(tokens, weighed, frame.structure)
        self.skipped += [each._replace(doc=each.doc + first_doc) for each in problem.skipped]
        seen = np.flatnonzero(np.array(list(map(bool, marks)))[frame.owners])
        said, strengths = np.full(len(frame), SILENT), np.zeros(len(frame))
        if (weights := problem.evidence.log_weights) is not None:
            rows = np.flatnonzero(weights.any(axis=1))
            rows, variables = _in_frame(problem, rows, frame)
            likeliest = weights[rows] == 0
            packed = likeliest.view(f"V{likeliest.shape[1]}").ravel()
            distinct, inverse = np.unique(packed, return_inverse=True)
            numbers = [self._sets.setdefault(each.tobytes(), len(self._sets)) for each in distinct]
            said[variables] = np.array(numbers, dtype=np.int64)[inverse]
            lead = -np.where(likeliest, -np.inf, weights[rows]).max(axis=1)
            strengths[variables] = np.tanh(lead / EMPHASIS / 2).round(2)  # 2p - 1
        return seen, said[seen], strengths[seen]


def _in_frame(problem: Problem, rows: np.ndarray, frame: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Those of the problem's variables that the frame has too, and their numbers there."""
    if np.array_equal(problem.anchors, frame.anchors):
        return rows, rows
    numbers = defaultdict(lambda: -1, {tuple(a): k for k, a in enumerate(frame.anchors.tolist())})
    found = np.array([numbers[tuple(a)] for a in problem.anchors[rows].tolist()], dtype=np.int64)
    return rows[found >= 0], found[found >= 0]
