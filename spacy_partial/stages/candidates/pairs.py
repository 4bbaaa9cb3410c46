"""The stage that relates entities. A pair is one variable, read in the order of the text."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ...annotation import Mark, label_set
from ...annotation.kinds import COMPLETE, OUTSIDE, REJECT, RELATION, SPAN
from ...annotation.questions import REVERSED, Edges, Question, QuestionKind, as_written
from ...features.pairs import PAIR_FEATURES, pair_facts
from ...features.tokens import Tokens
from ...problems import Grid, Problem, Skipped
from ...structures import Pairing, Selection, Structure
from ...structures.selection.pairing import pairing
from ..askable import Askable, each_variable, summed
from ..base import MarksByDoc
from ..links.stage import link_of
from .constraints import Labels
from .scoring import CandidateScorer, Judgement
from .stage import CandidateStage, Together, unknown
from .table import CandidateTable, Place

MAX_PAIRED = 40  # later entities that an entity is paired with, so that pairs grow linearly

TOO_FAR = (
    f"join entities outside the window of sentences, or with {MAX_PAIRED} others between them, so "
    "that they can be neither learned nor predicted"
)
_RELATION = replace(RELATION, link="target")
_UNRELATED = replace(REJECT, statement="{here} is not {label} {there}", unlabelled="related to")


class RelationConstraints(NamedTuple):
    """types: for a label, the types of its source and target. An empty type is any."""

    types: Mapping[str, Sequence[Sequence[str]]] = {}
    symmetric: tuple[str, ...] = ()
    one_target: tuple[str, ...] = ()
    one_source: tuple[str, ...] = ()

    def joins(self, label: str, source: Labels, target: Labels) -> bool:
        """Whether the label can join entities with one of these types each. None means any."""
        ways = [(source, target), (target, source)][: 1 + (label in self.symmetric)]
        return label not in self.types or any(
            all(not kind or not given or kind in given for kind, given in zip(kinds, way))
            for kinds in self.types[label]
            for way in ways
        )


class _PairQuestion(QuestionKind):
    """A label that ends in `REVERSED` runs from the second entity to the first."""

    def choices(self, labels: Sequence[str]) -> tuple[str, ...]:
        return (*labels, *(label + REVERSED for label in labels if not label.endswith(REVERSED)))

    def deny(self, question: Question) -> Mark:
        return self.nothing(question)._replace(labels=label_set(question.proposal))

    def nothing(self, question: Question) -> Mark:
        return Mark(REJECT.name, question.start, question.end, link=question.link)


class PairStage(CandidateStage):
    """The entities are the span marks that `encode` gets or, if there are none, `entities_in` the
    Doc. Whatever a mark links is one too. `window` counts sentences.
    """

    variables, findings, features = "entity pairs", "relations", PAIR_FEATURES
    mark, layout = _RELATION, "links"
    mark_kinds = (
        _RELATION,
        replace(_UNRELATED, link="target", needs_link=True),
        replace(COMPLETE, link="entity"),
        OUTSIDE,
    )
    question = _PairQuestion(
        "relation", _RELATION, "How does {here} relate to {there}?", "Is {here} {label} {there}?"
    )
    unlearned = "give an entity two partners where one is allowed, and are kept but not learned"

    def __init__(self, name: str, window: int, entities_in: Callable[[Doc], list[Mark]]) -> None:
        self.name, self.window, self._entities_in = name, window, entities_in
        self.constraints = RelationConstraints()

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return {label for mark in marks if mark.kind != SPAN.name for label in mark.labels}

    def selection(self, labels: Iterable[str], together: Together, plain: bool) -> Selection:
        _, symmetric, *one_partner = self.constraints
        limits = ((), ()) if plain else one_partner
        return pairing(tuple(sorted(labels)) or ("RELATED",), symmetric, *limits, together)

    def reads(self, doc: Doc) -> Hashable:
        return tuple(mark[1:4] for mark in self._entities_in(doc))

    def encode_gold(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        """An earlier component's mistakes are entities too, so that the model meets some."""
        both = [[*given, *self._entities_in(doc)] for given, doc in zip(marks, tokens.docs)]
        return self.narrowed(self._lay_out(tokens, both, structure, False), marks, tokens.docs)

    def encode_to_predict(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        """A label joins only its types, unless a mark says otherwise."""
        problem, members = self.encode(tokens, marks, structure), cast(Pairing, structure).members
        if not len(problem) or not self.constraints.types:
            return problem
        assert problem.facts is not None
        strings, mask = tokens.docs[0].vocab.strings, problem.evidence.mask
        kinds, which = np.unique(problem.facts[:, :2], axis=0, return_inverse=True)
        fitting = [
            [all(self._joins(name, *ends) for name in held) for held in members]
            for ends in ([label_set(strings[kind]) for kind in pair] for pair in kinds.tolist())
        ]
        fits = mask & np.array(fitting)[which.ravel()]
        mask[:] = np.where(fits.any(axis=1, keepdims=True), fits, mask)
        return problem

    def _joins(self, name: str, first: Labels, second: Labels) -> bool:
        ends = (second, first) if name.endswith(REVERSED) else (first, second)
        return self.constraints.joins(name.removesuffix(REVERSED), *ends)

    def lay_out(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        return self._lay_out(tokens, marks, structure, True)

    def _lay_out(
        self, tokens: Tokens, marks: MarksByDoc, structure: Structure, far_ones: bool
    ) -> Problem:
        """With `far_ones`, a pair that a mark names is a variable however far apart it lies."""
        types: dict[Edges, int] = {}
        linked: list[tuple[int, Mark, Edges, Edges]] = []
        for doc, given in enumerate(marks):
            entities = [mark for mark in given if mark.kind == SPAN.name]
            entities = entities or self._entities_in(tokens.docs[doc])
            if not entities and not given:
                continue
            grid, offset = tokens.grid(doc), int(tokens.offsets[doc])
            for (first, last), labels in sorted(typed_entities(entities, given, grid).items()):
                names = "|".join(labels)
                types[offset + first, offset + last] = get_string_id(names)
                tokens.docs[0].vocab.strings.add(names)
            for mark in given:
                if not mark.traits.divisible and (place := _place(mark, grid)):
                    a, b, c, d = (offset + token for token in place)
                    linked.append((doc, mark, (a, b), (c, d)))
        ends = np.array(list(types), dtype=np.int64).reshape(-1, 2)
        pairs = self._near_pairs(tokens, ends)
        numbers, near = dict(zip(types, range(len(types)))), set(map(tuple, pairs.tolist()))
        far = [each for each in linked if (numbers[each[2]], numbers[each[3]]) not in near]
        if far and far_ones:
            more = [(numbers[first], numbers[second]) for _, _, first, second in far]
            pairs = np.unique(np.vstack([pairs, more]), axis=0)
        # A unit ends where no pair goes on to a later entity.
        opens = pairs[:, 0] > np.append(-1, np.maximum.accumulate(pairs[:-1, 1]))[: len(pairs)]
        units = opens.cumsum() - 1
        free = unknown(np.bincount(units), pairs - pairs[opens, :1][units], structure)
        facts = pair_facts(tokens, ends, np.array(list(types.values()), dtype=np.uint64), pairs)
        skipped = [Skipped(doc, mark, TOO_FAR) for doc, mark, *_ in far if mark.traits.claims]
        anchors = ends[pairs].reshape(-1, 4)
        return Problem(self.name, structure, tokens, anchors, free, skipped=skipped, facts=facts)

    def _near_pairs(self, tokens: Tokens, ends: np.ndarray) -> np.ndarray:
        """(n_pairs, 2): the numbers of the entities, whose first and last tokens are `ends`."""
        openers = np.append(np.flatnonzero(tokens.opens_passage), len(tokens))
        reach = openers[np.minimum(tokens.passages[ends[:, 1]] - 1 + self.window, len(openers) - 1)]
        reach = np.minimum(reach, tokens.offsets[tokens.owners(ends[:, 0]) + 1])
        n_later = ends[:, 0].searchsorted(reach) - np.arange(len(ends)) - 1
        firsts, steps = np.nonzero(np.arange(MAX_PAIRED) < n_later[:, None])
        return np.column_stack([firsts, firsts + steps + 1])

    def about_candidates(self, marks: Sequence[Mark], table: CandidateTable) -> Sequence[Mark]:
        return [mark for mark in marks if mark.kind != SPAN.name]

    def placed(self, mark: Mark, grid: Grid, structure: Selection) -> tuple[Place, Labels] | None:
        if not (place := _place(mark, grid)):
            return None
        is_turned = place != link_of(mark, grid)
        return place, cast(Pairing, structure).turned(mark.labels) if is_turned else mark.labels

    def either_way(self, labels: Labels, structure: Selection) -> Labels:
        return (*labels, *cast(Pairing, structure).turned(labels))

    def covered(self, region: Mark, table: CandidateTable, claims: Iterable[Mark]) -> np.ndarray:
        """A complete region holds both ends. A linked one is about that entity's pairs only."""
        rows = table.grid.touched(region.start, region.end)
        entity = table.grid.touched(*region.link) if region.link else None
        variables, places = table.near(rows if entity is None else entity)
        firsts, lasts = places[:, ::2], places[:, 1::2]
        inside = (rows.start <= firsts) & (lasts < rows.stop)
        if entity is not None:
            is_entity = (firsts == entity.start) & (lasts == entity.stop - 1)
            return variables[(is_entity & inside[:, ::-1]).any(axis=1)]
        return variables[inside.all(axis=1) if region.traits.exhaustive else inside.any(axis=1)]

    def marks_at(self, edges: Sequence[int], labels: Labels, kind: str) -> list[Mark]:
        ways = [[x for x in labels if x.endswith(REVERSED) == way] for way in (False, True)]
        if all(ways) and kind == self.mark.name:  # one mark cannot offer both directions
            ways = []
        mark = Mark(kind, edges[0], edges[1], link=(edges[2], edges[3]))
        return [as_written(mark._replace(labels=tuple(way))) for way in ways if way] or [mark]

    def judged(
        self, docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Iterable[str]
    ) -> tuple[Problem, CandidateScorer, list[Judgement]]:
        """A relation between entities of the wrong type is wrong, and the gold one is missed."""
        problem, scorer, judgements = super().judged(docs, gold, predicted, labels)
        mistyped: set[tuple[int, ...]] = set()
        for doc, sides in enumerate(zip(gold, predicted)):
            grid, offset = problem.tokens.grid(doc), int(problem.tokens.offsets[doc])
            right, found = (
                typed_entities([mark for mark in marks if mark.kind == SPAN.name], (), grid)
                for marks in sides
            )
            mistyped.update(
                (offset + first, offset + last)
                for (first, last), names in found.items()
                if names and set(names).isdisjoint(right.get((first, last)) or names)
            )
        strict = []
        for each in judgements:
            ends = map(tuple, problem.anchors[each.variable].reshape(2, 2).tolist())
            if each.outcome == "missed" or mistyped.isdisjoint(ends):
                strict.append(each)
            else:
                outcomes = ["wrong", "missed"] if each.outcome == "right" else ["wrong"]
                strict += [each._replace(outcome=outcome) for outcome in outcomes]
        return problem, scorer, strict

    def askable(
        self, kind: QuestionKind, problem: Problem, marginals: np.ndarray, has_model: bool
    ) -> Askable:
        names = ["", *(held[0] for held in cast(Pairing, problem.structure).members[1:])]
        names, chances = summed(marginals, names)
        worth = each_variable(problem, marginals, has_model).worth
        return Askable(names, chances, worth, problem.anchors)


def typed_entities(
    entities: Iterable[Mark], linked: Iterable[Mark], grid: Grid
) -> dict[Edges, Labels]:
    """Each entity's types, by its first and last token. What marks link to has none."""
    said = [(mark[1:3], mark.labels) for mark in entities]
    for mark in linked:
        if mark.link:
            said += [(mark.link, ())] + [(mark[1:3], ())] * (not mark.traits.divisible)
    types: dict[Edges, set[str]] = defaultdict(set)
    for edges, labels in said:
        if rows := grid.touched(*edges):
            types[rows[0], rows[-1]].update(labels)
    return {at: tuple(sorted(labels)) for at, labels in types.items()}


def _place(mark: Mark, grid: Grid) -> Place | None:
    """None unless the mark links two different runs of tokens."""
    link = link_of(mark, grid) if mark.link else None
    return tuple(min(link, link.reversed())) if link and link != link.reversed() else None
