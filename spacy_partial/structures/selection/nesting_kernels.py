"""Dynamic programs over a chart of spans, whose parts `Chart` describes.

For a cell, which is some tokens from one start, and for each label p:
  within: the ways to fill the tokens with shorter spans, which lie directly inside a p.
  whole: the ways for the cell to be one span, which lies directly inside a p.
  either: both, or only `whole` if the span is required.
The last step of a filling is a token in no span, or a span. From the start of a required span, the
only step is a span at least that wide. Spans score relative to leaving them out.
"""

import numpy as np

from ...kernels.compiled import inlined, kernel

_NEGLIGIBLE = 1e-30  # a probability that is not passed on to the parts of a cell


@kernel
def lay_out(starts: np.ndarray, pairs: np.ndarray, is_required: np.ndarray) -> tuple:
    tokens, firsts = np.zeros(len(starts), np.int64), np.empty(len(pairs), np.int64)
    for unit in range(len(starts) - 1):
        size = 0
        for variable in range(starts[unit], starts[unit + 1]):
            size = max(size, pairs[variable, 1] + 1)
            firsts[variable] = tokens[unit] + pairs[variable, 0]
        tokens[unit + 1] = tokens[unit] + size
    cells, required = np.zeros(tokens[-1] + 1, np.int64), np.zeros(tokens[-1] + 1, np.int64)
    # For each gap before a token: how far the nearest required span across it reaches, each way.
    opened, closed = np.zeros(tokens[-1] + 1, np.int64), np.full(tokens[-1] + 1, tokens[-1])
    for variable, first in enumerate(firsts):
        width = pairs[variable, 1] - pairs[variable, 0] + 1
        cells[first + 1] = max(cells[first + 1], width)
        if is_required[variable]:
            required[first] = max(required[first], width)
            for gap in range(first + 1, first + width):
                opened[gap], closed[gap] = max(opened[gap], first), min(closed[gap], first + width)
    for token in range(tokens[-1]):
        cells[token + 1] += cells[token] + 1
    variables = np.full(cells[-1], -1)
    for variable, first in enumerate(firsts):
        end = first + pairs[variable, 1] - pairs[variable, 0] + 1
        if opened[end] <= first and closed[first] >= end:
            variables[cells[first] + end - first] = variable
    return tokens, cells, variables, required


@inlined
def _step(chart: tuple, start: int, end: int) -> int:
    """The cell of a span that may follow a filling up to `start`, or -1."""
    _, cells, variables, required = chart
    cell = cells[start] + end - start
    is_open = cell < cells[start + 1] and end - start >= required[start] and variables[cell] >= 0
    return cell if is_open else -1


@inlined
def _skips(chart: tuple, first: int, token: int) -> bool:
    """Whether a filling from `first` may leave this token in no span."""
    return token == first or chart[3][token] == 0


@inlined
def _is_optional(values: np.ndarray, mask: np.ndarray, variable: int) -> bool:
    return mask[variable, 0] and values[variable, 0] > -np.inf


@inlined
def _sizes(chart: tuple) -> tuple[int, int, int]:
    """The most cells and tokens in a unit, and the widest span."""
    tokens, cells = chart[0], chart[1]
    n_cells = n_tokens = widest = 0
    for unit in range(len(tokens) - 1):
        n_cells = max(n_cells, cells[tokens[unit + 1]] - cells[tokens[unit]])
        n_tokens = max(n_tokens, tokens[unit + 1] - tokens[unit])
    for token in range(len(cells) - 1):
        widest = max(widest, cells[token + 1] - cells[token] - 1)
    return n_cells, n_tokens, widest


