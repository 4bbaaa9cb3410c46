"""The vocabulary that every structure shares.

A batch holds several *units* (sentences, say), each a run of *variables* (tokens) that take one
label each. Arrays over variables lay the units end to end.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..errors import InputError


class Contradiction(InputError):
    """No valid structure agrees with what is said."""


class Pattern(NamedTuple):
    """Matches where the variables from `start` on, within a unit, take labels in these sets."""

    start: int
    label_sets: tuple[frozenset[int], ...]

    @property
    def end(self) -> int:
        return self.start + len(self.label_sets)


class Rule(NamedTuple):
    """If `required`, at least one of the patterns matches. Otherwise none does."""

    required: bool
    patterns: tuple[Pattern, ...]

    def shifted(self, offset: int) -> "Rule":
        """The same rule, `offset` variables later."""
        moved = (Pattern(start + offset, sets) for start, sets in self.patterns)
        return Rule(self.required, tuple(moved))


@dataclass(frozen=True, eq=False)
class Allowed:
    """A set of structures for each unit of a batch.

    Attributes:
        lengths: int64 (n_units,), the number of variables in each unit.
        mask: bool (n_variables, n_labels), the labels that each variable may take.
        rules: what a mask cannot say, for the units that need it, by the unit's index.
        pairs: int64 (n_variables, 2), each variable's two events or entities, or its first and last
            token, numbered within its unit. Two make at most one variable, in either direction.
        log_weights: float (n_variables, n_labels), for evidence that may be wrong. They are added
            to the scores, so they weigh the allowed structures, and leave their number as it is.
        asked: bool (n_variables,), where all that is known came from questions that a chooser
            picked. Such variables are no fair sample, and nobody has searched those that stay
            unknown.
    """

    lengths: np.ndarray
    mask: np.ndarray
    rules: Mapping[int, tuple[Rule, ...]] = field(default_factory=dict)
    pairs: np.ndarray | None = None
    log_weights: np.ndarray | None = None
    asked: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "lengths", np.ascontiguousarray(self.lengths, dtype=np.int64))
        object.__setattr__(self, "mask", np.ascontiguousarray(self.mask, dtype=bool))
        # Kernels do not check bounds, so shapes are checked here.
        if self.mask.ndim != 2 or self.starts[-1] != len(self.mask) or (self.lengths < 0).any():
            raise InputError(
                f"The lengths add up to {self.starts[-1]} variables, but the mask has the shape "
                f"{self.mask.shape}. Give it a row for each variable and a column for each label."
            )
        if self.pairs is not None:
            pairs = np.ascontiguousarray(self.pairs, dtype=np.int64)
            pairs = pairs if pairs.size else pairs.reshape(0, 2)
            if pairs.shape != (len(self.mask), 2):
                raise InputError(
                    f"The pairs have the shape {pairs.shape}. Give two events for each of the "
                    f"{len(self.mask)} variables."
                )
            object.__setattr__(self, "pairs", pairs)
        if self.log_weights is not None:
            weights = np.asarray(self.log_weights, dtype=np.float64)
            if weights.shape != self.mask.shape or not np.isfinite(weights).all():
                raise InputError(
                    f"Give finite log_weights in the shape of the mask, {self.mask.shape}. To "
                    "forbid a label, use the mask."
                )
            object.__setattr__(self, "log_weights", weights)

    @cached_property
    def starts(self) -> np.ndarray:
        """Each unit's first variable, and then the number of variables."""
        starts = np.zeros(len(self.lengths) + 1, dtype=np.int64)
        self.lengths.cumsum(out=starts[1:])
        return starts

    def rows(self, unit: int) -> slice:
        """Where this unit's variables are."""
        return slice(self.starts[unit], self.starts[unit + 1])

    def variables(self, units: np.ndarray) -> np.ndarray:
        """The indices of these units' variables, in order."""
        lengths = self.lengths[units]
        shifts = self.starts[units] - (lengths.cumsum() - lengths)
        return np.repeat(shifts, lengths) + np.arange(lengths.sum())

    def take(self, units: np.ndarray) -> "Allowed":
        """These units, in this order."""
        rules = {new: self.rules[old] for new, old in enumerate(units) if old in self.rules}
        return self._subset(self.lengths[units], self.variables(units), rules)

    def part(self, first: int, last: int) -> "Allowed":
        """`take` for the units from `first` up to `last`, without copying."""
        rules = {
            unit - first: self.rules[unit] for unit in range(first, last) if unit in self.rules
        }
        rows = slice(self.starts[first], self.starts[last])
        return self._subset(self.lengths[first:last], rows, rules)

    def _subset(
        self, lengths: np.ndarray, rows: np.ndarray | slice, rules: Mapping[int, tuple[Rule, ...]]
    ) -> "Allowed":
        pairs = None if self.pairs is None else self.pairs[rows]
        log_weights = None if self.log_weights is None else self.log_weights[rows]
        asked = None if self.asked is None else self.asked[rows]
        return Allowed(lengths, self.mask[rows], rules, pairs, log_weights, asked)

    def was_asked(self) -> np.ndarray:
        """`asked`, with a flag for each variable even if nothing was."""
        return np.zeros(len(self.mask), dtype=bool) if self.asked is None else self.asked

    def with_mask(
        self, mask: np.ndarray, rules: Mapping[int, tuple[Rule, ...]] | None = None
    ) -> "Allowed":
        """The same units, with nothing said about them but this."""
        return Allowed(self.lengths, mask, rules or {}, self.pairs)

    def unconstrained(self) -> "Allowed":
        """The same units, with nothing said about them."""
        return self.with_mask(np.ones_like(self.mask))

    def unweighted(self) -> "Allowed":
        """The same structures, without the log-weights."""
        return self if self.log_weights is None else replace(self, log_weights=None)

    def likeliest(self) -> np.ndarray:
        """The mask, less the labels that the log-weights put behind another that it allows."""
        if self.log_weights is None:
            return self.mask
        weights = np.where(self.mask, self.log_weights, -np.inf)
        return self.mask & (weights >= weights.max(axis=1, keepdims=True))

    def informative(self) -> np.ndarray:
        """bool (n_units,): whether anything is said about each unit."""
        known = ~self.mask.all(axis=1)
        if self.log_weights is not None:
            known |= self.log_weights.any(axis=1)
        informative = np.diff(np.append(0, known.cumsum())[self.starts]) > 0
        informative[list(self.rules)] = True
        return informative

    @staticmethod
    def join(parts: Sequence["Allowed"]) -> "Allowed":
        """The units of all the parts, end to end."""
        rules, n_units = {}, 0
        for part in parts:
            rules.update({n_units + unit: said for unit, said in part.rules.items()})
            n_units += len(part.lengths)
        pairs = [part.pairs for part in parts if part.pairs is not None]
        log_weights = None
        if any(part.log_weights is not None for part in parts):
            log_weights = np.concatenate(
                [np.zeros(p.mask.shape) if p.log_weights is None else p.log_weights for p in parts]
            )
        any_asked = any(part.asked is not None for part in parts)
        return Allowed(
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.mask for part in parts]),
            rules,
            np.concatenate(pairs) if pairs else None,
            log_weights,
            np.concatenate([part.was_asked() for part in parts]) if any_asked else None,
        )


