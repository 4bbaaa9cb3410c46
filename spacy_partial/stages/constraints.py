"""From what each mark says about variables to an allowed set, with clashes settled or named."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..annotation import Mark, describe_document
from ..errors import listing
from ..problems import Skipped
from ..structures import Allowed, Contradiction, Rule, Structure
from .weighing import log_weights, weighs

MISALIGNED = "do not line up with the tokens, and are not used in training"
OVERRIDDEN = "are overruled by a more trusted source (a person over a list, a list over a model)"
DISPUTED = "are overruled by another annotator's mark; `spacy partial combine` weighs them"

_BLOCK = 64  # constraints searched together in a long unit


class ClashingMarks(Contradiction):
    marks: Sequence[Mark] = ()


class Constraint(NamedTuple):
    """What a mark says about the variables from `start` on: a label set for each, or a rule."""

    doc: int
    mark: Mark
    start: int
    label_sets: tuple[frozenset[int], ...] = ()
    rule: Rule | None = None

    @property
    def end(self) -> int:
        if self.rule:
            return max(pattern.end for pattern in self.rule.patterns)
        return self.start + len(self.label_sets)


# Of a clash, the constraints to leave out, and why
Excuse = Callable[[list[Constraint]], dict[Constraint, str]]


def narrow(free: Allowed, constraints: Sequence[Constraint], offset: int = 0) -> Allowed:
    """Apply constraints to `free`, whose first variable is number `offset` of the batch."""
    said: dict[int, frozenset[int]] = {}
    rules: dict[int, tuple[Rule, ...]] = defaultdict(tuple)
    for _, _, start, label_sets, rule in constraints:
        for variable, labels in enumerate(label_sets, start - offset):
            said[variable] = said[variable] & labels if variable in said else labels
        if rule:
            unit = bisect_right(free.starts, start - offset) - 1
            rules[unit] += (rule.shifted(-offset - int(free.starts[unit])),)
    distinct = {labels: row for row, labels in enumerate(set(said.values()))}
    table = np.zeros((len(distinct), free.mask.shape[1]), dtype=bool)
    for labels, row in distinct.items():
        table[row, list(labels)] = True
    mask = free.mask.copy()
    mask[list(said)] = table[[distinct[labels] for labels in said.values()]]
    return free.with_mask(mask, dict(rules))


def constrain(
    structure: Structure,
    free: Allowed,
    constraints: Sequence[Constraint],
    docs: Sequence[Doc],
    reach: int | None = None,
    excuse: Excuse | None = None,
) -> tuple[Allowed, list[Skipped]]:
    """Apply constraints, leaving out those that clash with a source of higher precedence.

    A clash within one source raises `ClashingMarks`, unless it is among several variables and
    `excuse` picks some to leave out. With `reach`, a constraint has no effect on variables further
    away than that, which keeps the search for clashes local.
    """
    if unsure := [constraint for constraint in constraints if weighs(constraint.mark)]:
        sure = [constraint for constraint in constraints if not weighs(constraint.mark)]
        allowed, left_out = constrain(structure, free, sure, docs, reach, excuse)
        return replace(allowed, log_weights=log_weights(free.mask.shape, unsure)), left_out
    if not constraints:
        return free, []
    allowed = narrow(free, constraints)
    broken = np.flatnonzero(~structure.feasible(allowed)).tolist()
    if not broken:
        return allowed, []
    by_unit = defaultdict(list)
    for constraint in sorted(constraints, key=lambda constraint: constraint.start):
        by_unit[bisect_right(free.starts, constraint.start) - 1].append(constraint)

    dropped: dict[Constraint, str] = {}
    for unit in broken:
        feasible = _feasibility(structure, free, unit, reach)
        in_unit = by_unit[unit]
        blocks = (
            [in_unit[k : k + 2 * _BLOCK] for k in range(0, len(in_unit), _BLOCK)] if reach else []
        )
        for block in [*blocks, in_unit]:
            while not feasible(block := [c for c in block if c not in dropped]):
                dropped.update(_settle(_smallest_clash(block, [], feasible), docs, excuse))
    kept = [constraint for constraint in constraints if constraint not in dropped]
    skipped = dict.fromkeys(Skipped(c.doc, c.mark, reason) for c, reason in dropped.items())
    return narrow(free, kept), list(skipped)


def _feasibility(
    structure: Structure, free: Allowed, unit: int, reach: int | None
) -> Callable[[list[Constraint]], bool]:
    whole, rows = free.take(np.array([unit])), free.rows(unit)

    def feasible(constraints: list[Constraint]) -> bool:
        start, part = int(rows.start), whole
        if reach and constraints:
            start = max(start, min(constraint.start for constraint in constraints) - reach)
            end = min(rows.stop, max(constraint.end for constraint in constraints) + reach)
            part = Allowed(np.array([end - start]), free.mask[start:end])
        return bool(structure.feasible(narrow(part, constraints, start))[0])

    return feasible


def _smallest_clash(
    candidates: list[Constraint],
    given: list[Constraint],
    feasible: Callable[[list[Constraint]], bool],
) -> list[Constraint]:
    """A minimal part of `candidates` that is infeasible together with `given`, by halving."""
    if given and not feasible(given):
        return []
    if len(candidates) == 1:
        return candidates
    left, right = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
    from_right = _smallest_clash(right, given + left, feasible)
    return _smallest_clash(left, given + from_right, feasible) + from_right


def _settle(
    clash: list[Constraint], docs: Sequence[Doc], excuse: Excuse | None
) -> dict[Constraint, str]:
    """The constraints that give way, with the reason."""
    ranks = [constraint.mark.rank for constraint in clash]
    if min(ranks) < max(ranks):
        return {clash[ranks.index(max(ranks))]: OVERRIDDEN}
    if len({c.mark.by for c in clash}) > 1 or any(c.mark.is_unsure for c in clash):
        chances = [c.mark.probability if c.mark.is_unsure else 1.0 for c in clash]
        return {min(zip(chances[::-1], clash[::-1]), key=lambda pair: pair[0] or 0)[1]: DISPUTED}
    spans_variables = len({constraint.start for constraint in clash}) > 1
    if excuse and spans_variables and (excused := excuse(clash)):
        return excused
    doc, marks = docs[clash[0].doc], list(dict.fromkeys(constraint.mark for constraint in clash))
    described = listing((mark.describe(doc.text) for mark in marks), separator=" and ")
    error = ClashingMarks(
        f"{describe_document(doc)}: no valid structure agrees with {described}. Correct or remove "
        "one of these marks; `spacy partial convert --drop-contradictions` removes them all. If "
        "different people made them, name each with --by, and all are kept."
    )
    error.marks = marks
    raise error
