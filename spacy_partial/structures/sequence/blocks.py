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
        self._n_labels = len(legal)
        used = padded(legal, dtype=bool).reshape(len(legal), -1, LANES).sum(axis=2).T > 0
        counts = used.sum(axis=1)
        limits = np.cumsum([0, *(counts + -counts % _ROWS_AT_ONCE)])
        self._blocks, self._sources = used.nonzero()
        self._rows = limits[self._blocks] + used.cumsum(axis=1)[used] - 1
        # Unsigned, so that numba leaves out the check for negative indices.
        self.sources, self.limits = np.zeros(limits[-1], np.uint64), limits.astype(np.uint64)
        self.sources[self._rows] = self._sources

    def pack(self, table: np.ndarray, filler: float = 0.0) -> tuple[np.ndarray, ...]:
        """The packed table, `sources` and `limits`."""
        packed = self.zeros()
        packed[:] = filler
        by_block = padded(table, filler).reshape(len(table), -1, LANES)
        packed[self._rows] = by_block[self._sources, self._blocks]
        return packed, self.sources, self.limits

    def zeros(self) -> np.ndarray:
        return padded_zeros(len(self.sources), LANES)

    def unpack(self, packed: np.ndarray) -> np.ndarray:
        by_block = np.zeros((self._n_labels, len(self.limits) - 1, LANES))
        by_block[self._sources, self._blocks] = packed[self._rows]
        return by_block.reshape(self._n_labels, -1)[:, : self._n_labels]