class Scores(NamedTuple):
    """Log-potentials, or a gradient with respect to them. `-inf` forbids.

    Attributes:
        labels: (n_variables, n_labels).
        transitions: (n_labels, n_labels), from a label to the next. Only a chain reads them.
    """

    labels: np.ndarray
    transitions: np.ndarray | None = None


class Sums(NamedTuple):
    """log_z: (n_units,), in nats. marginals: its derivatives, summed over units."""

    log_z: np.ndarray
    marginals: Scores


class Decoding(NamedTuple):
    """The best label of each variable, and its probability given what is allowed.

    unproven: the units whose search was cut short. Their labels are valid, but may not be the best.
    """

    labels: np.ndarray
    probabilities: np.ndarray
    unproven: tuple[int, ...] = ()


class Structure(ABC):
    """Variables whose labels constrain one another.

    labels: the name of each column of scores.
    classes: the labels that a user names. They differ where columns are tags, such as B-NP for NP.
    column_classes: the class of each column.
    answers: what an annotator calls each column, when asked about one variable.
    outside: the column which says that nothing is there, if it has one.
    """

    has_transitions = False
    outside: int | None = None

    def __init__(self, labels: Iterable[str]) -> None:
        self.labels = tuple(labels)
        self.classes = self.column_classes = self.answers = self.labels
        self.index = {label: column for column, label in enumerate(self.labels)}
        if not self.labels or len(self.index) < len(self.labels):
            raise InputError(f"A structure needs distinct labels, but got {self.labels}.")

    @abstractmethod
    def best(self, scores: Scores, allowed: Allowed) -> np.ndarray:
        """The labels of each unit's best allowed structure. Raises `Contradiction` if none."""

    @abstractmethod
    def sum(self, scores: Scores, allowed: Allowed) -> Sums:
        """Sum over the allowed structures. A unit with none gets -inf, and marginals of zero."""

    @abstractmethod
    def possible(self, allowed: Allowed) -> np.ndarray:
        """bool (n_variables, n_labels): the labels that some allowed structure uses."""

    @abstractmethod
    def decode(self, scores: Scores, allowed: Allowed) -> Decoding:
        """`best`, with a probability for each label."""

    def log_count(self, allowed: Allowed) -> np.ndarray:
        """(n_units,): the natural logarithm of the number of allowed structures."""
        return self.sum(Scores(np.zeros(allowed.mask.shape)), allowed.unweighted()).log_z

    def feasible(self, allowed: Allowed) -> np.ndarray:
        """bool (n_units,): whether any structure is allowed."""
        return self.log_count(allowed) > -np.inf

    def propagate(self, allowed: Allowed) -> Allowed:
        """Add what the known labels imply, where `sum` would not see it."""
        return allowed

    def as_answered(self, mask: np.ndarray) -> np.ndarray:
        """What an annotator who knows `mask` can tell, when asked about each variable alone."""
        return mask

    def label_parts(self, label: str) -> list[str]:
        """Names for the label itself, and for what it has in common with others."""
        return [label]

    def allow(self, units: Iterable[Iterable[str | None]]) -> Allowed:
        """Say what is known by name: a label, a set such as `"A|B"`, or None, for each variable."""
        said = [list(unit) for unit in units]
        variables = [names for unit in said for names in unit]
        mask = np.ones((len(variables), len(self.labels)), dtype=bool)
        for variable, names in enumerate(variables):
            if names is None:
                continue
            if not set(names.split("|")) <= set(self.labels):
                raise InputError(f"Unknown label in {names!r}. Choose from {self.labels}.")
            mask[variable] = [label in names.split("|") for label in self.labels]
        return Allowed(np.array([len(unit) for unit in said]), mask)

    def _label_scores(self, scores: Scores, allowed: Allowed) -> np.ndarray:
        """`scores.labels` plus any log-weights, in double precision, checked against the batch."""
        expected = (len(allowed.mask), len(self.labels))
        if allowed.mask.shape != expected:
            raise InputError(f"The mask has the shape {allowed.mask.shape}; give it {expected}.")
        values = checked_scores(scores.labels, expected)
        return values if allowed.log_weights is None else values + allowed.log_weights

    def _refuse_rules(self, allowed: Allowed) -> None:
        if any(allowed.rules.values()):
            raise InputError(
                f"{type(self).__name__} cannot apply rules, which are for a Chain. "
                "Say what is known in the mask."
            )


def checked_scores(values: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    values = np.ascontiguousarray(values, dtype=np.float64)
    if values.shape != shape:
        raise InputError(f"The scores have the shape {values.shape}, but {shape} is needed.")
    if not values.max(initial=0.0) < np.inf:
        raise InputError("The scores hold NaN or +inf. Give finite scores, or -inf to forbid.")
    return values


def local_sums(values: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each variable's own log-sum and softmax over its mask: -inf and zeros if that is empty."""
    values = np.where(mask, values, -np.inf)
    tops = values.max(axis=1, initial=-np.inf)
    weights = np.exp(values - np.where(tops > -np.inf, tops, 0.0)[:, None])
    totals = np.maximum(weights.sum(axis=1), 1.0)
    return tops + np.log(totals), weights / totals[:, None]


def require_feasible(log_weights: np.ndarray) -> None:
    """Raise for the first unit whose best or summed structures have no weight."""
    empty = np.flatnonzero(log_weights == -np.inf)
    if len(empty):
        raise contradiction_in(empty[0])


def contradiction_in(unit: int) -> Contradiction:
    return Contradiction(
        f"No valid structure agrees with the labels allowed in unit {unit} of the batch. "
        "Allow more labels there; `possible` shows what the others imply."
    )
