"""Which candidates to ask about: the most information per second, or at random."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...structures import Allowed
from ..schemes import buy

_ALIKE = 0.02  # k earlier questions on the same words divide the worth by 1 + k times this
_ALIKE_SPAN = 6.0  # the same for a name, whose label hangs less on its context than a word's tag
_DOUBTED = 0.05  # of the worth of its sentence's best offer
_TWIN = 0.2  # what is left of it after each one whose neighbouring words are the same too
_FINISHING = 0.4  # of an answer, to say that a sentence holds no more
_LIKELY = 0.5  # a guess with this chance is worth a question of its own
_GUESSES_A_SENTENCE = 3
_SHORTEST_SENTENCE = 8  # tokens. A shorter one is mostly a name, and shows no plain words.


class Offers(NamedTuple):
    """A row for each candidate.

    worth: the information that its answer is expected to give.
    group: equal for those that one reading serves.
    tokens: how many have to be read.
    alike, twin: hashes of its words, and of those with their neighbours.
    spans: the answers that it adds to annotating its group whole: the chance that it is a span.
        It is infinite where the group cannot be asked for whole.
    """

    worth: np.ndarray
    group: np.ndarray
    tokens: np.ndarray
    alike: np.ndarray
    twin: np.ndarray
    spans: np.ndarray

    @staticmethod
    def join(parts: Sequence["Offers"]) -> "Offers":
        return Offers(*map(np.concatenate, zip(*parts)))


class Pick(NamedTuple):
    """A question: about the offer in this row, or about the whole of its group."""

    row: int
    is_whole: bool = False


class _Offer(NamedTuple):
    row: int
    worth: float
    alike: int
    twin: int
    spans: float


def by_worth(offers: Offers, reading: float, whole: bool | None = None) -> Iterator[Pick]:
    """Greedily, by worth over cost. An answer costs 1, and each token read costs `reading`.

    A group is opened for the questions that best repay its reading. Its others then cost only
    their answers, and compete again. Asked whole, it gives all its worth for an answer a span.
    `whole` decides that for all groups.
    """
    if not len(offers.worth):
        return
    order = np.lexsort((-offers.worth, offers.group))
    starts = np.flatnonzero(np.diff(offers.group[order], prepend=-1))
    sizes = np.diff(starts, append=len(order))
    entry = reading * np.maximum.reduceat(offers.tokens[order], starts)
    n_spans = np.add.reduceat(offers.spans[order], starts)
    whole_cost = entry + _FINISHING + n_spans
    if whole is False:
        whole_cost[:] = np.inf
    totals = offers.worth[order].cumsum(dtype=np.float64)
    totals -= np.repeat(np.append(0, totals)[starts], sizes)
    costs = np.arange(1, len(order) + 1) + np.repeat(entry - starts, sizes)
    rates = np.maximum.reduceat(totals / costs, starts)
    rates = np.maximum(rates, totals[starts + sizes - 1] / whole_cost)
    # Repeats only lower a rate, so a group needs a second look only when it comes to the top.
    heap = list(zip((-rates).tolist(), range(len(starts))))
    heapq.heapify(heap)

    left: dict[int, list[_Offer]] = {}
    asked: Counter[int] = Counter()
    while heap:
        group = heapq.heappop(heap)[1]
        if group not in left:
            rows = order[starts[group] : starts[group] + sizes[group]]
            columns = (offers.worth, offers.alike, offers.twin, offers.spans)
            left[group] = list(map(_Offer, rows.tolist(), *(c[rows].tolist() for c in columns)))
        here = left[group]
        worths = _discounted(here, asked)
        rate, best = _best_visit(here, worths, entry[group])
        whole_rate = sum(worths) / whole_cost[group]
        is_whole = whole_rate > rate if whole is None else whole
        rate = whole_rate if is_whole else rate
        if heap and rate < -heap[0][0]:
            heapq.heappush(heap, (-rate, group))
        elif is_whole:
            # Passing over a plain word is no question about it.
            doubted = (o for o in here if o.worth >= _DOUBTED * best[0].worth)
            asked.update(key for offer in doubted for key in (offer.alike, offer.twin))
            yield Pick(best[0].row, True)
        else:
            for offer in best:
                asked.update((offer.alike, offer.twin))
                here.remove(offer)
                yield Pick(offer.row)
            entry[group], whole_cost[group] = 0, np.inf
            if here:
                rate = _best_visit(here, _discounted(here, asked), 0)[0]
                heapq.heappush(heap, (-rate, group))


def confirming(offers: Offers, count: int, reading: float) -> list[Pick]:
    """For a warm start: its likely spans one by one, and among them some whole sentences, since a
    yes says nothing of where spans are not. When the guesses run out, sentences follow.
    """
    picks: list[Pick] = []

    def take(among: np.ndarray, whole: bool, most: int) -> list[Pick]:
        used = offers.group[[pick.row for pick in picks]]
        rows = np.flatnonzero(among & ~np.isin(offers.group, used))
        found = by_worth(Offers(*(column[rows] for column in offers)), reading, whole)
        new = [Pick(int(rows[row]), whole) for row, _ in islice(found, most)]
        picks.extend(new)
        return new

    askable_whole = offers.spans < np.inf
    sentences = askable_whole & (offers.tokens >= _SHORTEST_SENTENCE)
    likely = offers.spans >= _LIKELY
    wholes = take(sentences, True, min(count, likely.sum()) // (_GUESSES_A_SENTENCE + 1))
    singles = take(likely, False, count - len(picks))
    wholes += take(sentences, True, count - len(picks))
    wholes += take(askable_whole, True, count - len(picks))
    singles += take(np.ones_like(sentences), False, count - len(picks))
    places = [
        *range(len(singles)),
        *((k + 1) * _GUESSES_A_SENTENCE - 0.5 for k in range(len(wholes))),
    ]
    return [pick for _, pick in sorted(zip(places, singles + wholes))]


def _discounted(offers: Sequence[_Offer], asked: Counter[int]) -> list[float]:
    """What is left of each one's worth after the earlier questions."""
    return [
        worth * _TWIN ** asked.get(twin, 0) / (1 + _repeat(spans) * asked.get(alike, 0))
        for _, worth, alike, twin, spans in offers
    ]


def _repeat(spans: float) -> float:
    return _ALIKE if spans == np.inf else _ALIKE_SPAN


def _best_visit(
    offers: Sequence[_Offer], worths: Sequence[float], entry: float
) -> tuple[float, list[_Offer]]:
    """The highest worth over cost that some of a group's offers reach, and those offers."""
    total = rate = 0.0
    best: list[_Offer] = []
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
