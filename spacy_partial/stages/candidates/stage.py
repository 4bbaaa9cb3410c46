"""What the stages whose variables are candidates share."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Any, cast

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.kinds import COMPLETE, REJECT
from ...features.tokens import Tokens
from ...problems import Grid, Problem, Skipped
from ...structures import Allowed, Decoding, Selection, Structure
from ..base import Comparison, MarksByDoc, Stage
from ..constraints import Constraint, constrain
from ..counts import Counts, Verdict
from ..spans.comparison import edges_of
from ..weighing import Weight, is_unlikely
from .constraints import CandidateConstraints, Labels, within_units
from .scoring import CandidateScorer, Judgement
from .table import CandidateTable, Place

Together = tuple[Labels, ...]


class CandidateStage(Stage):
    """Each variable is something that may be a finding, and mostly is none.

    together: the sets of labels that one candidate had at once in training.
    unlearned: why marks that are right, but that no structure holds together, are left out.
    """

    together: Together = ()
    unlearned: str

    @abstractmethod
    def selection(self, labels: Iterable[str], together: Together, plain: bool) -> Selection:
        """A `plain` one is for scoring, and has no constraint that gold could break."""

    @abstractmethod
    def lay_out(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        """The usual candidates and those that marks claim, with nothing said about them."""

    @abstractmethod
    def placed(self, mark: Mark, grid: Grid, structure: Selection) -> tuple[Place, Labels] | None:
        """The candidate on the tokens that a mark touches, and its labels as columns name them."""

    @abstractmethod
    def covered(self, region: Mark, table: CandidateTable, claims: Iterable[Mark]) -> np.ndarray:
        """The variables that a complete or an outside mark speaks of."""

    @abstractmethod
    def marks_at(self, edges: Sequence[int], labels: Labels, kind: str) -> list[Mark]:
        """The inverse of `placed`, from character offsets. Each direction takes a mark."""

    def fits(self, mark: Mark, grid: Grid) -> bool:
        """Whether a mark that has a place can be used there."""
        return True

    def either_way(self, labels: Labels, structure: Selection) -> Labels:
        """All the names that columns have for these labels."""
        return labels

    def about_candidates(self, marks: Sequence[Mark], table: CandidateTable) -> Sequence[Mark]:
        """Of the marks that `encode` gets, those that `placed` or `covered` understand."""
        return marks

    def structure(self, labels: Iterable[str]) -> Selection:
        return self.selection(labels, self.together, False)

    def structure_for(
        self, marks: Iterable[Sequence[Mark]], labels: Iterable[str] = (), plain: bool = False
    ) -> Selection:
        marks = list(marks)
        names = self.labels(chain.from_iterable(marks)).union(labels)
        return self.selection(names, tuple(map(tuple, self.seen_together(marks))), plain)

    def seen_together(self, marks: MarksByDoc) -> list[list[str]]:
        """`together`, and the sets of labels that one maker gave one candidate in these marks."""
        alone, together = self.structure(()), set(self.together)
        for given in marks:
            held: dict[tuple, set[str]] = defaultdict(set)
            for mark in given:
                is_plain = mark.kind == self.mark.name and len(mark.labels) == 1
                if (
                    is_plain
                    and not is_unlikely(mark)
                    and (placed := self.placed(mark, _CHARACTERS, alone))
                ):
                    held[placed[0], mark.source, mark.by].update(placed[1])
            together.update(tuple(sorted(each)) for each in held.values() if len(each) > 1)
        return sorted(map(list, together))

    def encode(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        return self.narrowed(self.lay_out(tokens, marks, structure), marks, tokens.docs)

    def narrowed(self, free: Problem, marks: MarksByDoc, docs: Sequence[Doc]) -> Problem:
        """The laid-out problem, with the marks as its evidence."""
        constraints: list[Constraint] = []
        skipped, asked = list(free.skipped), np.zeros(len(free), dtype=bool)
        for doc, given in enumerate(marks):
            if not given:
                continue
            table = CandidateTable(free, doc)
            given = self.about_candidates(given, table)
            said = CandidateConstraints(self, table, given, doc)
            constraints += said.constraints
            skipped += said.skipped
            only_answers = bool(given) and all(mark.is_chosen_answer for mark in given)
            asked[table.first : table.first + len(table.places)] = only_answers
            for each in said.constraints:
                asked[each.start : each.end] |= each.mark.is_chosen_answer
        constraints = within_units(constraints, free.evidence.starts)
        allowed, left_out = constrain(
            free.structure, free.evidence, constraints, docs, excuse=self._incompatible
        )
        allowed = replace(allowed, asked=asked if asked.any() else None)
        return replace(free, evidence=allowed, skipped=skipped + left_out)

    def _incompatible(self, clash: list[Constraint]) -> dict[Constraint, str]:
        are_claims = all(each.mark.traits.claims for each in clash)
        return dict.fromkeys(clash if are_claims else (), self.unlearned)

    def placeholders(self, marks: Iterable[Mark]) -> list[Mark]:
        """At even odds, a claim gives a variable and says nothing of it."""
        return [m._replace(probability=Weight(0.5)) for m in marks if not m.traits.divisible]

    def locator(self, problem: Problem) -> Callable[[int, Mark], list[int]]:
        table_of, structure = cache(partial(CandidateTable, problem)), problem.structure

        def variables(doc: int, mark: Mark) -> list[int]:
            table = table_of(doc)
            if mark.traits.divisible:
                return self.covered(mark, table, ()).tolist()
            placed = self.placed(mark, table.grid, cast(Selection, structure))
            return [] if (found := placed and table.find(placed[0])) is None else [found]

        return variables

    def denials(self, problem: Problem, chances: dict[int, float], region: Mark) -> Iterator[Mark]:
        for edges, chance in zip(_edges(problem, list(chances)), chances.values()):
            yield self.marks_at(edges, (), REJECT.name)[0]._replace(
                probability=chance, source=region.source
            )

    def decode(self, tokens: Tokens, problem: Problem, decoding: Decoding) -> MarksByDoc:
        members, found = cast(Selection, problem.structure).members, decoding.labels.nonzero()[0]
        marks: list[list[Mark]] = [[] for _ in range(problem.tokens.n_docs)]
        columns = problem.owners[found], decoding.labels[found], decoding.probabilities[found]
        for edges, doc, column, p in zip(_edges(problem, found), *(c.tolist() for c in columns)):
            for label in members[column]:
                mark = self.marks_at(edges, (label,), self.mark.name)[0]
                marks[doc].append(Mark(*mark[:4], "model", p, (), mark.link))
        return marks

    def masked(self, problem: Problem, mask: np.ndarray, gold: MarksByDoc) -> list[list[Mark]]:
        """A unit that is known in full gets a complete mark, in place of many rejections."""
        members, starts = cast(Selection, problem.structure).members, problem.evidence.starts
        marks: list[list[Mark]] = [[] for _ in gold]
        is_settled, tokens = mask.sum(axis=1) == 1, problem.tokens
        is_whole = np.diff(np.append(0, (~is_settled).cumsum())[starts]) == 0
        for unit in np.flatnonzero(is_whole).tolist():
            rows = problem.anchors[problem.evidence.rows(unit)]
            region = int(tokens.starts[rows.min()]), int(tokens.ends[rows.max()])
            marks[problem.owners[starts[unit]]].append(Mark(COMPLETE.name, *region))
        implied = mask[:, 0] & is_whole.repeat(problem.evidence.lengths)
        said = np.flatnonzero(~mask.all(axis=1) & ~implied)
        for variable, edges in zip(said.tolist(), _edges(problem, said)):
            row, to_doc = mask[variable], marks[problem.owners[variable]]
            allowed = {name for column in row.nonzero()[0] for name in members[column]}
            if row[0]:
                denied = {name for held in members for name in held} - allowed if allowed else ()
                to_doc += self.marks_at(edges, tuple(sorted(denied)), REJECT.name)
            elif row[1:].all() and not is_settled[variable]:
                to_doc += self.marks_at(edges, (), self.mark.name)
            else:
                for labels in zip(sorted(allowed)) if is_settled[variable] else [sorted(allowed)]:
                    to_doc += self.marks_at(edges, tuple(labels), self.mark.name)
        return marks

    def scorer(self, gold: Problem) -> Callable[[np.ndarray], Counts]:
        return CandidateScorer(gold)

    def comparison(self, name: str) -> Comparison:
        return Comparison(name, self.findings, self, self.counts, self.verdicts, has_merit=True)

    def counts(self, *compared: Any) -> Counts:
        _, scorer, judgements = self.judged(*compared)
        return scorer.counts(judgements)

    def verdicts(self, *compared: Any) -> list[Verdict]:
        problem, _, judgements = self.judged(*compared)
        all_edges, verdicts = _edges(problem, [each.variable for each in judgements]), []
        for (variable, labels, outcome), edges in zip(judgements, all_edges):
            mark, doc = self.marks_at(edges, labels, self.mark.name)[0], problem.owners[variable]
            verdicts.append(Verdict(int(doc), *mark[1:4], outcome, mark.link))
        return sorted(verdicts)

    def judged(
        self, docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Iterable[str]
    ) -> tuple[Problem, CandidateScorer, list[Judgement]]:
        """With tokens divided at every edge of either side, a finding that the tokenizer makes
        impossible is missed, and not excused.
        """
        predicted = [[mark for mark in marks if mark.kind == self.mark.name] for marks in predicted]
        both = [[*marked, *found] for marked, found in zip(gold, predicted)]
        tokens = self.tokens(docs).cut([edges_of(marks) for marks in both])
        structure = self.structure_for(gold, self.labels(chain(*predicted)).union(labels), True)
        problem = self.narrowed(self.lay_out(tokens, both, structure), gold, docs)
        locate, found = self.locator(problem), defaultdict[int, Labels](tuple)
        for doc, marks in enumerate(predicted):
            grid = tokens.grid(doc)
            for mark in marks:
                for variable in locate(doc, mark):
                    names = cast(tuple, self.placed(mark, grid, structure))[1] or structure.classes
                    found[variable] += names[:1] if names[0] not in found[variable] else ()
        # Findings that clash are gold too, though no structure holds them all.
        clashing = [each for each in problem.skipped if each.reason == self.unlearned]
        scorer = CandidateScorer(problem, self._possible(problem, clashing, locate))
        return problem, scorer, list(scorer.judgements(found))

    def _possible(self, problem: Problem, required: list[Skipped], locate: Callable) -> np.ndarray:
        structure = cast(Selection, problem.structure)
        mask = structure.possible(problem.evidence)
        for doc, mark, _ in required:
            for variable in locate(doc, mark) if not mark.options else ():
                labels = cast(tuple, self.placed(mark, problem.tokens.grid(doc), structure))[1]
                mask[variable] = np.isin(range(mask.shape[1]), list(structure.one_of(labels)))
        return mask

    def advice(self, gold: Problem) -> str | None:
        mask = gold.evidence.likeliest()
        if (mask[:, 0] & ~mask.all(axis=1)).any():
            return None
        return (
            f"No mark says where {self.findings} are not, so the model will find them everywhere. "
            "Annotate some sentences completely, or reject some candidates."
        )


def unknown(lengths: np.ndarray, pairs: np.ndarray, structure: Structure) -> Allowed:
    """Units of these sizes, with nothing said about them."""
    return Allowed(lengths, np.ones((len(pairs), len(structure.labels)), dtype=bool), {}, pairs)


def _edges(problem: Problem, variables: Any) -> list[list[int]]:
    """The character offsets of each variable's anchors."""
    anchors, tokens = problem.anchors[variables], problem.tokens
    edges = tokens.starts[anchors]
    edges[:, 1::2] = tokens.ends[anchors[:, 1::2]]
    return edges.tolist()


# A token for each character, to place marks without their Doc
_CHARACTERS = Grid(cast(list, range(2**40)), cast(list, range(1, 2**40 + 1)))
