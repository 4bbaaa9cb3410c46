"""What all selections share: a column for each set of labels that a candidate can have."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from ...errors import InputError, listing
from ..base import Allowed, Decoding, Scores, Structure
from ..sequence.span_tags import MAX_LABELS

Together = Iterable[Iterable[str]]


class Selection(Structure):
    """The first column, O, leaves a candidate out. Then each label has a column, and so has each
    set in `together`, for a candidate that has all its labels at once.

    members: the labels of each column.
    """

    outside = 0

    def __init__(self, labels: Iterable[str], together: Together = ()) -> None:
        singles = tuple(labels)
        if len(singles) > MAX_LABELS:
            raise InputError(
                f"There are {len(singles):,} labels ({listing(singles, 5)}), and the limit is "
                f"{MAX_LABELS}. Check that these are labels, or merge the rare ones."
            )
        sets = sorted({tuple(sorted(each)) for each in together if set(each) <= set(singles)})
        self.members = ((), *((label,) for label in singles), *sets)
        super().__init__(["O", *map("|".join, self.members[1:])])
        self.classes = singles
        self.column_classes = ("", *(labels[0] for labels in self.members[1:]))
        # As for span tags. Here every finding opens and closes at its one variable.
        self.opens = self.last = np.ones(len(self.labels), dtype=bool)

    def label_parts(self, label: str) -> list[str]:
        return label.split("|")

    def spans(self, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last variable of each finding, which are the same."""
        return (np.flatnonzero(path),) * 2

    @cache  # noqa: B019  (structures are cached too)
    def one_of(self, labels: tuple[str, ...]) -> frozenset[int]:
        """The columns of exactly one of these labels. No labels means any, or several."""
        return frozenset(map(self.index.__getitem__, labels or self.labels[1:]))

    @cache  # noqa: B019
    def none_of(self, labels: tuple[str, ...]) -> frozenset[int]:
        """The columns without these labels. No labels means without any."""
        denied = set(labels or self.labels)
        return frozenset(k for k, held in enumerate(self.members) if denied.isdisjoint(held))

    def decode(self, scores: Scores, allowed: Allowed) -> Decoding:
        labels, marginals = self.best(scores, allowed), self.sum(scores, allowed).marginals.labels
        return Decoding(labels, np.minimum(marginals[np.arange(len(labels)), labels], 1.0))
