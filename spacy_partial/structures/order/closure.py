"""What the labels of some pairs of one document imply for all the others."""

import heapq
from collections import defaultdict

import numpy as np

from ...errors import InputError
from .composition import CompositionTable

MAX_EVENTS = 3000  # time grows with the cube of the related events, and memory with the square
SEARCH_BUDGET = 2_000_000  # inferences that a search may take back


class SearchTooLong(Exception):
    """A search ran out of budget before it had an answer."""


def renumbered(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The events that occur in pairs, and the pairs as positions among those."""
    events = np.unique(pairs)
    return events, np.searchsorted(events, pairs)


def checked_pairs(pairs: np.ndarray, where: str) -> tuple[np.ndarray, np.ndarray]:
    """`renumbered`, for a user's pairs."""
    events, compact = renumbered(pairs)
    if len(events) > MAX_EVENTS:
        raise InputError(
            f"{where} relates {len(events):,} events, but an order can hold {MAX_EVENTS:,}. "
            "Split the document into parts."
        )
    ends = np.sort(compact, axis=1)
    keys = np.sort(ends[:, 0] * len(events) + ends[:, 1])
    for key in keys[1:][keys[1:] == keys[:-1]]:
        first, second = events[list(divmod(key, len(events)))]
        raise InputError(
            f"{where} lists the events {first} and {second} as a pair more than once. "
            "A pair and its reverse are one variable: keep one."
        )
    for event in pairs[ends[:, 0] == ends[:, 1], 0]:
        raise InputError(f"{where} pairs the event {event} with itself. Remove that pair.")
    return events, compact


class Closure:
    """The labels left to every pair of events, once these `pairs` are held to these `sets`.

    Events are numbered from 0 without gaps. A set of labels is a sum of the table's `bits`.
    """

    def __init__(self, table: CompositionTable, pairs: np.ndarray, sets: np.ndarray) -> None:
        from . import closure_kernels

        self.table, self.pairs = table, pairs
        n_events, n_labels = pairs.max(initial=-1) + 1, len(table.labels)
        self._every = (1 << n_labels) - 1
        self._excluded = np.zeros((n_events, n_events), dtype=np.uint16)
        planes = np.zeros((n_events, n_labels, (n_events + 63) // 64), dtype=np.int64)
        # Each change takes a label from a pair. Only the rows in use are ever backed by memory.
        self._trail = np.empty((n_events * n_events // 2 * n_labels, 5), dtype=np.uint16)
        self.state = (self._excluded, planes, self._trail, table.inverse_sets, table.supports)
        outcome = closure_kernels.narrow(self.state, 0, pairs, sets)
        self.consistent, self._size = outcome >= 0, abs(outcome)

    def mask(self) -> np.ndarray:
        """bool (n_pairs, n_labels): the labels left, which after a contradiction are none."""
        excluded = self._excluded[self.pairs[:, 0], self.pairs[:, 1]]
        return (excluded[:, None] & self.table.bits == 0) & self.consistent

    def blamed(self) -> np.ndarray:
        """The indices of pairs that are enough for the contradiction."""
        from . import closure_kernels

        needed = np.zeros(self._excluded.shape, dtype=bool)
        closure_kernels.trace(self._trail[: self._size], needed)
        return np.flatnonzero(needed[self.pairs[:, 0], self.pairs[:, 1]])

    def complete(self, order: np.ndarray, choices: np.ndarray) -> np.ndarray | None:
        """Valid labels for the pairs in `order`, each the first of its `choices` that works.

        `choices` has a row of one-label sets for each of them, and so has the result one.
        """
        found, tried = self._search(order, choices, count_all=False)
        return choices[np.arange(len(order)), tried] if found else None

    def count(self) -> int:
        """The number of valid labellings."""
        undecided = np.flatnonzero(self.mask().sum(axis=1) > 1)
        choices = np.tile(self.table.bits, (len(undecided), 1))
        return self._search(undecided, choices, count_all=True)[0]

    def timeline(self, events: np.ndarray, n_events: int) -> list[int]:
        """Sort topologically, lowest number first. `events` are those that are numbered here."""
        table, sets = self.table, self._every ^ self._excluded
        earlier = sum(1 << table.labels.index(label) for label in table.earlier)
        equal = 0 if table.equal is None else 1 << table.labels.index(table.equal)
        ahead = sets | earlier == earlier
        # Equal events have the same relations, so the first of them stands for all.
        leaders, alike = np.arange(n_events), (sets == equal) | np.eye(len(events), dtype=bool)
        if len(events):
            leaders[events] = events[alike.argmax(axis=1)]
        ahead[leaders[events] != events] = False
        groups = defaultdict(list)
        for event, leader in enumerate(leaders.tolist()):
            groups[leader].append(event)

        index = {event: k for k, event in enumerate(events.tolist())}
        waiting = ahead.sum(axis=0)
        ready = [leader for leader in groups if leader not in index or not waiting[index[leader]]]
        line: list[int] = []
        while groups:
            # Nothing is ready only if a user's table lets its "earlier" labels form a cycle.
            leader = heapq.heappop(ready) if ready else min(groups)
            if leader not in groups:
                continue
            line += groups.pop(leader)
            if leader in index:
                following = ahead[index[leader]]
                waiting -= following
                for event in events[following & (waiting == 0)].tolist():
                    heapq.heappush(ready, event)
        return line

    def _search(
        self, order: np.ndarray, choices: np.ndarray, count_all: bool
    ) -> tuple[int, np.ndarray]:
        from . import closure_kernels

        tried, sizes = np.full(len(order), -1), np.empty(len(order) + 1, dtype=np.int64)
        if not self.consistent:
            return 0, tried
        problem = (self.state, self._size, self.pairs[order], np.ascontiguousarray(choices))
        found = closure_kernels.search(*problem, SEARCH_BUDGET, count_all, tried, sizes)
        if found < 0:
            raise SearchTooLong
        return found, tried
