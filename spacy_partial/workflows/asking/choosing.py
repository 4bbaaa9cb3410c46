"""Which candidates to ask about: the most information per second, or at random."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...structures import Allowed
from ..schemes import buy

_ALIKE = 0.02  # k earlier questions on the same words divide the worth by 1 + k times this
_TWIN = 0.2  # what is left of it after each one whose neighbouring words are the same too


class Offers(NamedTuple):
    """A row for each candidate.

    worth: the information that its answer is expected to give.
    group: equal for those that one reading serves.
    tokens: how many have to be read.
    alike, twin: hashes of its words, and of those with their neighbours.
    """

    worth: np.ndarray
    group: np.ndarray
    tokens: np.ndarray
    alike: np.ndarray
    twin: np.ndarray

    @staticmethod
    def join(parts: Sequence["Offers"]) -> "Offers":
        return Offers(*map(np.concatenate, zip(*parts)))


def by_worth(offers: Offers, count: int, reading: float) -> list[int]:
    """Greedily, by worth over cost. An answer costs 1, and each token read costs `reading`.

    A group is opened for the questions that best repay its reading. Its others then cost only
    their answers, and compete again.
    """
    order = np.lexsort((-offers.worth, offers.group))
    starts = np.flatnonzero(np.diff(offers.group[order], prepend=-1))
    sizes = np.diff(starts, append=len(order))
    entry = reading * np.maximum.reduceat(offers.tokens[order], starts)
    totals = offers.worth[order].cumsum(dtype=np.float64)
    totals -= np.repeat(np.append(0, totals)[starts], sizes)
    costs = np.arange(1, len(order) + 1) + np.repeat(entry - starts, sizes)
    # Repeats only lower a rate, so a group needs a second look only when it comes to the top.
    heap = list(zip((-np.maximum.reduceat(totals / costs, starts)).tolist(), range(len(starts))))
    heapq.heapify(heap)

    chosen: list[int] = []
    left: dict[int, list[tuple[int, float, int, int]]] = {}
    asked: Counter[int] = Counter()
    while heap and len(chosen) < count:
        group = heapq.heappop(heap)[1]
        if group not in left:
            rows = order[starts[group] : starts[group] + sizes[group]]
            columns = (rows, offers.worth[rows], offers.alike[rows], offers.twin[rows])
            left[group] = list(zip(*(column.tolist() for column in columns)))
        rate, best = _best_visit(left[group], asked, entry[group])
        if not heap or rate >= -heap[0][0]:
            for offer in best:
                chosen.append(offer[0])
                asked.update(offer[2:])
                left[group].remove(offer)
            entry[group] = 0
            rate = _best_visit(left[group], asked, 0)[0]
        if left[group]:
            heapq.heappush(heap, (-rate, group))
    return chosen[:count]


def _best_visit(offers: list, asked: Counter[int], entry: float) -> tuple[float, list]:
    """The highest worth over cost that some of a group's offers reach, and those offers."""
    worths = [
        worth * _TWIN ** asked.get(twin, 0) / (1 + _ALIKE * asked.get(alike, 0))
        for _, worth, alike, twin in offers
    ]
    total = rate = 0.0
    best: list[tuple] = []
    for k in sorted(range(len(offers)), key=worths.__getitem__, reverse=True):
        if best and worths[k] <= rate:
            break
        best.append(offers[k])
        total += worths[k]
        rate = total / (entry + len(best))
    return rate, best


def at_random(offers: Offers, count: int, scheme: str, rng: np.random.Generator) -> list[int]:
    """The same share of every group (espa), or whole groups (complete)."""
    order = np.argsort(offers.group, kind="stable")
    sizes = np.unique(offers.group, return_counts=True)[1]
    unknown = Allowed(sizes, np.zeros((len(order), 1), dtype=bool))
    bought = order[buy(unknown, min(100 * count / len(order), 100), scheme, rng)]
    return rng.permutation(bought).tolist()
