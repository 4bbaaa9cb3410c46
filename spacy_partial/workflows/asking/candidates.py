"""What could be asked about one stage of some Docs, and what each answer is worth."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from ...annotation.marks import AS_LIKELY, AT_RANDOM, BY_DOUBT
from ...annotation.questions import REVERSED, Edges, Position, Question, QuestionKind
from ...problems import Problem, TokenTable
from ...stages import Stage
from ...structures import Scores
from .choosing import Offers, Pick, at_random, by_worth, confirming

# These stand for the labels that nobody has named yet, so that knowing one label decides nothing.
UNNAMED = ("<unnamed>", "<unnamed too>")


_MOST_SHOWN = 80  # tokens of a passage. A longer one is shown in parts,
_MARGIN = 10  # each with this many tokens of its neighbours.
_STEPS = 2**16 - 1  # chances are kept this coarsely, since a pool may have millions
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Candidates:
    """The open questions of a stage. Without `scores`, nothing is proposed.

    The Docs are numbered from `first_doc`. Every stage of the same Docs gets the same `first_row`,
    and other Docs get rows of their own. `kind` is asked in place of the stage's usual question.
    `guessed` scores are a warm start's: they say where spans are likely, and know no doubts.
    """

    def __init__(
        self,
        task: str,
        stage: Stage,
        problem: Problem,
        scores: Scores | None,
        first_doc: int = 0,
        first_row: int = 0,
        kind: QuestionKind | None = None,
        guessed: bool = False,
    ) -> None:
        self.task, self.kind, self.first_doc = task, kind or stage.question, first_doc
        self.chosen = AT_RANDOM if scores is None else AS_LIKELY if guessed else BY_DOUBT
        self._tokens, structure = problem.tokens, problem.structure
        self._proposes, self._whole = scores is not None, stage.whole_question
        evidence = structure.propagate(problem.evidence)
        if scores is None:
            marginals = structure.possible(evidence).astype(np.float64)
        else:
            marginals = structure.sum(scores, evidence).marginals.labels
        askable = stage.askable(self.kind, problem, marginals, self._proposes)
        kept = np.flatnonzero(askable.worth >= 0)
        self._names, self._yes, self._rows = askable.names, askable.yes, askable.rows[kept]
        self._chances = np.ceil(np.minimum(askable.chances[kept], 1) * _STEPS).astype(np.uint16)
        group, self._shown = contexts(self._tokens, self._rows)
        worth, spans = askable.worth[kept], np.full(len(kept), np.inf, dtype=np.float32)
        if self._whole and askable.spans is not None:
            spans[:] = askable.spans[kept]
            worth = spans.copy() if guessed else worth
        read = np.diff(self._shown)[:, 0]
        self.offers = Offers(worth, first_row + group, read, *self._hashes(), spans)

    def positions(self, chosen: np.ndarray) -> list[Position]:
        """Each one's `Question.position`."""
        rows, tokens = self._rows[chosen], self._tokens
        docs = (tokens.owners(rows[:, 0]) + self.first_doc).tolist()
        starts, ends = tokens.starts[rows[:, ::2]].tolist(), tokens.ends[rows[:, 1::2]].tolist()
        return [
            (doc, start[0], end[0], (start[1], end[1]) if start[1:] else None)
            for doc, start, end in zip(docs, starts, ends)
        ]

    def restrict(self, positions: Collection[tuple], keep: bool) -> None:
        """Keep only the questions at these positions, or only the others."""
        owners = self._tokens.owners(self._rows[:, 0]) + self.first_doc
        near = np.flatnonzero(np.isin(owners, [position[0] for position in positions]))
        kept = np.full(len(owners), not keep)
        kept[near] = [(position in positions) == keep for position in self.positions(near)]
        if self._whole and not keep:
            wholes = zip(owners[near].tolist(), self._contexts(near))
            self.offers.spans[near[[(d, *at, None) in positions for d, at in wholes]]] = np.inf
        self._rows, self._shown = self._rows[kept], self._shown[kept]
        self._chances = self._chances[kept]
        self.offers = Offers(*(column[kept] for column in self.offers))

    def questions(self, chosen: np.ndarray) -> list[Question]:
        chances = self._chances[chosen] / _STEPS
        rankings = np.argsort(-chances, axis=1, kind="stable").tolist()
        return [
            Question(
                *(self.task, self.kind.name, *position, context),
                *(*self._guess(row, ranking), group, self.chosen),
            )
            for position, context, row, ranking, group in zip(
                self.positions(chosen),
                self._contexts(chosen),
                chances.tolist(),
                rankings,
                self.offers.group[chosen].tolist(),
            )
        ]

    def whole(self, question: Question) -> Question:
        """The question about all of this one's passage."""
        assert self._whole, "without one, a group costs too much to be picked whole"
        (start, end), labels = question.context, tuple(sorted(question.labels))
        return question._replace(
            kind=self._whole.name,
            start=start,
            end=end,
            proposal=None,
            labels=labels,
            probability=None,
        )

    def _contexts(self, chosen: np.ndarray) -> list[Edges]:
        first, stop = self._shown[chosen].T
        return list(zip(self._tokens.starts[first].tolist(), self._tokens.ends[stop - 1].tolist()))

    def _guess(
        self, chances: list[float], ranking: list[int]
    ) -> tuple[str | None, tuple[str, ...], float | None]:
        """A question's proposal, labels and probability."""
        ranking = [k for k in ranking if chances[k] and self._named[k]]
        labels = tuple(self._names[k] for k in ranking)
        if not self.kind.proposes_label:
            return None, (), round(chances[self._yes], 3) if self._proposes else None
        if not self._proposes or not labels:
            is_unnamed = labels == ("O",) and self.kind.about_span  # O alone is no choice
            return None, () if is_unnamed else tuple(sorted(labels)), None
        if self.chosen == AS_LIKELY:  # its chances are made up, and a tie names no label
            is_tie = len(ranking) > 1 and chances[ranking[0]] < 1.01 * chances[ranking[1]]
            return None if is_tie else labels[0], labels, None
        return labels[0], labels, round(chances[ranking[0]], 3)

    @cached_property
    def _named(self) -> list[bool]:
        return [
            bool(name) and not name.removesuffix(REVERSED).endswith(UNNAMED) for name in self._names
        ]

    def _hashes(self) -> tuple[np.ndarray, np.ndarray]:
        words = np.append(self._tokens.words, np.uint64(0))
        before, after = words[self._rows[:, 0] - 1], words[self._rows[:, 1] + 1]
        alike = before.copy() if self.kind.mark.at_offset else np.zeros_like(before)
        for rows in self._rows.T:
            alike = alike * _MIXER + words[rows]
        return alike, (alike * _MIXER + before) * _MIXER + after


