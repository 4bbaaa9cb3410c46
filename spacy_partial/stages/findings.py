"""What a model found, kept in columns: a Mark for each token would cost more than finding it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import IDX
from spacy.tokens import Doc

from ..annotation import Mark
from ..annotation.kinds import KINDS
from ..annotation.marks import BAR
from ..features.tokens import Tokens


class _Columns(NamedTuple):
    starts: list[int]
    ends: list[int]
    labels: list[tuple[str, ...]]
    probabilities: list[float | None]
    first_tokens: list[int]
    end_tokens: list[int]
    label_ids: list[int]  # in the Vocab


def _column(name: str) -> Any:
    number = _Columns._fields.index(name)
    return property(lambda findings: findings._columns[number][findings._rows])


class Findings(Sequence[Mark]):
    """One Doc's marks from a model, all of one kind and in the order of the text.

    text: the Doc's, if the stage had it at hand.
    """

    __slots__ = ("_columns", "_kind", "_rows", "text")

    starts, ends, labels, probabilities = map(_column, _Columns._fields[:4])
    first_tokens, end_tokens, label_ids = map(_column, _Columns._fields[4:])

    def __init__(self, kind: str, columns: _Columns, rows: slice) -> None:
        self._kind, self._columns, self._rows, self.text = kind, columns, rows, ""

    def keys_and_probabilities(self) -> tuple[tuple[list[int], list[int], list[int]], list]:
        """What a record of predictions holds: `starts`, `ends` and `label_ids`, and the rest."""
        columns, rows = self._columns, self._rows
        keys = columns.starts[rows], columns.ends[rows], columns.label_ids[rows]
        return keys, columns.probabilities[rows]

    def __len__(self) -> int:
        return self._rows.stop - self._rows.start

    def __iter__(self) -> Iterator[Mark]:
        fields = self.starts, self.ends, self.labels, repeat("model"), self.probabilities
        return map(Mark, repeat(self._kind), *fields)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        row = range(self._rows.start, self._rows.stop)[index]
        start, end, labels, probability = (column[row] for column in self._columns[:4])
        return Mark(self._kind, start, end, labels, "model", probability)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


def findings_by_doc(
    kind: str,
    tokens: Tokens,
    edges: tuple[np.ndarray, np.ndarray],
    names: Sequence[tuple[str, ...]],
    chosen: np.ndarray,
    probabilities: np.ndarray,
    limits: np.ndarray,
) -> list[Findings]:
    """`edges` has each finding's first and last token, and `chosen` the number of its labels among
    `names`. `limits` divides the findings among Docs.
    """

    def of_each(items: Sequence) -> list:
        return np.fromiter(items, object, len(items)).take(chosen).tolist()

    firsts, lasts = edges
    columns = _Columns(
        tokens.starts[firsts].tolist(),
        tokens.ends[lasts].tolist(),
        of_each(names),
        probabilities.tolist(),
        tokens.indices[firsts].tolist(),
        (tokens.indices[lasts] + 1).tolist(),
        of_each(_label_ids(kind, names, tokens.docs)),
    )
    return [Findings(kind, columns, slice(*rows)) for rows in pairwise(limits.tolist())]


def as_findings(doc: Doc, marks: Sequence[Mark]) -> Findings:
    """The marks are of one kind, and lie on the Doc's tokens."""
    if type(marks) is Findings:
        return marks
    starts, ends = [mark.start for mark in marks], [mark.end for mark in marks]
    first_tokens, end_tokens = np.searchsorted(doc.to_array(IDX), [starts, ends]).tolist()
    labels, probabilities = [m.labels for m in marks], [m.probability for m in marks]
    kind = marks[0].kind if marks else "span"
    ids = _label_ids(kind, labels, [doc])
    columns = _Columns(starts, ends, labels, probabilities, first_tokens, end_tokens, ids)
    return Findings(kind, columns, slice(0, len(marks)))


def _label_ids(kind: str, labels: Sequence[tuple[str, ...]], docs: Sequence[Doc]) -> list[int]:
    ids = {}
    for vocab in {id(doc.vocab): doc.vocab for doc in docs}.values():
        for label_set in set(labels):
            name = "".join(label_set[:1])
            ids[label_set] = vocab.strings.add(
                name.replace(BAR, "|") if KINDS[kind].escapes_bar else name
            )
    return list(map(ids.__getitem__, labels))
