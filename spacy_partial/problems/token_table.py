"""Where the tokens of some Docs lie, as plain arrays."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Grid(NamedTuple):
    """The character offsets of one document's tokens."""

    starts: list[int]
    ends: list[int]

    def touched(self, start: int, end: int) -> range:
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def within(self, start: int, end: int) -> range:
        return range(bisect_left(self.starts, start), bisect_right(self.ends, end))

    def widened(self, start: int, end: int) -> tuple[int, int]:
        """The offsets of the tokens that these touch, if they touch any."""
        tokens = self.touched(start, end)
        return (self.starts[tokens[0]], self.ends[tokens[-1]]) if tokens else (start, end)

    def exactly(self, start: int, end: int) -> range | None:
        """The tokens with these edges, spaces aside. None if an edge lies inside a token."""
        starts, ends = self
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        fits = first < stop and starts[first] >= start and ends[stop - 1] <= end
        return range(first, stop) if fits else None


class TokenTable:
    """A row for each token that is not whitespace, with the Docs end to end.

    offsets: each Doc's first row, and then the number of rows.
    indices, starts, ends: the token's number and its character offsets, within the Doc.
    opens_sentence: where a Doc, a paragraph or a sentence that the Doc records begins.
    opens_passage: there, and after a full stop. Features do not look past these, so a sentence
        has the same ones alone and in running text.
    words: a hash of each word in lower case.
    """

    offsets: np.ndarray
    indices: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    opens_sentence: np.ndarray
    opens_passage: np.ndarray
    is_punctuation: np.ndarray
    words: np.ndarray

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def n_docs(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def passages(self) -> np.ndarray:
        """The number of each row's passage."""
        return self.opens_passage.cumsum()

    def rows(self, doc: int) -> slice:
        return slice(self.offsets[doc], self.offsets[doc + 1])

    def owners(self, rows: np.ndarray) -> np.ndarray:
        """The index of the Doc that each row belongs to."""
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def grid(self, doc: int) -> Grid:
        return Grid(self.starts[self.rows(doc)].tolist(), self.ends[self.rows(doc)].tolist())

    @staticmethod
    def join(parts: Sequence["TokenTable"]) -> "TokenTable":
        """One table for all their Docs. It holds nothing but its arrays."""
        table = TokenTable()
        table.offsets = np.append(0, np.concatenate([np.diff(p.offsets) for p in parts]).cumsum())
        for column in TokenTable.__annotations__.keys() - {"offsets"}:
            setattr(table, column, np.concatenate([getattr(part, column) for part in parts]))
        return table
