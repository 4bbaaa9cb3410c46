"""Comparing a predicted label with a gold set of labels, for each token or link."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..structures import Allowed
from .counts import Counts


def label_scorer(gold: Allowed, nothing: int | None) -> Callable[[np.ndarray], Counts]:
    """`count_links`, for a label on each variable."""
    said = {
        variable: frozenset() if row.all() else frozenset(np.flatnonzero(row).tolist())
        for variable, row in enumerate(gold.mask)
    }
    return lambda labels: count_links(said, dict(enumerate(labels.tolist())), nothing)


def label_sets(said: Iterable[tuple[tuple, Sequence[str]]]) -> dict[tuple, frozenset[str]]:
    """Each link's labels, where marks are listed by falling precedence. Empty means unknown."""
    sets: dict[tuple, frozenset[str]] = {}
    for link, labels in said:
        earlier = sets.get(link, frozenset())
        sets[link] = earlier.intersection(labels) or earlier or frozenset(labels)
    return sets


def count_links(
    gold: Mapping, predicted: Mapping, nothing: object = None, impossible: Iterable = ()
) -> Counts:
    """Compare a label for each predicted link with a label set for each gold one.

    A label in the set is right. `nothing` is the label that means no link. Of the predicted links
    that are not gold, only those in `impossible` are wrong.
    """
    known = {link: labels for link, labels in gold.items() if labels}
    found = {link: label for link, label in predicted.items() if label != nothing}
    right = {link for link, label in found.items() if label in known.get(link, ())}
    return Counts(
        right=len(right),
        wrong=len((found.keys() & {*known, *impossible}) - right),
        predicted=len(found),
        gold=sum(nothing not in labels or link in right for link, labels in known.items()),
        agreeing=sum(predicted.get(link, nothing) in labels for link, labels in known.items()),
        known=len(known),
        variables=len(gold),
    )


def link_verdicts(
    gold: Mapping, predicted: Mapping, nothing: object = None, impossible: Iterable = ()
) -> Iterator[tuple[Any, tuple[str, ...], str]]:
    """What `count_links` counts: each link, with its labels and the outcome of a `Verdict`."""
    refuted = set(impossible)
    for link, label in predicted.items():
        if label != nothing:
            labels = gold.get(link, ())
            otherwise = "wrong" if labels or link in refuted else "unjudged"
            yield link, (label,), "right" if label in labels else otherwise
    for link, labels in gold.items():
        if labels and nothing not in labels and predicted.get(link) not in labels:
            yield link, tuple(sorted(labels)), "missed"
