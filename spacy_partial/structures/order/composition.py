"""Composition tables: what the relations from a to b and from b to c leave open from a to c."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import InputError, listing, quote

MAX_LABELS = 16  # a set of labels is held in 16 bits

_KEYS = ("labels", "inverse", "compose", "vague", "earlier")


class CompositionTable:
    """Relations between events, and the triangles that they can form. Build it with `from_dict`.

    labels: the relations, in the order of the score columns.
    inverse: each relation, seen from the other event.
    composition: bool, `[r, s, t]` says whether `a r b` and `b s c` allow `a t c`.
    vague: the label that means no relation, if any.
    earlier: the labels that put the first event ahead of the second on a timeline.
    equal: the label that changes no relation it is composed with, if any.
    """

    def __init__(
        self,
        inverse: Mapping[str, str],
        composition: np.ndarray,
        vague: str | None = None,
        earlier: Iterable[str] = (),
    ) -> None:
        self.labels, self.inverse = tuple(inverse), dict(inverse)
        self.vague, self.earlier = vague, tuple(earlier)
        self.inverse_columns = np.array([self.labels.index(label) for label in inverse.values()])
        # A triangle stands only if it is allowed from every corner and in both directions.
        back = self.inverse_columns
        loops = composition[:, :, back]
        loops = loops & loops.transpose(1, 2, 0) & loops.transpose(2, 0, 1)
        self.composition = (loops & loops[np.ix_(back, back, back)].T)[:, :, back]
        for first, second in np.argwhere(~self.composition.any(axis=2)):
            raise InputError(
                f"The table leaves no label for {self.labels[first]} followed by "
                f"{self.labels[second]}, once each entry is also read backwards and from the other "
                "corners of its triangle. Allow more labels, or correct the inverses."
            )
        neutral = (self.composition == np.eye(len(back), dtype=bool)).all(axis=(1, 2))
        self.equal = self.labels[neutral.argmax()] if neutral.any() else None

    @classmethod
    def from_dict(cls, table: Mapping[str, Any]) -> "CompositionTable":
        """Read a table such as JSON can hold.

        inverse: `{"BEFORE": "AFTER", "EQUAL": "EQUAL"}`. One direction is enough.
        compose: `{"BEFORE": {"BEFORE": ["BEFORE"]}}`. What is missing is unconstrained, except
            for what follows from turning or reversing the triangles that are given.
        vague (optional): the label that means no relation. It is its own inverse.
        earlier (optional): labels that order the timeline; by default BEFORE, if there is one.
        labels (optional): the order of the labels; by default, as `inverse` names them.
        """
        for key in _mapping(table, "A composition table"):
            if key not in _KEYS:
                raise InputError(f"The table has the key {quote(key)}. Use {listing(_KEYS)}.")
        inverse = _read_inverse(table)
        labels = list(inverse)
        composition = np.ones((len(labels),) * 3, dtype=bool)
        for first, row in _mapping(table.get("compose"), "The table's 'compose'").items():
            for second, results in _mapping(row, f"The table's compose[{first!r}]").items():
                where = f"compose[{first!r}][{second!r}]"
                r, s = map(labels.index, _known([first, second], labels, where))
                composition[r, s] = np.isin(labels, _known(results, labels, where))
        default = ["BEFORE"] if inverse.get("BEFORE", "BEFORE") != "BEFORE" else []
        earlier = _known(table.get("earlier", default), labels, "'earlier'")
        for label in earlier:
            if inverse[label] in earlier:
                raise InputError(
                    f"The table's 'earlier' holds both {label} and its inverse. List only labels "
                    "that put the first event ahead of the second."
                )
        return cls(inverse, composition, table.get("vague"), earlier)

    @cached_property
    def bits(self) -> np.ndarray:
        """Each label's bit in a set of labels."""
        return 1 << np.arange(len(self.labels), dtype=np.int64)

    @cached_property
    def inverse_sets(self) -> np.ndarray:
        """The inverse of every set of labels."""
        return _unions(self.bits[self.inverse_columns])

    @cached_property
    def supports(self) -> np.ndarray:
        """`[set, t]`: the labels from b to c that allow `a t c`, given that set from a to b."""
        return _unions(self.composition.transpose(0, 2, 1) @ self.bits)


def _unions(rows: np.ndarray) -> np.ndarray:
    """The bitwise union of every subset of the rows."""
    unions = np.zeros((1, *rows.shape[1:]), dtype=np.int64)
    for row in rows:
        unions = np.concatenate([unions, unions | row])
    return unions


def _mapping(value: Any, name: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise InputError(
            f"{name} is {quote(value)}, but must be a mapping. A small table is "
            '{"inverse": {"BEFORE": "AFTER"}, "compose": {"BEFORE": {"BEFORE": ["BEFORE"]}}}.'
        )
    return value


def _known(names: Any, labels: list[str], where: str) -> list[str]:
    if not isinstance(names, list | tuple):
        raise InputError(f"The table's {where} is {quote(names)}. Give a list of labels.")
    for name in names:
        if name not in labels:
            raise InputError(
                f"The table's {where} names {quote(name)}, which has no inverse. "
                f"Add it to 'inverse', or choose from {listing(labels)}."
            )
    return list(names)


def _read_inverse(table: Mapping[str, Any]) -> dict[str, str]:
    """Every label's inverse, in the order of the labels."""
    given = list(_mapping(table.get("inverse"), "The table's 'inverse'").items())
    if table.get("vague") is not None:
        given.append((table["vague"], table["vague"]))
    inverse: dict[str, str] = {}
    for pair in given:
        for label in pair:
            if not isinstance(label, str) or not label or "|" in label:
                raise InputError(f"The table has the label {quote(label)}. Give a name without |.")
        for label, other in (pair, pair[::-1]):
            if inverse.setdefault(label, other) != other:
                raise InputError(
                    f"The table gives {label} two inverses, {inverse[label]} and {other}. "
                    "Give each label one; the vague label is its own."
                )
    if not 0 < len(inverse) <= MAX_LABELS:
        raise InputError(f"The table has {len(inverse)} labels. Give it 1 to {MAX_LABELS}.")
    labels = _known(table.get("labels", list(inverse)), list(inverse), "'labels'")
    if sorted(labels) != sorted(inverse):
        raise InputError(
            f"The table's 'labels' is {quote(labels)}. List each of {listing(inverse)} once."
        )
    return {label: inverse[label] for label in labels}


def _standard(
    inverse: dict[str, str], compose: dict[str, dict[str, list[str]]], equal: str
) -> CompositionTable:
    """Only what is certain is listed. VAGUE is left for the pairs of which nothing follows."""
    same = {label: [label] for label in [*inverse, *inverse.values(), equal, "VAGUE"]}
    return CompositionTable.from_dict(
        {
            "inverse": {**inverse, equal: equal},
            "compose": {**compose, equal: same},
            "vague": "VAGUE",
            "earlier": list(inverse),
        }
    )


TABLES = {
    "matres": _standard({"BEFORE": "AFTER"}, {"BEFORE": {"BEFORE": ["BEFORE"]}}, "EQUAL"),
    "interval": _standard(
        {"BEFORE": "AFTER", "INCLUDES": "IS_INCLUDED"},
        {
            "BEFORE": {"BEFORE": ["BEFORE"], "INCLUDES": ["BEFORE"]},
            "INCLUDES": {"INCLUDES": ["INCLUDES"]},
            "IS_INCLUDED": {"BEFORE": ["BEFORE"]},
        },
        "SIMULTANEOUS",
    ),
}