@kernel
def best_trees(
    chart: tuple,
    values: np.ndarray,
    mask: np.ndarray,
    transitions: np.ndarray,
    labels: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Fill `labels`, which holds zeros, and add each unit's best score to `totals`."""
    tokens, cells, variables, required = chart
    (n_cells, n_tokens, widest), n_labels = _sizes(chart), values.shape[1]
    inward = np.ascontiguousarray(transitions.T)
    within, whole = np.empty((n_cells, n_labels)), np.empty((n_cells, n_labels))
    either, outermost = np.empty((n_cells, n_labels)), np.empty(n_tokens + 1)
    for unit in range(len(tokens) - 1):
        left, right, base = tokens[unit], tokens[unit + 1], cells[tokens[unit]]
        for first in range(right - 1, left - 1, -1):
            row = cells[first] - base
            either[row] = 0.0
            for end in range(first + 1, first + cells[first + 1] - cells[first]):
                here, variable = row + end - first, variables[cells[first] + end - first]
                skip = 0.0 if _skips(chart, first, end - 1) else -np.inf
                for p in range(n_labels):
                    within[here, p], whole[here, p] = either[here - 1, p] + skip, -np.inf
                for start in range(first + 1, end):
                    cell = _step(chart, start, end)
                    if cell >= 0:
                        for p in range(n_labels):
                            score = either[row + start - first, p] + whole[cell - base, p]
                            within[here, p] = max(within[here, p], score)
                is_optional = variable < 0 or _is_optional(values, mask, variable)
                for c in range(1, n_labels if variable >= 0 else 0):
                    if mask[variable, c]:
                        score = values[variable, c] + within[here, c]
                        score -= values[variable, 0] if is_optional else 0.0
                        for p in range(n_labels):
                            whole[here, p] = max(whole[here, p], score + inward[c, p])
                for p in range(n_labels):
                    shorter = within[here, p] if is_optional else -np.inf
                    either[here, p] = max(whole[here, p], shorter)
        outermost[0] = 0.0
        for end in range(left + 1, right + 1):
            at = end - left
            outermost[at] = outermost[at - 1] if required[end - 1] == 0 else -np.inf
            for start in range(max(end - widest, left), end):
                cell = _step(chart, start, end)
                if cell >= 0:
                    score = outermost[start - left] + whole[cell - base, 0]
                    outermost[at] = max(outermost[at], score)
        totals[unit] += outermost[right - left]
        # Fillings to retrace: their first token, their end, and the label that they lie in.
        open_fillings = [(left - 1, right, 0)]
        while open_fillings and totals[unit] > -np.inf:
            first, end, p = open_fillings.pop()
            lowest, row = max(first, left), cells[max(first, left)] - base - first
            may_be_whole = False
            while end > lowest:
                before = outermost[end - 1 - left] if p == 0 else either[row + end - 1, p]
                top, chosen = before if _skips(chart, first, end - 1) else -np.inf, -1
                for start in range(max(end - widest, first + 1), end):
                    cell = _step(chart, start, end)
                    if cell >= 0:
                        before = outermost[start - left] if p == 0 else either[row + start, p]
                        if before + whole[cell - base, p] > top:
                            top, chosen = before + whole[cell - base, p], start
                variable = variables[base + row + end] if may_be_whole else -1
                if variable >= 0 and (
                    whole[row + end, p] > top or not _is_optional(values, mask, variable)
                ):
                    chosen = first
                may_be_whole = p > 0
                if chosen < 0:
                    end -= 1
                    continue
                cell, top = cells[chosen] + end - chosen, -np.inf
                variable = variables[cell]
                for c in range(1, n_labels):
                    score = values[variable, c] + within[cell - base, c] + inward[c, p]
                    if mask[variable, c] and score > top:
                        top, labels[variable] = score, c
                open_fillings.append((chosen, end, labels[variable]))
                end = chosen


@inlined
def _normalise(weights: np.ndarray, row: int) -> float:
    """Scale the row's largest weight to 1, and return the logarithm of what it was."""
    top = 0.0
    for p in range(weights.shape[1]):
        top = max(top, weights[row, p])
    if top == 0.0:
        return -np.inf
    for p in range(weights.shape[1]):
        weights[row, p] /= top
    return np.log(top)


@inlined
def _best_label_score(values: np.ndarray, mask: np.ndarray, variable: int) -> float:
    top = -np.inf
    for c in range(1, values.shape[1]):
        if mask[variable, c] and values[variable, c] > top:
            top = values[variable, c]
    return top


@inlined
def _ratio(log_part: float, log_whole: float) -> float:
    return np.exp(log_part - log_whole) if log_part > -np.inf else 0.0


@inlined
def _over(part: float, whole: float) -> float:
    return part / whole if whole > 0.0 else 0.0


@kernel
def inside_outside(
    chart: tuple,
    values: np.ndarray,
    mask: np.ndarray,
    factors: np.ndarray,
    shares: np.ndarray,
    log_z: np.ndarray,
    marginals: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Add to `log_z` and `pairs`, and fill all but the first column of `marginals`.

    A cell's weights are a row of numbers near 1, and the logarithm of their scale. The way back
    divides each cell's probability among its parts, in proportion to their weights.
    """
    tokens, cells, variables, required = chart
    (n_cells, n_tokens, widest), n_labels = _sizes(chart), values.shape[1]
    inward, shape = np.ascontiguousarray(factors.T), (n_cells, n_labels)
    within, whole, either, own = np.empty(shape), np.empty(shape), np.empty(shape), np.empty(shape)
    log_within, log_whole, log_either = np.empty(n_cells), np.empty(n_cells), np.empty(n_cells)
    of_whole, of_either, of_within = np.empty(shape), np.empty(shape), np.empty(n_labels)
    outermost, reached = np.empty(n_tokens + 1), np.empty(n_tokens + 1)
    for unit in range(len(tokens) - 1):
        left, right, base = tokens[unit], tokens[unit + 1], cells[tokens[unit]]
        for first in range(right - 1, left - 1, -1):
            row = cells[first] - base
            either[row], log_either[row] = 1.0, 0.0
            for end in range(first + 1, first + cells[first + 1] - cells[first]):
                here, variable = row + end - first, variables[cells[first] + end - first]
                top = skip = log_either[here - 1] if _skips(chart, first, end - 1) else -np.inf
                for start in range(first + 1, end):
                    cell = _step(chart, start, end)
                    if cell >= 0:
                        top = max(top, log_either[row + start - first] + log_whole[cell - base])
                scale = _ratio(skip, top)
                for p in range(n_labels):
                    within[here, p], whole[here, p] = scale * either[here - 1, p], 0.0
                for start in range(first + 1, end):
                    cell = _step(chart, start, end)
                    if cell >= 0:
                        before = row + start - first
                        scale = _ratio(log_either[before] + log_whole[cell - base], top)
                        for p in range(n_labels):
                            within[here, p] += scale * either[before, p] * whole[cell - base, p]
                log_within[here], log_whole[here] = top + _normalise(within, here), -np.inf
                is_optional = variable < 0 or _is_optional(values, mask, variable)
                if variable >= 0:
                    top = _best_label_score(values, mask, variable)
                    for c in range(1, n_labels):
                        weight = _ratio(values[variable, c], top) if mask[variable, c] else 0.0
                        own[here, c] = weight = weight * within[here, c]
                        for p in range(n_labels if weight else 0):
                            whole[here, p] += weight * inward[c, p]
                    top -= values[variable, 0] if is_optional else 0.0
                    log_whole[here] = top + log_within[here] if whole[here, 0] else -np.inf
                shorter = log_within[here] if is_optional else -np.inf
                top = log_either[here] = max(shorter, log_whole[here])
                a, b = _ratio(shorter, top), _ratio(log_whole[here], top)
                for p in range(n_labels):
                    either[here, p] = a * within[here, p] + b * whole[here, p]
        outermost[0] = 0.0
        for end in range(left + 1, right + 1):
            top = skip = outermost[end - 1 - left] if required[end - 1] == 0 else -np.inf
            for start in range(max(end - widest, left), end):
                cell = _step(chart, start, end)
                if cell >= 0:
                    top = max(top, outermost[start - left] + log_whole[cell - base])
            total = _ratio(skip, top)
            for start in range(max(end - widest, left), end):
                cell = _step(chart, start, end)
                if cell >= 0:
                    scale = _ratio(outermost[start - left] + log_whole[cell - base], top)
                    total += scale * whole[cell - base, 0]
            outermost[end - left] = top + np.log(total)
        log_z[unit] += outermost[right - left]
        if not shares[unit] or log_z[unit] == -np.inf:
            continue

        of_whole[: cells[right] - base] = of_either[: cells[right] - base] = 0.0
        reached[:] = 0.0
        reached[right - left] = shares[unit]
        for end in range(right, left, -1):
            top, chance = outermost[end - left], reached[end - left]
            if chance and required[end - 1] == 0:
                reached[end - 1 - left] += chance * _ratio(outermost[end - 1 - left], top)
            for start in range(max(end - widest, left), end if chance else 0):
                cell = _step(chart, start, end)
                if cell >= 0:
                    scale = _ratio(outermost[start - left] + log_whole[cell - base], top)
                    of_whole[cell - base, 0] = chance * scale * whole[cell - base, 0]
                    reached[start - left] += of_whole[cell - base, 0]
        for first in range(left, right):
            row = cells[first] - base
            for end in range(first + cells[first + 1] - cells[first] - 1, first, -1):
                here, variable = row + end - first, variables[cells[first] + end - first]
                is_optional = variable < 0 or _is_optional(values, mask, variable)
                a = _ratio(log_within[here], log_either[here]) if is_optional else 0.0
                b, used = _ratio(log_whole[here], log_either[here]), 0.0
                for p in range(n_labels):
                    rate = _over(of_either[here, p], either[here, p])
                    of_within[p] = rate * a * within[here, p]
                    of_whole[here, p] += rate * b * whole[here, p]
                    used += of_within[p] + of_whole[here, p]
                if used < _NEGLIGIBLE:
                    continue
                for p in range(n_labels if variable >= 0 else 0):
                    rate = _over(of_whole[here, p], whole[here, p])
                    for c in range(1, n_labels if rate else 0):
                        chance = rate * factors[p, c] * own[here, c]
                        pairs[p, c] += chance
                        marginals[variable, c] += chance
                        of_within[c] += chance
                for p in range(n_labels):
                    of_within[p] = _over(of_within[p], within[here, p])
                if _skips(chart, first, end - 1):
                    scale = _ratio(log_either[here - 1], log_within[here])
                    for p in range(n_labels):
                        of_either[here - 1, p] += of_within[p] * scale * either[here - 1, p]
                for start in range(first + 1, end):
                    cell = _step(chart, start, end)
                    if cell >= 0:
                        before, part = row + start - first, cell - base
                        scale = _ratio(log_either[before] + log_whole[part], log_within[here])
                        for p in range(n_labels):
                            chance = of_within[p] * scale * either[before, p] * whole[part, p]
                            of_either[before, p] += chance
                            of_whole[part, p] += chance
