"""Log-space passes over one chain's explicit lattice: any rules, and any range of scores.

`edges` has the columns below. Position `t` owns `edges[bounds[t, 0]:bounds[t, 1]]`, which lead
from the states at `offsets[t]` to those at `offsets[t + 1]`; offset 0 is the single start state.
`transitions` has one more row than there are labels, for that state.
"""

import numpy as np

from ...kernels.compiled import kernel

SOURCE, TARGET, SOURCE_LABEL, TARGET_LABEL = range(4)

# emissions, transitions, edges, bounds and offsets
Unit = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@kernel
def _collect(values: np.ndarray, into: np.ndarray, out: np.ndarray, maximise: bool) -> None:
    """`out[k]`, which holds -inf, becomes the max or log-sum of the values where `into` is k."""
    for e in range(len(into)):
        out[into[e]] = max(out[into[e]], values[e])
    if maximise:
        return
    sums = np.zeros(len(out))
    for e in range(len(into)):
        if values[e] > -np.inf:
            sums[into[e]] += np.exp(values[e] - out[into[e]])
    for k in range(len(out)):
        if sums[k] > 0.0:
            out[k] += np.log(sums[k])


@kernel
def sweep(
    unit: Unit,
    maximise: bool,
    forward: np.ndarray,
    backward: np.ndarray,
    through: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Fill the states' log-weights, and `through[t, label]` for the paths that use that label.

    All three hold -inf. `backward[0]` becomes the weight of all paths. When summing, `pairs`
    gains the expected transition counts.
    """
    emissions, transitions, edges, bounds, offsets = unit
    values = np.empty(len(edges))
    for state in range(offsets[-2], offsets[-1]):
        backward[state] = 0.0
    for t in range(len(emissions) - 1, -1, -1):
        layer = edges[bounds[t, 0] : bounds[t, 1]]
        for e in range(len(layer)):
            label = layer[e, TARGET_LABEL]
            step = transitions[layer[e, SOURCE_LABEL], label] + emissions[t, label]
            values[e] = step + backward[offsets[t + 1] + layer[e, TARGET]]
        _collect(values, layer[:, SOURCE], backward[offsets[t] : offsets[t + 1]], maximise)
    if backward[0] == -np.inf:
        return
    forward[0] = 0.0
    for t in range(len(emissions)):
        layer = edges[bounds[t, 0] : bounds[t, 1]]
        for e in range(len(layer)):
            label = layer[e, TARGET_LABEL]
            step = transitions[layer[e, SOURCE_LABEL], label] + emissions[t, label]
            values[e] = forward[offsets[t] + layer[e, SOURCE]] + step
        _collect(values, layer[:, TARGET], forward[offsets[t + 1] : offsets[t + 2]], maximise)
        for e in range(len(layer)):
            values[e] += backward[offsets[t + 1] + layer[e, TARGET]]
            if not maximise and values[e] > -np.inf:
                share = np.exp(min(values[e] - backward[0], 0.0))
                pairs[layer[e, SOURCE_LABEL], layer[e, TARGET_LABEL]] += share
        _collect(values, layer[:, TARGET_LABEL], through[t], maximise)


@kernel
def follow_best(unit: Unit, backward: np.ndarray, path: np.ndarray) -> None:
    """Fill `path` from the backward weights of a maximising sweep."""
    emissions, transitions, edges, bounds, offsets = unit
    state = 0
    for t in range(len(emissions)):
        top, choice = -np.inf, bounds[t, 0]
        for e in range(bounds[t, 0], bounds[t, 1]):
            if edges[e, SOURCE] == state:
                label = edges[e, TARGET_LABEL]
                step = transitions[edges[e, SOURCE_LABEL], label] + emissions[t, label]
                value = step + backward[offsets[t + 1] + edges[e, TARGET]]
                if value > top:
                    top, choice = value, e
        state, path[t] = edges[choice, TARGET], edges[choice, TARGET_LABEL]


@kernel
def run_weights(
    unit: Unit,
    forward: np.ndarray,
    backward: np.ndarray,
    path: np.ndarray,
    opens: np.ndarray,
    out: np.ndarray,
) -> None:
    """`out[t]`: the log-weight of the paths that agree with `path` from its run's start to t."""
    emissions, transitions, edges, bounds, offsets = unit
    run = np.full(len(forward), -np.inf)
    for t in range(len(emissions)):
        before = forward if t == 0 or opens[path[t]] else run
        for e in range(bounds[t, 0], bounds[t, 1]):
            if edges[e, TARGET_LABEL] == path[t]:
                step = transitions[edges[e, SOURCE_LABEL], path[t]] + emissions[t, path[t]]
                state = offsets[t + 1] + edges[e, TARGET]
                arriving = before[offsets[t] + edges[e, SOURCE]] + step
                run[state] = np.logaddexp(run[state], arriving)
        out[t] = -np.inf
        for state in range(offsets[t + 1], offsets[t + 2]):
            out[t] = np.logaddexp(out[t], run[state] + backward[state])
