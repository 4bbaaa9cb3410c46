"""The order structure: relations between events, which a composition table keeps consistent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...errors import InputError, listing, quote
from ..base import (
    Allowed,
    Contradiction,
    Decoding,
    Scores,
    Structure,
    Sums,
    contradiction_in,
    local_sums,
)
from .closure import SEARCH_BUDGET, Closure, SearchTooLong, checked_pairs
from .composition import TABLES, CompositionTable
from .decoding import cautious_choices, decode_document

MAX_UNDECIDED = 24  # pairs with several labels left, in a unit for which `possible` is exact


class Order(Structure):
    """A unit is a document, and a variable is the pair of its events that `Allowed.pairs` gives.

    Labels are valid if composing them along paths of any length, through pairs that are not listed
    too, leaves every pair a label. So there is no cycle, and no pair is vague if a path orders it.
    A unit may relate up to 3,000 events. `time_limit` is the solver's seconds for each unit.

    >>> order = Order(TABLES["matres"])
    >>> allowed = replace(order.allow([["BEFORE", "EQUAL", None]]), pairs=[(0, 1), (1, 2), (2, 0)])
    >>> order.labels[order.propagate(allowed).mask[2].argmax()]
    'AFTER'
    """

    def __init__(self, table: CompositionTable, time_limit: float = 10.0) -> None:
        if not isinstance(table, CompositionTable):
            raise InputError(
                f"The table is {quote(table)}. Give one of TABLES ({listing(TABLES)}), "
                "or your own from CompositionTable.from_dict."
            )
        if not (isinstance(time_limit, int | float) and 0 <= time_limit < np.inf):
            raise InputError(
                f"time_limit is {quote(time_limit)}. Give the seconds for each document, such as "
                "10, or 0 to repair contradictions greedily."
            )
        super().__init__(table.labels)
        self.table = table
        self.time_limit = float(time_limit)

    def propagate(self, allowed: Allowed) -> Allowed:
        """Narrow each pair by what the others imply. A contradictory unit is left no labels.

        This takes polynomial time, and may keep labels that only a search could rule out.
        """
        mask = allowed.mask.copy()
        for unit, closure in self._closures(allowed):
            mask[allowed.rows(unit)] = closure.mask()
        return replace(allowed, mask=mask)

    def best(self, scores: Scores, allowed: Allowed) -> np.ndarray:
        """At the time limit the labels are valid, but may not be the best: `decode` says where."""
        return self.decode(scores, allowed).labels

    def decode(self, scores: Scores, allowed: Allowed) -> Decoding:
        """The probabilities are local: each pair's independent softmax over its mask."""
        values = np.where(allowed.mask, self._label_scores(scores, allowed), -np.inf)
        labels, unproven = np.zeros(len(values), dtype=np.int64), []
        for unit, pairs in self._documents(allowed):
            found, proven = self._solve(unit, pairs, values[allowed.rows(unit)])
            if found is None:
                raise contradiction_in(unit)
            labels[allowed.rows(unit)] = found
            if not proven:
                unproven.append(unit)
        probabilities = local_sums(values, allowed.mask)[1][np.arange(len(labels)), labels]
        return Decoding(labels, probabilities, tuple(unproven))

    def sum(self, scores: Scores, allowed: Allowed) -> Sums:
        """The true sum is intractable, so each pair is summed over its mask, independently.

        The marginal likelihood is then a local loss. `propagate` first, for it to use what the
        known labels imply.
        """
        self._refuse_rules(allowed)
        totals, marginals = local_sums(self._label_scores(scores, allowed), allowed.mask)
        log_z = np.zeros(len(allowed.lengths))
        filled = allowed.lengths > 0
        log_z[filled] = np.add.reduceat(totals, allowed.starts[:-1][filled])
        marginals[np.repeat(log_z == -np.inf, allowed.lengths)] = 0.0
        return Sums(log_z, Scores(marginals))

    def feasible(self, allowed: Allowed) -> np.ndarray:
        feasible = np.ones(len(allowed.lengths), dtype=bool)
        for unit, closure in self._closures(allowed):
            given, left = allowed.mask[allowed.rows(unit)], closure.mask().sum(axis=1)
            # A dead end can only be escaped soon if the pairs with few choices come first.
            order = np.lexsort((left, given.all(axis=1)))
            order = order[left[order] > 1]
            try:
                found = closure.complete(order, cautious_choices(self.table, len(order)))
            except SearchTooLong:
                found = self._solve(unit, closure.pairs, np.where(given, 0.0, -np.inf))[0]
            feasible[unit] = found is not None
        return feasible

    def possible(self, allowed: Allowed) -> np.ndarray:
        """Exact where `propagate` leaves at most 24 pairs undecided; elsewhere, its superset."""
        possible = allowed.mask.copy()
        for unit, closure in self._closures(allowed):
            mask = closure.mask()
            undecided = np.flatnonzero(mask.sum(axis=1) > 1)
            if 0 < len(undecided) <= MAX_UNDECIDED:
                mask = self._searched(closure, undecided)
            possible[allowed.rows(unit)] = mask
        return possible

    def log_count(self, allowed: Allowed) -> np.ndarray:
        """Exact, by listing them: a unit with over some hundred thousand is refused."""
        counts = np.ones(len(allowed.lengths))
        for unit, closure in self._closures(allowed):
            try:
                counts[unit] = closure.count()
            except SearchTooLong:
                raise InputError(
                    f"Unit {unit} of the batch, with {allowed.lengths[unit]:,} pairs, has too many "
                    f"labellings to count in {SEARCH_BUDGET:,} steps. Count a smaller document, or "
                    "one with more labels known."
                ) from None
        with np.errstate(divide="ignore"):
            return np.log(counts)

    def timeline(
        self,
        n_events: int,
        pairs: np.ndarray | Sequence[Sequence[int]],
        labels: np.ndarray | Sequence[int],
    ) -> list[int]:
        """All events, in an order that agrees with what these labels (columns) of pairs imply.

        The table's `earlier` labels decide. Equal events are adjacent, and ties go by number.
        """
        ends, columns = np.asarray(pairs, dtype=np.int64), np.asarray(labels, dtype=np.int64)
        ends = ends if ends.size else ends.reshape(0, 2)
        if columns.ndim != 1 or ends.shape != (len(columns), 2):
            raise InputError(
                f"The pairs have the shape {ends.shape} and the labels {columns.shape}. "
                "Give two events and one label for each pair."
            )
        for name, given, count in (("event", ends, n_events), ("label", columns, len(self.labels))):
            for number in given[(given < 0) | (given >= count)]:
                raise InputError(f"There is no {name} {number}. Number them 0 to {count - 1}.")
        events, ends = checked_pairs(ends, "The timeline")
        closure = Closure(self.table, ends, self.table.bits[columns])
        if not closure.consistent:
            blamed = listing(map(str, events[np.unique(ends[closure.blamed()])]))
            raise Contradiction(
                f"The relations among the events {blamed} contradict each other. Correct one."
            )
        return closure.timeline(events, n_events)

    def _documents(self, allowed: Allowed) -> Iterator[tuple[int, np.ndarray]]:
        """Each unit that has pairs, with its events renumbered to leave no gaps."""
        self._refuse_rules(allowed)
        self._label_scores(Scores(np.zeros(allowed.mask.shape)), allowed)
        for unit in np.flatnonzero(allowed.lengths).tolist():
            if allowed.pairs is None:
                raise InputError(
                    "An order needs the two events of each variable, but `pairs` is None. "
                    "Give Allowed an array of the shape (n_variables, 2)."
                )
            where = f"Unit {unit} of the batch"
            yield unit, checked_pairs(allowed.pairs[allowed.rows(unit)], where)[1]

    def _closures(self, allowed: Allowed) -> Iterator[tuple[int, Closure]]:
        for unit, pairs in self._documents(allowed):
            sets = allowed.mask[allowed.rows(unit)] @ self.table.bits
            yield unit, Closure(self.table, pairs, sets)

    def _solve(
        self, unit: int, pairs: np.ndarray, values: np.ndarray
    ) -> tuple[np.ndarray | None, bool]:
        labels, proven = decode_document(self.table, pairs, values, self.time_limit)
        if labels is None and not proven:
            raise InputError(
                f"The sets of labels allowed in unit {unit} of the batch are too entangled to tell "
                f"in {self.time_limit:g} seconds whether they agree. Raise time_limit, or give "
                "fewer pairs a choice among some of the labels."
            )
        return labels, proven

    def _searched(self, closure: Closure, undecided: np.ndarray) -> np.ndarray:
        """The closure's mask, less the labels for which a search finds no valid labelling."""
        mask, bits = closure.mask(), self.table.bits
        unseen = mask[undecided]
        for place, label in np.argwhere(unseen):
            if not unseen[place, label]:
                continue
            order = np.roll(np.arange(len(undecided)), -place)
            # Labels not seen yet are tried first, so that one labelling vouches for many.
            choices = bits[np.argsort(~unseen[order], axis=1, kind="stable")]
            choices[0] = bits * (bits == bits[label])
            try:
                found = closure.complete(undecided[order], choices)
            except SearchTooLong:
                break
            if found is None:
                mask[undecided[place], label] = False
            else:
                unseen[order] &= found[:, None] != bits
        return mask & mask.any(axis=1).all()
