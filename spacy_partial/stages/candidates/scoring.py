"""Scoring the labels of candidates against marks that may leave much unknown."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

import numpy as np

from ...problems import Problem
from ...structures import Selection
from ..counts import Counts


class Judgement(NamedTuple):
    """`outcome` is that of a `Verdict`. `labels` are as the structure names them."""

    variable: int
    labels: tuple[str, ...]
    outcome: str


class CandidateScorer:
    """A finding is one label on one candidate. It is *right* if the marks require the candidate, or
    offer it as an alternative, and allow the label. It is *wrong* if they rule the label out.
    """

    def __init__(self, gold: Problem, possible: np.ndarray | None = None) -> None:
        self._structure, self._evidence = cast(Selection, gold.structure), gold.evidence
        self._possible = self._structure.possible(gold.evidence) if possible is None else possible
        self._required = np.flatnonzero(~self._possible[:, 0]).tolist()
        self._alternatives = []
        for unit, rules in gold.evidence.rules.items():
            for rule in rules:
                options = {
                    int(gold.evidence.starts[unit]) + k: columns
                    for start, sets in rule.patterns
                    for k, columns in enumerate(sets, start)
                    if 0 not in columns
                }
                if self._possible[list(options), 0].all():  # or one of them is counted already
                    self._alternatives.append(options)

    def __call__(self, path: np.ndarray) -> Counts:
        members = self._structure.members
        found = {k: members[path[k]] for k in np.flatnonzero(path).tolist()}
        return self.counts(list(self.judgements(found)))

    def counts(self, judgements: list[Judgement]) -> Counts:
        outcomes, mask = [each.outcome for each in judgements], self._evidence.mask
        right, wrong, missed = map(outcomes.count, ("right", "wrong", "missed"))
        known = np.asarray(~mask.all(axis=1))
        mistaken = [each.variable for each in judgements if each.outcome in ("wrong", "missed")]
        return Counts(
            right=right,
            wrong=wrong,
            predicted=len(outcomes) - missed,
            gold=right + missed,
            agreeing=int(known.sum() - known[list(set(mistaken))].sum()),
            known=int(known.sum()),
            variables=len(mask),
            marked=right + missed,
            matched=right,
            scattered=int((known & mask[:, 0]).sum()),
        )

    def judgements(self, found: dict[int, tuple[str, ...]]) -> Iterator[Judgement]:
        """`found` has the labels of each candidate that has any."""
        chosen = set()
        for options in self._alternatives:
            hits = (k for k in options if self._names(k, options[k]) & set(found.get(k, ())))
            if (hit := next(hits, None)) is None:
                first = min(options)
                yield Judgement(first, tuple(sorted(self._names(first, options[first]))), "missed")
            else:
                chosen.add(hit)
        for variable in sorted({*found, *self._required}):
            columns = np.flatnonzero(self._possible[variable]).tolist()
            allowed, labels = self._names(variable, columns), found.get(variable, ())
            sets = [set(self._structure.members[column]) for column in columns]
            n_wanted = min(map(len, sets)) or int(variable in chosen)
            right = [label for label in labels if label in allowed][:n_wanted]
            for label in labels:
                otherwise = "unjudged" if label in allowed and not n_wanted else "wrong"
                yield Judgement(variable, (label,), "right" if label in right else otherwise)
            missed = sorted(allowed.difference(right))
            if n_wanted > 1:
                yield from (Judgement(variable, (label,), "missed") for label in missed)
            elif len(right) < n_wanted:
                yield Judgement(variable, tuple(missed), "missed")

    def _names(self, variable: int, columns: Iterable[int]) -> set[str]:
        members, possible = self._structure.members, self._possible[variable]
        return {label for column in columns if possible[column] for label in members[column]}
