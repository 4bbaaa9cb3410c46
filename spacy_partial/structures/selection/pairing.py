"""The pairing structure: directed relations, of which some allow an entity one partner."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...errors import InputError
from ..base import Allowed, Scores, Sums, local_sums, require_feasible
from .structure import Selection, Together

REVERSED = " (reversed)"  # ends the label of a relation from the later of two things to the earlier

Slot = tuple[int, str]  # an entity, and a part that it can play in one relation only


class Pairing(Selection):
    """Each variable is two entities, which are its row of `allowed.pairs`. A label that is not
    `symmetric` has a second column, for the relation from the second entity to the first.

    Under a label in `one_target`, an entity is the source of at most one relation; likewise for
    `one_source`. `best`, `feasible` and `possible` are exact. `sum` treats the pairs as
    independent, since no quick way to sum over matchings is known.

    >>> pairing = Pairing(["born_in"], one_target=["born_in"])
    >>> allowed = replace(pairing.allow([["born_in", None]]), pairs=[(0, 1), (0, 2)])
    >>> pairing.possible(allowed)[1].tolist()
    [True, False, True]
    """

    def __init__(
        self,
        labels: Iterable[str],
        symmetric: Collection[str] = (),
        one_target: Collection[str] = (),
        one_source: Collection[str] = (),
        together: Together = (),
    ) -> None:
        labels, self.symmetric = tuple(labels), frozenset(symmetric)
        turned = [label + REVERSED for label in labels if label not in symmetric]
        super().__init__([*labels, *turned], together)
        self.classes = labels
        self.column_classes = tuple(name.removesuffix(REVERSED) for name in self.column_classes)

        def slots(name: str) -> list[Slot]:
            """With 0 and 1 for the two entities of the pair."""
            label, source = name.removesuffix(REVERSED), int(name.endswith(REVERSED))
            if label in symmetric:
                return [(0, label), (1, label)] if label in (*one_target, *one_source) else []
            taken = [(source, label)] if label in one_target else []
            return taken + [(1 - source, label + REVERSED)] * (label in one_source)

        self._slots = [[slot for name in held for slot in slots(name)] for held in self.members]
        self._is_free = np.array([not taken for taken in self._slots])

    def turned(self, labels: Iterable[str]) -> tuple[str, ...]:
        """The names of these relations when they run from the second entity to the first."""
        return tuple(label if label in self.symmetric else label + REVERSED for label in labels)

    def label_parts(self, label: str) -> list[str]:
        names = super().label_parts(label)
        return [*names, *(f"either way {name.removesuffix(REVERSED)}" for name in names)]

    def best(self, scores: Scores, allowed: Allowed) -> np.ndarray:
        labels, feasible = self._best(self._label_scores(scores, allowed), allowed)
        require_feasible(np.where(feasible, 0.0, -np.inf))
        return labels

    def feasible(self, allowed: Allowed) -> np.ndarray:
        return self._best(np.zeros(allowed.mask.shape) + self._is_free, allowed)[1]

    def sum(self, scores: Scores, allowed: Allowed) -> Sums:
        self._refuse_rules(allowed)
        totals, marginals = local_sums(self._label_scores(scores, allowed), allowed.mask)
        units = np.arange(len(allowed.lengths)).repeat(allowed.lengths)
        log_z = np.bincount(units, totals, len(allowed.lengths)).astype(np.float64)
        return Sums(log_z, Scores(marginals * (log_z > -np.inf)[units, None]))

    def possible(self, allowed: Allowed) -> np.ndarray:
        possible = allowed.mask & self.feasible(allowed).repeat(allowed.lengths)[:, None]
        bound = np.flatnonzero(possible.any(axis=1) & ~(possible @ self._is_free))
        for unit in np.unique(allowed.starts.searchsorted(bound, "right") - 1).tolist():
            self._rule_out(possible[allowed.rows(unit)], _pairs(allowed)[allowed.rows(unit)])
        return possible

    def propagate(self, allowed: Allowed) -> Allowed:
        return allowed if self._is_free.all() else replace(allowed, mask=self.possible(allowed))

    def _rule_out(self, mask: np.ndarray, pairs: np.ndarray) -> None:
        """In one unit, remove the labels that would take a slot which another pair needs."""
        options = np.argwhere(mask & ~self._is_free).tolist()
        is_bound, is_settled = ~(mask @ self._is_free), mask.sum(axis=1) == 1
        wanted = defaultdict(set)
        for variable, label in options:
            for slot in self._taken(pairs[variable], label) if is_bound[variable] else ():
                wanted[slot].add(variable)
        for variable, label in options:
            slots = self._taken(pairs[variable], label)
            if rivals := list(set().union(*(wanted[slot] for slot in slots)) - {variable}):
                trial = np.where(mask, 0.0, -np.inf)
                trial[variable, np.arange(mask.shape[1]) != label] = -np.inf
                is_taken = is_settled[rivals].any() or self._match(trial, pairs) is None
                mask[variable, label] = not is_taken

    def _taken(self, pair: np.ndarray, label: int) -> list[Slot]:
        return [(int(pair[side]), part) for side, part in self._slots[label]]

    def _best(self, values: np.ndarray, allowed: Allowed) -> tuple[np.ndarray, np.ndarray]:
        """The best labels, and whether each unit has any."""
        self._refuse_rules(allowed)
        values = np.where(allowed.mask, values, -np.inf)
        labels, feasible = values.argmax(axis=1), np.ones(len(allowed.lengths), dtype=bool)
        units = np.arange(len(feasible)).repeat(allowed.lengths)
        feasible[units[values.max(axis=1) == -np.inf]] = False
        taken = Counter(
            (int(units[variable]), slot)
            for variable in np.flatnonzero(~self._is_free[labels]).tolist()
            for slot in self._taken(_pairs(allowed)[variable], labels[variable])
        )
        for unit in {unit for (unit, _), count in taken.items() if count > 1 and feasible[unit]}:
            rows = allowed.rows(unit)
            if (matched := self._match(values[rows], _pairs(allowed)[rows])) is None:
                feasible[unit] = False
            else:
                labels[rows] = matched
        return labels, feasible

    def _match(self, values: np.ndarray, pairs: np.ndarray) -> np.ndarray | None:
        """One unit's best labels, by an integer program over those that beat every free one."""
        from scipy.optimize import LinearConstraint, milp
        from scipy.sparse import coo_array

        free = np.where(self._is_free, values, -np.inf)
        labels, fallbacks = free.argmax(axis=1), free.max(axis=1)
        variables, options = np.nonzero(values > fallbacks[:, None])
        rows: dict[object, int] = {variable: variable for variable in range(len(values))}
        cells = [
            (rows.setdefault(key, len(rows)), k)
            for k, (variable, label) in enumerate(zip(variables.tolist(), options.tolist()))
            for key in (variable, *self._taken(pairs[variable], label))
        ]
        uses = coo_array((np.ones(len(cells)), np.array(cells).T), (len(rows), len(options)))
        least = np.append(fallbacks == -np.inf, np.zeros(len(rows) - len(values)))
        gains = values[variables, options] - np.nan_to_num(fallbacks, neginf=0.0)[variables]
        constraints, exact = LinearConstraint(uses, least, 1), {"mip_rel_gap": 0}
        chosen = milp(-gains, integrality=1, constraints=constraints, options=exact).x
        if chosen is None:
            return None
        labels[variables[chosen > 0.5]] = options[chosen > 0.5]
        return labels


pairing = lru_cache(maxsize=32)(Pairing)


def _pairs(allowed: Allowed) -> np.ndarray:
    if allowed.pairs is None:
        raise InputError("Give each variable's two entities in `pairs`.")
    return allowed.pairs
