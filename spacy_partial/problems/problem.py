"""A Problem: one stage of some Docs, with all that is needed to learn from it or to decode it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..annotation import Mark
from ..structures import Allowed, Structure
from .token_table import TokenTable

Item = TypeVar("Item")


class Skipped(NamedTuple):
    """A mark that is not used. `reason` completes the phrase "Marks that ..."."""

    doc: int
    mark: Mark
    reason: str


class Vectors(NamedTuple):
    """table: (n_rows, width), an encoder's vectors, which variables share.
    rows: (n_variables, n_anchors), the row of each token that a variable is about.
    gradient: if given, a model adds the gradient of `table` to it.
    """

    table: np.ndarray
    rows: np.ndarray
    gradient: np.ndarray | None = None


class Inputs(NamedTuple):
    """What a model reads about each variable.

    columns: uint64 (n_variables, n_columns), the hashed attributes that its features combine.
    opens_context: bool (n_variables,). A feature does not look past these variables' left edges.
    vectors: for a model that reads an encoder.
    docs: in their place, the Docs, where the encoder is being trained and its vectors change.
    of_tokens: where variables are candidate spans, the inputs of every row of the token table.
    """

    columns: np.ndarray
    opens_context: np.ndarray
    vectors: Vectors | None = None
    docs: Sequence[Any] | None = None
    of_tokens: Any = None

    def take(self, variables: np.ndarray) -> "Inputs":
        vectors = self.vectors and self.vectors._replace(rows=self.vectors.rows[variables])
        columns, opens_context = self.columns[variables], self.opens_context[variables]
        return self._replace(columns=columns, opens_context=opens_context, vectors=vectors)


_NO_INPUTS = Inputs(np.empty((0, 0), dtype=np.uint64), np.empty(0, dtype=bool))


@dataclass(frozen=True, eq=False)
class Problem:
    """Variables, grouped into units (sentences, say) that each hold one structure.

    stage: the name of the stage, and of the part of a model that scores it.
    anchors: (n_variables, n_anchors), the rows of `tokens` that each variable is about.
    evidence: the labels that the marks allow, and how they weigh them.
    inputs: empty until a model has said what it reads.
    skipped: the marks that could not become evidence.
    facts: uint64 (n_variables, n_facts), what the stage knows of each variable beyond its tokens,
        such as the types of two entities. Features read it, so `take` and `join` need not.
    """

    stage: str
    structure: Structure
    tokens: TokenTable
    anchors: np.ndarray
    evidence: Allowed
    inputs: Inputs = _NO_INPUTS
    skipped: Sequence[Skipped] = ()
    facts: np.ndarray | None = None

    def __len__(self) -> int:
        """The number of variables."""
        return len(self.anchors)

    @property
    def n_units(self) -> int:
        return len(self.evidence.lengths)

    @property
    def n_places(self) -> int:
        """Its size in tokens: a run of variables that begin at one token counts once."""
        return int(np.count_nonzero(np.diff(self.anchors[:, 0], prepend=-1)))

    @cached_property
    def owners(self) -> np.ndarray:
        """The index of each variable's Doc."""
        return self.tokens.owners(self.anchors[:, 0])

    def opens_unit(self) -> np.ndarray:
        """bool (n_variables,)."""
        opens = np.zeros(len(self) + 1, dtype=bool)
        opens[self.evidence.starts] = True
        return opens[:-1]

    def decided(self) -> np.ndarray:
        """bool (n_variables,): whether the evidence leaves each variable one label."""
        return self.structure.possible(self.evidence).sum(axis=1) == 1

    def count_by_doc(self, flags: np.ndarray) -> np.ndarray:
        return np.bincount(self.owners[flags], minlength=self.tokens.n_docs)

    def doc_limits(self, variables: np.ndarray) -> np.ndarray:
        """Where each Doc's share of these ascending variables begins, and then their number."""
        return np.searchsorted(self.owners[variables], np.arange(self.tokens.n_docs + 1))

    def by_doc(self, variables: np.ndarray, items: list[Item]) -> list[list[Item]]:
        """Group items by Doc, given a variable for each, in ascending order."""
        return [items[first:last] for first, last in pairwise(self.doc_limits(variables).tolist())]

    def given(self, evidence: Allowed) -> "Problem":
        """The same variables under other evidence."""
        return replace(self, evidence=evidence)

    def with_mask(self, mask: np.ndarray) -> "Problem":
        return self.given(self.evidence.with_mask(mask))

    def unconstrained(self) -> "Problem":
        return self.given(self.evidence.unconstrained())

    def take(self, units: np.ndarray) -> "Problem":
        """These units, in this order."""
        variables, evidence = self.evidence.variables(units), self.evidence.take(units)
        inputs = self.inputs.take(variables) if len(self.inputs.columns) else self.inputs
        anchors = self.anchors[variables]
        return Problem(self.stage, self.structure, self.tokens, anchors, evidence, inputs)

    def informative(self) -> "Problem":
        """Without the units that nothing is known about."""
        informative = self.evidence.informative()
        return self if informative.all() else self.take(np.flatnonzero(informative))

    def detached(self) -> "Problem":
        """With no more of the Docs than its inputs need, so that it is quick to pickle."""
        return replace(self, tokens=TokenTable.join([self.tokens]), skipped=())

    @staticmethod
    def join(parts: Sequence["Problem"]) -> "Problem":
        """Problems of one stage and structure, end to end, and their Docs likewise."""
        first_rows = np.cumsum([0, *(len(part.tokens) for part in parts)])
        return Problem(
            parts[0].stage,
            parts[0].structure,
            TokenTable.join([part.tokens for part in parts]),
            np.concatenate([part.anchors + row for part, row in zip(parts, first_rows)]),
            Allowed.join([part.evidence for part in parts]),
            _joined_inputs([part.inputs for part in parts]),
        )


def _joined_inputs(parts: Sequence[Inputs]) -> Inputs:
    vectors = None
    if embedded := [part.vectors for part in parts if part.vectors]:
        first_rows = np.cumsum([0, *(len(part.table) for part in embedded)])
        rows = [part.rows + first for part, first in zip(embedded, first_rows)]
        vectors = Vectors(np.concatenate([part.table for part in embedded]), np.concatenate(rows))
    return Inputs(
        np.concatenate([part.columns for part in parts]),
        np.concatenate([part.opens_context for part in parts]),
        vectors,
        [doc for part in parts for doc in part.docs or ()] or None,
        _joined_inputs([part.of_tokens for part in parts]) if parts[0].of_tokens else None,
    )