def choose(
    parts: Sequence[Candidates], count: int, reading: float, rng: np.random.Generator
) -> list[Question]:
    """The best questions, or with no scores random ones, in the order in which to ask them."""
    parts = [part for part in parts if len(part.offers.worth)]
    if not parts:
        return []
    if parts[0].chosen == AS_LIKELY:
        return in_groups(_questions(parts, confirming(_offers(parts), count, reading)))
    if parts[0].chosen == BY_DOUBT:
        picks = islice(by_worth(_offers(parts), reading), count)
        return in_groups(_questions(parts, list(picks)))
    questions: list[Question] = []
    stages = [
        [part for part in parts if part.kind.name == k] for k in {p.kind.name: 0 for p in parts}
    ]
    stages.sort(key=lambda of_stage: sum(len(part.offers.worth) for part in of_stage))
    for done, of_stage in enumerate(stages):  # equal shares, as far as each stage has candidates
        share = -((len(questions) - count) // (len(stages) - done))
        # Pairs and frames need the events and predicates of a whole passage.
        scheme = "complete" if of_stage[0].kind.unlocks else "espa"
        rows = at_random(_offers(of_stage), share, scheme, rng)
        questions += _questions(of_stage, list(map(Pick, rows)))
    return in_groups(questions)


def in_groups(questions: Sequence[Question]) -> list[Question]:
    """Each group's questions in a row, in the order of the text, with one context."""
    groups: dict[int, list[Question]] = {}
    for question in questions:
        groups.setdefault(question.group, []).append(question)
    ordered = []
    for number, group in enumerate(groups.values()):
        context = min(q.context[0] for q in group), max(q.context[1] for q in group)
        group.sort(
            key=lambda q: (() if q.traits.mark.pairs else q.link or (), q.start, q.link or ())
        )
        ordered += [question._replace(context=context, group=number) for question in group]
    return ordered


def _offers(parts: Sequence[Candidates]) -> Offers:
    return Offers.join([part.offers for part in parts])


def _questions(parts: Sequence[Candidates], picks: Sequence[Pick]) -> list[Question]:
    limits = np.cumsum([0, *(len(part.offers.worth) for part in parts)])
    rows = np.sort(np.array([pick.row for pick in picks], dtype=np.int64))
    wholes = {pick.row for pick in picks if pick.is_whole}
    found: dict[int, Question] = {}
    for part, first, in_part in zip(parts, limits, np.split(rows, rows.searchsorted(limits[1:-1]))):
        for row, question in zip(in_part.tolist(), part.questions(in_part - first)):
            found[row] = part.whole(question) if row in wholes else question
    return [found[pick.row] for pick in picks]


def contexts(tokens: TokenTable, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The group of each question on these rows, and the first and the stop row that it shows."""
    starts = np.flatnonzero(tokens.opens_passage)
    sizes = np.diff(starts, append=len(tokens))

    def part(row: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        passage = tokens.passages[row] - 1
        start, size = starts[passage], sizes[passage]
        step = np.ceil(size / np.ceil(size / _MOST_SHOWN)).astype(np.int64)
        first = row - (row - start) % step
        stop = np.minimum(first + step + _MARGIN, start + size)
        return first, np.maximum(first - _MARGIN, start), stop

    group, first, _ = part(rows.min(axis=1))
    return group, np.stack([first, part(rows.max(axis=1))[2]], axis=1)
