"""A table of transitions as the chain's kernels read it, without the parts that are illegal."""

import numpy as np

from ...kernels.padding import LANES, padded, padded_zeros

_ROWS_AT_ONCE = 4  # as the kernels' loops are unrolled


class Blocks:
    """Columns are taken in blocks of `LANES`. Only `sources[limits[b]:limits[b + 1]]` may precede a
    label of block `b`, and row `k` of a packed table holds that block of row `sources[k]`. Filler
    rows bring each block to a multiple of four.
    """

    def __init__(self, legal: np.ndarray) -> None:
        self._n_labels = n_labels = len(legal)
        used = padded(legal, dtype=bool).reshape(n_labels, -1, LANES).sum(axis=2).T > 0
        counts = used.sum(axis=1)
        limits = np.cumsum([0, *(counts + -counts % _ROWS_AT_ONCE)])
        blocks, sources = used.nonzero()
        rows = limits[blocks] + used.cumsum(axis=1)[used] - 1
        # Unsigned, so that numba leaves out the check for negative indices.
        self.sources, self.limits = np.zeros(limits[-1], np.uint64), limits.astype(np.uint64)
        self.sources[rows] = sources
        # Where each packed cell is in the flat table. Fillers are one past its end.
        numbers = padded(np.arange(legal.size).reshape(legal.shape), legal.size, np.int64)
        self._cells = np.full((limits[-1], LANES), legal.size)
        self._cells[rows] = numbers.reshape(n_labels, -1, LANES)[sources, blocks]

    def pack(self, table: np.ndarray, filler: float = 0.0) -> tuple[np.ndarray, ...]:
        """The packed table, `sources` and `limits`."""
        packed = np.append(table, filler).take(self._cells, out=self.zeros(), mode="clip")
        return packed, self.sources, self.limits

    def zeros(self) -> np.ndarray:
        return padded_zeros(len(self.sources), LANES)

    def unpack(self, packed: np.ndarray) -> np.ndarray:
        table = np.zeros(self._n_labels**2 + 1)
        table[self._cells] = packed
        return table[:-1].reshape(self._n_labels, -1)
