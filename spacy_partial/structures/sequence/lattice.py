"""The states and edges of one chain, with extra states where its rules need a memory.

Away from rules a state is a label. Under a rule it is a label and a memory: which patterns still
match, and which required rules are already met. An edge that breaks a rule is left out.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ..base import Pattern, Rule

MAX_STATES = 5_000  # at one position; a rejected span adds at most one


class Lattice(NamedTuple):
    """See `lattice_kernels` for the layout."""

    edges: np.ndarray
    bounds: np.ndarray
    offsets: np.ndarray


class _Memory(NamedTuple):
    matching: frozenset[tuple[int, Pattern]] = frozenset()
    met: frozenset[int] = frozenset()


class _Layer(NamedTuple):
    """The states at one position, as a label and an index into `memories` for each."""

    labels: np.ndarray
    memory_of: np.ndarray
    memories: list[_Memory]


def _plain_layer(labels: np.ndarray) -> _Layer:
    return _Layer(labels, np.zeros_like(labels), [_Memory()])


def build_lattice(legal: np.ndarray, length: int, rules: tuple[Rule, ...]) -> Lattice:
    """`legal[i, j]` says whether label j may follow i; its extra last row is for the start."""
    n_labels = legal.shape[1]
    plain, start = _plain_layer(np.arange(n_labels)), _plain_layer(np.array([n_labels]))
    same_label = plain.labels[None]
    blocks = [_edges(legal, start, same_label), _edges(legal, plain, same_label)]
    block_at = np.minimum(np.arange(length), 1)
    n_states = np.full(length, n_labels)

    beginning, due = defaultdict(list), defaultdict(set)
    covered: set[int] = set()
    for index, rule in enumerate(rules):
        _check(rule, length)
        for pattern in rule.patterns:
            beginning[pattern.start].append((index, pattern))
        end = max(pattern.end for pattern in rule.patterns)
        covered.update(range(min(pattern.start for pattern in rule.patterns), end))
        if rule.required:
            due[end - 1].add(index)

    # No memory outlives its rule, so the layer before each covered stretch is a plain one.
    layer = start if 0 in covered else plain
    for t in sorted(covered):
        following, targets = _advance(layer, n_labels, t, beginning[t], due[t], rules)
        block_at[t], n_states[t] = len(blocks), len(following.labels)
        blocks.append(_edges(legal, layer, targets))
        layer = following

    limits = np.cumsum([0, *map(len, blocks)])
    bounds = np.stack([limits[block_at], limits[block_at + 1]], axis=1)
    return Lattice(np.concatenate(blocks), bounds, np.cumsum([0, 1, *n_states]))


def _check(rule: Rule, length: int) -> None:
    if not rule.patterns or not all(0 <= p.start < p.end <= length for p in rule.patterns):
        raise InputError(f"Give each rule patterns within its unit of {length} variables: {rule}")


def _edges(legal: np.ndarray, layer: _Layer, targets: np.ndarray) -> np.ndarray:
    """`targets[memory, label]` is the state that the label leads to, or -1."""
    reached = targets[layer.memory_of]
    sources, labels = np.nonzero(legal[layer.labels] & (reached >= 0))
    columns = [sources, reached[sources, labels], layer.labels[sources], labels]
    return np.ascontiguousarray(np.stack(columns, axis=1), dtype=np.int32)


def _advance(
    layer: _Layer,
    n_labels: int,
    t: int,
    beginning: list[tuple[int, Pattern]],
    due: set[int],
    rules: tuple[Rule, ...],
) -> tuple[_Layer, np.ndarray]:
    """The states at `t`, and which of them each memory and label lead to."""
    memories = {_Memory(): 0}
    states = {(label, 0): label for label in range(n_labels)}
    targets = np.full((len(layer.memories), n_labels), -1)
    for row, memory in enumerate(layer.memories):
        candidates = [*memory.matching, *beginning]
        for label in range(n_labels):
            matching = [(rule, p) for rule, p in candidates if label in p.label_sets[t - p.start]]
            matched = {rule for rule, pattern in matching if pattern.end == t + 1}
            met = memory.met | matched
            if not due <= met or not all(rules[rule].required for rule in matched):
                continue
            after = _Memory(frozenset(m for m in matching if m[0] not in met), met - due)
            state = (label, memories.setdefault(after, len(memories)))
            targets[row, label] = states.setdefault(state, len(states))
        if len(states) > MAX_STATES + n_labels:
            raise InputError(
                f"The alternatives and rejections that overlap at token {t} of a sentence make "
                f"over {MAX_STATES:,} combinations. Decide some of them, or remove some."
            )
    labels, memory_of = np.array(list(states)).T
    return _Layer(labels, memory_of, list(memories)), targets
