"""Path consistency over every pair of one document's events, and search on top of it.

A set of labels is an integer with a bit for each. The state says what is ruled out, so it starts
as zeros: `excluded[a, b]` is a set, and `planes[a, label]` says the same with a bit for each b,
which lets one step cover 64 events. Each change is a row of `trail`, with the columns below. The
trail is also the queue of changes to follow up, the log to undo, and the proof of a contradiction.
Functions return the trail's new size, negated if some pair has no label left.
"""

import numpy as np

from ...kernels.compiled import kernel

SOURCE, TARGET, VIA, REMOVED, EXCLUDED = range(5)
GIVEN = 0xFFFF  # as VIA: the change was not inferred through a third event

# excluded, planes, trail, and the table's inverse_sets and supports
State = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@kernel
def _toggle(
    excluded: np.ndarray, planes: np.ndarray, inverses: np.ndarray, a: int, b: int, labels: int
) -> None:
    backwards = inverses[labels]
    excluded[a, b] ^= labels
    excluded[b, a] ^= backwards
    for label in range(planes.shape[1]):
        planes[a, label, b >> 6] ^= (labels >> label & 1) << (b & 63)
        planes[b, label, a >> 6] ^= (backwards >> label & 1) << (a & 63)


@kernel
def narrow(state: State, size: int, pairs: np.ndarray, sets: np.ndarray) -> int:
    """Keep only these labels for these pairs, and draw every consequence."""
    excluded, planes, trail, inverses, supports = state
    n_labels, every, head = planes.shape[1], len(inverses) - 1, size
    for k in range(len(pairs)):
        a, b = pairs[k, 0], pairs[k, 1]
        removed = every & ~sets[k] & ~np.int64(excluded[a, b])
        if removed:
            _toggle(excluded, planes, inverses, a, b, removed)
            trail[size, SOURCE], trail[size, TARGET], trail[size, VIA] = a, b, GIVEN
            trail[size, REMOVED], trail[size, EXCLUDED] = removed, excluded[a, b]
            size += 1
            if excluded[a, b] == every:
                return -size
    while head < size:
        a, b = np.int64(trail[head, SOURCE]), np.int64(trail[head, TARGET])
        head += 1
        if excluded[a, b] != trail[head - 1, EXCLUDED]:
            continue  # a later change to this pair is waiting
        for _ in range(2):
            a, b = b, a
            known = every & ~np.int64(excluded[a, b])
            for word in range(planes.shape[2]):
                # The events c for which (a, c) has a label that nothing on (b, c) supports.
                losing = 0
                for label in range(n_labels):
                    support = supports[known, label]
                    if support != every:
                        lost = ~planes[a, label, word]
                        for other in range(n_labels):
                            lost &= planes[b, other, word] | ((support >> other & 1) - 1)
                        losing |= lost
                for bit in range(64 if losing else 0):
                    c = word * 64 + bit
                    if not losing >> bit & 1 or c == a:
                        continue
                    onward, removed = every & ~np.int64(excluded[b, c]), 0
                    for label in range(n_labels):
                        if not supports[known, label] & onward:
                            removed |= 1 << label
                    removed &= ~np.int64(excluded[a, c])
                    _toggle(excluded, planes, inverses, a, c, removed)
                    trail[size, SOURCE], trail[size, TARGET], trail[size, VIA] = a, c, b
                    trail[size, REMOVED], trail[size, EXCLUDED] = removed, excluded[a, c]
                    size += 1
                    if excluded[a, c] == every:
                        return -size
    return size


@kernel
def undo(state: State, size: int, kept: int) -> None:
    excluded, planes, trail, inverses, _ = state
    for row in range(kept, size):
        a, b = np.int64(trail[row, SOURCE]), np.int64(trail[row, TARGET])
        _toggle(excluded, planes, inverses, a, b, np.int64(trail[row, REMOVED]))


@kernel
def search(
    state: State,
    size: int,
    pairs: np.ndarray,
    choices: np.ndarray,
    budget: int,
    count_all: bool,
    tried: np.ndarray,
    sizes: np.ndarray,
) -> int:
    """Label the pairs in order, depth first, and leave the state as it was.

    Each row of `choices` lists one-label sets, in the order to try; `tried` holds -1 and ends as
    the places of the first solution. `sizes` is scratch space, a place longer. Returns the number
    of solutions found, or -1 if more than `budget` changes had to be undone.
    """
    excluded = state[0]
    depth, found, sizes[0] = 0, 0, size
    while depth >= 0 and budget >= 0:
        if depth == len(pairs):
            found += 1
            if not count_all:
                break
            depth -= 1
            continue
        if tried[depth] >= 0:
            budget -= 1 + size - sizes[depth]
            undo(state, size, sizes[depth])
            size = sizes[depth]
        tried[depth] += 1
        place, ruled_out = tried[depth], excluded[pairs[depth, 0], pairs[depth, 1]]
        while place < choices.shape[1] and not choices[depth, place] & ~np.int64(ruled_out):
            place += 1
        if place == choices.shape[1]:
            tried[depth] = -1
            depth -= 1
            continue
        tried[depth] = place
        outcome = narrow(state, size, pairs[depth : depth + 1], choices[depth, place:])
        size = abs(outcome)
        if outcome >= 0:
            depth += 1
            sizes[depth] = size
    undo(state, size, sizes[0])
    return found if budget >= 0 else -1


@kernel
def trace(trail: np.ndarray, needed: np.ndarray) -> None:
    """Mark in `needed`, a matrix over events, the pairs from which the last change follows."""
    for row in range(len(trail) - 1, -1, -1):
        a, c, b = trail[row, SOURCE], trail[row, TARGET], trail[row, VIA]
        if row == len(trail) - 1:
            needed[a, c] = needed[c, a] = True
        if needed[a, c] and b != GIVEN:
            needed[a, b] = needed[b, a] = needed[b, c] = needed[c, b] = True


@kernel
def broken_triangles(
    pairs: np.ndarray, labels: np.ndarray, composition: np.ndarray, out: np.ndarray
) -> int:
    """Fill `out`, as far as it goes, with the events of triangles that the table forbids.

    `labels` is a matrix over events, with -1 where a pair is not listed.
    """
    found = 0
    for k in range(len(pairs)):
        a, b = pairs[k, 0], pairs[k, 1]
        for c in range(max(a, b) + 1, len(labels)):
            r, s, t = labels[a, b], labels[b, c], labels[a, c]
            if s >= 0 and t >= 0 and not composition[r, s, t]:
                if found == len(out):
                    return found
                out[found, 0], out[found, 1], out[found, 2] = a, b, c
                found += 1
    return found
